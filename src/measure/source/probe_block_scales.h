// Elements that have block scales, for the reference. It goes by the layouts' description in the
// manual, byte by byte, where the kernels go by words.
#pragma once

#include "measure/source/probe_numbers.h"

namespace gemmtune {

// `weight` counts its strides in 4-bit elements.
GEMMTUNE_INLINE int codeInWeight(const MatrixView& weight, Index row, Index k, Index batch) {
  const Index tile =
      (batch * weight.batchStride + (row & ~7) * weight.rowStride) / 2 + (k >> 7) * 512;
  const int within = static_cast<int>(k & 127);
  const int byte = static_cast<int>(row & 7) * 64 + (within >> 1 & 3) * 16 + (within >> 5) * 4 +
                   (within & 1) * 2 + (within >> 4 & 1);
  const int both = weight.data[tile + byte];
  return (within & 8) != 0 ? both / 16 : both % 16;
}

GEMMTUNE_INLINE double weightAt(const DecodeArguments& what, Index row, Index k, Index batch) {
  const BlockScaleView& scales = what.scales;
  const Index block = k >> scales.log2Depth;
  Index place = block * scales.paddedRows + row;
  if (scales.zeroPoint != ZeroPoint::None) place *= 2;
  if (scales.matrix.format.bytes == 1)
    place = ((block >> 2) * scales.paddedRows + row) * 4 + (block & 3);
  const double scale = elementOf(scales.matrix, place, 0, batch);
  const int code = codeInWeight(what.matrix, row, k, batch);
  if (what.matrix.format.kind == NumberKind::Finite) {
    const int exponent = code >> 1 & 3;
    const double size =
        exponent == 0 ? (code & 1) / 2.0 : (2 + (code & 1)) * twoToThe(exponent - 2);
    return (code >= 8 ? -size : size) * scale;
  }
  if (scales.zeroPoint == ZeroPoint::None) return (code - 8) * scale;
  const double second = elementOf(scales.matrix, place + 1, 0, batch);
  return scales.zeroPoint == ZeroPoint::Integer ? (code - second) * scale
                                                : (code - 8) * scale + second;
}

GEMMTUNE_INLINE double blockScaledAt(const DecodeArguments& what, Index row, Index k, Index batch) {
  const BlockScaleView& scales = what.scales;
  if (scales.paddedRows != 0) {
    // Beside 8-bit floats, a weight is not dequantized.
    const double weight = weightAt(what, row, k, batch);
    return what.multiplied.bytes == 1 ? weight : rounded(what.multiplied, weight);
  }
  return rounded(what.multiplied, elementOf(what.matrix, row, k, batch)) *
         elementOf(scales.matrix, row >> scales.log2Rows, k >> scales.log2Depth, batch);
}

}  // namespace gemmtune
