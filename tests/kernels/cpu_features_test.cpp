// The CPU's fast kernels for 4-bit and prepacked weights, groups and gates, under the tuner's
// checks.
#include "gemm/prepacking.h"
#include "kernels/proposals.h"
#include "simulator/amx_model.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/feature_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

// The keys of a type, and a candidate for it.
using Candidates = std::vector<std::pair<std::string, Parameters>>;

std::vector<Sample> samplesOf(Candidates quick, const Candidates& more, const Target& target) {
  if (isExhaustive()) quick.insert(quick.end(), more.begin(), more.end());
  std::vector<Sample> samples;
  for (auto& [keys, parameters] : quick) {
    const ProblemType type = featureType(keys);
    parameters.try_emplace("CacheBlock", IntList{40, 24, 130});
    samples.push_back(sampleOf(familyFor(parameters, type, target), parameters, type, target));
  }
  return samples;
}

// Without `edges`, at one size that has parts of tiles and several blocks.
void passTunersChecks(const Platform& platform, const std::vector<Sample>& samples,
                      bool edges = true) {
  const CompiledKernels kernels = platform.compile(samples);
  Bench bench = benchOn(platform);
  for (const Sample& sample : samples) {
    const ProblemType& type = sample.type;
    INFO(featureWords(type, Activation::None) << " in " << textOf(sample));
    const LoadedRecipe loaded = platform.load(sample, kernels);
    if (edges) CHECK_NO_FAULT(bench.checkEdges(loaded, sample.recipe, type).value_or(""));
    const Case subject{
        type, denseShape(type, type.isGated() ? 128 : 81, 35, 2, 301), {.alpha = 2, .beta = -1}};
    CHECK_NO_FAULT(bench.check(loaded, subject, CheckInputs::Integers).value_or(""));
    bench.forget();
  }
}

Platform drawnCpu() {
  const std::vector<std::string> all{"host", "avx2", "avx512", "plain"};
  const std::string unit = GENERATE_COPY(take(isExhaustive() ? all.size() : 1, from_range(all)));
  return unit == "host" ? Platform::on(openDevice({})) : Platform::cpu(unit);
}

const std::string kInt4Keys = "DataTypeA: I4, UseScaleAB: Block, ";
const std::string kMxfp4Keys = "DataTypeA: F4, MXBlockA: 32, ";
const std::string kNvfp4Keys = "DataTypeA: F4, MXBlockA: 16, DataTypeMXSA: F8, ";
const std::string kInt8Keys = "DataType: I8, DestDataType: I, ComputeDataType: I, ";

TEST_CASE("dot kernels for 4-bit weights pass the checks", "[dot]") {
  const Platform platform = drawnCpu();
  const auto tile = [](int64_t rows, int64_t columns, int pairs = 1, int splits = 1) {
    return Parameters{
        {"DotTile", IntList{rows, columns}}, {"DotProduct", pairs}, {"ThreadSplitK", splits}};
  };
  const std::string bf16 = "DataType: b, DestDataType: s, ";
  const std::string fp16 = "DataType: h, DestDataType: s, ";
  passTunersChecks(
      platform,
      samplesOf(
          {{kInt4Keys + fp16 + "ScaleBlockSizeA: 64, ScaleZeroPointA: Offset", tile(2, 1, 1, 2)},
           {kNvfp4Keys + "DataType: b, Grouping: RaggedN, Gated: Halves, UseBias: 1", tile(1, 2)}},
          {{kInt4Keys + bf16 + "ScaleBlockSizeA: 128", tile(2, 2)},
           {kInt4Keys + bf16 + "ScaleBlockSizeA: 32, ScaleZeroPointA: Offset", tile(1, 3)},
           {kInt4Keys + bf16 + "ScaleBlockSizeA: 256, ScaleZeroPointA: True", tile(2, 1, 0)},
           {kInt4Keys + fp16 + "ScaleBlockSizeA: -1, StridedBatched: False", tile(1, 4)},
           {kMxfp4Keys + bf16 + "Grouping: Masked, Gated: Interleaved", tile(1, 5)},
           {kMxfp4Keys + fp16 + "TransposeB: True", tile(2, 2)},
           {kNvfp4Keys + bf16 + "UseScaleAB: Scalar", tile(2, 1, 0)}},
          platform.target()));
}

// It has a way of its own, which on most hosts the quick sample above does not reach.
TEST_CASE("AVX2 dequantizes a 4-bit weight whose blocks share its words", "[dot]") {
  const Platform platform = Platform::cpu("avx2");
  const Candidates nvfp4{
      {kNvfp4Keys + "DataType: b, DestDataType: s", {{"DotTile", IntList{1, 1}}}}};
  passTunersChecks(platform, samplesOf(nvfp4, {}, platform.target()), false);
}

