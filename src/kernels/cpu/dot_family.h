// What the dot family's rules and its proposals share.
#pragma once

#include <cstdint>

#include "gemm/device_info.h"
#include "gemm/problem_type.h"

namespace gemmtune {

bool suitsDotKernel(const ProblemType& type);

// Returns whether the target can multiply the type by vdpbf16ps.
bool hasBFloatPairs(const ProblemType& type, const Target& target);

// Counts the registers for the dot products, one side of the tile, one vector of the other, and the
// widening.
int64_t dotRegistersFor(const ProblemType& type, const Target& target, int64_t rows,
                        int64_t columns);

}  // namespace gemmtune
