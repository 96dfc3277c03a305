// A CPU task's epilogue: where a register tile's accumulators go after each block of K.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/cpu/task.hpp"
#include "kernels/cpu/vector_products.hpp"

namespace gemmtune {

template <int Count, typename T>
GEMMTUNE_INLINE void prefetchRun(const T* run) {
  GEMMTUNE_UNROLL
  for (int i = 0; i < Count; i += kLineBytes / sizeof(T)) __builtin_prefetch(run + i, 1, 2);
  __builtin_prefetch(run + Count - 1, 1, 2);
}

// Stores adjacent rows of a column of a plain D, in vectors and then in ever narrower ones.
template <int Bytes, typename T>
GEMMTUNE_INLINE void storePlainRows(const PlainTarget<T>& target, const T* sums, Index column,
                                    int row, int end) {
  using Vec = Conditional<Bytes == sizeof(T), T, typename VecOf<T, Bytes>::Type>;
  constexpr int kLanes = Bytes / sizeof(T);
  GEMMTUNE_NO_UNROLL
  for (; row + kLanes <= end; row += kLanes) {
    const Vec oldC =
        target.c != nullptr ? loadVec<Vec>(target.c + row + column * target.ldc) : Vec{};
    storeVec(target.d + row + column * target.ldd, target.result(loadVec<Vec>(sums + row), oldC));
  }
  if constexpr (kLanes > 1) {
    if (row < end) storePlainRows<Bytes / 2>(target, sums, column, row, end);
  }
}

// The sums lie column after column, `Rows` apart.
template <int Rows, typename T>
GEMMTUNE_INLINE void storePlainTile(PlainTarget<T> target, const T* sums,
                                    const RegisterTile& tile) {
  target.d += tile.row + tile.column * target.ldd;
  if (target.c != nullptr) target.c += tile.row + tile.column * target.ldc;
  const int rows = tile.rows;
  for (int j = 0, columns = tile.columns; j < columns; ++j) {
    storePlainRows<maxOf(kX86Bytes, 16)>(target, sums + j * Rows, j, 0, rows);
  }
}

// Takes a finished register tile through the epilogue, into D.
template <typename Problem, int Rows>
class RegisterTileEpilogue {
  using Accum = typename Problem::Accum;
  using Output = typename Problem::Output;
  // These features branch, or carry a value from one element to the next, and so do not vectorise.
  static constexpr bool kByElement = Problem::kActivation || Problem::kAmax || Problem::kOutputE;

 public:
  GEMMTUNE_INLINE RegisterTileEpilogue(const KernelArguments& arguments, Index batch)
      : arguments_(arguments),
        epilogue_(arguments, batch),
        d_(matrixOf<Problem, Output>(arguments.d, arguments.stridesD, batch)),
        c_(matrixOf<Problem, const Output>(arguments.c, arguments.stridesC, batch)) {}

  template <int Count>
  GEMMTUNE_INLINE void prefetch(const RegisterTile& tile) const {
    for (int j = 0; j < tile.columns; ++j) {
      prefetchRun<Count>(d_ + tile.row / (kIsGated ? 2 : 1) +
                         (tile.column + j) * arguments_.stridesD.ld);
    }
  }

  GEMMTUNE_INLINE void finishTile(const Accum* totals, RegisterTile tile) {
    if constexpr (kIsGated) {
      finishGated<2>(totals, totals + 1, {tile.row / 2, tile.column, tile.rows / 2, tile.columns});
    } else {
      finishUngated(totals, tile);
    }
  }

  // `tile` is in D's coordinates, and the sums of its rows lie `Stride` apart.
  template <int Stride>
  __attribute__((noinline)) void finishGated(const Accum* gates, const Accum* ups,
                                             RegisterTile tile) {
    for (int j = 0; j < tile.columns; ++j) {
      for (int i = 0; i < tile.rows; ++i) {
        const int at = j * Rows + i * Stride;
        epilogue_.storeGated(tile.row + i, tile.column + j, {gates[at]}, {ups[at]});
      }
    }
  }

  GEMMTUNE_INLINE void finish() const { epilogue_.finish(); }

 private:
  __attribute__((noinline)) void finishUngated(const Accum* totals, RegisterTile tile) {
    if constexpr (Problem::kPlain && !kIsComplex<Accum>) {
      if (epilogue_.hasAdjacentRows() && tile.rows < Rows) {
        return storePlainTile<Rows>(epilogue_.plainTarget(0, 0), totals, tile);
      }
    }
    if constexpr (!kByElement) {
      if (epilogue_.hasAdjacentRows()) {
        if (tile.rows == Rows) return finishInVectors<true>(totals, tile);
        if (Rows > 16 && tile.rows >= 16) return finishInVectors<false>(totals, tile);
      }
    }
    for (int j = 0; j < tile.columns; ++j) {
      for (int i = 0; i < tile.rows; ++i) {
        epilogue_.store(tile.row + i, tile.column + j, {totals[j * Rows + i]});
      }
    }
  }

  template <bool Whole>
  GEMMTUNE_INLINE void finishInVectors(const Accum* totals, const RegisterTile tile) const {
    const int rows = Whole ? Rows : tile.rows;
    // Compilers vectorise only if they know that no store changes it, which they do of a local
    // copy.
    Epilogue<Problem> epilogue = epilogue_;
    Output oldC[Rows] = {};
    Output values[Rows];
    for (Index column = tile.column; column < tile.column + tile.columns; ++column) {
      if (epilogue.readsC()) {
        __builtin_memcpy(oldC, c_ + tile.row + column * arguments_.stridesC.ld,
                         rows * sizeof(Output));
      }
      GEMMTUNE_VECTORISED
      for (int i = 0; i < rows; ++i) {
        values[i] = epilogue.finished(tile.row + i, column, totals[i], oldC[i]);
      }
      __builtin_memcpy(d_ + tile.row + column * arguments_.stridesD.ld, values,
                       rows * sizeof(Output));
      totals += Rows;
    }
  }

