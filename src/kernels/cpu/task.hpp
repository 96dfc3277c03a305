// The CPU's scheduler. A task is one thread's part of D. It packs its own operands, or finds them
// packed, so no task waits for another. select/cpu_tasks.h chooses the parts and the cache blocks.
#pragma once

#include "kernels/common/operand.cuh"
#include "kernels/common/prepacked.cuh"
#include "kernels/cpu/prefetcher.hpp"

#ifndef GEMMTUNE_SHARED_PACKING
#define GEMMTUNE_SHARED_PACKING 0
#endif

namespace gemmtune {

// These are true if shared_packing.hpp has packed all of the operand before the tasks start.
constexpr bool kSharesA = (GEMMTUNE_SHARED_PACKING & 1) != 0;
constexpr bool kSharesB = (GEMMTUNE_SHARED_PACKING & 2) != 0;

// What a task computes of one product.
struct Part {
  Index firstRow, endRow, column, columns, batch;
};

// Parts are numbered by halving the longer side of D again and again. So any run of numbers lies
// close together, and the threads that share a cache or a NUMA node read little of A and B.
GEMMTUNE_INLINE Part partAt(const KernelArguments& arguments, Index number) {
  Index tasksM = ceilDiv(arguments.m, arguments.cpu.taskM);
  Index tasksN = ceilDiv(arguments.n, arguments.cpu.taskN);
  const Index batch = number / (tasksM * tasksN);
  number %= tasksM * tasksN;
  Index row = 0, column = 0;
  while (tasksM > 1 && tasksN > 1) {
    const bool cutsM = tasksM * arguments.cpu.taskM > tasksN * arguments.cpu.taskN;
    Index& tasks = cutsM ? tasksM : tasksN;
    const Index half = tasks / 2;
    if (const Index inHalf = half * (cutsM ? tasksN : tasksM); number < inHalf) {
      tasks = half;
    } else {
      number -= inHalf;
      tasks -= half;
      (cutsM ? row : column) += half;
    }
  }
  (tasksM > 1 ? row : column) += number;
  row *= arguments.cpu.taskM;
  column *= arguments.cpu.taskN;
  return {row, minOf(row + arguments.cpu.taskM, arguments.m), column,
          minOf(arguments.cpu.taskN, arguments.n - column), batch};
}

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

// One batch of a prepacked A.
template <typename Stored>
struct StripView : Strips<Stored> {
  using Strips<Stored>::Strips;

  GEMMTUNE_INLINE Region region(Index row, Index k, Index rows, Index depth) const {
    constexpr Index kBytes = sizeof(Stored);
    const Index before = row % kStripRows;
    return {this->at(row - before, k), depth * kStripRows * kBytes,
            ceilDiv<Index>(before + rows, kStripRows), this->stride() * kBytes};
  }
};

// The sources are MatrixViews that can pack for one micro-kernel, whose tile is Mr x Nr.
template <typename SourceA, typename SourceB, int Mr, int Nr>
struct CpuTask {
  static constexpr int kMr = Mr;
  static constexpr int kNr = Nr;

  GEMMTUNE_INLINE CpuTask(const KernelArguments& given, const Part& part, ThreadId id)
      : arguments(given),
        firstRow(part.firstRow),
        endRow(part.endRow),
        column(part.column),
        columns(part.columns),
        batch(part.batch),
        workspace(static_cast<char*>(given.workspace) +
                  (given.workspacePerTask ? id.block : id.worker) * given.cpu.threadWorkspaceBytes),
        a(given, batch),
        b(given, batch) {}

  GEMMTUNE_INLINE CacheBlock blockAt(Index row, Index k) const {
    return {row, minOf(arguments.cpu.blockM, endRow - row), k,
            minOf(arguments.cpu.blockK, arguments.k - k)};
  }

  // `j` counts the task's columns.
  GEMMTUNE_INLINE RegisterTile tileAt(Index row, Index j) const {
    return {row, column + j, static_cast<int>(minOf<Index>(kMr, endRow - row)),
            static_cast<int>(minOf<Index>(kNr, columns - j))};
  }

  // Returns what multiplying a block of A reads.
  GEMMTUNE_INLINE Region regionOf(const CacheBlock& block) const {
    return a.region(block.row, block.k, block.rows, block.depth);
  }

  // Returns where an operand is packed for the block of K that starts at `k`. A shared one starts
  // with the product's first row or column, and any other with the first that was packed.
  GEMMTUNE_INLINE char* packingOfA(Index k) const {
    return kSharesA ? shared(arguments.repackedA, arguments.repackedStridesA, k) : workspace;
  }
  GEMMTUNE_INLINE char* packingOfB(Index k) const {
    return kSharesB ? shared(arguments.repackedB, arguments.repackedStridesB, k)
                    : workspace + arguments.cpu.packedBOffset;
  }

  const KernelArguments& arguments;
  const Index firstRow, endRow, column, columns, batch;
  char* const workspace;
  const SourceA a;
  const SourceB b;

 private:
  GEMMTUNE_INLINE char* shared(void* packed, const KernelStrides& strides, Index k) const {
    return static_cast<char*>(packed) + batch * strides.batch +
           k / arguments.cpu.blockK * strides.ld;
  }
};

}  // namespace gemmtune
