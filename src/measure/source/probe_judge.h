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
  Stretch rows, columns, batches;
  MatrixView c, d, e, scaleA, scaleB, alphaVector, bias;  // in the order of Buffer
  TwoParts alpha, beta;                                   // times the scalar scales
  double scaleD;
  Activation activation;
  double p, q;
  bool hasAmax;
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

// True for the one thread that gets to describe its fault.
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

  // Raises `amax` to take in this element.
  GEMMTUNE_INLINE void judge(TwoParts sum, Interval& amax) const {
    TwoParts factor = what_.alpha;
    if (what_.scaleA.data != nullptr) factor = factor * partsOf(what_.scaleA);
    if (what_.scaleB.data != nullptr) factor = factor * partsOf(what_.scaleB);
    if (what_.alphaVector.data != nullptr) factor = factor * partsOf(what_.alphaVector);
    const TwoParts product = factor * sum;
    const TwoParts old = what_.c.data != nullptr ? what_.beta * partsOf(what_.c) : TwoParts{};
    const double tolerance =
        what_.sumTolerance * (magnitude(factor.real) + magnitude(factor.imaginary)) +
        what_.addendTolerance;
    GEMMTUNE_NO_UNROLL
    for (int part = 0; part < what_.d.format.parts; ++part) {
      double value = part == 0 ? product.real + old.real : product.imaginary + old.imaginary;
      if (what_.bias.data != nullptr) {
        value += rounded(what_.arithmetic, elementOf(what_.bias, row_, column_, 0, part));
      }
      finish({value - tolerance, value + tolerance}, part, amax);
    }
  }

 private:
  GEMMTUNE_INLINE TwoParts partsOf(const MatrixView& matrix) const {
    return {elementOf(matrix, row_, column_, batch_),
            matrix.format.parts == 2 ? elementOf(matrix, row_, column_, batch_, 1) : 0};
  }

  GEMMTUNE_INLINE void finish(Interval value, int part, Interval& amax) const {
    value = rounded(what_.arithmetic, value);
    if (what_.e.data != nullptr) require(what_.e, value, part, true);
    if (what_.activation != Activation::None) {
      value = rounded(what_.arithmetic, activated(what_, value));
    }
    amax.least = larger(amax.least, larger(value.least, -value.most));
    amax.most = larger(amax.most, larger(value.most, -value.least));
    if (what_.scaleD != 1) {
      Interval scaled{value.least * what_.scaleD, value.least * what_.scaleD};
      scaled.include(value.most * what_.scaleD);
      value = rounded(what_.arithmetic, scaled);
    }
    require(what_.d, value, part, false);
  }

  GEMMTUNE_INLINE void require(const MatrixView& output, Interval value, int part, bool isE) const {
    const Interval allowed = rounded(output.format, value);
    const double found = elementOf(output, row_, column_, batch_, part);
    Finding* const finding = what_.finding;
    if ((allowed.least <= found && found <= allowed.most) || !isFirstFault(finding)) return;
    finding->inE = isE;
    finding->row = row_;
    finding->column = column_;
    finding->batch = batch_;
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
  Interval amax{0, 0};
  for (Index item = id.block; item < columns * what.batches.count; item += id.blocks) {
    const Index column = what.columns.first / parts + item % columns;
    const Index batch = what.batches.first + item / columns;
    const double* const sums = what.sums + item * parts * rows;
    for (Index row = id.thread; row < rows; row += kProbeThreads) {
      Judged(what, what.rows.first + row, column, batch)
          .judge({sums[row], parts == 2 ? sums[rows + row] : 0}, amax);
    }
  }
  if (!what.hasAmax) return;
  atomicMaximum(&what.finding->leastAmax, bitsOf(amax.least));
  atomicMaximum(&what.finding->mostAmax, bitsOf(amax.most));
}

}  // namespace gemmtune

#endif
