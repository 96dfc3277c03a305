// Calls that GEMM libraries are known to get wrong.
#include "base/error.h"
#include "device/host.h"
#include "support/catch.h"
#include "support/problem_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

// Every way of splitting K, and both ways of reaching each operand in both of its layouts. The
// tiles are small, so that a great many of them cost little.
std::vector<Sample> samplesFor(const Target& target) {
  const auto searched = [&](size_t layout, Parameters parameters) {
    if (target.backend != Backend::Cpu) {
      parameters.insert(
          {{"WorkGroup", IntList{8, 4, 1}}, {"ThreadTile", IntList{4, 2}}, {"DepthU", 4}});
    }
    return sampleOf(familyFor({}, {}, target), parameters, inLayout({}, layout), target);
  };
  const Sample general = sampleOf(generalFamily(), {}, {}, target);
  if (target.backend == Backend::Cpu) {
    return {general, searched(0, {{"PackA", 0}, {"PackB", 0}}),
            searched(0, {{"CacheBlock", IntList{16, 12, 4}}}), searched(3, {{"PackB", 0}}),
            searched(3, {{"CacheBlock", IntList{16, 12, 4}}})};
  }
  return {general, searched(0, {}), searched(3, {{"PipelineStages", 3}, {"TransposeLDS", 1}}),
          searched(0, {{"PipelineStages", 3},
                       {"GlobalSplitU", 3},
                       {"GlobalSplitUAlgorithm", "SingleBuffer"}}),
          searched(3, {{"GlobalSplitU", 3}, {"GlobalSplitUAlgorithm", "MultipleBuffer"}})};
}

// One solution, and the calls to try it with.
class Ordeal {
 public:
  Ordeal(const Platform& platform, const Sample& sample, const LoadedRecipe& loaded)
      : platform_(platform), sample_(sample), loaded_(loaded) {}

  void zeroScalars() const {
    for (const double alpha : {0, 2}) {
      for (const double beta : {0, -1}) {
        for (const bool inPlace : {false, true}) {
          expectRight(dense(37, 11, 2, 29, {.alpha = alpha, .beta = beta, .inPlace = inPlace}));
        }
      }
    }
  }

  void emptySizes() const {
    for (const double beta : {0, 2}) expectRight(dense(37, 11, 2, 0, {.beta = beta}));
    expectRight(dense(0, 11, 2, 29));
    expectRight(dense(37, 0, 2, 29));
    expectRight(dense(37, 11, 0, 29));
  }

  void operandsThatEndWithTheirMemory() const {
    for (const int64_t m : {1, 36, 37}) {
      for (const int64_t n : {1, 12, 13}) {
        for (const int64_t k : {1, 28, 29}) expectRight(dense(m, n, 1, k), Fit::Exact);
      }
    }
  }

  // Offsets pass 2^32 bytes, and then 2^32 elements.
  void hugeStrides() const {
    for (const int64_t stride : {(1 << 28) + 3, (1 << 30) + 3}) {
      for (Strides Shape::* const operand : {&Shape::a, &Shape::b, &Shape::c, &Shape::d}) {
        Case columns = dense(33, 5, 1, 8);
        // A transposed A has 33 columns, which would be more than a GPU holds.
        if (sample_.type.transposeA && operand == &Shape::a) columns = dense(5, 33, 1, 8);
        (columns.shape.*operand).ld = stride;
        expectRightOrRefused(columns);
        Case batches = dense(33, 5, 5, 8);
        (batches.shape.*operand).batch = stride;
        expectRightOrRefused(batches);
      }
    }
  }

  void largestLeadingDimensions() const {
    const Preconditions& needs = sample_.recipe.preconditions;
    if (needs.maxLdA == 0) return;
    Case subject = dense(37, 11, 1, 9);
    subject.shape.a.ld = needs.maxLdA;
    subject.shape.b.ld = needs.maxLdB;
    expectRightOrRefused(subject);
  }

