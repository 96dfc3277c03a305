// The general kernel of a batch-invariant type on a CPU. It adds up the same blocks of K as the
// blocked family, and so gives the same bits, with no workspace and for any strides.
#pragma once

#include "kernels/common/epilogue.cuh"

namespace gemmtune {

template <typename Problem, typename Config>
struct GeneralInBlocks {
  using A = Operand<Problem, typename Problem::A>;
  using B = Operand<Problem, typename Problem::B>;
  using Accum = typename Problem::Accum;
  static constexpr int kRows = Config::kRows;
  static constexpr int kColumns = Config::kColumns;

  static void run(const KernelArguments& arguments, ThreadId id) {
    const Index tilesM = ceilDiv<Index>(arguments.m, kRows);
    const Index tilesN = ceilDiv<Index>(arguments.n, kColumns);
    for (Index tile = id.block; tile < tilesM * tilesN * arguments.batch; tile += id.blocks) {
      const Index row = tile % tilesM * kRows;
      const Index column = tile / tilesM % tilesN * kColumns;
      const Index batch = tile / tilesM / tilesN;
      Accum totals[kColumns][kRows] = {};
      const Index depth = depthOfBlocks(arguments.k);
      for (Index k = 0; k < arguments.k; k += depth) {
        addBlock(arguments, row, column, batch, k, minOf(k + depth, arguments.k), totals);
      }
      Epilogue<Problem> epilogue(arguments, batch);
      for (int j = 0; j < kColumns && column + j < arguments.n; ++j) {
        for (int i = 0; i < kRows && row + i < arguments.m; ++i) {
          epilogue.store(row + i, column + j, {totals[j][i]});
        }
      }
      epilogue.finish();
    }
  }

  // This must cut K as planCpuTasks() does.
  static GEMMTUNE_INLINE Index depthOfBlocks(Index k) {
    if (k == 0) return 0;
    const Index even = ceilDiv(k, ceilDiv<Index>(k, Config::kDeepestBlock));
    return ceilDiv<Index>(even, Config::kUnroll) * Config::kUnroll;
  }

  // Rows and columns past the edge repeat the last one.
  static GEMMTUNE_INLINE void addBlock(const KernelArguments& arguments, Index row, Index column,
                                       Index batch, Index firstK, Index endK,
                                       Accum (&totals)[kColumns][kRows]) {
    const A operandA(arguments);
    const B operandB(arguments);
    Accum accum[kColumns][kRows] = {};
    for (Index k = firstK; k < endK; ++k) {
      const auto* const a = A::matrix(arguments, batch) + k * A::strideK(arguments);
      const auto* const b = B::matrix(arguments, batch) + k * B::strideK(arguments);
      typename A::Wide fromA[kRows];
      for (int i = 0; i < kRows; ++i) {
        fromA[i] = operandA.wide(a[minOf(row + i, arguments.m - 1) * A::rowStride(arguments)]);
      }
      for (int j = 0; j < kColumns; ++j) {
        const auto fromB =
            operandB.wide(b[minOf(column + j, arguments.n - 1) * B::rowStride(arguments)]);
        for (int i = 0; i < kRows; ++i) multiplyAdd(accum[j][i], fromA[i], fromB);
      }
    }
    for (int j = 0; j < kColumns; ++j) {
      for (int i = 0; i < kRows; ++i) totals[j][i] = totals[j][i] + accum[j][i];
    }
  }
};

}  // namespace gemmtune
