// The expected shapes are those of the modules in Transformers' and vLLM's own source.
#include <algorithm>

#include "formats/logs/config_text.h"
#include "formats/model/token_ladder.h"
#include "model_weights.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

using model::Framework;

const std::string kQwen3Moe =
    R"("model_type": "qwen3_moe", "head_dim": 128, "num_hidden_layers": 48, "dtype": "bfloat16")";
const std::string kDeepSeek = R"("model_type": "deepseek_v3", "dtype": "bfloat16")";
const std::string kGptOss = R"("model_type": "gpt_oss", "dtype": "bfloat16")";
const std::string kMaverick = R"("model_type": "llama4", "text_config": {"num_local_experts": 128,
    "model_type": "llama4_text", "interleave_moe_layer_step": 2})";

// The first call of the named weight, at 5 tokens.
std::string callOf(const std::string& keys, const std::string& name,
                   const model::Deployment& deployment = {}) {
  for (const model::Weight& weight : modelWeights(keys, deployment)) {
    if (std::ranges::count(weight.names, name) == 0) continue;
    const logs::LoggedGemm gemm = gemmsOf(weight, {5, 5}, true).at(0);
    const Shape& shape = gemm.shape;
    return fmt::format("{}: {} {} {} {}, ldd {}", describe(gemm.kind), shape.m, shape.n,
                       shape.batch, shape.k, shape.d.ld);
  }
  return "none";
}

TEST_CASE("a mixture's weights are its attention, router, experts and shared experts") {
  CHECK(weightsIn(R"("model_type": "mixtral")") ==
        "4096x4096*64 1024x4096*64 8x4096*32 28672x4096[2/8]*32 4096x14336[2/8]*32 32000x4096*1");
  CHECK(weightsIn(kQwen3Moe) ==
        "4096x2048*48 512x2048*96 2048x4096*48 128x2048*48 1536x2048[8/128]*48 2048x768[8/128]*48 "
        "151936x2048*1");
  CHECK(weightsIn(R"("model_type": "qwen2_moe")") ==
        "2048x2048+*72 2048x2048*24 60x2048*24 2816x2048[4/60]*24 2048x1408[4/60]*24 5632x2048*48 "
        "2048x5632*24 1x2048*24 151936x2048*1");
  CHECK(weightsIn(kGptOss) ==
        "4096x2880+*36 512x2880+*72 2880x4096+*36 128x2880+*36 5760x2880c[4/128]*36 "
        "2880x2880c[4/128]*36 201088x2880*1");
  CHECK(weightsIn(kDeepSeek) ==
        "1536x7168*61 24576x1536*61 576x7168*61 32768x512*61 7168x16384*61 18432x7168*6 "
        "7168x18432*3 256x7168*58 4096x7168[8/256]*58 7168x2048[8/256]*58 2048x7168*116 "
        "7168x2048*58 129280x7168*1");
  CHECK(weightsIn(R"("model_type": "glm4_moe", "head_dim": 128, "attention_bias": true)") ==
        "12288x4096+*46 1024x4096+*92 4096x12288*46 10944x4096*2 4096x10944*1 128x4096*45 "
        "2816x4096[8/128]*45 4096x1408[8/128]*45 1408x4096*90 4096x1408*45 151552x4096*1");
  CHECK(weightsIn(kMaverick) ==
        "5120x5120*96 1024x5120*96 16384x5120*48 5120x16384*24 128x5120*24 "
        "16384x5120c[128/128]*24 5120x8192c[128/128]*24 8192x5120*48 5120x8192*24 202048x5120*1");
  CHECK_THAT(
      weightsIn(R"("model_type": "gemma4_text", "enable_moe_block": true, "num_experts": 64,
                          "top_k_experts": 4, "moe_intermediate_size": 704)"),
      containing("9216x2304*60 2304x9216*30 64x2304*30 1408x2304[4/64]*30 2304x704[4/64]*30"));
  CHECK_THAT(weightsIn(R"("model_type": "qwen3_next")"), containing("12288x2048*36 64x2048*36"));
  CHECK_THAT(weightsIn(R"("model_type": "phimoe", "lm_head_bias": true)"),
             containing("4096x6400[2/16]*32 32064x4096+*1"));
}

