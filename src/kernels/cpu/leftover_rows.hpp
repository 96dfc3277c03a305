// Rows of A that fill little of their last vector. Where B lies in place along K, they are
// multiplied as dot products, whose vectors run along K and so are full.
#pragma once

#include "kernels/cpu/vector_task.hpp"

namespace gemmtune {

template <typename Problem, typename Config>
class LeftoverRows {
  using Task = VectorTask<Problem, Config>;
  using Word = typename Task::Word;
  using Vec = typename Task::Vec;
  using Panel = typename Task::Panel;
  static constexpr int kLanes = Task::kLanes;
  static constexpr int kMr = Task::kMr;
  static constexpr int kNr = Task::kNr;
  // With fewer steps, the horizontal sums cost as much as the dot products save.
  static constexpr int kLeastSteps = 16 * kLanes;

 public:
  static constexpr bool kApplies =
      !kIsPrepacked && !kSharesA && !Config::kPackB && Problem::B::kIsKMajor &&
      kSame<typename Task::Product, RealProduct<Word, Config::kVectorBytes>>;

  static GEMMTUNE_INLINE int countIn(Index rows, Index steps) {
    const int count = rows % kLanes;
    return kApplies && count < kLanes / 2 && steps >= kLeastSteps ? count : 0;
  }

  // In a packed panel, the leftover rows' vector forms a column of squares, each of kLanes steps.
  // Each square is transposed where it lies. The steps after the last square stay as they are.
  static void transpose(Word* a, int count, Index steps) {
    for (Index squares = steps / kLanes; squares > 0; --squares, a += kLanes * kMr) {
      Word rows[kLanes][kLanes];
      for (int i = 0; i < count; ++i) {
        for (int k = 0; k < kLanes; ++k) rows[i][k] = a[k * kMr + i];
      }
      for (int i = 0; i < count; ++i) copyElements<kLanes>(a + i * kMr, rows[i]);
    }
  }

  // Gives the accumulators as the micro-kernel would: a vector for each column, and a lane for each
  // row.
  static __attribute__((noinline)) void multiply(const Word* a, int count, const Panel& b,
                                                 Index steps, Vec (&accum)[kNr]) {
    for (int j = 0; j < kNr; ++j) {
      accum[j] = Vec{};
      for (Index k = steps / kLanes * kLanes; k < steps; ++k) {
        addProduct(accum[j], loadVec<Vec>(a + k * kMr), b.column(j)[k]);
      }
    }
    for (int first = 0; first < count; first += Config::kVectors) {
      addRows(a, first, count - first, b, steps, accum);
    }
  }

 private:
  // It takes as many rows at once as the register tile has vectors.
  template <int Rows = Config::kVectors>
  static GEMMTUNE_INLINE void addRows(const Word* a, int first, int count, const Panel& b,
                                      Index steps, Vec (&accum)[kNr]) {
    if constexpr (Rows > 1) {
      if (count < Rows) return addRows<Rows - 1>(a, first, count, b, steps, accum);
    }
    Vec dots[kNr][Rows] = {};
    GEMMTUNE_NO_UNROLL
    for (Index k = 0; k + kLanes <= steps; k += kLanes) {
      Vec fromA[Rows];
      GEMMTUNE_UNROLL
      for (int i = 0; i < Rows; ++i) fromA[i] = loadVec<Vec>(a + (k + first + i) * kMr);
      GEMMTUNE_UNROLL
      for (int j = 0; j < kNr; ++j) {
        const auto fromB = loadVec<Vec>(b.column(j) + k);
        GEMMTUNE_UNROLL
        for (int i = 0; i < Rows; ++i) addProduct(dots[j][i], fromA[i], fromB);
      }
    }
    GEMMTUNE_UNROLL
    for (int j = 0; j < kNr; ++j) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Rows; ++i) accum[j][first + i] += totalOf(dots[j][i]);
    }
  }
};

}  // namespace gemmtune
