// The activation functions, for every family.
#pragma once

#include "kernels/common/basics.cuh"

namespace gemmtune {

template <typename Real>
GEMMTUNE_INLINE Real reciprocal(Real x) {
  return 1 / x;
}

// Not every GPU compiler has an fp64 exp().
GEMMTUNE_INLINE double exponential(double x) {
  if (x != x) return x;
  x = x < -750 ? -750 : minOf(x, 710.0);
  const double twos = roundToNearest(x * 1.4426950408889634);
  const double rest = x - twos * 0x1.62E42FEEp-1 - twos * 0x1.A39EF35793C76p-33;
  double series = 1;
  GEMMTUNE_UNROLL
  for (int term = 13; term > 0; --term) series = 1 + series * rest * (1.0 / term);
  // The power of two is applied in two halves, so that neither leaves the exponent's range.
  const Index first = static_cast<Index>(twos) / 2;
  return series * bitCast<double>((1023 + first) << 52) *
         bitCast<double>((1023 + static_cast<Index>(twos) - first) << 52);
}

template <typename Real, int Count, typename Function>
GEMMTUNE_INLINE void mapEach(Real (&values)[Count], const Function& function) {
  GEMMTUNE_UNROLL
  for (Real& value : values) value = function(value);
}

template <typename Real>
GEMMTUNE_INLINE Real logistic(Real x) {
  return reciprocal(1 + exponential(-x));
}

// Near 0 a series takes over, where the difference would lose the small result.
template <typename Real>
GEMMTUNE_INLINE Real hyperbolicTangent(Real x) {
  constexpr Real kNear = sizeof(Real) == 4 ? 0.25 : 0.03;
  const Real s = x * x;
  const Real series =
      1 +
      s * (Real(-1.0 / 3) + s * (Real(2.0 / 15) + s * (Real(-17.0 / 315) + s * Real(62.0 / 2835))));
  return s < kNear * kNear ? x * series : 2 * logistic(2 * x) - 1;
}

// These are all made of the logistic function, GELU too, since 1 + tanh(u) is 2 logistic(2 u).
template <typename Real, int Count>
GEMMTUNE_INLINE void activateSmoothly(Activation function, Real (&values)[Count], Real p) {
  using Is = Activation;
  constexpr Real kCubic = 0.044715;
  constexpr Real kGeluSlope = 2 * 0.7978845608028654;
  const bool gelu = function == Is::Gelu || function == Is::GeluScaling || function == Is::DGelu;
  const Real slope = gelu ? kGeluSlope : function == Is::Swish ? p : 1;
  const Real scale = function == Is::GeluScaling ? p : 1;
  const auto gate = [&](Real x) { return logistic(slope * x * (gelu ? 1 + kCubic * x * x : 1)); };
  if (function != Is::DGelu) {
    return mapEach(values,
                   [&](Real x) { return (function == Is::Sigmoid ? 1 : scale * x) * gate(x); });
  }
  mapEach(values, [&](Real x) {
    const Real g = gate(x);
    return g == 0 || g == 1 ? g : g + g * (1 - g) * kGeluSlope * x * (1 + 3 * kCubic * x * x);
  });
}

// It stands in for the values while the compiler checks activate(), and notes a missing case.
struct CaseCheck {
  bool isMissing = false;
};

template <typename Function>
GEMMTUNE_INLINE constexpr void mapEach(CaseCheck& /*check*/, const Function& /*function*/) {}

// This overload lists the activations that the real activateSmoothly() computes.
GEMMTUNE_INLINE constexpr void activateSmoothly(Activation function, CaseCheck& check,
                                                float /*p*/) {
  using Is = Activation;
  check.isMissing = function != Is::DGelu && function != Is::Gelu && function != Is::GeluScaling &&
                    function != Is::Sigmoid && function != Is::Silu && function != Is::Swish;
}

// The function is chosen once for all the values, so that they are worked on side by side.
template <typename Real, typename Values>
GEMMTUNE_INLINE constexpr void activate(Activation function, Values& values, Real p, Real q) {
  switch (function) {
    case Activation::None:
      return;
    case Activation::Abs:
      return mapEach(values, [](Real x) { return x < 0 ? -x : x; });
    case Activation::Clamp:
      return mapEach(values, [&](Real x) { return minOf(x, q) < p ? p : minOf(x, q); });
    case Activation::ClippedRelu:
      return mapEach(values, [&](Real x) { return x > p ? minOf(x, q) : 0; });
    case Activation::DRelu:
      return mapEach(values, [](Real x) { return x > 0 ? Real(1) : 0; });
    case Activation::Exp:
      return mapEach(values, [](Real x) { return exponential(x); });
    case Activation::LeakyRelu:
      return mapEach(values, [&](Real x) { return x > 0 ? x : p * x; });
    case Activation::Relu:
      return mapEach(values, [](Real x) { return x < 0 ? 0 : x; });
    case Activation::Tanh:
      return mapEach(values, [&](Real x) { return q * hyperbolicTangent(p * x); });
    default:
      return activateSmoothly(function, values, p);
  }
}

// NVRTC has no -Wswitch, and an activation without a case would pass for SiLU. So the switch is run
// at compile time for each of them.
GEMMTUNE_INLINE constexpr bool everyActivationHasACase() {
  for (int function = 0; function < kActivationCount; ++function) {
    CaseCheck check;
    activate<float>(static_cast<Activation>(function), check, 0, 0);
    if (check.isMissing) return false;
  }
  return true;
}
static_assert(everyActivationHasACase(), "an activation has no case in activate()");

}  // namespace gemmtune
