#include "measure/verifier.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <random>
#include <vector>

#include "gemm/features.h"
#include "measure/tolerance.h"

namespace gemmtune {
namespace {

// Above this, a check costs as much as reading the operands instead of multiplying them.
constexpr double kMostFlopsComparedByElement = 1 << 25;
constexpr int kLargestWeight = 4096;
// Sums of random products of these stay far below 2^24, where fp32 would round, for any K.
constexpr double kLargestInteger = 3;
// Sums of random products of these seldom saturate 8 bits.
constexpr double kLargestIntegerForBytes = 1;

// Returns whether D is a linear function of A and B as stored, up to errors that a checksum can
// bound.
bool suitsChecksums(const ProblemType& type) {
  const auto isUsedAsStored = [](DataType stored, DataType multiplied) {
    return formatOf(stored).parts == 1 && !isConverted(stored, multiplied);
  };
  return !type.hasEpilogue() && isDense(type) && bytesOf(type.output) >= 4 &&
         type.compute == type.output && isUsedAsStored(type.a.stored, type.a.multiplied) &&
         isUsedAsStored(type.b.stored, type.b.multiplied);
}

void makeExact(double& real, double& imaginary, double imaginaryPart) {
  if (real != 0 && std::abs(real) != 1 && std::abs(real) != 2) real = 2;
  imaginary = real != 0 || imaginary != 0 ? imaginaryPart : 0;
}

std::string describeMiss(double found, double least, double most, DataType type) {
  const int digits = formatOf(type).bytes == 8 ? 17 : 10;
  if (least == most) return fmt::format("{:.{}g}, not {:.{}g}", found, digits, least, digits);
  return fmt::format("{:.{}g}, not from {:.{}g} to {:.{}g}", found, digits, least, digits, most,
                     digits);
}

template <typename Number>
double readOne(Device& device, const void* memory) {
  Number number{};
  device.read(&number, memory, sizeof number);
  return number;
}

double readAmax(Device& device, const void* amax, DataType type) {
  if (type == DataType::I32) return readOne<int32_t>(device, amax);
  return type == DataType::F64 ? readOne<double>(device, amax) : readOne<float>(device, amax);
}

}  // namespace

Case withCheckInputs(Case subject, CheckInputs kind) {
  Inputs& inputs = subject.inputs;
  const ProblemType& type = subject.type;
  const bool complex = isComplex(type.compute);
  makeExact(inputs.alpha, inputs.alphaImaginary, complex ? -1 : 0);
  makeExact(inputs.beta, inputs.betaImaginary, complex ? 2 : 0);
  Content content;
  if (kind == CheckInputs::Integers) {
    content = {Fill::Integers,
               bytesOf(type.output) > 1 ? kLargestInteger : kLargestIntegerForBytes};
    // Most activations would hide a wrong sum in many elements. The check with random inputs covers
    // them.
    inputs.activation = Activation::None;
    inputs.gate = GateFunction::SwiGlu;
  }
  if (type.isGrouped() && inputs.lengths == GroupLengths::InTurn) {
    inputs.lengths = kind == CheckInputs::Integers ? GroupLengths::Even : GroupLengths::Skewed;
  }
  if (type.isGated()) {
    inputs.activationP = 1.75;
    inputs.activationQ = 3;
  }
  inputs.a = inputs.b = readsAB(inputs) ? content : Content{Fill::Constant, NAN};
  inputs.c = content;
  if (type.epilogue.activation) {
    // These are exact in every type. They differ, or clamping would give a constant.
    inputs.activationP = -2;
    inputs.activationQ = 3;
  }
  return subject;
}

std::optional<std::string> Verifier::findFault(const Operands& operands, const Case& subject) {
  const bool byChecksums = flopsOf(subject.shape) > kMostFlopsComparedByElement &&
                           readsAB(subject.inputs) && suitsChecksums(subject.type);
  auto fault =
      byChecksums ? compareChecksums(operands, subject) : compareElements(operands, subject);
  if (fault) return fault;
  if (operands.wroteOutside(Buffer::D)) return "it wrote outside the elements of D";
  for (const EpilogueOperand& operand : kEpilogueOperands) {
    if (roleOf(operand, subject.type) != EpilogueOperand::Role::Result ||
        !operands.wroteOutside(operand.buffer))
      continue;
    return fmt::format("it wrote {} {}",
                       isMatrix(operand.buffer) ? "outside the elements of" : "beside",
                       operand.name);
  }
  return std::nullopt;
}

std::optional<std::string> Verifier::compareElements(const Operands& operands,
                                                     const Case& subject) {
  const Shape& shape = subject.shape;
  if (shape.m == 0 || shape.n == 0 || shape.batch == 0) return std::nullopt;
  const ProblemType& type = subject.type;
  const Finding finding = reference_.judge(operands, biasGradient_.startSumsOfD(operands));
  if (finding.pastEnds) {
    return fmt::format(
        "it wrote {}[{}, {}]{}, which is in no group", finding.inE ? 'E' : 'D', finding.row,
        finding.column,
        type.grouping == Grouping::Masked ? fmt::format(" of batch {}", finding.batch) : "");
  }
  if (finding.count != 0) {
    const char* const part = finding.part == 0 ? "the real part of " : "the imaginary part of ";
    return fmt::format("{}{}[{}, {}] of {} {} is {}", isComplex(type.output) ? part : "",
                       finding.inE ? 'E' : 'D', finding.row, finding.column,
                       type.isGrouped() ? "group" : "batch", finding.batch,
                       describeMiss(finding.found, finding.least, finding.most, type.compute));
  }
  if (auto fault = biasGradient_.findFault(operands)) return fault;
  if (!type.epilogue.amax) return std::nullopt;
  const double amax = readAmax(device_, operands.view(Buffer::Amax).data, type.compute);
  const auto least = std::bit_cast<double>(finding.leastAmax);
  const auto most = std::bit_cast<double>(finding.mostAmax);
  if (least <= amax && amax <= most) return std::nullopt;
  return "amax is " + describeMiss(amax, least, most, type.compute);
}

// Freivalds's check: for random weights w, w D = alpha (w A) B + beta w C. With integers it is
// exact, and a wrong column passes with a chance of 1 in 8,192 at most.
std::optional<std::string> Verifier::compareChecksums(const Operands& operands,
                                                      const Case& subject) {
  const Inputs& inputs = subject.inputs;
  const MatrixView d = operands.view(Buffer::D);
  std::mt19937_64 random(d.rows);
  std::vector<double> weights(d.rows);
  double squares = 0;
  for (double& weight : weights) {
    weight = static_cast<double>(1 + random() % kLargestWeight) * (random() % 2 == 0 ? 1 : -1);
    squares += weight * weight;
  }

  const int64_t depth = subject.shape.k;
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

  probes_.weigh({operands.view(Buffer::A), onRows, 0, onDepth});
  const std::vector<double> ofProduct = weighed(operands.view(Buffer::B), onDepth, depth);
  const std::vector<double> ofC = inputs.beta != 0 ? weighed(operands.view(Buffer::C), onRows, 0)
                                                   : std::vector<double>(columns);
  const std::vector<double> ofD = weighed(d, onRows, 0);
  const double tolerance =
      checksumToleranceOf(subject, device_.info().target.backend) * std::sqrt(squares);
  for (int64_t column = 0; column < columns; ++column) {
    const double expected = inputs.alpha * ofProduct[column] + inputs.beta * ofC[column];
    if (!(std::abs(ofD[column] - expected) <= tolerance)) {
      return fmt::format("the checksum of column {} of batch {} is {:.12g}, not {:.12g}",
                         column % d.columns, column / d.columns, ofD[column], expected);
    }
  }
  return std::nullopt;
}

}  // namespace gemmtune
