// A prepacked weight, in the one layout that every kernel reads. It is cut into strips of 32 rows.
// A strip is step after step along K, and a step has a word for each row: a pair of bf16, four
// int8, or one element of another type. Zeros pad both sides.
#pragma once

#include "kernels/common/numbers.cuh"

#ifndef GEMMTUNE_PREPACKED
#define GEMMTUNE_PREPACKED 0
#endif

namespace gemmtune {

constexpr bool kIsPrepacked = GEMMTUNE_PREPACKED != 0;

// This many elements along K share one 4-byte word of a strip, for the dot-product instructions.
template <typename Stored>
constexpr int kStripDepth = kSame<Stored, BFloat16> ? 2
                            : kSame<Stored, Int8>   ? 4
                                                    : 1;

// One batch of a prepacked weight.
template <typename Stored>
class Strips {
  static constexpr int kDepth = kStripDepth<Stored>;
  static constexpr Index kLine = kStripLineBytes / sizeof(Stored);

 public:
  GEMMTUNE_INLINE Strips(const KernelArguments& arguments, Index batch)
      : stride_(ceilDiv(arguments.k, kLine) * kLine * kStripRows),
        first_(static_cast<const Stored*>(arguments.a) + kPrepackedHeaderBytes / sizeof(Stored)) {
    if (arguments.stridesA.batch != 0) {
      first_ += batch * ceilDiv<Index>(arguments.m, kStripRows) * stride_;
    }
  }

  // Returns the distance between two strips, in elements.
  GEMMTUNE_INLINE Index stride() const { return stride_; }

  GEMMTUNE_INLINE const Stored* at(Index row, Index k) const {
    return first_ + row / kStripRows * stride_ +
           (k / kDepth * kStripRows + row % kStripRows) * kDepth + k % kDepth;
  }

 private:
  Index stride_;
  const Stored* first_;
};

}  // namespace gemmtune
