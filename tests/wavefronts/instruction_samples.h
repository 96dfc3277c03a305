#pragma once

#include "simulator/matrix_units.h"
#include "support/problem_types.h"
#include "support/samples.h"

namespace gemmtune::test {

// A small kernel that names the instruction. Its layouts in memory, in LDS and of the instruction's
// blocks take turns with `number`.
inline Sample sampleOf(const MatrixUnitInstruction& one, size_t number) {
  ProblemType type = inLayout(typeOf(one.a, one.sum, one.sum), number);
  type.b.stored = type.b.multiplied = one.b;
  if (one.a == DataType::TF32) type.a.stored = type.b.stored = DataType::F32;
  const int64_t blocksM = std::min(int64_t{1} << number % 3, int64_t{one.blocks});
  const Parameters parameters{{"MatrixInstruction", IntList{one.side, one.side, one.depth,
                                                            one.blocks, blocksM, 2, 1, 1, 2}},
                              {"WavefrontSize", one.wave()},
                              {"DepthU", std::max(2 * one.depth, 8)},
                              {"TransposeLDS", number % 5 < 3 ? 1 : 0}};
  const Target target = Target::named(one.architecture);
  return sampleOf(familyFor(parameters, type, target), parameters, type, target);
}

}  // namespace gemmtune::test
