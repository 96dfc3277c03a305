#include <algorithm>

#include "formats/logs/config_text.h"
#include "model_weights.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

using model::Framework;
using QuantizationCases = std::vector<std::pair<std::string, std::string>>;

const std::string kDenseLayers =
    R"("model_type": "llama", "dtype": "bfloat16", "num_hidden_layers": 2)";
const std::string kSparseLayers =
    R"("model_type": "qwen2_moe", "dtype": "bfloat16", "num_hidden_layers": 2)";

std::string quantized(const std::string& settings, const std::string& keys = kDenseLayers) {
  return keys + R"(, "quantization_config": {)" + settings + "}";
}

std::string compressed(const std::string& weights, const std::string& inputs = "") {
  return fmt::format(
      R"("quant_method": "compressed-tensors", "ignore": ["lm_head"], "config_groups": {{"g":
         {{"targets": ["Linear"], "weights": {{{}}}, "input_activations": {}}}}})",
      weights, inputs.empty() ? "null" : "{" + inputs + "}");
}

const std::string kInt4 = R"("num_bits": 4, "type": "int", )";
const std::string kFp4 = R"("num_bits": 4, "type": "float", )";
const std::string kFp8 = R"("num_bits": 8, "type": "float", )";
const std::string kByTensor = R"("strategy": "tensor")";
const std::string kByChannel = R"("strategy": "channel")";
const std::string kByToken = R"("strategy": "token", "dynamic": true)";
const std::string kByBlock = R"("strategy": "block", "block_structure": [128, 128])";
const std::string kBy128 = R"("strategy": "group", "group_size": 128)";

std::string firstTypeIn(const std::string& keys, Framework framework = Framework::Vllm) {
  const ProblemType type = modelWeights(keys, {framework}).front().type;
  CHECK_NO_FAULT(logs::whyUntunable(type).value_or(""));
  return describe(logs::Kind{type});
}

