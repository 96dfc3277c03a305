#include "kernels/cpu/dot_family.h"

#include <fmt/core.h>

#include <algorithm>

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

std::variant<Recipe, Rejection> buildDot(const Parameters& given, const ProblemType& type,
                                         const Target& target) {
  if (!suitsDotKernel(type)) {
    return Rejection{
        "DotTile needs a transposed A, and both operands in fp32, fp64, fp16, bf16 or int8"};
  }
  const ParameterReader parameters(given);
  const IntList& tile = parameters.list("DotTile");
  if (tile.empty()) return Rejection{"there is no DotTile"};
  const auto rows = static_cast<int>(tile[0]);
  const auto columns = static_cast<int>(tile[1]);
  if (dotRegistersFor(type, rows, columns) > target.vectorRegisters) {
    return Rejection{fmt::format("DotTile needs more than the {} vector registers of {}",
                                 target.vectorRegisters, target.architecture)};
  }
  const auto panelRows = static_cast<int>(roundUp(kLeastDotPanelRows, rows));
  const int bytes = bytesOf(sumTypeOf(type));
  const std::string kernel = KernelText("cpu/dot.hpp", type)
                                 .constants({{"kVectorBytes", target.vectorBytes},
                                             {"kRows", rows},
                                             {"kColumns", columns},
                                             {"kPanelRows", panelRows}})
                                 .instantiate("Dot", 1);
  return cpuRecipeOf({.source = kernel,
                      .tile = {panelRows, columns, kDotStepBytes / bytesOf(type.a.stored)},
                      .schedule = {.cacheBlock = {kLeastDotPanelRows, 64, 4096},
                                   .packedB = true,
                                   .sums = true,
                                   .packedBytes = {0, isInteger(type.a.stored) ? 2 : bytes}},
                      .accumulatorBytes = bytes},
                     parameters, type, target);
}

}  // namespace

bool suitsDotKernel(const ProblemType& type) {
  using enum DataType;
  constexpr std::array kWidened{F32, F64, F16, BF16, I8};
  const auto isAsA = [&](const OperandType& operand) {
    return operand.stored == type.a.stored && operand.multiplied == type.a.stored;
  };
  return type.a.transposed && std::ranges::count(kWidened, type.a.stored) > 0 &&
         isAsA(operandA(type)) && isAsA(operandB(type));
}

int64_t dotRegistersFor(const ProblemType& type, int64_t rows, int64_t columns) {
  return rows * columns + std::min(rows, columns) + (isInteger(type.a.stored) ? 2 : 1);
}

const Family& dotFamily() {
  static const Family family{"dot", withCpuParameters({"DotTile"}), buildDot};
  return family;
}

}  // namespace gemmtune
