#include "kernels/cpu/amx_family.h"

#include <fmt/core.h>

#include <algorithm>

#include "gemm/extensions.h"
#include "kernels/common/kernel_text.h"
#include "kernels/cpu/cpu_recipe.h"
#include "kernels/family.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {
namespace {

std::variant<Recipe, Rejection> buildAmx(const Parameters& given, const ProblemType& type,
                                         const Target& target) {
  const auto instruction = amxInstructionFor(type);
  if (!instruction) return Rejection{"AMX multiplies only bf16, int8 and s3gemm"};
  if (!hasAmxInstruction(type, target)) {
    return Rejection{fmt::format("AmxInterleave needs {} instructions, which this CPU may not use",
                                 instruction->extension)};
  }
  const ParameterReader parameters(given);
  const bool interleavesA = parameters.word("AmxInterleave") != "B";
  if (type.a.prepacked && !interleavesA) return Rejection{"a prepacked A needs AmxInterleave: A"};
  const bool packA = !type.a.prepacked && (parameters.integer("PackA") != 0 || interleavesA ||
                                           !isPlainForAmx(operandA(type)));
  const bool packB =
      parameters.integer("PackB") != 0 || !interleavesA || !isPlainForAmx(operandB(type));
  const bool isSplit = instruction->parts > 1;
  const int bytes = instruction->packedBytes;
  const KernelText text = KernelText("cpu/amx.hpp", type)
                              .constants({{"kInterleavesA", interleavesA},
                                          {"kPackA", packA},
                                          {"kPackB", packB},
                                          {"kStreamsB", parameters.integer("AmxStreamB") != 0},
                                          {"kParts", instruction->parts}});
  auto built = cpuRecipeOf({.text = text,
                            .kernel = "Amx",
                            .tile = {kAmxTileSide, kAmxTileSide, 64 * instruction->parts / bytes},
                            .schedule = {.cacheBlock = {kAmxTileSide, 512, 1024 / bytes},
                                         .packedA = packA,
                                         .packedB = packB,
                                         .sums = true,
                                         .packedBytes = {bytes, bytes},
                                         .sharedA = packA,
                                         .sharedB = packB},
                            .accumulatorBytes = isSplit ? 8 : 4,
                            .extension = instruction->extension},
                           parameters, type, target);
  if (auto* recipe = std::get_if<Recipe>(&built); recipe != nullptr && isSplit) {
    int64_t& depth = recipe->cpu().cacheBlock[2];
    depth = std::min(depth, kDeepestSplitBlock);
  }
  return built;
}

}  // namespace

std::optional<AmxInstruction> amxInstructionFor(const ProblemType& type) {
  using enum DataType;
  if (type.a.multiplied != type.b.multiplied) return std::nullopt;
  switch (type.a.multiplied) {
    case BF16:
      return AmxInstruction{kAmxBf16, 1, 2};
    case TF32x3:
      return AmxInstruction{kAmxBf16, 3, 6};
    case I8:
    case I8x4:
      return AmxInstruction{kAmxInt8, 1, bytesOf(type.a.multiplied)};
    default:
      return std::nullopt;
  }
}

bool hasAmxInstruction(const ProblemType& type, const Target& target) {
  const auto instruction = amxInstructionFor(type);
  return instruction && hasExtension(target, instruction->extension);
}

bool isPlainForAmx(const OperandType& operand) {
  return operand.isKMajor && operand.stored == operand.multiplied &&
         operand.multiplied != DataType::F32;
}

const Family& amxFamily() {
  static const Family family{.name = "amx",
                             .parameters = withCpuParameters({"AmxInterleave", "AmxStreamB",
                                                              "PackA", "PackB", "SharedPacking"}),
                             .buildAsGiven = buildAmx,
                             .features = {Feature::Groups, Feature::Gate, Feature::Prepacked},
                             .groupsOnlyColumns = true};
  return family;
}

}  // namespace gemmtune