TEST_CASE("vector kernels for prepacked weights, groups and gates pass the checks", "[blocked]") {
  const Platform platform = drawnCpu();
  const auto tile = [](int64_t vectors, int64_t columns, int packsA, Parameters more = {}) {
    more.insert({{"RegisterTile", IntList{vectors, columns}}, {"PackA", packsA}, {"UnrollK", 3}});
    return more;
  };
  const Parameters widening{{"DotProduct", 0}};
  const std::string prepacked = "PrepackedA: True, ";
  passTunersChecks(
      platform,
      samplesOf(
          {{prepacked + "DataType: b, Grouping: RaggedN, Gated: Interleaved",
            tile(3, 2, 0, widening)},
           {prepacked + kInt8Keys + "UseBeta: True", tile(1, 3, 1, {{"SharedPacking", 3}})}},
          {{prepacked + "DataType: s", tile(3, 3, 1, {{"PackB", 0}})},
           {prepacked + "DataType: s, Gated: Halves", tile(3, 1, 0)},
           {prepacked + "DataType: d, ComputeDataType: d", tile(3, 2, 0, {{"ThreadSplitK", 2}})},
           {prepacked + "DataType: h, TransposeB: True, UseBias: 1", tile(2, 3, 1)},
           {prepacked + "DataType: b, DestDataType: s", tile(2, 4, 0)},
           {prepacked + kInt8Keys + "Grouping: Masked", tile(2, 2, 0, widening)},
           {"DataType: b, Gated: Interleaved", tile(2, 3, 1)},
           {"DataType: s, TransposeA: False, Grouping: RaggedN, Gated: Halves", tile(2, 3, 0)},
           {"DataType: b, Grouping: RaggedN, Gated: Interleaved", {{"DotTile", IntList{3, 3}}}}},
          platform.target()));
}

TEST_CASE("AMX kernels for prepacked weights, groups and gates pass the checks", "[amx]") {
  if (const auto reason = AmxScope::whyUnavailable()) SKIP_BECAUSE(*reason);
  const AmxScope amx;
  const Platform platform = Platform::withAmx();
  const auto way = [](const char* interleaved, int packs, int sharing = 0) {
    return Parameters{{"AmxInterleave", interleaved},
                      {"PackA", packs},
                      {"PackB", packs},
                      {"SharedPacking", sharing}};
  };
  passTunersChecks(
      platform,
      samplesOf({{"PrepackedA: True, DataType: b, Grouping: RaggedN, Gated: Halves", way("A", 0)}},
                {{"PrepackedA: True, DataType: b, DestDataType: s", way("A", 1, 2)},
                 {kInt8Keys + "PrepackedA: True", way("A", 0)},
                 {"DataType: b, Grouping: Masked, Gated: Halves", way("B", 1)},
                 {"DataType: b, Grouping: RaggedN, Gated: Interleaved", way("B", 0)}},
                platform.target()),
      isExhaustive() || !amx.isModelled());
  CHECK_NO_FAULT(AmxScope::takeFault());
}

TEST_CASE("a prepacked weight has the documented layout, however it was stored") {
  constexpr int64_t kM = 35, kK = 37, kPaddedK = 64;
  const PrepackedSizes sizes{DataType::BF16, kM, kK, 1};
  for (const Strides strides : {Strides{1, 40}, {2, 100}}) {
    for (const bool transposed : {false, true}) {
      std::vector<uint16_t> plain(4000, 0xFFFF);
      std::vector<uint16_t> expected(64 * kPaddedK);
      for (int64_t m = 0; m < kM; ++m) {
        for (int64_t k = 0; k < kK; ++k) {
          plain[transposed ? k * strides.element + m * strides.ld
                           : m * strides.element + k * strides.ld] =
              expected[(m / 32 * kPaddedK + k / 2 * 2) * 32 + m % 32 * 2 + k % 2] = 1 + m * kK + k;
        }
      }
      std::vector<uint16_t> prepacked(prepackedBytes(sizes) / 2, 0xFFFF);
      prepack(sizes, plain.data(), strides, transposed, prepacked.data());
      CHECK(sizesInHeader(prepacked.data()) == sizes);
      CHECK(std::vector(prepacked.begin() + 32, prepacked.end()) == expected);
    }
  }
}

TEST_CASE("4-bit and prepacked weights, experts and gates get proposals that build") {
  for (const char* vectorUnit : {"avx2", "avx512", "neon"}) {
    const DeviceInfo device{.target = Target::named(vectorUnit), .units = 16};
    for (const std::string& keys :
         {kInt4Keys + "DataType: b, ScaleBlockSizeA: 128",
          kMxfp4Keys + "DataType: b, Grouping: RaggedN, Gated: Interleaved",
          std::string("DataType: b, PrepackedA: True"),
          std::string("DataType: b, Grouping: RaggedN, Gated: Halves")}) {
      const ProblemType type = featureType(keys);
      for (const int64_t n : {1, 3, 16, 9000}) {
        INFO(vectorUnit << ", " << keys << ", " << n);
        const auto propose = isPacked(type.a.stored) ? proposeDot : proposeBlocked;
        const auto proposals = propose(type, denseShape(type, 4096, n, 4, 4096), device);
        REQUIRE_FALSE(proposals.empty());
        for (const Parameters& proposal : proposals) {
          REQUIRE_NOTHROW(
              sampleOf(familyFor(proposal, type, device.target), proposal, type, device.target));
        }
      }
    }
  }
}

TEST_CASE("the CPU's families say which groups and gates they lack") {
  const auto reasonFor = [](const std::string& keys, const Parameters& parameters) {
    return std::get<Rejection>(blockedFamily().build(parameters,
                                                     featureType("DataType: b, " + keys),
                                                     Target::named("avx2")))
        .reason;
  };
  CHECK_THAT(reasonFor("Grouping: RaggedK", {{"PackA", 0}}), containing("GEMMs along M or K"));
  const ProblemType experts = featureType("DataType: b, Grouping: RaggedN");
  CHECK_FALSE(sampleOf(blockedFamily(), {}, experts, Target::named("avx2")).recipe.cpu().packedA);
  CHECK_THAT(reasonFor("Gated: Halves", {{"PackA", 0}, {"ThreadSplitK", 2}}),
             containing("need ThreadSplitK: 1"));
  CHECK_THAT(reasonFor("Grouping: Masked", {{"PackA", 0}, {"SharedPacking", 2}}),
             containing("need SharedPacking: 0"));
}

}  // namespace
}  // namespace gemmtune::test
