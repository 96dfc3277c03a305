// The CPU's dot products for rows that fill little of their last vector.
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/problem_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

using enum DataType;

Sample withPackB(int packB, const ProblemType& type, const Platform& platform) {
  const Parameters parameters{
      {"PackB", packB}, {"RegisterTile", IntList{3, 4}}, {"CacheBlock", IntList{48, 3072, 320}}};
  return sampleOf(blockedFamily(), parameters, type, platform.target());
}

TEST_CASE("every count of rows is right where B is read in place", "[blocked]") {
  const Platform platform =
      Platform::cpu(GENERATE(from_range(thinnedOut<const char*>(3, {"avx2", "avx512", "neon"}))));
  ProblemType transposedA = typeOf(F64, F64, F64);
  transposedA.a.transposed = true;
  ProblemType transposedB;
  transposedB.b.transposed = true;
  ProblemType withAmax;
  withAmax.epilogue.amax = true;
  std::vector<Sample> samples;
  for (const ProblemType& type : {ProblemType{}, transposedA, transposedB, withAmax}) {
    samples.push_back(withPackB(0, type, platform));
  }
  const CompiledKernels kernels = platform.compile(samples);
  for (const Sample& sample : samples) {
    const LoadedRecipe loaded = platform.load(sample, kernels);
    // Whole vectors of K; a part of one more; and two blocks, the second too short for 16 lanes.
    for (const int64_t k : {256, 301, 505}) {
      for (int64_t m = 1; m <= 72; ++m) {
        Case subject{sample.type,
                     denseShape(sample.type, m, 6, 1, k),
                     {.a = {Fill::Integers}, .b = {Fill::Integers}, .alpha = 2, .beta = -1}};
        // A row-major C under a column-major D cannot be read in vectors.
        if (k == 301) subject.shape.c = {6, 1, 6 * m};
        INFO(textOf(sample) << '\n' << textOf(subject));
        CHECK_NO_FAULT(faultIn(platform, loaded, subject, Fit::Exact));
      }
    }
  }
}

TEST_CASE("only leftover rows are summed in another order than with a packed B", "[blocked]") {
  const Platform platform = Platform::cpu("avx2");
  const std::vector samples{withPackB(0, {}, platform), withPackB(1, {}, platform)};
  const CompiledKernels kernels = platform.compile(samples);
  const auto giveTheSameBits = [&](int64_t m) {
    const Case subject{
        {}, denseShape({}, m, 40, 1, 300), {.a = {Fill::Random}, .b = {Fill::Random}}};
    std::vector<std::vector<std::byte>> results;
    for (const Sample& sample : samples) {
      const LoadedRecipe loaded = platform.load(sample, kernels);
      Trial trial(platform, loaded, subject, Fit::Exact);
      trial.run();
      results.push_back(trial.bytesOfD());
    }
    return results[0] == results[1];
  };
  CHECK(giveTheSameBits(32));
  CHECK_FALSE(giveTheSameBits(35));
  CHECK(giveTheSameBits(36));
}

}  // namespace
}  // namespace gemmtune::test
