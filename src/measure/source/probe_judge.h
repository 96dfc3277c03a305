// The reference's epilogue. It carries the least and the most that a right kernel can hold.
#pragma once

#include "measure/source/probe_arguments.h"

namespace gemmtune {

struct TwoParts {
  double real, imaginary;
};

// Carries a block of sums through the epilogue, and compares it with D and E.
struct JudgeArguments {
  const double* sums;
  IndexRange rows, columns, batches;
  MatrixView c, d, e, scaleA, scaleB, alphaVector, bias;  // in the order of Buffer
  TwoParts alpha, beta;                                   // times the scalar scales
  double scaleD;
  Activation activation;
  double p, q;
  // Under a gate, each row of sums is followed by that of its up projection.
  bool isGated;
  GateFunction gate;
  Index upperHalf;  // of the product, where up projections start if they are not interleaved
  // The block is in no group. It has no sums, and must hold what it did: poison, or else C.
  bool pastEnds, startsAsC;
  bool hasAmax;
  bool isGradient;
  LineSums* lineSums;  // if D is summed: one for each row of each batch, or for each column
  bool sumsColumns;
  RandomRounding rounding;
  NumberFormat arithmetic;
  double sumTolerance;     // before any factor
  double addendTolerance;  // for adding C and the bias
  Finding* finding;
};

}  // namespace gemmtune

// The host needs only the arguments.
#ifdef GEMMTUNE_INLINE

#include "measure/source/probe_activation.h"

