// The reference product, in fp64. Decoding the operands first leaves one plain loop for all types.
#pragma once

#include "measure/source/probe_block_scales.h"

namespace gemmtune {

constexpr int kThreadsPerSide =
    kProbeThreads == 1 ? kCpuTiling.threadsPerSide : kGpuTiling.threadsPerSide;
constexpr int kTileRows = kProbeThreads == 1 ? kCpuTiling.rows : kGpuTiling.rows;
constexpr int kTileColumns = kProbeThreads == 1 ? kCpuTiling.columns : kGpuTiling.columns;
constexpr int kDepthPerItem =
    kProbeThreads == 1 ? kCpuTiling.depthPerItem : kGpuTiling.depthPerItem;

// These are the adjacent rows that a thread takes in one instruction.
#if !defined(GEMMTUNE_PROBES_ON_CPU)
using Rows = double;
#elif defined(__AVX512F__)
using Rows = double __attribute__((vector_size(64)));
#elif defined(__AVX__)
using Rows = double __attribute__((vector_size(32)));
#else
using Rows = double __attribute__((vector_size(16)));
#endif

GEMMTUNE_INLINE double factorAt(const DecodeArguments& what, Index row, Index step, Index batch) {
  if (what.upperHalf != 0) row = (row >> 1) + (row & 1) * what.upperHalf;
  if (what.scales.matrix.data != nullptr) return blockScaledAt(what, row, step, batch);
  const int parts = what.matrix.format.parts;
  int part = static_cast<int>(step) & (parts - 1);
  bool negated = false;
  if (what.isB && parts == 2) {
    // A's (x, y) meets B's (x, -y) for a real part, and (y, x) for an imaginary one.
    const int imaginary = static_cast<int>(row) & 1;
    negated = imaginary == 0 && part == 1;
    part ^= imaginary;
    row /= 2;
  }
  if (what.conjugate && part == 1) negated = !negated;
  const Index k = parts == 1 ? step : parts == 2 ? step / 2 : step / 4;
  const double value = elementOf(what.matrix, row, k, batch, part);
  if (what.rounding.applies) {
    return roundedAtRandom(what.multiplied, static_cast<float>(value * what.scale), what.rounding,
                           row + what.matrix.rows * (k + what.matrix.columns * batch));
  }
  if (what.converted) return rounded(what.multiplied, static_cast<float>(value * what.scale));
  return negated ? -value : value;
}

template <int Width>
GEMMTUNE_INLINE void decodeTiles(const DecodeArguments& what, ThreadId id) {
  const Index depth = piecesOf(what.depth.count, kDepthStep) * kDepthStep;
  const Index chunks = piecesOf(depth, kStepsDecodedTogether);
  const Index tiles = piecesOf(what.rows.count, Width);
  for (Index item = id.block; item < chunks * tiles * what.batches.count; item += id.blocks) {
    const Index firstStep = item % chunks * kStepsDecodedTogether;
    const Index firstRow = item / chunks % tiles * Width;
    const Index batch = what.batches.first + item / chunks / tiles;
    double* const to = what.panel + (item / chunks * depth + firstStep) * Width;
    const int count =
        static_cast<int>(smaller(depth - firstStep, Index{kStepsDecodedTogether})) * Width;
    for (int index = id.thread; index < count; index += kProbeThreads) {
      const Index row = firstRow + index % Width;
      const Index step = firstStep + index / Width;
      to[index] = row < what.rows.count && step < what.depth.count
                      ? factorAt(what, what.rows.first + row, what.depth.first + step, batch)
                      : 0;
    }
  }
}

GEMMTUNE_INLINE void decode(const DecodeArguments& arguments, ThreadId id) {
  const DecodeArguments what = arguments;
  if (what.isB) {
    decodeTiles<kTileColumns>(what, id);
  } else {
    decodeTiles<kTileRows>(what, id);
  }
}

// `a` and `b` are the tile's panels, which the caches share among the threads.
GEMMTUNE_INLINE void multiplyTile(const MultiplyArguments& what, const double* a, const double* b,
                                  Index depth, Index firstRow, Index firstColumn, double* matrix,
                                  int thread) {
  constexpr int kWidth = sizeof(Rows) / sizeof(double);
  constexpr int kDown = kTileRows / kThreadsPerSide / kWidth;
  constexpr int kAcross = kTileColumns / kThreadsPerSide;
  const int down = thread % kThreadsPerSide;
  const int across = thread / kThreadsPerSide;
  Rows sums[kAcross][kDown] = {};
  GEMMTUNE_NO_UNROLL
  for (; depth > 0; depth -= kDepthStep) {
    GEMMTUNE_UNROLL
    for (int step = 0; step < kDepthStep; ++step, a += kTileRows, b += kTileColumns) {
      GEMMTUNE_UNROLL
      for (int j = 0; j < kAcross; ++j) {
        GEMMTUNE_UNROLL
        for (int i = 0; i < kDown; ++i) {
          sums[j][i] += reinterpret_cast<const Rows*>(a)[down + i * kThreadsPerSide] *
                        b[across + j * kThreadsPerSide];
        }
      }
    }
  }

  GEMMTUNE_UNROLL
  for (int j = 0; j < kAcross; ++j) {
    GEMMTUNE_UNROLL
    for (int i = 0; i < kDown; ++i) {
      const Index row = firstRow + (down + i * kThreadsPerSide) * kWidth;
      const Index column = firstColumn + across + j * kThreadsPerSide;
      if (row >= what.rows || column >= what.columns) continue;
      double* const to = matrix + row + column * what.rows;
#ifdef GEMMTUNE_PROBES_ON_CPU
      const Rows sum = sums[j][i];
      for (int w = 0; w < kWidth && row + w < what.rows; ++w) to[w] += sum[w];
#else
      atomicAddTo(to, sums[j][i]);
#endif
    }
  }
}

GEMMTUNE_INLINE void multiply(const MultiplyArguments& what, ThreadId id) {
  const Index depth = piecesOf(what.depth, kDepthStep) * kDepthStep;
  const Index down = piecesOf(what.rows, kTileRows);
  const Index across = piecesOf(what.columns, kTileColumns);
  const Index pieces = piecesOf(depth, kDepthPerItem);
  const Index items = down * across * pieces * what.batches;
  // A block's items are neighbours, which share a panel.
  const Index end = items * (id.block + 1) / id.blocks;
  for (Index item = items * id.block / id.blocks; item < end; ++item) {
    const Index i = item % down;
    const Index j = item / down % across;
    const Index step = item / down / across % pieces * kDepthPerItem;
    const Index batch = item / down / across / pieces;
    multiplyTile(what, what.a + ((batch * down + i) * depth + step) * kTileRows,
                 what.b + ((batch * across + j) * depth + step) * kTileColumns,
                 smaller(depth - step, Index{kDepthPerItem}), i * kTileRows, j * kTileColumns,
                 what.sums + batch * what.rows * what.columns, id.thread);
  }
}

}  // namespace gemmtune
