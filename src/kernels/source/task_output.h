// Where a CPU task's sums go after each block of K.
#pragma once

#include "kernels/source/epilogue.h"
#include "kernels/source/vector_products.h"

namespace gemmtune {

// A register tile's place in D, and how much of it lies inside.
struct RegisterTile {
  Index row, column;
  int rows, columns;
};

// For a plain problem in real numbers, where D itself holds the sums.
template <typename Problem, typename Config>
class DirectOutput {
  using Sum = typename Problem::Sum;
  static constexpr int kLanes = Config::kVectorBytes / sizeof(Sum);
  static constexpr int kColumns = Config::kColumns;

 public:
  GEMMTUNE_INLINE DirectOutput(const KernelArguments& arguments, Index batch, Index /*firstRow*/,
                               Index /*firstColumn*/, void* /*buffer*/)
      : target_(Epilogue<Problem>(arguments, batch).plainTarget(0, 0)),
        elementD_(arguments.stridesD.element),
        elementC_(target_.c != nullptr ? arguments.stridesC.element : 1) {}

  GEMMTUNE_INLINE void startBlock(bool first, bool /*last*/) {
    if (first) return;
    target_.c = target_.d;
    target_.ldc = target_.ldd;
    elementC_ = elementD_;
    target_.beta = 1;
  }

  template <int Vectors>
  GEMMTUNE_INLINE void prefetch(const RegisterTile& tile) const {
    const Sum* column = target_.d + tile.row + tile.column * target_.ldd;
    GEMMTUNE_UNROLL
    for (int j = 0; j < kColumns; ++j, column += target_.ldd) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Vectors * kLanes; i += 64 / sizeof(Sum)) {
        __builtin_prefetch(column + i, 1, 2);
      }
      __builtin_prefetch(column + Vectors * kLanes - 1, 1, 2);
    }
  }

  template <typename Lanes, int Vectors>
  GEMMTUNE_INLINE void store(const Lanes (&sums)[kColumns][Vectors],
                             const RegisterTile& tile) const {
    if (tile.rows == Vectors * kLanes && tile.columns == kColumns && elementD_ == 1 &&
        elementC_ == 1) {
      const PlainTarget<Sum> target = target_;
      const Sum* c = target.c + tile.row + tile.column * target.ldc;
      Sum* d = target.d + tile.row + tile.column * target.ldd;
      GEMMTUNE_UNROLL
      for (int j = 0; j < kColumns; ++j, c += target.ldc, d += target.ldd) {
        GEMMTUNE_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          const Lanes oldC = target.c != nullptr ? loadLanes<Lanes>(c + v * kLanes) : Lanes{};
          storeLanes(d + v * kLanes, target.result(sums[j][v], oldC));
        }
      }
      return;
    }
    Sum spilled[kColumns][Vectors * kLanes];
    GEMMTUNE_UNROLL
    for (int j = 0; j < kColumns; ++j) {
      GEMMTUNE_UNROLL
      for (int v = 0; v < Vectors; ++v) storeLanes(spilled[j] + v * kLanes, sums[j][v]);
    }
    for (int j = 0; j < tile.columns; ++j) storeColumn(spilled[j], tile, tile.column + j);
  }

  GEMMTUNE_INLINE void finish() const {}

 private:
  GEMMTUNE_INLINE void storeColumn(const Sum* sums, const RegisterTile& tile, Index column) const {
    const PlainTarget<Sum> target = target_;
    for (int i = 0; i < tile.rows; ++i) {
      const Index row = tile.row + i;
      const Sum oldC = target.c != nullptr ? target.c[row * elementC_ + column * target.ldc] : 0;
      target.d[row * elementD_ + column * target.ldd] = target.result(sums[i], oldC);
    }
  }

  PlainTarget<Sum> target_;
  Index elementD_, elementC_;
};

// For any problem. The sums wait in the thread's buffer, tile after tile, until the last block.
template <typename Problem, typename Config>
class BufferedOutput {
  using Sum = typename Problem::Sum;
  using Output = typename Problem::Output;
  static constexpr int kLanes = Config::kVectorBytes / sizeof(Sum);
  static constexpr int kRows = Config::kVectors * kLanes;
  static constexpr int kColumns = Config::kColumns;
  // These branch, or carry a value from one element to the next.
  static constexpr bool kByElement = Problem::kActivation || Problem::kAmax || Problem::kOutputE;

