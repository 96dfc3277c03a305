// NVIDIA's warp-wide matrix instructions, from sm_80. mma.h and mma_blocks.h say which lane holds
// what.
#pragma once

#include "kernels/source/numbers.h"

namespace gemmtune {

// Four matrices of 8 lines by 16 bytes, from shared memory. Lane l gives the address of line l % 8
// of matrix l / 8, and gets word l % 4 of line l / 4 of each. Transposing is by 16-bit elements.
template <bool Transposed>
GEMMTUNE_INLINE void loadMatrices(unsigned (&words)[4], const void* line) {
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

#define GEMMTUNE_MMA(name, sum, word)                                   \
  asm volatile("mma.sync.aligned." name                                 \
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9},"         \
               " {%0, %1, %2, %3};"                                     \
               : sum(sums[0]), sum(sums[1]), sum(sums[2]), sum(sums[3]) \
               : word(a[0]), word(a[1]), word(a[2]), word(a[3]), word(b0), word(b1))

// 16 rows by 8 columns of sums, over 8 words of K.
template <typename Element, typename Sum, typename Word>
GEMMTUNE_INLINE void multiplyBlock(Sum* sums, const Word (&a)[4], Word b0, Word b1) {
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
                   : "+d"(sums[word % 2 * 2]), "+d"(sums[word % 2 * 2 + 1])
                   : "d"(a[word]), "d"(word < 2 ? b0 : b1));
    }
#endif
  }
}

}  // namespace gemmtune
