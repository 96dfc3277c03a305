// The CPU's vector kernel for sizes with few columns, where reading A is much of the work. A passes
// through L1 once, a micro-panel at a time.
#pragma once

#include "kernels/cpu/streamed_loops.hpp"
#include "kernels/cpu/vector_task.hpp"

namespace gemmtune {

template <typename Problem, typename Config>
class VectorKernel : public VectorTask<Problem, Config> {
  using Task = VectorTask<Problem, Config>;
  using Accum = typename Problem::Accum;
  using Vec = typename Task::Vec;
  template <int Vectors>
  using Registers = MicroKernel<Problem, Config, typename Task::Product, Vectors>;
  static constexpr bool kReadsInPlace = !kIsPrepacked && Task::SourceA::kLoadsSteps;

 public:
  using Task::kMr, Task::kNr, Task::Task;
  static constexpr int kSums = kMr * kNr;

  GEMMTUNE_INLINE void startK(const CacheBlock& block) const {
    this->packB(0, this->columns, block);
  }

  GEMMTUNE_INLINE void startBlock(const CacheBlock& /*block*/) const {}

  static GEMMTUNE_INLINE Index iterationsIn(Index depth) {
    return Task::SourceA::stepsIn(depth) / Config::kUnroll;
  }

  // It picks the narrowest register tile that covers the panel's rows.
  template <int Vectors = Config::kVectors>
  GEMMTUNE_INLINE void multiply(const CacheBlock& panel, const TileRun<Accum>& tiles,
                                Prefetcher& ahead) const {
    if constexpr (Vectors > 1) {
      if (panel.rows <= (Vectors - 1) * Task::kLanes) {
        return multiply<Vectors - 1>(panel, tiles, ahead);
      }
    }
    const bool inPlace = kReadsInPlace && panel.rows == Vectors * Task::kLanes &&
                         panel.depth % Task::Product::kDepth == 0;
    if (tiles.first == 0 && !inPlace) this->packA(panel);
    multiplyTiles<Vectors>(*this, panel, inPlace, tiles, ahead);
  }

  static GEMMTUNE_INLINE void toTotals(Accum* /*sums*/, const RegisterTile& /*tile*/) {}

 private:
  template <int Vectors>
  static __attribute__((noinline)) void multiplyTiles(const Task& given,
                                                      const CacheBlock& givenPanel,
                                                      [[maybe_unused]] bool inPlace,
                                                      TileRun<Accum> tiles,
                                                      Prefetcher& prefetcher) {
    // Compilers know that no store changes a local copy, and so keep these in registers.
    const Task task = given;
    const CacheBlock panel = givenPanel;
    Prefetcher ahead = prefetcher;
    const Index steps = Task::SourceA::stepsIn(panel.depth);
    if constexpr (kReadsInPlace) {
      if (inPlace && tiles.first == 0) {
        Registers<Vectors> registers;
        registers.template multiplyAndPack<typename Task::SourceA>(
            task.a.at(panel.row, panel.k), task.a.ld(), task.packedA(panel),
            task.panelOfB(0, panel), steps, ahead);
        takeSums(tiles, registers.accum);
      }
    }
    while (tiles.first < tiles.end) {
      Registers<Vectors> registers;
      const auto b = task.panelOfB(tiles.first, panel);
      if constexpr (kIsPrepacked) {
        registers.multiplyPrepacked(task.a, panel.row, panel.k, b, steps, ahead);
      } else {
        registers.multiply(task.packedA(panel), b, steps, ahead);
      }
      takeSums(tiles, registers.accum);
    }
    prefetcher = ahead;
  }

  // Stores the sums of the first of the tiles, and moves on to the next.
  template <int Vectors>
  static GEMMTUNE_INLINE void takeSums(TileRun<Accum>& tiles, const Vec (&accum)[kNr][Vectors]) {
    const auto addTo = [&](auto earlier) __attribute__((always_inline)) {
      GEMMTUNE_UNROLL
      for (int j = 0; j < kNr; ++j) {
        GEMMTUNE_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          Accum* const at = tiles.sums + j * kMr + v * Task::kLanes;
          storeVec(at, earlier(at) + accum[j][v]);
        }
      }
    };
    if (tiles.adds) {
      addTo([](const Accum* at) { return loadVec<Vec>(at); });
    } else {
      addTo([](const Accum* /*at*/) { return Vec{}; });
    }
    tiles.first += kNr;
    tiles.sums += kSums;
  }
};

template <typename Problem, typename Config>
using Streamed = StreamedLoops<Problem, VectorKernel<Problem, Config>>;

}  // namespace gemmtune
