// The micro-kernel for a K-major A and few columns, as in a layer's weight times a few tokens. Its
// vectors run along K, so A is read where it lies, and widened in registers. Each element of D is a
// dot product, whose lanes are added up after each block of K.
#pragma once

#include "kernels/cpu/streamed_loops.hpp"
#include "kernels/cpu/widening.hpp"

namespace gemmtune {

template <typename Problem, typename Config>
using DotTask =
    CpuTask<MatrixView<Problem, typename Problem::A>, MatrixView<Problem, typename Problem::B>,
            Config::kPanelRows, Config::kColumns>;

template <typename Problem, typename Config>
class DotKernel : public DotTask<Problem, Config> {
  using Task = DotTask<Problem, Config>;
  using Element = typename Problem::A::Stored;
  using Accum = typename Problem::Accum;
  using Vec = typename VecOf<Accum, Config::kVectorBytes>::Type;
  static constexpr int kRows = Config::kRows;
  static constexpr bool kIsInteger = kSame<Element, Int8>;
  // A step is a cache line of each row. An int8 becomes half of a lane.
  static constexpr int kStep = kLineBytes / sizeof(Element);
  static constexpr int kPerVector = sizeof(Vec) / (kIsInteger ? 2 : sizeof(Accum));
  static constexpr int kVectors = kStep / kPerVector;
  static_assert(Problem::A::kIsKMajor && kSame<Element, typename Problem::B::Stored>);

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
            left >= kStep && apart == 1 ? from : gathered(padded, from, apart, left);
        GEMMTUNE_UNROLL
        for (int v = 0; v < kVectors; ++v, to += kNr) storeVec(to, vectorOf(line, v));
      }
    }
  }

  GEMMTUNE_INLINE void startBlock(const CacheBlock& /*block*/) const {}

  static GEMMTUNE_INLINE Index turnsIn(Index depth) { return depth / kStep * (kMr / kRows); }

  GEMMTUNE_INLINE void multiply(const CacheBlock& panel, const TileRun<Accum>& tiles,
                                Prefetcher& ahead) const {
    Accum* sums = tiles.sums;
    for (Index j = tiles.first; j < tiles.end; j += kNr, sums += kSums) {
      if (!tiles.adds) __builtin_memset(sums, 0, kSums * sizeof(Accum));
      const Vec* const b = packedB() + j * ceilDiv<Index>(panel.depth, kStep) * kVectors;
      for (int i = 0; i < panel.rows; i += kRows) {
        addRows(this->a.at(panel.row + i, panel.k), this->a.ld(), panel.rows - i, b, panel.depth,
                sums + i, ahead);
      }
    }
  }

  static GEMMTUNE_INLINE void toTotals(Accum* /*sums*/, const RegisterTile& /*tile*/) {}

 private:
  GEMMTUNE_INLINE Vec* packedB() const {
    return reinterpret_cast<Vec*>(this->workspace + this->arguments.packedBOffset);
  }

  // One step's elements, of which those after the first `count` are zero.
  static __attribute__((noinline)) const Element* gathered(Element* line, const Element* from,
                                                           Index apart, Index count) {
    __builtin_memset(line, 0, kLineBytes);
    if (apart == 1) {
      __builtin_memcpy(line, from, minOf<Index>(count, kStep) * sizeof(Element));
    } else {
      for (int k = 0; k < minOf<Index>(count, kStep); ++k) line[k] = from[k * apart];
    }
    return line;
  }

  // Any order of K will do that both operands share. For bf16, even and odd elements apart is the
  // cheapest.
  static GEMMTUNE_INLINE Vec vectorOf(const Element* line, int v) {
    if constexpr (kSame<Element, BFloat16>) {
      const auto pairs =
          loadVec<typename VecOf<unsigned, sizeof(Vec)>::Type>(line + v / 2 * 2 * kPerVector);
      return reinterpret_cast<Vec>(v % 2 == 0 ? pairs << 16 : pairs & 0xFFFF0000);
    } else if constexpr (kIsInteger) {
      return reinterpret_cast<Vec>(loadExtended<short, sizeof(Vec), Int8>(line + v * kPerVector));
    } else {
      return loadFloats<Vec>(line + v * kPerVector);
    }
  }

  // Rows past the edge repeat the last one.
  static __attribute__((noinline)) void addRows(const Element* a, Index ld, Index rows,
                                                const Vec* b, Index depth, Accum* sums,
                                                Prefetcher& prefetcher) {
    const Element* lines[kRows];
    GEMMTUNE_UNROLL
    for (int i = 0; i < kRows; ++i) lines[i] = a + minOf<Index>(i, rows - 1) * ld;
    const Index whole = depth / kStep * kStep;
    Element tails[kRows][kStep];
    if (whole < depth) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < kRows; ++i) gathered(tails[i], lines[i] + whole, 1, depth - whole);
    }

    Prefetcher ahead = prefetcher;
    Vec dots[kNr][kRows] = {};
    GEMMTUNE_NO_UNROLL
    for (Index k = 0; k < whole; k += kStep, b += kVectors * kNr) {
      ahead.fetch();
      addStep(dots, b, [&](int i) { return lines[i] + k; });
    }
    prefetcher = ahead;
    if (whole < depth) addStep(dots, b, [&](int i) { return tails[i]; });
    GEMMTUNE_UNROLL
    for (int j = 0; j < kNr; ++j) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < kRows; ++i) sums[j * kMr + i] += totalOf(dots[j][i]);
    }
  }

  // The side of the tile that is shorter stays in registers.
  template <typename LineOf>
  static GEMMTUNE_INLINE void addStep(Vec (&dots)[kNr][kRows], const Vec* b, const LineOf& lineOf) {
    constexpr bool kHoldsA = kRows <= kNr;
    constexpr int kHeld = kHoldsA ? kRows : kNr;
    GEMMTUNE_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const auto load = [&](bool ofA, int at) __attribute__((always_inline)) {
        return ofA ? vectorOf(lineOf(at), v) : loadVec<Vec>(b + v * kNr + at);
      };
      Vec held[kHeld];
      GEMMTUNE_UNROLL
      for (int h = 0; h < kHeld; ++h) held[h] = load(kHoldsA, h);
      GEMMTUNE_UNROLL
      for (int other = 0; other < kRows + kNr - kHeld; ++other) {
        const Vec loaded = load(!kHoldsA, other);
        GEMMTUNE_UNROLL
        for (int h = 0; h < kHeld; ++h) {
          Vec& dot = kHoldsA ? dots[other][h] : dots[h][other];
          if constexpr (kIsInteger) {
            addPairProducts(dot, held[h], loaded);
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
