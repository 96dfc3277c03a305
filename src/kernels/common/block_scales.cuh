// Where the scale of an element's block lies.
#pragma once

#include "kernels/common/numbers.cuh"

#ifndef GEMMTUNE_BLOCKS_OF_A
#define GEMMTUNE_BLOCKS_OF_A float, 0, kAllOfK, ZeroPoint::None
#endif
#ifndef GEMMTUNE_BLOCKS_OF_B
#define GEMMTUNE_BLOCKS_OF_B float, 0, kAllOfK, ZeroPoint::None
#endif

namespace gemmtune {

// A block has `Rows` along M or N, which is 0 if the operand has no block scales. Unless they have
// strides of their own, scales that are bytes lie four along K to a word.
template <typename ScaleType, int Rows, Index Depth, ZeroPoint Zero,
          int AdjacentAlongK = sizeof(ScaleType) == 1 ? 4 : 1>
struct Blocks {
  using Scale = ScaleType;
  static constexpr bool kExist = Rows != 0;
  static constexpr int kRows = kExist ? Rows : 1;
  static constexpr Index kBlockDepth = Depth;
  static constexpr ZeroPoint kZeroPoint = Zero;
  static constexpr int kAdjacentAlongK = AdjacentAlongK;

  // `row` and `k` count elements from the start of the whole matrix. A zero point follows its
  // scale.
  static GEMMTUNE_INLINE const Scale* scaleAt(const BlockScales& scales, Index row, Index k,
                                              Index batch) {
    return static_cast<const Scale*>(scales.data) + offsetOf(scales, row, k, batch);
  }

  static GEMMTUNE_INLINE Index offsetOf(const BlockScales& scales, Index row, Index k,
                                        Index batch) {
    const Index block = k / Depth;
    return batch * scales.batchStride + row / kRows * scales.rowStride +
           block / kAdjacentAlongK * scales.depthStride + block % kAdjacentAlongK;
  }
};

using BlocksOfA = Blocks<GEMMTUNE_BLOCKS_OF_A>;
using BlocksOfB = Blocks<GEMMTUNE_BLOCKS_OF_B>;
template <bool IsA>
using BlocksOf = Conditional<IsA, BlocksOfA, BlocksOfB>;

// Config has a layout only for an operand that has scales.
template <typename Config, bool IsA>
struct ScaleLayoutOf : Config::ScalesB {};
template <typename Config>
struct ScaleLayoutOf<Config, true> : Config::ScalesA {};

}  // namespace gemmtune
