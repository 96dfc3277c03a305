// Weights that a program packs once, and the calls that must not take them.
#include <gemmtune/pack.h>

#include <functional>

#include "api/libraries.h"
#include "support/catch.h"
#include "support/feature_types.h"

namespace gemmtune::test {
namespace {

const LibraryHandle& libraryForPrepacked() {
  static const LibraryHandle library = openLibrary(fileOf(libraryOf(
      hostPlatform(),
      {sampleOf(blockedFamily(), {{"RegisterTile", IntList{1, 2}}, {"UnrollK", 1}},
                featureType("DataType: s, PrepackedA: True"), hostPlatform().target())})));
  return library;
}

// y = x w in row-major order, for two weights of small whole numbers.
struct PrepackedLayers {
  static constexpr int64_t kInputs = 19, kOutputs = 37, kMostTokens = 9, kLayers = 2;

  explicit PrepackedLayers(gemmtune_op op = GEMMTUNE_TRANSPOSE) {
    for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i * i % 7) - 3;
    for (size_t i = 0; i < w.size(); ++i) w[i] = static_cast<float>(i * i % 11) - 5;
    call.order = GEMMTUNE_ROW_MAJOR;
    call.n = kOutputs, call.k = kInputs, call.batch = kLayers;
    call.b = {w.data(), GEMMTUNE_F32, op, op == GEMMTUNE_TRANSPOSE ? kInputs : kOutputs,
              kInputs * kOutputs};
    plain = call.b;
    size_t bytes = 0;
    REQUIRE(gemmtune_prepacked_bytes(&call, &bytes) == GEMMTUNE_OK);
    memory.resize(bytes + 1);
    REQUIRE(gemmtune_prepack(&call, memory.data() + 1, bytes, &call.b) == GEMMTUNE_OK);
    call.m = kMostTokens;
    call.a = {x.data(), GEMMTUNE_F32, GEMMTUNE_AS_IS, kInputs};
    call.d = {y.data(), GEMMTUNE_F32, GEMMTUNE_AS_IS, kOutputs, kMostTokens * kOutputs};
  }

  std::vector<float> expected() const {
    std::vector<float> sums(y.size());
    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      const int64_t output = i % kOutputs, token = i / kOutputs % kMostTokens;
      const float* const weight = &w[i / kOutputs / kMostTokens * kInputs * kOutputs];
      for (int64_t k = 0; k < kInputs && token < call.m; ++k) {
        sums[i] +=
            x[token * kInputs + k] *
            weight[plain.op == GEMMTUNE_TRANSPOSE ? output * kInputs + k : k * kOutputs + output];
      }
    }
    return sums;
  }

  std::vector<float> x = std::vector<float>(kMostTokens * kInputs);
  std::vector<float> w = std::vector<float>(kLayers * kInputs * kOutputs);
  std::vector<float> y = std::vector<float>(kLayers * kMostTokens * kOutputs);
  std::vector<char> memory;
  gemmtune_matrix plain{};
  gemmtune_call call = gemmtune_default_call();
};

TEST_CASE("a prepacked weight serves any number of tokens, and needs nothing of its original") {
  PrepackedLayers layers(GENERATE(as<gemmtune_op>(), GEMMTUNE_AS_IS, GEMMTUNE_TRANSPOSE));
  layers.call.m = GENERATE(1, PrepackedLayers::kMostTokens);
  // With no workspace, the general kernel runs.
  std::vector<char> workspace(GENERATE(0, 1 << 20));
  const std::vector<float> expected = layers.expected();
  std::ranges::fill(layers.w, 99);
  REQUIRE(gemmtune_gemm(libraryForPrepacked().get(), &layers.call, workspace.data(),
                        workspace.size(), nullptr) == GEMMTUNE_OK);
  CHECK(layers.y == expected);
}

TEST_CASE("a prepacked weight is refused with other sizes, types or libraries") {
  using C = gemmtune_call;
  const PrepackedLayers layers;
  const auto refused = [&](const std::string& words, const std::function<void(C&)>& spoil,
                           gemmtune_status status = GEMMTUNE_INVALID_ARGUMENT) {
    C call = layers.call;
    spoil(call);
    CHECK(gemmtune_gemm(libraryForPrepacked().get(), &call, nullptr, 0, nullptr) == status);
    CHECK_THAT(gemmtune_last_error(), containing(words));
    CHECK(layers.y == std::vector<float>(layers.y.size()));
  };
  refused(
      "needs 2 weight(s) of fp32 with 36 outputs and 19 inputs, but 2 weight(s) of fp32 with 37",
      [](C& call) { --call.n; });
  refused("with 37 outputs and 18 inputs, but", [](C& call) { --call.k; });
  refused("needs 1 weight(s)", [](C& call) { call.batch = 1; });
  refused("needs 1 weight(s)", [](C& call) { call.b.batch_stride = 0; });
  refused("of fp16 with", [](C& call) { call.a.type = call.b.type = GEMMTUNE_F16; });
  refused("multiplied as or by another type", [](C& call) { call.a.type = GEMMTUNE_F16; });
  refused("gemmtune_prepack() did not write", [&](C& call) { call.b.data = layers.w.data(); });
  refused("a prepacked B (the weight is A)", [](C& call) { std::swap(call.a, call.b); });
  refused("B's data is null", [](C& call) { call.b.data = nullptr; });
  refused(
      "It has TN fp32 x fp32 to fp32 in fp32 with a prepacked A",
      [&](C& call) { call.b = layers.plain; }, GEMMTUNE_NO_KERNEL);

  const LibraryHandle plain = openLibrary(fileOf(libraryOf(
      hostPlatform(),
      {sampleOf(generalFamily(), {}, featureType("DataType: s"), hostPlatform().target())})));
  CHECK(gemmtune_gemm(plain.get(), &layers.call, nullptr, 0, nullptr) == GEMMTUNE_NO_KERNEL);
  CHECK_THAT(gemmtune_last_error(),
             containing("no kernel for TN fp32 x fp32 to fp32 in fp32 with a prepacked A"));
}

TEST_CASE("gemmtune_prepack says what is wrong with a weight or its memory") {
  using C = gemmtune_call;
  PrepackedLayers layers;
  const auto refused = [&](const std::string& words, const std::function<void(C&)>& spoil) {
    C call = layers.call;
    call.b = layers.plain;
    spoil(call);
    CHECK(gemmtune_prepack(&call, layers.memory.data(), layers.memory.size(), &call.b) ==
          GEMMTUNE_INVALID_ARGUMENT);
    CHECK_THAT(gemmtune_last_error(), containing(words));
  };
  refused("prepacked already", [&](C& call) { call.b = layers.call.b; });
  refused("valid are fp32, fp64, fp16, bf16 and int8",
          [](C& call) { call.b.type = GEMMTUNE_COMPLEX_F32; });
  refused("B's ld is 18", [](C& call) { --call.b.ld; });
  refused("a size is negative", [](C& call) { call.k = -1; });
  refused("is empty", [](C& call) { call.n = 0; });
  refused("gemmtune_pack_weight", [](C& call) { call.b.type = GEMMTUNE_I4; });
  refused("comes by pointers", [](C& call) { call.batch_mode = GEMMTUNE_POINTERS; });
  refused("data is null", [](C& call) { call.b.data = nullptr; });
  refused("overlaps", [&](C& call) { call.b.data = layers.memory.data() + 64; });
  refused("bytes, and has", [](C& call) { call.n = 65; });
}

}  // namespace
}  // namespace gemmtune::test
