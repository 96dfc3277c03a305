// The loops for a micro-kernel that takes A a panel at a time, and multiplies each panel by all of
// the task's B. They serve vectors, dot products and AMX alike. Threads may split K.
//
//     for each KC of K:               pack B, KC x NC
//       for each MC of M:             prefetch the next block of A meanwhile
//         for each MR of M:           one micro-panel of A, which stays in L1
//           for each NR of N:         the micro-kernel, and after the last KC the epilogue
//
// A micro-kernel is a CpuTask that also has:
//
//     kSums                           how many accumulators it keeps for a register tile
//     startK(block)                   packs B
//     startBlock(block)               may pack A
//     iterationsIn(depth)             how often it fetches ahead during one register tile
//     multiply(panel, tiles, ahead)
//     toTotals(sums, tile)            leaves a register tile's totals there, column after column
#pragma once

#include "kernels/cpu/task_epilogue.hpp"

namespace gemmtune {

// The register tiles of a panel from one of the task's columns to another. A panel's are multiplied
// in order.
template <typename Accum>
struct TileRun {
  Index first, end;
  Accum* sums;  // tile after tile
  bool adds;    // to what is there, which otherwise is not read
};

template <typename Problem, typename Kernel>
class StreamedLoops {
  using Accum = typename Problem::Accum;
  using TileEpilogue = RegisterTileEpilogue<Problem, Kernel::kMr>;
  static constexpr int kMr = Kernel::kMr;
  static constexpr int kNr = Kernel::kNr;
  static constexpr int kSums = Kernel::kSums;

 public:
  static void run(const KernelArguments& arguments, ThreadId id) {
    if constexpr (!kIsGrouped) {
      runAny(arguments, partAt(arguments, id.block / arguments.splits), id);
    } else {
      // A task has its rows of every group, so all have the same work whatever the routing is.
      const Index firstRow = id.block * arguments.cpu.taskM;
      const Index endRow = minOf(firstRow + arguments.cpu.taskM, arguments.m);
      GroupRange range{};
      for (Index group = 0; group < arguments.batch; ++group) {
        range = rangeOfGroup(arguments, group, range.end);
        for (Index column = range.first; column < range.end; column += arguments.cpu.taskN) {
          const Index columns = minOf(arguments.cpu.taskN, range.end - column);
          runAny(arguments, {firstRow, endRow, column, columns, group}, id);
        }
      }
    }
  }

 private:
  struct BlockOfK {
    Index k, depth, depthAfter;
    bool adds, finishes;
  };

  static GEMMTUNE_INLINE Accum* sumsOf(const Kernel& kernel) {
    return reinterpret_cast<Accum*>(kernel.workspace + kernel.arguments.cpu.sumsOffset);
  }

  static GEMMTUNE_INLINE void runAny(const KernelArguments& arguments, const Part& part,
                                     ThreadId id) {
    if constexpr (kIsGated && !kGateIsInterleaved) {
      runHalves(arguments, part, id);
    } else {
      runPart(arguments, part, id);
    }
  }

  // Takes a part of D through the task's share of K. The partial sums wait in the workspace, tile
  // after tile, and the last split to finish adds them up.
  static GEMMTUNE_INLINE void runPart(const KernelArguments& arguments, const Part& part,
                                      ThreadId id) {
    const Index splits = arguments.splits;
    const Index split = id.block % splits;
    // With a split K there is a workspace for each task, so that its sums outlast it.
    Kernel kernel(arguments, part, id);
    TileEpilogue epilogue(arguments, kernel.batch);
    addShareOfK(kernel, split, splits == 1, sumsOf(kernel), epilogue);
    if (splits > 1) {
      int* const arrivals = arguments.counters + id.block / splits;
      if (__atomic_add_fetch(arrivals, 1, __ATOMIC_ACQ_REL) != splits) return;
      const Index apart = arguments.cpu.threadWorkspaceBytes / sizeof(Accum);
      finishSplits(kernel, sumsOf(kernel) - split * apart, apart, epilogue);
    }
    epilogue.finish();
  }

  // Half of the part's rows are gates, and half are their up projections. K is not split.
  static GEMMTUNE_INLINE void runHalves(const KernelArguments& arguments, const Part& part,
                                        ThreadId id) {
    const Index apart = arguments.cpu.taskM / 2 / kMr * (arguments.cpu.taskN / kNr) * kSums;
    TileEpilogue epilogue(arguments, part.batch);
    GEMMTUNE_NO_UNROLL
    for (int half = 1; half >= 0; --half) {
      const Index before = half * arguments.m / 2;
      Kernel kernel(arguments,
                    {before + part.firstRow / 2, before + part.endRow / 2, part.column,
                     part.columns, part.batch},
                    id);
      Accum* gates = sumsOf(kernel);
      addShareOfK(kernel, 0, false, gates + half * apart, epilogue);
      for (Index row = kernel.firstRow; half == 0 && row < kernel.endRow; row += kMr) {
        for (Index j = 0; j < kernel.columns; j += kNr, gates += kSums) {
          const RegisterTile tile = kernel.tileAt(row, j);
          Kernel::toTotals(gates, tile);
          Kernel::toTotals(gates + apart, tile);
          epilogue.template finishGated<1>(gates, gates + apart, tile);
        }
      }
    }
    epilogue.finish();
  }

