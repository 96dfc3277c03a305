#include "kernels/scalar_types.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "gemm/features.h"
#include "kernels/amd/instructions.h"
#include "kernels/sm80/mma_family.h"

namespace gemmtune {
namespace {

using enum DataType;

bool hasMatrixInstruction(DataType a, DataType b, const Target& target) {
  return hasMmaInstruction({.a = {a, a}, .b = {b, b}}, target) ||
         std::ranges::any_of(amdInstructionsOf(target),
                             [&](const AmdInstruction& one) { return one.a == a && one.b == b; });
}

bool expectsMatrixInstructions(DataType type) {
  return bytesOf(type) <= 2 || type == I8x4 || type == TF32 || type == TF32x3;
}

// Returns the same 8-bit float in the other encoding, or else the type itself.
DataType otherEncodingOf(DataType type) {
  static const std::map<DataType, DataType> others{
      {F8, F8Fnuz}, {F8Fnuz, F8}, {BF8, BF8Fnuz}, {BF8Fnuz, BF8}};
  return others.contains(type) ? others.at(type) : type;
}

std::string nameOfOperands(DataType a, DataType b) {
  return a == b ? std::string(nameOf(a)) : fmt::format("{} x {}", nameOf(a), nameOf(b));
}

// Returns the name in types/ of the operand types that substitutesFor() suggests.
std::string targetNameOf(DataType a, DataType b) {
  std::string_view first = a == b ? "" : traitsOf(a).letters;
  // In the name of two FNUZ types, only the second has the n.
  if (first.ends_with('n')) first.remove_suffix(1);
  return fmt::format("{}{}gemm", first, traitsOf(b).letters);
}

// Returns the nearest operand types that have an instruction.
std::optional<std::pair<DataType, DataType>> substitutesFor(DataType a, DataType b,
                                                            const Target& target) {
  const DataType wider = a == I8x4 ? I8 : bytesOf(a) == 4 ? F32 : F16;
  for (const auto& operands :
       {std::pair{otherEncodingOf(a), otherEncodingOf(b)}, {wider, wider}, {F16, F16}}) {
    if (hasMatrixInstruction(operands.first, operands.second, target)) return operands;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> whyScalar(const ProblemType& type, const Target& target,
                                     const std::vector<const Family*>& chosen) {
  const DataType a = type.a.multiplied;
  const DataType b = type.b.multiplied;
  if (target.backend == Backend::Cpu || !expectsMatrixInstructions(a) || whyUnsupported(type))
    return std::nullopt;
  const std::string effect =
      fmt::format("{} gets scalar kernels on {}, far slower than matrix instructions",
                  nameOfOperands(a, b), target.architecture);
  if (isMicroscaled(type) &&
      std::ranges::none_of(amdInstructionsOf(target), &AmdInstruction::takesFormats))
    return effect + ": gemmtune has those for MX products only on gfx950";
  if (type.a.blocks.exists() && target.backend == Backend::Cuda && !target.asynchronousCopies)
    return effect + ": their kernels for block scales need sm_80 or later";
  if (hasMatrixInstruction(a, b, target)) {
    const auto usesThem = [&](const Family* family) {
      return family == &hopperFamily() ? target.has(NvidiaFeature::Wgmma)
                                       : family != &tiledFamily();
    };
    if (chosen.empty() || std::ranges::any_of(chosen, usesThem)) return std::nullopt;
    return effect + ": no candidate has a MatrixInstruction whose tile suits this GPU's";
  }
  const auto substitutes = substitutesFor(a, b, target);
  if (!substitutes) return effect + ": gemmtune uses none on this GPU, for any type";
  const auto [otherA, otherB] = *substitutes;
  return fmt::format("{}: this GPU has none for that type. {} ({}) would get them", effect,
                     nameOfOperands(otherA, otherB), targetNameOf(otherA, otherB));
}

}  // namespace gemmtune
