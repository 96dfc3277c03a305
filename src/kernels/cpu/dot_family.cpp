#include "kernels/cpu/dot_family.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/rounding.h"
#include "kernels/common/kernel_text.h"
#include "kernels/cpu/cpu_recipe.h"
#include "kernels/family.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {
namespace {

// A panel is a few register tiles high, so that each column of B is read from L1 by several.
constexpr int kLeastDotPanelRows = 8;
constexpr int kDotStepBytes = 64;
constexpr std::string_view kAvx512Bf16 = "avx512bf16";

std::variant<Recipe, Rejection> buildDot(const Parameters& given, const ProblemType& type,
                                         const Target& target) {
  if (!suitsDotKernel(type)) {
    return Rejection{
        "DotTile needs a transposed A, and both operands in fp32, fp64, fp16, bf16 or int8, or a "
        "4-bit A"};
  }
  const ParameterReader parameters(given);
  const IntList& tile = parameters.list("DotTile");
  if (tile.empty()) return Rejection{"there is no DotTile"};
  const auto rows = static_cast<int>(tile[0]);
  const auto columns = static_cast<int>(tile[1]);
  if (isPacked(type.a.stored) && kPackedRows % rows != 0) {
    return Rejection{"for a 4-bit weight, DotTile needs 1, 2, 4 or 8 rows"};
  }
  const bool inPairs = parameters.integer("DotProduct") != 0 && hasBFloatPairs(type, target);
  if (dotRegistersFor(type, target, rows, columns) > target.vectorRegisters) {
    return Rejection{fmt::format("DotTile needs more than the {} vector registers of {}",
                                 target.vectorRegisters, target.architecture)};
  }
  // An interleaved gate finds its up projection in the same panel.
  const auto panelRows =
      static_cast<int>(roundUp(kLeastDotPanelRows, std::lcm(rows, type.isGated() ? 2 : 1)));
  const int bytes = bytesOf(sumTypeOf(type));
  const KernelText text = KernelText("cpu/dot.hpp", type)
                              .constants({{"kVectorBytes", target.vectorBytes},
                                          {"kRows", rows},
                                          {"kColumns", columns},
                                          {"kPanelRows", panelRows},
                                          {"kInPairs", inPairs}});
  return cpuRecipeOf(
      {.text = text,
       .kernel = "Dot",
       .tile = {panelRows, columns, 8 * kDotStepBytes / type.a.bits()},
       .schedule = {.cacheBlock = {kLeastDotPanelRows, 64, 4096},
                    .packedB = true,
                    .sums = true,
                    .packedBytes = {0, inPairs || isInteger(type.a.stored) ? 2 : bytes}},
       .accumulatorBytes = bytes,
       .extension = inPairs ? kAvx512Bf16 : ""},
      parameters, type, target);
}

}  // namespace

bool suitsDotKernel(const ProblemType& type) {
  using enum DataType;
  if (isPacked(type.a.stored)) return true;
  constexpr std::array kWidened{F32, F64, F16, BF16, I8};
  const auto isAsA = [&](const OperandType& operand) {
    return operand.stored == type.a.stored && operand.multiplied == type.a.stored;
  };
  return type.a.transposed && std::ranges::count(kWidened, type.a.stored) > 0 &&
         isAsA(operandA(type)) && isAsA(operandB(type));
}

bool hasBFloatPairs(const ProblemType& type, const Target& target) {
  return type.b.stored == DataType::BF16 && target.architecture == "avx512" &&
         hasExtension(target, kAvx512Bf16);
}

int64_t dotRegistersFor(const ProblemType& type, const Target& target, int64_t rows,
                        int64_t columns) {
  const int64_t plain = rows * columns + std::min(rows, columns) + 1;
  if (!isPacked(type.a.stored)) return plain + (isInteger(type.a.stored) ? 1 : 0);
  // AVX2 dequantizes a line at a time, which waits in memory.
  if (target.vectorBytes == 32) return plain + 1;
  // Each row has its table, unless that stays in memory, and its codes. Two constants pick those.
  return plain + rows * (target.vectorBytes == 64 ? 2 : 1) + 2;
}

const Family& dotFamily() {
  static const Family family{.name = "dot",
                             .parameters = withCpuParameters({"DotTile", "DotProduct"}),
                             .buildAsGiven = buildDot,
                             .features = {Feature::Groups, Feature::PackedWeight, Feature::Gate},
                             .groupsOnlyColumns = true};
  return family;
}

}  // namespace gemmtune
