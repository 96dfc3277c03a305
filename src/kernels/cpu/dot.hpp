// The micro-kernel for a K-major A and few columns, as in a layer's weight times a few tokens. Its
// vectors run along K, so A is read where it lies, and widened or dequantized in registers. Each
// element of D is a dot product, whose lanes are added up after each block of K.
//
// It reads A through DenseRows or PackedRows, which have:
//
//     kStep, kVectors         the K of a step, which is a cache line of each row, and its vectors
//     vectorOf(line, v)       a vector of a step of B, in A's order of K
//     Reader(a, rows, tails)  a register tile's rows; the sums of those past the edge are dropped
//       load(i, v)            a vector of a row
//       nextStep()
//       moveToTail(tails)     moves to a last step that is not whole
#pragma once

#include "kernels/cpu/chains.hpp"
#include "kernels/cpu/dense_rows.hpp"
#include "kernels/cpu/packed_rows.hpp"
#include "kernels/cpu/streamed_loops.hpp"

namespace gemmtune {

template <typename Problem, typename Config>
using DotRows = Conditional<kIsPacked<typename Problem::A::Stored>, PackedRows<Problem, Config>,
                            DenseRows<Problem, Config>>;

template <typename Problem, typename Config>
using DotTask = CpuTask<DotRows<Problem, Config>, MatrixView<Problem, typename Problem::B>,
                        Config::kPanelRows, Config::kColumns>;

template <typename Problem, typename Config>
class DotKernel : public DotTask<Problem, Config> {
  using Task = DotTask<Problem, Config>;
  using Rows = DotRows<Problem, Config>;
  using Reader = typename Rows::Reader;
  using Element = typename Problem::B::Stored;
  using Accum = typename Problem::Accum;
  using Vec = typename VecOf<Accum, Config::kVectorBytes>::Type;
  static constexpr int kRows = Config::kRows;
  static constexpr int kStep = Rows::kStep;
  static constexpr int kVectors = Rows::kVectors;

 public:
  using Task::kMr, Task::kNr, Task::Task;
  static constexpr int kSums = kMr * kNr;

  // B is packed as the vectors that the main loop takes, in its order. Columns past the edge repeat
  // the last one.
  __attribute__((noinline)) void startK(const CacheBlock& block) const {
    const Index steps = ceilDiv<Index>(block.depth, kStep);
    const Index apart = Problem::B::kIsKMajor ? 1 : this->b.ld();
    for (Index j = 0; j < ceilDiv<Index>(this->columns, kNr) * kNr; ++j) {
      const Element* from = this->b.at(this->column + minOf(j, this->columns - 1), block.k);
      Vec* to = packedB() + j / kNr * kNr * steps * kVectors + j % kNr;
      for (Index left = block.depth; left > 0; left -= kStep, from += kStep * apart) {
        Element padded[kStep];
        const Element* const line =
            left >= kStep && apart == 1 ? from : gathered<kStep>(padded, from, apart, left);
        GEMMTUNE_UNROLL
        for (int v = 0; v < kVectors; ++v, to += kNr) storeVec(to, Rows::vectorOf(line, v));
      }
    }
  }

  GEMMTUNE_INLINE void startBlock(const CacheBlock& /*block*/) const {}

  static GEMMTUNE_INLINE Index iterationsIn(Index depth) { return depth / kStep * (kMr / kRows); }

  GEMMTUNE_INLINE void multiply(const CacheBlock& panel, const TileRun<Accum>& tiles,
                                Prefetcher& ahead) const {
    Accum* sums = tiles.sums;
    for (Index j = tiles.first; j < tiles.end; j += kNr, sums += kSums) {
      if (!tiles.adds) __builtin_memset(sums, 0, kSums * sizeof(Accum));
      const Vec* const b = packedB() + j * ceilDiv<Index>(panel.depth, kStep) * kVectors;
      for (int i = 0; i < panel.rows; i += kRows) {
        addNarrowest({panel.row + i, panel.rows - i, panel.k, panel.depth}, tiles.end - j, b,
                     sums + i, ahead);
      }
    }
  }

  static GEMMTUNE_INLINE void toTotals(Accum* /*sums*/, const RegisterTile& /*tile*/) {}

 private:
  GEMMTUNE_INLINE Vec* packedB() const { return reinterpret_cast<Vec*>(this->packingOfB(0)); }

  // No tile can be chosen to suit the lengths of groups, so they also have narrower ones.
  template <int Columns = kNr>
  GEMMTUNE_INLINE void addNarrowest(const CacheBlock& rows, [[maybe_unused]] Index columns,
                                    const Vec* b, Accum* sums, Prefetcher& ahead) const {
    if constexpr (kIsGrouped && Columns > 1) {
      if (columns <= Columns / 2) return addNarrowest<Columns / 2>(rows, columns, b, sums, ahead);
    }
    addRows<Columns>(this->a, rows, b, sums, ahead);
  }

  template <int Columns>
  static __attribute__((noinline)) void addRows(const Rows& a, const CacheBlock& rows, const Vec* b,
                                                Accum* sums, Prefetcher& prefetcher) {
    typename Reader::Tails tails;
    Reader reader(a, rows, tails);
    Prefetcher ahead = prefetcher;
    Vec dots[Columns][kRows] = {};
    const auto addWholeStep = [&]() __attribute__((always_inline)) {
      ahead.fetch();
      addStep(dots, reader, b);
      reader.nextStep();
      b += kVectors * kNr;
    };
    addInChains<kBreaksChains<Problem>, kVectors>(dots, rows.depth / kStep, addWholeStep);
    prefetcher = ahead;
    if (rows.depth % kStep != 0) {
      reader.moveToTail(tails);
      addStep(dots, reader, b);
    }
    GEMMTUNE_UNROLL
    for (int j = 0; j < Columns; ++j) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < kRows; ++i) sums[j * kMr + i] += totalOf(dots[j][i]);
    }
  }

  // The side of the tile that is shorter stays in registers.
  template <int Columns>
  static GEMMTUNE_INLINE void addStep(Vec (&dots)[Columns][kRows], Reader& reader, const Vec* b) {
    constexpr bool kHoldsA = kRows <= Columns;
    constexpr int kHeld = kHoldsA ? kRows : Columns;
    GEMMTUNE_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const auto load = [&](bool ofA, int at) __attribute__((always_inline)) {
        return ofA ? reader.load(at, v) : loadVec<Vec>(b + v * kNr + at);
      };
      Vec held[kHeld];
      GEMMTUNE_UNROLL
      for (int h = 0; h < kHeld; ++h) held[h] = load(kHoldsA, h);
      GEMMTUNE_UNROLL
      for (int other = 0; other < kRows + Columns - kHeld; ++other) {
        const Vec loaded = load(!kHoldsA, other);
        GEMMTUNE_UNROLL
        for (int h = 0; h < kHeld; ++h) {
          Vec& dot = kHoldsA ? dots[other][h] : dots[h][other];
          if constexpr (kSame<Element, Int8>) {
            addPairProducts(dot, held[h], loaded);
          } else if constexpr (Config::kInPairs) {
            addBFloatProducts(dot, held[h], loaded);
          } else {
            addProduct(dot, held[h], loaded);
          }
        }
      }
      // Otherwise compilers load for the next vector early, and spill.
      asm volatile("" ::: "memory");
    }
  }
};

template <typename Problem, typename Config>
using Dot = StreamedLoops<Problem, DotKernel<Problem, Config>>;

}  // namespace gemmtune
