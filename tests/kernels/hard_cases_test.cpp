// Calls that GEMM libraries are known to get wrong.
#include "base/error.h"
#include "base/rounding.h"
#include "device/host.h"
#include "kernels/chain.h"
#include "kernels/hard_samples.h"
#include "kernels/streams.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

constexpr std::array kOperands{&Shape::a, &Shape::b, &Shape::c, &Shape::d};

// One solution, and the calls to try it with.
class Ordeal {
 public:
  Ordeal(const Platform& platform, const Sample& sample, const LoadedRecipe& loaded, bool leads)
      : platform_(platform), sample_(sample), loaded_(loaded), leads_(leads) {}

  void zeroScalars() const {
    for (const double alpha : {0, 2}) {
      for (const double beta : {0, -1}) {
        for (const bool inPlace : {false, true}) {
          expectRight(
              dense(37, 11, 2, splitK_, {.alpha = alpha, .beta = beta, .inPlace = inPlace}));
        }
      }
    }
  }

  void emptySizes() const {
    for (const double beta : {0, 2}) expectRight(dense(37, 11, 2, 0, {.beta = beta}));
    expectRight(dense(0, 11, 2, splitK_));
    expectRight(dense(37, 0, 2, splitK_));
    expectRight(dense(37, 11, 0, splitK_));
  }

  void operandsThatEndWithTheirMemory() const {
    for (const int64_t m : {1, 37, 48}) {
      for (const int64_t n : {1, 13, 16}) {
        for (const int64_t k : {int64_t{1}, splitK_, roundUp(splitK_, 16)})
          expectRight(dense(m, n, 1, k), Fit::Exact);
      }
    }
  }

  void whatItWasNotTunedFor() const {
    expectRight(dense(7, 7, 1, 7));
    const Case aligned = dense(48, 16, 2, roundUp(splitK_, 16), {.alpha = 2});
    expectRight(aligned);
    // Some of a workgroup's rows are whole vectors, and the last are not.
    Case ragged = dense(16, 16, 2, 1, {.alpha = 2, .beta = 0});
    ragged.shape.m = 13;
    expectRight(ragged);
    for (size_t operand = 0; operand < kOperands.size(); ++operand) {
      std::array<Case, 3> cases{aligned, aligned, aligned};
      for (Case& subject : cases) subject.inputs.beta = kOperands[operand] == &Shape::c ? 1 : 0;
      cases[0].inputs.offsets[operand] = 1;
      (cases[1].shape.*kOperands[operand]).ld += 1;
      (cases[1].shape.*kOperands[operand]).batch *= 2;
      (cases[2].shape.*kOperands[operand]).batch += 1;
      for (const Case& subject : cases) expectRight(subject);
    }
  }

  void justOffWholeTiles() const { expectRight(dense(255, 257, 1, 129)); }

  // Warp groups bring an aligned C through their staging area, by turns with D.
  void alignedC() const {
    const Pass& pass = sample_.recipe.multiply();
    if (sample_.recipe.hasCpuTasks() || !sample_.recipe.gpu().hopper()) return;
    expectRight(dense(264, 261, 1, 9), Fit::Exact);
    expectRight(dense(136, 75, 2, 0));
    expectRight(dense(136, 75, 2, 9, {.alpha = 0, .beta = 2}));
    expectRight(dense(136, 75, 2, 9, {.alpha = 2, .beta = -1, .offsets = {0, 0, 0, 1}}));
    // Some groups take a second tile, and Stream-K cuts only some tiles.
    const int64_t batches = platform_.device().info().units / sample_.recipe.gpu().clusterSize();
    const int64_t k = sample_.recipe.gpu().streamK != 0 ? splitK_ : 3;
    expectRight(dense(std::min(pass.tile[0], 128), pass.tile[1] - 3, batches + 7, k,
                      {.alpha = 2, .beta = -1, .inPlace = true}));
  }

