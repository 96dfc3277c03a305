// The expected shapes are those of the modules in Transformers' and vLLM's own source.
#include <algorithm>

#include "formats/model/model_config.h"
#include "formats/model/token_ladder.h"
#include "model_weights.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

using model::Framework;

const std::string kLlama3 =
    R"("model_type": "llama", "hidden_size": 4096, "intermediate_size": 14336, "head_dim": null,
       "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 128256)";
const std::string kQwen25 =
    R"("model_type": "qwen2", "hidden_size": 3584, "intermediate_size": 18944, "vocab_size": 152064,
       "num_attention_heads": 28, "num_key_value_heads": 4, "num_hidden_layers": 28)";

TEST_CASE("a model's weights are those of its modules in Transformers") {
  CHECK(weightsIn(kLlama3) ==
        "4096x4096*64 1024x4096*64 14336x4096*64 4096x14336*32 128256x4096*1");
  CHECK(weightsIn(kLlama3 + R"(, "mlp_bias": true, "architectures": ["LlamaModel"])") ==
        "4096x4096*64 1024x4096*64 14336x4096+*64 4096x14336+*32");
  CHECK(weightsIn(kQwen25) ==
        "3584x3584+*28 512x3584+*56 3584x3584*28 18944x3584*56 3584x18944*28 152064x3584*1");
  CHECK(weightsIn(R"("model_type": "qwen3", "hidden_size": 1024, "intermediate_size": 3072,
                     "num_attention_heads": 16, "num_key_value_heads": 8)") ==
        "2048x1024*32 1024x1024*64 1024x2048*32 3072x1024*64 1024x3072*32 151936x1024*1");
  CHECK(weightsIn(R"("model_type": "mistral", "hidden_size": 5120, "head_dim": 128)") ==
        "4096x5120*32 1024x5120*64 5120x4096*32 14336x5120*64 5120x14336*32 32000x5120*1");
  CHECK(weightsIn(R"("model_type": "mistral", "num_key_value_heads": null)") ==
        "4096x4096*128 14336x4096*64 4096x14336*32 32000x4096*1");
  CHECK(weightsIn(R"("model_type": "phi")") ==
        "2048x2048+*96 8192x2048+*24 2048x8192+*24 51200x2048+*1");
  CHECK(weightsIn(R"("model_type": "phi3", "num_attention_heads": 24, "num_key_value_heads": 8)") ==
        "5120x3072*32 3072x3072*32 16384x3072*32 3072x8192*32 32064x3072*1");
  CHECK(weightsIn(R"("model_type": "gpt2", "n_embd": 1024, "n_head": 16, "n_inner": null)") ==
        "3072x1024+c*12 1024x1024+c*12 4096x1024+c*12 1024x4096+c*12 50257x1024*1");
  CHECK(weightsIn(R"("model_type": "bert")") == "768x768+*48 3072x768+*12 768x3072+*12");
  CHECK(weightsIn(R"("model_type": "bert", "architectures": ["BertForMaskedLM"])") ==
        "768x768+*49 3072x768+*12 768x3072+*12 30522x768+*1");
}

TEST_CASE("a multimodal config gives its language model, with the defaults that it omits") {
  const std::string gemma = R"("model_type": "gemma3", "torch_dtype": "bfloat16", "text_config":
      {"model_type": "gemma3_text", "hidden_size": 2560, "intermediate_size": 10240,
       "num_hidden_layers": 34})";
  CHECK(weightsIn(gemma) ==
        "2048x2560*34 1024x2560*68 2560x2048*34 10240x2560*68 2560x10240*34 262208x2560*1");
  CHECK(model::readModel("{" + gemma + "}").dataType == DataType::BF16);
  CHECK(weightsIn(R"("model_type": "llava", "text_config": {"vocab_size": 32064})") ==
        "4096x4096*128 11008x4096*64 4096x11008*32 32064x4096*1");
}

TEST_CASE("the layers of a model may differ") {
  CHECK(weightsIn(R"("model_type": "qwen3_5_text", "hidden_size": 1000, "num_hidden_layers": 4)") ==
        "8192x1000*4 4096x1000*3 32x1000*6 1000x4096*4 12288x1000*8 1000x12288*4 1024x1000*2 "
        "248320x1000*1");
  const std::string gemma = R"("model_type": "gemma4_text", "hidden_size_per_layer_input": 0,
      "num_hidden_layers": 12, "attention_k_eq_v": true, )";
  const std::string expected =
      "2048x2304*10 1024x2304*20 2304x2048*10 9216x2304*24 2304x9216*12 4096x2304*2 512x2304*2 "
      "2304x4096*2 262144x2304*1";
  CHECK(weightsIn(gemma + R"("num_global_key_value_heads": 1)") == expected);
  CHECK(weightsIn(gemma + R"("per_layer_config": {"05": {"head_dim": 512, "num_key_value_heads": 1},
                             "11": {"head_dim": 512, "num_key_value_heads": 1}})") == expected);
}

