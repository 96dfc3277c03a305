// A model's quantization_config, as each quantizer writes it.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "formats/logs/words.h"
#include "formats/model/parts.h"
#include "formats/yaml/node.h"

namespace gemmtune::model {
namespace {

using yaml::lowerCase;

// Patterns are limited because each is tried on every module.
constexpr size_t kMostPatterns = 2000;

[[noreturn]] void refuseSetting(std::string_view key, std::string_view value) {
  refuseQuantization(fmt::format("{} '{}'", key, logs::printable(value)));
}

std::pair<int64_t, int64_t> blockSidesOf(const ModelKeys& keys, const char* key) {
  if (!keys.has(key)) throw InputError("block scales need {}", key);
  std::vector<int64_t> sides;
  if (keys.find(key)->is_string()) {
    const std::string text = keys.text(key);
    for (const std::string_view side : logs::wordsOf(text, "x")) {
      sides.push_back(logs::integerIn(side).value_or(0));
    }
  } else {
    sides = keys.numbers(key);
  }
  if (sides.size() != 2 || std::ranges::min(sides) < 1) {
    keys.refuse(key, "two sides, such as [128, 128]");
  }
  return {sides[0], sides[1]};
}

// How compressed-tensors quantizes a module's weights or its inputs.
struct QuantizedTensor {
  explicit QuantizedTensor(const ModelKeys& keys)
      : bits(keys.number("num_bits", 8)),
        kind(keys.has("type") ? lowerCase(keys.text("type")) : "int"),
        groupSize(keys.number("group_size", 0, -1)),
        strategy(lowerCase(keys.text("strategy"))),
        symmetric(keys.flag("symmetric", true)) {
    if (!strategy.empty()) return;
    strategy = groupSize > 0 ? "group" : groupSize < 0 ? "channel" : "tensor";
  }

  bool is(int64_t width, std::string_view name) const { return bits == width && kind == name; }
  bool hasGroups() const { return strategy == "group" || strategy == "tensor_group"; }
  bool spansK() const {
    return strategy == "tensor" || strategy == "channel" || strategy == "token";
  }
  std::string words(std::string_view noun) const {
    return fmt::format("{}{}-bit {} {} scaled by {}", symmetric ? "" : "asymmetric ", bits,
                       logs::printable(kind), noun, logs::printable(strategy));
  }

  int64_t bits;
  std::string kind;
  int64_t groupSize;
  std::string strategy;
  bool symmetric;
};

class QuantizationReader {
 public:
  QuantizationReader(const ModelKeys& keys, Model& model)
      : keys_(keys), model_(model), dataType_(model.dataType) {}

  void read(const std::string& method) {
    if (method == "compressed-tensors") return readCompressedTensors();
    if (method == "modelopt") return readModelOpt();
    skipListed();
    if (method == "gptq") return readGptq();
    if (method == "mxfp4") return addRule(globs({"experts"}), fp4TypeOf(dataType_, 32));
    skipHead();
    addRule(globs({"*"}), uniformTypeOf(method));
  }

 private:
  using Scheme = std::function<std::optional<ProblemType>()>;

  static ModulePatterns globs(const std::vector<std::string>& all) {
    ModulePatterns modules;
    for (const std::string& glob : all) modules.addGlob(glob);
    return modules;
  }

  static void limitPatterns(size_t count) {
    if (count <= kMostPatterns) return;
    throw InputError("the quantization has more than the limit of {} groups and patterns",
                     kMostPatterns);
  }

  void addRule(ModulePatterns modules, std::optional<ProblemType> type, std::string refusal = "") {
    patterns_ += std::max<size_t>(modules.patterns(), 1);
    limitPatterns(patterns_);
    model_.quantization.rules.push_back({std::move(modules), type, std::move(refusal)});
  }

  // A scheme may be for modules that are not imported, such as an image encoder's.
  void addScheme(ModulePatterns modules, const Scheme& scheme) {
    std::optional<ProblemType> type;
    std::string refusal;
    try {
      type = scheme();
    } catch (const InputError& error) {
      refusal = error.what();
    }
    addRule(std::move(modules), type, std::move(refusal));
  }

  void skipHead() { addRule(globs({"lm_head", "cls"}), std::nullopt); }

  // The first is Transformers' key, and the second vLLM's.
  void skipListed() {
    ModulePatterns skipped;
    for (const char* key : {"modules_to_not_convert", "ignored_layers"}) {
      for (const std::string& entry : keys_.texts(key)) {
        skipped.addSkipped(entry);
        limitPatterns(skipped.patterns());
      }
    }
    addRule(std::move(skipped), std::nullopt);
  }