  // Offsets pass 2^32 bytes, and then 2^32 elements. The even stride keeps the vector paths.
  void hugeStrides() const {
    for (const int64_t stride : {(1 << 28) + 3, (1 << 30) + 3, 1 << 30}) {
      for (Strides Shape::* const operand : kOperands) {
        Case columns = dense(33, 5, 1, 8);
        // A transposed A has 33 columns, which would be more than a GPU holds.
        if (sample_.type.a.transposed && operand == &Shape::a) columns = dense(5, 33, 1, 8);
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
    // Each of these is millions of elements for the host to check.
    if (!leads_) return;
    const auto [tileM, tileN, tileK] = sample_.recipe.multiply().tile;
    expectRight(dense(int64_t{tileM} * 65536 + 1, 1, 1, 1, {.beta = 0, .inPlace = true}));
    expectRight(dense(1, int64_t{tileN} * 65536 + 1, 1, 1, {.beta = 0, .inPlace = true}));
  }

  void moreBatchesThanOneGridSideHolds() const {
    // A simulated group takes long, whatever its size.
    if (leads_ || !simulated_) expectRight(dense(2, 1, 70000, 5));
  }

  void inPlaceManyTimes() const {
    for (int trial = 0; trial < 20; ++trial) {
      expectRight(dense(67, 19, 1, splitK_, {.beta = 1, .inPlace = true}));
    }
  }

  void streamsAtOnce() const {
    expectSerialResults(platform_, sample_, loaded_, simulated_ ? 25 : 1001);
  }

  // The odd side has its operands repacked.
  void callsThatFeedEachOther() const {
    if (!canChain(sample_.type)) return;
    const int64_t side = simulated_ ? 32 : 384;
    for (const int64_t each : {side, side - 1}) {
      expectChainedResult(platform_, sample_.type, loaded_, each, simulated_ ? 3 : 41);
    }
  }

  void tooLittleWorkspace() const {
    const Shape shape = dense(37, 11, 2, splitK_).shape;
    const int64_t needed = loaded_.workspaceBytes({shape});
    if (needed == 0) return;
    for (const int64_t bytes : {needed - 1, int64_t{0}}) {
      CHECK_THROWS_WITH(loaded_.run({.shape = shape, .workspaceBytes = bytes}),
                        containing("needs " + std::to_string(needed) + " bytes of workspace"));
    }
  }

 private:
  Case dense(int64_t m, int64_t n, int64_t batch, int64_t k,
             const Inputs& inputs = {.alpha = 2, .beta = -1}) const {
    return denseCase(sample_.type, m, n, batch, k, inputs);
  }

  void expectRight(const Case& subject, Fit fit = Fit::Margins) const {
    INFO(textOf(subject));
    CHECK_NO_FAULT(faultIn(platform_, loaded_, subject, fit));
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
  bool leads_;  // it is its family's first sample
  bool simulated_ = platform_.isSimulated();
  // Enough K tiles for every split, and a remainder.
  int64_t splitK_ = 4 * std::max(sample_.recipe.multiply().tile[2], 8) + 5;
};

using Test = void (Ordeal::*)() const;

const std::vector<Test> kSmall{&Ordeal::zeroScalars, &Ordeal::emptySizes,
                               &Ordeal::operandsThatEndWithTheirMemory,
                               &Ordeal::whatItWasNotTunedFor, &Ordeal::tooLittleWorkspace};
const std::vector<Test> kLarge{&Ordeal::justOffWholeTiles,
                               &Ordeal::alignedC,
                               &Ordeal::hugeStrides,
                               &Ordeal::largestLeadingDimensions,
                               &Ordeal::moreGroupsThanOneGridSideHolds,
                               &Ordeal::moreBatchesThanOneGridSideHolds,
                               &Ordeal::inPlaceManyTimes,
                               &Ordeal::streamsAtOnce,
                               &Ordeal::callsThatFeedEachOther};

void runOn(const Platform& platform, const Family& family,
           const std::vector<std::vector<Test>>& lists = {kSmall, kLarge}, size_t step = 5) {
  std::vector<Sample> all = hardSamples(family, platform.target());
  // A cluster is slow to simulate, and the random samples also have these features.
  if (platform.isSimulated() && !isExhaustive() && family.name != "hopper") {
    std::erase_if(all, [](const Sample& sample) {
      return sample.recipe.reduction() == SplitKReduction::Cluster ||
             sample.recipe.gpu().a.box[0] != 0;
    });
  }
  const std::vector<Sample> samples = thinnedOut(step, all, kByKernel);
  const CompiledKernels kernels = platform.compile(samples);
  // The tiled family has the same scheduler as this one, whose blocks take far longer to simulate.
  const bool hasLeader = isExhaustive() || !platform.usesHostMemory() || &family != &mmaFamily();
  for (const Sample& sample : samples) {
    INFO(textOf(sample));
    std::optional<LoadedRecipe> loaded;
    CHECK_NOTHROW(loaded.emplace(platform.load(sample, kernels)));
    if (!loaded) continue;
    const Ordeal ordeal(platform, sample, *loaded, hasLeader && &sample == samples.data());
    for (const auto& tests : lists) {
      for (const Test test : tests) (ordeal.*test)();
    }
  }
}

void runOnCuda(const Family& family, const std::vector<Test>& tests) {
  if (const auto reason = whyNotOnCuda(family)) SKIP_BECAUSE(*reason);
  runOn(Platform::cuda(), family, {tests});
}

TEST_CASE("hard cases are right for the general family on the CPU", "[general]") {
  runOn(Platform::cpu(describeHost().target.architecture), generalFamily());
}

TEST_CASE("hard cases are right for the blocked family on the CPU", "[blocked]") {
  runOn(Platform::cpu(describeHost().target.architecture), blockedFamily());
}

TEST_CASE("hard cases are right for the tiled family in the simulator", "[tiled]") {
  runOn(Platform::simulator("sm_90"), tiledFamily());
}

TEST_CASE("hard cases are right for the mma family in the simulator", "[mma]") {
  runOn(Platform::simulator("sm_90"), mmaFamily());
}

TEST_CASE("hard cases are right for the hopper family in the simulator", "[hopper]") {
  // The other large cases take minutes.
  runOn(Platform::simulator("sm_90"), hopperFamily(),
        {kSmall, {&Ordeal::justOffWholeTiles, &Ordeal::alignedC}}, 12);
}

TEST_CASE("small hard cases are right for the general family on CUDA",
          "[gpu][general][sanitizer]") {
  runOnCuda(generalFamily(), kSmall);
}

TEST_CASE("small hard cases are right for the tiled family on CUDA", "[gpu][tiled][sanitizer]") {
  runOnCuda(tiledFamily(), kSmall);
}

TEST_CASE("small hard cases are right for the mma family on CUDA", "[gpu][mma][sanitizer]") {
  runOnCuda(mmaFamily(), kSmall);
}

TEST_CASE("small hard cases are right for the hopper family on CUDA", "[gpu][hopper][sanitizer]") {
  runOnCuda(hopperFamily(), kSmall);
}

TEST_CASE("large hard cases are right for the general family on CUDA", "[gpu][general]") {
  runOnCuda(generalFamily(), kLarge);
}

TEST_CASE("large hard cases are right for the tiled family on CUDA", "[gpu][tiled]") {
  runOnCuda(tiledFamily(), kLarge);
}

TEST_CASE("large hard cases are right for the mma family on CUDA", "[gpu][mma]") {
  runOnCuda(mmaFamily(), kLarge);
}

TEST_CASE("large hard cases are right for the hopper family on CUDA", "[gpu][hopper]") {
  runOnCuda(hopperFamily(), kLarge);
}

}  // namespace
}  // namespace gemmtune::test
