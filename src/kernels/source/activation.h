// The activation functions, for every family.
#pragma once

#include "kernels/source/basics.h"

namespace gemmtune {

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

template <typename Real>
GEMMTUNE_INLINE Real activate(Activation function, Real x, Real p, Real q) {
  const Real cubic = Real(0.044715) * x * x;
  const Real slope = Real(2 * 0.7978845608028654);
  Real exponent = x;
  switch (function) {
    case Activation::None:
      return x;
    case Activation::Abs:
      return x < 0 ? -x : x;
    case Activation::Clamp:
      return lesser(x, q) < p ? p : lesser(x, q);
    case Activation::ClippedRelu:
      return x > p ? lesser(x, q) : 0;
    case Activation::DRelu:
      return x > 0 ? 1 : 0;
    case Activation::Exp:
      return exponential(x);
    case Activation::LeakyRelu:
      return x > 0 ? x : p * x;
    case Activation::Relu:
      return x < 0 ? 0 : x;
    case Activation::DGelu:
    case Activation::Gelu:
    case Activation::GeluScaling:
      exponent = slope * x * (1 + cubic);
      break;
    case Activation::Swish:
      exponent = p * x;
      break;
    case Activation::Tanh:
      exponent = 2 * p * x;
      break;
    case Activation::Sigmoid:
    case Activation::Silu:
      break;
  }

  // The rest are all made of one logistic function, since tanh(u) = 2 logistic(2 u) - 1.
  const Real logistic = 1 / (1 + exponential(-exponent));
  switch (function) {
    case Activation::Sigmoid:
      return logistic;
    case Activation::Tanh:
      return q * (2 * logistic - 1);
    case Activation::GeluScaling:
      return p * x * logistic;
    case Activation::DGelu:
      if (logistic == 0 || logistic == 1) return logistic;
      return logistic + logistic * (1 - logistic) * slope * x * (1 + 3 * cubic);
    default:
      return x * logistic;
  }
}

}  // namespace gemmtune
