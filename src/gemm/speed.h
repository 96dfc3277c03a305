#pragma once

#include "gemm/shape.h"

namespace gemmtune {

// Returns the speed that is reported, in which each of an int8x4's four products counts.
inline double gflopsOf(const ProblemType& type, const Shape& shape, double microseconds) {
  return flopsOf(type, shape) / microseconds / 1000 * (type.a.multiplied == DataType::I8x4 ? 4 : 1);
}

// The vendors' libraries have no such type, and multiply it as plain fp32.
inline bool differsFromPeers(const ProblemType& type) {
  return type.a.multiplied == DataType::TF32x3;
}

// Returns what follows a ratio to a peer, wherever one is shown.
inline const char* ratioLabel(bool differs) { return differs ? " (different arithmetic)" : ""; }

}  // namespace gemmtune
