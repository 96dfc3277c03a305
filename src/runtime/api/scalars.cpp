#include "runtime/api/scalars.h"

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "gemm/activation.h"
#include "runtime/api/refusal.h"

namespace gemmtune {
namespace {

struct ScalarFormat {
  double largest, leastNormal, epsilon;
};

constexpr ScalarFormat kFp32Scalars{FLT_MAX, FLT_MIN, FLT_EPSILON};
constexpr ScalarFormat kFp16Scalars{65504, 0x1p-14, 0x1p-10};
constexpr ScalarFormat kBf16Scalars{0x1.FEp127, FLT_MIN, 0x1p-7};

// No conversion is tried, since the caller's floating-point mode would have a say in it.
bool onlyRounds(double value, const ScalarFormat& format) {
  if (!std::isfinite(value)) return true;
  const double magnitude = std::abs(value);
  if (magnitude >= format.leastNormal) {
    return magnitude <= format.largest * (1 + format.epsilon / 8);
  }
  const double steps = magnitude / (format.leastNormal * format.epsilon);
  return std::abs(steps - std::round(steps)) <= steps * format.epsilon;
}

void checkScalar(double value, DataType compute, const char* field) {
  if (value == 0 || value == 1) return;
  if (isInteger(compute)) {
    if (std::trunc(value) == value && value >= INT32_MIN && value <= INT32_MAX) return;
    throw Refusal(
        GEMMTUNE_INVALID_ARGUMENT,
        "{} is {}, but the compute type is {}, so it must be a whole number from {} to {}", field,
        value, nameOf(compute), INT32_MIN, INT32_MAX);
  }
  const ScalarFormat& format = compute == DataType::F16    ? kFp16Scalars
                               : compute == DataType::BF16 ? kBf16Scalars
                                                           : kFp32Scalars;
  if (onlyRounds(value, format)) return;
  throw Refusal(GEMMTUNE_INVALID_ARGUMENT,
                "{} is {}, but the compute type is {}, whose magnitudes are from {:g} to {:g}",
                field, value, nameOf(compute), format.leastNormal, format.largest);
}

}  // namespace

void checkScalars(const Call& call, DataType compute) {
  if (compute == DataType::F64 || compute == DataType::ComplexF64) return;
  checkScalar(call.alpha, compute, "alpha");
  checkScalar(call.beta, compute, "beta");
  checkScalar(call.alphaImaginary, compute, "alpha_imaginary");
  checkScalar(call.betaImaginary, compute, "beta_imaginary");

  using enum ActivationArguments;
  const CallEpilogue& epilogue = call.epilogue;
  const auto arguments = kActivations.at(static_cast<size_t>(epilogue.activation)).arguments;
  const auto checkArgument = [&](double value, const char* field) {
    // Results are within fp32, so a bound beyond it, such as DBL_MAX, is as good as an infinite
    // one.
    if (arguments == Bounds && std::abs(value) > FLT_MAX && !isInteger(compute)) return;
    checkScalar(value, compute, field);
  };
  if (arguments != None) checkArgument(epilogue.activationP, "activation_p");
  if (arguments == PAndQ || arguments == Bounds)
    checkArgument(epilogue.activationQ, "activation_q");
}

}  // namespace gemmtune
