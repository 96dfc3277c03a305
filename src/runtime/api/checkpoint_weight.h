#pragma once

#include <gemmtune/pack.h>

#include <cstdint>

#include "gemm/shape.h"

namespace gemmtune {

// A 4-bit weight in one of the layouts that checkpoints have. Rows are its outputs.
class CheckpointWeight {
 public:
  // Throws Refusal if the description is invalid. Of the arrays, it reads only g_idx.
  explicit CheckpointWeight(const gemmtune_weight& given);

  // These describe the product that has the weight as A, with dense strides and its experts as the
  // batch.
  const ProblemType& type() const { return type_; }
  const Shape& shape() const { return shape_; }

  // Throws Refusal if the codes or the scales are null.
  void requireArrays() const;

  // Returns the codes from k, a multiple of 8, to k + 7, from the low nibble up. Those past K may
  // be any.
  uint32_t eightCodes(int64_t expert, int64_t row, int64_t k) const;
  uint32_t scaleBits(int64_t expert, int64_t row, int64_t group) const;
  int zeroPoint(int64_t expert, int64_t row, int64_t group) const;

 private:
  bool hasOutputsLast() const { return given_.layout <= GEMMTUNE_AWQ; }
  void readFormat();
  void checkArrays() const;

  gemmtune_weight given_;
  ProblemType type_;
  Shape shape_;
  int64_t groups_ = 0;
  int scaleBytes_ = 0;
};

}  // namespace gemmtune