  ProblemType widenedFp4(int64_t depth) {
    const std::string notice =
        fmt::format("4-bit activations are imported as {}, as on a GPU without fp4 instructions",
                    nameOf(dataType_));
    if (std::ranges::count(model_.notices, notice) == 0) model_.notices.push_back(notice);
    return fp4TypeOf(dataType_, depth);
  }

  static void requireFourBits(int64_t bits) {
    if (bits != 4) refuseQuantization(fmt::format("{}-bit integer weights", bits));
  }

  ProblemType uniformTypeOf(const std::string& method) {
    if (method == "fp8") return fp8Type();
    if (method == "fbgemm_fp8") return eightBitTypeOf(dataType_, DataType::F8, ScaleKind::Vector);
    if (method == "nvfp4") return widenedFp4(16);
    if (method != "awq") refuseSetting("quant_method", method);
    // AutoAWQ calls these keys w_bit and q_group_size.
    requireFourBits(keys_.number("bits", keys_.number("w_bit", 4)));
    const int64_t depth = keys_.number("group_size", keys_.number("q_group_size", 128, -1), -1);
    return int4TypeOf(dataType_, depth, !keys_.flag("zero_point", true));
  }

  ProblemType fp8Type() const {
    for (const auto& [key, only] : {std::pair{"fmt", "e4m3"}, {"expert_dtype", "fp8"}}) {
      if (keys_.has(key) && lowerCase(keys_.text(key)) != only) refuseSetting(key, keys_.text(key));
    }
    const std::string scheme = lowerCase(keys_.text("activation_scheme"));
    const bool isStatic = scheme == "static";
    if (!isStatic && !scheme.empty() && scheme != "dynamic") {
      refuseSetting("activation_scheme", scheme);
    }
    if (!keys_.has("weight_block_size")) {
      // Scales that are found at run time are one for each token.
      return eightBitTypeOf(dataType_, DataType::F8,
                            isStatic ? ScaleKind::Scalar : ScaleKind::Vector);
    }
    if (isStatic) refuseQuantization("weight_block_size and a static activation_scheme");
    const auto [rows, depth] = blockSidesOf(keys_, "weight_block_size");
    return blockFp8TypeOf(dataType_, rows, depth);
  }

  ProblemType gptqTypeOf(const ModelKeys& own) const {
    const auto holderOf = [&](const char* key) { return own.has(key) ? own : keys_; };
    requireFourBits(holderOf("bits").number("bits", 4));
    const int64_t depth = holderOf("group_size").number("group_size", 128, -1);
    // With one group, or groups that were fixed beforehand, each k stays in its own.
    if (holderOf("desc_act").flag("desc_act") && depth != -1 && !keys_.flag("static_groups")) {
      refuseQuantization("act-order (desc_act)");
    }
    for (const char* key : {"format", "checkpoint_format"}) {
      if (logs::holds(keys_.text(key), "24")) refuseSetting(key, keys_.text(key));
    }
    return int4TypeOf(dataType_, depth, holderOf("sym").flag("sym", true));
  }

  void readGptq() {
    if (!keys_.flag("lm_head")) skipHead();
    // Each key is a regular expression: after "-:" for modules that are skipped, and otherwise for
    // those with settings of their own.
    const std::optional<ModelKeys> dynamic = keys_.object("dynamic");
    std::vector<std::string> entries = dynamic ? dynamic->names() : std::vector<std::string>{};
    std::ranges::stable_partition(entries, [](const auto& one) { return one.starts_with("-:"); });
    for (const std::string& entry : entries) {
      const bool skips = entry.starts_with("-:");
      ModulePatterns modules;
      modules.addRegex(skips || entry.starts_with("+:") ? entry.substr(2) : entry);
      addScheme(std::move(modules), [&]() -> std::optional<ProblemType> {
        if (skips) return std::nullopt;
        return gptqTypeOf(dynamic->object(entry).value_or(keys_));
      });
    }
    std::vector<std::string> quantized = keys_.texts("modules_in_block_to_quantize");
    // Of the rest, GPTQ takes only what is in a numbered layer.
    if (quantized.empty()) quantized.emplace_back("*.[0-9]*");
    quantized.emplace_back("lm_head");
    addScheme(globs(quantized), [&] { return gptqTypeOf(keys_); });
  }

