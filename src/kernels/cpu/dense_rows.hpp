// How the dot kernel reads a dense, K-major A: a cache line of a row at a time, widened in
// registers. dot.hpp describes the interface.
#pragma once

#include "kernels/cpu/task.hpp"
#include "kernels/cpu/widening.hpp"

namespace gemmtune {

// `Length` elements, of which those after the first `count` are zero.
template <int Length, typename Element>
__attribute__((noinline)) const Element* gathered(Element* line, const Element* from, Index apart,
                                                  Index count) {
  __builtin_memset(line, 0, Length * sizeof(Element));
  if (apart == 1) {
    __builtin_memcpy(line, from, minOf<Index>(count, Length) * sizeof(Element));
  } else {
    for (int k = 0; k < minOf<Index>(count, Length); ++k) line[k] = from[k * apart];
  }
  return line;
}

template <typename Problem, typename Config>
class DenseRows : public MatrixView<Problem, typename Problem::A> {
  using Element = typename Problem::A::Stored;
  using Vec = typename VecOf<typename Problem::Accum, Config::kVectorBytes>::Type;
  static constexpr bool kIsInteger = kSame<Element, Int8>;
  // An int8 becomes half of a lane.
  static constexpr int kPerVector =
      sizeof(Vec) / (kIsInteger || Config::kInPairs ? 2 : sizeof(Vec{}[0]));
  static_assert(Problem::A::kIsKMajor && kSame<Element, typename Problem::B::Stored>);

 public:
  static constexpr int kStep = kLineBytes / sizeof(Element);
  static constexpr int kVectors = kStep / kPerVector;

  using DenseRows::MatrixView::MatrixView;

  // Any order of K will do if both operands share it. For bf16, it is cheapest to put even and odd
  // elements in separate vectors.
  static GEMMTUNE_INLINE Vec vectorOf(const Element* line, int v) {
    if constexpr (Config::kInPairs) {
      return loadVec<Vec>(line + v * kPerVector);
    } else if constexpr (kSame<Element, BFloat16>) {
      const auto pairs =
          loadVec<typename VecOf<unsigned, sizeof(Vec)>::Type>(line + v / 2 * 2 * kPerVector);
      return reinterpret_cast<Vec>(v % 2 == 0 ? pairs << 16 : pairs & 0xFFFF0000);
    } else if constexpr (kIsInteger) {
      return reinterpret_cast<Vec>(loadExtended<short, sizeof(Vec), Int8>(line + v * kPerVector));
    } else {
      return loadFloats<Vec>(line + v * kPerVector);
    }
  }

  class Reader {
   public:
    using Tails = Element[Config::kRows][kStep];

    // Rows past the edge repeat the last one.
    GEMMTUNE_INLINE Reader(const DenseRows& a, const CacheBlock& rows, Tails& tails) {
      const Index whole = rows.depth / kStep * kStep;
      GEMMTUNE_UNROLL
      for (int i = 0; i < Config::kRows; ++i) {
        lines_[i] = a.at(rows.row + minOf<Index>(i, rows.rows - 1), rows.k);
        if (whole < rows.depth) gathered<kStep>(tails[i], lines_[i] + whole, 1, rows.depth - whole);
      }
    }

    GEMMTUNE_INLINE Vec load(int i, int v) const { return vectorOf(lines_[i] + offset_, v); }
    GEMMTUNE_INLINE void nextStep() { offset_ += kStep; }

    GEMMTUNE_INLINE void moveToTail(const Tails& tails) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Config::kRows; ++i) lines_[i] = tails[i];
      offset_ = 0;
    }

   private:
    const Element* lines_[Config::kRows];
    Index offset_ = 0;
  };
};

}  // namespace gemmtune
