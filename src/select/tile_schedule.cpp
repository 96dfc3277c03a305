#include "select/tile_schedule.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include "base/rounding.h"

namespace gemmtune {
namespace {

// A shorter split spends more on its reduction than it saves.
constexpr int64_t kLeastTilesPerSplit = 4;
// Most of a masked call's slots may be empty, so its blocks loop. These are whole waves of them,
// for any usual number that is resident.
constexpr int kMaskedBlocksPerSm = 12;

// The last arrival sums a tile alone, where a second kernel has the whole device for it.
bool suitsSecondKernel(int64_t tiles, int64_t k, int splits) {
  return splits > 8 || (tiles <= 4 && k >= 2048);
}

// Stream-K's modes 2 and 3 take the last, partial wave of tiles together with one full wave.
int64_t streamKTilesOf(int mode, int64_t tiles, int64_t clusters) {
  if (mode == 1 || tiles < clusters) return tiles;
  return tiles % clusters == 0 ? 0 : clusters + tiles % clusters;
}

// As in Tensile, there are no more starting points than fit in a split's K tiles.
int staggerCountOf(const GpuSchedule& launch, int64_t tilesPerSplit) {
  int count = std::max(launch.staggerCount, 1);
  while (count > 1 && tilesPerSplit < int64_t{count} * launch.staggerStride) count /= 2;
  return count;
}

}  // namespace

double tileCountOf(const Recipe& recipe, const Shape& shape) {
  const Pass& pass = recipe.multiply();
  return static_cast<double>(ceilDiv(shape.m, pass.tile[0] * recipe.gpu().cluster()[0])) *
         static_cast<double>(ceilDiv(shape.n, pass.tile[1] * recipe.gpu().cluster()[1])) *
         static_cast<double>(shape.batch);
}

Shape slotsOf(const Recipe& recipe, const Shape& shape) {
  const GpuSchedule& launch = recipe.gpu();
  if (launch.slots == Grouping::None) return shape;
  const bool alongM = launch.slots == Grouping::RaggedM;
  const int64_t tile = recipe.multiply().tile[alongM ? 0 : 1];
  Shape covered = shape;
  int64_t& side = alongM ? covered.m : covered.n;
  if (launch.slots == Grouping::Masked) {
    side = roundUp(side, tile) * shape.batch;
  } else {
    // A group that is not empty may leave part of its first tile unused, and part of its last.
    const int64_t unused = (launch.slotAlignment - 1) + (tile - 1);
    side = (side + std::min(shape.batch, side) * unused) / tile * tile;
  }
  covered.batch = std::min<int64_t>(shape.batch, 1);
  return covered;
}

int64_t tilesKOf(const Recipe& recipe, int64_t k) { return ceilDiv(k, recipe.multiply().tile[2]); }

TileSchedule scheduleTiles(const Recipe& recipe, const Shape& shape, int units) {
  const GpuSchedule& launch = recipe.gpu();
  const Pass& pass = recipe.multiply();
  const int clusterSize = launch.clusterSize();
  const auto tiles = static_cast<int64_t>(tileCountOf(recipe, shape));
  const int64_t tilesK = tilesKOf(recipe, shape.k);
  const int64_t resident = std::max(units * std::max(launch.blocksPerSm, 1) / clusterSize, 1);

  TileSchedule schedule;
  const int64_t most = launch.splitsToFill > 0 ? std::min(resident * launch.splitsToFill / tiles,
                                                          tilesK / kLeastTilesPerSplit)
                                               : tilesK;
  schedule.splits = static_cast<int>(std::clamp<int64_t>(most, 1, launch.splits));
  int64_t clusters = tiles * schedule.splits;
  if (launch.streamK != 0 && tilesK > 1) {
    clusters = std::min(resident, tiles * tilesK);
    schedule.streamKTiles = streamKTilesOf(launch.streamK, tiles, clusters);
  } else if (launch.blocksPerSm > 0 && launch.reduction != SplitKReduction::Cluster) {
    clusters = std::min(resident, clusters);
  } else if (launch.slots == Grouping::Masked) {
    clusters = std::min(clusters, roundUp(int64_t{units} * kMaskedBlocksPerSm, schedule.splits));
  }
  schedule.blocks = clusters * clusterSize;
  schedule.cluster = launch.reduction == SplitKReduction::Cluster ? schedule.splits : clusterSize;
  if (schedule.splits == 1 && schedule.streamKTiles == 0) return schedule;

  schedule.reduction = launch.adaptive && suitsSecondKernel(tiles, shape.k, schedule.splits)
                           ? SplitKReduction::SecondKernel
                           : launch.reduction;
  const int elementBytes = recipe.accumulatorBytes;
  if (schedule.reduction == SplitKReduction::LastArrival) {
    const int perTile = launch.hopper() ? launch.hopper()->countersPerTile : 1;
    schedule.counters = (launch.streamK != 0 ? schedule.streamKTiles : tiles) * perTile;
  }
  if (schedule.reduction == SplitKReduction::LastArrival && launch.streamK != 0) {
    // Under Stream-K a block shares at most two tiles with others: its first and its last.
    schedule.partialBytes = 2 * schedule.blocks * pass.tile[0] * pass.tile[1] * elementBytes;
  } else if (schedule.reduction != SplitKReduction::AtomicToD &&
             schedule.reduction != SplitKReduction::Cluster) {
    schedule.partials =
        schedule.reduction == SplitKReduction::AtomicToWorkspace ? 1 : schedule.splits;
    schedule.partialLd = roundUp(shape.m, kPartialColumnBytes / elementBytes);
    schedule.partialBytes =
        schedule.partials * shape.batch * shape.n * schedule.partialLd * elementBytes;
  }
  return schedule;
}

// This follows Granlund and Montgomery, "Division by invariant integers using multiplication",
// 1994.
Divisor divisorOf(unsigned value) {
  const unsigned shift = 31 + std::bit_width(value - 1);
  return {value, static_cast<unsigned>(ceilDiv(int64_t{1} << shift, value)), shift};
}

TileOrder tileOrderOf(const Recipe& recipe, const Shape& shape, int splits) {
  const GpuSchedule& launch = recipe.gpu();
  const Pass& pass = recipe.multiply();
  if (pass.grid != GridRule::Tiles || tileCountOf(recipe, shape) > INT32_MAX) return {};
  const auto tilesM =
      static_cast<unsigned>(ceilDiv(shape.m, pass.tile[0] * recipe.gpu().cluster()[0]));
  const auto tilesN =
      static_cast<unsigned>(ceilDiv(shape.n, pass.tile[1] * recipe.gpu().cluster()[1]));
  const auto tilesK = static_cast<unsigned>(tilesKOf(recipe, shape.k));
  const bool alongM = launch.rasterGroupSize > 0;
  const unsigned across = alongM ? tilesN : tilesM;
  const unsigned width = std::min<unsigned>(std::abs(launch.rasterGroupSize), across);
  return {.tilesM = tilesM,
          .tilesN = tilesN,
          .tilesK = tilesK,
          .items = tilesM * tilesN * static_cast<unsigned>(shape.batch) * splits,
          .tilesPerBatch = divisorOf(tilesM * tilesN),
          .splits = divisorOf(splits),
          .groupsRunAlongM = alongM,
          .lastGroup = (across - 1) / width,
          .tilesPerGroup = divisorOf(width * (alongM ? tilesM : tilesN)),
          .groupSize = divisorOf(width),
          .lastGroupSize = divisorOf((across - 1) % width + 1),
          .staggerCount = divisorOf(staggerCountOf(launch, tilesK / splits))};
}

}  // namespace gemmtune
