#pragma once

#include "gemm/kernel_arguments.h"
#include "gemm/shape.h"

namespace gemmtune {

// One use of a kernel: D = alpha op(A) op(B) + beta C. Pointers are the device's. Where the
// problem type gives batches as arrays of pointers, a, b, c and d point to those arrays.
struct Call {
  Shape shape;
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c = nullptr;
  void* d = nullptr;
  double alpha = 1;
  double beta = 0;
  double alphaImaginary = 0;
  double betaImaginary = 0;
  EpilogueOperands epilogue{};
  void* workspace = nullptr;  // aligned to 256 bytes; it belongs to this call and may be dirty
  int64_t workspaceBytes = 0;
  void* stream = nullptr;
};

}  // namespace gemmtune
