// What an activation or a gate may make of a value that is only known within bounds.
// probe_judge.h includes it, after JudgeArguments.
#pragma once

#include "measure/source/probe_numbers.h"

namespace gemmtune {

struct Interval {
  double least, most;

  GEMMTUNE_INLINE void include(double value) {
    least = smaller(least, value);
    most = larger(most, value);
  }
};

GEMMTUNE_INLINE Interval productOf(Interval x, Interval y) {
  Interval product{x.least * y.least, x.least * y.least};
  product.include(x.least * y.most);
  product.include(x.most * y.least);
  product.include(x.most * y.most);
  return product;
}

// AMD's compiler has no library. This squares e^(x / 4096) - 1 twelve times, in a form that loses
// nothing to cancellation while it is small.
GEMMTUNE_INLINE double eToThe(double x) {
  const double reduced = smaller(magnitude(x), 800.0) / 4096;
  double excess = 0;
  GEMMTUNE_UNROLL
  for (int term = 12; term > 0; --term) excess = (1 + excess) * reduced * (1.0 / term);
  for (int squaring = 0; squaring < 12; ++squaring) excess *= 2 + excess;
  return x < 0 ? 1 / (1 + excess) : 1 + excess;
}

GEMMTUNE_INLINE double hyperbolicTangent(double x) { return 1 - 2 / (1 + eToThe(2 * x)); }

GEMMTUNE_INLINE double activated(Activation function, double x, double p, double q) {
  const double root = 0.7978845608028654;
  const double cubic = 0.044715;
  switch (function) {
    case Activation::None:
      return x;
    case Activation::Abs:
      return magnitude(x);
    case Activation::Clamp:
      return larger(p, smaller(x, q));
    case Activation::ClippedRelu:
      return x > p ? smaller(x, q) : 0;
    case Activation::DRelu:
      return x > 0 ? 1 : 0;
    case Activation::LeakyRelu:
      return x > 0 ? x : p * x;
    case Activation::Relu:
      return larger(x, 0.0);
    case Activation::Exp:
      return eToThe(x);
    case Activation::Sigmoid:
    case Activation::Silu:
    case Activation::Swish:
      return (function == Activation::Sigmoid ? 1 : x) /
             (1 + eToThe(function == Activation::Swish ? -p * x : -x));
    case Activation::Tanh:
      return q * hyperbolicTangent(p * x);
    case Activation::DGelu:
    case Activation::Gelu:
    case Activation::GeluScaling:
      break;
  }
  const double t = hyperbolicTangent(root * x * (1 + cubic * x * x));
  if (function == Activation::DGelu) {
    return (1 + t) / 2 + x / 2 * (1 - t * t) * root * (1 + 3 * cubic * x * x);
  }
  return (function == Activation::Gelu ? 1 : p) * x / 2 * (1 + t);
}

GEMMTUNE_INLINE bool isTranscendental(Activation function) {
  return function != Activation::None && function != Activation::Abs &&
         function != Activation::Clamp && function != Activation::ClippedRelu &&
         function != Activation::DRelu && function != Activation::LeakyRelu &&
         function != Activation::Relu;
}

GEMMTUNE_INLINE Interval activated(const JudgeArguments& what, Activation function, Interval x) {
  Interval y{infinity(), -infinity()};
  // The function is evaluated at both ends of the interval, and at 0, where it may have a corner.
  const int points = x.least == x.most ? 1 : 3;
  GEMMTUNE_NO_UNROLL
  for (int point = 0; point < points; ++point) {
    const double at = point == 0 ? x.least : point == 1 ? x.most : 0;
    if (x.least <= at && at <= x.most) y.include(activated(function, at, what.p, what.q));
  }
  if (function == Activation::ClippedRelu && x.least <= what.p && what.p < x.most) {
    y.include(smaller(what.p, what.q));
  }
  if (!isTranscendental(function)) return y;

  const bool single = what.arithmetic.mantissaBits == 23;
  const double size = larger(magnitude(x.least), magnitude(x.most));
  const double error = (1 + size) * (single ? 0x1p-21 : 0x1p-48);
  if (function == Activation::Exp) {
    const double underflow = single ? 0x1p-126 : 0x1p-1022;
    return {y.least * (1 - smaller(error, 0.5)) - underflow, y.most * (1 + error) + underflow};
  }
  // Between the points that were tried, a curve whose second derivative is within 1 bulges so far.
  const double bulge = (x.most - x.least) * (x.most - x.least) / 8;
  const double slack = (error + bulge) * larger(1.0, larger(magnitude(what.p), magnitude(what.q)));
  return {y.least - slack, y.most + slack};
}

// Returns what a gate may make of its two values.
GEMMTUNE_INLINE Interval gated(const JudgeArguments& what, Interval gate, Interval up) {
  Activation function = what.gate == GateFunction::GeGlu ? Activation::Gelu : Activation::Silu;
  if (what.gate == GateFunction::GptOss) {
    function = Activation::Swish;
    gate = {smaller(gate.least, what.q), smaller(gate.most, what.q)};
    up = {1 + larger(-what.q, smaller(up.least, what.q)),
          1 + larger(-what.q, smaller(up.most, what.q))};
  }
  const Interval product = productOf(activated(what, function, gate), up);
  const double rounding = 0x1p-22 * larger(magnitude(product.least), magnitude(product.most));
  return {product.least - rounding, product.most + rounding};
}

}  // namespace gemmtune
