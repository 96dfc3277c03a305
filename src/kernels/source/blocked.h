// The CPU family: a register-tiled micro-kernel under cache blocking, after Goto and van de Geijn.
// It is written with the compiler's vector types, so one source serves every vector unit.
#pragma once

#include "kernels/source/epilogue.h"
#include "kernels/source/panels.h"

namespace gemmtune {

template <typename Problem, typename Config>
class Blocked {
  using T = typename Problem::Compute;
  using Panel = PanelB<Problem, Config>;
  typedef T Lanes __attribute__((vector_size(Config::kVectorBytes)));
  static constexpr int kLanes = Config::kVectorBytes / sizeof(T);
  static constexpr int kRows = Config::kVectors * kLanes;
  static constexpr int kColumns = Config::kColumns;
  static constexpr int kLineElements = 64 / sizeof(T);

  // A register tile's place in D, and how much of it lies inside.
  struct Tile {
    Index row, column;
    int rows, columns;
  };

 public:
  // One task: a part of D, through all of K.
  static void run(const KernelArguments& arguments, Place place) {
    const Index tasksM = ceilDiv(arguments.m, arguments.taskM);
    const Index tasksN = ceilDiv(arguments.n, arguments.taskN);
    const Index firstRow = place.group % tasksM * arguments.taskM;
    const Index endRow = lesser(firstRow + arguments.taskM, arguments.m);
    const Index column = place.group / tasksM % tasksN * arguments.taskN;
    const Index columns = lesser(arguments.taskN, arguments.n - column);
    const Index batch = place.group / tasksM / tasksN;

    char* const workspace =
        static_cast<char*>(arguments.workspace) + place.thread * arguments.threadWorkspaceBytes;
    T* const packedA = reinterpret_cast<T*>(workspace);
    T* const packedB = reinterpret_cast<T*>(workspace + arguments.packedBOffset);
    const Index lda = arguments.stridesA.ld;
    const Index ldb = arguments.stridesB.ld;
    KernelArguments epilogue = arguments;
    epilogue.d = static_cast<T*>(arguments.d) + batch * arguments.stridesD.batch;
    if (arguments.c)
      epilogue.c = static_cast<const T*>(arguments.c) + batch * arguments.stridesC.batch;

    // With no K at all, one empty block still leaves beta C in D.
    for (Index k = 0; k == 0 || k < arguments.k; k += arguments.blockK) {
      const Index depth = lesser(arguments.blockK, arguments.k - k);
      const T* b = static_cast<const T*>(arguments.b) + batch * arguments.stridesB.batch +
                   (!Problem::B::kDepthContiguous ? column + k * ldb : k + column * ldb);
      if constexpr (Config::kPackB) {
        Panel::pack(packedB, b, ldb, columns, depth);
        b = packedB;
      }

      for (Index row = firstRow; row < endRow; row += arguments.blockM) {
        const Index rows = lesser(arguments.blockM, endRow - row);
        const T* const a = static_cast<const T*>(arguments.a) + batch * arguments.stridesA.batch +
                           (Problem::A::kDepthContiguous ? k + row * lda : row + k * lda);
        // Whole panels can be read in place; the one at the edge is always packed.
        const Index inPlace = Config::kPackA ? 0 : rows / kRows * kRows;
        packByStep<kRows, Problem::A::kDepthContiguous>(packedA, a + inPlace, lda, rows - inPlace,
                                                        depth);

        // A panel of B stays in the first cache while the block of A passes from the second.
        for (Index j = 0; j < columns; j += kColumns) {
          const Panel panel(b, ldb, j, columns, depth);
          for (Index i = 0; i < rows; i += kRows) {
            const Tile tile{row + i, column + j, static_cast<int>(lesser<Index>(kRows, rows - i)),
                            static_cast<int>(lesser<Index>(kColumns, columns - j))};
            if (!Config::kPackA && i < inPlace) {
              multiply<Config::kVectors, false>(a + i, lda, panel, depth, tile, epilogue);
            } else {
              multiplyPacked(packedA + (i - inPlace) * depth, panel, depth, tile, epilogue);
            }
          }
        }
      }
      epilogue.c = epilogue.d;
      epilogue.stridesC = epilogue.stridesD;
      epilogue.beta = 1;
    }
  }