  static GEMMTUNE_INLINE void addShareOfK(Kernel& kernel, Index split, bool finishes, Accum* sums,
                                          TileEpilogue& epilogue) {
    const KernelArguments& arguments = kernel.arguments;
    const Index blocks = ceilDiv(arguments.k, arguments.cpu.blockK);
    const Index firstK = blocks * split / arguments.splits * arguments.cpu.blockK;
    const Index endK =
        minOf(blocks * (split + 1) / arguments.splits * arguments.cpu.blockK, arguments.k);
    // With no K at all, one empty block still gives sums.
    for (Index k = firstK; k == firstK || k < endK; k += arguments.cpu.blockK) {
      const Index depth = minOf(arguments.cpu.blockK, endK - k);
      const bool isLast = k + depth == endK;
      addBlockOfK(kernel, {k, depth, endK - k - depth, k > firstK, finishes && isLast}, sums,
                  epilogue);
    }
  }

  static GEMMTUNE_INLINE Index panelsOfB(const Kernel& kernel) {
    return ceilDiv<Index>(kernel.columns, kNr);
  }

  static GEMMTUNE_INLINE void addBlockOfK(Kernel& kernel, const BlockOfK& along, Accum* sums,
                                          TileEpilogue& epilogue) {
    const KernelArguments& arguments = kernel.arguments;
    const auto blockAt = [&](Index row, Index k, Index depth) {
      return CacheBlock{row, minOf(arguments.cpu.blockM, kernel.endRow - row), k, depth};
    };
    const CacheBlock first = blockAt(kernel.firstRow, along.k, along.depth);
    const CacheBlock firstOfNext = blockAt(kernel.firstRow, along.k + along.depth,
                                           minOf(arguments.cpu.blockK, along.depthAfter));
    kernel.startK(first);
    const Index iterationsPerPanel = panelsOfB(kernel) * Kernel::iterationsIn(along.depth);

    for (Index row = kernel.firstRow; row < kernel.endRow; row += arguments.cpu.blockM) {
      const CacheBlock block = blockAt(row, along.k, along.depth);
      const Index end = row + block.rows;
      const CacheBlock next =
          end < kernel.endRow ? blockAt(end, along.k, along.depth) : firstOfNext;
      Prefetcher ahead(next.depth > 0 ? kernel.regionOf(next) : Region{&arguments, 1, 1, 0},
                       ceilDiv<Index>(block.rows, kMr) * iterationsPerPanel);
      kernel.startBlock(block);
      for (Index i = row; i < end; i += kMr, sums += panelsOfB(kernel) * kSums) {
        const CacheBlock panel{i, minOf<Index>(kMr, end - i), along.k, along.depth};
        if (along.finishes) {
          finishPanel(kernel, panel, along.adds ? sums : nullptr, ahead, epilogue);
        } else {
          kernel.multiply(panel, {0, kernel.columns, sums, along.adds}, ahead);
        }
      }
    }
  }

  // Each tile is finished while it is in L1. `earlier` is null if this is the only block of K.
  static GEMMTUNE_INLINE void finishPanel(Kernel& kernel, const CacheBlock& panel, Accum* earlier,
                                          Prefetcher& ahead, TileEpilogue& epilogue) {
    alignas(kLineBytes) Accum fresh[kSums];
    for (Index j = 0; j < kernel.columns; j += kNr) {
      const RegisterTile tile = kernel.tileAt(panel.row, j);
      Accum* const sums = earlier != nullptr ? earlier + j / kNr * kSums : fresh;
      epilogue.template prefetch<kMr>(tile);
      kernel.multiply(panel, {j, j + tile.columns, sums, earlier != nullptr}, ahead);
      Kernel::toTotals(sums, tile);
      epilogue.finishTile(sums, tile);
    }
  }

  // The splits are added in their own order, so the result does not depend on which came last.
  static GEMMTUNE_INLINE void finishSplits(const Kernel& kernel, Accum* sums, Index apart,
                                           TileEpilogue& epilogue) {
    for (Index row = kernel.firstRow; row < kernel.endRow; row += kMr) {
      for (Index j = 0; j < kernel.columns; j += kNr, sums += kSums) {
        alignas(kLineBytes) Accum totals[kSums];
        __builtin_memcpy(totals, sums, sizeof totals);
        for (int split = 1; split < kernel.arguments.splits; ++split) {
          GEMMTUNE_VECTORISED
          for (int i = 0; i < kSums; ++i) totals[i] = totals[i] + sums[split * apart + i];
        }
        const RegisterTile tile = kernel.tileAt(row, j);
        Kernel::toTotals(totals, tile);
        epilogue.finishTile(totals, tile);
      }
    }
  }
};

}  // namespace gemmtune
