#include "formats/model/weights.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/rounding.h"

namespace gemmtune::model {
namespace {

constexpr int64_t kVllmVocabularyPadding = 64;
constexpr int64_t kMostWeightSide = 1 << 24;
constexpr size_t kMostWeights = 20;

struct ModuleNames {
  const char *query, *key, *value, *fusedAttention, *attentionOutput, *up, *down, *head;
};

ModuleNames moduleNamesOf(Design design) {
  switch (design) {
    case Design::Gpt2:
      return {"q_attn", "", "", "c_attn", "attn.c_proj", "c_fc", "mlp.c_proj", "lm_head"};
    case Design::Bert:
      return {"query",        "key",    "value",  "qkv_proj", "attention.output",
              "intermediate", "output", "decoder"};
    case Design::Phi:
      return {"q_proj", "k_proj", "v_proj", "qkv_proj", "dense", "fc1", "fc2", "lm_head"};
    default:
      return {"q_proj", "k_proj",  "v_proj",    "qkv_proj",
              "o_proj", "up_proj", "down_proj", "lm_head"};
  }
}

class WeightList {
 public:
  WeightList(const Model& model, Framework framework, int64_t ranks)
      : model_(model), vllm_(framework == Framework::Vllm), ranks_(ranks) {}

  std::vector<Weight> make() {
    const auto layers = static_cast<int64_t>(model_.layers.size());
    const int64_t perLayer = model_.perLayerInput;
    if (perLayer > 0) add("per_layer_model_projection", layers * perLayer, model_.hidden, false);
    for (const Layer& layer : model_.layers) {
      if (layer.linearAttention) {
        addLinearAttention();
      } else {
        addAttention(layer);
      }
      if (model_.crossAttention) addCrossAttention(layer);
      addFeedForward(layer);
      if (perLayer == 0) continue;
      add("per_layer_input_gate", perLayer, model_.hidden, false);
      add("per_layer_projection", model_.hidden, perLayer, false);
    }
    if (model_.hasOutputHead) addOutputHead();
    return std::move(weights_);
  }

 private:
  bool is(Design design) const { return model_.design == design; }

  int64_t shareOf(int64_t whole, const char* what, const char* advice = "") const {
    if (whole % ranks_ != 0) {
      throw InputError("--tensor-parallel {} does not divide {}, which is {}{}", ranks_, what,
                       whole, advice);
    }
    return whole / ranks_;
  }

  void add(const char* name, int64_t outputs, int64_t inputs, bool bias, bool isHead = false) {
    if (std::max(outputs, inputs) > kMostWeightSide) {
      throw InputError("{} is {} by {}, and the limit is {} a side", name, outputs, inputs,
                       kMostWeightSide);
    }
    const Weight added{{name}, outputs, inputs, bias, is(Design::Gpt2) && !vllm_ && !isHead};
    const auto keyOf = [](const Weight& weight) {
      return std::tuple(weight.outputs, weight.inputs, weight.bias, weight.conv1d);
    };
    const auto same = std::ranges::find(weights_, keyOf(added), keyOf);
    if (same == weights_.end()) {
      if (weights_.size() == kMostWeights) {
        throw InputError("the model has more than the limit of {} shapes of weight", kMostWeights);
      }
      weights_.push_back(added);
      return;
    }
    ++same->calls;
    if (std::ranges::count(same->names, name) == 0) same->names.emplace_back(name);
  }

  // The ranks' products are summed, so the bias must count once. Transformers adds it to the sum,
  // and vLLM to the first rank's product.
  void addRowParallel(const char* name, int64_t inputs, bool bias) {
    if (bias && (ranks_ == 1 || vllm_)) add(name, model_.hidden, inputs, true);
    if (!bias || ranks_ > 1) add(name, model_.hidden, inputs, false);
  }

  int64_t keyValueWidthOf(const Layer& layer) const {
    const bool replicable = ranks_ > layer.keyValueHeads && ranks_ % layer.keyValueHeads == 0;
    if (replicable && vllm_) return layer.headDim;
    // Phi-3's fused projection is gathered before it is cut into heads.
    if (is(Design::Phi3) && !vllm_) {
      return shareOf(layer.keyValueHeads * layer.headDim, "the width of the keys");
    }
    return layer.headDim * shareOf(layer.keyValueHeads, "num_key_value_heads",
                                   replicable ? "; --framework vllm replicates those heads" : "");
  }

