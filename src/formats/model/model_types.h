// The model types that are read, with the defaults of Transformers' config classes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/model/model.h"
#include "formats/model/model_keys.h"

namespace gemmtune::model {

// Which layers have a bias.
enum class BiasRule {
  None,
  All,
  Qkv,              // those for queries, keys and values
  QkvKey,           // those, unless qkv_bias is false
  QkvByAttention,   // those, if attention_bias is true
  QkvUnlessOff,     // those, unless attention_bias is false
  Attention,        // also the output, if attention_bias is true
  AttentionOn,      // the same, unless attention_bias is false
  AttentionAndMlp,  // as attention_bias and mlp_bias say
  AttentionAndHead  // as attention_bias and lm_head_bias say
};

// 0 stands for a default that is derived, or that the type lacks.
struct ModelType {
  std::string_view name;
  Design design;
  BiasRule biases;
  int64_t vocabulary, hidden, intermediate, layers, heads, keyValueHeads, headDim;
};

// Throws InputError, which lists the types.
const ModelType& modelTypeNamed(const std::string& name);

Biases biasesOf(const ModelType& type, const ModelKeys& keys);

}  // namespace gemmtune::model
