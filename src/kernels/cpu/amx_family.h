// What the AMX family's rules and its proposals share.
#pragma once

#include <optional>
#include <string_view>

#include "gemm/device_info.h"
#include "kernels/common/kernel_text.h"

namespace gemmtune {

inline constexpr int kAmxTileSide = 32;
// Split fp32 is summed without compensation within a block of K, so its accuracy depends on this.
inline constexpr int64_t kDeepestSplitBlock = 512;

struct AmxInstruction {
  std::string_view extension;
  int parts;        // that an element is split into
  int packedBytes;  // of an element
};

std::optional<AmxInstruction> amxInstructionFor(const ProblemType& type);
bool hasAmxInstruction(const ProblemType& type, const Target& target);

// Returns whether memory already holds the operand in AMX's non-interleaved tile layout.
bool isPlainForAmx(const OperandType& operand);

}  // namespace gemmtune
