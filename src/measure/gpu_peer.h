// What the GPU vendors' libraries are asked alike.
#pragma once

#include <array>
#include <cmath>

#include "measure/buffers.h"
#include "measure/peer.h"
#include "measure/probes.h"

namespace gemmtune {

inline constexpr int kPeerHeuristics = 16;
inline constexpr uint64_t kPeerWorkspaceBytes = uint64_t{256} << 20;

// Whether BLAS can say all but the epilogue, with our arithmetic. A library itself refuses the
// mixtures of types and the layouts that it lacks.
inline bool hasPlainOperands(const Case& subject) {
  const ProblemType& type = subject.type;
  const Shape& shape = subject.shape;
  for (const Strides& strides : {shape.a, shape.b, shape.c, shape.d}) {
    if (strides.element != 1) return false;
  }
  return flopsOf(shape) != 0 && type.grouping != Grouping::PointerBatch && !conjugatesAlone(type) &&
         !isConverted(type.a.stored, type.a.multiplied) &&
         !isConverted(type.b.stored, type.b.multiplied) && bytesOf(type.output) > 1 &&
         arithmeticOf(type) == sumTypeOf(type);
}

union alignas(16) Scalar {
  std::array<double, 2> doubles;
  std::array<float, 2> floats;
  int32_t integer;
};

inline Scalar scalarOf(DataType type, double real, double imaginary) {
  if (type == DataType::I32) return {.integer = static_cast<int32_t>(std::lrint(real))};
  if (formatOf(type).bytes == 8) return {.doubles = {real, imaginary}};
  return {.floats = {static_cast<float>(real), static_cast<float>(imaginary)}};
}

}  // namespace gemmtune
