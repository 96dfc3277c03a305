// Shuffles whose pattern is a constant, and the transposition of a square of words in registers.
#pragma once

#include "kernels/cpu/vector_products.hpp"

namespace gemmtune {

// Lane i is lane `placeOf(i)` of the two vectors side by side. Their lanes are integers.
template <typename Vec, typename PlaceOf>
GEMMTUNE_INLINE Vec shuffled(Vec a, Vec b, const PlaceOf& placeOf) {
  constexpr int kLanes = sizeof(Vec) / sizeof a[0];
  Vec lanes = {};
#if defined(__clang__)
  GEMMTUNE_UNROLL
  for (int i = 0; i < kLanes; ++i) lanes[i] = (placeOf(i) < kLanes ? a : b)[placeOf(i) % kLanes];
  return lanes;
#else
  GEMMTUNE_UNROLL
  for (int i = 0; i < kLanes; ++i) lanes[i] = placeOf(i);
  return __builtin_shuffle(a, b, lanes);
#endif
}

// Takes lanes from the two in turn, from the lower or the upper half of each 16 bytes. That is one
// instruction on every vector unit.
template <int Half, typename Vec>
GEMMTUNE_INLINE Vec zipped(Vec a, Vec b) {
  constexpr int kLanes = sizeof(Vec) / sizeof a[0];
  constexpr int kGroup = 16 / sizeof a[0];
  return shuffled(a, b, [](int i) {
    return i % 2 * kLanes + i / kGroup * kGroup + Half * kGroup / 2 + i % kGroup / 2;
  });
}

// The lanes have 32 bits, and a word has one or more of them. Squares of `Side` words are already
// transposed, and each round swaps the two that lie off the diagonal of a square twice as large.
template <int Side = 1, typename Vec, int Words>
GEMMTUNE_INLINE void transposeSquare(Vec (&rows)[Words]) {
  constexpr int kLanes = sizeof(Vec) / sizeof(unsigned);
  constexpr int kRun = Side * kLanes / Words;
  if constexpr (kRun == 1) {
    GEMMTUNE_UNROLL
    for (int round = 0; round < Words / 2; ++round) {
      Vec* const four = rows + round / 2 * 4;
      const Vec a = four[0], b = four[1], c = four[2], d = four[3];
      four[0] = zipped<0>(a, c);
      four[1] = zipped<1>(a, c);
      four[2] = zipped<0>(b, d);
      four[3] = zipped<1>(b, d);
    }
    transposeSquare<4>(rows);
  } else if constexpr (Side < Words) {
    GEMMTUNE_UNROLL
    for (int pair = 0; pair < Words / 2; ++pair) {
      Vec* const first = rows + pair / Side * 2 * Side + pair % Side;
      const Vec a = first[0], b = first[Side];
      first[0] = shuffled(a, b, [](int i) { return i & kRun ? kLanes + i - kRun : i; });
      first[Side] = shuffled(a, b, [](int i) { return i & kRun ? kLanes + i : i + kRun; });
    }
    transposeSquare<2 * Side>(rows);
  }
}

}  // namespace gemmtune