  ProblemType modelOptTypeOf(const std::string& algorithm, int64_t groupSize) {
    const std::string name = lowerCase(algorithm);
    if (name == "fp8") return eightBitTypeOf(dataType_, DataType::F8, ScaleKind::Scalar);
    if (name == "fp8_per_channel_per_token") {
      return eightBitTypeOf(dataType_, DataType::F8, ScaleKind::Vector);
    }
    if (name == "fp8_pb_wo" || name == "fp8_block_scales") {
      return blockFp8TypeOf(dataType_, 128, 128);
    }
    const int64_t depth = name.ends_with("nvfp4") ? 16 : 32;
    const bool weightOnly = name == "w4a16_nvfp4" || name == "w4a16_mxfp4";
    if (!weightOnly && name != "nvfp4" && name != "mxfp4") refuseSetting("quant_algo", algorithm);
    if (groupSize > 0 && groupSize != depth) {
      refuseQuantization(fmt::format("{} in groups of {}", name, groupSize));
    }
    return weightOnly ? fp4TypeOf(dataType_, depth) : widenedFp4(depth);
  }

  void readModelOpt() {
    const ModelKeys keys = keys_.object("quantization").value_or(keys_);
    for (const char* key : {"exclude_modules", "ignore"}) {
      addRule(globs(keys.texts(key)), std::nullopt);
    }
    const std::string algorithm = keys.text("quant_algo");
    if (lowerCase(algorithm) != "mixed_precision") {
      // A checkpoint may quantize only its KV cache, and no weights.
      if (algorithm.empty() && !keys.has("config_groups") &&
          (keys.isNull("quant_algo") || keys.has("kv_cache_quant_algo"))) {
        return;
      }
      if (algorithm.empty()) throw InputError("Model Optimizer's quantization has no quant_algo");
      skipHead();
      return addRule(globs({"*"}), modelOptTypeOf(algorithm, keys.number("group_size", 0, -1)));
    }
    const std::optional<ModelKeys> layers = keys.object("quantized_layers");
    if (!layers) throw InputError("a quant_algo of MIXED_PRECISION needs quantized_layers");
    std::map<std::pair<std::string, int64_t>, ModulePatterns> bySetting;
    for (const std::string& path : layers->names()) {
      const std::optional<ModelKeys> own = layers->object(path);
      if (!own || !own->has("quant_algo")) continue;
      bySetting[{own->text("quant_algo"), own->number("group_size", 0, -1)}].addGlob(path);
    }
    for (auto& entry : bySetting) {
      addScheme(std::move(entry.second),
                [&] { return modelOptTypeOf(entry.first.first, entry.first.second); });
    }
  }

  ProblemType weightOnlyTypeOf(const ModelKeys& keys) const {
    const QuantizedTensor weights(keys);
    const bool byChannel = weights.strategy == "channel";
    if (weights.is(4, "int") && (byChannel || weights.strategy == "group")) {
      const nlohmann::json* order = keys.find("actorder");
      if (!byChannel && order != nullptr &&
          (*order == true || *order == "group" || *order == "dynamic")) {
        refuseQuantization("act-order (actorder)");
      }
      return int4TypeOf(dataType_, byChannel ? -1 : weights.groupSize, weights.symmetric);
    }
    if (weights.is(4, "float") && weights.hasGroups()) {
      return fp4TypeOf(dataType_, weights.groupSize);
    }
    if (weights.is(8, "float") && weights.spansK()) {
      return fp8WeightTypeOf(dataType_, byChannel ? 1 : 0, -1);
    }
    if (!weights.is(8, "float") || weights.strategy != "block") {
      refuseQuantization(weights.words("weights"));
    }
    const auto [rows, depth] = blockSidesOf(keys, "block_structure");
    return fp8WeightTypeOf(dataType_, rows, depth);
  }

