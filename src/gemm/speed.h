#pragma once

#include "gemm/shape.h"

namespace gemmtune {

// As it is reported: each of an int8x4's four products counts.
inline double gflopsOf(const ProblemType& type, const Shape& shape, double microseconds) {
  return gflopsOf(shape, microseconds) * (type.multiplyA == DataType::I8x4 ? 4 : 1);
}

}  // namespace gemmtune
