// What the host and the probe kernels agree on.
#pragma once

#include "gemm/fill.h"
#include "gemm/kernel_arguments.h"

namespace gemmtune {

// Memory that a kernel must not read or write holds this in every byte. As a number it is NaN.
constexpr unsigned char kPoisonByte = 0xFF;

// A batch of matrices as a probe sees it, transposed or not.
struct MatrixView {
  float* data;
  Index rows, columns, batches;
  Index rowStride, columnStride, batchStride;
};

struct FillArguments {
  MatrixView matrix;
  Index copies, copyStride;
  bool poison;  // instead of the content below
  Fill fill;
  double value;
  unsigned long long seed;
};

// The first fault that a probe reports. It starts as zeros.
struct Finding {
  int count;
  Index row, column, batch;  // a scan gives the byte's offset as the row
  double found, expected;
};

struct ScanArguments {
  const unsigned char* bytes;
  Index count;
  Finding* finding;
};

// sums[batch][column] = the sum over rows of weights[batch][row] matrix[batch][row][column].
struct WeighArguments {
  MatrixView matrix;
  const double* weights;
  Index weightsPerBatch;  // 0 if all batches share them
  double* sums;
};

struct CompareArguments {
  MatrixView a, b, c, d;
  double alpha, beta, tolerance;
  Finding* finding;
};

}  // namespace gemmtune
