// AMD's matrix instructions, MFMA and WMMA, as data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gemm/device_info.h"
#include "gemm/problem_type.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {

// An MFMA or WMMA instruction multiplies `blocks` independent pairs of side x depth and depth x
// side.
struct AmdInstruction {
  std::string builtin;  // after __builtin_amdgcn_
  DataType a, b;
  int side, depth, blocks;
  std::string_view word;  // the builtin takes A and B as one of these, or a vector of them
  int perThread;          // elements of A, and of B
  int accumRun;           // a thread's accumulators come in runs of this many adjacent rows

  bool isWmma() const { return builtin.starts_with("wmma"); }
  // Its operands' formats are arguments, and not part of its name.
  bool takesFormats() const { return builtin.ends_with("f8f6f4"); }
};

// Returns none for a target without matrix units.
const std::vector<AmdInstruction>& amdInstructionsOf(const Target& target);

// Returns the deepest instruction that multiplies the type in one block of side x side.
std::optional<AmdInstruction> deepestAmdInstruction(const ProblemType& type, const Target& target,
                                                    int side = 16);

// Returns the instruction that MatrixInstruction names, or else the nearest that divides a wave's
// tile. A batch-invariant type always has the deepest of 16 x 16.
std::optional<AmdInstruction> amdInstructionFor(const ParameterReader& parameters,
                                                const ProblemType& type, const Target& target);

}  // namespace gemmtune
