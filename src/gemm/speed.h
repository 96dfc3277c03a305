#pragma once

#include "gemm/shape.h"

namespace gemmtune {

// As it is reported: each of an int8x4's four products counts.
inline double gflopsOf(const ProblemType& type, const Shape& shape, double microseconds) {
  return flopsOf(type, shape) / microseconds / 1000 * (type.a.multiplied == DataType::I8x4 ? 4 : 1);
}

// The peers have no such type, and multiply it as plain fp32.
inline bool differsFromPeers(const ProblemType& type) {
  return type.a.multiplied == DataType::TF32x3;
}

// What follows a ratio to a peer, wherever one is shown.
inline const char* ratioLabel(bool differs) { return differs ? " (different arithmetic)" : ""; }

}  // namespace gemmtune
