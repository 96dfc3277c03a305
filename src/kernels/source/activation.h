// The activation functions, for every family.
#pragma once

#include "kernels/source/basics.h"

namespace gemmtune {

template <typename Real>
GEMMTUNE_INLINE Real reciprocal(Real x) {
  return 1 / x;
}

// Not every GPU compiler has one in fp64.
GEMMTUNE_INLINE double exponential(double x) {
  if (x != x) return x;
  x = x < -750 ? -750 : lesser(x, 710.0);
  const double twos = nearestWhole(x * 1.4426950408889634);
  const double rest = x - twos * 0x1.62E42FEEp-1 - twos * 0x1.A39EF35793C76p-33;
  double series = 1;
  GEMMTUNE_UNROLL
  for (int term = 13; term > 0; --term) series = 1 + series * rest * (1.0 / term);
  // In two halves, so that neither leaves the exponent's range.
  const Index first = static_cast<Index>(twos) / 2;
  return series * bitCast<double>((1023 + first) << 52) *
         bitCast<double>((1023 + static_cast<Index>(twos) - first) << 52);
}

template <typename Real, int Count, typename Function>
GEMMTUNE_INLINE void mapEach(Real (&values)[Count], const Function& function) {
  GEMMTUNE_UNROLL
  for (Real& value : values) value = function(value);
}

// All but the piecewise linear ones are made of one logistic function, since tanh(u) is
// 2 logistic(2 u) - 1.
template <typename Real, int Count>
GEMMTUNE_INLINE void activateSmoothly(Activation function, Real (&values)[Count], Real p, Real q) {
  using Is = Activation;
  constexpr Real kCubic = 0.044715;
  constexpr Real kGeluSlope = 2 * 0.7978845608028654;
  const bool gelu = function == Is::Gelu || function == Is::GeluScaling || function == Is::DGelu;
  const bool bounded = function == Is::Sigmoid || function == Is::Tanh;
  const Real slope = gelu                    ? kGeluSlope
                     : function == Is::Swish ? p
                     : function == Is::Tanh  ? 2 * p
                                             : 1;
  const Real scale = function == Is::GeluScaling ? p : function == Is::Tanh ? 2 * q : 1;
  const Real shift = function == Is::Tanh ? -q : 0;
  const auto logistic = [&](Real x) {
    return reciprocal(1 + exponential(-slope * x * (gelu ? 1 + kCubic * x * x : 1)));
  };
  if (function != Is::DGelu) {
    return mapEach(values, [&](Real x) { return scale * (bounded ? 1 : x) * logistic(x) + shift; });
  }
  mapEach(values, [&](Real x) {
    const Real l = logistic(x);
    return l == 0 || l == 1 ? l : l + l * (1 - l) * kGeluSlope * x * (1 + 3 * kCubic * x * x);
  });
}

// The function is chosen once for all the values, so that they are worked on side by side.
template <typename Real, int Count>
GEMMTUNE_INLINE void activate(Activation function, Real (&values)[Count], Real p, Real q) {
  switch (function) {
    case Activation::None:
      return;
    case Activation::Abs:
      return mapEach(values, [](Real x) { return x < 0 ? -x : x; });
    case Activation::Clamp:
      return mapEach(values, [&](Real x) { return lesser(x, q) < p ? p : lesser(x, q); });
    case Activation::ClippedRelu:
      return mapEach(values, [&](Real x) { return x > p ? lesser(x, q) : 0; });
    case Activation::DRelu:
      return mapEach(values, [](Real x) { return x > 0 ? Real(1) : 0; });
    case Activation::Exp:
      return mapEach(values, [](Real x) { return exponential(x); });
    case Activation::LeakyRelu:
      return mapEach(values, [&](Real x) { return x > 0 ? x : p * x; });
    case Activation::Relu:
      return mapEach(values, [](Real x) { return x < 0 ? 0 : x; });
    default:
      return activateSmoothly(function, values, p, q);
  }
}

}  // namespace gemmtune
