// The CPU's kernel for sizes with many columns: the cache blocking of Goto and van de Geijn, with
// the loops of BLIS. A task has at most NC columns.
//
//     for each KC of K:               pack B, KC x NC
//       for each MC of M:             pack A, MC x KC, which stays in L2
//         for each NR of N:           one micro-panel of B, which stays in L1
//           for each MR of M:         the micro-kernel, and then the epilogue
#pragma once

#include "kernels/cpu/leftover_rows.hpp"
#include "kernels/cpu/vector_task.hpp"

namespace gemmtune {

template <typename Problem, typename Config>
class Blocked {
  using Task = VectorTask<Problem, Config>;
  using Word = typename Task::Word;
  using Panel = typename Task::Panel;
  using Vec = typename Task::Vec;
  using Leftover = LeftoverRows<Problem, Config>;
  using TaskEpilogue = Conditional<Config::kBuffered, BufferedEpilogue<Problem, Config>,
                                   DirectEpilogue<Problem, Config>>;
  static constexpr int kMr = Task::kMr;
  static constexpr int kNr = Task::kNr;
  // A K-major B is packed a panel at a time, just before its first use, having been prefetched
  // during the one before. The panels of a transposed B share cache lines, so they are packed
  // together.
  static constexpr bool kPacksByPanel = Config::kPackB && !kSharesB && Problem::B::kIsKMajor;

 public:
  // Runs one task: a part of D, through all of K.
  static void run(const KernelArguments& arguments, ThreadId id) {
    const Task task(arguments, partAt(arguments, id.block), id);
    TaskEpilogue epilogue(arguments, task.batch, task.firstRow, task.column,
                          task.workspace + arguments.cpu.sumsOffset);
    // With no K at all, one empty block still leaves beta C in D.
    for (Index k = 0; k == 0 || k < arguments.k; k += arguments.cpu.blockK) {
      const CacheBlock first = task.blockAt(task.firstRow, k);
      epilogue.startBlock(k == 0, k + first.depth == arguments.k);
      if constexpr (!kPacksByPanel) task.packB(0, task.columns, first);
      for (Index row = task.firstRow; row < task.endRow; row += arguments.cpu.blockM) {
        addBlock(task, task.blockAt(row, k), epilogue);
      }
    }
    epilogue.finish();
  }

 private:
  struct PrepackedA {
    const Strips<typename Problem::A::Stored>& strips;
    Index k;
  };
  using PanelOfA = Conditional<kIsPrepacked, PrepackedA, const Word*>;

  // This is the macro-kernel, which is the two inner loops.
  static GEMMTUNE_INLINE void addBlock(const Task& task, const CacheBlock& block,
                                       TaskEpilogue& epilogue) {
    const Index steps = Task::SourceA::stepsIn(block.depth);
    const int leftover = Leftover::countIn(block.rows, steps);
    const Index iterations = ceilDiv<Index>(block.rows - leftover, kMr) * (steps / Config::kUnroll);
    const bool packsB = kPacksByPanel && block.row == task.firstRow;
    Word* const packedA = task.packedA(block);
    task.packA(block);
    if (leftover > 0) {
      const Index first = block.rows - leftover;
      Word* const panel = packedA + first / kMr * kMr * Task::panelSteps(steps);
      Leftover::transpose(panel + first % kMr, leftover, steps);
    }
    for (Index j = 0; j < task.columns; j += kNr) {
      if (packsB) task.packB(j, minOf<Index>(kNr, task.columns - j), block);
      const Panel panel = task.panelOfB(j, block);
      Prefetcher ahead(panelAfter(task, j, block, packsB), iterations);
      for (Index i = 0; i < block.rows; i += kMr) {
        const RegisterTile tile = task.tileAt(block.row + i, j);
        if constexpr (kIsPrepacked) {
          addTile(PrepackedA{task.a, block.k}, panel, steps, tile, epilogue, ahead);
        } else {
          addTile(packedA + i * Task::panelSteps(steps), panel, steps, tile, epilogue, ahead);
        }
      }
    }
  }

  // Finds what to prefetch while the panel at `j` is multiplied.
  static GEMMTUNE_INLINE Region panelAfter(const Task& task, Index j, const CacheBlock& block,
                                           [[maybe_unused]] bool packsB) {
    const Index next = j + kNr < task.columns ? j + kNr : 0;
    if constexpr (Config::kPackB) {
      if (!packsB) return task.panelOfB(next, block).region(Task::SourceB::stepsIn(block.depth));
    }
    return task.b.region(task.column + next, block.k, kNr, block.depth);
  }

  // Picks the narrowest micro-kernel that covers the rows of the register tile.
  template <int Vectors = Config::kVectors>
  static GEMMTUNE_INLINE void addTile(PanelOfA a, const Panel& b, Index steps,
                                      const RegisterTile& tile, TaskEpilogue& epilogue,
                                      Prefetcher& ahead) {
    if constexpr (Vectors > 1) {
      if (tile.rows <= (Vectors - 1) * Task::kLanes) {
        return addTile<Vectors - 1>(a, b, steps, tile, epilogue, ahead);
      }
    }
    if constexpr (Leftover::kApplies) {
      if (const int leftover = Leftover::countIn(tile.rows, steps); leftover > 0) {
        return multiplyWithLeftover<Vectors - 1>(a, leftover, b, steps, tile, epilogue, ahead);
      }
    }
    multiply<Vectors>(a, b, steps, tile, epilogue, ahead);
  }

  template <int Vectors>
  static __attribute__((noinline)) void multiply(PanelOfA a, const Panel& b, Index steps,
                                                 const RegisterTile& tile, TaskEpilogue& epilogue,
                                                 Prefetcher& prefetcher) {
    epilogue.template prefetch<Vectors>(tile);
    Prefetcher ahead = prefetcher;
    MicroKernel<Problem, Config, typename Task::Product, Vectors> kernel;
    if constexpr (kIsPrepacked) {
      kernel.multiplyPrepacked(a.strips, tile.row, a.k, b, steps, ahead);
    } else {
      kernel.multiply(a, b, steps, ahead);
    }
    prefetcher = ahead;
    // What the prefetches read is read again, rather than kept in registers that the loop needs.
    asm volatile("" ::: "memory");
    epilogue.store(kernel.accum, tile);
  }

  template <int Whole>
  static __attribute__((noinline)) void multiplyWithLeftover(const Word* a, int leftover,
                                                             const Panel& b, Index steps,
                                                             const RegisterTile& tile,
                                                             TaskEpilogue& epilogue,
                                                             Prefetcher& prefetcher) {
    epilogue.template prefetch<Whole + 1>(tile);
    Vec accum[kNr][Whole + 1];
    if constexpr (Whole > 0) {
      Prefetcher ahead = prefetcher;
      MicroKernel<Problem, Config, typename Task::Product, Whole> kernel;
      kernel.multiply(a, b, steps, ahead);
      prefetcher = ahead;
      GEMMTUNE_UNROLL
      for (int j = 0; j < kNr; ++j) {
        GEMMTUNE_UNROLL
        for (int v = 0; v < Whole; ++v) accum[j][v] = kernel.accum[j][v];
      }
    }
    Vec last[kNr];
    Leftover::multiply(a + Whole * Task::kLanes, leftover, b, steps, last);
    for (int j = 0; j < kNr; ++j) accum[j][Whole] = last[j];
    epilogue.store(accum, tile);
  }
};

}  // namespace gemmtune