namespace gemmtune {

// Returns true for the one thread that gets to describe its fault.
GEMMTUNE_INLINE bool isFirstFault(Finding* finding) {
  return finding->count == 0 && atomicIncrement(&finding->count) == 0;
}

GEMMTUNE_INLINE TwoParts operator*(TwoParts a, TwoParts b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

GEMMTUNE_INLINE Interval rounded(const NumberFormat& format, Interval bounds) {
  const double least = rounded(format, bounds.least);
  return {least, bounds.most == bounds.least ? least : rounded(format, bounds.most)};
}

// One element of the block.
class Judged {
 public:
  GEMMTUNE_INLINE Judged(const JudgeArguments& what, Index row, Index column, Index batch)
      : what_(what), row_(row), column_(column), batch_(batch) {}

  // These two functions also widen `amax` to include this element.
  GEMMTUNE_INLINE void judge(TwoParts sum, Interval& amax) const {
    const TwoParts old = oldC();
    GEMMTUNE_NO_UNROLL
    for (int part = 0; part < what_.d.format.parts; ++part) {
      finish(withBias(sum, part, part == 0 ? old.real : old.imaginary), part, amax);
    }
  }

  GEMMTUNE_INLINE void judgeGated(const double* sums, Interval& amax) const {
    const auto half = [&](int up) {
      const Index row = what_.upperHalf != 0 ? row_ + up * what_.upperHalf : 2 * row_ + up;
      return rounded(what_.arithmetic,
                     Judged(what_, row, column_, batch_).withBias({sums[up], 0}, 0, 0));
    };
    const Interval value = gated(what_, half(0), half(1));
    const double old = oldC().real;
    finish({value.least + old - what_.addendTolerance, value.most + old + what_.addendTolerance}, 0,
           amax);
  }

  GEMMTUNE_INLINE void requireUnwritten() const {
    requireUnwritten(what_.d, what_.startsAsC, false);
    if (what_.e.data != nullptr) requireUnwritten(what_.e, false, true);
  }

 private:
  GEMMTUNE_INLINE TwoParts oldC() const {
    return what_.c.data != nullptr ? what_.beta * partsOf(what_.c) : TwoParts{};
  }

  // Returns one part of the scaled sum, plus `addend` and the bias.
  GEMMTUNE_INLINE Interval withBias(TwoParts sum, int part, double addend) const {
    TwoParts factor = what_.alpha;
    if (what_.scaleA.data != nullptr) factor = factor * partsOf(what_.scaleA);
    if (what_.scaleB.data != nullptr) factor = factor * partsOf(what_.scaleB);
    if (what_.alphaVector.data != nullptr) factor = factor * partsOf(what_.alphaVector);
    const TwoParts product = factor * sum;
    const double tolerance =
        what_.sumTolerance * (magnitude(factor.real) + magnitude(factor.imaginary)) +
        what_.addendTolerance;
    double value = (part == 0 ? product.real : product.imaginary) + addend;
    if (what_.bias.data != nullptr) {
      value += rounded(what_.arithmetic, elementOf(what_.bias, row_, column_, batch_, part));
    }
    return {value - tolerance, value + tolerance};
  }

  GEMMTUNE_INLINE void requireUnwritten(const MatrixView& output, bool asC, bool isE) const {
    const int bytes = output.format.bytes * output.format.parts;
    const Index offset = offsetOf(output, row_, column_, batch_) * bytes;
    for (int byte = 0; byte < bytes; ++byte) {
      if (output.data[offset + byte] != (asC ? what_.c.data[offset + byte] : kPoisonByte) &&
          isFirstFault(what_.finding)) {
        describePlace(isE);
      }
    }
  }

  GEMMTUNE_INLINE void describePlace(bool isE) const {
    Finding* const finding = what_.finding;
    finding->inE = isE;
    finding->pastEnds = what_.pastEnds;
    finding->row = row_;
    finding->column = column_;
    finding->batch = batch_;
  }

  GEMMTUNE_INLINE TwoParts partsOf(const MatrixView& matrix) const {
    return {elementOf(matrix, row_, column_, batch_),
            matrix.format.parts == 2 ? elementOf(matrix, row_, column_, batch_, 1) : 0};
  }

  GEMMTUNE_INLINE void finish(Interval value, int part, Interval& amax) const {
    value = rounded(what_.arithmetic, value);
    if (what_.e.data != nullptr && !what_.isGradient) require(what_.e, value, part, true);
    if (what_.activation != Activation::None) {
      const double e = what_.isGradient ? rounded(what_.arithmetic, partsOf(what_.e).real) : 0;
      const Interval result =
          rounded(what_.arithmetic,
                  activated(what_, what_.activation, what_.isGradient ? Interval{e, e} : value));
      value = what_.isGradient ? rounded(what_.arithmetic, productOf(value, result)) : result;
    }
    amax.least = larger(amax.least, larger(value.least, -value.most));
    amax.most = larger(amax.most, larger(value.most, -value.least));
    if (what_.scaleD != 1) {
      Interval scaled{value.least * what_.scaleD, value.least * what_.scaleD};
      scaled.include(value.most * what_.scaleD);
      value = rounded(what_.arithmetic, scaled);
    }
    if (what_.lineSums != nullptr) addToLine(value);
    if (what_.rounding.applies) {
      const Index serial = row_ + what_.d.rows * (column_ + what_.d.columns * batch_);
      value = {roundedAtRandom(what_.d.format, value.least, what_.rounding, serial),
               roundedAtRandom(what_.d.format, value.most, what_.rounding, serial)};
    }
    require(what_.d, value, part, false);
  }

  GEMMTUNE_INLINE void addToLine(Interval value) const {
    LineSums& sums = what_.lineSums[what_.sumsColumns ? batch_ * what_.d.columns + column_
                                                      : batch_ * what_.d.rows + row_];
    atomicAddTo(&sums.least, value.least);
    atomicAddTo(&sums.most, value.most);
    atomicAddTo(&sums.squares, larger(value.least * value.least, value.most * value.most));
  }

  GEMMTUNE_INLINE void require(const MatrixView& output, Interval value, int part, bool isE) const {
    const Interval allowed = rounded(output.format, value);
    const double found = elementOf(output, row_, column_, batch_, part);
    Finding* const finding = what_.finding;
    if ((allowed.least <= found && found <= allowed.most) || !isFirstFault(finding)) return;
    describePlace(isE);
    finding->part = part;
    finding->found = found;
    finding->least = allowed.least;
    finding->most = allowed.most;
  }

  const JudgeArguments& what_;
  Index row_, column_, batch_;
};

GEMMTUNE_INLINE void judge(const JudgeArguments& what, ThreadId id) {
  const int parts = what.d.format.parts;
  const Index rows = what.rows.count;
  const Index columns = what.columns.count / parts;
  const int perRowOfD = what.isGated ? 2 : 1;
  Interval amax{0, 0};
  for (Index item = id.block; item < columns * what.batches.count; item += id.blocks) {
    const Index column = what.columns.first / parts + item % columns;
    const Index batch = what.batches.first + item / columns;
    const double* const sums = what.sums + item * parts * rows;
    for (Index row = id.thread; row < rows / perRowOfD; row += kProbeThreads) {
      const Judged element(what, what.rows.first / perRowOfD + row, column, batch);
      if (what.pastEnds) {
        element.requireUnwritten();
      } else if (what.isGated) {
        element.judgeGated(sums + 2 * row, amax);
      } else {
        element.judge({sums[row], parts == 2 ? sums[rows + row] : 0}, amax);
      }
    }
  }
  if (!what.hasAmax) return;
  atomicMaximum(&what.finding->leastAmax, bitsOf(amax.least));
  atomicMaximum(&what.finding->mostAmax, bitsOf(amax.most));
}

}  // namespace gemmtune

#endif