  void addAttention(const Layer& layer) {
    const int64_t queries = shareOf(layer.heads, "num_attention_heads") * layer.headDim;
    const int64_t keys = layer.hasKeys ? keyValueWidthOf(layer) : 0;
    const bool bias = model_.biases.queryKeyValue;
    if (vllm_ || is(Design::Phi3) || is(Design::Gpt2)) {
      add(names_.fusedAttention, queries + 2 * keys, model_.hidden, bias);
    } else {
      // Qwen 3.5 projects a gate along with each query.
      add(names_.query, is(Design::Qwen35) ? 2 * queries : queries, model_.hidden, bias);
      if (layer.hasKeys) add(names_.key, keys, model_.hidden, bias);
      if (layer.hasValues) add(names_.value, keys, model_.hidden, bias);
    }
    addRowParallel(names_.attentionOutput, queries, model_.biases.attentionOutput);
  }

  void addCrossAttention(const Layer& layer) {
    if (!is(Design::Gpt2)) return addAttention(layer);
    add(names_.query, model_.hidden, model_.hidden, true);
    add("crossattention.c_attn", 2 * model_.hidden, model_.hidden, true);
    add(names_.attentionOutput, model_.hidden, model_.hidden, true);
  }

  // Transformers divides the outputs of all of these, and gathers them.
  void addLinearAttention() {
    const auto [keys, values, heads] = model_.linearAttention;
    const int64_t ownHeads = shareOf(heads, "linear_num_value_heads");
    add("in_proj_qkv", shareOf(2 * keys + values, "in_proj_qkv's width"), model_.hidden, false);
    add("in_proj_z", values / ranks_, model_.hidden, false);
    add("in_proj_b", ownHeads, model_.hidden, false);
    add("in_proj_a", ownHeads, model_.hidden, false);
    add("out_proj", shareOf(model_.hidden, "hidden_size"), values, false);
  }

  void addFeedForward(const Layer& layer) {
    const int64_t width = shareOf(layer.intermediate, "intermediate_size");
    const bool bias = model_.biases.feedForward;
    const bool gated = !is(Design::Phi) && !is(Design::Gpt2) && !is(Design::Bert);
    if (gated && (vllm_ || is(Design::Phi3))) {
      add("gate_up_proj", 2 * width, model_.hidden, bias);
    } else {
      if (gated) add("gate_proj", width, model_.hidden, bias);
      add(names_.up, width, model_.hidden, bias);
    }
    addRowParallel(names_.down, width, bias);
  }

  void addOutputHead() {
    const bool bias = model_.biases.outputHead;
    if (is(Design::Bert)) add("transform", model_.hidden, model_.hidden, true);
    const int64_t words = model_.vocabulary;
    const int64_t share =
        vllm_ ? shareOf(roundUp(words, kVllmVocabularyPadding), "vocab_size, as vLLM pads it")
              : ceilDiv(words, ranks_);
    add(names_.head, share, model_.hidden, bias, true);
    // The last rank has what is left.
    if (!vllm_ && words % share != 0) add(names_.head, words % share, model_.hidden, bias, true);
  }

  const Model& model_;
  bool vllm_;
  int64_t ranks_;
  ModuleNames names_ = moduleNamesOf(model_.design);
  std::vector<Weight> weights_;
};

}  // namespace

std::vector<Weight> weightsOf(const Model& model, Framework framework, int64_t ranks) {
  using enum Design;
  if (framework == Framework::Vllm &&
      (model.design == Qwen35 || model.design == Gemma4 || model.crossAttention)) {
    throw InputError("--framework vllm does not support '{}'{}; import a log of its calls",
                     model.type, model.crossAttention ? " with cross-attention" : "");
  }
  if (framework == Framework::Transformers && ranks > 1 &&
      (model.design == Gpt2 || model.design == Bert)) {
    throw InputError("Transformers has no tensor-parallel plan for '{}'; --framework vllm has one",
                     model.type);
  }
  return WeightList(model, framework, ranks).make();
}

}  // namespace gemmtune::model
