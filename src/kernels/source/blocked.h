// The CPU family: a register-tiled micro-kernel under cache blocking, after Goto and van de Geijn.
// It is written with the compiler's vector types, so one source serves every vector unit.
#pragma once

#include "kernels/source/panels.h"
#include "kernels/source/task_output.h"
#include "kernels/source/vector_products.h"

namespace gemmtune {

// GEMMTUNE_PRODUCT names one of the products in vector_products.h.
template <typename Problem, typename Config>
class Blocked {
  using Product = GEMMTUNE_PRODUCT<typename Problem::Sum, Config::kVectorBytes>;
  using Word = typename Product::Word;
  using Lanes = typename Product::Lanes;
  using SourceA = WordSource<Problem, typename Problem::A, Product>;
  using SourceB = WordSource<Problem, typename Problem::B, Product>;
  using Panel = PanelB<Problem, Config, Word>;
  using Output =
      Choose<Config::kBuffered, BufferedOutput<Problem, Config>, DirectOutput<Problem, Config>>;
  static constexpr int kLanes = Config::kVectorBytes / sizeof(Word);
  static constexpr int kRows = Config::kVectors * kLanes;
  static constexpr int kColumns = Config::kColumns;
  static constexpr int kLineWords = 64 / sizeof(Word);
  static_assert(Config::kPackA || SourceA::kVerbatim, "an A that is converted must be packed");
  static_assert(Config::kPackB || SourceB::kVerbatim, "a B that is converted must be packed");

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
    Word* const packedA = reinterpret_cast<Word*>(workspace);
    Word* const packedB = reinterpret_cast<Word*>(workspace + arguments.packedBOffset);
    const SourceA sourceA(arguments, batch);
    const SourceB sourceB(arguments, batch);
    Output output(arguments, batch, firstRow, column, workspace + arguments.sumsOffset);

    // With no K at all, one empty block still leaves beta C in D.
    for (Index k = 0; k == 0 || k < arguments.k; k += arguments.blockK) {
      const Index depth = lesser(arguments.blockK, arguments.k - k);
      const Index steps = SourceA::stepsIn(depth);
      output.startBlock(k == 0, k + depth == arguments.k);
      const Word* b = packedB;
      if constexpr (Config::kPackB) {
        Panel::pack(packedB, sourceB, sourceB.at(column, k), columns, depth);
      } else {
        b = sourceB.at(column, k);
      }

      for (Index row = firstRow; row < endRow; row += arguments.blockM) {
        const Index rows = lesser(arguments.blockM, endRow - row);
        // Whole panels can be read in place; the one at the edge is always packed.
        const Index inPlace = Config::kPackA ? 0 : rows / kRows * kRows;
        packA(packedA, sourceA, row + inPlace, k, rows - inPlace, depth);

        // A panel of B stays in the first cache while the block of A passes from the second.
        for (Index j = 0; j < columns; j += kColumns) {
          const Panel panel(b, sourceB.ld(), j, columns, steps);
          for (Index i = 0; i < rows; i += kRows) {
            const RegisterTile tile{row + i, column + j,
                                    static_cast<int>(lesser<Index>(kRows, rows - i)),
                                    static_cast<int>(lesser<Index>(kColumns, columns - j))};
            if constexpr (!Config::kPackA) {
              if (i < inPlace) {
                multiply<Config::kVectors, false>(sourceA.at(row, k) + i, sourceA.ld(), panel,
                                                  steps, tile, output);
                continue;
              }
            }
            multiplyPacked(packedA + (i - inPlace) * panelSteps(steps), panel, steps, tile, output);
          }
        }
      }
    }
    output.finish();
  }

 private:
  // Where B is offset, a panel of A ends with what that adds to each row's sums.
  static GEMMTUNE_INLINE Index panelSteps(Index steps) {
    return steps + (Product::kOffsetB != 0 ? 1 : 0);
  }