  std::optional<ProblemType> groupTypeOf(const ModelKeys& group) {
    const std::optional<ModelKeys> weightKeys = group.object("weights");
    if (!weightKeys) return std::nullopt;
    const std::optional<ModelKeys> inputKeys = group.object("input_activations");
    if (!inputKeys) return weightOnlyTypeOf(*weightKeys);
    const QuantizedTensor weights(*weightKeys), inputs(*inputKeys);
    const auto both = [&](int64_t bits, std::string_view kind) {
      return weights.is(bits, kind) && inputs.is(bits, kind) && weights.symmetric &&
             inputs.symmetric;
    };
    if (both(4, "float") && weights.hasGroups()) return widenedFp4(weights.groupSize);
    if ((both(8, "float") || both(8, "int")) && weights.spansK() && inputs.spansK()) {
      const bool scalars = weights.strategy == "tensor" && inputs.strategy == "tensor";
      return eightBitTypeOf(dataType_, weights.kind == "int" ? DataType::I8 : DataType::F8,
                            scalars ? ScaleKind::Scalar : ScaleKind::Vector);
    }
    if (both(8, "float") && weights.strategy == "block" && inputs.strategy == "group") {
      const auto [rows, depth] = blockSidesOf(*weightKeys, "block_structure");
      if (inputs.groupSize == depth) return blockFp8TypeOf(dataType_, rows, depth);
    }
    refuseQuantization(weights.words("weights") + " and " + inputs.words("activations"));
  }

  // Returns the targets given by path, by regular expression and by class, which is their order of
  // precedence.
  static std::array<ModulePatterns, 3> targetsIn(const std::vector<std::string>& targets) {
    std::array<ModulePatterns, 3> kinds;
    for (const std::string& target : targets) {
      if (target == "Linear") {
        kinds[2].addGlob("*");
      } else if (target.starts_with("re:")) {
        kinds[1].addRegex(std::string(logs::cut(target, ":").second));
        limitPatterns(kinds[1].patterns());
      } else {
        kinds[0].addPath(target);
      }
    }
    return kinds;
  }

  void readCompressedTensors() {
    const std::optional<ModelKeys> sparsity = keys_.object("sparsity_config");
    for (const ModelKeys& keys : {keys_, sparsity.value_or(keys_)}) {
      const std::string format = keys.text("format");
      if (logs::holds(format, "sparse") || logs::holds(format, "24")) {
        refuseSetting("the sparse format", format);
      }
    }
    // The oldest checkpoints have the rest one level down.
    const ModelKeys keys = keys_.object("quantization_config").value_or(keys_);
    for (ModulePatterns& ignored : targetsIn(keys.texts("ignore"))) {
      addRule(std::move(ignored), std::nullopt);
    }
    const std::optional<ModelKeys> groups = keys.object("config_groups");
    if (!groups) {
      if (keys.has("kv_cache_scheme") || sparsity) return;
      throw InputError("compressed-tensors needs config_groups");
    }
    std::vector<std::pair<ModelKeys, std::array<ModulePatterns, 3>>> targeted;
    for (const std::string& name : groups->names()) {
      const std::optional<ModelKeys> group = groups->object(name);
      if (!group) continue;
      if (!group->has("targets")) throw InputError("{} has no targets", logs::printable(name));
      targeted.emplace_back(*group, targetsIn(group->texts("targets")));
    }
    for (size_t kind = 0; kind < 3; ++kind) {
      for (auto& group : targeted) {
        addScheme(std::move(group.second.at(kind)), [&] { return groupTypeOf(group.first); });
      }
    }
  }

  ModelKeys keys_;
  Model& model_;
  DataType dataType_;
  size_t patterns_ = 0;
};

std::string methodOf(const ModelKeys& keys) {
  std::string method = lowerCase(keys.text("quant_method"));
  if (method == "compressed_tensors") return "compressed-tensors";
  if (method.starts_with("modelopt")) return "modelopt";
  if (!method.empty()) return method;
  if (keys.has("quant_algo") || keys.has("quantization")) return "modelopt";
  if (keys.has("load_in_4bit") || keys.has("load_in_8bit")) return "bitsandbytes";
  refuseQuantization("no quant_method");
}

}  // namespace

void readQuantization(const ModelKeys& keys, std::optional<DataType> named, Model& model) {
  const std::string method = methodOf(keys);
  model.quantization.method = method;
  if (named == DataType::F16 || named == DataType::BF16) {
    model.dataType = *named;
  } else {
    // GPTQ's and AWQ's scales are stored in fp16.
    model.dataType = method == "gptq" || method == "awq" ? DataType::F16 : DataType::BF16;
    model.notices.push_back(
        fmt::format("the config names no 16-bit dtype, so the quantized model's activations are {}",
                    nameOf(model.dataType)));
  }
  if ((method == "gptq" || method == "awq") && !keys.has("group_size") && !keys.has("q_group_size"))
    model.notices.emplace_back("the quantization names no group_size, so it is 128");
  QuantizationReader(keys, model).read(method);
}

}  // namespace gemmtune::model
