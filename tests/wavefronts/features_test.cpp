// The mfma family's kernels of groups, block scales, packed weights and gates.
#include "compile/headers.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/feature_samples.h"
#include "support/trial.h"
#include "wavefronts/instruction_samples.h"
#include "wavefronts/proposed_samples.h"

namespace gemmtune::test {
namespace {

void simulateEdgeCases(const Platform& platform, std::vector<Sample> samples) {
  REQUIRE_FALSE(samples.empty());
  for (Sample& sample : samples) {
    const auto [m, n, k] = sample.recipe.multiply().tile;
    sample.cases = everyNth(5, edgeCasesWithin(sample, std::max(80.0 * m * n * k, 1e7)));
  }
  checkFeatures(platform, samples, [](const std::string& fault) { CHECK_NO_FAULT(fault); });
}

// A kernel for every `step`th type, from the `first`.
void simulateFeatures(const char* architecture, const Family& family, size_t first, size_t step) {
  const Platform platform = Platform::simulator(architecture);
  Dice dice(std::stoi(architecture + 3) + first);
  std::vector<ProblemType> types;
  const std::vector<ProblemType> all = featureTypesOn(platform.target());
  for (size_t index = first; index < all.size(); index += step) types.push_back(all[index]);
  simulateEdgeCases(platform, drawnForFeatures(dice, family, platform.target(), types,
                                               isExhaustive() ? 1 << 18 : 1 << 16));
}

TEST_CASE("gfx942's kernels of models' features are right in the simulator") {
  simulateFeatures("gfx942", mfmaFamily(), 0, isExhaustive() ? 2 : 5);
}

TEST_CASE("other AMD GPUs' kernels of models' features are right in the simulator") {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out this sweep");
  SECTION("gfx950") { simulateFeatures("gfx950", mfmaFamily(), 1, 2); }
  SECTION("gfx1201") { simulateFeatures("gfx1201", mfmaFamily(), 0, 7); }
  SECTION("gfx906") { simulateFeatures("gfx906", tiledFamily(), 3, 6); }
}

TEST_CASE("gfx950's instructions that scale are right in the simulator") {
  const Platform platform = Platform::simulator("gfx950");
  std::vector<Sample> samples = scaledSamples();
  if (isExhaustive()) {
    Dice dice(950);
    std::ranges::move(
        drawnForFeatures(dice, mfmaFamily(), platform.target(), scaledTypes(), 1 << 20),
        std::back_inserter(samples));
  } else {
    samples.resize(1);
  }
  simulateEdgeCases(platform, samples);
}

// Without scales, this order of K would give the same product.
TEST_CASE("an MX product whose lanes hold adjacent K is caught") {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out this sweep");
  Sample sample = scaledSamples().at(4);
  sample.cases = {{sample.type, denseShape(sample.type, 64, 16, 1, 256)}};
  const std::string right = "kRun = kIsMicroscaled ? 16 : kPerThread;";
  std::string& source = sample.recipe.passes.back().kernel;
  source = withHeaders(source);
  REQUIRE(source.find(right) != std::string::npos);
  source.replace(source.find(right), right.size(), "kRun = kPerThread;");
  std::string faults;
  checkFeatures(Platform::simulator("gfx950"), {sample},
                [&](const std::string& fault) { faults += fault; });
  CHECK_THAT(faults, containing("D[0, 0] of group 0 is"));
}

TEST_CASE("MX products get MFMA candidates on gfx950") {
  const ProblemType type = scaledTypes().at(GENERATE(0, 1));
  const Shape shape = denseShape(type, 4096, 512, type.isGrouped() ? 8 : 1, 4096);
  const std::vector<Sample> shortlist = shortlistAt(shape, type, Target::named("gfx950"));
  CHECK(shortlist.size() >= 12);
  for (const Sample& one : shortlist)
    CHECK_THAT(one.recipe.multiply().kernel, containing("f8f6f4"));
}

TEST_CASE("models' features get MFMA candidates") {
  const Target target = Target::named(GENERATE("gfx942", "gfx950"));
  for (const ProblemType& type : everyNth(3, featureTypesOn(target))) {
    if (isComplex(type.compute) || isMicroscaled(type)) continue;
    const Shape shape = denseShape(type, 4096, 512, type.isGrouped() ? 8 : 1, 4096);
    INFO(target.architecture << ": " << featureWords(type, Activation::None) << " in "
                             << textOf(type));
    const std::vector<Sample> shortlist = shortlistAt(shape, type, target);
    CHECK(shortlist.size() >= 12);
    CHECK(std::ranges::all_of(shortlist,
                              [](const Sample& one) { return one.solution.family == "mfma"; }));
  }
}

}  // namespace
}  // namespace gemmtune::test
