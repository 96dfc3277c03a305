#include "select/sharing.h"

#include <algorithm>

#include "base/rounding.h"

namespace gemmtune {
namespace {

// Shorter splits spend more on meeting than they save.
constexpr int64_t kLeastSlicesPerSplit = 4;

// The last arrival sums a tile alone, where a second kernel has the whole device for it.
bool suitsSecondKernel(int64_t tiles, int64_t k, int splits) {
  return splits > 8 || (tiles <= 4 && k >= 2048);
}

// Modes 2 and 3 stream the last, part-empty round of tiles together with one full round.
int64_t streamedTilesOf(int mode, int64_t tiles, int64_t clusters) {
  if (mode == 1 || tiles < clusters) return tiles;
  return tiles % clusters == 0 ? 0 : clusters + tiles % clusters;
}

}  // namespace

double tileCountOf(const Recipe& recipe, const Shape& shape) {
  const Pass& pass = recipe.multiply();
  return static_cast<double>(ceilDiv(shape.m, pass.tile[0] * pass.cluster[0])) *
         static_cast<double>(ceilDiv(shape.n, pass.tile[1] * pass.cluster[1])) *
         static_cast<double>(shape.batch);
}

int64_t sliceCountOf(const Recipe& recipe, int64_t k) {
  return ceilDiv(k, recipe.multiply().tile[2]);
}

Sharing shareOut(const Recipe& recipe, const Shape& shape, int units) {
  const LaunchValues& launch = recipe.launch;
  const Pass& pass = recipe.multiply();
  const int members = pass.cluster[0] * pass.cluster[1];
  const auto tiles = static_cast<int64_t>(tileCountOf(recipe, shape));
  const int64_t slices = sliceCountOf(recipe, shape.k);
  const int64_t resident = std::max(units * std::max(launch.groupsPerUnit, 1) / members, 1);

  Sharing sharing;
  const int64_t most = launch.splitsToFill > 0 ? std::min(resident * launch.splitsToFill / tiles,
                                                          slices / kLeastSlicesPerSplit)
                                               : slices;
  sharing.splits = static_cast<int>(std::clamp<int64_t>(most, 1, launch.splits));
  int64_t clusters = tiles * sharing.splits;
  if (launch.streamK != 0 && slices > 1) {
    clusters = std::min(resident, tiles * slices);
    sharing.streamedTiles = streamedTilesOf(launch.streamK, tiles, clusters);
  } else if (launch.groupsPerUnit > 0 && launch.meeting != Meeting::Cluster) {
    clusters = std::min(resident, clusters);
  }
  sharing.groups = clusters * members;
  sharing.cluster = launch.meeting == Meeting::Cluster ? sharing.splits : members;
  if (sharing.splits == 1 && sharing.streamedTiles == 0) return sharing;

  sharing.meeting = launch.adaptive && suitsSecondKernel(tiles, shape.k, sharing.splits)
                        ? Meeting::SecondKernel
                        : launch.meeting;
  const int elementBytes = recipe.workspace.elementBytes;
  if (sharing.meeting == Meeting::LastArrival) {
    sharing.counters =
        (launch.streamK != 0 ? sharing.streamedTiles : tiles) * recipe.workspace.countersPerTile;
  }
  if (sharing.meeting == Meeting::LastArrival && launch.streamK != 0) {
    // A group shares its first tile and its last one, at most.
    sharing.partialBytes = 2 * sharing.groups * pass.tile[0] * pass.tile[1] * elementBytes;
  } else if (sharing.meeting != Meeting::AddToD && sharing.meeting != Meeting::Cluster) {
    sharing.partials = sharing.meeting == Meeting::AddInWorkspace ? 1 : sharing.splits;
    sharing.partialLd = roundUp(shape.m, kPartialColumnBytes / elementBytes);
    sharing.partialBytes =
        sharing.partials * shape.batch * shape.n * sharing.partialLd * elementBytes;
  }
  return sharing;
}

}  // namespace gemmtune
