// Groups, block scales, packed weights and gates through the C API.
#include <functional>

#include "api/libraries.h"
#include "support/catch.h"
#include "support/feature_types.h"

namespace gemmtune::test {
namespace {

Sample generalSampleOf(const ProblemType& type) {
  return sampleOf(generalFamily(), {}, type, hostPlatform().target());
}

const LibraryHandle& libraryOfFeatures() {
  static const LibraryHandle library = [] {
    std::vector<Sample> samples;
    for (const ProblemType& type : featureTypes()) samples.push_back(generalSampleOf(type));
    return openLibrary(fileOf(libraryOf(hostPlatform(), samples)));
  }();
  return library;
}

// Of the test type at that position. Its arrays are never read.
gemmtune_call describedCall(size_t position, int64_t n = 24) {
  alignas(16) static char memory[64];
  const ProblemType type = featureTypes().at(position);
  Call call{.shape = denseShape(type, 256, n, 3, 300), .a = memory, .b = memory, .d = memory};
  if (type.isGrouped()) call.groups.ends = reinterpret_cast<const int*>(memory);
  call.blockScalesA = scaleLayoutOf(Operand::A, type, call.shape).strides;
  if (type.b.blocks.exists())
    call.blockScalesB = scaleLayoutOf(Operand::B, type, call.shape).strides;
  call.blockScalesA.data = call.blockScalesB.data = memory;
  return publicCall(type, call);
}

TEST_CASE("calls with models' features pass the tuner's checks, in both orders") {
  Bench bench = benchOn(hostPlatform());
  for (const ProblemType& type : featureTypes()) {
    if (type.grouping == Grouping::None) continue;
    for (const gemmtune_order order : {GEMMTUNE_COLUMN_MAJOR, GEMMTUNE_ROW_MAJOR}) {
      INFO(featureWords(type, Activation::None) << " in order " << order);
      const ApiGemm gemm(libraryOfFeatures(), type, order);
      CHECK_NO_FAULT(bench.checkEdges(gemm, generalSampleOf(type).recipe, type).value_or(""));
      bench.forget();
    }
  }
}

TEST_CASE("a bad scale shape, block size, alignment, gate or group gets an error that names it") {
  using C = gemmtune_call;
  const auto refused = [](size_t position, const std::string& words,
                          const std::function<void(C&)>& spoil,
                          gemmtune_status status = GEMMTUNE_INVALID_ARGUMENT) {
    C call = describedCall(position);
    spoil(call);
    CHECK(gemmtune_gemm(libraryOfFeatures().get(), &call, nullptr, 0, nullptr) == status);
    CHECK_THAT(gemmtune_last_error(), containing(words));
  };
  const auto past = [](const void* pointer, int bytes) {
    return static_cast<const char*>(pointer) + bytes;
  };
  constexpr size_t kFp8 = 1, kInt4 = 2;
  refused(kFp8, "block_scales_a has 2 x 2 scales, but 256 x 300 elements make 2 x 3",
          [](C& call) { call.block_scales_a.columns = 2; });
  refused(kFp8, "block_scales_b has blocks of 1 x 100",
          [](C& call) { call.block_scales_b.block_k = 100; });
  refused(kFp8, "needs a row_stride", [](C& call) { call.block_scales_b.row_stride = 0; });
  refused(kFp8, "a stride of block scales is -1",
          [](C& call) { call.block_scales_b.batch_stride = -1; });
  refused(kFp8, "block_scales_b is null", [](C& call) { call.block_scales_b.data = nullptr; });
  refused(kFp8, "only 8-bit floats take them, in fp32",
          [](C& call) { call.block_scales_b.type = GEMMTUNE_F16; });
  refused(kFp8, "groups is null", [](C& call) { call.groups = nullptr; });
  refused(kFp8, "groups needs a batch_mode", [](C& call) { call.batch_mode = GEMMTUNE_STRIDED; });
  refused(kFp8, "bias_stride is 4, but the call has no such operand",
          [](C& call) { call.bias_stride = 4; });
  refused(kFp8, "an even number", [](C& call) { call.m = 255; });
  refused(kFp8, "1.702 and 7", [](C& call) { call.gate = GEMMTUNE_GPT_OSS; });
  refused(kFp8, "an activation beside a gate", [](C& call) { call.activation = GEMMTUNE_RELU; });
  refused(
      kFp8, "with groups along N", [](C& call) { call.batch_mode = GEMMTUNE_RAGGED_N; },
      GEMMTUNE_NO_KERNEL);
  refused(
      kFp8, "gate (Interleaved)", [](C& call) { call.gate_layout = GEMMTUNE_INTERLEAVED; },
      GEMMTUNE_NO_KERNEL);
  refused(kInt4, "a multiple of 128", [](C& call) { call.a.ld = 300; });
  refused(kInt4, "A's ld is 256", [](C& call) { call.a.ld = 256; });
  refused(kInt4, "a packed weight must be aligned to 16",
          [&](C& call) { call.a.data = past(call.a.data, 4); });
  refused(kInt4, "block_scales_a must be aligned to 16",
          [&](C& call) { call.block_scales_a.data = past(call.a.data, 8); });
  refused(kInt4, "batch_stride is 8; it must be at least 3072",
          [](C& call) { call.block_scales_a.batch_stride = 8; });
  refused(kInt4, "layout is fixed", [](C& call) { call.block_scales_a.row_stride = 1; });
  refused(kInt4, "int4 without block scales", [](C& call) { call.block_scales_a = {}; });
  refused(kInt4, "per 1 x 32, 64", [](C& call) {
    call.block_scales_a.block_k = 16, call.block_scales_a.columns = 19,
    call.block_scales_a.batch_stride = 0;
  });
  refused(kInt4, "larger than any memory", [](C& call) { call.m = INT64_MAX; });
}

TEST_CASE("masked groups get the kernel of their expected count") {
  Sample sample = generalSampleOf(featureTypes().at(1));
  sample.cases = {{sample.type, denseShape(sample.type, 256, 24, 3, 300)}};
  const LibraryHandle library = openLibrary(fileOf(libraryOf(hostPlatform(), {sample})));
  gemmtune_call call = describedCall(1, 4096);
  for (const int64_t expected : {0, 24, 25}) {
    call.expected_count = expected;
    gemmtune_choice choice{sizeof choice};
    REQUIRE(gemmtune_choose(library.get(), &call, 0, &choice) == GEMMTUNE_OK);
    CHECK(choice.tuned == (expected == 24 ? 1 : 0));
  }
}

}  // namespace
}  // namespace gemmtune::test
