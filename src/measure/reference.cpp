#include "measure/reference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <vector>

#include "base/rounding.h"
#include "measure/tolerance.h"

namespace gemmtune {
namespace {

constexpr int64_t kBytes = sizeof(double);

// In doubles. A CPU's blocks suit its caches, and a GPU's fill it.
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
          shape.batch};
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

std::vector<Stretch> stretchesOf(int64_t length, int64_t most) {
  std::vector<Stretch> stretches;
  for (int64_t first = 0; first < length; first += most) {
    stretches.push_back({first, std::min(most, length - first)});
  }
  return stretches;
}

DecodeArguments decodingOf(Buffer factor, const Operands& operands, const ProblemType& type) {
  const bool isB = factor == Buffer::B;
  const InputOperand& input = isB ? type.b : type.a;
  return {.matrix = isB ? transposed(operands.view(factor)) : operands.view(factor),
          .isB = isB,
          .conjugate = isComplex(input.stored) && input.conjugated,
          .converted = isConverted(input.stored, input.multiplied),
          .scale = input.isScaledFirst()
                       ? scalarScaleOf(isB ? Buffer::ScaleB : Buffer::ScaleA, type)
                       : 1,
          .multiplied = formatOf(input.multiplied)};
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
      .hasAmax = type.epilogue.amax,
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
  return judging;
}

}  // namespace

Finding Reference::judge(const Operands& operands, const Case& subject) {
  const Backend backend = device_.info().target.backend;
  const Extents whole = extentsOf(subject);
  const Extents block =
      blockOf(whole, probes_.tiling(), backend == Backend::Cpu ? kCpuLimits : kGpuLimits);
  const int64_t steps = block.depth * block.batches;
  scratch_.reserve(
      ((block.rows + block.columns) * steps + block.rows * block.columns * block.batches) * kBytes);

  DecodeArguments a = decodingOf(Buffer::A, operands, subject.type);
  DecodeArguments b = decodingOf(Buffer::B, operands, subject.type);
  a.panel = reinterpret_cast<double*>(scratch_.data());
  b.panel = a.panel + block.rows * steps;
  double* const sums = b.panel + block.columns * steps;
  JudgeArguments judging = judgingOf(operands, subject, a.scale * b.scale, backend);
  judging.sums = sums;
  judging.finding = probes_.newFinding();

  for (const Stretch batches : stretchesOf(whole.batches, block.batches)) {
    judging.batches = a.batches = b.batches = batches;
    for (const Stretch columns : stretchesOf(whole.columns, block.columns)) {
      judging.columns = b.rows = columns;
      for (const Stretch rows : stretchesOf(whole.rows, block.rows)) {
        judging.rows = a.rows = rows;
        device_.setBytes(sums, 0, rows.count * columns.count * batches.count * kBytes);
        for (const Stretch depth : stretchesOf(whole.depth, block.depth)) {
          a.depth = b.depth = depth;
          probes_.decode(a);
          probes_.decode(b);
          probes_.multiply(
              {a.panel, b.panel, rows.count, columns.count, depth.count, batches.count, sums});
        }
        probes_.judge(judging);
      }
    }
  }
  return probes_.readFinding();
}

}  // namespace gemmtune
