#include "select/tile_schedule.h"

#include <cstdlib>
#include <filesystem>
#include <set>

#include "formats/config/read_config.h"
#include "support/catch.h"
#include "tune/plan/plan.h"

namespace gemmtune::test {
namespace {

constexpr int kUnits = 132;

Recipe recipeWith(GpuSchedule schedule, std::array<int, 2> cluster = {1, 1}) {
  schedule.family = HopperSchedule{.cluster = cluster, .countersPerTile = 2};
  return {.schedule = schedule, .accumulatorBytes = 4, .passes = {{.tile = {64, 32, 16}}}};
}

// A column of whole tiles.
TileSchedule shared(const Recipe& recipe, int64_t tiles, int64_t tilesK) {
  return scheduleTiles(recipe, denseShape({}, 64 * tiles, 32, 1, 16 * tilesK), kUnits);
}

TEST_CASE("no split is left without a K tile, and one split needs no reduction") {
  const Recipe recipe = recipeWith({.splits = 17, .reduction = SplitKReduction::LastArrival});
  CHECK(shared(recipe, 3, 100).blocks == 3 * 17);
  CHECK(shared(recipe, 3, 9).splits == 9);
  for (const int64_t tilesK : {0, 1}) {
    const TileSchedule alone = shared(recipe, 3, tilesK);
    CHECK(alone.reduction == SplitKReduction::None);
    CHECK(alone.blocks == 3);
    CHECK(alone.partialBytes + alone.counters == 0);
  }
}

TEST_CASE("each reduction asks for the workspace that it uses") {
  const auto of = [](SplitKReduction reduction) {
    return scheduleTiles(recipeWith({.splits = 5, .reduction = reduction}),
                         denseShape({}, 65, 7, 3, 999), kUnits);
  };
  constexpr int64_t kCopyBytes = int64_t{68} * 7 * 3 * 4;
  CHECK(of(SplitKReduction::AtomicToD).partialBytes == 0);
  CHECK(of(SplitKReduction::AtomicToWorkspace).partialBytes == kCopyBytes);
  CHECK(of(SplitKReduction::SecondKernel).partialBytes == 5 * kCopyBytes);
  CHECK(of(SplitKReduction::SecondKernel).counters == 0);
  CHECK(of(SplitKReduction::LastArrival).partialBytes == 5 * kCopyBytes);
  CHECK(of(SplitKReduction::LastArrival).counters == 2 * 3 * 2);
  CHECK(of(SplitKReduction::Cluster).partialBytes == 0);
  CHECK(of(SplitKReduction::Cluster).cluster == 5);
}

TEST_CASE("automatic splits fill the device once, and are not short") {
  const Recipe recipe =
      recipeWith({.splits = 132, .splitsToFill = 1, .reduction = SplitKReduction::SecondKernel});
  CHECK(shared(recipe, 10, 1000).splits == 13);
  CHECK(shared(recipe, 67, 1000).splits == 1);
  CHECK(shared(recipe, 500, 1000).splits == 1);
  CHECK(shared(recipe, 10, 12).splits == 3);
}

TEST_CASE("automatic splits can fill the device several times") {
  const Recipe recipe =
      recipeWith({.splits = 132, .splitsToFill = 3, .reduction = SplitKReduction::SecondKernel});
  CHECK(shared(recipe, 40, 1000).splits == 9);
  CHECK(shared(recipe, 132, 1000).splits == 3);
  CHECK(shared(recipe, 1, 1000).splits == 132);
}

TEST_CASE("an adaptive split takes a second kernel for many splits, or few and deep tiles") {
  const auto reduction = [](int splits, int64_t tiles, int64_t tilesK) {
    return shared(
               recipeWith(
                   {.splits = splits, .reduction = SplitKReduction::LastArrival, .adaptive = true}),
               tiles, tilesK)
        .reduction;
  };
  CHECK(reduction(8, 5, 128) == SplitKReduction::LastArrival);
  CHECK(reduction(9, 5, 128) == SplitKReduction::SecondKernel);
  CHECK(reduction(8, 4, 128) == SplitKReduction::SecondKernel);
  CHECK(reduction(8, 4, 127) == SplitKReduction::LastArrival);
}

TEST_CASE("Stream-K deals out all tiles, or the last two waves, and every block gets a K tile") {
  const auto streamed = [](int mode, int64_t tiles, int64_t tilesK) {
    return shared(
        recipeWith({.reduction = SplitKReduction::LastArrival, .streamK = mode, .blocksPerSm = 1}),
        tiles, tilesK);
  };
  CHECK(streamed(1, 400, 10).streamKTiles == 400);
  CHECK(streamed(2, 400, 10).streamKTiles == kUnits + 4);
  CHECK(streamed(3, 400, 10).counters == 2 * (kUnits + 4));
  CHECK(streamed(3, 400, 10).partialBytes == 2 * kUnits * 64 * 32 * 4);
  CHECK(streamed(2, 396, 10).reduction == SplitKReduction::None);
  CHECK(streamed(2, 396, 10).blocks == kUnits);
  CHECK(streamed(2, 5, 10).blocks == 50);
  CHECK(streamed(1, 400, 1).reduction == SplitKReduction::None);
}

TEST_CASE("persistent groups come in whole clusters, and no more than there is work for") {
  CHECK(shared(recipeWith({.blocksPerSm = 2}), 1000, 4).blocks == 2 * kUnits);
  CHECK(shared(recipeWith({.blocksPerSm = 1}, {4, 2}), 1000, 4).blocks == 128);
  const TileSchedule few = shared(recipeWith({.blocksPerSm = 1}, {4, 2}), 9, 4);
  CHECK(few.blocks == 3 * 8);
  CHECK(few.cluster == 8);
  const Recipe clustered =
      recipeWith({.splits = 2, .reduction = SplitKReduction::Cluster, .blocksPerSm = 1});
  CHECK(shared(clustered, 1000, 4).blocks == 2000);
}

TEST_CASE("gsuasb.yaml really uses each algorithm on an H100") {
  const char* folder = std::getenv("GEMMTUNE_REFERENCE");
  if (folder == nullptr || *folder == 0) {
    SKIP_BECAUSE("GEMMTUNE_REFERENCE does not name the reference folder");
  }
  const Config config = readConfig(std::filesystem::path(folder) / "corpus/flagship/gsuasb.yaml");
  const Plan plan = makePlan(config, Target::named("sm_90"));
  CHECK(plan.refusals.empty());
  std::set<std::pair<SplitKReduction, int>> fixed;
  std::set<SplitKReduction> adapted;
  for (const ProblemPlan& problem : plan.problems) {
    for (const GroupPlan& group : problem.groups) {
      for (const size_t position : group.candidates) {
        if (position == problem.general()) continue;
        const Solution& candidate = problem.candidates[position];
        CHECK(candidate.family == "mma");
        for (const Shape& shape : group.group->sizes) {
          const TileSchedule schedule = scheduleTiles(candidate.recipe, shape, kUnits);
          if (candidate.recipe.gpu().adaptive) {
            adapted.insert(schedule.reduction);
          } else {
            fixed.emplace(schedule.reduction, schedule.splits);
          }
        }
      }
    }
  }
  using enum SplitKReduction;
  for (const SplitKReduction reduction : {AtomicToWorkspace, SecondKernel, LastArrival}) {
    for (const int splits : {2, 9, 17}) {
      CAPTURE(reduction, splits);
      CHECK(fixed.contains({reduction, splits}));
    }
  }
  CHECK(adapted == std::set{SecondKernel, LastArrival});
}

}  // namespace
}  // namespace gemmtune::test
