// The mma and tiled families' kernels of groups, block scales, packed weights and gates.
#include "base/error.h"
#include "base/files.h"
#include "compile/resources.h"
#include "kernels/proposals.h"
#include "select/launch_plan.h"
#include "select/tile_schedule.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/feature_samples.h"
#include "support/sandbox.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

void expectNoFault(const std::string& fault) { CHECK_NO_FAULT(fault); }

// A kernel for every `step`th type, from one that the seed picks.
void simulateFeatures(const char* architecture, const Family& family, uint64_t seed, size_t step) {
  const Platform platform = Platform::simulator(architecture);
  Dice dice(seed);
  std::vector<ProblemType> types;
  const std::vector<ProblemType> all = featureTypesOn(platform.target());
  for (size_t index = dice.between(0, step - 1); index < all.size(); index += step)
    types.push_back(all[index]);
  std::vector<Sample> samples =
      drawnForFeatures(dice, family, platform.target(), types, isExhaustive() ? 1 << 19 : 1 << 17);
  REQUIRE_FALSE(samples.empty());
  for (Sample& sample : samples) {
    const auto [m, n, k] = sample.recipe.multiply().tile;
    sample.cases = everyNth(3, edgeCasesWithin(sample, std::max(150.0 * m * n * k, 3e7)));
  }
  checkFeatures(platform, samples, expectNoFault);
}

TEST_CASE("mma kernels of models' features are right in the simulator", "[mma]") {
  simulateFeatures("sm_90", mmaFamily(), 21, isExhaustive() ? 1 : 2);
}

TEST_CASE("older GPUs' kernels of models' features are right in the simulator", "[mma][tiled]") {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out this sweep");
  simulateFeatures("sm_80", mmaFamily(), 22, 5);
  simulateFeatures("sm_75", mmaFamily(), 23, 1);
}

TEST_CASE("tiled kernels of groups and gates are right in the simulator", "[tiled]") {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out this sweep");
  simulateFeatures("sm_90", tiledFamily(), 24, 1);
}

const Parameters kSmallMma{{"MatrixInstruction", IntList{16, 16, 16, 1, 1, 1, 1, 1, 1}},
                           {"WavefrontSize", 32},
                           {"TransposeLDS", 1}};

TEST_CASE("a kernel finds its group among more than its threads scan at once", "[mma]") {
  const Platform platform = Platform::simulator("sm_80");
  const ProblemType type = featureType("DataType: h, Grouping: RaggedN");
  Sample sample = sampleOf(mmaFamily(), kSmallMma, type, platform.target());
  for (const GroupLengths lengths : {GroupLengths::Skewed, GroupLengths::Invalid})
    sample.cases.push_back({type, denseShape(type, 8, 150, 1031, 16), {.lengths = lengths}});
  checkFeatures(platform, {sample}, expectNoFault);
}

TEST_CASE("a grid has slots for any lengths of groups, and few to spare") {
  const Target target = Target::named("sm_80");
  const auto blocksFor = [&](const std::string& keys, int64_t n, int64_t groups) {
    const ProblemType type = featureType("DataType: h, " + keys);
    const Recipe recipe = sampleOf(mmaFamily(), kSmallMma, type, target).recipe;
    return scheduleTiles(recipe, slotsOf(recipe, denseShape(type, 16, n, groups, 64)), 10).blocks;
  };
  CHECK(blocksFor("Grouping: RaggedN", 8, 128) == 8);
  // The worst is a column in each of three groups, and the other 97 in a fourth.
  CHECK(blocksFor("Grouping: RaggedN", 100, 4) == 10);
  CHECK(blocksFor("Grouping: RaggedN, TransposeB: True", 100, 4) == 11);
  CHECK(blocksFor("Grouping: Masked", 17, 4) == 8);
  CHECK(blocksFor("Grouping: Masked", 4096, 256) == 120);
  CHECK(blocksFor("Grouping: RaggedK", 17, 4) == 8);
}

