// ldmatrix and mma.sync, from sm_75. multiplyAccumulate() gives every GPU and type one shape: 16 x
// 8 accumulators over 8 words of K, where a word is a register.
#pragma once

#include "kernels/common/numbers.cuh"

namespace gemmtune {

// The simulator has its own versions of the instructions.
#ifndef GEMMTUNE_SIMULATED

// Loads four matrices of 8 lines by 16 bytes from shared memory. Lane l gives the address of line l
// % 8 of matrix l / 8, and gets word l % 4 of line l / 4 of each. Transposing is by 16-bit
// elements.
template <bool Transposed>
GEMMTUNE_INLINE void ldmatrix(unsigned (&words)[4], const void* line) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(line));
  if constexpr (Transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
  }
}

#define GEMMTUNE_MMA(name, sum, word)                                       \
  asm volatile("mma.sync.aligned." name                                     \
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9},"             \
               " {%0, %1, %2, %3};"                                         \
               : sum(accum[0]), sum(accum[1]), sum(accum[2]), sum(accum[3]) \
               : word(a[0]), word(a[1]), word(a[2]), word(a[3]), word(b0), word(b1))

// From sm_80, one instruction has the whole shape, except for fp64 before sm_90.
template <typename Element, typename Accum, typename Word>
GEMMTUNE_INLINE void mmaSync(Accum* accum, const Word (&a)[4], Word b0, Word b1) {
  if constexpr (kSame<Element, Half>) {
    GEMMTUNE_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f", "r");
  } else if constexpr (kSame<Element, BFloat16>) {
    GEMMTUNE_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f", "r");
  } else if constexpr (kSame<Element, Tf32>) {
    GEMMTUNE_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f", "r");
  } else if constexpr (kSame<Element, Int8>) {
    GEMMTUNE_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r", "r");
  } else {
#if __CUDA_ARCH__ >= 900
    GEMMTUNE_MMA("m16n8k8.row.col.f64.f64.f64.f64", "+d", "d");
#else
    GEMMTUNE_UNROLL
    for (int word = 0; word < 4; ++word) {
      asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : "+d"(accum[word % 2 * 2]), "+d"(accum[word % 2 * 2 + 1])
                   : "d"(a[word]), "d"(word < 2 ? b0 : b1));
    }
#endif
  }
}

// These instructions came with PTX 8.4.
constexpr bool kCompilesFloat8Mma = __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204;

// From sm_89, 8-bit floats have it too.
template <typename A, typename B>
GEMMTUNE_INLINE void mmaSyncFloat8(float* accum, const unsigned (&a)[4], unsigned b0, unsigned b1) {
  if constexpr (kSame<A, Float8> && kSame<B, Float8>) {
    GEMMTUNE_MMA("m16n8k32.row.col.f32.e4m3.e4m3.f32", "+f", "r");
  } else if constexpr (kSame<A, Float8>) {
    GEMMTUNE_MMA("m16n8k32.row.col.f32.e4m3.e5m2.f32", "+f", "r");
  } else if constexpr (kSame<B, Float8>) {
    GEMMTUNE_MMA("m16n8k32.row.col.f32.e5m2.e4m3.f32", "+f", "r");
  } else {
    GEMMTUNE_MMA("m16n8k32.row.col.f32.e5m2.e5m2.f32", "+f", "r");
  }
}

// On sm_75, fp16 has half the K.
template <typename Element>
GEMMTUNE_INLINE void mmaSyncHalfSm75(float* accum, unsigned a0, unsigned a1, unsigned b) {
  static_assert(kSame<Element, Half>);
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+f"(accum[0]), "+f"(accum[1]), "+f"(accum[2]), "+f"(accum[3])
      : "r"(a0), "r"(a1), "r"(b));
}

