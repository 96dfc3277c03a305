// A task of the vector micro-kernel, with the panels that it packs.
#pragma once

#include "kernels/cpu/micro_kernel.hpp"
#include "kernels/cpu/packing.hpp"
#include "kernels/cpu/shared_packing.hpp"
#include "kernels/cpu/task_epilogue.hpp"

namespace gemmtune {

// GEMMTUNE_PRODUCT names one of the products in vector_products.hpp.
template <typename Problem, typename Config>
using ProductOf = GEMMTUNE_PRODUCT<typename Problem::Accum, Config::kVectorBytes>;

template <typename Problem, typename Config>
struct VectorTask
    : CpuTask<Conditional<kIsPrepacked, StripView<typename Problem::A::Stored>,
                          WordSource<Problem, typename Problem::A, ProductOf<Problem, Config>>>,
              WordSource<Problem, typename Problem::B, ProductOf<Problem, Config>>,
              Config::kVectors * Config::kVectorBytes / sizeof(typename Problem::Accum),
              Config::kColumns> {
  using Base = typename VectorTask::CpuTask;
  using Base::a, Base::b, Base::column, Base::columns, Base::kMr;
  using Product = ProductOf<Problem, Config>;
  using Word = typename Product::Word;
  using Vec = typename Product::Vec;
  using SourceA = WordSource<Problem, typename Problem::A, Product>;
  using SourceB = WordSource<Problem, typename Problem::B, Product>;
  using Panel = PanelB<Problem, Config, Word>;
  static constexpr int kLanes = Config::kVectorBytes / sizeof(Word);
  static_assert(Config::kPackB || SourceB::kVerbatim, "a B that is converted must be packed");

  using Base::Base;

  // `j` counts the task's columns, here and below.
  GEMMTUNE_INLINE Panel panelOfB(Index j, const CacheBlock& block) const {
    if constexpr (Config::kPackB) {
      return {packedB(block), j, SourceB::stepsIn(block.depth)};
    } else {
      return {b.at(column, block.k), b.ld(), j, columns};
    }
  }

  GEMMTUNE_INLINE void packB(Index j, Index count, const CacheBlock& block) const {
    if constexpr (Config::kPackB && !kSharesB) copyB(j, count, block);
  }

  GEMMTUNE_INLINE void copyB(Index j, Index count, const CacheBlock& block) const {
    Panel::pack(packedB(block), b, b.at(column + j, block.k), j, count, block.depth);
  }

  // vpdpbusd needs B offset to be unsigned. A panel of A then ends with what that offset adds to
  // each row's accumulators.
  static GEMMTUNE_INLINE Index panelSteps(Index steps) {
    return steps + (Product::kOffsetB != 0 ? 1 : 0);
  }

  GEMMTUNE_INLINE Word* packedA(const CacheBlock& block) const {
    const Index before = kSharesA ? block.row * panelSteps(SourceA::stepsIn(block.depth)) : 0;
    return reinterpret_cast<Word*>(this->packingOfA(block.k)) + before;
  }

  GEMMTUNE_INLINE void packA(const CacheBlock& block) const {
    if constexpr (!kIsPrepacked && !kSharesA) copyA(block);
  }

  GEMMTUNE_INLINE void copyA(const CacheBlock& block) const {
    Word* const panels = packedA(block);
    const auto* const first = a.at(block.row, block.k);
    if constexpr (SourceA::kVerbatim && !Problem::A::kIsKMajor) {
      packByStep<kMr>(panels, first, a.ld(), block.rows, block.depth);
    } else {
      const Index steps = SourceA::stepsIn(block.depth);
      a.template convert<kMr, 1>(panels, panelSteps(steps), first, block.rows, block.depth);
      if constexpr (Product::kOffsetB != 0) {
        for (Index i = 0; i < block.rows; i += kMr) {
          appendExcess(panels + i * panelSteps(steps), steps);
        }
      }
    }
  }

 private:
  GEMMTUNE_INLINE Word* packedB(const CacheBlock& block) const {
    Index before = 0;
    if constexpr (kSharesB) before = column * Panel::strideOf(SourceB::stepsIn(block.depth));
    return reinterpret_cast<Word*>(this->packingOfB(block.k)) + before;
  }

  // That excess is the product of the panel and a column of B's zeros, as they are packed.
  static GEMMTUNE_INLINE void appendExcess(Word* panel, Index steps) {
    Vec excess[Config::kVectors] = {};
    for (Index step = 0; step < steps; ++step, panel += kMr) {
      GEMMTUNE_UNROLL
      for (int v = 0; v < Config::kVectors; ++v) {
        Product::multiplyAdd(excess[v], loadVec<Vec>(panel + v * kLanes),
                             Product::kOffsetB * 0x01010101U);
      }
    }
    GEMMTUNE_UNROLL
    for (int v = 0; v < Config::kVectors; ++v) storeVec(panel + v * kLanes, excess[v]);
  }
};

template <typename Problem, typename Config>
using SharedPacking = SharedPackingOf<Problem, VectorTask<Problem, Config>>;

}  // namespace gemmtune
