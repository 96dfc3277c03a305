#include "gemm/shape.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/rounding.h"

namespace gemmtune {
namespace {

// Returns each direction's stride and length.
std::array<std::pair<int64_t, int64_t>, 3> directionsOf(const MatrixLayout& layout) {
  return {{{layout.strides.element, layout.rows},
           {layout.strides.ld, layout.columns},
           {layout.strides.batch, layout.batches}}};
}

bool isDivided(Operand operand, Grouping grouping) {
  if (grouping == Grouping::RaggedK) return operand == Operand::A || operand == Operand::B;
  return (grouping == Grouping::RaggedM && operand != Operand::B) ||
         (grouping == Grouping::RaggedN && operand != Operand::A);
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

int64_t MatrixLayout::denseBatchStride() const {
  int64_t stride = 0;
  if (!isDivided && __builtin_mul_overflow(strides.ld, columns, &stride)) return INT64_MAX;
  return stride;
}

MatrixLayout layoutOf(Operand operand, const ProblemType& type, const Shape& shape) {
  const bool divided = isDivided(operand, type.grouping);
  const auto stored = [&](int64_t rows, int64_t columns, bool transposed, Strides strides,
                          DataType element) {
    if (transposed) std::swap(rows, columns);
    if (isPacked(element)) {
      rows = roundUp(rows, kPackedDepth);
      columns = roundUp(columns, kPackedRows);
    }
    const int64_t batches = divided ? std::min<int64_t>(shape.batch, 1) : shape.batch;
    return MatrixLayout{rows, columns, batches, strides, bitsOf(element), divided};
  };
  if (operand == Operand::A)
    return stored(shape.m, shape.k, type.a.transposed, shape.a, type.a.stored);
  if (operand == Operand::B)
    return stored(shape.k, shape.n, type.b.transposed, shape.b, type.b.stored);
  return stored(type.isGated() ? shape.m / 2 : shape.m, shape.n, false,
                operand == Operand::C ? shape.c : shape.d, type.output);
}

Shape denseShape(const ProblemType& type, int64_t m, int64_t n, int64_t batch, int64_t k) {
  const Shape sizes{m, n, batch, k};
  const auto dense = [&](Operand operand) {
    MatrixLayout layout = layoutOf(operand, type, sizes);
    layout.strides.ld = layout.rows;
    return Strides{1, layout.rows, layout.denseBatchStride()};
  };
  return {
      m, n, batch, k, dense(Operand::A), dense(Operand::B), dense(Operand::C), dense(Operand::D)};
}

ScaleLayout scaleLayoutOf(Operand operand, const ProblemType& type, const Shape& shape) {
  // A word holds four one-byte scales, and cuBLASLt also pads to a multiple of four.
  constexpr int64_t kFour = 4;
  const InputOperand& input = operand == Operand::A ? type.a : type.b;
  const BlockScaling& blocks = input.blocks;
  const MatrixLayout matrix = layoutOf(operand, type, shape);
  ScaleLayout layout{.rows = ceilDiv(operand == Operand::A ? shape.m : shape.n, blocks.rows()),
                     .depth = ceilDiv(shape.k, blocks.depth()),
                     .batches = matrix.batches};
  BlockScales& strides = layout.strides;
  if (isPacked(input.stored)) {
    const int64_t alongK = bytesOf(blocks.type) == 1 ? kFour : 1;
    strides.rowStride = blocks.zeroPoint != ZeroPoint::None ? 2 : alongK;
    strides.depthStride = strides.rowStride * matrix.columns;
    layout.elements = strides.depthStride * ceilDiv(matrix.rows, blocks.depth() * alongK);
  } else if (blocks.rows() == 1) {
    strides = {.rowStride = 1, .depthStride = layout.rows};
    layout.elements = layout.rows * layout.depth;
  } else {
    strides = {.rowStride = roundUp(layout.depth, kFour), .depthStride = 1};
    layout.elements = layout.rows * strides.rowStride;
  }
  strides.batchStride = matrix.isDivided ? 0 : layout.elements;
  return layout;
}

Shape typicalBatchOf(const ProblemType& type, const Shape& shape) {
  Shape typical = shape;
  int64_t* const side = type.grouping == Grouping::RaggedM   ? &typical.m
                        : type.grouping == Grouping::RaggedN ? &typical.n
                        : type.grouping == Grouping::RaggedK ? &typical.k
                                                             : nullptr;
  if (side == nullptr || *side == 0 || shape.batch == 0) return shape;
  // Empty groups are left out, except in ragged K, where even an empty group has a D to write.
  if (side != &typical.k) {
    const auto groups = static_cast<double>(shape.batch);
    const double emptyShare = std::pow(1 - 1 / groups, static_cast<double>(*side));
    typical.batch = std::max<int64_t>(std::llround(groups * (1 - emptyShare)), 1);
  }
  *side = ceilDiv(*side, typical.batch);
  return typical;
}

double bytesTouched(Operand operand, const ProblemType& type, const Shape& shape) {
  const MatrixLayout layout = layoutOf(operand, type, shape);
  const auto real = [](int64_t number) { return static_cast<double>(number); };
  double bytes = real(layout.rows) * real(layout.columns) * layout.elementBits / 8;
  const BlockScaling& blocks = (operand == Operand::A ? type.a : type.b).blocks;
  if (operand <= Operand::B && blocks.exists()) {
    bytes += real(layout.rows) * real(layout.columns) / real(blocks.rows()) /
             real(std::clamp<int64_t>(shape.k, 1, blocks.depth())) * bytesOf(blocks.type) *
             (blocks.zeroPoint == ZeroPoint::None ? 1 : 2);
  }
  return bytes * real(layout.isDivided ? layout.batches : typicalBatchOf(type, shape).batch);
}

double flopsOf(const ProblemType& type, const Shape& shape) {
  const bool ragged = type.isGrouped() && type.grouping != Grouping::Masked;
  return flopsOf(
      Shape{shape.m, shape.n, ragged ? std::min<int64_t>(shape.batch, 1) : shape.batch, shape.k});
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