  void moreGroupsThanOneGridSideHolds() const {
    const auto [tileM, tileN, tileK] = sample_.recipe.multiply().tile;
    expectRight(dense(int64_t{tileM} * 65536 + 1, 1, 1, 1, {.beta = 0, .inPlace = true}));
    expectRight(dense(1, int64_t{tileN} * 65536 + 1, 1, 1, {.beta = 0, .inPlace = true}));
    expectRight(dense(2, 1, 70000, 5));
  }

  void inPlaceManyTimes() const {
    for (int trial = 0; trial < 20; ++trial) {
      expectRight(dense(67, 19, 1, 131, {.beta = 1, .inPlace = true}));
    }
  }

  void tooLittleWorkspace() const {
    const Shape shape = dense(37, 11, 2, 29).shape;
    const int64_t needed = loaded_.workspaceBytes({shape});
    if (needed == 0) return;
    for (const int64_t bytes : {needed - 1, int64_t{0}}) {
      CHECK_THROWS_WITH(loaded_.run({.shape = shape, .workspaceBytes = bytes}),
                        containing("needs " + std::to_string(needed) + " bytes of workspace"));
    }
  }

 private:
  Case dense(int64_t m, int64_t n, int64_t batch, int64_t k,
             Inputs inputs = {.alpha = 2, .beta = -1}) const {
    inputs.a.fill = Fill::Integers;
    return {sample_.type, denseShape(sample_.type, m, n, batch, k), inputs};
  }

  void expectRight(const Case& subject, Fit fit = Fit::Margins) const {
    INFO(textOf(subject));
    const std::string fault = faultIn(platform_, loaded_, subject, fit);
    CHECK_THAT(fault, Catch::Matchers::Equals(""));
  }

  // Only a leading dimension of A or B may be too much for a fast kernel.
  void expectRightOrRefused(const Case& subject) const {
    const Shape& shape = subject.shape;
    const Preconditions& needs = sample_.recipe.preconditions;
    if (needs.maxLdA != 0 && (shape.a.ld > needs.maxLdA || shape.b.ld > needs.maxLdB)) {
      CHECK_THROWS_WITH(loaded_.run({.shape = shape}), containing("leading dimension"));
      return;
    }
    try {
      expectRight(subject);
    } catch (const OutOfMemory& error) {
      WARN("left out " << textOf(subject) << ": " << error.what());
    }
  }

  const Platform& platform_;
  const Sample& sample_;
  const LoadedRecipe& loaded_;
};

using Test = void (Ordeal::*)() const;

const std::vector<Test> kSmall{&Ordeal::zeroScalars, &Ordeal::emptySizes,
                               &Ordeal::operandsThatEndWithTheirMemory,
                               &Ordeal::tooLittleWorkspace};
const std::vector<Test> kLarge{&Ordeal::hugeStrides, &Ordeal::largestLeadingDimensions,
                               &Ordeal::moreGroupsThanOneGridSideHolds, &Ordeal::inPlaceManyTimes};

void runOn(const Platform& platform, const std::vector<std::vector<Test>>& lists) {
  const std::vector<Sample> samples = samplesFor(platform.target());
  const std::vector<LoadedRecipe> loaded = platform.load(samples);
  for (size_t index = 0; index < samples.size(); ++index) {
    INFO(textOf(samples[index]));
    const Ordeal ordeal(platform, samples[index], loaded[index]);
    for (const auto& tests : lists) {
      for (const Test test : tests) (ordeal.*test)();
    }
  }
}

TEST_CASE("hard cases are right on the CPU") {
  runOn(Platform::cpu(describeHost().target.architecture), {kSmall, kLarge});
}

TEST_CASE("hard cases are right in the simulator") {
  runOn(Platform::simulator("sm_90"), {kSmall, kLarge});
}

TEST_CASE("small hard cases are right on CUDA", "[gpu][sanitizer]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  runOn(Platform::cuda(), {kSmall});
}

TEST_CASE("large hard cases are right on CUDA", "[gpu]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  runOn(Platform::cuda(), {kLarge});
}

}  // namespace
}  // namespace gemmtune::test
