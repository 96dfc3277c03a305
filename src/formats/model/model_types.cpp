#include "formats/model/model_types.h"

#include <fmt/format.h>

#include <span>
#include <vector>

#include "base/error.h"
#include "formats/logs/words.h"

namespace gemmtune::model {
namespace {

std::span<const ModelType> modelTypes() {
  using enum Design;
  using enum BiasRule;
  static constexpr ModelType kTypes[] = {
      // clang-format off
    {"llama",         Llama,    AttentionAndMlp,   32000, 4096, 11008, 32,  32,  0,   0},
    {"mistral",       Llama,    None,              32000, 4096, 14336, 32,  32,  8,   0},
    {"ministral",     Llama,    None,              32000, 4096, 14336, 32,  32,  8,   0},
    {"ministral3",    Llama,    None,             131072, 4096, 14336, 34,  32,  8, 128},
    {"qwen2",         Llama,    Qkv,              151936, 4096, 22016, 32,  32, 32,   0},
    {"qwen2_vl",      Llama,    Qkv,              152064, 8192, 29568, 80,  64,  8,   0},
    {"qwen2_5_vl",    Llama,    Qkv,              152064, 8192, 29568, 80,  64,  8,   0},
    {"qwen3",         Llama,    Attention,        151936, 4096, 22016, 32,  32, 32, 128},
    {"qwen3_vl",      Llama,    Attention,        151936, 4096, 22016, 32,  32, 32, 128},
    {"qwen3_5",       Qwen35,   Attention,        248320, 4096, 12288, 32,  16,  4, 256},
    {"phi",           Phi,      All,               51200, 2048,  8192, 24,  32,  0,   0},
    {"phi3",          Phi3,     None,              32064, 3072,  8192, 32,  32,  0,   0},
    {"gemma",         Llama,    Attention,        256000, 3072, 24576, 28,  16, 16, 256},
    {"gemma2",        Llama,    Attention,        256000, 2304,  9216, 26,   8,  4, 256},
    {"gemma3",        Llama,    Attention,        262208, 2304,  9216, 26,   8,  4, 256},
    {"gemma4",        Gemma4,   Attention,        262144, 2304,  9216, 30,   8,  4, 256},
    {"gpt2",          Gpt2,     All,               50257,  768,     0, 12,  12,  0,   0},
    {"bert",          Bert,     All,               30522,  768,  3072, 12,  12,  0,   0},
    {"mixtral",       Llama,    None,              32000, 4096, 14336, 32,  32,  8,   0},
    {"phimoe",        Llama,    AttentionAndHead,  32064, 4096,  6400, 32,  32,  8,   0},
    {"olmoe",         Llama,    Attention,         50304, 2048,  2048, 16,  16,  0,   0},
    {"qwen2_moe",     Llama,    QkvKey,           151936, 2048,  5632, 24,  16, 16,   0},
    {"qwen3_moe",     Llama,    Attention,        151936, 2048,  6144, 24,  32,  4,   0},
    {"qwen3_vl_moe",  Llama,    Attention,        151936, 2048,  5632, 24,  16, 16,   0},
    {"qwen3_next",    Qwen35,   Attention,        151936, 2048,  5632, 48,  16,  2, 256},
    {"qwen3_5_moe",   Qwen35,   Attention,        248320, 2048,     0, 40,  16,  2, 256},
    {"gpt_oss",       Llama,    AttentionOn,      201088, 2880,  2880, 36,  64,  8,  64},
    {"deepseek_v2",   DeepSeek, AttentionAndMlp,  102400, 4096, 11008, 32,  32,  0,   0},
    {"deepseek_v3",   DeepSeek, Attention,        129280, 7168, 18432, 61, 128,  0,   0},
    {"kimi_k2",       DeepSeek, Attention,        129280, 7168, 18432, 61, 128,  0,   0},
    {"glm4_moe",      Llama,    QkvByAttention,   151552, 4096, 10944, 46,  96,  8,   0},
    {"glm4v_moe",     Llama,    QkvUnlessOff,     151424, 4096, 10944, 46,  96,  8,   0},
    {"glm4_moe_lite", DeepSeek, Attention,        154880, 2048, 10240, 47,  20,  0,   0},
    {"llama4",        Llama,    Attention,        202048, 5120,  8192, 48,  40,  8, 128},
      // clang-format on
  };
  return kTypes;
}

}  // namespace

const ModelType& modelTypeNamed(const std::string& name) {
  std::vector<std::string_view> names;
  for (const ModelType& type : modelTypes()) {
    if (name == type.name || name == fmt::format("{}_text", type.name)) return type;
    names.push_back(type.name);
  }
  throw InputError(
      "the model type '{}' is not supported. These are: {}. For another, import a log of its calls",
      logs::printable(name), fmt::join(names, ", "));
}

Biases biasesOf(const ModelType& type, const ModelKeys& keys) {
  using enum BiasRule;
  const BiasRule rule = type.biases;
  if (rule == None) return {};
  if (rule == All) return {true, true, true, type.design != Design::Gpt2};
  if (rule == Qkv) return {.queryKeyValue = true};
  if (rule == QkvKey) return {.queryKeyValue = keys.flag("qkv_bias", true)};
  const bool attention = keys.flag("attention_bias", rule == QkvUnlessOff || rule == AttentionOn);
  return {attention, attention && rule != QkvByAttention && rule != QkvUnlessOff,
          rule == AttentionAndMlp && keys.flag("mlp_bias"),
          rule == AttentionAndHead && keys.flag("lm_head_bias")};
}

}  // namespace gemmtune::model
