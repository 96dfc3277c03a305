#pragma once

#include <cstdint>

#include "gemm/recipe.h"
#include "gemm/shape.h"

namespace gemmtune {

// With less work than this, handing it to another thread costs more than it saves.
inline constexpr double kLeastFlopsPerThread = 1 << 17;

// How a product is cut up for CPU threads. No task waits for another.
struct CpuTasks : CpuBlocking {
  int64_t parts = 0;  // of D, in all batches; if tasks walk the groups, of M
  int splits = 1;     // tasks that share the K of each
};

// The shape must not be empty.
CpuTasks planCpuTasks(const Recipe& recipe, const Shape& shape, int units);

// Returns the strides in bytes of an operand that all threads share. `side` is 0 for A and 1 for B.
KernelStrides sharedStridesOf(const Recipe& recipe, const Shape& shape, const CpuTasks& tasks,
                              size_t side);

}  // namespace gemmtune