// On sm_75, int8 has half the K and half the rows.
template <typename Element>
GEMMTUNE_INLINE void mmaSyncInt8Sm75(int* accum, unsigned a, unsigned b) {
  static_assert(kSame<Element, Int8>);
  asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+r"(accum[0]), "+r"(accum[1])
               : "r"(a), "r"(b));
}

#endif

template <typename Element>
constexpr bool kIsFloat8 = kSame<Element, Float8> || kSame<Element, BFloat8>;

// Widens bytes `first` and `first + 2` of a word of 8-bit floats to two fp16. An e4m3 keeps its own
// exponent bits, and so comes out smaller by kWideningLoss. Nothing is rounded.
template <typename Element>
GEMMTUNE_INLINE unsigned widenedPair(unsigned word, int first) {
  const unsigned pair = word << (8 - 8 * first) & 0xFF00FF00;
  if constexpr (kSame<Element, BFloat8>) return pair;
  const unsigned magnitudes = (pair & 0x7F007F00) >> 1;
  // Only a NaN's magnitude carries into the exponent's top bit.
  return (pair & 0x80008000) | magnitudes | ((magnitudes + 0x00800080) & 0x40004000);
}

template <typename Element>
constexpr float kWideningLoss = kSame<Element, Float8> ? 256 : 1;

// Sums a 16 x 8 block into `partial`, which must be zeros, and gives the factor that it still
// lacks.
template <typename A, typename B, int Capability>
GEMMTUNE_INLINE float multiplyFromZero(float (&partial)[4], const unsigned (&a)[4], unsigned b0,
                                       unsigned b1);

// Adds a b to the thread's four accumulators of a 16 x 8 block.
template <typename A, typename B, int Capability, typename Accum, typename Word>
GEMMTUNE_INLINE void multiplyAccumulate(Accum* accum, const Word (&a)[4], Word b0, Word b1) {
  if constexpr (kIsFloat8<A>) {
    // The fp8 instructions accumulate with only about 14 bits, so each block is summed from zero,
    // and then promoted: added to the real accumulators in fp32.
    float partial[4] = {};
    const float scale = multiplyFromZero<A, B, Capability>(partial, a, b0, b1);
    GEMMTUNE_UNROLL
    for (int i = 0; i < 4; ++i) accum[i] += scale * partial[i];
  } else if constexpr (Capability >= 80) {
    mmaSync<A>(accum, a, b0, b1);
  } else if constexpr (kSame<A, Half>) {
    mmaSyncHalfSm75<A>(accum, a[0], a[1], b0);
    mmaSyncHalfSm75<A>(accum, a[2], a[3], b1);
  } else {
    GEMMTUNE_UNROLL
    for (int word = 0; word < 4; ++word) {
      mmaSyncInt8Sm75<A>(accum + word % 2 * 2, a[word], word < 2 ? b0 : b1);
    }
  }
}

template <typename A, typename B, int Capability>
GEMMTUNE_INLINE float multiplyFromZero(float (&partial)[4], const unsigned (&a)[4], unsigned b0,
                                       unsigned b1) {
  if constexpr (!kIsFloat8<A>) {
    multiplyAccumulate<A, B, Capability>(partial, a, b0, b1);
  } else if constexpr (Capability >= 89 && kCompilesFloat8Mma) {
    mmaSyncFloat8<A, B>(partial, a, b0, b1);
  } else {
    // This takes K in another order, but in the same for A and B.
    GEMMTUNE_UNROLL
    for (int first = 0; first < 2; ++first) {
      const unsigned halves[4]{widenedPair<A>(a[0], first), widenedPair<A>(a[1], first),
                               widenedPair<A>(a[2], first), widenedPair<A>(a[3], first)};
      multiplyAccumulate<Half, Half, Capability>(partial, halves, widenedPair<B>(b0, first),
                                                 widenedPair<B>(b1, first));
    }
    return kWideningLoss<A> * kWideningLoss<B>;
  }
  return 1;
}

}  // namespace gemmtune