  const KernelArguments& arguments_;
  Epilogue<Problem> epilogue_;
  Output* d_;
  const Output* c_;
};

// For a plain problem in real numbers, D itself holds the partial sums between blocks of K.
template <typename Problem, typename Config>
class DirectEpilogue {
  using Accum = typename Problem::Accum;
  static constexpr int kLanes = Config::kVectorBytes / sizeof(Accum);
  static constexpr int kNr = Config::kColumns;

 public:
  GEMMTUNE_INLINE DirectEpilogue(const KernelArguments& arguments, Index batch, Index /*firstRow*/,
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
    const Accum* column = target_.d + tile.row + tile.column * target_.ldd;
    GEMMTUNE_UNROLL
    for (int j = 0; j < kNr; ++j, column += target_.ldd) prefetchRun<Vectors * kLanes>(column);
  }

  template <typename Vec, int Vectors>
  GEMMTUNE_INLINE void store(const Vec (&accum)[kNr][Vectors], const RegisterTile& tile) const {
    if (tile.rows == Vectors * kLanes && tile.columns == kNr && elementD_ == 1 && elementC_ == 1) {
      const PlainTarget<Accum> target = target_;
      const Accum* c = target.c + tile.row + tile.column * target.ldc;
      Accum* d = target.d + tile.row + tile.column * target.ldd;
      GEMMTUNE_UNROLL
      for (int j = 0; j < kNr; ++j, c += target.ldc, d += target.ldd) {
        GEMMTUNE_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          const Vec oldC = target.c != nullptr ? loadVec<Vec>(c + v * kLanes) : Vec{};
          storeVec(d + v * kLanes, target.result(accum[j][v], oldC));
        }
      }
      return;
    }
    Accum spilled[kNr * Vectors * kLanes];
    GEMMTUNE_UNROLL
    for (int j = 0; j < kNr; ++j) {
      GEMMTUNE_UNROLL
      for (int v = 0; v < Vectors; ++v) storeVec(spilled + (j * Vectors + v) * kLanes, accum[j][v]);
    }
    if (elementD_ == 1 && elementC_ == 1)
      return storePlainTile<Vectors * kLanes>(target_, spilled, tile);
    for (int j = 0; j < tile.columns; ++j)
      storeApart(spilled + j * Vectors * kLanes, tile, tile.column + j);
  }

  GEMMTUNE_INLINE void finish() const {}

 private:
  // This stores a D whose rows are not contiguous.
  GEMMTUNE_INLINE void storeApart(const Accum* accum, const RegisterTile& tile,
                                  Index column) const {
    const PlainTarget<Accum> target = target_;
    for (int i = 0; i < tile.rows; ++i) {
      const Index row = tile.row + i;
      const Accum oldC = target.c != nullptr ? target.c[row * elementC_ + column * target.ldc] : 0;
      target.d[row * elementD_ + column * target.ldd] = target.result(accum[i], oldC);
    }
  }

  PlainTarget<Accum> target_;
  Index elementD_, elementC_;
};

// For any other problem, the partial sums wait in the thread's buffer, tile after tile, until the
// last block of K.
template <typename Problem, typename Config>
class BufferedEpilogue {
  using Accum = typename Problem::Accum;
  static constexpr int kLanes = Config::kVectorBytes / sizeof(Accum);
  static constexpr int kMr = Config::kVectors * kLanes;
  static constexpr int kNr = Config::kColumns;

 public:
  GEMMTUNE_INLINE BufferedEpilogue(const KernelArguments& arguments, Index batch, Index firstRow,
                                   Index firstColumn, void* buffer)
      : arguments_(arguments),
        tileEpilogue_(arguments, batch),
        buffer_(static_cast<Accum*>(buffer)),
        origin_(firstRow * kNr + firstColumn * arguments.cpu.taskM) {}

  GEMMTUNE_INLINE void startBlock(bool first, bool last) {
    first_ = first;
    last_ = last;
  }

  template <int Vectors>
  GEMMTUNE_INLINE void prefetch(const RegisterTile& tile) const {
    if (!first_ || !last_) prefetchRun<kMr * kNr>(waiting(tile));
    if (last_) tileEpilogue_.template prefetch<Vectors * kLanes>(tile);
  }

  template <typename Vec, int Vectors>
  GEMMTUNE_INLINE void store(const Vec (&accum)[kNr][Vectors], const RegisterTile& tile) {
    alignas(Vec) Accum totals[kNr * kMr];
    const Accum* const earlier = first_ ? nullptr : waiting(tile);
    Accum* const to = last_ ? totals : waiting(tile);
    GEMMTUNE_UNROLL
    for (int j = 0; j < kNr; ++j) {
      GEMMTUNE_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const int at = j * kMr + v * kLanes;
        storeVec(to + at, accum[j][v] + (earlier != nullptr ? loadVec<Vec>(earlier + at) : Vec{}));
      }
    }
    if (last_) tileEpilogue_.finishTile(totals, tile);
  }

  GEMMTUNE_INLINE void finish() const { tileEpilogue_.finish(); }

 private:
  GEMMTUNE_INLINE Accum* waiting(const RegisterTile& tile) const {
    return buffer_ + (tile.row * kNr + tile.column * arguments_.cpu.taskM - origin_);
  }

  const KernelArguments& arguments_;
  RegisterTileEpilogue<Problem, kMr> tileEpilogue_;
  Accum* buffer_;
  Index origin_;
  bool first_ = true, last_ = true;
};

}  // namespace gemmtune
