// The simulator runs Hopper's kernels, and tells when one is wrong.
#include "kernels/hard_samples.h"
#include "support/catch.h"
#include "support/problem_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

int plantedFlaw = 0;

// It goes before a kernel, and changes what one of its instructions does. All the flaws share one
// compilation.
constexpr const char* kFlaws = R"(
extern "C" int gemmtune_simulate_flaw();
namespace gemmtune {
inline bool has(int flaw) { return gemmtune_simulate_flaw() == flaw; }
template <int Pending>
void flawedWgmmaWait() {
  if (Pending == 0 && has(2)) return;
  Pending > 0 && has(1) ? wgmmaWait<Pending + 1>() : wgmmaWait<Pending>();
}
template <int Pending>
void flawedStoreWait() { has(5) ? tmaStoreWaitRead<Pending + 1>() : tmaStoreWaitRead<Pending>(); }
template <int Threads>
void flawedBarrier(int barrier) { if (!has(6)) namedBarrierSync<Threads>(barrier); }
struct FlawedMbarrier : Mbarrier {
  void arriveExpectTx(int bytes) const { Mbarrier::arriveExpectTx(bytes + 16 * (has(3) - has(4))); }
  void arriveRemote(int rank) const { Mbarrier::arriveRemote(has(9) ? rank + 1 : rank); }
};
}
#define wgmmaWait flawedWgmmaWait
#define tmaStoreWaitRead flawedStoreWait
#define namedBarrierSync flawedBarrier
#define Mbarrier FlawedMbarrier
#define wgmmaFence() (has(7) ? void() : wgmmaFence())
#define tmaLoad(to, ...) tmaLoad((to) + (has(8) << 18), __VA_ARGS__)
)";

TEST_CASE("the simulator finds flaws that are planted in a Hopper kernel", "[hopper]") {
  using enum DataType;
  const Platform platform = Platform::simulator("sm_90");
  const ProblemType type = typeOf(BF16, BF16, F32);
  Sample sample = sampleOf(hopperFamily(),
                           {{"WarpGroupTile", IntList{64, 256}},
                            {"WarpGroups", IntList{2, 1}},
                            {"Cluster", IntList{2, 1}}},
                           type, platform.target());
  sample.units = 2;
  for (Pass& pass : sample.recipe.passes) {
    if (&pass == &sample.recipe.multiply()) pass.kernel.insert(0, kFlaws);
  }
  const LoadedRecipe loaded = platform.load(sample, platform.compile({sample}));
  const auto faultWith = [&](int flaw) {
    plantedFlaw = flaw;
    return faultIn(platform, loaded, denseCase(type, 256, 256, 1, 512, {.beta = 0}), Fit::Margins);
  };
  CHECK_NO_FAULT(faultWith(0));
  // A stage is released before its wgmmas end, and then the last ones are never waited for.
  CHECK_THAT(faultWith(1), containing("shared memory changed while a wgmma read it"));
  CHECK_THAT(faultWith(2), containing("ended with wgmmas in flight"));
  // The producer expects too many bytes, and then too few.
  CHECK_THAT(faultWith(3), containing("deadlock") && containing("0 arrivals and 16 bytes"));
  CHECK_THAT(faultWith(4), containing("more bytes come than the mbarrier"));
  // A staged slot is reused without the wait for its store, and then without the barrier after it.
  CHECK_THAT(faultWith(5), containing("shared memory changed while a TMA store read it"));
  CHECK_THAT(faultWith(6), containing("are wrong"));
  CHECK_THAT(faultWith(7), containing("lacks its wgmma.fence"));
  CHECK_THAT(faultWith(8), containing("a TMA load outside shared memory"));
  CHECK_THAT(faultWith(9), containing("an arrival at rank 2, in a cluster of 2"));
  CHECK_NO_FAULT(faultWith(0));
}

}  // namespace
}  // namespace gemmtune::test

extern "C" int gemmtune_simulate_flaw() { return gemmtune::test::plantedFlaw; }
