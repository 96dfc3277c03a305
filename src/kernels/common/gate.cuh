// A gated epilogue makes one row of D from two rows of the product.
#pragma once

#include "kernels/common/activation.cuh"

#ifndef GEMMTUNE_GATE
#define GEMMTUNE_GATE 0
#endif

namespace gemmtune {

constexpr bool kIsGated = GEMMTUNE_GATE != 0;
constexpr bool kGateIsInterleaved = GEMMTUNE_GATE == 2;

// These find the gate's row and the up projection's row for a row of D. `m` counts the rows of the
// product.
GEMMTUNE_INLINE Index gateRowOf(Index row) { return kGateIsInterleaved ? 2 * row : row; }
GEMMTUNE_INLINE Index upRowOf(Index row, Index m) {
  return kGateIsInterleaved ? 2 * row + 1 : m / 2 + row;
}

// Replaces the gates by the results. The function is chosen once for them all.
template <int Count>
GEMMTUNE_INLINE void applyGate(const KernelArguments& arguments, float (&gates)[Count],
                               const float (&ups)[Count]) {
  if (arguments.gate == GateFunction::GptOss) {
    const auto slope = static_cast<float>(arguments.epilogue.activationP);
    const auto limit = static_cast<float>(arguments.epilogue.activationQ);
    GEMMTUNE_UNROLL
    for (int i = 0; i < Count; ++i) {
      // The comparisons are written so that a NaN passes through.
      const float gate = gates[i] > limit ? limit : gates[i];
      const float up = ups[i] > limit ? limit : ups[i] < -limit ? -limit : ups[i];
      gates[i] = gate * logistic(slope * gate) * (up + 1);
    }
    return;
  }
  if (arguments.gate == GateFunction::GeGlu) {
    activateSmoothly(Activation::Gelu, gates, 0.0F);
  } else {
    activateSmoothly(Activation::Silu, gates, 0.0F);
  }
  GEMMTUNE_UNROLL
  for (int i = 0; i < Count; ++i) gates[i] *= ups[i];
}

}  // namespace gemmtune
