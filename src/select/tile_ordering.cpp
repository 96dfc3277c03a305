#include "select/tile_ordering.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include "base/rounding.h"
#include "select/sharing.h"

namespace gemmtune {
namespace {

// As in Tensile: no more starting places than the split's slices hold.
int staggerCountOf(const LaunchValues& launch, int64_t slicesPerSplit) {
  int count = std::max(launch.staggerCount, 1);
  while (count > 1 && slicesPerSplit < int64_t{count} * launch.staggerSlices) count /= 2;
  return count;
}

}  // namespace

// Granlund and Montgomery, "Division by invariant integers using multiplication", 1994.
Divisor divisorOf(unsigned value) {
  const unsigned shift = 31 + std::bit_width(value - 1);
  return {value, static_cast<unsigned>(ceilDiv(int64_t{1} << shift, value)), shift};
}

TileOrder tileOrderOf(const Recipe& recipe, const Shape& shape, int splits) {
  const LaunchValues& launch = recipe.launch;
  const Pass& pass = recipe.multiply();
  if (pass.grid != GridRule::Tiles || tileCountOf(recipe, shape) > INT32_MAX) return {};
  const auto tilesM = static_cast<unsigned>(ceilDiv(shape.m, pass.tile[0] * pass.cluster[0]));
  const auto tilesN = static_cast<unsigned>(ceilDiv(shape.n, pass.tile[1] * pass.cluster[1]));
  const auto slices = static_cast<unsigned>(sliceCountOf(recipe, shape.k));
  const bool alongM = launch.tileBand > 0;
  const unsigned across = alongM ? tilesN : tilesM;
  const unsigned width = std::min<unsigned>(std::abs(launch.tileBand), across);
  return {.tilesM = tilesM,
          .tilesN = tilesN,
          .slices = slices,
          .items = tilesM * tilesN * static_cast<unsigned>(shape.batch) * splits,
          .tilesPerBatch = divisorOf(tilesM * tilesN),
          .splits = divisorOf(splits),
          .bandsRunAlongM = alongM,
          .lastBand = (across - 1) / width,
          .tilesPerBand = divisorOf(width * (alongM ? tilesM : tilesN)),
          .bandWidth = divisorOf(width),
          .lastBandWidth = divisorOf((across - 1) % width + 1),
          .staggerCount = divisorOf(staggerCountOf(launch, slices / splits)),
          .staggerSlices = launch.staggerSlices,
          .staggerMapping = launch.staggerMapping};
}

}  // namespace gemmtune
