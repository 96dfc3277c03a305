// Every family against the fp64 reference, over seeded random types, parameters and cases.
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

void compareWithReference(const Platform& platform, const Family& family, uint64_t seed,
                          const Amount& amount, bool onlyExactFits = false) {
  Dice dice(seed);
  const std::vector<Sample> samples =
      thinnedOut(5, randomSamples(dice, family, platform.target(), amount), kByKernel);
  const CompiledKernels kernels = platform.compile(samples);
  for (const Sample& sample : samples) {
    INFO(textOf(sample));
    std::optional<LoadedRecipe> loaded;
    CHECK_NOTHROW(loaded.emplace(platform.load(sample, kernels)));
    if (!loaded) continue;
    for (const Case& subject : sample.cases) {
      // An exact fit moves host memory, which could take the first case off its path.
      const bool exact = onlyExactFits || (&subject != sample.cases.data() && dice.oneIn(2));
      INFO(textOf(subject) << (exact ? ", exact fit" : ""));
      CHECK_NO_FAULT(faultIn(platform, *loaded, subject, exact ? Fit::Exact : Fit::Margins));
    }
  }
}

TEST_CASE("the general kernel is right on the CPU in every arithmetic", "[general]") {
  compareWithReference(Platform::cpu("plain"), generalFamily(), 9, {.kernels = 24});
}

void compareOnVectorUnit(const char* vectorUnit, uint64_t seed, size_t kernels) {
  if (!hostRuns(vectorUnit)) SKIP_BECAUSE(std::string("the CPU cannot run ") + vectorUnit);
  compareWithReference(Platform::cpu(vectorUnit), blockedFamily(), seed, {.kernels = kernels});
}

TEST_CASE("random kernels for AVX2 are right", "[blocked]") { compareOnVectorUnit("avx2", 1, 24); }

TEST_CASE("random kernels for AVX-512 are right", "[blocked]") {
  compareOnVectorUnit("avx512", 2, 6);
}

TEST_CASE("random kernels for NEON are right", "[blocked]") { compareOnVectorUnit("neon", 3, 24); }

TEST_CASE("random tiles for other vector units are right in the host's instructions", "[blocked]") {
  for (const char* vectorUnit : {"avx2", "avx512", "neon"}) {
    if (hostRuns(vectorUnit)) continue;
    compareWithReference(Platform::cpu(vectorUnit), blockedFamily(), 2, {.kernels = 4});
  }
}

TEST_CASE("random kernels for plain vectors are right", "[blocked]") {
  compareWithReference(Platform::cpu("plain"), blockedFamily(), 4, {.kernels = 4});
}

TEST_CASE("random general kernels are right in the simulator", "[general]") {
  compareWithReference(Platform::simulator("sm_90"), generalFamily(), 10, {.kernels = 3});
}

TEST_CASE("random tiled kernels for sm_90 are right in the simulator", "[tiled]") {
  compareWithReference(Platform::simulator("sm_90"), tiledFamily(), 5, {.kernels = 24});
}

TEST_CASE("random tiled kernels for gfx942 are right in the simulator", "[tiled]") {
  compareWithReference(Platform::simulator("gfx942"), tiledFamily(), 6, {.kernels = 4});
}

TEST_CASE("random mma kernels are right in the simulator", "[mma]") {
  compareWithReference(Platform::simulator("sm_90"), mmaFamily(), 7, {.kernels = 16});
}

TEST_CASE("random Hopper kernels are right in the simulator", "[hopper]") {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out this sweep");
  compareWithReference(Platform::simulator("sm_90"), hopperFamily(), 8,
                       {.kernels = 32, .cases = 2});
}

// A fault ends a context, so each family has test cases of its own.
void compareOnCuda(const Family& family, const Amount& amount, bool onlyExactFits = false) {
  if (const auto reason = whyNotOnCuda(family)) SKIP_BECAUSE(*reason);
  compareWithReference(Platform::cuda(), family, onlyExactFits ? 11 : 8, amount, onlyExactFits);
}

TEST_CASE("random general kernels are right on CUDA", "[gpu][general]") {
  compareOnCuda(generalFamily(), {.kernels = 48});
}

TEST_CASE("random tiled kernels are right on CUDA", "[gpu][tiled]") {
  compareOnCuda(tiledFamily(), {.kernels = 40});
}

TEST_CASE("random mma kernels are right on CUDA", "[gpu][mma]") {
  compareOnCuda(mmaFamily(), {.kernels = 36});
}

TEST_CASE("random Hopper kernels are right on CUDA", "[gpu][hopper]") {
  compareOnCuda(hopperFamily(), {.kernels = 32, .cases = 2});
}

constexpr Amount kFew{.kernels = 12, .launches = 2, .cases = 1};

TEST_CASE("general kernels keep within exact allocations on CUDA", "[gpu][general][sanitizer]") {
  compareOnCuda(generalFamily(), kFew, true);
}

TEST_CASE("tiled kernels keep within exact allocations on CUDA", "[gpu][tiled][sanitizer]") {
  compareOnCuda(tiledFamily(), kFew, true);
}

TEST_CASE("mma kernels keep within exact allocations on CUDA", "[gpu][mma][sanitizer]") {
  compareOnCuda(mmaFamily(), kFew, true);
}

TEST_CASE("Hopper kernels keep within exact allocations on CUDA", "[gpu][hopper][sanitizer]") {
  compareOnCuda(hopperFamily(), kFew, true);
}

}  // namespace
}  // namespace gemmtune::test
