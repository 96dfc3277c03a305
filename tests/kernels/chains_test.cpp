// The CPU's kernels are as exact as a BLAS whose blocks of K are 192 deep, whatever their own are.
#include <cmath>
#include <cstring>
#include <utility>

#include "kernels/proposals.h"
#include "support/catch.h"
#include "support/problem_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

constexpr int64_t kDepthOfBlas = 192;

// The root mean square of D's errors, over that of such a BLAS's. A is transposed.
double errorOverBlas(const Operands& operands, const Shape& shape,
                     const std::vector<std::byte>& d) {
  double ours = 0, theirs = 0;
  for (int64_t j = 0; j < shape.n; ++j) {
    for (int64_t i = 0; i < shape.m; ++i) {
      double exact = 0;
      float total = 0, chain = 0;
      for (int64_t k = 0; k < shape.k; ++k) {
        const double product = operands.a.at({k, i}) * operands.b.at({k, j});
        exact += product;
        chain = static_cast<float>(chain + product);
        if ((k + 1) % kDepthOfBlas == 0) total += std::exchange(chain, 0.0F);
      }
      float result = 0;
      std::memcpy(&result, &d.at(sizeof result * (i + j * shape.m)), sizeof result);
      ours += std::pow(result - exact, 2);
      theirs += std::pow(total + chain - exact, 2);
    }
  }
  return std::sqrt(ours / theirs);
}

TEST_CASE("a deep block of K is summed as exactly as a BLAS's", "[blocked][dot]") {
  const Platform platform = Platform::cpu("avx2");
  const ProblemType type{.a = {.transposed = true}};
  const IntList block{64, 64, 8192};
  const std::vector samples{
      sampleOf(blockedFamily(), {{"RegisterTile", IntList{1, 2}}, {"CacheBlock", block}}, type,
               platform.target()),
      sampleOf(dotFamily(), {{"DotTile", IntList{2, 2}}, {"CacheBlock", block}}, type,
               platform.target())};
  const CompiledKernels kernels = platform.compile(samples);
  const Case subject{
      type, denseShape(type, 24, 8, 1, 6007), {.a = {Fill::Random}, .b = {Fill::Random}}};
  const Operands operands(platform, subject, Fit::Exact);
  for (const Sample& sample : samples) {
    INFO(textOf(sample));
    const LoadedRecipe loaded = platform.load(sample, kernels);
    Trial trial(platform, loaded, subject, Fit::Exact);
    trial.run();
    // One chain would give 5, and one for each of the dot kernel's lanes 1.8.
    CHECK(errorOverBlas(operands, subject.shape, trial.bytesOfD()) < 1.25);
  }
}

TEST_CASE("no proposal has a longer chain of blocks than a BLAS", "[blocked]") {
  const DeviceInfo device{.target = Target::named("avx512"), .units = 1};
  for (const int64_t k : {768, 3072, 20000, 100000}) {
    for (const Parameters& proposal : proposeBlocked({}, denseShape({}, 768, 8, 1, k), device)) {
      const int64_t depth = std::get<IntList>(proposal.at("CacheBlock"))[2];
      CHECK(k / depth <= std::max(kDepthOfBlas, k / kDepthOfBlas));
    }
  }
}

}  // namespace
}  // namespace gemmtune::test
