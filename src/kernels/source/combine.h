// D from the partial sums of a split K, added in a fixed order. With no partial sums it leaves
// beta C in D, for the splits to add to.
#pragma once

#include "kernels/source/epilogue.h"

namespace gemmtune {

template <typename Problem, typename Config>
struct Combine {
  using T = typename Problem::Compute;
  // Splits that are read together, so that their latencies overlap.
  static constexpr int kInFlight = 8;

  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, Place place) {
    const Index elements = arguments.m * arguments.n * arguments.batch;
    for (Index index = place.group * Config::kLanes + place.lane; index < elements;
         index += place.groups * Config::kLanes) {
      const Index row = index % arguments.m;
      const Index column = index / arguments.m % arguments.n;
      const Index batch = index / arguments.m / arguments.n;
      auto epilogue = Epilogue<Problem>::toD(arguments, batch);
      if (arguments.partials == 0) epilogue.alpha = 0;
      epilogue.store(row, column,
                     sumOfSplits(arguments, batch, row + column * arguments.partialLd));
    }
  }

  static GEMMTUNE_INLINE T sumOfSplits(const KernelArguments& arguments, Index batch,
                                       Index offset) {
    T sum = 0;
    for (int first = 0; first < arguments.partials; first += kInFlight) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < kInFlight; ++i) {
        const T* partial = Epilogue<Problem>::partialSums(arguments, batch, first + i);
        sum += first + i < arguments.partials ? partial[offset] : T(0);
      }
    }
    return sum;
  }
};

}  // namespace gemmtune
