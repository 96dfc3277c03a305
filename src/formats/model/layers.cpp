// The widths of a model's attention and dense feed-forward networks, layer by layer.
#include <fmt/format.h>

#include <optional>

#include "base/error.h"
#include "formats/model/parts.h"

namespace gemmtune::model {
namespace {

void readWidths(const ModelType& type, const ModelKeys& keys, Model& model,
                std::vector<std::string>& defaults) {
  const bool gpt2 = type.design == Design::Gpt2;
  // GPT-2 has names of its own, and takes the usual ones too.
  const auto read = [&](const char* usual, const char* gpt2Key, int64_t absent, int64_t most) {
    return keys.noted(gpt2 && !keys.has(usual) ? gpt2Key : usual, absent, defaults, 1, most);
  };
  model.hidden = read("hidden_size", "n_embd", type.hidden, kMostWidth);
  model.vocabulary = read("vocab_size", "vocab_size", type.vocabulary, kMostWidth);
  Layer layer;
  layer.heads = read("num_attention_heads", "n_head", type.heads, kMostParts);
  if (gpt2) layer.intermediate = keys.number("n_inner", 4 * model.hidden);
  if (type.intermediate > 0) {
    layer.intermediate = keys.noted("intermediate_size", type.intermediate, defaults);
  }
  layer.keyValueHeads = layer.heads;
  layer.headDim = model.hidden / layer.heads;
  if (gpt2 || type.design == Design::Bert) {
    if (model.hidden % layer.heads != 0) layer.headDim = 0;
  } else if (type.design != Design::DeepSeek) {
    if (type.keyValueHeads > 0 && !keys.isNull("num_key_value_heads")) {
      layer.keyValueHeads = read("num_key_value_heads", "", type.keyValueHeads, kMostParts);
    }
    layer.keyValueHeads = keys.number("num_key_value_heads", layer.keyValueHeads, 1, kMostParts);
    layer.headDim = keys.number("head_dim", type.headDim > 0 ? type.headDim : layer.headDim);
  }
  if (layer.headDim == 0) {
    throw InputError("a hidden size of {} cannot be divided among {} attention heads", model.hidden,
                     layer.heads);
  }
  if (layer.heads % layer.keyValueHeads != 0) {
    throw InputError("num_attention_heads, {}, is not a multiple of num_key_value_heads, {}",
                     layer.heads, layer.keyValueHeads);
  }
  model.layers.assign(read("num_hidden_layers", "n_layer", type.layers, kMostParts), layer);
}

// Without layer_types, the last layer of each period has full attention.
std::vector<bool> fullAttentionOf(const ModelKeys& keys, size_t layers, size_t period) {
  const std::vector<std::string> types = keys.texts("layer_types");
  if (!types.empty() && types.size() != layers) {
    throw InputError("layer_types has {} items, but there are {} layers", types.size(), layers);
  }
  std::vector<bool> full(layers);
  for (size_t index = 0; index < layers; ++index) {
    full[index] = types.empty() ? (index + 1) % period == 0 : types[index] == "full_attention";
  }
  return full;
}

void readQwen35Layers(const ModelKeys& keys, Model& model) {
  const std::vector<bool> full =
      fullAttentionOf(keys, model.layers.size(), keys.number("full_attention_interval", 4));
  for (size_t index = 0; index < full.size(); ++index) {
    model.layers[index].linearAttention = !full[index];
  }
  const int64_t valueHeads = keys.number("linear_num_value_heads", 32, 1, kMostParts);
  model.linearAttention = {keys.number("linear_num_key_heads", 16, 1, kMostParts) *
                               keys.number("linear_key_head_dim", 128),
                           valueHeads * keys.number("linear_value_head_dim", 128), valueHeads,
                           model.type == "qwen3_next"};
}

void readGemma4Layers(const ModelKeys& keys, Model& model) {
  const size_t count = model.layers.size();
  std::vector<bool> full = fullAttentionOf(keys, count, 6);
  full.back() = true;
  const bool keysAreValues = keys.flag("attention_k_eq_v");
  const size_t sharing = keys.number("num_kv_shared_layers", 0, 0, static_cast<int64_t>(count));
  const std::optional<ModelKeys> perLayer = keys.object("per_layer_config");
  for (size_t index = 0; index < count; ++index) {
    Layer& layer = model.layers[index];
    layer.hasKeys = index < count - sharing;
    layer.hasValues = layer.hasKeys && !(keysAreValues && full[index]);
    if (!layer.hasKeys && keys.flag("use_double_wide_mlp")) layer.intermediate *= 2;
    if (!perLayer && full[index]) {
      layer.headDim = keys.number("global_head_dim", 512);
      if (keysAreValues) {
        layer.keyValueHeads =
            keys.number("num_global_key_value_heads", layer.keyValueHeads, 1, kMostParts);
      }
    }
    // A layer's number is padded with zeros to the length of the largest.
    for (int digits = 1; perLayer && digits <= 4; ++digits) {
      const auto own = perLayer->object(fmt::format("{:0{}}", index, digits));
      if (!own) continue;
      layer.headDim = own->number("head_dim", layer.headDim);
      layer.keyValueHeads = own->number("num_key_value_heads", layer.keyValueHeads, 1, kMostParts);
    }
  }
  model.perLayerInput = keys.number("hidden_size_per_layer_input", 256, 0);
}

LatentAttention latentAttentionOf(const ModelType& type, const ModelKeys& keys,
                                  std::vector<std::string>& defaults) {
  const bool glm = type.name == "glm4_moe_lite";
  return {keys.isNull("q_lora_rank") ? 0 : keys.noted("q_lora_rank", glm ? 768 : 1536, defaults, 0),
          keys.noted("kv_lora_rank", 512, defaults),
          keys.noted("qk_nope_head_dim", glm ? 192 : 128, defaults),
          keys.noted("qk_rope_head_dim", 64, defaults, 0),
          keys.noted("v_head_dim", glm ? 256 : 128, defaults)};
}

}  // namespace

void readLayers(const ModelType& type, const ModelKeys& keys, Model& model,
                std::vector<std::string>& defaults) {
  readWidths(type, keys, model, defaults);
  if (type.design == Design::Qwen35) readQwen35Layers(keys, model);
  if (type.design == Design::Gemma4) readGemma4Layers(keys, model);
  if (type.design == Design::DeepSeek) {
    model.latentAttention = latentAttentionOf(type, keys, defaults);
  }
}

}  // namespace gemmtune::model
