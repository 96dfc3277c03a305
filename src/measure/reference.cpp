#include "measure/reference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <utility>
#include <vector>

#include "base/rounding.h"
#include "measure/routing.h"
#include "measure/tolerance.h"

namespace gemmtune {
namespace {

constexpr int64_t kBytes = sizeof(double);

// These limits count doubles. A CPU's blocks suit its caches, and a GPU's are large enough to fill
// it.
struct Limits {
  int64_t rows, columns, panels, sums;
};

constexpr Limits kCpuLimits{768, 1536, 1 << 19, 1 << 20};
constexpr Limits kGpuLimits{4096, 4096, 1 << 24, 1 << 24};

// The real product that the reference works out, or a block of it.
struct Extents {
  int64_t rows, columns, depth, batches;
};

Extents extentsOf(const Case& subject) {
  const Shape& shape = subject.shape;
  return {shape.m, shape.n * formatOf(subject.type.output).parts,
          readsAB(subject.inputs) ? shape.k * formatOf(subject.type.a.stored).parts : 0,
          subject.type.isGrouped() ? 1 : shape.batch};
}

// A part of the real product: all of it, a group, or what lies in no group.
struct Piece {
  IndexRange rows, columns, depth, batches;
  bool pastEnds = false;
};

std::vector<Piece> piecesOf(const Extents& whole, const Operands& operands) {
  const Case& subject = operands.subject();
  const Piece all{{0, whole.rows}, {0, whole.columns}, {0, whole.depth}, {0, whole.batches}};
  if (!subject.type.isGrouped()) return {all};
  const Grouping grouping = subject.type.grouping;
  const Shape& shape = subject.shape;
  const auto [side, given] = grouping == Grouping::RaggedM   ? std::pair{&Piece::rows, shape.m}
                             : grouping == Grouping::RaggedK ? std::pair{&Piece::depth, shape.k}
                                                             : std::pair{&Piece::columns, shape.n};
  const int64_t length = (all.*side).count;
  const int64_t parts = length / std::max<int64_t>(given, 1);
  std::vector<Piece> pieces;
  Piece piece = all;
  for (const auto [first, count] : rangesOf(operands.groups(), subject)) {
    piece.*side = {first * parts, count * parts};
    pieces.push_back(piece);
    const bool isLast = piece.batches.first == shape.batch - 1;
    if (grouping == Grouping::Masked || (isLast && grouping != Grouping::RaggedK)) {
      Piece& rest = pieces.emplace_back(piece);
      rest.*side = {(first + count) * parts, length - (first + count) * parts};
      rest.pastEnds = true;
    }
    ++piece.batches.first;
  }
  return pieces;
}

// Its rows, columns and depth are padded as the panels are.
Extents blockOf(const Extents& whole, const ReferenceTiling& tiling, const Limits& limits) {
  const int64_t rows = roundUp(std::min(whole.rows, limits.rows), tiling.rows);
  const int64_t columns = roundUp(std::min(whole.columns, limits.columns), tiling.columns);
  const int64_t depth =
      roundUp(std::clamp<int64_t>(whole.depth, 1, limits.panels / (rows + columns)), kDepthStep);
  const int64_t batches =
      std::min(limits.panels / ((rows + columns) * depth), limits.sums / (rows * columns));
  return {rows, columns, depth, std::clamp<int64_t>(batches, 1, whole.batches)};
}

std::vector<IndexRange> rangesOf(IndexRange whole, int64_t most) {
  std::vector<IndexRange> ranges;
  for (int64_t done = 0; done < whole.count; done += most) {
    ranges.push_back({whole.first + done, std::min<int64_t>(most, whole.count - done)});
  }
  return ranges;
}

int64_t upperHalfOf(const Case& subject) {
  return subject.type.epilogue.gate == GateLayout::Halves ? subject.shape.m / 2 : 0;
}

DecodeArguments decodingOf(Buffer factor, const Operands& operands) {
  const ProblemType& type = operands.subject().type;
  const bool isB = factor == Buffer::B;
  const InputOperand& input = isB ? type.b : type.a;
  return {.matrix = isB ? transposed(operands.view(factor)) : operands.view(factor),
          .isB = isB,
          .conjugate = isComplex(input.stored) && input.conjugated,
          .converted = isConverted(input.stored, input.multiplied),
          .scale = input.isScaledFirst()
                       ? scalarScaleOf(isB ? Buffer::ScaleB : Buffer::ScaleA, type)
                       : 1,
          .multiplied = formatOf(input.multiplied),
          .rounding = {type.isRoundedAtRandom(input), isB ? 1 : 0,
                       roundingSeedOf(operands.subject().inputs)},
          .scales = {operands.view(isB ? Buffer::BlockScalesB : Buffer::BlockScalesA),
                     input.blocks.log2Rows, input.blocks.log2Depth, input.blocks.zeroPoint,
                     isPacked(input.stored) ? operands.view(factor).rows : 0},
          .upperHalf = isB ? 0 : upperHalfOf(operands.subject())};
}

// `scaledFirst` is the part of the scales that is already in the sums.
JudgeArguments judgingOf(const Operands& operands, const Case& subject, double scaledFirst,
                         Backend backend) {
  using enum Buffer;
  const ProblemType& type = subject.type;
  const Inputs& inputs = subject.inputs;
  const double scaleAB = scalarScaleOf(ScaleA, type) * scalarScaleOf(ScaleB, type) / scaledFirst;
  const double scaleC = scalarScaleOf(ScaleC, type);
  const Tolerance tolerance = toleranceOf(subject, backend);
  JudgeArguments judging{
      .alpha = {inputs.alpha * scaleAB, inputs.alphaImaginary * scaleAB},
      .beta = {inputs.beta * scaleC, inputs.betaImaginary * scaleC},
      .scaleD = scalarScaleOf(ScaleD, type),
      .activation = type.epilogue.activation ? inputs.activation : Activation::None,
      .p = inputs.activationP,
      .q = inputs.activationQ,
      .isGated = type.isGated(),
      .gate = inputs.gate,
      .upperHalf = upperHalfOf(subject),
      .startsAsC = inputs.inPlace && readsC(inputs),
      .hasAmax = type.epilogue.amax,
      .isGradient = type.epilogue.gradient,
      .sumsColumns = operands.view(Bias).columnStride != 0,
      .rounding = {type.epilogue.stochasticRounding && isEightBitFloat(type.output), 2,
                   roundingSeedOf(inputs)},
      .arithmetic = formatOf(arithmeticOf(type)),
      .sumTolerance = tolerance.ofSum * std::abs(scaledFirst),
      .addendTolerance = tolerance.ofAddends};
  std::array<MatrixView, static_cast<size_t>(ScaleC) - static_cast<size_t>(C)> views{};
  for (size_t index = 0; index < views.size(); ++index) {
    const auto buffer = static_cast<Buffer>(static_cast<size_t>(C) + index);
    // The scalar scales are in alpha already.
    if (scalarScaleOf(buffer, type) == 1) views[index] = operands.view(buffer);
  }
  static_assert(offsetof(JudgeArguments, alpha) - offsetof(JudgeArguments, c) == sizeof views);
  std::memcpy(reinterpret_cast<char*>(&judging) + offsetof(JudgeArguments, c), views.data(),
              sizeof views);
  if (type.epilogue.gradient) judging.bias = {};
  return judging;
}

}  // namespace

Finding Reference::judge(const Operands& operands, LineSums* lineSums) {
  const Case& subject = operands.subject();
  const Backend backend = device_.info().target.backend;
  const Extents whole = extentsOf(subject);
  const Extents block =
      blockOf(whole, probes_.tiling(), backend == Backend::Cpu ? kCpuLimits : kGpuLimits);
  const int64_t steps = block.depth * block.batches;
  scratch_.reserve(
      ((block.rows + block.columns) * steps + block.rows * block.columns * block.batches) * kBytes);

  DecodeArguments a = decodingOf(Buffer::A, operands);
  DecodeArguments b = decodingOf(Buffer::B, operands);
  a.panel = reinterpret_cast<double*>(scratch_.data());
  b.panel = a.panel + block.rows * steps;
  double* const sums = b.panel + block.columns * steps;
  JudgeArguments judging = judgingOf(operands, subject, a.scale * b.scale, backend);
  judging.sums = sums;
  judging.lineSums = lineSums;
  judging.finding = probes_.newFinding();

  const auto sumOver = [&](IndexRange allDepth) {
    device_.setBytes(sums, 0, a.rows.count * b.rows.count * a.batches.count * kBytes);
    for (const IndexRange depth : rangesOf(allDepth, block.depth)) {
      a.depth = b.depth = depth;
      probes_.decode(a);
      probes_.decode(b);
      probes_.multiply(
          {a.panel, b.panel, a.rows.count, b.rows.count, depth.count, a.batches.count, sums});
    }
  };
  for (const Piece& piece : piecesOf(whole, operands)) {
    judging.pastEnds = piece.pastEnds;
    for (const IndexRange batches : rangesOf(piece.batches, block.batches)) {
      judging.batches = a.batches = b.batches = batches;
      for (const IndexRange columns : rangesOf(piece.columns, block.columns)) {
        judging.columns = b.rows = columns;
        for (const IndexRange rows : rangesOf(piece.rows, block.rows)) {
          judging.rows = a.rows = rows;
          if (!piece.pastEnds) sumOver(piece.depth);
          probes_.judge(judging);
        }
      }
    }
  }
  return probes_.readFinding();
}

}  // namespace gemmtune
