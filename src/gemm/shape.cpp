#include "gemm/shape.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace gemmtune {
namespace {

// Each direction's stride and length.
std::array<std::pair<int64_t, int64_t>, 3> directionsOf(const MatrixLayout& layout) {
  return {{{layout.strides.element, layout.rows},
           {layout.strides.ld, layout.columns},
           {layout.strides.batch, layout.batches}}};
}

}  // namespace

long double MatrixLayout::spanBytes() const {
  long double elements = 1;
  for (const auto& [stride, length] : directionsOf(*this)) {
    if (length == 0) return 0;
    elements += static_cast<long double>(stride) * static_cast<long double>(length - 1);
  }
  return std::ceil(elements * elementBits / 8);
}

bool MatrixLayout::overlaps() const {
  if (spanBytes() == 0) return false;
  auto directions = directionsOf(*this);
  std::ranges::sort(directions);
  long double covered = 1;
  for (const auto& [stride, length] : directions) {
    if (length > 1 && static_cast<long double>(stride) < covered) return true;
    covered += static_cast<long double>(stride) * static_cast<long double>(length - 1);
  }
  return false;
}

MatrixLayout layoutOf(Operand operand, const ProblemType& type, const Shape& shape) {
  const auto stored = [&](int64_t rows, int64_t columns, bool transposed, Strides strides,
                          DataType element) {
    if (transposed) std::swap(rows, columns);
    return MatrixLayout{rows, columns, shape.batch, strides, bitsOf(element)};
  };
  if (operand == Operand::A)
    return stored(shape.m, shape.k, type.a.transposed, shape.a, type.a.stored);
  if (operand == Operand::B)
    return stored(shape.k, shape.n, type.b.transposed, shape.b, type.b.stored);
  return stored(shape.m, shape.n, false, operand == Operand::C ? shape.c : shape.d, type.output);
}

Shape denseShape(const ProblemType& type, int64_t m, int64_t n, int64_t batch, int64_t k) {
  const Shape sizes{m, n, batch, k};
  const auto dense = [&](Operand operand) {
    const MatrixLayout layout = layoutOf(operand, type, sizes);
    return Strides{1, layout.rows, layout.rows * layout.columns};
  };
  return {
      m, n, batch, k, dense(Operand::A), dense(Operand::B), dense(Operand::C), dense(Operand::D)};
}

double flopsOf(const Shape& shape) {
  return 2.0 * static_cast<double>(shape.m) * static_cast<double>(shape.n) *
         static_cast<double>(shape.batch) * static_cast<double>(shape.k);
}

std::string describe(const Shape& shape) {
  std::string text = fmt::format("{}x{}x{}", shape.m, shape.n, shape.k);
  return shape.batch == 1 ? text : fmt::format("{} (batch {})", text, shape.batch);
}

}  // namespace gemmtune
