#include "formats/model/weights.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/rounding.h"
#include "formats/model/modules.h"

namespace gemmtune::model {
namespace {

constexpr int64_t kVllmVocabularyPadding = 64;
constexpr int64_t kMostWeightSide = 1 << 24;
// This many weights still fit make's config, even with their longest ladders.
constexpr size_t kMostDenseWeights = 20;
constexpr size_t kMostMixtureWeights = 32;
// A full ladder is about two sparse ones, and a dense model has about six full ones.
constexpr ptrdiff_t kSparseLaddersOfModel = 12;

// Adds one call of one module. Each shape of each type is listed once.
void listWeight(Weight weight, bool isMixture, std::vector<Weight>& weights) {
  const std::string& name = weight.names.front();
  if (std::max(weight.outputs, weight.inputs) > kMostWeightSide) {
    throw InputError("{} is {} by {}, and the limit is {} a side", name, weight.outputs,
                     weight.inputs, kMostWeightSide);
  }
  const auto keyOf = [](const Weight& one) {
    return std::tuple(one.outputs, one.inputs, one.bias, one.experts, one.type);
  };
  const auto same = std::ranges::find(weights, keyOf(weight), keyOf);
  if (same == weights.end()) {
    const size_t most = isMixture ? kMostMixtureWeights : kMostDenseWeights;
    if (weights.size() == most) {
      throw InputError("the model has more than the limit of {} shapes of weight", most);
    }
    weights.push_back(std::move(weight));
    return;
  }
  ++same->calls;
  same->sparseLadder = same->sparseLadder && weight.sparseLadder;
  if (std::ranges::count(same->names, name) == 0) same->names.push_back(name);
}

// A mixture has many shapes, so only the dense ones with the most work keep the full ladder.
void thinLadders(std::vector<Weight>& weights) {
  std::vector<Weight*> full;
  for (Weight& weight : weights) {
    if (!weight.sparseLadder) full.push_back(&weight);
  }
  std::ranges::stable_sort(full, std::greater{}, [](const Weight* weight) {
    return static_cast<double>(weight->outputs * weight->inputs) *
           static_cast<double>(weight->calls);
  });
  const ptrdiff_t kept = std::max<ptrdiff_t>(kSparseLaddersOfModel - std::ssize(weights), 1);
  for (ptrdiff_t rank = kept; rank < std::ssize(full); ++rank) full[rank]->sparseLadder = true;
}

bool hasGate(Design design) {
  return design != Design::Phi && design != Design::Gpt2 && design != Design::Bert;
}

class ForwardPass {
 public:
  ForwardPass(const Model& model, const Deployment& deployment)
      : model_(model),
        vllm_(deployment.framework == Framework::Vllm),
        ranks_(deployment.ranks),
        fusesGate_(deployment.fusesGate) {}

  std::vector<Weight> weights() && {
    const int64_t perLayer = model_.perLayerInput;
    if (perLayer > 0) {
      add(moduleIn("model", "per_layer_model_projection"), std::ssize(model_.layers) * perLayer,
          model_.hidden);
    }
    for (size_t index = 0; index < model_.layers.size(); ++index) {
      const Layer& layer = model_.layers[index];
      modules_ = modulesOf(model_, index);
      if (layer.linearAttention) {
        addLinearAttention();
      } else if (is(Design::DeepSeek)) {
        addLatentAttention(layer);
      } else {
        addAttention(layer);
      }
      if (model_.crossAttention) addCrossAttention(layer);
      if (layer.intermediate > 0) {
        addFeedForward(modules_.dense, shareOf(layer.intermediate, "intermediate_size"), ranks_);
      }
      if (layer.hasExperts) addMixture();
      if (perLayer == 0) continue;
      add(moduleIn(modules_.path, "per_layer_input_gate"), perLayer, model_.hidden);
      add(moduleIn(modules_.path, "per_layer_projection"), model_.hidden, perLayer);
    }
    if (model_.hasOutputHead) addOutputHead();
    if (model_.mixture.experts > 0) thinLadders(weights_);
    return std::move(weights_);
  }

