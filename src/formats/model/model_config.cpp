#include "formats/model/model_config.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "formats/logs/words.h"
#include "formats/model/parts.h"

namespace gemmtune::model {
namespace {

// A wrapper's text_config need not repeat the type that the wrapper gives it by default.
std::string languageTypeOf(const ModelKeys& whole, const ModelKeys& language) {
  static const std::map<std::string, std::string> implied{{"llava", "llama"},
                                                          {"llava_next", "llama"},
                                                          {"mistral3", "mistral"},
                                                          {"paligemma", "gemma"},
                                                          {"kimi_k25", "deepseek_v3"}};
  if (std::string own = language.text("model_type"); !own.empty()) return own;
  const std::string wrapper = whole.text("model_type");
  if (wrapper.empty()) throw InputError("it has no model_type, as a Transformers config does");
  const bool wraps = whole.has("text_config");
  return wraps && implied.contains(wrapper) ? implied.at(wrapper) : wrapper;
}

std::optional<DataType> namedTypeOf(const ModelKeys& whole, const ModelKeys& language) {
  for (const ModelKeys& keys : {whole, language}) {
    for (const char* key : {"dtype", "torch_dtype"}) {
      const std::string name = keys.text(key);
      if (name.empty()) continue;
      if (const auto type = weightTypeNamed(name)) return type;
      throw InputError("{} is '{}'; give --dtype bfloat16, float16, float32 or float64", key,
                       logs::printable(name));
    }
  }
  return std::nullopt;
}

void readTypes(const ModelKeys& whole, const ModelKeys& language,
               std::optional<std::string_view> modelOptJson, Model& model) {
  std::optional<ModelKeys> quantization;
  // compression_config is the older name that compressed-tensors used.
  for (const char* key : {"quantization_config", "compression_config"}) {
    for (const ModelKeys& keys : {whole, language}) {
      if (quantization) break;
      quantization = keys.object(key);
      if (quantization && quantization->names().empty()) quantization.reset();
    }
  }
  nlohmann::json modelOpt;
  if (!quantization && modelOptJson) {
    modelOpt = parseModelJson(*modelOptJson, kModelOptFile);
    quantization = ModelKeys(modelOpt);
  }
  const std::optional<DataType> named = namedTypeOf(whole, language);
  if (quantization) return readQuantization(*quantization, named, model);
  model.dataType = named.value_or(DataType::F32);
  if (named) return;
  model.notices.emplace_back("the config names no dtype, so it is float32; --dtype gives another");
}

bool hasOutputHead(const ModelKeys& whole, Design design) {
  const std::vector<std::string> classes = whole.texts("architectures");
  if (classes.empty()) return design != Design::Bert;
  return std::ranges::any_of(classes, [](const std::string& name) {
    return logs::holds(name, "LM") || name.ends_with("ForConditionalGeneration") ||
           name.ends_with("ForPreTraining") || name.ends_with("DoubleHeadsModel");
  });
}

}  // namespace

std::optional<DataType> weightTypeNamed(std::string_view name) {
  using enum DataType;
  static const std::map<std::string_view, DataType> types{
      {"bfloat16", BF16}, {"bf16", BF16}, {"float16", F16}, {"half", F16},    {"fp16", F16},
      {"float32", F32},   {"float", F32}, {"fp32", F32},    {"float64", F64}, {"fp64", F64}};
  if (name.starts_with("torch.")) name = logs::cut(name, ".").second;
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

Model readModel(std::string_view json, std::optional<DataType> dataType,
                std::optional<std::string_view> modelOptJson) {
  const nlohmann::json root = parseModelJson(json, "it");
  const ModelKeys whole(root);
  const ModelKeys keys = whole.object("text_config").value_or(whole);
  Model model{.type = languageTypeOf(whole, keys)};
  const ModelType& type = modelTypeNamed(model.type);
  model.design = type.design;
  if (dataType) {
    model.dataType = *dataType;
    if (whole.has("quantization_config") || keys.has("quantization_config") || modelOptJson) {
      model.notices.emplace_back("with --dtype, no weight is quantized");
    }
  } else {
    readTypes(whole, keys, modelOptJson, model);
  }
  model.biases = biasesOf(type, keys);
  model.hasOutputHead = hasOutputHead(whole, type.design);
  model.crossAttention = (type.design == Design::Gpt2 || type.design == Design::Bert) &&
                         keys.flag("add_cross_attention");
  std::vector<std::string> defaults;
  readLayers(type, keys, model, defaults);
  readMixture(type, keys, model, defaults);
  if (!defaults.empty()) {
    model.notices.push_back(fmt::format("Transformers' defaults stand for what is left out: {}",
                                        fmt::join(defaults, ", ")));
  }
  if (whole.has("vision_config") || whole.has("audio_config")) {
    model.notices.emplace_back(
        "only the language model is imported, and no image or audio encoder");
  }
  return model;
}

}  // namespace gemmtune::model
