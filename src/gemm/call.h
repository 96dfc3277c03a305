#pragma once

#include <array>

#include "gemm/kernel_arguments.h"
#include "gemm/shape.h"

namespace gemmtune {

struct CallEpilogue {
  std::array<const void*, kEpilogueOperands.size()> operands{};  // null where an op is left out
  int biasType = 0;     // a position among the problem type's
  bool alongN = false;  // for the vectors that may run along either side
  Activation activation = Activation::None;
  double activationP = 0;
  double activationQ = 0;
  KernelStrides stridesE{};
  GateFunction gate = GateFunction::SwiGlu;
  uint64_t roundingSeed = 0;

  const void*& operator[](Buffer buffer) { return operands[positionInEpilogue(buffer)]; }
  const void* operator[](Buffer buffer) const { return operands[positionInEpilogue(buffer)]; }
};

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
  CallEpilogue epilogue;
  void* workspace = nullptr;  // aligned to 256 bytes; it belongs to this call and may be dirty
  int64_t workspaceBytes = 0;
  void* stream = nullptr;
  GroupOperands groups{};
  int64_t expectedColumns =
      0;  // of a masked group. If not 0, kernels are chosen as if N were this.
  BlockScales blockScalesA{}, blockScalesB{};
};

}  // namespace gemmtune
