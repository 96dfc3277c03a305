// The direct family against the fp64 reference, and its rules.
#include "kernels/proposals.h"
#include "select/launch_plan.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/feature_samples.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

Parameters directParameters(const IntList& tile, const IntList& warps, int depth) {
  return {{"DirectTile", tile}, {"DirectWarps", warps}, {"DepthU", depth}};
}

Parameters byElements(Parameters parameters) {
  parameters["GlobalReadVectorWidth"] = 1;
  return parameters;
}

Parameters splitIn(int splits, Parameters parameters) {
  parameters.insert({{"GlobalSplitU", splits}, {"GlobalSplitUAlgorithm", "Cluster"}});
  return parameters;
}

// CI simulates the first three.
void checkDirectKernels(const Platform& platform, size_t count) {
  const std::string activated = "Activation: True, ActivationType: all, UseBias: 3, ";
  const std::vector<std::pair<std::string, Parameters>> kernels{
      {"DataType: h, TransposeA: False", directParameters({32, 16}, {1, 2, 1}, 64)},
      {"DataType: b, UseBias: 1", byElements(directParameters({16, 8}, {2, 1, 3}, 96))},
      {"DataType: s, TransposeA: False", splitIn(3, directParameters({16, 8}, {1, 1, 2}, 32))},
      {"DataType: s, UseBias: 1", directParameters({32, 16}, {2, 1, 1}, 16)},
      {"DataType: s, TransposeA: False, TransposeB: True", directParameters({64, 8}, {1, 2, 2}, 1)},
      {activated + "DataType: s, TransposeA: False, TransposeB: True, OutputAmaxD: True",
       splitIn(8, byElements(directParameters({32, 8}, {1, 1, 1}, 32)))},
      {"DataType: h, TransposeA: False, TransposeB: True",
       splitIn(-1, byElements(directParameters({32, 32}, {1, 2, 4}, 128)))},
      {"DataType: b, UseBias: 1", splitIn(2, directParameters({64, 16}, {2, 1, 3}, 96))},
      {"DataType: b, TransposeA: False, TransposeB: True",
       directParameters({64, 32}, {1, 1, 2}, 1)},
      {"DataType: h, DestDataType: s, TransposeB: True", directParameters({64, 16}, {1, 1, 1}, 96)},
      {"DataType: h, TransposeA: False", directParameters({16, 8}, {1, 1, 16}, 1024)},
      {activated + "DataType: h, UseE: True, OutputAmaxD: True, UseScaleAB: Vector",
       directParameters({32, 32}, {2, 2, 1}, 32)},
      {activated + "DataType: b, TransposeA: False, TransposeB: True, UseScaleAlphaVec: 3",
       directParameters({16, 64}, {1, 1, 4}, 128)}};
  std::vector<Sample> samples;
  for (const auto& [keys, parameters] : kernels) {
    if (samples.size() == count) break;
    Sample sample = sampleOf(directFamily(), parameters, featureType(keys), platform.target());
    sample.cases = edgeCasesWithin(sample);
    samples.push_back(std::move(sample));
  }
  checkFeatures(platform, samples, [](const std::string& fault) { CHECK_NO_FAULT(fault); });
}

TEST_CASE("direct kernels are right in the simulator", "[direct]") {
  checkDirectKernels(Platform::simulator("sm_90"), isExhaustive() ? SIZE_MAX : 3);
}

TEST_CASE("direct kernels are right on CUDA", "[gpu][direct][sanitizer]") {
  if (const auto reason = whyNotOnCuda("sm_90")) SKIP_BECAUSE(*reason);
  checkDirectKernels(Platform::cuda(), SIZE_MAX);
}

TEST_CASE("a direct kernel that loads vectors serves only sizes of whole ones", "[direct]") {
  const ProblemType type = featureType("DataType: h, TransposeA: False");
  const Recipe recipe = sampleOf(directFamily(), directParameters({32, 8}, {1, 1, 1}, 32), type,
                                 Target::named("sm_80"))
                            .recipe;
  CHECK_FALSE(whyNotServed(recipe, denseShape(type, 12, 3, 1, 24)));
  CHECK(whyNotServed(recipe, denseShape(type, 10, 3, 1, 24)));
  CHECK(whyNotServed(recipe, denseShape(type, 12, 3, 1, 20)));
  const Sample anySize =
      sampleOf(directFamily(), byElements(directParameters({32, 8}, {1, 1, 1}, 32)), type,
               Target::named("sm_80"));
  CHECK_FALSE(whyNotServed(anySize.recipe, denseShape(type, 11, 3, 1, 21)));
}

TEST_CASE("direct kernels are proposed for small products of 16-bit floats and fp32",
          "[direct][proposals]") {
  const DeviceInfo device{.target = Target::named("sm_90"), .units = 132};
  const auto proposedFor = [&](const std::string& keys, int64_t side) {
    const ProblemType type = featureType(keys);
    return proposeDirect(type, denseShape(type, side, side, 1, side), device).size();
  };
  CHECK(proposedFor("DataType: b", 256) >= 24);
  CHECK(proposedFor("DataType: b", 4096) == 0);
  CHECK(proposedFor("DataType: s", 256) >= 24);
  CHECK(proposedFor("DataType: F8", 256) == 0);
}

}  // namespace
}  // namespace gemmtune::test
