#include "runtime/verdict.h"

#include <algorithm>

#include "select/ladders.h"

namespace gemmtune {
namespace {

bool isAsAlignedAs(const ProblemType& type, const Shape& shape, const Shape& rung) {
  return std::ranges::all_of(std::array{Operand::A, Operand::B, Operand::D}, [&](Operand operand) {
    const auto isAligned = [&](const Shape& one) {
      const MatrixLayout layout = layoutOf(operand, type, one);
      return layout.strides.ld % layout.elementsIn(kAlignedBytes) == 0;
    };
    return isAligned(shape) == isAligned(rung);
  });
}

}  // namespace

bool repeatsItsBits(const Recipe& recipe) {
  const SplitKReduction reduction = recipe.reduction();
  return reduction != SplitKReduction::AtomicToD && reduction != SplitKReduction::AtomicToWorkspace;
}

std::optional<Shape> resized(const ProblemType& type, const Shape& shape, Side side,
                             int64_t length) {
  Shape result = shape;
  result.*side = length;
  for (const auto& [operand, strides] : {std::pair{Operand::A, &result.a},
                                         {Operand::B, &result.b},
                                         {Operand::C, &result.c},
                                         {Operand::D, &result.d}}) {
    const MatrixLayout before = layoutOf(operand, type, shape);
    const MatrixLayout after = layoutOf(operand, type, result);
    if (strides->ld == before.rows) strides->ld = after.rows;
    if (strides->ld < after.rows) return std::nullopt;
    if (strides->batch == before.strides.ld * before.columns) {
      strides->batch = strides->ld * after.columns;
    }
  }
  return result;
}

std::vector<const Verdict*> verdictsOn(const ProblemType& type, const Shape& shape,
                                       std::span<const Verdict> verdicts, bool onGpu) {
  if (const auto own = std::ranges::find(verdicts, shape, &Verdict::shape); own != verdicts.end()) {
    return {&*own};
  }
  std::vector<const Verdict*> found;
  for (const Side side : kSides) {
    const Verdict* below = nullptr;
    const Verdict* above = nullptr;
    for (const Verdict& verdict : verdicts) {
      const auto differs = [&](Side one) { return verdict.shape.*one != shape.*one; };
      const int64_t length = verdict.shape.*side;
      if (!differs(side) || std::ranges::count_if(kSides, differs) > 1 ||
          resized(type, shape, side, length) != verdict.shape) {
        continue;
      }
      // A GPU runs other kernels, ours and the vendor's, where columns are not aligned.
      if (onGpu && !isAsAlignedAs(type, shape, verdict.shape)) continue;
      if (length < shape.*side) {
        if (below == nullptr || length > below->shape.*side) below = &verdict;
      } else if (above == nullptr || length < above->shape.*side) {
        above = &verdict;
      }
    }
    if (below == nullptr || above == nullptr ||
        !areCloseRungs(below->shape.*side, above->shape.*side)) {
      continue;
    }
    if (found.empty() || below->wins == 0 || above->wins == 0) found = {below, above};
  }
  return found;
}

}  // namespace gemmtune
