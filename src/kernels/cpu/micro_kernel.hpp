// The micro-kernel: an MR x KC panel of A times a KC x NR panel of B, in MR x NR accumulators. Each
// step loads vectors of A, and multiplies them by each element of B. It is written with the
// compiler's vector types, so one source serves every vector unit.
#pragma once

#include "kernels/cpu/chains.hpp"
#include "kernels/cpu/prefetcher.hpp"
#include "kernels/cpu/prepacked_panel.hpp"

namespace gemmtune {

// A tile at the edge of M takes only the `Vectors` that it needs.
template <typename Problem, typename Config, typename Product, int Vectors>
class MicroKernel {
  using Word = typename Product::Word;
  using Vec = typename Product::Vec;
  static constexpr int kLanes = Config::kVectorBytes / sizeof(Word);
  static constexpr int kMr = Config::kVectors * kLanes;
  static constexpr int kNr = Config::kColumns;

 public:
  Vec accum[kNr][Vectors] = {};

  template <typename Panel>
  GEMMTUNE_INLINE void multiply(const Word* a, const Panel& b, Index steps, Prefetcher& ahead) {
    addSteps(b, steps, ahead, [&](Vec(&fromA)[Vectors], int /*k*/) __attribute__((always_inline)) {
      GEMMTUNE_UNROLL
      for (int v = 0; v < Vectors; ++v) fromA[v] = loadVec<Vec>(a + v * kLanes);
      a += kMr;
    });
    if constexpr (Product::kOffsetB != 0) {
      takeOff([&](int v) { return loadVec<Vec>(a + v * kLanes); });
    }
  }

  // The panel of A starts at that row and K.
  template <typename Stored, typename Panel>
  GEMMTUNE_INLINE void multiplyPrepacked(const Strips<Stored>& strips, Index row, Index firstK,
                                         const Panel& b, Index steps, Prefetcher& ahead) {
    PrepackedPanel<Stored, Config, Product, Vectors> a(strips, row, firstK);
    [[maybe_unused]] Vec excess[Vectors] = {};
    addSteps(b, steps, ahead, [&](Vec(&fromA)[Vectors], int k) __attribute__((always_inline)) {
      GEMMTUNE_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        fromA[v] = a.load(k, v);
        if constexpr (Product::kOffsetB != 0) {
          Product::multiplyAdd(excess[v], fromA[v], Product::kOffsetB * 0x01010101U);
        }
      }
      if (k == Config::kUnroll - 1) a.nextRun();
    });
    if constexpr (Product::kOffsetB != 0) takeOff([&](int v) { return excess[v]; });
  }

  // Reads A in place, and leaves it packed for the tiles that follow.
  template <typename Source, typename Stored, typename Panel>
  GEMMTUNE_INLINE void multiplyAndPack(const Stored* a, Index lda, Word* packed, const Panel& b,
                                       Index steps, Prefetcher& ahead) {
    addSteps(b, steps, ahead, [&](Vec(&fromA)[Vectors], int /*k*/) __attribute__((always_inline)) {
      GEMMTUNE_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        fromA[v] = Source::loadStep(a + v * kLanes, lda);
        storeVec(packed + v * kLanes, fromA[v]);
        // This is for the next panel, which the Prefetcher has brought only as far as L2.
        if (v * kLanes * sizeof(Stored) % kLineBytes == 0) __builtin_prefetch(a + v * kLanes + kMr);
      }
      packed += kMr;
      a += Product::kDepth * lda;
      // Otherwise each unrolled step gets a pointer of its own, and they spill.
      asm("" : "+r"(a));
    });
  }

 private:
  // Subtracts what B's unsigned offset has added to each vector of rows.
  template <typename Excess>
  GEMMTUNE_INLINE void takeOff(const Excess& excessOf) {
    GEMMTUNE_UNROLL
    for (int j = 0; j < kNr; ++j) {
      GEMMTUNE_UNROLL
      for (int v = 0; v < Vectors; ++v) accum[j][v] -= excessOf(v);
    }
  }

  template <typename Panel, typename Load>
  GEMMTUNE_INLINE void addSteps(Panel b, Index steps, Prefetcher& ahead, Load loadA) {
    const auto addRun = [&]() __attribute__((always_inline)) {
      ahead.fetch();
      GEMMTUNE_UNROLL
      for (int k = 0; k < Config::kUnroll; ++k) addStep(b, k, loadA);
      b.nextRun();
    };
    constexpr int kProducts = Config::kUnroll * (Product::kHasImaginaryStep ? 2 : 1);
    addInChains<kBreaksChains<Problem>, kProducts>(accum, steps / Config::kUnroll, addRun);
    GEMMTUNE_NO_UNROLL
    for (int k = 0; k < steps % Config::kUnroll; ++k) addStep(b, k, loadA);
  }

  template <typename Panel, typename Load>
  GEMMTUNE_INLINE void addStep(const Panel& b, int k, Load& loadA) {
    Vec fromA[Vectors];
    loadA(fromA, k);
    GEMMTUNE_UNROLL
    for (int j = 0; j < kNr; ++j) addColumn(j, fromA, b.at(k, j));
    if constexpr (Product::kHasImaginaryStep) {
      GEMMTUNE_UNROLL
      for (int v = 0; v < Vectors; ++v) fromA[v] = Product::timesI(fromA[v]);
      GEMMTUNE_UNROLL
      for (int j = 0; j < kNr; ++j) {
        GEMMTUNE_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          Product::multiplyAddImaginary(accum[j][v], fromA[v], b.at(k, j));
        }
      }
    }
  }

  GEMMTUNE_INLINE void addColumn(int j, const Vec (&fromA)[Vectors], const Word& b) {
    // This saves the broadcast, but loads once for each vector. A few columns of it balance the
    // instructions with the loads.
    if constexpr (Product::kReadsMemory) {
      if (j % (Vectors + 1) == 0) {
        GEMMTUNE_UNROLL
        for (int v = 0; v < Vectors; ++v) Product::multiplyAddFromMemory(accum[j][v], fromA[v], b);
        return;
      }
    }
    GEMMTUNE_UNROLL
    for (int v = 0; v < Vectors; ++v) Product::multiplyAdd(accum[j][v], fromA[v], b);
  }
};

}  // namespace gemmtune
