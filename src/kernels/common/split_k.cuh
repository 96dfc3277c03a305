// The partial sums of split-K in the workspace, which holds a buffer the size of D for each split.
#pragma once

#include "kernels/common/epilogue.cuh"

namespace gemmtune {

constexpr bool kGroupsShareD = kGrouping == Grouping::RaggedM || kGrouping == Grouping::RaggedN;

// Returns the distance from one split's buffer to the next.
GEMMTUNE_INLINE Index partialStride(const KernelArguments& arguments) {
  return (kGroupsShareD ? 1 : arguments.batch) * arguments.n * arguments.partialLd;
}

// Finds an element in the first split's buffer.
template <typename Accum>
GEMMTUNE_INLINE Accum* partialAt(const KernelArguments& arguments, Index row, Index column,
                                 Index batch) {
  return static_cast<Accum*>(arguments.workspace) + row +
         ((kGroupsShareD ? 0 : batch) * arguments.n + column) * arguments.partialLd;
}

// Under a gate, each gate's sum is followed by its up projection's, whatever the weight's layout.
template <typename Problem, int Width>
using EpilogueOfSums = Epilogue<Problem, kIsGated ? Width / 2 : Width>;

// Finishes a vector of sums. `oldC` may be given if it is loaded already, and a gate ignores it.
template <typename Problem, int WidthOfD, typename Accum, int Width, typename... OldC>
GEMMTUNE_INLINE void storeSums(Epilogue<Problem, WidthOfD>& epilogue, Index row, Index column,
                               Vector<Accum, Width> sums, [[maybe_unused]] OldC... oldC) {
  if constexpr (kIsGated) {
    Vector<Accum, WidthOfD> gates, ups;
    GEMMTUNE_UNROLL
    for (int i = 0; i < Width; ++i) (i % 2 == 0 ? gates : ups).at[i / 2] = sums.at[i];
    epilogue.storeGated(row / 2, column, gates, ups);
  } else {
    epilogue.store(row, column, sums, oldC...);
  }
}

// Adds load(i, copy, exists) to accum[i] for every copy, in a fixed order. `Together` copies are
// loaded before any is added, so that their latencies overlap. A copy that does not exist must load
// as zeros.
template <int Together, typename Accum, int Width, int Count, typename Load>
GEMMTUNE_INLINE void addCopies(Vector<Accum, Width> (&accum)[Count], int copies, const Load& load) {
  GEMMTUNE_NO_UNROLL
  for (int first = 0; first < copies; first += Together) {
    Vector<Accum, Width> parts[Together * Count];
    GEMMTUNE_UNROLL
    for (int part = 0; part < Together * Count; ++part) {
      const int copy = first + part / Count;
      parts[part] = load(part % Count, copy, copy < copies);
    }
    GEMMTUNE_UNROLL
    for (int part = 0; part < Together * Count; ++part) {
      Vector<Accum, Width>& sum = accum[part % Count];
      GEMMTUNE_UNROLL
      for (int i = 0; i < Width; ++i) sum.at[i] = sum.at[i] + parts[part].at[i];
    }
  }
}

// Spreads all of D over the launch's threads, `Width` adjacent rows at a time.
template <int Width, int Threads, typename Visit>
GEMMTUNE_INLINE void forEachVectorOfD(const KernelArguments& arguments, ThreadId id,
                                      const Visit& visit) {
  const Index vectors = ceilDiv<Index>(arguments.m, Width);
  for (Index index = id.block * Threads + id.thread;
       index < vectors * arguments.n * arguments.batch; index += id.blocks * Threads) {
    visit(index % vectors * Width, index / vectors % arguments.n, index / vectors / arguments.n);
  }
}

}  // namespace gemmtune
