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

// Each path that an operand can take, with each depth of prefetching and count of buffers.
inline std::vector<Parameters> pipelineSamples() {
  std::vector<Parameters> samples;
  for (const int prefetch : {2, 1, 0, 3}) {
    for (Parameters parameters :
         std::vector<Parameters>{{{"DirectToLds", 1}},
                                 {{"DirectToLds", 1}, {"PingPong", 1}},
                                 {{"DirectToLdsA", 1}, {"GlobalReadVectorWidthA", 4}},
                                 {{"DirectToLdsB", 1}, {"DirectToVgprA", 1}},
                                 {},
                                 {{"1LDSBuffer", 1}},
                                 {{"PingPong", 1}},
                                 {{"DirectToVgprB", 1}, {"1LDSBuffer", 1}},
                                 {{"DirectToVgprA", 1}, {"DirectToVgprB", 1}}}) {
      const bool toLds = parameters.contains("DirectToLds") ||
                         parameters.contains("DirectToLdsA") || parameters.contains("DirectToLdsB");
      if (prefetch > 2 && !toLds) continue;
      parameters["PrefetchGlobalRead"] = prefetch;
      samples.push_back(std::move(parameters));
    }
  }
  return samples;
}

}  // namespace gemmtune::test
