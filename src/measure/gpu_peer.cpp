#include "measure/gpu_peer.h"

#include <cmath>
#include <map>

#include "base/error.h"
#include "measure/buffers.h"
#include "measure/probes.h"

namespace gemmtune {
namespace {

// The value must be exactly representable in fp16.
int32_t bitsOfHalf(double value) {
  const double magnitude = std::abs(value);
  const int exponent = magnitude < 0x1p-14 ? -14 : std::ilogb(magnitude);
  const auto significand = static_cast<int32_t>(std::lrint(std::ldexp(magnitude, 10 - exponent)));
  return (std::signbit(value) ? 0x8000 : 0) + ((exponent + 14) << 10) + significand;
}

bool hasBlasLayout(const Case& subject) {
  const Shape& shape = subject.shape;
  for (const Strides& strides : {shape.a, shape.b, shape.c, shape.d}) {
    if (strides.element != 1) return false;
  }
  return flopsOf(shape) != 0 && !conjugatesAlone(subject.type);
}

}  // namespace

void requireSuccess(int status, const std::string& function) {
  if (status != 0) throw Error("{} failed with status {}", function, status);
}

bool hasVendorOperands(const Case& subject) {
  const ProblemType& type = subject.type;
  return hasBlasLayout(subject) && vendorNumberOf(type.a.stored) && vendorNumberOf(type.b.stored) &&
         vendorNumberOf(type.output) && vendorNumberOf(type.compute);
}

bool hasPlainOperands(const Case& subject) {
  const ProblemType& type = subject.type;
  return hasBlasLayout(subject) && type.grouping != Grouping::PointerBatch &&
         !isConverted(type.a.stored, type.a.multiplied) &&
         !isConverted(type.b.stored, type.b.multiplied) && bytesOf(type.output) > 1 &&
         arithmeticOf(type) == sumTypeOf(type);
}

Operand operandForC(const Case& subject) {
  return readsC(subject.inputs) && !subject.inputs.inPlace ? Operand::C : Operand::D;
}

std::optional<int> rocblasNumberOf(DataType type) {
  using enum DataType;
  static const std::map<DataType, int> kNumbers{{F16, 150},        {F32, 151}, {F64, 152},
                                                {ComplexF32, 154}, {I8, 160},  {I32, 162},
                                                {ComplexF64, 155}, {BF16, 168}};
  const auto found = kNumbers.find(storageOf(type));
  return found != kNumbers.end() ? std::optional(found->second) : std::nullopt;
}

int operationNumberOf(Backend backend, const ProblemType& type, Operand operand) {
  const auto& input = operand == Operand::A ? type.a : type.b;
  const int plain = backend == Backend::Cuda ? 0 : 111;
  if (!input.transposed) return plain;
  return plain + (input.conjugated && isComplex(type.compute) ? 2 : 1);
}

Scalar scalarOf(DataType type, double real, double imaginary) {
  if (type == DataType::F16) return {.integer = bitsOfHalf(real)};
  if (type == DataType::I32) return {.integer = static_cast<int32_t>(std::lrint(real))};
  if (formatOf(type).bytes == 8) return {.doubles = {real, imaginary}};
  return {.floats = {static_cast<float>(real), static_cast<float>(imaginary)}};
}

}  // namespace gemmtune
