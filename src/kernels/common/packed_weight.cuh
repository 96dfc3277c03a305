// A 4-bit weight, in the one layout that every kernel reads: PyTorch's int4pack with 8 inner K
// tiles. A tile of 8 rows and 128 of K is 512 bytes, in which each lane of a warp finds its part
// of eight mma.sync fragments as 16 adjacent bytes.
#pragma once

#include "kernels/common/block_scales.cuh"
#include "kernels/common/operand.cuh"

namespace gemmtune {

template <typename Stored>
constexpr bool kIsPacked = kSame<Stored, Int4> || kSame<Stored, Float4>;

// A's strides count its 4-bit elements.
GEMMTUNE_INLINE const unsigned* packedWords(const void* weight, const KernelStrides& strides,
                                            Index batch) {
  return static_cast<const unsigned*>(weight) + batch * (strides.batch / 8);
}

template <typename Problem>
GEMMTUNE_INLINE const unsigned* wordsOfWeight(const KernelArguments& arguments, Index batch) {
  if constexpr (!Problem::kPointerBatch) return packedWords(arguments.a, arguments.stridesA, batch);
  return reinterpret_cast<const unsigned*>(
      Operand<Problem, typename Problem::A>::matrix(arguments, batch));
}

GEMMTUNE_INLINE constexpr Index packedWordOf(Index row, Index k, Index ld) {
  const Index tile = row / kPackedRows * (ld / kPackedDepth) + k / kPackedDepth;
  const Index lane = row % kPackedRows * 4 + k % 8 / 2;
  return (tile * 32 + lane) * 4 + k % kPackedDepth / 32;
}

// Nibbles are counted from the word's low end.
GEMMTUNE_INLINE constexpr int packedNibbleOf(Index k) {
  return static_cast<int>(k % 32 / 8 + k % 2 * 4);
}

GEMMTUNE_INLINE unsigned packedCodeAt(const unsigned* words, Index row, Index k, Index ld) {
  return words[packedWordOf(row, k, ld)] >> 4 * packedNibbleOf(k) & 15;
}

// Returns the sum rounded to odd, so that narrowing it gives what narrowing the exact sum would.
GEMMTUNE_INLINE float sumRoundedToOdd(float a, float b) {
  const float sum = a + b;
  const float partOfB = sum - a;
  const float error = (a - (sum - partOfB)) + (b - partOfB);
  const unsigned bits = bitCast<unsigned>(sum);
  if (!(error < 0 || error > 0) || bits % 2 == 1) return sum;
  return bitCast<float>((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

// Returns what a code stands for, rounded once. `scale` is from BlocksOfA::scaleAt().
template <typename Stored, typename Multiplied, typename Scale>
GEMMTUNE_INLINE Multiplied dequantized(unsigned code, const Scale* scale) {
  const float factor = widen(scale[0]);
  if constexpr (kSame<Stored, Float4>) {
    // The constant holds E2M1's eight magnitudes, doubled, in a nibble each.
    const float size = 0.5F * static_cast<float>(0xC8643210U >> 4 * (code & 7) & 15);
    return convert<Multiplied>((code < 8 ? size : -size) * factor);
  } else if constexpr (BlocksOfA::kZeroPoint == ZeroPoint::Integer) {
    return convert<Multiplied>((static_cast<float>(code) - widen(scale[1])) * factor);
  } else {
    const float product = (static_cast<float>(code) - 8) * factor;
    if constexpr (BlocksOfA::kZeroPoint == ZeroPoint::None) {
      return convert<Multiplied>(product);
    } else {
      return convert<Multiplied>(sumRoundedToOdd(product, widen(scale[1])));
    }
  }
}

}  // namespace gemmtune
