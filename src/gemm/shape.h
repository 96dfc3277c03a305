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
// M x K and op(B) is K x N. Under a gate, D and C have M / 2 rows. The side that groups divide is
// that of them all, and the matrices that have that side are single, with a batch stride of 0.
struct Shape {
  int64_t m = 0;
  int64_t n = 0;
  int64_t batch = 1;
  int64_t k = 0;
  Strides a, b, c, d;

  auto operator<=>(const Shape&) const = default;
};

// One operand as it lies in memory, before any transpose. A packed weight includes its padding,
// and has an order of its own within each kPackedRows columns.
struct MatrixLayout {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t batches = 0;
  Strides strides;
  int elementBits = 0;
  bool isDivided = false;  // among groups

  // Returns the smallest batch stride for this leading dimension. It saturates instead of
  // overflowing.
  int64_t denseBatchStride() const;
  int64_t bytesOf(int64_t elements) const { return elements * elementBits / 8; }
  int64_t elementsIn(int64_t bytes) const { return bytes * 8 / elementBits; }
  // Returns the bytes from the first element to the end of the last, as a float since they can
  // exceed 2^64.
  long double spanBytes() const;
  // Returns whether two elements may share an address, which an output cannot allow.
  bool overlaps() const;
};

enum class Operand { A, B, C, D };

MatrixLayout layoutOf(Operand operand, const ProblemType& type, const Shape& shape);

// Returns the shape with the smallest valid leading dimensions and batch strides.
Shape denseShape(const ProblemType& type, int64_t m, int64_t n, int64_t batch, int64_t k);

// The scales of an operand's blocks, in the layout that a packed weight must have, and otherwise in
// cuBLASLt's.
struct ScaleLayout {
  int64_t rows = 0, depth = 0;  // in blocks, without padding
  BlockScales strides{};        // with no data
  int64_t batches = 0;
  int64_t elements = 0;  // of one batch, with padding
};

// The operand must be A or B, and have block scales.
ScaleLayout scaleLayoutOf(Operand operand, const ProblemType& type, const Shape& shape);

// Returns the batch of equal products that a grouped GEMM is like under even routing: the groups
// that are not empty, at their mean length. Any other shape is itself.
Shape typicalBatchOf(const ProblemType& type, const Shape& shape);

// Returns what a call reads or writes of an operand and its block scales, under even routing.
double bytesTouched(Operand operand, const ProblemType& type, const Shape& shape);

// Counts every product of the batch at these sizes, which overstates ragged groups.
double flopsOf(const Shape& shape);
double flopsOf(const ProblemType& type, const Shape& shape);

inline double gflopsOf(const Shape& shape, double microseconds) {
  return flopsOf(shape) / microseconds / 1000;
}

// Returns "M x N x K", with the batch if there is more than one.
std::string describe(const Shape& shape);

}  // namespace gemmtune
