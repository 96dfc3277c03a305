#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "gemm/problem_type.h"

namespace gemmtune {

// Distances in elements between neighbouring rows, columns and batches of a matrix as stored.
struct Strides {
  int64_t element = 1;
  int64_t ld = 0;
  int64_t batch = 0;

  auto operator<=>(const Strides&) const = default;
};

// The sizes and strides of one product. Matrices are column-major: D and C are M x N, op(A) is
// M x K and op(B) is K x N.
struct Shape {
  int64_t m = 0;
  int64_t n = 0;
  int64_t batch = 1;
  int64_t k = 0;
  Strides a, b, c, d;

  auto operator<=>(const Shape&) const = default;
};

// One operand as it lies in memory, before any transpose.
struct MatrixLayout {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t batches = 0;
  Strides strides;
  int elementBits = 0;

  int64_t bytesOf(int64_t elements) const { return elements * elementBits / 8; }
  int64_t elementsIn(int64_t bytes) const { return bytes * 8 / elementBits; }
  // From the first element to the end of the last. A real number, since it can pass 2^64.
  long double spanBytes() const;
  // Whether two elements may share an address, which an output cannot allow.
  bool overlaps() const;
};

enum class Operand { A, B, C, D };

MatrixLayout layoutOf(Operand operand, const ProblemType& type, const Shape& shape);

// With the least leading dimensions and batch strides that fit.
Shape denseShape(const ProblemType& type, int64_t m, int64_t n, int64_t batch, int64_t k);

double flopsOf(const Shape& shape);

inline double gflopsOf(const Shape& shape, double microseconds) {
  return flopsOf(shape) / microseconds / 1000;
}

// "M x N x K", with the batch if there is more than one.
std::string describe(const Shape& shape);

}  // namespace gemmtune
