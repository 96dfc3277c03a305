// cuBLAS's numbers are written out, so that the shim builds without its headers. The tests use
// the headers.
#pragma once

#include "runtime/gpu_shim/arithmetic.h"

namespace gemmtune {

inline constexpr int kCublasPlain = 0;
inline constexpr int kCublasCompute32F = 68;

// Translates a cublasComputeType_t.
Compute computeOfCublas(int computeType);

// Returns the arithmetic of a call that asks for `usual` on a handle with this cublasMath_t.
Compute underMathMode(Compute usual, int mathMode);

}  // namespace gemmtune