 private:
  void list(Weight weight) { listWeight(std::move(weight), model_.mixture.experts > 0, weights_); }

  bool is(Design design) const { return model_.design == design; }
  bool is(MixtureDesign design) const { return model_.mixture.design == design; }

  int64_t shareOf(int64_t whole, const char* what, const char* advice = "") const {
    if (whole % ranks_ != 0) {
      throw InputError("--tensor-parallel {} does not divide {}, which is {}{}", ranks_, what,
                       whole, advice);
    }
    return whole / ranks_;
  }

  std::optional<ProblemType> quantizedTypeOf(const Module& module) const {
    std::optional<ProblemType> type = model_.quantization.typeOf(module.paths);
    // Transformers widens that library's scalar scales to vectors.
    if (type && !vllm_ && model_.quantization.method == "compressed-tensors" &&
        type->b.stored == DataType::F8 && type->a.scale == ScaleKind::Scalar) {
      type->setScales(ScaleKind::Vector);
    }
    return type;
  }

  Weight linear(const Module& module, int64_t outputs, int64_t inputs, bool bias) const {
    ProblemType own = linearTypeOf(model_.dataType);
    // GPT-2's Conv1D has its outputs contiguous.
    own.a.transposed = !is(Design::Gpt2) || vllm_ || module.name == "lm_head";
    return {{module.name}, outputs, inputs, quantizedTypeOf(module).value_or(own), bias};
  }

  void add(const Module& module, int64_t outputs, int64_t inputs, bool bias = false) {
    list(linear(module, outputs, inputs, bias));
  }

  // The ranks' products are summed, so the bias must count once. Transformers adds it to the sum,
  // and vLLM to the first rank's product.
  void addRowParallel(Weight weight, int64_t ranks) {
    const BlockScaling& blocks = weight.type.a.blocks;
    if (ranks > 1 && blocks.depth() != kAllOfK && weight.inputs % blocks.depth() != 0) {
      throw InputError(
          "--tensor-parallel {} leaves {} with {} inputs, which cuts a block of {} that share a "
          "scale",
          ranks, weight.names.front(), weight.inputs, blocks.depth());
    }
    const bool bias = weight.bias;
    if (bias && (ranks == 1 || vllm_)) list(weight);
    weight.bias = false;
    if (!bias || ranks > 1) list(std::move(weight));
  }

  void addGateUp(Weight weight, GateLayout layout = GateLayout::Halves) {
    if (fusesGate_) weight.type.epilogue.gate = layout;
    list(std::move(weight));
  }

  int64_t keyValueWidthOf(const Layer& layer) const {
    const bool replicable = ranks_ > layer.keyValueHeads && ranks_ % layer.keyValueHeads == 0;
    if (replicable && vllm_) return layer.headDim;
    // These projections are gathered before they are cut into heads.
    if ((is(Design::Phi3) || model_.type == "olmoe") && !vllm_) {
      return shareOf(layer.keyValueHeads * layer.headDim, "the width of the keys");
    }
    return layer.headDim * shareOf(layer.keyValueHeads, "num_key_value_heads",
                                   replicable ? "; --framework vllm replicates those heads" : "");
  }

  void addAttention(const Layer& layer) {
    // Transformers' plan for gpt-oss leaves its attention whole.
    const bool whole = is(MixtureDesign::GptOss) && !vllm_;
    const int64_t queries =
        layer.headDim * (whole ? layer.heads : shareOf(layer.heads, "num_attention_heads"));
    int64_t keys = 0;
    if (layer.hasKeys) keys = whole ? layer.keyValueHeads * layer.headDim : keyValueWidthOf(layer);
    const bool bias = model_.biases.queryKeyValue;
    if (vllm_ || is(Design::Phi3) || is(Design::Gpt2)) {
      add(modules_.fusedAttention, queries + 2 * keys, model_.hidden, bias);
    } else {
      // Qwen 3.5 projects a gate along with each query.
      add(modules_.query, is(Design::Qwen35) ? 2 * queries : queries, model_.hidden, bias);
      if (layer.hasKeys) add(modules_.key, keys, model_.hidden, bias);
      if (layer.hasValues) add(modules_.value, keys, model_.hidden, bias);
    }
    addAttentionOutput(queries, whole ? 1 : ranks_);
  }

