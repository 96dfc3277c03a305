// The general kernel of types with groups, block scales, a packed weight or a gate. It is right for
// any size, stride and alignment, and for any ends of groups, on every back end.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/common/packed_weight.cuh"
#include "kernels/common/prepacked.cuh"

namespace gemmtune {

// A thread computes kRows x kColumns sums, straight from global memory. Under a gate, its first
// rows are gates and its last their up projections.
template <typename Problem, typename Config>
class GeneralWithFeatures {
  using A = Operand<Problem, typename Problem::A>;
  using B = Operand<Problem, typename Problem::B>;
  using Accum = typename Problem::Accum;
  static constexpr int kRows = Config::kRows;
  static constexpr int kColumns = Config::kColumns;
  static constexpr int kRowsOfD = kIsGated ? kRows / 2 : kRows;
  static constexpr int kTileM = Config::kThreadsM * kRowsOfD;
  static constexpr int kTileN = Config::kThreadsN * kColumns;
  static constexpr bool kPackedA = kIsPacked<typename A::Stored>;
  // A 4-bit weight takes its scale at once, except beside MXFP8, whose scale may cancel a huge one.
  static constexpr bool kScalesA = BlocksOfA::kExist && (!kPackedA || BlocksOfB::kExist);
  // The block scales are constant over this much of K.
  static constexpr Index kDepthOfA = kScalesA ? BlocksOfA::kBlockDepth : kAllOfK;
  static constexpr Index kStep =
      kDepthOfA < BlocksOfB::kBlockDepth ? kDepthOfA : BlocksOfB::kBlockDepth;

  // One product of the batch, or one group. Its rows are D's.
  struct Product {
    GroupRange rows, columns, depth;
    Index batch;
  };

  // A thread's rows of A and columns of B. Those past the edge repeat the last, and are not stored.
  struct Lines {
    Index rows[kRows], columns[kColumns];
  };

 public:
  // Every block walks the products, and takes its turn of their tiles.
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, ThreadId id) {
    Index tile = id.block;
    GroupRange range{};
    for (Index batch = 0; batch < arguments.batch; ++batch) {
      Product product{
          {0, kIsGated ? arguments.m / 2 : arguments.m}, {0, arguments.n}, {0, arguments.k}, batch};
      if constexpr (kIsGrouped) range = rangeOfGroup(arguments, batch, range.end);
      if (kGrouping == Grouping::RaggedM) product.rows = range;
      if (kGrouping == Grouping::RaggedN || kGrouping == Grouping::Masked) product.columns = range;
      if (kGrouping == Grouping::RaggedK) product.depth = range;
      const Index tilesM = ceilDiv<Index>(product.rows.end - product.rows.first, kTileM);
      const Index tiles =
          tilesM * ceilDiv<Index>(product.columns.end - product.columns.first, kTileN);
      for (; tile < tiles; tile += id.blocks) {
        multiply(arguments, product,
                 product.rows.first + tile % tilesM * kTileM + id.thread % Config::kThreadsM,
                 product.columns.first + tile / tilesM * kTileN + id.thread / Config::kThreadsM);
      }
      tile -= tiles;
    }
  }

 private:
  static GEMMTUNE_INLINE void multiply(const KernelArguments& arguments, const Product& product,
                                       Index firstRow, Index firstColumn) {
    Lines lines;
    GEMMTUNE_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const Index row = minOf(firstRow + i % kRowsOfD * Config::kThreadsM, product.rows.end - 1);
      lines.rows[i] = i < kRowsOfD ? gateRowOf(row) : upRowOf(row, arguments.m);
    }
    GEMMTUNE_UNROLL
    for (int j = 0; j < kColumns; ++j) {
      lines.columns[j] = minOf(firstColumn + j * Config::kThreadsN, product.columns.end - 1);
    }

