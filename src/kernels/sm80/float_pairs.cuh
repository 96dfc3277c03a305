// Arithmetic on the two 16-bit floats that a register holds.
#pragma once

#include "kernels/common/numbers.cuh"

namespace gemmtune {

// The simulator has its own versions of the instructions.
#ifndef GEMMTUNE_SIMULATED

// Gives a b + c in each half, rounded once. It keeps denormals.
template <typename T>
GEMMTUNE_INLINE unsigned fmaPair(unsigned a, unsigned b, unsigned c) {
  if constexpr (kSame<T, Half>) {
    asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  } else {
    asm("fma.rn.bf16x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  }
  return c;
}

// Gives (value & mask) | set. The compiler takes two instructions if both are constants.
GEMMTUNE_INLINE unsigned maskAndSet(unsigned value, unsigned mask, unsigned set) {
  asm("lop3.b32 %0, %0, %1, %2, 0xEA;" : "+r"(value) : "r"(mask), "r"(set));
  return value;
}

#endif

GEMMTUNE_INLINE constexpr unsigned bothHalves(unsigned bits) { return bits * 0x10001; }

// Adding -0 leaves a product as it is, even a zero's sign.
template <typename T>
GEMMTUNE_INLINE unsigned multiplyPair(unsigned a, unsigned b) {
  return fmaPair<T>(a, b, bothHalves(0x8000));
}

template <typename T>
GEMMTUNE_INLINE unsigned packPairAs(float low, float high) {
  if constexpr (kSame<T, Half>) {
    return packHalf2(low, high);
  } else {
    return packBFloat2(low, high);
  }
}

// Widens two 8-bit floats, which loses nothing.
template <typename T, typename Small>
GEMMTUNE_INLINE unsigned widenPair(unsigned short bytes) {
#if __CUDA_ARCH__ >= 890 && !defined(GEMMTUNE_SIMULATED)
  if constexpr (kSame<Small, Float8> || kSame<Small, BFloat8>) {
    unsigned halves;
    if constexpr (kSame<Small, Float8>) {
      asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"(bytes));
    } else {
      asm("cvt.rn.f16x2.e5m2x2 %0, %1;" : "=r"(halves) : "h"(bytes));
    }
    return kSame<T, Half> ? halves : packBFloat2(halfToFloat(halves), halfToFloat(halves >> 16));
  }
#endif
  return packPairAs<T>(widen(Small{static_cast<unsigned char>(bytes)}),
                       widen(Small{static_cast<unsigned char>(bytes >> 8)}));
}

}  // namespace gemmtune