TEST_CASE("tile kernels say what they cannot do with models' features") {
  const auto reasonFor = [](const std::string& keys, Parameters parameters, const char* gpu) {
    parameters.insert(kSmallMma.begin(), kSmallMma.end());
    return std::get<Rejection>(mmaFamily().build(parameters, featureType(keys), Target::named(gpu)))
        .reason;
  };
  const std::string experts = "DataType: h, Grouping: RaggedN";
  CHECK_THAT(reasonFor(experts, {{"StreamK", 2}}, "sm_80"), containing("groups split K only"));
  CHECK_THAT(reasonFor(experts, {{"GlobalSplitU", 2}, {"GlobalSplitUAlgorithm", "MultipleBuffer"}},
                       "sm_80"),
             containing("groups split K only"));
  CHECK_THAT(reasonFor("DataType: h, DataTypeA: F4, MXBlockA: 32", {}, "sm_75"),
             containing("need cp.async"));

  const ProblemType gated = featureType("DataType: h, Gated: Halves");
  const Recipe recipe = sampleOf(mmaFamily(), kSmallMma, gated, Target::named("sm_80")).recipe;
  CHECK_FALSE(whyNotServed(recipe, denseShape(gated, 106496, 1, 1, 16384)));
  CHECK(whyNotServed(recipe, denseShape(gated, 1 << 17, 1, 1, 1 << 14)) ==
        "the weight is too large for 32-bit offsets");
}

// As in decoding, and in a long prompt.
std::vector<Shape> modelSizesOf(const ProblemType& type) {
  const int64_t groups = type.isGrouped() ? 8 : 1;
  return {denseShape(type, 4096, 8, groups, 4096), denseShape(type, 4096, 8192, groups, 4096)};
}

TEST_CASE("every type of models' features gets proposals that build", "[proposals]") {
  const DeviceInfo device{.target = Target::named(GENERATE("sm_80", "sm_89")), .units = 108};
  for (const ProblemType& type : everyNth(2, featureTypesOn(device.target))) {
    for (const Shape& shape : modelSizesOf(type)) {
      std::vector<Parameters> proposals = proposeMma(type, shape, device);
      if (proposals.empty()) proposals = proposeTiled(type, shape, device);
      INFO(featureWords(type, Activation::None)
           << " in " << textOf(type) << " at " << describe(shape));
      CHECK(proposals.size() >= 12);
      for (const Parameters& proposal : everyNth(5, proposals))
        CHECK_NOTHROW(
            sampleOf(familyFor(proposal, type, device.target), proposal, type, device.target));
    }
  }
}

void checkFeaturesOnCuda(const Platform& platform, std::vector<Sample> samples) {
  for (Sample& sample : samples) sample.cases = edgeCasesWithin(sample);
  checkFeatures(platform, samples, expectNoFault);
}

TEST_CASE("random mma kernels of models' features are right on CUDA", "[gpu][mma]") {
  if (const auto reason = whyNotOnCuda(mmaFamily())) SKIP_BECAUSE(*reason);
  const Platform platform = Platform::cuda();
  Dice dice(25);
  checkFeaturesOnCuda(platform, drawnForFeatures(dice, mmaFamily(), platform.target(),
                                                 featureTypesOn(platform.target()), 1 << 21));
}

TEST_CASE("proposed mma kernels of models' features are right on CUDA", "[gpu][mma]") {
  const char* architecture = GENERATE("sm_80", "sm_89");
  if (const auto reason = whyNotOnCuda(architecture)) SKIP_BECAUSE(*reason);
  const Platform platform = Platform::cudaAs(architecture);
  Dice dice(platform.target().computeCapability);
  std::vector<Sample> samples;
  for (const ProblemType& type : featureTypesOn(platform.target())) {
    const std::vector<Parameters> proposals = proposeMma(
        type, dice.oneOf(modelSizesOf(type)), {.target = platform.target(), .units = 108});
    if (!proposals.empty() && dice.oneIn(2))
      samples.push_back(sampleOf(mmaFamily(), dice.oneOf(proposals), type, platform.target()));
  }
  checkFeaturesOnCuda(platform, samples);
}

TEST_CASE("random tiled kernels of groups and gates are right on CUDA", "[gpu][tiled]") {
  if (const auto reason = whyNotOnCuda(tiledFamily())) SKIP_BECAUSE(*reason);
  const Platform platform = Platform::cuda();
  Dice dice(26);
  checkFeaturesOnCuda(platform, drawnForFeatures(dice, tiledFamily(), platform.target(),
                                                 featureTypesOn(platform.target()), 1 << 20));
}

}  // namespace
}  // namespace gemmtune::test
