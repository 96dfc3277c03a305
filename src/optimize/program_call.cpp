#include "optimize/program_call.h"

#include "base/rounding.h"
#include "formats/logs/config_text.h"
#include "gemm/activation.h"
#include "measure/buffers.h"
#include "measure/operands.h"
#include "runtime/shim/call_kind.h"

namespace gemmtune {
namespace {

// A verdict knows alpha and beta only as 0, 1 or other. Other becomes -1, with which sums stay
// bounded however often the call is repeated.
Case subjectOf(const Translation& translation, const CallKind& kind) {
  const Call& call = translation.call;
  Case subject{typeFor(kind.problemKey), call.shape};
  Inputs& inputs = subject.inputs;
  inputs.alpha = kind.alphaIsOne ? 1 : -1;
  inputs.beta = kind.beta == BetaClass::Zero ? 0 : kind.beta == BetaClass::One ? 1 : -1;
  inputs.inPlace = kind.inPlace && kind.problemKey.readsC;
  inputs.activation = call.epilogue.activation;
  const std::array<const void*, 4> data{call.a, call.b, call.c, call.d};
  for (size_t operand = 0; operand < data.size() && !kind.problemKey.byPointers(); ++operand) {
    const auto offset = reinterpret_cast<uintptr_t>(data.at(operand)) % kGuardBytes;
    const DataType type = typeOf(static_cast<Operand>(operand), subject.type);
    if (!isPacked(type)) inputs.offsets.at(operand) = static_cast<int64_t>(offset) / bytesOf(type);
  }
  return subject;
}

// Guesses a call's microseconds from a roofline, with the rates of an H100's SM.
double guessOnGpu(const Case& subject, int units) {
  constexpr double kLaunchMicroseconds = 3;
  constexpr double kBytesPerMicrosecond = 2e4;
  const DataType multiplied = subject.type.a.multiplied;
  const bool isScalar = multiplied != DataType::TF32 && bytesOf(multiplied) >= 4;
  const double flopsPerMicrosecond = isScalar ? 4e5 : 1e7 / bytesOf(multiplied);
  // Only the bytes that are touched count, since a few tokens leave most experts' weights unread.
  double bytes = 0;
  for (const Operand operand : {Operand::A, Operand::B, Operand::D}) {
    bytes += bytesTouched(operand, subject.type, subject.shape);
  }
  return kLaunchMicroseconds +
         std::max(flopsOf(subject) / flopsPerMicrosecond, bytes / kBytesPerMicrosecond) /
             std::max(units, 1);
}

}  // namespace

std::optional<ProgramCall> programCallOf(const RecordedCall& recorded) {
  const CallSample& sample = recorded.sample;
  if (sample.call.struct_size == 0) return std::nullopt;
  const Translation translation = translate(sample.call);
  const CallKind kind = kindOf(translation, recorded.route());
  ProgramCall call{recorded, subjectOf(translation, kind),
                   verdictKeyOf(kind, sample.deviceName.data(), sample.units)};
  const auto count = static_cast<double>(recorded.count);
  call.microseconds = call.onGpu() ? guessOnGpu(call.subject, sample.units)
                                   : recorded.microseconds / std::max(count, 1.0);
  call.weight = count * call.microseconds;
  return call;
}

ProgramCall reshaped(const ProgramCall& call, const Shape& shape) {
  ProgramCall other = call;
  other.subject.shape = shape;
  other.microseconds *= flopsOf(shape) / flopsOf(call.subject.shape);
  other.weight = 0;
  other.recorded.count = 0;
  other.recorded.microseconds = 0;
  other.recorded.sample.hasAlgorithm = false;

  gemmtune_call& given = other.recorded.sample.call;
  const bool rowMajor = given.order == GEMMTUNE_ROW_MAJOR;
  given.m = rowMajor ? shape.n : shape.m;
  given.n = rowMajor ? shape.m : shape.n;
  given.k = shape.k;
  given.batch = shape.batch;
  for (const auto& [matrix, strides] : {std::pair{&given.a, rowMajor ? shape.b : shape.a},
                                        {&given.b, rowMajor ? shape.a : shape.b},
                                        {&given.c, shape.c},
                                        {&given.d, shape.d}}) {
    matrix->ld = strides.ld;
    matrix->batch_stride = strides.batch;
  }
  for (const auto& [scales, rows] :
       {std::pair{&given.block_scales_a, given.m}, {&given.block_scales_b, given.n}}) {
    if (scales->block_rows > 0) scales->rows = ceilDiv(rows, scales->block_rows);
  }
  return other;
}

std::string describeTypeOf(const Case& subject) {
  return logs::describe(logs::Kind{
      subject.type, kActivationNames.at(static_cast<size_t>(subject.inputs.activation))});
}

}  // namespace gemmtune
