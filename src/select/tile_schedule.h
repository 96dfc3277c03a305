// The host's half of the tile scheduler: how a GPU's blocks divide the tiles of D and their K
// tiles.
#pragma once

#include "gemm/recipe.h"
#include "gemm/shape.h"

namespace gemmtune {

struct TileSchedule {
  SplitKReduction reduction = SplitKReduction::None;
  int splits = 1;
  int64_t streamKTiles = 0;
  int64_t blocks = 0;
  int cluster = 1;
  int partials = 0;
  int64_t partialLd = 0;
  int64_t partialBytes = 0;
  int64_t counters = 0;
};

// Counts the tiles of all batches. A cluster's tiles count as one.
double tileCountOf(const Recipe& recipe, const Shape& shape);

// Returns the sizes of one product that covers the grid's slots for groups, whatever the groups'
// lengths are. A recipe without slots gets the shape itself.
Shape slotsOf(const Recipe& recipe, const Shape& shape);

int64_t tilesKOf(const Recipe& recipe, int64_t k);

// The shape must not be empty.
TileSchedule scheduleTiles(const Recipe& recipe, const Shape& shape, int units);

// `value` is from 1 to 2^31 - 1.
Divisor divisorOf(unsigned value);

// Works out, once per call, the divisors that every block needs to find its tile. The shape must
// not be empty. It returns all zeros for a recipe that has no grid of tiles, or too large a one.
// The stagger's stride and mapping are left to the rows of GpuSchedule.
TileOrder tileOrderOf(const Recipe& recipe, const Shape& shape, int splits);

}  // namespace gemmtune
