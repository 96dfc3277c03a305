#include "measure/bias_gradient_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gemmtune {
namespace {

int64_t lineCountOf(const Operands& operands) {
  const MatrixView bias = operands.view(Buffer::Bias);
  return bias.rows * bias.columns * bias.batches;
}

// Returns how many elements are summed into each value of the gradient.
int64_t lineLengthOf(const Operands& operands) {
  const auto& [type, shape, inputs] = operands.subject();
  if (type.epilogue.biasSource != BiasSource::D) return readsAB(inputs) ? shape.k : 0;
  return operands.view(Buffer::Bias).columnStride != 0 ? shape.m : shape.n;
}

double nearestIn(const NumberFormat& format, double value) {
  const int power = std::max(std::ilogb(value), 1 - format.bias) - format.mantissaBits;
  const double nearest = std::ldexp(std::nearbyint(std::ldexp(value, -power)), power);
  if (std::abs(nearest) <= format.largest) return nearest;
  return std::copysign(format.saturates ? format.largest : INFINITY, value);
}

}  // namespace

LineSums* BiasGradientCheck::startSumsOfD(const Operands& operands) {
  const ProblemType& type = operands.subject().type;
  if (!type.hasBiasGradient() || type.epilogue.biasSource != BiasSource::D) return nullptr;
  const int64_t bytes = lineCountOf(operands) * int64_t{sizeof(LineSums)};
  sumsOfD_.reserve(bytes);
  device_.setBytes(sumsOfD_.data(), 0, bytes);
  return reinterpret_cast<LineSums*>(sumsOfD_.data());
}

std::vector<double> BiasGradientCheck::sumsOfColumns(const MatrixView& matrix) {
  constexpr int64_t kBytes = sizeof(double);
  const std::vector<double> ones(matrix.rows, 1);
  std::vector<double> sums(matrix.columns * matrix.batches);
  scratch_.reserve((matrix.rows + std::ssize(sums)) * kBytes);
  auto* const weights = reinterpret_cast<double*>(scratch_.data());
  device_.write(weights, ones.data(), matrix.rows * kBytes);
  probes_.weigh({matrix, weights, 0, weights + matrix.rows});
  device_.read(sums.data(), weights + matrix.rows, std::ssize(sums) * kBytes);
  return sums;
}

std::vector<LineSums> BiasGradientCheck::expectedSums(const Operands& operands) {
  const auto& [type, shape, inputs] = operands.subject();
  const BiasSource source = type.epilogue.biasSource;
  std::vector<LineSums> lines(lineCountOf(operands));
  if (source == BiasSource::D) {
    device_.read(lines.data(), sumsOfD_.data(), std::ssize(lines) * int64_t{sizeof(LineSums)});
  } else if (lineLengthOf(operands) > 0) {
    const bool ofA = source == BiasSource::A;
    const MatrixView matrix = ofA ? transposed(operands.view(Buffer::A)) : operands.view(Buffer::B);
    // Random floats have magnitudes of at most 1.
    const double squares =
        isInteger(ofA ? type.a.stored : type.b.stored) ? 0 : static_cast<double>(shape.k);
    std::ranges::transform(sumsOfColumns(matrix), lines.begin(),
                           [&](double sum) { return LineSums{sum, sum, squares}; });
  }
  return lines;
}

std::optional<std::string> BiasGradientCheck::findFault(const Operands& operands) {
  const auto& [type, shape, inputs] = operands.subject();
  if (!type.hasBiasGradient()) return std::nullopt;
  const std::vector<LineSums> lines = expectedSums(operands);
  const MatrixView bias = operands.view(Buffer::Bias);
  const std::vector<double> found = sumsOfColumns(bias.columnStride != 0 ? bias : transposed(bias));

  // Each addition rounds a partial sum, which strays from 0 by the whole and a random walk. Those
  // errors are a random walk too, and this is several of its standard deviations.
  const bool isExact = inputs.a.fill == Fill::Integers && type.epilogue.biasSource != BiasSource::D;
  const double roundoff =
      isExact ? 0 : std::ldexp(1.0, -1 - formatOf(arithmeticOf(type)).mantissaBits);
  const double relative =
      4 * roundoff * std::sqrt(static_cast<double>(lineLengthOf(operands)) + 16);
  for (size_t line = 0; line < lines.size(); ++line) {
    const LineSums& sums = lines[line];
    const double slack =
        relative * (std::max(-sums.least, sums.most) + 4 * std::sqrt(sums.squares));
    const double least = nearestIn(bias.format, sums.least - slack);
    const double most = nearestIn(bias.format, sums.most + slack);
    if (least <= found[line] && found[line] <= most) continue;
    const size_t perBatch = lines.size() / shape.batch;
    return fmt::format(
        "the bias's gradient [{}] of batch {} is {:.10g}, not from {:.10g} to {:.10g}",
        line % perBatch, line / perBatch, found[line], least, most);
  }
  return std::nullopt;
}

}  // namespace gemmtune
