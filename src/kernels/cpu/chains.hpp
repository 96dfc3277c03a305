// Rounding error grows with the root of a chain's length: the count of products that are added to
// one accumulator. A BLAS's chains end with its blocks of K, after 192 to 448. Our blocks may be
// much deeper, so the main loops end their chains themselves.
#pragma once

#include "kernels/cpu/vector_products.hpp"

#ifndef GEMMTUNE_UNBROKEN_CHAINS
#define GEMMTUNE_UNBROKEN_CHAINS 0
#endif

namespace gemmtune {

constexpr int kLongestChain = 192;

// With a narrower operand or result, its own rounding outweighs that of the sums.
template <typename Problem>
constexpr bool kBreaksChains =
    !GEMMTUNE_UNBROKEN_CHAINS && kSame<typename Problem::A::Stored, typename Problem::Accum> &&
    kSame<typename Problem::Output, typename Problem::Accum>;

// Calls `body` that many times. Each adds `Products` products to every accumulator.
template <bool Breaks, int Products, typename Vec, int Columns, int Rows, typename Body>
GEMMTUNE_INLINE void addInChains(Vec (&accum)[Columns][Rows], Index iterations, const Body& body) {
  if constexpr (!Breaks) {
    GEMMTUNE_NO_UNROLL
    for (; iterations > 0; --iterations) body();
  } else {
    const auto forEach = [&](const auto& visit) __attribute__((always_inline)) {
      GEMMTUNE_UNROLL
      for (int j = 0; j < Columns; ++j) {
        GEMMTUNE_UNROLL
        for (int i = 0; i < Rows; ++i) visit(accum[j][i], j * Rows + i);
      }
    };
    // The earlier sums are volatile to keep them in memory, since the loop needs the registers.
    volatile Vec earlier[Columns * Rows];
    for (bool isFirst = true;; isFirst = false) {
      Index left = minOf<Index>(iterations, kLongestChain / Products);
      iterations -= left;
      GEMMTUNE_NO_UNROLL
      for (; left > 0; --left) body();
      if (!isFirst) {
        forEach([&](Vec& sum, int at) __attribute__((always_inline)) { sum += earlier[at]; });
      }
      if (iterations == 0) return;
      forEach([&](Vec& sum, int at) __attribute__((always_inline)) {
        earlier[at] = sum;
        sum = Vec{};
      });
    }
  }
}

}  // namespace gemmtune