// The names of the weights that are quantized, with each shape's calls.
std::string quantizedIn(const std::string& keys, Framework framework = Framework::Transformers) {
  std::vector<std::string> words;
  for (const model::Weight& weight : modelWeights(keys, {framework})) {
    if (weight.type.a.bits() > 8) continue;
    words.push_back(fmt::format("{}*{}", fmt::join(weight.names, ","), weight.calls));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

TEST_CASE("each quantizer's settings give the type that multiplies its weights") {
  const std::string scalars = "fp8 to bf16 TN scale_ab", rows = "fp8 to bf16 TN scale_ab_vector";
  const std::string blocks = "fp8 to bf16 TN blocks_a_128x128+blocks_b_1x128";
  const std::string int4 = "int4 x bf16 as bf16 to bf16 TN blocks_a_1x";
  const std::string mxfp4 = "fp4 x bf16 as bf16 to bf16 TN blocks_a_1x32";
  const std::string nvfp4 = "fp4 x bf16 as bf16 to bf16 TN scale_ab+blocks_a_1x16";
  const std::string fp8Weight = "fp8 x bf16 as bf16 to bf16 TN ";
  const std::string by16 = R"("strategy": "tensor_group", "group_size": 16)";
  for (const auto& [settings, type] : QuantizationCases{
           {R"("quant_method": "fp8", "activation_scheme": "static")", scalars},
           {R"("quant_method": "fp8", "weight_block_size": null)", rows},
           {R"("quant_method": "FP8", "fmt": "e4m3", "weight_block_size": [128, 128.0])", blocks},
           {R"("quant_method": "fbgemm_fp8")", rows},
           {R"("quant_method": "gptq", "bits": 4)", int4 + "128"},
           {R"("quant_method": "gptq", "group_size": 32, "sym": false)", int4 + "32+zero_point"},
           {R"("quant_method": "gptq", "group_size": -1, "desc_act": true)", int4 + "k"},
           {R"("quant_method": "gptq", "desc_act": true, "static_groups": true)", int4 + "128"},
           {R"("quant_method": "gptq", "dynamic": {"+:.*attn": {"group_size": 64}})", int4 + "64"},
           {R"("quant_method": "awq", "group_size": 64)", int4 + "64+zero_point"},
           {R"("quant_method": "awq", "zero_point": false)", int4 + "128"},
           {R"("quant_method": "nvfp4")", nvfp4},
           {R"("quant_method": "modelopt", "quant_algo": "FP8")", scalars},
           {R"("quant_algo": "FP8_PER_CHANNEL_PER_TOKEN")", rows},
           {R"("quant_algo": "fp8_pb_wo")", blocks},
           {R"("quant_algo": "NVFP4", "group_size": 16)", nvfp4},
           {R"("quant_method": "modelopt", "quant_algo": null)", "bf16 TN"},
           {compressed(kInt4 + kBy128 + R"(, "actorder": "weight")"), int4 + "128"},
           {compressed(kInt4 + R"("group_size": 32, "symmetric": false)"), int4 + "32+zero_point"},
           {compressed(kInt4 + kByChannel), int4 + "k"},
           {compressed(kFp4 + R"("strategy": "group", "group_size": 32)"), mxfp4},
           {compressed(kFp4 + by16, kFp4 + by16), nvfp4},
           {compressed(kFp8 + kByTensor, kFp8 + kByTensor), scalars},
           {compressed(kFp8 + kByChannel, kFp8 + kByToken), rows},
           {compressed(kFp8 + kByBlock, kFp8 + kBy128), blocks},
           {compressed(kFp8 + kByTensor), fp8Weight + "scale_ab"},
           {compressed(kFp8 + kByChannel), fp8Weight + "blocks_a_1xk"},
           {compressed(kFp8 + R"("strategy": "block", "block_structure": "64x128")"),
            fp8Weight + "blocks_a_64x128"},
           {compressed(kByChannel, kByToken), "int8 to bf16 TN scale_ab_vector"},
           {"", "bf16 TN"}}) {
    CAPTURE(settings);
    CHECK(firstTypeIn(quantized(settings)) == type);
  }
  CHECK(firstTypeIn(quantized(compressed(kFp8 + kByTensor, kFp8 + kByTensor)),
                    Framework::Transformers) == rows);
}

TEST_CASE("a quantization that has no type is refused by name") {
  for (const auto& [settings, cause] : QuantizationCases{
           {R"("quant_method": "bitsandbytes")", "quant_method 'bitsandbytes' is not supported"},
           {R"("load_in_8bit": true)", "'bitsandbytes'"},
           {R"("bits": 4, "group_size": 64)", "no quant_method"},
           {R"("quant_method": "gptq", "bits": 3)", "3-bit integer weights"},
           {R"("quant_method": "gptq", "desc_act": true)", "act-order (desc_act)"},
           {R"("quant_method": "gptq", "group_size": 16)", "a scale for each 1 x 16"},
           {R"("quant_method": "gptq", "group_size": "128")", "group_size must be a whole number"},
           {R"("quant_method": "gptq", "dynamic": {".*1.mlp": {"bits": 8}})",
            "model.layers.1.mlp.gate_proj: quantization with 8-bit"},
           {R"("quant_method": "awq", "group_size": 0)", "a scale for each 1 x 0"},
           {R"("quant_method": "fp8", "fmt": "e5m2")", "fmt 'e5m2'"},
           {R"("quant_method": "fp8", "weight_block_size": [128])", "must be two sides"},
           {R"("quant_method": "fp8", "weight_block_size": [96, 128])", "each 96 x 128"},
           {R"("quant_method": "fp8", "ignored_layers": "lm_head")", "must be a list of strings"},
           {R"("quant_method": "fp8", "ignored_layers": ["a["])", "cannot read the pattern 'a['"},
           {R"("quant_method": "fp8", "ignored_layers": [")" + std::string(5000, '(') + R"("])",
            "the limit of 1000 characters"},
           {R"("quant_algo": "W4A8_AWQ")", "quant_algo 'W4A8_AWQ'"},
           {R"("quant_method": "modelopt")", "has no quant_algo"},
           {R"("quant_method": "compressed-tensors")", "needs config_groups"},
           {compressed(kBy128), "8-bit int weights scaled by group"},
           {compressed(kInt4 + kBy128 + R"(, "actorder": "group")"), "act-order (actorder)"},
           {compressed(kInt4 + kBy128, kFp8 + kByToken), "and 8-bit float activations"},
           {compressed(kByChannel, R"("symmetric": false)"), "asymmetric 8-bit int activations"},
           {compressed(kInt4 + kBy128) + R"(, "sparsity_config": {"format": "sparse-24-bitmask"})",
            "sparse format 'sparse-24-bitmask'"}}) {
    CHECK_THROWS_WITH(modelWeights(quantized(settings)), containing(cause));
  }
}

TEST_CASE("the head, routers and listed modules keep the model's own type") {
  const std::string attention = "q_proj,k_proj,v_proj*6 o_proj*2";
  const std::string experts = "experts.gate_up_proj*2 experts.down_proj*2";
  const std::string shared =
      "shared_expert.gate_proj,shared_expert.up_proj*4 shared_expert.down_proj*2";
  const std::string all = attention + " " + experts + " " + shared;
  const std::string fp8 = R"("quant_method": "fp8", "modules_to_not_convert": )";
  const std::string targets = R"("quant_method": "compressed-tensors", "config_groups": {"g":
      {"weights": {"num_bits": 4, "group_size": 32}, "targets": )";
  for (const auto& [settings, names] : QuantizationCases{
           {fp8 + "null", all},
           {fp8 + R"(["gate", "mlp.gate", "model.layers.1.mlp.gate", "model.layers.11"])", all},
           {fp8 + R"(["model.layers.*.self_attn", "shared_expert"])", experts},
           {fp8 + R"(["*.self_attn", "re:.*shared"])", experts},
           {fp8 + R"(["model.layers.0.", "model.language_model.layers.1.mlp"])",
            "q_proj,k_proj,v_proj*3 o_proj*1"},
           {fp8 + R"(["(.*)*(.*)*(.*)*x$"])", all},
           {R"("quant_method": "mxfp4")", experts},
           {R"("quant_method": "gptq", "lm_head": true)", all + " lm_head*1"},
           {R"("quant_method": "gptq", "dynamic": {"lm_head": {}, "-:.*attn.*": {},
               "-:.*shared_expert.*": {}, "mtp": {"bits": 8}})",
            experts},
           {R"("quant_method": "gptq", "modules_in_block_to_quantize": [["self_attn.o_proj"]])",
            "o_proj*2"},
           {R"("quant_algo": "NVFP4", "ignore": ["model.layers.*.mlp*"])", attention},
           {R"("quant_algo": "MIXED_PRECISION", "quantized_layers": {
               "model.layers.0.mlp.experts": {"quant_algo": "NVFP4"},
               "model.layers.1.mlp.experts": {"quant_algo": "NVFP4"}, "mtp": {"quant_algo": "X"}})",
            experts},
           {targets + R"(["Linear"]}})", all + " lm_head*1"},
           {targets + R"(["Linear"]}}, "ignore": ["lm_head", "model.layers.0.mlp"])", all},
           {targets + R"(["Linear"]}}, "ignore": ["re:(?!.*\\.experts\\.).*"])", experts},
           {targets + R"(["re:.*experts\\.\\d+\\.(gate|up|down)_proj$"]}})", experts},
           {targets + R"(["re:language_model\\.model\\..*attn"]}})", attention}}) {
    CAPTURE(settings);
    CHECK(quantizedIn(quantized(settings, kSparseLayers)) == names);
  }
  CHECK(quantizedIn(quantized(fp8 + R"(["k_proj", "shared_expert"])", kSparseLayers),
                    Framework::Vllm) == "o_proj*2 " + experts);
  CHECK(quantizedIn(quantized(targets + R"(["re:.*w2"]}})", R"("model_type": "mixtral")")) ==
        "experts.down_proj*32");
}

