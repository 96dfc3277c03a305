// The mfma family's kernels of groups, block scales, packed weights and gates.
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/feature_samples.h"
#include "support/trial.h"
#include "wavefronts/proposed_samples.h"

namespace gemmtune::test {
namespace {

// A kernel for every `step`th type, from the `first`.
void simulateFeatures(const char* architecture, const Family& family, size_t first, size_t step) {
  const Platform platform = Platform::simulator(architecture);
  Dice dice(std::stoi(architecture + 3) + first);
  std::vector<ProblemType> types;
  const std::vector<ProblemType> all = featureTypesOn(platform.target());
  for (size_t index = first; index < all.size(); index += step) types.push_back(all[index]);
  std::vector<Sample> samples =
      drawnForFeatures(dice, family, platform.target(), types, isExhaustive() ? 1 << 18 : 1 << 16);
  REQUIRE_FALSE(samples.empty());
  for (Sample& sample : samples) {
    const auto [m, n, k] = sample.recipe.multiply().tile;
    sample.cases = everyNth(5, edgeCasesWithin(sample, std::max(80.0 * m * n * k, 1e7)));
  }
  checkFeatures(platform, samples, [](const std::string& fault) { CHECK_NO_FAULT(fault); });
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

TEST_CASE("models' features get MFMA candidates") {
  const Target target = Target::named(GENERATE("gfx942", "gfx950"));
  for (const ProblemType& type : everyNth(3, featureTypesOn(target))) {
    if (isComplex(type.compute)) continue;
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
