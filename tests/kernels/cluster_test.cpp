// The workgroups of a cluster end in any order.
#include "kernels/hard_samples.h"
#include "support/catch.h"
#include "support/problem_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

// With one K tile per tile and stores that back up, an arrival at another workgroup's barrier is
// still on its way when that one has stored its last tile. It must not have ended by then.
TEST_CASE("no workgroup ends before its cluster's last arrival at its barriers", "[gpu][hopper]") {
  if (const auto reason = whyNotOnCuda(hopperFamily())) SKIP_BECAUSE(*reason);
  using enum DataType;
  const Platform platform = Platform::cuda();
  ProblemType type = typeOf(BF16, BF16, F32);
  type.a.transposed = true;
  const Sample sample = sampleOf(hopperFamily(),
                                 {{"WarpGroupTile", IntList{112, 64}},
                                  {"WarpGroups", IntList{2, 1}},
                                  {"Cluster", IntList{1, 2}},
                                  {"WorkGroupMapping", -8},
                                  {"OverlapLaunch", 0}},
                                 type, platform.target());
  const LoadedRecipe loaded = platform.load(sample, platform.compile({sample}));
  Trial trial(platform, loaded, denseCase(type, 2000, 3680, 1, 16, {}), Fit::Margins);
  for (int launch = 0; launch < 100'000; ++launch) trial.run();
  CHECK_NO_FAULT(trial.fault());
}

}  // namespace
}  // namespace gemmtune::test
