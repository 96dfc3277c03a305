// Whether a kernel can read a matrix where it lies, and how it is described to TMA.
#pragma once

#include "gemm/grid.h"
#include "gemm/recipe.h"

namespace gemmtune {

// `rows` is M for A and D, and N for B. `depth` is K, and N for D.
struct PlacedMatrix {
  const void* address;
  KernelStrides strides;
  int64_t rows, depth, batches;
  bool byPointers = false;  // Each batch has its own pointer, and there is no batch stride.
};

inline PlacedMatrix placedA(const KernelArguments& arguments) {
  return {arguments.a, arguments.stridesA, arguments.m, arguments.k, arguments.batch};
}

inline PlacedMatrix placedB(const KernelArguments& arguments) {
  return {arguments.b, arguments.stridesB, arguments.n, arguments.k, arguments.batch};
}

inline PlacedMatrix placedD(const KernelArguments& arguments) {
  return {arguments.d, arguments.stridesD, arguments.m, arguments.n, arguments.batch};
}

bool isAligned(const MatrixAccess& access, const PlacedMatrix& matrix);

struct Repacked {
  KernelStrides strides{};
  int64_t bytes = 0;  // 0 if the matrix is used where it lies
};

Repacked repackingOf(const MatrixAccess& access, const PlacedMatrix& matrix);
std::array<Repacked, 2> repackingOf(const GpuSchedule& schedule, PlacedMatrix a, PlacedMatrix b);

// The matrix must be aligned. One that all batches share is mapped as a single batch.
TensorMap mapOf(const MatrixAccess& access, const PlacedMatrix& matrix, int tileK);

}  // namespace gemmtune
