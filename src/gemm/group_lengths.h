// What can be expected of groups' lengths, which only the device knows.
#pragma once

#include "gemm/shape.h"

namespace gemmtune {

// Under a skewed routing, a group's odds fall with its rank to this power. The busiest of 128
// groups then gets an eighth, which is all that a router of 8 can give it.
constexpr double kZipfExponent = 0.8;

// Counts the tiles of this width that cover N in all the batches or groups. Where groups divide or
// mask N, it is the mean over even and skewed routings.
double expectedTilesAlongN(const ProblemType& type, const Shape& shape, int64_t width);

}  // namespace gemmtune
