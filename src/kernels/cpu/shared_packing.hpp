// The pass that packs all of A or B once, where otherwise each thread that needs a block would pack
// it for itself. It is a launch of its own, so no task waits for another.
#pragma once

#include "kernels/cpu/task.hpp"

namespace gemmtune {

// Besides a CpuTask's members, a `Task` has copyA(block) and copyB(j, columns, block).
template <typename Problem, typename Task>
class SharedPackingOf {
 public:
  static void run(const KernelArguments& arguments, ThreadId id) {
    if constexpr (kSharesA) {
      packShare<Task::kMr, Problem::A::kIsKMajor>(
          arguments, id, arguments.m,
          [](const Task& task, const CacheBlock& piece) { task.copyA(piece); });
    }
    if constexpr (kSharesB) {
      packShare<Task::kNr, Problem::B::kIsKMajor>(arguments, id, arguments.n,
                                                  [](const Task& task, const CacheBlock& piece) {
                                                    task.copyB(piece.row, piece.rows, piece);
                                                  });
    }
  }

 private:
  // A piece is a few panels of one block of K. Each thread takes a run of them, along the side that
  // is adjacent in memory.
  template <int PanelRows, bool IsKMajor, typename Copy>
  static GEMMTUNE_INLINE void packShare(const KernelArguments& arguments, ThreadId id, Index rows,
                                        const Copy& copy) {
    constexpr Index kHeight = ceilDiv(IsKMajor ? 64 : 256, PanelRows) * PanelRows;
    const Index alongRows = ceilDiv(rows, kHeight);
    const Index alongK = ceilDiv(arguments.k, arguments.cpu.blockK);
    const Index inBatch = alongRows * alongK;
    const Index pieces = inBatch * arguments.batch;
    const Index end = pieces * (id.block + 1) / id.blocks;
    for (Index piece = pieces * id.block / id.blocks; piece < end;) {
      const Index batch = piece / inBatch;
      const Task task(arguments, {0, arguments.m, 0, arguments.n, batch}, id);
      for (; piece < minOf(end, (batch + 1) * inBatch); ++piece) {
        const Index row = (IsKMajor ? piece / alongK : piece) % alongRows * kHeight;
        const Index k = (IsKMajor ? piece : piece / alongRows) % alongK * arguments.cpu.blockK;
        copy(task,
             {row, minOf(kHeight, rows - row), k, minOf(arguments.cpu.blockK, arguments.k - k)});
      }
    }
  }
};

}  // namespace gemmtune
