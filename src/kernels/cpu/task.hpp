// The CPU's scheduler. A task is one thread's part of D, and it packs its own operands, so no task
// waits for another. select/cpu_tasks.h chooses the parts and the cache blocks.
#pragma once

#include "kernels/common/operand.cuh"
#include "kernels/cpu/prefetcher.hpp"

namespace gemmtune {

// A cache block of A, at most MC x KC, or one panel of it.
struct CacheBlock {
  Index row, rows, k, depth;
};

// A register tile's place in D, and how much of it lies inside.
struct RegisterTile {
  Index row, column;
  int rows, columns;
};

// One batch of A or B, where it lies.
template <typename Problem, typename Traits>
class MatrixView {
  using Source = Operand<Problem, Traits>;
  using Stored = typename Traits::Stored;

 public:
  GEMMTUNE_INLINE MatrixView(const KernelArguments& arguments, Index batch)
      : operand_(arguments),
        matrix_(Source::matrix(arguments, batch)),
        ld_(Source::strides(arguments).ld) {}

  GEMMTUNE_INLINE Index ld() const { return ld_; }

  GEMMTUNE_INLINE const Stored* at(Index row, Index k) const {
    return matrix_ + (Traits::kIsKMajor ? k + row * ld_ : row + k * ld_);
  }

  GEMMTUNE_INLINE Region region(Index row, Index k, Index rows, Index depth) const {
    constexpr Index kBytes = sizeof(Stored);
    return {at(row, k), (Traits::kIsKMajor ? depth : rows) * kBytes,
            Traits::kIsKMajor ? rows : depth, ld_ * kBytes};
  }

 protected:
  Source operand_;
  const Stored* matrix_;
  Index ld_;
};

// The sources are MatrixViews that can pack for one micro-kernel, whose tile is Mr x Nr.
template <typename SourceA, typename SourceB, int Mr, int Nr>
struct CpuTask {
  static constexpr int kMr = Mr;
  static constexpr int kNr = Nr;

  // Parts of D are numbered along M, then N, then the batch.
  GEMMTUNE_INLINE CpuTask(const KernelArguments& given, Index part, ThreadId id)
      : arguments(given),
        firstRow(part % tasksM() * given.taskM),
        endRow(minOf(firstRow + given.taskM, given.m)),
        column(part / tasksM() % tasksN() * given.taskN),
        columns(minOf(given.taskN, given.n - column)),
        batch(part / tasksM() / tasksN()),
        workspace(static_cast<char*>(given.workspace) +
                  (given.workspacePerTask ? id.block : id.worker) * given.threadWorkspaceBytes),
        a(given, batch),
        b(given, batch) {}

  GEMMTUNE_INLINE CacheBlock blockAt(Index row, Index k) const {
    return {row, minOf(arguments.blockM, endRow - row), k,
            minOf(arguments.blockK, arguments.k - k)};
  }

  // `j` counts the task's columns.
  GEMMTUNE_INLINE RegisterTile tileAt(Index row, Index j) const {
    return {row, column + j, static_cast<int>(minOf<Index>(kMr, endRow - row)),
            static_cast<int>(minOf<Index>(kNr, columns - j))};
  }

  const KernelArguments& arguments;
  const Index firstRow, endRow, column, columns, batch;
  char* const workspace;
  const SourceA a;
  const SourceB b;

 private:
  GEMMTUNE_INLINE Index tasksM() const { return ceilDiv(arguments.m, arguments.taskM); }
  GEMMTUNE_INLINE Index tasksN() const { return ceilDiv(arguments.n, arguments.taskN); }
};

}  // namespace gemmtune
