// Hopper's kernels of groups, block scales, narrow weights and gates, under the tuner's checks.
#include "gemm/group_lengths.h"
#include "kernels/proposals.h"
#include "simulator/wgmma_model.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/feature_samples.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

struct HopperKernel {
  std::string keys;
  IntList tile, warpGroups;
  Parameters more;
};

// CI simulates the first three.
std::vector<HopperKernel> hopperKernelsOfModels() {
  const std::string int4 = "DataTypeA: I4, UseScaleAB: Block, ";
  const std::string fp8 = "DataType: F8, DestDataType: b, DataTypeMXSA: s, DataTypeMXSB: s, ";
  const std::string block = fp8 + "MXBlockA: [128, 128], MXBlockB: 128, ";
  const std::string weight = "DataTypeA: F8, DataTypeMXSA: s, ";
  const std::string alongK = "Grouping: RaggedK, TransposeA: False, TransposeB: True, ";
  const Parameters pair{{"Cluster", IntList{2, 1}}};
  const Parameters inCluster{{"GlobalSplitU", 2}, {"GlobalSplitUAlgorithm", "Cluster"}};
  const Parameters deep{{"DepthU", 256}};
  return {
      {int4 + "DataType: b, ScaleBlockSizeA: 128, Grouping: RaggedN, Gated: Halves",
       {64, 8},
       {1, 1}},
      {block + "Grouping: RaggedN", {64, 24}, {1, 1}},
      {alongK + "DataType: b", {64, 64}, {1, 1}},
      {"DataType: b, Grouping: RaggedN", {64, 16}, {2, 1}, pair},
      {"DataType: b, Grouping: RaggedN", {64, 128}, {1, 1}, {{"DeferStores", 1}}},
      {"DataType: h, Grouping: RaggedN, TransposeB: True, UseBias: 1",
       {64, 64},
       {1, 1},
       {{"PingPong", 1}}},
      {"DataType: h, Grouping: RaggedN, TransposeA: False, Activation: True, ActivationType: all, "
       "UseE: True, OutputAmaxD: True",
       {64, 40},
       {1, 2}},
      {"DataType: b, Grouping: RaggedN", {40, 64}, {1, 1}},
      {"DataType: b, DestDataType: s, Grouping: Masked, TransposeB: True",
       {64, 64},
       {1, 1},
       {{"PersistentKernel", 0}}},
      {alongK + "DataType: h, DestDataType: s",
       {64, 64},
       {2, 1},
       {{"DepthU", 128}, {"Cluster", IntList{1, 2}}}},
      {"DataType: b, Gated: Halves, UseBias: 1",
       {128, 24},
       {1, 1},
       {{"PingPong", 1}, {"Cluster", IntList{1, 2}}}},
      {"DataType: h, Gated: Halves, TransposeA: False", {64, 8}, {2, 1}, inCluster},
      {"DataType: b, Gated: Interleaved", {24, 64}, {1, 1}, {{"StreamK", 1}}},
      {int4 + "DataType: h, ScaleBlockSizeA: 32, ScaleZeroPointA: True", {128, 16}, {1, 1}, deep},
      {int4 + "DataType: b, ScaleBlockSizeA: 64, ScaleZeroPointA: Offset",
       {64, 8},
       {2, 1},
       inCluster},
      {int4 + "DataType: b, ScaleBlockSizeA: 256, ScaleZeroPointA: True, TransposeB: True",
       {64, 64},
       {1, 1},
       pair},
      {int4 + "DataType: h, ScaleBlockSizeA: -1, Grouping: Masked", {64, 8}, {1, 2}},
      {"DataType: b, DataTypeA: F4, MXBlockA: 32, Grouping: RaggedN, Gated: Interleaved, UseBias: "
       "1",
       {64, 16},
       {2, 1},
       deep},
      {"DataType: h, DataTypeA: F4, MXBlockA: 32", {64, 8}, {1, 1}, {{"StreamK", 1}}},
      {"DataType: b, DataTypeA: F4, MXBlockA: 16, DataTypeMXSA: F8, UseScaleAB: Scalar",
       {64, 8},
       {1, 1}},
      {"DataType: h, DataTypeA: F4, MXBlockA: 16, DataTypeMXSA: F8, Gated: Halves",
       {64, 8},
       {2, 1}},
      {weight + "DataType: b, MXBlockA: -1", {128, 8}, {1, 1}, inCluster},
      {weight + "DataType: h, MXBlockA: [128, 128], Grouping: RaggedN, Gated: Halves",
       {64, 16},
       {1, 1},
       deep},
      {"DataType: b, DataTypeA: B8, UseScaleAB: Vector", {64, 16}, {1, 1}, {{"DepthU", 128}}},
      {block + "UseBias: 1", {128, 48}, {1, 2}, pair},
      {block + "Gated: Halves, Grouping: Masked", {64, 16}, {2, 1}, deep},
      {block + "Grouping: RaggedN", {40, 64}, {2, 1}},
      {block + "UseBeta: False", {192, 64}, {1, 1}},
      {fp8 + "MXBlockA: 128, MXBlockB: [128, 128]", {64, 40}, {1, 1}, {{"GlobalSplitU", 3}}},
      {fp8 + "MXBlockA: 128, MXBlockB: 128, TransposeA: False", {24, 128}, {1, 1}},
      {fp8 + "MXBlockA: [16, 256], MXBlockB: -1, StridedBatched: False", {64, 8}, {1, 1}},
      {"DataType: F8, DestDataType: b, UseScaleAB: Vector, Grouping: RaggedN", {64, 32}, {1, 1}},
  };
}

