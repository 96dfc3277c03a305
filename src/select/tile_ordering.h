// Works out, once per call, what every group would otherwise divide for to find its tile.
#pragma once

#include "gemm/kernel_arguments.h"
#include "gemm/recipe.h"
#include "gemm/shape.h"

namespace gemmtune {

// `value` is from 1 to 2^31 - 1.
Divisor divisorOf(unsigned value);

// The shape must not be empty. All zeros for a recipe that has no grid of tiles, or too large a
// one.
TileOrder tileOrderOf(const Recipe& recipe, const Shape& shape, int splits);

}  // namespace gemmtune