TEST_CASE("tensor parallelism divides a model as each framework does") {
  CHECK(weightsIn(kLlama3, 4) ==
        "1024x4096*32 256x4096*64 4096x1024*32 3584x4096*64 4096x3584*32 32064x4096*1");
  CHECK(weightsIn(kLlama3, 16, Framework::Vllm) ==
        "512x4096*32 4096x256*32 1792x4096*32 4096x896*32 8016x4096*1");
  CHECK(weightsIn(R"("model_type": "phi", "vocab_size": 1001)", 2) ==
        "1024x2048+*72 2048x1024*24 4096x2048+*24 2048x4096*24 501x2048+*1 500x2048+*1");
  CHECK(weightsIn(R"("model_type": "gpt2")", 2, Framework::Vllm) ==
        "1152x768+*12 768x384+*12 768x384*12 1536x768+*12 768x1536+*12 768x1536*12 25152x768*1");
  CHECK_THROWS_WITH(weightsIn(kQwen25, 8), containing("divide num_attention_heads, which is 28"));
  CHECK_THROWS_WITH(weightsIn(kQwen25, 7, Framework::Vllm), containing("num_key_value_heads"));
  CHECK_THROWS_WITH(weightsIn(kLlama3, 16), containing("--framework vllm replicates"));
  CHECK_THROWS_WITH(weightsIn(R"("model_type": "bert")", 2), containing("no tensor-parallel plan"));
}

TEST_CASE("a model that cannot be imported is refused with the cause") {
  for (const auto& [keys, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"("model_type": "t5")", "'t5' is not supported"},
           {R"("model_type": "llava", "text_config": {"model_type": "opt"})", "'opt' is not"},
           {R"("model_type": "llama", "num_local_experts": 8)", "'llama' has no experts"},
           {R"("model_type": "gemma4_text", "enable_moe_block": true)", "needs num_experts"},
           {R"("hidden_size": 8)", "no model_type"},
           {R"("model_type": "llama",)", "not JSON"},
           {R"("model_type": "llama", "hidden_size": "4k")", "hidden_size must be a whole number"},
           {R"("model_type": "llama", "num_attention_heads": 0)", "from 1 to 10000, not 0"},
           {R"("model_type": "llama", "num_key_value_heads": 5)", "not a multiple"},
           {R"("model_type": "gpt2", "n_head": 7)", "among 7 attention heads"},
           {R"("model_type": "llama", "dtype": "int8")", "dtype is 'int8'"},
           {R"("model_type": "llama", "quantization_config": {"quant_method": "hqq"})", "'hqq'"}}) {
    CHECK_THROWS_WITH(weightsIn(keys), containing(cause));
  }
  for (const char* range : {"", "0:8", "9:8", "1:", "1-8", "1:2:3", "1:9999999"}) {
    CHECK_THROWS_WITH(model::tokenRangeIn(range), containing("such as 1:8192"));
  }
}

TEST_CASE("a ladder has both ends of its range, and no wide gap") {
  const std::vector<int64_t> rungs = model::rungsOf({}, model::tokenRangeIn("1:8192"));
  CHECK(rungs.size() == 47);
  for (size_t rung = 1; rung < rungs.size(); ++rung) {
    CHECK(rungs[rung] - rungs[rung - 1] <= std::max<int64_t>(8, rungs[rung - 1] / 4));
  }
  for (int64_t count = 64; count <= 768; count += 64) CHECK(std::ranges::count(rungs, count) == 1);
  CHECK(model::rungsOf({.outputs = 2048}, {1536, 2048}) ==
        std::vector<int64_t>{1536, 1664, 1792, 1920, 2048});
  CHECK(model::rungsOf({.outputs = 128256}, {1024, 2048}) ==
        std::vector<int64_t>{1024, 1536, 2048});
  CHECK(model::rungsOf({}, {100, 150}) == std::vector<int64_t>{100, 112, 128, 144, 150});
  CHECK(model::rungsOf({}, {5000, 5100}) == std::vector<int64_t>{5000, 5050, 5100});
  CHECK(model::rungsOf({}, model::tokenRangeIn("7")) == std::vector<int64_t>{7});
}

}  // namespace
}  // namespace gemmtune::test
