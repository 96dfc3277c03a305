#include "measure/tolerance.h"

#include <cmath>

#include "measure/buffers.h"
#include "measure/probes.h"

namespace gemmtune {
namespace {

// Returns the largest magnitude in a random operand.
double rangeOf(DataType type) { return isInteger(type) ? 128 : 1; }

double rangeOf(const InputOperand& input) {
  // No 4-bit code is further than this from its zero point, and an offset adds at most one scale to
  // 8.
  constexpr double kWidestCode = 16;
  return (isPacked(input.stored) ? kWidestCode : rangeOf(input.stored)) *
         largestBlockScaleOf(input);
}

double roundoffOf(DataType type) {
  return isInteger(type) ? 0 : std::ldexp(1.0, -1 - formatOf(type).mantissaBits);
}

// Returns what matrix cores lose beyond rounding, for inputs in (-1, 1).
double matrixCoreErrorOf(const ProblemType& type, double k, Backend backend) {
  const DataType multiplied = type.a.multiplied;
  if (isInteger(multiplied) || multiplied == sumTypeOf(type) || multiplied == DataType::TF32x3) {
    return 0;
  }
  // Matrix cores truncate, so errors add up instead of cancelling: once per 8 of K, by up to 2^-23
  // of a running sum that stays within six standard deviations of sqrt(K) / 3.
  const double truncation = k / 8 * 0x1p-23 * 2 * std::sqrt(k);
  // Hopper keeps about 14 bits of 8-bit floats' sums within each 128 of K.
  const bool coarse =
      backend == Backend::Cuda && (multiplied == DataType::F8 || multiplied == DataType::BF8);
  return truncation + (coarse ? 2e-3 * std::sqrt(k) : 0);
}

}  // namespace

Tolerance toleranceOf(const Case& subject, Backend backend) {
  const ProblemType& type = subject.type;
  const Inputs& inputs = subject.inputs;
  if (inputs.c.fill == Fill::Integers) return {};
  const double k = static_cast<double>(subject.shape.k) * formatOf(type.a.stored).parts;
  const double roundoff = roundoffOf(arithmeticOf(type));
  // For inputs uniform in (-1, 1), the rounding error of a K-term sum has a standard deviation of
  // about 0.1 K units. This is 40 of those.
  double ofSum = 4 * roundoff * (k + 16);
  if (backend != Backend::Cpu) ofSum += matrixCoreErrorOf(type, k, backend);

  double addends = (std::abs(inputs.beta) + std::abs(inputs.betaImaginary)) *
                   std::abs(scalarScaleOf(Buffer::ScaleC, type)) * rangeOf(type.output);
  for (const EpilogueOperand& operand : kEpilogueOperands) {
    if (roleOf(operand, type) == EpilogueOperand::Role::Addend && type.has(*operand.op)) {
      addends += rangeOf(typeOf(operand, subject));
    }
  }
  return {ofSum * rangeOf(type.a) * rangeOf(type.b), 4 * roundoff * addends};
}

double checksumToleranceOf(const Case& subject, Backend backend) {
  const Tolerance tolerance = toleranceOf(subject, backend);
  if (tolerance.ofSum == 0) return 0;
  const double alpha = std::abs(subject.inputs.alpha);
  const auto m = static_cast<double>(subject.shape.m);
  const auto k = static_cast<double>(subject.shape.k);
  // The checksum's own sums, down M and along K, are as coarse as an fp64 kernel's.
  const double own = 8 * roundoffOf(DataType::F64) * (k + std::sqrt(m * k)) *
                     (alpha + std::abs(subject.inputs.beta));
  return tolerance.ofSum * alpha + tolerance.ofAddends + own;
}

}  // namespace gemmtune
