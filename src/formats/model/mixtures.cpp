// A model's experts, and which of its layers have them.
#include <algorithm>
#include <array>
#include <set>
#include <string_view>

#include "base/error.h"
#include "formats/model/parts.h"

namespace gemmtune::model {
namespace {

// With the most tokens, this many experts for each still fit a group's 32-bit end.
constexpr int64_t kMostPerToken = 1024;

// Transformers' config classes take these for one another.
constexpr std::array kExpertKeys{"num_local_experts", "num_experts", "n_routed_experts"};

// The defaults are those of Transformers' config classes. 0 stands for none.
struct MixtureType {
  std::string_view name;
  MixtureDesign design;
  int64_t experts, perToken, intermediate;
  int64_t shared;  // Qwen's width, or DeepSeek's count
  int64_t firstDense;
  bool dividesShared;
};

const MixtureType* mixtureTypeNamed(std::string_view name) {
  using enum MixtureDesign;
  static constexpr MixtureType kTypes[] = {
      // clang-format off
      {"mixtral",       Mixtral,    8,  2,    0,    0, 0, false},
      {"phimoe",        Mixtral,   16,  2,    0,    0, 0, false},
      {"olmoe",         Mixtral,   64,  8,    0,    0, 0, false},
      {"qwen2_moe",     Qwen,      60,  4, 1408, 5632, 0, false},
      {"qwen3_moe",     Qwen,     128,  8,  768,    0, 0, false},
      {"qwen3_vl_moe",  Qwen,      60,  4, 1408,    0, 0, false},
      {"qwen3_next",    Qwen,     512, 10,  512,  512, 0, true},
      {"qwen3_5_moe",   Qwen,     256,  8,  512,  512, 0, true},
      {"gpt_oss",       GptOss,   128,  4,    0,    0, 0, false},
      {"deepseek_v2",   DeepSeek,  64,  0, 1407,    2, 0, true},
      {"deepseek_v3",   DeepSeek, 256,  8, 2048,    1, 3, true},
      {"kimi_k2",       DeepSeek, 256,  8, 2048,    1, 3, true},
      {"glm4_moe",      DeepSeek, 128,  8, 1408,    1, 1, true},
      {"glm4v_moe",     DeepSeek, 128,  8, 1408,    1, 1, true},
      {"glm4_moe_lite", DeepSeek,  64,  4, 1536,    1, 1, false},
      {"llama4",        Llama4,    16,  1,    0,    0, 0, true},
      {"gemma4",        Gemma4,     0,  0,    0,    0, 0, false},
      // clang-format on
  };
  const auto* found = std::ranges::find(kTypes, name, &MixtureType::name);
  return found == std::end(kTypes) ? nullptr : found;
}

void refuseStrayExperts(const ModelType& type, const ModelKeys& keys) {
  for (const char* key : kExpertKeys) {
    if (keys.number(key, 0, 0) <= 1) continue;
    throw InputError("the config has {}, but Transformers' '{}' has no experts", key, type.name);
  }
}

Mixture mixtureOf(const MixtureType& type, const ModelKeys& keys, int64_t denseWidth,
                  std::vector<std::string>& defaults) {
  using enum MixtureDesign;
  const auto read = [&](const char* key, int64_t absent, int64_t least, int64_t most) {
    if (absent == 0 && !keys.has(key)) throw InputError("'{}' needs {}", type.name, key);
    return keys.noted(key, absent, defaults, least, most);
  };
  const MixtureDesign design = type.design;
  const char* expertKey = design == DeepSeek                   ? "n_routed_experts"
                          : design == Qwen || design == Gemma4 ? "num_experts"
                                                               : "num_local_experts";
  for (const char* key : kExpertKeys) {
    if (!keys.has(expertKey) && keys.has(key)) expertKey = key;
  }
  // Qwen's layers are all dense if there are no experts.
  Mixture mixture{design, read(expertKey, type.experts, design == Qwen ? 0 : 1, kMostParts)};
  if (mixture.experts == 0) return {};
  const char* perTokenKey = design == Gemma4 ? "top_k_experts" : "num_experts_per_tok";
  mixture.perToken = read(perTokenKey, type.perToken, 1, kMostPerToken);
  if (mixture.perToken > mixture.experts) {
    throw InputError("{}, {}, is more than {}, {}", perTokenKey, mixture.perToken, expertKey,
                     mixture.experts);
  }
  mixture.intermediate = type.intermediate > 0 || design == Gemma4
                             ? read("moe_intermediate_size", type.intermediate, 1, kMostWidth)
                             : denseWidth;
  if (design == Llama4) mixture.sharedIntermediate = mixture.intermediate;
  if (design == Qwen && type.shared > 0) {
    mixture.sharedIntermediate =
        read("shared_expert_intermediate_size", type.shared, 0, kMostWidth);
  }
  if (design == DeepSeek && !keys.isNull("n_shared_experts")) {
    mixture.sharedIntermediate =
        mixture.intermediate * read("n_shared_experts", type.shared, 0, kMostParts);
  }
  mixture.dividesShared = type.dividesShared;
  return mixture;
}

std::vector<bool> sparseLayersOf(const MixtureType& type, const ModelKeys& keys, size_t layers,
                                 std::vector<std::string>& defaults) {
  std::vector<bool> sparse(layers, true);
  const auto keepIf = [&](const auto& isKept) {
    for (size_t index = 0; index < layers; ++index) {
      sparse[index] = isKept(static_cast<int64_t>(index));
    }
  };
  const auto layersIn = [&](const char* key) {
    const std::vector<int64_t> listed = keys.numbers(key);
    return std::set(listed.begin(), listed.end());
  };
  if (type.name == "glm4_moe_lite") {
    const std::vector<std::string> kinds = keys.texts("mlp_layer_types");
    if (!kinds.empty() && kinds.size() != layers) {
      throw InputError("mlp_layer_types has {} items, but there are {} layers", kinds.size(),
                       layers);
    }
    keepIf(
        [&](int64_t at) { return kinds.empty() ? at >= type.firstDense : kinds[at] == "sparse"; });
  } else if (type.design == MixtureDesign::DeepSeek) {
    const int64_t first = keys.noted("first_k_dense_replace", type.firstDense, defaults, 0);
    const int64_t step = keys.number("moe_layer_freq", 1);
    keepIf([&](int64_t at) { return at >= first && at % step == 0; });
  } else if (type.design == MixtureDesign::Qwen && type.name != "qwen3_5_moe") {
    const std::set<int64_t> dense = layersIn("mlp_only_layers");
    const int64_t step = keys.number("decoder_sparse_step", 1);
    keepIf([&](int64_t at) { return !dense.contains(at) && (at + 1) % step == 0; });
  } else if (type.design == MixtureDesign::Llama4 && keys.has("moe_layers")) {
    const std::set<int64_t> listed = layersIn("moe_layers");
    keepIf([&](int64_t at) { return listed.contains(at); });
  } else if (type.design == MixtureDesign::Llama4) {
    const int64_t step = keys.number("interleave_moe_layer_step", 1);
    keepIf([&](int64_t at) { return (at + 1) % step == 0; });
  }
  return sparse;
}

}  // namespace

void readMixture(const ModelType& type, const ModelKeys& keys, Model& model,
                 std::vector<std::string>& defaults) {
  const MixtureType* mixtureType = mixtureTypeNamed(type.name);
  if (mixtureType == nullptr) return refuseStrayExperts(type, keys);
  const MixtureDesign design = mixtureType->design;
  if (design == MixtureDesign::Gemma4 && !keys.flag("enable_moe_block")) return;
  model.mixture = mixtureOf(*mixtureType, keys, model.layers.front().intermediate, defaults);
  if (model.mixture.experts == 0) return;
  const std::vector<bool> sparse =
      sparseLayersOf(*mixtureType, keys, model.layers.size(), defaults);
  for (size_t index = 0; index < sparse.size(); ++index) {
    Layer& layer = model.layers[index];
    layer.hasExperts = sparse[index];
    if (design == MixtureDesign::Llama4) {
      layer.intermediate = keys.number("intermediate_size_mlp", 16384);
    }
    // Gemma 4's experts run beside its dense network.
    if (layer.hasExperts && design != MixtureDesign::Gemma4) layer.intermediate = 0;
  }
}

}  // namespace gemmtune::model
