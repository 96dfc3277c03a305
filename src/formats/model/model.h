// What a Transformers model's linear layers depend on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/model/quantization.h"
#include "gemm/data_type.h"

namespace gemmtune::model {

// Model types that have the same linear layers, apart from any experts.
enum class Design { Llama, Phi, Phi3, Gpt2, Bert, Qwen35, Gemma4, DeepSeek };

// Model types that have the same block of experts.
enum class MixtureDesign { None, Mixtral, Qwen, DeepSeek, GptOss, Llama4, Gemma4 };

struct Layer {
  int64_t heads = 0;
  int64_t keyValueHeads = 0;
  int64_t headDim = 0;
  int64_t intermediate = 0;  // 0 if experts replace the feed-forward network
  bool linearAttention = false;
  bool hasKeys = true;  // not if it takes an earlier layer's
  bool hasValues = true;
  bool hasExperts = false;
};

struct Biases {
  bool queryKeyValue = false;
  bool attentionOutput = false;
  bool feedForward = false;
  bool outputHead = false;
};

// Qwen 3.5's gated delta rule. The widths are of all heads together.
struct LinearAttention {
  int64_t keys = 0;
  int64_t values = 0;
  int64_t valueHeads = 0;
  bool fused = false;  // Qwen3-Next has two input projections instead of four
};

// DeepSeek's attention, which projects through a low rank. The other widths are of one head.
struct LatentAttention {
  int64_t queryRank = 0;  // 0 if the queries are projected directly
  int64_t keyValueRank = 0;
  int64_t unrotated = 0;
  int64_t rotated = 0;
  int64_t values = 0;
};

struct Mixture {
  MixtureDesign design = MixtureDesign::None;
  int64_t experts = 0;
  int64_t perToken = 0;
  int64_t intermediate = 0;
  int64_t sharedIntermediate = 0;  // of all the shared experts, which are one network
  bool dividesShared = false;      // in Transformers' tensor-parallel plan
};

struct Model {
  std::string type;  // model_type, of the language model
  Design design = Design::Llama;
  DataType dataType = DataType::F32;  // of the activations, and of what is not quantized
  Quantization quantization;
  int64_t hidden = 0;
  int64_t vocabulary = 0;
  std::vector<Layer> layers;
  Biases biases;
  bool hasOutputHead = true;
  bool crossAttention = false;
  LinearAttention linearAttention;
  LatentAttention latentAttention;
  Mixture mixture;
  int64_t perLayerInput = 0;  // the width of Gemma 4's per-layer embeddings
  std::vector<std::string> notices;
};

}  // namespace gemmtune::model