  static GEMMTUNE_INLINE void packA(Word* panels, const SourceA& source, Index row, Index k,
                                    Index rows, Index depth) {
    if constexpr (SourceA::kVerbatim) {
      packByStep<kRows, Problem::A::kDepthContiguous>(panels, source.at(row, k), source.ld(), rows,
                                                      depth);
    } else {
      const Index steps = SourceA::stepsIn(depth);
      source.template convert<kRows, 1>(panels, panelSteps(steps), source.at(row, k), rows, depth);
      if constexpr (Product::kOffsetB != 0) {
        for (Index i = 0; i < rows; i += kRows) appendExcess(panels + i * panelSteps(steps), steps);
      }
    }
  }

  // The product of a panel and a column of B's zeros, as they are packed.
  static GEMMTUNE_INLINE void appendExcess(Word* panel, Index steps) {
    Lanes excess[Config::kVectors] = {};
    for (Index step = 0; step < steps; ++step, panel += kRows) {
      GEMMTUNE_UNROLL
      for (int v = 0; v < Config::kVectors; ++v) {
        Product::multiplyAdd(excess[v], loadLanes<Lanes>(panel + v * kLanes),
                             Product::kOffsetB * 0x01010101U);
      }
    }
    GEMMTUNE_UNROLL
    for (int v = 0; v < Config::kVectors; ++v) storeLanes(panel + v * kLanes, excess[v]);
  }

  // A tile at the edge of M takes only the vectors that it needs.
  template <int Vectors = Config::kVectors>
  static GEMMTUNE_INLINE void multiplyPacked(const Word* a, const Panel& b, Index steps,
                                             const RegisterTile& tile, Output& output) {
    if constexpr (Vectors > 1) {
      if (tile.rows <= (Vectors - 1) * kLanes) {
        return multiplyPacked<Vectors - 1>(a, b, steps, tile, output);
      }
    }
    multiply<Vectors, true>(a, kRows, b, steps, tile, output);
  }

  template <int Vectors, bool PackedA>
  static __attribute__((noinline)) void multiply(const Word* a, Index lda, const Panel& panel,
                                                 Index steps, const RegisterTile& tile,
                                                 Output& output) {
    const Index stepA = PackedA ? kRows : lda;
    Panel b = panel;
    Lanes sums[kColumns][Vectors] = {};
    const auto step = [&](int k) __attribute__((always_inline)) {
      Lanes fromA[Vectors];
      GEMMTUNE_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        fromA[v] = loadLanes<Lanes>(a + v * kLanes);
        if (!PackedA && v * kLanes % kLineWords == 0) {
          __builtin_prefetch(a + v * kLanes + 2 * kRows);
        }
      }
      GEMMTUNE_UNROLL
      for (int j = 0; j < kColumns; ++j) {
        GEMMTUNE_UNROLL
        for (int v = 0; v < Vectors; ++v) Product::multiplyAdd(sums[j][v], fromA[v], b.at(k, j));
      }
      if constexpr (Product::kTurns) {
        GEMMTUNE_UNROLL
        for (int v = 0; v < Vectors; ++v) fromA[v] = Product::turned(fromA[v]);
        GEMMTUNE_UNROLL
        for (int j = 0; j < kColumns; ++j) {
          GEMMTUNE_UNROLL
          for (int v = 0; v < Vectors; ++v) {
            Product::multiplyAddTurned(sums[j][v], fromA[v], b.at(k, j));
          }
        }
      }
      a += stepA;
    };

    output.template prefetch<Vectors>(tile);
    GEMMTUNE_ROLLED
    for (Index runs = steps / Config::kUnroll; runs > 0; --runs, b.nextRun()) {
      b.prefetch();
      GEMMTUNE_UNROLL
      for (int k = 0; k < Config::kUnroll; ++k) step(k);
    }
    GEMMTUNE_ROLLED
    for (int k = 0; k < steps % Config::kUnroll; ++k) step(k);
    if constexpr (Product::kOffsetB != 0) {
      GEMMTUNE_UNROLL
      for (int j = 0; j < kColumns; ++j) {
        GEMMTUNE_UNROLL
        for (int v = 0; v < Vectors; ++v) sums[j][v] -= loadLanes<Lanes>(a + v * kLanes);
      }
    }
    // What the prefetches read is read again, rather than kept in registers that the loop needs.
    asm volatile("" ::: "memory");
    output.store(sums, tile);
  }
};

}  // namespace gemmtune
