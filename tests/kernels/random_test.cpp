// Every family against the fp64 reference, over seeded random parameters and cases.
#include "support/catch.h"
#include "support/samples.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

struct Amount {
  size_t general;  // kernels
  size_t searched;
  size_t launches = 4;  // sets of launch-time values per searched kernel
  int cases = 4;        // per set
  bool onlyExactFits = false;
};

void compareWithReference(const Platform& platform, uint64_t seed, const Amount& amount) {
  Dice dice(seed);
  const Target& target = platform.target();
  std::vector<Sample> samples = randomSamples(dice, target, amount.searched, amount.launches);
  for (size_t kernel = 0; kernel < amount.general; ++kernel) {
    samples.insert(samples.end(), amount.launches,
                   sampleOf(generalFamily(), {}, layoutNumber(seed + kernel), target));
  }
  const std::vector<LoadedRecipe> loaded = platform.load(recipesOf(samples));
  for (size_t index = 0; index < samples.size(); ++index) {
    INFO(target.architecture << ", " << textOf(samples[index].solution));
    for (int trial = 0; trial < amount.cases; ++trial) {
      const Case subject = randomCase(dice, samples[index]);
      const Fit fit = amount.onlyExactFits || dice.oneIn(3) ? Fit::Exact : Fit::Margins;
      INFO(textOf(subject));
      CHECK_THAT(faultIn(platform, loaded[index], subject, fit), Catch::Matchers::Equals(""));
    }
  }
}

TEST_CASE("random kernels for AVX2 are right") {
  compareWithReference(Platform::cpu("avx2"), 1, {.general = 4, .searched = 12});
}

TEST_CASE("random kernels for AVX-512 are right") {
  compareWithReference(Platform::cpu("avx512"), 2, {.general = 0, .searched = 6});
}

TEST_CASE("random kernels for NEON are right") {
  compareWithReference(Platform::cpu("neon"), 3, {.general = 0, .searched = 5});
}

TEST_CASE("random kernels for plain vectors are right") {
  compareWithReference(Platform::cpu("plain"), 4, {.general = 1, .searched = 6});
}

TEST_CASE("random kernels for sm_90 are right in the simulator") {
  compareWithReference(Platform::simulator("sm_90"), 5, {.general = 4, .searched = 24});
}

TEST_CASE("random kernels for gfx942 are right in the simulator") {
  compareWithReference(Platform::simulator("gfx942"), 6, {.general = 0, .searched = 12});
}

TEST_CASE("random kernels are right on CUDA", "[gpu]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  compareWithReference(Platform::cuda(), 7, {.general = 4, .searched = 100});
}

TEST_CASE("a few random kernels are right on CUDA in exact allocations", "[gpu][sanitizer]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  compareWithReference(
      Platform::cuda(), 8,
      {.general = 1, .searched = 12, .launches = 2, .cases = 2, .onlyExactFits = true});
}

}  // namespace
}  // namespace gemmtune::test
