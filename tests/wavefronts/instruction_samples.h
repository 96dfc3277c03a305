#pragma once

#include "simulator/matrix_units.h"
#include "support/feature_types.h"
#include "support/problem_types.h"
#include "support/samples.h"
#include "wavefronts/proposed_samples.h"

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

// Its buffers fill LDS, and leave no room for padding.
inline Sample swizzledSample(const Target& target) {
  const ProblemType type = inLayout(typeOf(DataType::F16, DataType::F16, DataType::F32), kTN);
  const int workgroups = target.maxSharedBytes / (32 << 10);
  Sample sample = sampleOf(mfmaFamily(),
                           {{"MatrixInstruction", IntList{16, 16, 32, 1, 1, 4, 4, 1, 1}},
                            {"DepthU", 64},
                            {"TransposeLDS", 1},
                            {"DirectToLdsA", 1},
                            {"PrefetchGlobalRead", 2},
                            {"MinWorkGroupsPerCU", workgroups}},
                           type, target);
  sample.cases = {{type, denseShape(type, 72, 20, 1, 3 * 64 + 10)}};
  return sample;
}

// Types for each of gfx950's instructions that scale. The first six are MX products.
inline std::vector<ProblemType> scaledTypes() {
  const std::string mx = "DestDataType: s, MXBlockA: 32, MXBlockB: 32, ";
  std::vector<ProblemType> types;
  for (const std::string& keys : std::vector<std::string>{
           mx + "DataType: F8, DataTypeA: F4",
           mx + "DataType: F8B8, Grouping: RaggedN, Gated: Halves",
           mx + "DataType: B8, TransposeA: False, TransposeB: True",
           mx + "DataType: F4, DataTypeB: B8, Grouping: Masked, Gated: Interleaved",
           mx + "DataType: F8, Grouping: RaggedK",
           mx + "DataType: F8, MacDataTypeA: F4, Grouping: RaggedK, TransposeB: True",
           "DataType: b, DataTypeA: F4, MXBlockA: 32", "DataType: h, DataTypeA: F4, MXBlockA: 32",
           "DataType: b, DataTypeA: F8, MXBlockA: [128, 128], DataTypeMXSA: s",
           "DataType: h, DataTypeA: B8, MXBlockA: -1, DataTypeMXSA: s"}) {
    types.push_back(featureType(keys));
  }
  return types;
}

// A small kernel of each, with both shapes of instruction and both orders of operands.
inline std::vector<Sample> scaledSamples() {
  std::vector<Sample> samples;
  for (const ProblemType& type : scaledTypes()) {
    const auto number = std::ssize(samples);
    const int side = number % 3 == 2 || number == 3 ? 32 : 16;
    const Parameters parameters{
        {"MatrixInstruction", IntList{side, side, 2048 / side, 1, 1, 2, 1, 32 / side, 1}},
        {"DepthU", number % 4 == 1 ? 256 : 128},
        {"PrefetchGlobalRead", 2},
        {"SourceSwap", number % 2},
        {"DirectToLdsB", number % 3 == 0 ? 1 : 0},
        {"LDSTrInst", number == 2 ? 1 : 0},
        {"TransposeLDS", 1}};
    samples.push_back(sampleOf(mfmaFamily(), parameters, type, Target::named("gfx950")));
  }
  return samples;
}

}  // namespace gemmtune::test