TEST_CASE("a group of compressed-tensors that names a module outranks one for its class") {
  CHECK(firstTypeIn(quantized(R"("quant_method": "compressed-tensors", "config_groups": {
      "a": {"targets": ["Linear"], "weights": {"num_bits": 4, "group_size": 32}},
      "b": {"targets": ["re:.*attn"], "weights": {"num_bits": 4, "group_size": 64}}})")) ==
        "int4 x bf16 as bf16 to bf16 TN blocks_a_1x64");
}

TEST_CASE("a quantized model has 16-bit activations, and --dtype replaces it all") {
  const std::string gptOss = quantized(R"("quant_method": "mxfp4")", R"("model_type": "gpt_oss")");
  CHECK(model::readModel("{" + gptOss + "}").dataType == DataType::BF16);
  CHECK_THAT(weightsIn(gptOss), containing("5760x2880+[4/128]*36 2880x2880+[4/128]*36"));
  CHECK(firstTypeIn(quantized(R"("quant_method": "awq")",
                              R"("model_type": "llama", "dtype": "float32")")) ==
        "int4 x fp16 as fp16 to fp16 TN blocks_a_1x128+zero_point");
  const model::Model replaced =
      model::readModel("{" + quantized(R"("quant_method": "hqq")") + "}", DataType::F16);
  CHECK(weightsOf(replaced, {}).front().type == model::linearTypeOf(DataType::F16));
}

TEST_CASE("ranks divide a quantized weight only between its blocks") {
  const std::string blocks = R"("quant_method": "fp8", "weight_block_size": [128, 128])";
  const std::string qwen = quantized(blocks, R"("model_type": "qwen3_moe")");
  CHECK_THAT(weightsIn(qwen, 2, Framework::Vllm), containing("2048x384[8/128]"));
  CHECK_THROWS_WITH(weightsIn(qwen, 4, Framework::Vllm),
                    containing("experts.down_proj with 192 inputs, which cuts a block of 128"));
  CHECK_THAT(weightsIn(quantized(R"("quant_method": "mxfp4")", R"("model_type": "gpt_oss")"), 4,
                       Framework::Vllm),
             containing("1472x2880+[4/128]*36 2880x736+[4/128]*36 2880x736[4/128]*36"));
}

}  // namespace
}  // namespace gemmtune::test
