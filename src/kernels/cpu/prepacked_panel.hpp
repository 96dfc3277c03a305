// A micro-panel of a prepacked A, which the vector micro-kernel reads where it lies.
#pragma once

#include "kernels/cpu/task.hpp"
#include "kernels/cpu/widening.hpp"

namespace gemmtune {

// It moves through K in runs of Config::kUnroll steps, which must be whole words of a strip.
template <typename Stored, typename Config, typename Product, int Vectors>
class PrepackedPanel {
  using Vec = typename Product::Vec;
  using Words = typename VecOf<int, sizeof(Vec)>::Type;
  static constexpr int kLanes = sizeof(Vec) / sizeof(typename Product::Word);
  // A product that takes less of K than a word holds makes two steps of it.
  static constexpr int kStepsPerWord = kStripDepth<Stored> / Product::kDepth;
  static constexpr int kStride = kStripRows * kStripDepth<Stored>;
  static_assert(Config::kUnroll % kStepsPerWord == 0);

 public:
  GEMMTUNE_INLINE PrepackedPanel(const Strips<Stored>& strips, Index row, Index k) {
    GEMMTUNE_UNROLL
    for (int v = 0; v < Vectors; ++v) vectors_[v] = strips.at(row + v * kLanes, k);
  }

  // `step` counts from the start of the run.
  GEMMTUNE_INLINE Vec load(int step, int v) const {
    const Stored* const from = vectors_[v] + step / kStepsPerWord * kStride;
    if constexpr (kStripDepth<Stored> == 1) {
      return loadFloats<Vec>(from);
    } else if constexpr (kStepsPerWord == 1) {
      return loadVec<Vec>(from);
    } else if constexpr (kSame<Stored, BFloat16>) {
      const Words words = loadVec<Words>(from);
      return reinterpret_cast<Vec>(step % 2 == 0 ? words << 16 : words & ~0xFFFF);
    } else {
      const Words pair = step % 2 == 0 ? loadVec<Words>(from) << 16 : loadVec<Words>(from);
      return (pair << 8 >> 24 & 0xFFFF) | (pair >> 8 & ~0xFFFF);
    }
  }

  GEMMTUNE_INLINE void nextRun() {
    GEMMTUNE_UNROLL
    for (int v = 0; v < Vectors; ++v) vectors_[v] += Config::kUnroll / kStepsPerWord * kStride;
  }

 private:
  const Stored* vectors_[Vectors];
};

}  // namespace gemmtune