    Accum totals[kColumns][kRows] = {};
    if constexpr (kScalesA || BlocksOfB::kExist) {
      for (Index k = product.depth.first; k < product.depth.end; k = (k / kStep + 1) * kStep) {
        Accum sums[kColumns][kRows] = {};
        addProducts(arguments, product.batch, lines,
                    {k, minOf((k / kStep + 1) * kStep, product.depth.end)}, sums);
        addScaled(arguments, product.batch, lines, k, sums, totals);
      }
    } else {
      addProducts(arguments, product.batch, lines, product.depth, totals);
    }

    Epilogue<Problem> epilogue(arguments, product.batch);
    GEMMTUNE_NO_UNROLL
    for (int index = 0; index < kRowsOfD * kColumns; ++index) {
      const int i = index % kRowsOfD;
      const int j = index / kRowsOfD;
      const Index row = firstRow + i * Config::kThreadsM;
      const Index column = firstColumn + j * Config::kThreadsN;
      if (row >= product.rows.end || column >= product.columns.end) continue;
      if constexpr (kIsGated) {
        epilogue.storeGated(row, column, {totals[j][i]}, {totals[j][kRowsOfD + i]});
      } else {
        epilogue.store(row, column, {totals[j][i]});
      }
    }
    epilogue.finish();
  }

  static GEMMTUNE_INLINE typename A::Wide elementOfA(const KernelArguments& arguments, Index batch,
                                                     Index row, Index k) {
    const auto* const a = A::matrix(arguments, batch);
    if constexpr (kPackedA) {
      const unsigned* const words = Problem::kPointerBatch
                                        ? reinterpret_cast<const unsigned*>(a)
                                        : packedWords(arguments.a, arguments.stridesA, batch);
      const unsigned code = packedCodeAt(words, row, k, arguments.stridesA.ld);
      if constexpr (kScalesA) {
        constexpr float kUnscaled = 1;
        return dequantized<typename A::Stored, float>(code, &kUnscaled);
      } else {
        return widen(dequantized<typename A::Stored, typename A::Multiplied>(
            code, BlocksOfA::scaleAt(arguments.blockScalesA, row, k, batch)));
      }
    } else if constexpr (kIsPrepacked) {
      return widen(*Strips<typename A::Stored>(arguments, batch).at(row, k));
    } else {
      return A(arguments).wide(a[row * A::rowStride(arguments) + k * A::strideK(arguments)]);
    }
  }

  static GEMMTUNE_INLINE void addProducts(const KernelArguments& arguments, Index batch,
                                          const Lines& lines, GroupRange depth,
                                          Accum (&sums)[kColumns][kRows]) {
    const B operandB(arguments);
    const auto* const b = B::matrix(arguments, batch);
    GEMMTUNE_NO_UNROLL
    for (Index k = depth.first; k < depth.end; ++k) {
      typename A::Wide fromA[kRows];
      GEMMTUNE_UNROLL
      for (int i = 0; i < kRows; ++i) fromA[i] = elementOfA(arguments, batch, lines.rows[i], k);
      GEMMTUNE_UNROLL
      for (int j = 0; j < kColumns; ++j) {
        const auto fromB = operandB.wide(
            b[lines.columns[j] * B::rowStride(arguments) + k * B::strideK(arguments)]);
        GEMMTUNE_UNROLL
        for (int i = 0; i < kRows; ++i) multiplyAdd(sums[j][i], fromA[i], fromB);
      }
    }
  }

  static GEMMTUNE_INLINE void addScaled(const KernelArguments& arguments, Index batch,
                                        const Lines& lines, Index k,
                                        const Accum (&sums)[kColumns][kRows],
                                        Accum (&totals)[kColumns][kRows]) {
    GEMMTUNE_UNROLL
    for (int j = 0; j < kColumns; ++j) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < kRows; ++i) {
        Accum scale{1};
        if constexpr (kScalesA)
          scale = widen(*BlocksOfA::scaleAt(arguments.blockScalesA, lines.rows[i], k, batch));
        if constexpr (BlocksOfB::kExist)
          scale *= widen(*BlocksOfB::scaleAt(arguments.blockScalesB, lines.columns[j], k, batch));
        multiplyAdd(totals[j][i], sums[j][i], scale);
      }
    }
  }
};

}  // namespace gemmtune
