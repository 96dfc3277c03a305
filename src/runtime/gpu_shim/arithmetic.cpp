#include "runtime/gpu_shim/arithmetic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <tuple>
#include <utility>

#include "gemm/data_type.h"

namespace gemmtune {
namespace {

template <typename Number>
Number numberAt(const void* scalar, int index = 0) {
  Number number;
  std::memcpy(&number, static_cast<const char*>(scalar) + index * sizeof number, sizeof number);
  return number;
}

double valueOfHalf(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

// Returns the real and the imaginary part.
std::pair<double, double> valueOf(const void* scalar, gemmtune_type type) {
  switch (type) {
    case GEMMTUNE_F16:
      return {valueOfHalf(numberAt<uint16_t>(scalar)), 0};
    case GEMMTUNE_F64:
      return {numberAt<double>(scalar), 0};
    case GEMMTUNE_COMPLEX_F32:
      return {numberAt<float>(scalar), numberAt<float>(scalar, 1)};
    case GEMMTUNE_COMPLEX_F64:
      return {numberAt<double>(scalar), numberAt<double>(scalar, 1)};
    case GEMMTUNE_I32:
      return {numberAt<int32_t>(scalar), 0};
    default:
      return {numberAt<float>(scalar), 0};
  }
}

}  // namespace

gemmtune_type typeNumbered(int number) {
  for (const DataTypeTraits& row : dataTypes()) {
    if (row.vendorNumber == number) return GEMMTUNE_F32 + static_cast<gemmtune_type>(row.type);
  }
  return GEMMTUNE_DEFAULT_TYPE;
}

gemmtune_type scalarTypeOf(gemmtune_type a, gemmtune_type b, gemmtune_type d, Compute compute) {
  const auto provided = [](bool holds, gemmtune_type type) {
    return holds ? type : GEMMTUNE_DEFAULT_TYPE;
  };
  if (isEightBitFloat(a) && isEightBitFloat(b)) {
    const bool toFloat =
        d == GEMMTUNE_F32 || d == GEMMTUNE_F16 || d == GEMMTUNE_BF16 || isEightBitFloat(d);
    return provided(compute == Compute::F32 && toFloat, GEMMTUNE_F32);
  }
  if (a != b) return GEMMTUNE_DEFAULT_TYPE;
  const bool single = compute == Compute::F32 || compute == Compute::Tf32;
  switch (a) {
    case GEMMTUNE_F16:
      if (compute == Compute::F16) return provided(d == a, a);
      [[fallthrough]];
    case GEMMTUNE_BF16:
      return provided(single && (d == a || d == GEMMTUNE_F32), GEMMTUNE_F32);
    case GEMMTUNE_F32:
    case GEMMTUNE_COMPLEX_F32:
      return provided(single && d == a, a);
    case GEMMTUNE_F64:
    case GEMMTUNE_COMPLEX_F64:
      return provided(compute == Compute::F64 && d == a, a);
    case GEMMTUNE_I8:
      return provided(compute == Compute::I32 && d == GEMMTUNE_I32, GEMMTUNE_I32);
    default:
      return GEMMTUNE_DEFAULT_TYPE;
  }
}

PassOnReason setArithmetic(gemmtune_call& call, Compute compute, const void* alpha,
                           const void* beta) {
  call.compute_type = scalarTypeOf(call.a.type, call.b.type, call.d.type, compute);
  if (call.compute_type == GEMMTUNE_DEFAULT_TYPE) return kUnknownTypes;
  if (alpha == nullptr || beta == nullptr) return "its alpha or beta is null";
  if (compute == Compute::Tf32 && call.a.type == GEMMTUNE_F32) {
    call.multiply_a = call.multiply_b = GEMMTUNE_TF32;
  }
  std::tie(call.alpha, call.alpha_imaginary) = valueOf(alpha, call.compute_type);
  std::tie(call.beta, call.beta_imaginary) = valueOf(beta, call.compute_type);
  if (!readsC(call)) call.c = call.d;
  return call.c.type == call.d.type ? nullptr : "its C and D have different types";
}

PassOnReason setOperations(gemmtune_call& call, int plain, int ofA, int ofB) {
  constexpr std::array<gemmtune_op, 3> kOperations{GEMMTUNE_AS_IS, GEMMTUNE_TRANSPOSE,
                                                   GEMMTUNE_CONJUGATE_TRANSPOSE};
  if (std::min(ofA, ofB) < plain || std::max(ofA, ofB) >= plain + std::ssize(kOperations)) {
    return "its operation on A or B is not N, T or C";
  }
  call.a.op = kOperations[ofA - plain];
  call.b.op = kOperations[ofB - plain];
  return nullptr;
}

PassOnReason checkLeadingDimensions(const gemmtune_call& call) {
  const auto holds = [&](const gemmtune_matrix& matrix, int64_t rows, int64_t columns) {
    const bool byRows =
        ((matrix.op & GEMMTUNE_TRANSPOSE) != 0) != (call.order == GEMMTUNE_ROW_MAJOR);
    return matrix.ld >= (byRows ? columns : rows);
  };
  const bool allHold = holds(call.a, call.m, call.k) && holds(call.b, call.k, call.n) &&
                       holds(call.c, call.m, call.n) && holds(call.d, call.m, call.n);
  return allHold ? nullptr : "a leading dimension is shorter than its matrix";
}

}  // namespace gemmtune