void checkHopperKernels(const Platform& platform, size_t count, double products) {
  std::vector<Sample> samples;
  for (HopperKernel kernel : hopperKernelsOfModels()) {
    if (samples.size() == count) break;
    kernel.more.insert({{"WarpGroupTile", kernel.tile}, {"WarpGroups", kernel.warpGroups}});
    Sample sample =
        sampleOf(hopperFamily(), kernel.more, featureType(kernel.keys), platform.target());
    sample.units = 4;
    sample.cases = edgeCasesWithin(sample, products);
    REQUIRE_FALSE(sample.cases.empty());
    samples.push_back(std::move(sample));
  }
  checkFeatures(platform, samples, [](const std::string& fault) { CHECK_NO_FAULT(fault); });
}

TEST_CASE("Hopper's kernels of models' features are right in the simulator", "[hopper]") {
  const simulation::ExactFloat8Sums exact;
  checkHopperKernels(Platform::simulator("sm_90"), isExhaustive() ? SIZE_MAX : 3,
                     isExhaustive() ? 1e9 : 2e7);
}

TEST_CASE("Hopper's kernels of models' features are right on CUDA",
          "[gpu][hopper][models][sanitizer]") {
  if (const auto reason = whyNotOnCuda(hopperFamily())) SKIP_BECAUSE(*reason);
  checkHopperKernels(Platform::cuda(), SIZE_MAX, INFINITY);
}

TEST_CASE("Hopper proposes kernels for models' features", "[proposals]") {
  const DeviceInfo device{.target = Target::named("sm_90"), .units = 132};
  for (const HopperKernel& kernel : everyNth(4, hopperKernelsOfModels())) {
    const ProblemType type = featureType(kernel.keys);
    for (const int64_t tokens : {8, 8192}) {
      const Shape shape = denseShape(type, 4096, tokens, type.isGrouped() ? 8 : 1, 4096);
      INFO(kernel.keys << " at " << describe(shape));
      const auto builds = [&](const Parameters& proposal) {
        return std::holds_alternative<Recipe>(hopperFamily().build(proposal, type, device.target));
      };
      CHECK(std::ranges::count_if(proposeHopper(type, shape, device), builds) >= 4);
    }
  }
}

TEST_CASE("Hopper says which of models' features it lacks") {
  const auto reasonFor = [](const std::string& keys, Parameters parameters = {}) {
    parameters.insert({"WarpGroupTile", IntList{64, 64}});
    const auto built = hopperFamily().build(parameters, featureType(keys), Target::named("sm_90"));
    return std::get<Rejection>(built).reason;
  };
  CHECK_THAT(reasonFor("DataType: b, Grouping: RaggedM"), containing("along M"));
  CHECK_THAT(reasonFor("DataType: b, Grouping: RaggedK"), containing("16-bit NT"));
  CHECK_THAT(reasonFor("DataType: b, Grouping: RaggedN", {{"GlobalSplitU", 2}}),
             containing("do not split"));
  CHECK_THAT(reasonFor("DataType: F8, MXBlockA: 32, DataTypeMXSA: s"), containing("128 deep"));
}

TEST_CASE("the tiles that groups are expected to need lie between the fewest and the most") {
  const ProblemType type = featureType("DataType: b, Grouping: RaggedN");
  for (const int64_t rows : {8, 512, 32768}) {
    for (const int64_t width : {8, 64, 256}) {
      const double tiles = expectedTilesAlongN(type, denseShape(type, 64, rows, 128, 64), width);
      CHECK(tiles >= static_cast<double>(rows) / width);
      CHECK(tiles <= std::min(rows, 128 + rows / width));
    }
  }
}

}  // namespace
}  // namespace gemmtune::test