  void addAttentionOutput(int64_t inputs, int64_t ranks) {
    addRowParallel(
        linear(modules_.attentionOutput, model_.hidden, inputs, model_.biases.attentionOutput),
        ranks);
  }

  void addCrossAttention(const Layer& layer) {
    if (!is(Design::Gpt2)) return addAttention(layer);
    add(modules_.query, model_.hidden, model_.hidden, true);
    add(moduleIn(modules_.path, "crossattention.c_attn"), 2 * model_.hidden, model_.hidden, true);
    add(modules_.attentionOutput, model_.hidden, model_.hidden, true);
  }

  // Every rank has the whole of the projections down to the low rank.
  void addLatentAttention(const Layer& layer) {
    const auto [queryRank, keyValueRank, unrotated, rotated, values] = model_.latentAttention;
    const std::string parent = modules_.path + ".self_attn";
    const int64_t heads = shareOf(layer.heads, "num_attention_heads");
    const int64_t queries = heads * (unrotated + rotated), latent = keyValueRank + rotated;
    const bool bias = model_.biases.queryKeyValue, fused = vllm_ && queryRank > 0;
    if (fused) {
      add(moduleIn(parent, "fused_qkv_a_proj", {"q_a_proj", "kv_a_proj_with_mqa"}),
          queryRank + latent, model_.hidden, bias);
    } else if (queryRank > 0) {
      add(moduleIn(parent, "q_a_proj"), queryRank, model_.hidden, bias);
    }
    if (queryRank > 0) {
      add(moduleIn(parent, "q_b_proj"), queries, queryRank);
    } else {
      add(modules_.query, queries, model_.hidden);
    }
    if (!fused) add(moduleIn(parent, "kv_a_proj_with_mqa"), latent, model_.hidden, bias);
    add(moduleIn(parent, "kv_b_proj"), heads * (unrotated + values), keyValueRank);
    addAttentionOutput(heads * values, ranks_);
  }

  // Transformers divides the outputs of all of these, and gathers them.
  void addLinearAttention() {
    const auto [keys, values, heads, fused] = model_.linearAttention;
    const auto named = [&](const char* name) {
      return moduleIn(modules_.path + ".linear_attn", name);
    };
    const int64_t ownHeads = shareOf(heads, "linear_num_value_heads");
    const int64_t mixed = shareOf(2 * keys + values, "in_proj_qkv's width");
    if (fused) {
      add(named("in_proj_qkvz"), mixed + values / ranks_, model_.hidden);
      add(named("in_proj_ba"), 2 * ownHeads, model_.hidden);
    } else {
      add(named("in_proj_qkv"), mixed, model_.hidden);
      add(named("in_proj_z"), values / ranks_, model_.hidden);
      add(named("in_proj_b"), ownHeads, model_.hidden);
      add(named("in_proj_a"), ownHeads, model_.hidden);
    }
    add(named("out_proj"), shareOf(model_.hidden, "hidden_size"), values);
  }

  void addFeedForward(const FeedForwardModules& modules, int64_t width, int64_t ranks) {
    const bool bias = model_.biases.feedForward;
    const bool gated = hasGate(model_.design);
    if (gated && (vllm_ || is(Design::Phi3) || fusesGate_)) {
      addGateUp(linear(modules.gateUp, 2 * width, model_.hidden, bias));
    } else {
      if (gated) add(modules.gate, width, model_.hidden, bias);
      add(modules.up, width, model_.hidden, bias);
    }
    addRowParallel(linear(modules.down, model_.hidden, width, bias), ranks);
  }

  // These are never quantized or divided, and take little time.
  void addRouter(const char* name, int64_t outputs, DataType dataType, bool bias = false) {
    list({.names = {name},
          .outputs = outputs,
          .inputs = model_.hidden,
          .type = linearTypeOf(dataType),
          .bias = bias,
          .sparseLadder = true});
  }

