// The general kernel: right for any size, stride and alignment, on every back end.
#pragma once

#include "kernels/source/epilogue.h"

namespace gemmtune {

// A lane computes kRows x kColumns elements of a tile, straight from global memory.
template <typename Problem, typename Config>
struct General {
  using T = typename Problem::Compute;
  static constexpr int kRows = Config::kRows;
  static constexpr int kColumns = Config::kColumns;
  static constexpr int kTileM = Config::kLanesM * kRows;
  static constexpr int kTileN = Config::kLanesN * kColumns;

  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, Place place) {
    const Index tilesM = ceilDiv<Index>(arguments.m, kTileM);
    const Index tilesN = ceilDiv<Index>(arguments.n, kTileN);
    for (Index tile = place.group; tile < tilesM * tilesN * arguments.batch; tile += place.groups) {
      multiply(arguments, tile % tilesM * kTileM + place.lane % Config::kLanesM,
               tile / tilesM % tilesN * kTileN + place.lane / Config::kLanesM,
               tile / tilesM / tilesN);
    }
  }

  static GEMMTUNE_INLINE void multiply(const KernelArguments& arguments, Index firstRow,
                                       Index firstColumn, Index batch) {
    const KernelStrides stridesA = arguments.stridesA;
    const KernelStrides stridesB = arguments.stridesB;
    const Index rowStride = Problem::kTransposeA ? stridesA.ld : stridesA.element;
    const Index depthStrideA = Problem::kTransposeA ? stridesA.element : stridesA.ld;
    const Index columnStride = Problem::kTransposeB ? stridesB.element : stridesB.ld;
    const Index depthStrideB = Problem::kTransposeB ? stridesB.ld : stridesB.element;
    const T* a = static_cast<const T*>(arguments.a) + batch * stridesA.batch;
    const T* b = static_cast<const T*>(arguments.b) + batch * stridesB.batch;

    // Rows and columns past the edge repeat the last one, and are not stored.
    T sums[kColumns][kRows] = {};
    for (Index k = 0; k < arguments.k; ++k, a += depthStrideA, b += depthStrideB) {
      T fromA[kRows];
      GEMMTUNE_UNROLL
      for (int i = 0; i < kRows; ++i) {
        fromA[i] = a[lesser(firstRow + i * Config::kLanesM, arguments.m - 1) * rowStride];
      }
      GEMMTUNE_UNROLL
      for (int j = 0; j < kColumns; ++j) {
        const Index column = lesser(firstColumn + j * Config::kLanesN, arguments.n - 1);
        const T fromB = b[column * columnStride];
        GEMMTUNE_UNROLL
        for (int i = 0; i < kRows; ++i) sums[j][i] += fromA[i] * fromB;
      }
    }

    const auto epilogue = Epilogue<Problem>::toD(arguments, batch);
    for (int j = 0; j < kColumns; ++j) {
      for (int i = 0; i < kRows; ++i) {
        const Index row = firstRow + i * Config::kLanesM;
        const Index column = firstColumn + j * Config::kLanesN;
        if (row < arguments.m && column < arguments.n) epilogue.store(row, column, sums[j][i]);
      }
    }
  }
};

}  // namespace gemmtune
