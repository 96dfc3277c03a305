// D from the partial sums of a split K, added in a fixed order. With no partial sums it leaves
// beta C in D, for the splits to add to.
#pragma once

#include "kernels/source/epilogue.h"

namespace gemmtune {

template <typename Problem, typename Config>
struct Combine {
  using T = typename Problem::Compute;
  static constexpr int kWidth = Config::kWidth;

  // A lane takes a vector of adjacent rows.
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, Place place) {
    const Index vectors = ceilDiv<Index>(arguments.m, kWidth);
    for (Index index = place.group * Config::kLanes + place.lane;
         index < vectors * arguments.n * arguments.batch; index += place.groups * Config::kLanes) {
      const Index row = index % vectors * kWidth;
      const Index column = index / vectors % arguments.n;
      const Index batch = index / vectors / arguments.n;
      const Vector<T, kWidth> sums = sumOfSplits(arguments, row, column, batch);
      auto epilogue = Epilogue<Problem>::toD(arguments, batch);
      if (arguments.partials == 0) epilogue.alpha = 0;
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        if (row + i < arguments.m) epilogue.store(row + i, column, sums.at[i]);
      }
    }
  }

  static GEMMTUNE_INLINE Vector<T, kWidth> sumOfSplits(const KernelArguments& arguments, Index row,
                                                       Index column, Index batch) {
    // Splits that are read together, so that their latencies overlap.
    constexpr int kInFlight = 8;
    const Index copyStride = arguments.batch * arguments.n * arguments.partialLd;
    const T* next =
        Epilogue<Problem>::partialSums(arguments, batch, 0) + row + column * arguments.partialLd;
    Vector<T, kWidth> sums = {};
    for (int left = arguments.partials; left > 0; left -= kInFlight) {
      Vector<T, kWidth> partials[kInFlight] = {};
      GEMMTUNE_UNROLL
      for (int split = 0; split < kInFlight; ++split, next += copyStride) {
        if (split < left) partials[split] = loadVector<kWidth>(next);
      }
      GEMMTUNE_UNROLL
      for (const Vector<T, kWidth>& partial : partials) {
        GEMMTUNE_UNROLL
        for (int i = 0; i < kWidth; ++i) sums.at[i] += partial.at[i];
      }
    }
    return sums;
  }
};

}  // namespace gemmtune