  Weight expertWeight(const Module& module) const {
    const std::optional<ProblemType> quantized = quantizedTypeOf(module);
    Weight weight{.names = {module.name},
                  .type = quantized.value_or(linearTypeOf(model_.dataType)),
                  .experts = model_.mixture.experts,
                  .expertsPerToken = model_.mixture.perToken,
                  .sparseLadder = true};
    weight.type.grouping = Grouping::RaggedN;
    // torch._grouped_mm has no bias, but the kernels of vLLM and for MXFP4 have.
    weight.bias =
        is(MixtureDesign::GptOss) && (vllm_ || fusesGate_ || isPacked(weight.type.a.stored));
    if (vllm_ || quantized) return weight;
    weight.type.a.transposed = !is(MixtureDesign::GptOss) && !is(MixtureDesign::Llama4);
    if (is(MixtureDesign::Llama4)) {
      // Transformers gives every token to every expert, through torch.bmm.
      weight.type.grouping = Grouping::StridedBatch;
      weight.expertsPerToken = weight.experts;
    }
    return weight;
  }

  void addExperts() {
    Weight gateUp = expertWeight(modules_.experts.gateUp);
    Weight down = expertWeight(modules_.experts.down);
    // Transformers' other plans leave the experts to expert parallelism.
    const int64_t ranks = vllm_ || is(MixtureDesign::Llama4) ? ranks_ : 1;
    int64_t width = model_.mixture.intermediate;
    if (ranks > 1) width = shareOf(width, "an expert's width");
    const bool gptOss = is(MixtureDesign::GptOss);
    if (gptOss && ranks > 1 && down.type.a.stored == DataType::F4) {
      width = roundUp(width, down.type.a.blocks.depth());
    }
    gateUp.outputs = 2 * width;
    gateUp.inputs = down.outputs = model_.hidden;
    down.inputs = width;
    addGateUp(std::move(gateUp), gptOss ? GateLayout::Interleaved : GateLayout::Halves);
    addRowParallel(std::move(down), ranks);
  }

  void addMixture() {
    const Mixture& mixture = model_.mixture;
    // Transformers routes DeepSeek's and GLM's tokens in fp32, and vLLM only GLM's.
    const bool fp32 = is(MixtureDesign::DeepSeek) && (!vllm_ || model_.type.starts_with("glm"));
    addRouter("router", mixture.experts, fp32 ? DataType::F32 : model_.dataType,
              is(MixtureDesign::GptOss));
    addExperts();
    const int64_t shared = mixture.sharedIntermediate;
    if (shared == 0) return;
    if (vllm_ || mixture.dividesShared) {
      addFeedForward(modules_.shared, shareOf(shared, "the shared experts' width"), ranks_);
    } else {
      addFeedForward(modules_.shared, shared, 1);
    }
    if (is(MixtureDesign::Qwen)) addRouter("shared_expert_gate", 1, model_.dataType);
  }

  void addOutputHead() {
    const bool bias = model_.biases.outputHead;
    if (is(Design::Bert)) {
      add({"transform", {"cls.predictions.transform.dense"}}, model_.hidden, model_.hidden, true);
    }
    const Module head = outputHeadOf(model_.design);
    const int64_t words = model_.vocabulary;
    const int64_t share =
        vllm_ ? shareOf(roundUp(words, kVllmVocabularyPadding), "vocab_size, as vLLM pads it")
              : ceilDiv(words, ranks_);
    add(head, share, model_.hidden, bias);
    // The last rank gets the remainder of the vocabulary.
    if (!vllm_ && words % share != 0) add(head, words % share, model_.hidden, bias);
  }

  const Model& model_;
  bool vllm_;
  int64_t ranks_;
  bool fusesGate_;
  LayerModules modules_;
  std::vector<Weight> weights_;
};

}  // namespace

std::vector<Weight> weightsOf(const Model& model, const Deployment& deployment) {
  using enum Design;
  const auto [framework, ranks, fusesGate] = deployment;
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
  if (fusesGate && !hasGate(model.design)) {
    throw InputError("'{}' has no gate for --fuse-gate to fuse", model.type);
  }
  return ForwardPass(model, deployment).weights();
}

}  // namespace gemmtune::model
