// The CPU's dot products for rows that fill little of their last vector.
#include "support/catch.h"
#include "support/problem_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

using enum DataType;

TEST_CASE("every count of rows is right where B is read in place", "[blocked]") {
  const Platform platform = Platform::cpu(GENERATE("avx2", "avx512", "neon"));
  const Parameters parameters{
      {"PackB", 0}, {"RegisterTile", IntList{3, 4}}, {"CacheBlock", IntList{48, 3072, 320}}};
  ProblemType transposedA = typeOf(F64, F64, F64);
  transposedA.transposeA = true;
  ProblemType withAmax;
  withAmax.epilogue.amax = true;
  std::vector<Sample> samples;
  for (const ProblemType& type : {ProblemType{}, transposedA, withAmax}) {
    samples.push_back(sampleOf(blockedFamily(), parameters, type, platform.target()));
  }
  const CompiledKernels kernels = platform.compile(samples);
  for (const Sample& sample : samples) {
    const LoadedRecipe loaded = platform.load(sample, kernels);
    // Whole vectors of K; a part of one more; and two blocks, the second too short for dot
    // products.
    for (const int64_t k : {256, 301, 505}) {
      for (int64_t m = 1; m <= 72; ++m) {
        const Case subject{sample.type,
                           denseShape(sample.type, m, 6, 1, k),
                           {.a = {Fill::Integers}, .b = {Fill::Integers}, .alpha = 2, .beta = -1}};
        INFO(textOf(sample) << '\n' << textOf(subject));
        CHECK_NO_FAULT(faultIn(platform, loaded, subject, Fit::Exact));
      }
    }
  }
}

}  // namespace
}  // namespace gemmtune::test
