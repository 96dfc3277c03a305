#include "kernels/amd/instructions.h"

#include <fmt/core.h>

#include <cstdlib>
#include <map>
#include <tuple>

#include "gemm/architecture.h"
#include "gemm/features.h"
#include "kernels/invariance.h"

namespace gemmtune {
namespace {

using enum DataType;

using enum AmdMatrixCores;

constexpr AmdMatrixCores kCdna = Cdna1 | Cdna2 | Cdna3 | Cdna4;

// Instructions that differ only in shape, which goes where the name has {}.
struct Series {
  AmdMatrixCores generations;
  DataType type;
  std::string_view name;
  std::string_view word;
  std::vector<std::array<int, 3>> shapes;  // side, depth, blocks
};

// F8 stands for every pair of the generation's 8-bit floats, whose names go where the second {} is.
std::vector<Series> allSeries() {
  const std::vector<std::array<int, 3>> inFours{{32, 4, 2}, {16, 4, 4}, {4, 4, 16}};
  const std::vector<std::array<int, 3>> byFours{{32, 8, 1}, {16, 16, 1}};
  const std::vector<std::array<int, 3>> byEights{{32, 16, 1}, {16, 32, 1}};
  const std::vector<std::array<int, 3>> cube{{16, 16, 1}};
  return {
      {kCdna, F32, "mfma_f32_{}f32", "float", {{32, 2, 1}, {16, 4, 1}}},
      {kCdna, F32, "mfma_f32_{}f32", "float", {{32, 1, 2}, {16, 1, 4}, {4, 1, 16}}},
      {Cdna3, TF32, "mfma_f32_{}_xf32", "float", {{32, 4, 1}, {16, 8, 1}}},
      {Cdna2 | Cdna3 | Cdna4, F64, "mfma_f64_{}f64", "double", {{16, 4, 1}}},
      {kCdna, F16, "mfma_f32_{}f16", "_Float16", byFours},
      {kCdna, F16, "mfma_f32_{}f16", "_Float16", inFours},
      {Cdna4, F16, "mfma_f32_{}_f16", "_Float16", byEights},
      {Cdna2 | Cdna3 | Cdna4, BF16, "mfma_f32_{}bf16_1k", "short", byFours},
      {Cdna2 | Cdna3 | Cdna4, BF16, "mfma_f32_{}bf16_1k", "short", inFours},
      {Cdna1 | Cdna2, BF16, "mfma_f32_{}bf16", "short", {{32, 4, 1}, {16, 8, 1}}},
      {Cdna1 | Cdna2, BF16, "mfma_f32_{}bf16", "short", {{32, 2, 2}, {16, 2, 4}, {4, 2, 16}}},
      {Cdna4, BF16, "mfma_f32_{}_bf16", "__bf16", byEights},
      {Cdna1 | Cdna2, I8, "mfma_i32_{}i8", "int", byFours},
      {kCdna, I8, "mfma_i32_{}i8", "int", inFours},
      {Cdna3 | Cdna4, I8, "mfma_i32_{}_i8", "long", byEights},
      {Cdna4, I8, "mfma_i32_{}_i8", "int", {{32, 32, 1}, {16, 64, 1}}},
      {Cdna3 | Cdna4, F8, "mfma_f32_{}_{}", "long", byEights},
      {Cdna4, F8, "mfma_scale_f32_{}_f8f6f4", "int", {{32, 64, 1}, {16, 128, 1}}},
      {Rdna3, F16, "wmma_f32_{}_f16_w32", "_Float16", cube},
      {Rdna3, BF16, "wmma_f32_{}_bf16_w32", "short", cube},
      {Rdna3, I8, "wmma_i32_{}_iu8_w32", "int", cube},
      {Rdna4, F16, "wmma_f32_{}_f16_w32_gfx12", "_Float16", cube},
      {Rdna4, BF16, "wmma_f32_{}_bf16_w32_gfx12", "short", cube},
      {Rdna4, I8, "wmma_i32_{}_iu8_w32_gfx12", "int", cube},
      {Rdna4, F8, "wmma_f32_{}_{}_w32_gfx12", "int", cube},
  };
}

struct Operands {
  DataType a, b;
  std::string_view name;
};

std::vector<Operands> operandsOf(DataType type, AmdMatrixCores generation) {
  if (type != F8) return {{type, type, ""}};
  const DataType fp8 = generation == Cdna3 ? F8Fnuz : F8;
  const DataType bf8 = generation == Cdna3 ? BF8Fnuz : BF8;
  return {
      {fp8, fp8, "fp8_fp8"}, {fp8, bf8, "fp8_bf8"}, {bf8, fp8, "bf8_fp8"}, {bf8, bf8, "bf8_bf8"}};
}

std::vector<AmdInstruction> instructionsOf(AmdMatrixCores generation) {
  // On RDNA 3 each half of the wave holds the whole of A and B.
  const int distinctLanes = generation == Rdna3 ? 16 : generation == Rdna4 ? 32 : 64;
  std::vector<AmdInstruction> instructions;
  for (const Series& series : allSeries()) {
    if ((series.generations | generation) != series.generations) continue;
    const int accumRun = generation == Rdna4                         ? 8
                         : generation == Rdna3 || series.type == F64 ? 1
                                                                     : 4;
    for (const Operands& operands : operandsOf(series.type, generation)) {
      for (const auto [side, depth, blocks] : series.shapes) {
        const std::string shape = fmt::format("{0}x{0}x{1}", side, depth);
        instructions.push_back(
            {.builtin = fmt::format(fmt::runtime(series.name), shape, operands.name),
             .a = operands.a,
             .b = operands.b,
             .side = side,
             .depth = depth,
             .blocks = blocks,
             .word = series.word,
             .perThread = side * depth * blocks / distinctLanes,
             .accumRun = accumRun});
      }
    }
  }
  return instructions;
}

// The deepest instructions for 8-bit floats apply MX scales, and would sum across the edges of
// other small blocks.
bool multiplies(const AmdInstruction& instruction, const ProblemType& type) {
  const auto isWithinBlock = [&](const InputOperand& input) {
    if (isMicroscaled(type)) return instruction.takesFormats();
    return !instruction.takesFormats() || !input.blocks.exists() ||
           input.blocks.depth() >= instruction.depth;
  };
  return instruction.a == type.a.multiplied && instruction.b == type.b.multiplied &&
         isWithinBlock(type.a) && isWithinBlock(type.b);
}

}  // namespace

const std::vector<AmdInstruction>& amdInstructionsOf(const Target& target) {
  static const auto all = [] {
    std::map<AmdMatrixCores, std::vector<AmdInstruction>> table{{None, {}}};
    for (const auto generation : {Cdna1, Cdna2, Cdna3, Cdna4, Rdna3, Rdna4}) {
      table[generation] = instructionsOf(generation);
    }
    return table;
  }();
  const auto architecture = amdArchitecture(target.architecture);
  return all.at(architecture ? architecture->matrixCores : None);
}

std::optional<AmdInstruction> deepestAmdInstruction(const ProblemType& type, const Target& target,
                                                    int side) {
  std::optional<AmdInstruction> deepest;
  for (const AmdInstruction& one : amdInstructionsOf(target)) {
    if (!multiplies(one, type)) continue;
    if (one.side == side && one.blocks == 1 && (!deepest || one.depth > deepest->depth)) {
      deepest = one;
    }
  }
  return deepest;
}

std::optional<AmdInstruction> amdInstructionFor(const ParameterReader& parameters,
                                                const ProblemType& type, const Target& target) {
  const IntList& asked = parameters.list("MatrixInstruction");
  if (asked.empty()) return std::nullopt;
  const auto [rows, columns] = parameters.waveLayout().tile;
  const auto fits = [&, rows = rows, columns = columns](const AmdInstruction& one) {
    if (one.blocks == 1) return rows % one.side == 0 && columns % one.side == 0;
    return one.side == asked[0] && one.side == asked[1] && one.blocks == asked[3] &&
           one.blocks % parameters.blocksAlongM() == 0;
  };
  const auto distance = [&](const AmdInstruction& one) {
    return std::tuple{one.side != asked[0], one.blocks != asked[3], std::abs(one.depth - asked[2])};
  };
  const AmdInstruction* nearest = nullptr;
  for (const AmdInstruction& one : amdInstructionsOf(target)) {
    if (!multiplies(one, type) || !fits(one)) continue;
    if (hasFixedOrder(type)) {
      // Batch invariance allows only one shape, since instructions of other shapes need not round
      // alike.
      if (one.side != 16 || one.blocks != 1) continue;
      if (nearest == nullptr || one.depth > nearest->depth) nearest = &one;
    } else if (nearest == nullptr || distance(one) < distance(*nearest)) {
      nearest = &one;
    }
  }
  if (nearest == nullptr || rows == 0 || columns == 0) return std::nullopt;
  return *nearest;
}

}  // namespace gemmtune