 private:
  // A tile at the edge of M takes only the vectors that it needs.
  template <int Vectors = Config::kVectors>
  static GEMMTUNE_INLINE void multiplyPacked(const T* a, const Panel& b, Index depth,
                                             const Tile& tile, const KernelArguments& epilogue) {
    if constexpr (Vectors > 1) {
      if (tile.rows <= (Vectors - 1) * kLanes) {
        return multiplyPacked<Vectors - 1>(a, b, depth, tile, epilogue);
      }
    }
    multiply<Vectors, true>(a, kRows, b, depth, tile, epilogue);
  }

  template <int Vectors, bool PackedA>
  static __attribute__((noinline)) void multiply(const T* a, Index lda, const Panel& panel,
                                                 Index depth, const Tile& tile,
                                                 const KernelArguments& epilogue) {
    const Index stepA = PackedA ? kRows : lda;
    Panel b = panel;
    Lanes sums[kColumns][Vectors] = {};
    const auto step = [&](int k) __attribute__((always_inline)) {
      Lanes fromA[Vectors];
      GEMMTUNE_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        fromA[v] = load(a + v * kLanes);
        if (!PackedA && v * kLanes % kLineElements == 0) {
          __builtin_prefetch(a + v * kLanes + 2 * kRows);
        }
      }
      GEMMTUNE_UNROLL
      for (int j = 0; j < kColumns; ++j) {
        GEMMTUNE_UNROLL
        for (int v = 0; v < Vectors; ++v) sums[j][v] += fromA[v] * b.at(k, j);
      }
      a += stepA;
    };

    prefetchD<Vectors>(tile, epilogue);
    GEMMTUNE_ROLLED
    for (Index runs = depth / Config::kUnroll; runs > 0; --runs, b.nextRun()) {
      b.prefetch();
      GEMMTUNE_UNROLL
      for (int k = 0; k < Config::kUnroll; ++k) step(k);
    }
    GEMMTUNE_ROLLED
    for (int k = 0; k < depth % Config::kUnroll; ++k) step(k);
    store(sums, tile, epilogue);
  }

  template <int Vectors>
  static GEMMTUNE_INLINE void prefetchD(const Tile& tile, const KernelArguments& epilogue) {
    const T* column = static_cast<T*>(epilogue.d) + tile.row + tile.column * epilogue.stridesD.ld;
    GEMMTUNE_UNROLL
    for (int j = 0; j < kColumns; ++j, column += epilogue.stridesD.ld) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Vectors * kLanes; i += kLineElements)
        __builtin_prefetch(column + i, 1, 2);
      __builtin_prefetch(column + Vectors * kLanes - 1, 1, 2);
    }
  }

  template <int Vectors>
  static GEMMTUNE_INLINE void store(const Lanes (&sums)[kColumns][Vectors], const Tile& tile,
                                    const KernelArguments& arguments) {
    Epilogue<Problem> epilogue(arguments, 0);
    if (tile.rows == Vectors * kLanes && tile.columns == kColumns && epilogue.hasAdjacentRows()) {
      const PlainTarget<T> target = epilogue.plainTarget(tile.row, tile.column);
      GEMMTUNE_UNROLL
      for (int j = 0; j < kColumns; ++j) {
        const T* const c = target.c + j * target.ldc;
        T* const d = target.d + j * target.ldd;
        GEMMTUNE_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          const Lanes oldC = target.c != nullptr ? load(c + v * kLanes) : Lanes{};
          const Lanes result = target.result(sums[j][v], oldC);
          __builtin_memcpy(d + v * kLanes, &result, sizeof result);
        }
      }
      return;
    }
    Lanes spilled[kColumns][Vectors];
    GEMMTUNE_UNROLL
    for (int j = 0; j < kColumns; ++j) {
      GEMMTUNE_UNROLL
      for (int v = 0; v < Vectors; ++v) spilled[j][v] = sums[j][v];
    }
    for (int j = 0; j < tile.columns; ++j) {
      for (int i = 0; i < tile.rows; ++i) {
        epilogue.store(tile.row + i, tile.column + j, {spilled[j][i / kLanes][i % kLanes]});
      }
    }
  }

  static GEMMTUNE_INLINE Lanes load(const T* from) {
    Lanes lanes;
    __builtin_memcpy(&lanes, from, sizeof lanes);
    return lanes;
  }
};

}  // namespace gemmtune
