// How a GPU's groups share out the tiles of D and the slices of K.
#pragma once

#include "gemm/recipe.h"
#include "gemm/shape.h"

namespace gemmtune {

struct Sharing {
  Meeting meeting = Meeting::None;
  int splits = 1;
  int64_t streamedTiles = 0;
  int64_t groups = 0;
  int cluster = 1;
  int partials = 0;
  int64_t partialLd = 0;
  int64_t partialBytes = 0;
  int64_t counters = 0;
};

// Of all batches. A cluster's tiles count as one.
double tileCountOf(const Recipe& recipe, const Shape& shape);

int64_t sliceCountOf(const Recipe& recipe, int64_t k);

// The shape must not be empty.
Sharing shareOut(const Recipe& recipe, const Shape& shape, int units);

}  // namespace gemmtune
