// The general kernel of types for which the other families need a workspace. It rounds A and B
// stochastically as it reads them, and sums D for the bias's gradient as it writes it.
#pragma once

#include "kernels/common/epilogue.cuh"

namespace gemmtune {

// Tiles and their threads are square. To sum D, a block takes a whole strip of tiles.
template <typename Problem, typename Config>
struct GeneralForTraining {
  using Accum = typename Problem::Accum;
  using Compute = typename Problem::Compute;
  static constexpr int kEach = Config::kRows;
  static constexpr int kThreads = Config::kThreadsM;
  static constexpr int kTile = kThreads * kEach;
  static constexpr bool kSumsD = kKeepsUnroundedD<Problem>;
  static_assert(Config::kColumns == kEach && Config::kThreadsN == kThreads);

  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, ThreadId id) {
    const bool alongN = biasRunsAlongN<Problem>(arguments);
    const Index lines = alongN ? arguments.n : arguments.m;
    const Index tilesAlong = ceilDiv<Index>(lines, kTile);
    const Index tilesAcross = ceilDiv<Index>(alongN ? arguments.m : arguments.n, kTile);
    const Index strips = kSumsD ? 1 : tilesAcross;
    for (Index item = id.block; item < tilesAlong * strips * arguments.batch; item += id.blocks) {
      const Index line = item % tilesAlong * kTile + id.thread % kThreads;
      const Index strip = item / tilesAlong % strips;
      const Index batch = item / tilesAlong / strips;
      Compute sums[kEach] = {};
      for (Index tile = strip; tile < tilesAcross; tile += strips) {
        const Index across = tile * kTile + id.thread / kThreads;
        multiply(arguments, alongN ? across : line, alongN ? line : across, batch,
                 [&](int i, int j, Compute value) { sums[alongN ? j : i] += value; });
      }
      if constexpr (kSumsD) {
        sumOverThreads(sums, id.thread);
        for (int i = 0; i < kEach && id.thread < kThreads && line + i * kThreads < lines; ++i) {
          storeBiasGradient<Problem>(arguments, batch * lines + line + i * kThreads, sums[i]);
        }
      }
    }
  }

  // The first thread of each line gets the sums.
  static GEMMTUNE_INLINE void sumOverThreads([[maybe_unused]] Compute (&sums)[kEach],
                                             [[maybe_unused]] int thread) {
    if constexpr (kThreads > 1) {
      Compute* const shared = reinterpret_cast<Compute*>(sharedMemory());
      for (Compute& sum : sums) {
        shared[thread] = sum;
        syncThreads();
        for (int other = 1; other < kThreads && thread < kThreads; ++other) {
          sum += shared[other * kThreads + thread];
        }
        syncThreads();
      }
    }
  }

  // Rows past the edge repeat the last one.
  template <typename Traits, typename Wide>
  static GEMMTUNE_INLINE void load(Wide (&values)[kEach], const KernelArguments& arguments,
                                   Index firstRow, Index k, Index batch) {
    using Source = Operand<Problem, Traits>;
    const auto* const matrix = Source::matrix(arguments, batch) + k * Source::strideK(arguments);
    GEMMTUNE_UNROLL
    for (int i = 0; i < kEach; ++i) {
      const Index row = minOf(firstRow + i * kThreads, Source::rows(arguments) - 1);
      const auto element = matrix[row * Source::rowStride(arguments)];
      if constexpr (kIsRoundedAtRandom<Traits>) {
        values[i] = widen(RandomRounder<Problem, Traits>(arguments)(element, row, k, batch));
      } else {
        values[i] = Source(arguments).wide(element);
      }
    }
  }

  // Stores the thread's elements of a tile, and gives each to `count` as it is before its
  // conversion.
  template <typename Count>
  static GEMMTUNE_INLINE void multiply(const KernelArguments& arguments, Index firstRow,
                                       Index firstColumn, Index batch, const Count& count) {
    Accum accum[kEach][kEach] = {};
    for (Index k = 0; k < arguments.k; ++k) {
      typename Operand<Problem, typename Problem::A>::Wide fromA[kEach];
      typename Operand<Problem, typename Problem::B>::Wide fromB[kEach];
      load<typename Problem::A>(fromA, arguments, firstRow, k, batch);
      load<typename Problem::B>(fromB, arguments, firstColumn, k, batch);
      GEMMTUNE_UNROLL
      for (int j = 0; j < kEach; ++j) {
        GEMMTUNE_UNROLL
        for (int i = 0; i < kEach; ++i) multiplyAdd(accum[j][i], fromA[i], fromB[j]);
      }
    }

    Epilogue<Problem> epilogue(arguments, batch);
    GEMMTUNE_NO_UNROLL
    for (int index = 0; index < kEach * kEach; ++index) {
      const int i = index % kEach;
      const int j = index / kEach;
      const Index row = firstRow + i * kThreads;
      const Index column = firstColumn + j * kThreads;
      if (row < arguments.m && column < arguments.n) {
        count(i, j, epilogue.storeAndGiveUnrounded(row, column, accum[j][i]));
      }
    }
    epilogue.finish();
  }
};

}  // namespace gemmtune