TEST_CASE("a mixture's keys say which layers have experts") {
  for (const auto& [keys, part] : std::vector<std::pair<std::string, std::string>>{
           {kQwen3Moe + R"(, "decoder_sparse_step": 2, "mlp_only_layers": [0, 1])", "[8/128]*23"},
           {kQwen3Moe + R"(, "num_local_experts": 16)", "[8/16]*48"},
           {kQwen3Moe + R"(, "num_experts": 0)", "6144x2048*96 2048x6144*48 151936"},
           {kDeepSeek + R"(, "q_lora_rank": null)", "24576x7168*61 576x7168*61"},
           {kDeepSeek + R"(, "n_shared_experts": 3)", "6144x7168*116"},
           {kDeepSeek + R"(, "n_shared_experts": null)", "[8/256]*58 129280"},
           {R"("model_type": "kimi_k25", "text_config": {"first_k_dense_replace": 1})", "256]*60"},
           {R"("model_type": "glm4_moe_lite", "num_hidden_layers": 3,
               "mlp_layer_types": ["dense", "dense", "sparse"])",
            "[4/64]*1"},
           {R"("model_type": "llama4_text", "moe_layers": [3, 5])", "[16/16]*2 "}}) {
    CHECK_THAT(weightsIn(keys), containing(part));
  }
  for (const auto& [keys, cause] : std::vector<std::pair<std::string, std::string>>{
           {kQwen3Moe + R"(, "num_experts": 4)",
            "num_experts_per_tok, 8, is more than num_experts"},
           {kQwen3Moe + R"(, "decoder_sparse_step": 0)", "decoder_sparse_step must be"},
           {kQwen3Moe + R"(, "mlp_only_layers": "0")", "must be a list of whole numbers"},
           {R"("model_type": "deepseek_v2")", "needs num_experts_per_tok"},
           {R"("model_type": "glm4_moe_lite", "mlp_layer_types": ["dense"])", "has 1 items"}}) {
    CHECK_THROWS_WITH(weightsIn(keys), containing(cause));
  }
}

TEST_CASE("experts are multiplied as each framework passes them") {
  const model::Deployment vllm{Framework::Vllm};
  const std::string gateUp = "experts.gate_up_proj";
  CHECK(callOf(kQwen3Moe, gateUp) == "bf16 TN ragged_n: 1536 40 128 2048, ldd 1536");
  CHECK(callOf(kGptOss, gateUp) == "bf16 NN ragged_n: 5760 20 128 2880, ldd 5760");
  CHECK(callOf(kGptOss, gateUp, vllm) == "bf16 TN bias+ragged_n: 5760 20 128 2880, ldd 5760");
  CHECK(callOf(kMaverick, gateUp) == "fp32 NN: 16384 5 128 5120, ldd 16384");
  CHECK(callOf(kMaverick, gateUp, vllm) == "fp32 TN ragged_n: 16384 5 128 5120, ldd 16384");
  CHECK(callOf(kDeepSeek, "router") == "fp32 TN: 256 5 1 7168, ldd 256");
  CHECK(callOf(kDeepSeek, "router", vllm) == "bf16 TN: 256 5 1 7168, ldd 256");
}

TEST_CASE("tensor parallelism divides a mixture as each framework does") {
  CHECK(weightsIn(kDeepSeek, 8, Framework::Vllm) ==
        "2112x7168*61 3072x1536*61 4096x512*61 7168x2048*61 4608x7168*3 7168x2304*3 256x7168*58 "
        "512x7168[8/256]*58 7168x256[8/256]*58 512x7168*58 7168x256*58 16160x7168*1");
  CHECK_THAT(weightsIn(kDeepSeek, 8), containing("7168x2048[8/256]*58 256x7168*116"));
  CHECK_THAT(weightsIn(R"("model_type": "qwen2_moe")", 2), containing("5632x2048*48"));
  CHECK_THAT(weightsIn(kGptOss, 2), containing("4096x2880+*36 512x2880+*72 2880x4096+*36"));
  CHECK_THAT(weightsIn(kMaverick, 2), containing("8192x5120c[128/128]*24 5120x4096c[128/128]*24"));
}

TEST_CASE("a fused gate halves the rows of D, and takes the bias before it") {
  const model::Deployment fused{.fusesGate = true};
  CHECK(callOf(R"("model_type": "llama")", "gate_up_proj", fused) ==
        "fp32 TN gate: 22016 5 1 4096, ldd 11008");
  CHECK(callOf(kDeepSeek, "shared_experts.gate_up_proj", fused) ==
        "bf16 TN gate: 4096 5 1 7168, ldd 2048");
  CHECK(callOf(kGptOss, "experts.gate_up_proj", fused) ==
        "bf16 NN bias+gate_interleaved+ragged_n: 5760 20 128 2880, ldd 2880");
  CHECK(callOf(kQwen3Moe, "experts.down_proj", fused) == callOf(kQwen3Moe, "experts.down_proj"));
  CHECK_THROWS_WITH(modelWeights(R"("model_type": "gpt2")", fused), containing("has no gate"));
}

TEST_CASE("a mixture has about as many sizes as a dense model") {
  for (const std::string& keys :
       {kQwen3Moe, kDeepSeek, kGptOss, kMaverick, std::string(R"("model_type": "qwen3_next")")}) {
    size_t sizes = 0;
    for (const model::Weight& weight : modelWeights(keys)) {
      sizes += gemmsOf(weight, {1, 8192}, true).size();
    }
    CHECK(sizes > 250);
    CHECK(sizes < 370);
  }
  const model::Weight experts = modelWeights(kQwen3Moe).at(4);
  CHECK(rungsOf(experts, {1, 50}) ==
        std::vector<int64_t>{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 50});
}

}  // namespace
}  // namespace gemmtune::test
