// What the dot family's rules and its proposals share.
#pragma once

#include <cstdint>

#include "gemm/problem_type.h"

namespace gemmtune {

bool suitsDotKernel(const ProblemType& type);

// The dot products, one side of the tile, one vector of the other, and what widening takes.
int64_t dotRegistersFor(const ProblemType& type, int64_t rows, int64_t columns);

}  // namespace gemmtune