 public:
  GEMMTUNE_INLINE BufferedOutput(const KernelArguments& arguments, Index batch, Index firstRow,
                                 Index firstColumn, void* buffer)
      : arguments_(arguments),
        epilogue_(arguments, batch),
        d_(matrixOf<Problem, Output>(arguments.d, arguments.stridesD, batch)),
        c_(matrixOf<Problem, const Output>(arguments.c, arguments.stridesC, batch)),
        buffer_(static_cast<Sum*>(buffer)),
        origin_(firstRow * kColumns + firstColumn * arguments.taskM) {}

  GEMMTUNE_INLINE void startBlock(bool first, bool last) {
    first_ = first;
    last_ = last;
  }

  template <int Vectors>
  GEMMTUNE_INLINE void prefetch(const RegisterTile& tile) const {
    if (!first_ || !last_) prefetchRun<kRows * kColumns>(waiting(tile));
    if (!last_) return;
    for (int j = 0; j < tile.columns; ++j) {
      prefetchRun<Vectors * kLanes>(d_ + tile.row + (tile.column + j) * arguments_.stridesD.ld);
    }
  }

  template <typename Lanes, int Vectors>
  GEMMTUNE_INLINE void store(const Lanes (&sums)[kColumns][Vectors], const RegisterTile& tile) {
    alignas(Lanes) Sum totals[kColumns * kRows];
    const Sum* const earlier = first_ ? nullptr : waiting(tile);
    Sum* const to = last_ ? totals : waiting(tile);
    GEMMTUNE_UNROLL
    for (int j = 0; j < kColumns; ++j) {
      GEMMTUNE_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const int at = j * kRows + v * kLanes;
        storeLanes(to + at,
                   sums[j][v] + (earlier != nullptr ? loadLanes<Lanes>(earlier + at) : Lanes{}));
      }
    }
    if (last_) finishTile(totals, tile);
  }

  GEMMTUNE_INLINE void finish() const { epilogue_.finish(); }

 private:
  template <int Count, typename T>
  static GEMMTUNE_INLINE void prefetchRun(const T* run) {
    GEMMTUNE_UNROLL
    for (int i = 0; i < Count; i += 64 / sizeof(T)) __builtin_prefetch(run + i, 1, 2);
    __builtin_prefetch(run + Count - 1, 1, 2);
  }

  GEMMTUNE_INLINE Sum* waiting(const RegisterTile& tile) const {
    return buffer_ + (tile.row * kColumns + tile.column * arguments_.taskM - origin_);
  }

  __attribute__((noinline)) void finishTile(const Sum* totals, RegisterTile tile) {
    if constexpr (!kByElement) {
      if (tile.rows == kRows && epilogue_.hasAdjacentRows()) return finishInVectors(totals, tile);
    }
    for (int j = 0; j < tile.columns; ++j) {
      for (int i = 0; i < tile.rows; ++i) {
        epilogue_.store(tile.row + i, tile.column + j, {totals[j * kRows + i]});
      }
    }
  }

  GEMMTUNE_INLINE void finishInVectors(const Sum* totals, const RegisterTile& tile) const {
    // Compilers know that no store changes a local, which they need in order to vectorise.
    Epilogue<Problem> epilogue = epilogue_;
    Output oldC[kRows] = {};
    Output values[kRows];
    for (Index column = tile.column; column < tile.column + tile.columns; ++column) {
      if (epilogue.readsC()) {
        __builtin_memcpy(oldC, c_ + tile.row + column * arguments_.stridesC.ld, sizeof oldC);
      }
      GEMMTUNE_VECTORISED
      for (int i = 0; i < kRows; ++i) {
        values[i] = epilogue.finished(tile.row + i, column, totals[i], oldC[i]);
      }
      __builtin_memcpy(d_ + tile.row + column * arguments_.stridesD.ld, values, sizeof values);
      totals += kRows;
    }
  }

  const KernelArguments& arguments_;
  Epilogue<Problem> epilogue_;
  Output* d_;
  const Output* c_;
  Sum* buffer_;
  Index origin_;
  bool first_ = true, last_ = true;
};

}  // namespace gemmtune
