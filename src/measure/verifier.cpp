#include "measure/verifier.h"

#include <fmt/core.h>

#include <cmath>
#include <random>
#include <vector>

namespace gemmtune {
namespace {

// Above this, a check costs as much as reading the operands instead of multiplying them.
constexpr double kMostFlopsComparedByElement = 1 << 25;
constexpr int kLargestWeight = 4096;
// Sums of random products of these stay far below 2^24, where fp32 would round, for any K.
constexpr double kLargestInteger = 3;
constexpr double kUnitRoundoff = 0x1p-24;

// For inputs uniform in (-1, 1), the rounding error of a K-term sum has a standard deviation of
// about 0.1 K units. This is 40 of those.
double toleranceOf(const Case& subject) {
  const Inputs& inputs = subject.inputs;
  if (inputs.c.fill == Fill::Integers) return 0;
  const auto k = static_cast<double>(subject.shape.k);
  return 4 * kUnitRoundoff * ((k + 16) * std::abs(inputs.alpha) + std::abs(inputs.beta));
}

}  // namespace

Case withCheckInputs(Case subject, CheckInputs kind) {
  Inputs& inputs = subject.inputs;
  for (double* scalar : {&inputs.alpha, &inputs.beta}) {
    if (*scalar != 0 && std::abs(*scalar) != 1 && std::abs(*scalar) != 2) *scalar = 2;
  }
  const Content content =
      kind == CheckInputs::Integers ? Content{Fill::Integers, kLargestInteger} : Content{};
  inputs.a = inputs.b = inputs.alpha == 0 ? Content{Fill::Constant, NAN} : content;
  inputs.c = content;
  return subject;
}

std::optional<std::string> Verifier::findFault(const Operands& operands, const Case& subject) {
  const CompareArguments product{.a = operands.view(Operand::A),
                                 .b = operands.view(Operand::B),
                                 .c = operands.view(Operand::C),
                                 .d = operands.view(Operand::D),
                                 .alpha = subject.inputs.alpha,
                                 .beta = subject.inputs.beta,
                                 .tolerance = toleranceOf(subject)};
  const bool small = flopsOf(subject.shape) <= kMostFlopsComparedByElement || product.alpha == 0;
  if (auto fault = small ? compareElements(product) : compareChecksums(product)) return fault;
  if (operands.wroteOutsideD()) return "it wrote outside the elements of D";
  return std::nullopt;
}

std::optional<std::string> Verifier::compareElements(const CompareArguments& product) const {
  const auto finding = probes_.compare(product);
  if (!finding) return std::nullopt;
  return fmt::format("D[{}, {}] of batch {} is {:.9g}, not {:.9g}", finding->row, finding->column,
                     finding->batch, finding->found, finding->expected);
}

// Freivalds's check: for random weights w, w D = alpha (w A) B + beta w C. With integers it is
// exact, and a wrong column passes with a chance of 1 in 8,192 at most.
std::optional<std::string> Verifier::compareChecksums(const CompareArguments& product) {
  const MatrixView& d = product.d;
  std::mt19937_64 random(d.rows);
  std::vector<double> weights(d.rows);
  double squares = 0;
  for (double& weight : weights) {
    weight = static_cast<double>(1 + random() % kLargestWeight) * (random() % 2 == 0 ? 1 : -1);
    squares += weight * weight;
  }

  const int64_t depth = product.a.columns;
  const int64_t columns = d.columns * d.batches;
  constexpr int64_t kBytes = sizeof(double);
  scratch_.reserve((d.rows + depth * d.batches + columns) * kBytes);
  auto* const onRows = reinterpret_cast<double*>(scratch_.data());
  double* const onDepth = onRows + d.rows;
  double* const sums = onDepth + depth * d.batches;
  device_.write(onRows, weights.data(), d.rows * kBytes);
  const auto weighed = [&](const MatrixView& matrix, const double* by, int64_t perBatch) {
    std::vector<double> result(columns);
    probes_.weigh({matrix, by, perBatch, sums});
    device_.read(result.data(), sums, columns * kBytes);
    return result;
  };

  probes_.weigh({product.a, onRows, 0, onDepth});
  const std::vector<double> ofProduct = weighed(product.b, onDepth, depth);
  const std::vector<double> ofC =
      product.beta != 0 ? weighed(product.c, onRows, 0) : std::vector<double>(columns);
  const std::vector<double> ofD = weighed(d, onRows, 0);
  for (int64_t column = 0; column < columns; ++column) {
    const double expected = product.alpha * ofProduct[column] + product.beta * ofC[column];
    if (!(std::abs(ofD[column] - expected) <= product.tolerance * std::sqrt(squares))) {
      return fmt::format("the checksum of column {} of batch {} is {:.12g}, not {:.12g}",
                         column % d.columns, column / d.columns, ofD[column], expected);
    }
  }
  return std::nullopt;
}

}  // namespace gemmtune
