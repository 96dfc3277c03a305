// From finished sums to D, for every family.
#pragma once

#include "kernels/source/activation.h"
#include "kernels/source/factor.h"

namespace gemmtune {

// Where a vector operand runs, and what a scale of A and B is. Problem has one of each.
constexpr int kAbsent = 0, kAlongM = 1, kAlongN = 2, kAlongEither = 3;
constexpr int kOneScale = 1, kScaleVectors = 2;

// An element of a vector whose type is chosen per call.
template <typename To, typename First, typename... Rest>
GEMMTUNE_INLINE To elementOf(const void* vector, Index position, int type,
                             TypeList<First, Rest...> /*types*/) {
  if constexpr (sizeof...(Rest) > 0) {
    if (type > 0) return elementOf<To>(vector, position, type - 1, TypeList<Rest...>{});
  }
  return convert<To>(static_cast<const First*>(vector)[position]);
}

// d = alpha sums + beta c, in one type and with adjacent rows. It is all that a plain problem
// needs, and families store to it straight from their registers.
template <typename T>
struct PlainTarget {
  T* d;
  const T* c;  // null if it is not read
  Index ldd, ldc;
  T alpha, beta;

  // `Sums` is an element or a CPU vector. `oldC` is 0 where C is not read.
  template <typename Sums>
  GEMMTUNE_INLINE Sums result(Sums sums, Sums oldC) const {
    return alpha * sums + beta * oldC;
  }
};

// One batch's way to D, `Width` adjacent rows at a time. A lane calls finish() after its last
// store.
template <typename Problem, int Width = 1>
class Epilogue {
  using Sum = typename Problem::Sum;
  using Compute = typename Problem::Compute;
  using Scalar = typename Problem::Scalar;
  using Output = typename Problem::Output;

 public:
  using Sums = Vector<Sum, Width>;
  using Outputs = Vector<Output, Width>;

  GEMMTUNE_INLINE Epilogue(const KernelArguments& arguments, Index batch)
      : arguments_(arguments),
        d_(matrixOf<Problem, Output>(arguments.d, arguments.stridesD, batch)),
        c_(matrixOf<Problem, const Output>(arguments.c, arguments.stridesC, batch)),
        alpha_(scalarOf(arguments.alpha, arguments.alphaImaginary)),
        beta_(scalarOf(arguments.beta, arguments.betaImaginary)) {
    const EpilogueOperands& operands = arguments.epilogue;
    if constexpr (Problem::kScaleAB == kOneScale) {
      if (!Problem::A::kScaledFirst) alpha_ = alpha_ * factorAt(operands.scaleA, 0);
      if (!Problem::B::kScaledFirst) alpha_ = alpha_ * factorAt(operands.scaleB, 0);
    }
    if constexpr (Problem::kScaleCD) {
      beta_ = beta_ * factorAt(operands.scaleC, 0);
      scaleD_ = factorAt(operands.scaleD, 0);
    }
    if constexpr (Problem::kOutputE) {
      e_ = matrixOf<Problem, typename Problem::OutputE>(operands.e, operands.stridesE, batch);
    }
  }

  GEMMTUNE_INLINE bool readsC() const { return arguments_.c != nullptr; }

  GEMMTUNE_INLINE bool hasAdjacentRows() const {
    return arguments_.stridesD.element == 1 && (!readsC() || arguments_.stridesC.element == 1);
  }

  // For a plain problem that has adjacent rows.
  GEMMTUNE_INLINE PlainTarget<Sum> plainTarget(Index row, Index column) const {
    const Index ldd = arguments_.stridesD.ld;
    const Index ldc = arguments_.stridesC.ld;
    return {d_ + row + column * ldd,
            readsC() ? c_ + row + column * ldc : nullptr,
            ldd,
            ldc,
            alpha_,
            beta_};
  }

  // Apart from store(), so that a caller can have several loads in flight.
  GEMMTUNE_INLINE Outputs loadC(Index row, Index column) const {
    Outputs values = {};
    if (!readsC()) return values;
    const KernelStrides& strides = arguments_.stridesC;
    const Output* const from = c_ + row * strides.element + column * strides.ld;
    if (isWhole(from, strides, row)) return loadVector<Width>(from);
    GEMMTUNE_UNROLL
    for (int i = 0; i < Width; ++i) {
      if (i == 0 || row + i < arguments_.m) values.at[i] = from[i * strides.element];
    }
    return values;
  }

  // The first row must be within D. Those after it need not be.
  GEMMTUNE_INLINE void store(Index row, Index column, Sums sums, Outputs oldC) {
    Outputs values;
    GEMMTUNE_UNROLL
    for (int i = 0; i < Width; ++i) {
      const bool inside = !Problem::kHasFeatures || i == 0 || row + i < arguments_.m;
      values.at[i] = inside ? finished(row + i, column, sums.at[i], oldC.at[i]) : Output{};
    }
    const KernelStrides& strides = arguments_.stridesD;
    Output* const to = d_ + row * strides.element + column * strides.ld;
    if (isWhole(to, strides, row)) return storeVector(to, values);
    GEMMTUNE_UNROLL
    for (int i = 0; i < Width; ++i) {
      if (i == 0 || row + i < arguments_.m) to[i * strides.element] = values.at[i];
    }
  }

  GEMMTUNE_INLINE void store(Index row, Index column, Sums sums) {
    store(row, column, sums, loadC(row, column));
  }

  // For a plain problem, once D holds beta C.
  GEMMTUNE_INLINE void add(Index row, Index column, Sum sum) const {
    const KernelStrides& strides = arguments_.stridesD;
    atomicAddTo(d_ + row * strides.element + column * strides.ld, alpha_ * sum);
  }

  // One element of D. It also writes that element of E.
  GEMMTUNE_INLINE Output finished(Index row, Index column, Sum sum, Output oldC) {
    const EpilogueOperands& operands = arguments_.epilogue;
    [[maybe_unused]] const auto along = [&](int side) {
      return side == kAlongN || (side == kAlongEither && operands.alongN) ? column : row;
    };
    Compute value = alpha_ * convert<Compute>(sum);
    if constexpr (Problem::kScaleAB == kScaleVectors) {
      value = value * factorAt(operands.scaleA, row) * factorAt(operands.scaleB, column);
    }
    if constexpr (Problem::kAlphaVector != kAbsent) {
      value = value * factorAt(operands.alphaVector, along(Problem::kAlphaVector));
    }
    value = value + beta_ * convert<Compute>(oldC);
    if constexpr (Problem::kBias != kAbsent) {
      value = value + elementOf<Compute>(operands.bias, along(Problem::kBias), operands.biasType,
                                         typename Problem::BiasTypes{});
    }
    if constexpr (Problem::kOutputE) {
      e_[row * operands.stridesE.element + column * operands.stridesE.ld] =
          convert<typename Problem::OutputE>(value);
    }
    if constexpr (Problem::kActivation) value = activated(value);
    if constexpr (Problem::kAmax) {
      if (value > amax_ || -value > amax_) amax_ = value < 0 ? -value : value;
    }
    if constexpr (Problem::kScaleCD) value = value * scaleD_;
    return convert<Output>(value);
  }

  // For a family's own stores, where the problem has no features and C is not read.
  GEMMTUNE_INLINE Compute scaled(Sum sum) const { return alpha_ * convert<Compute>(sum); }

  GEMMTUNE_INLINE void finish() const {
    if constexpr (Problem::kAmax) {
      // Magnitudes are ordered as their bits are.
      using Bits = Choose<sizeof(Compute) == 4, int, long long>;
      atomicRaise(static_cast<Bits*>(arguments_.epilogue.amax), bitCast<Bits>(amax_));
    }
  }

 private:
  static GEMMTUNE_INLINE Compute scalarOf(double real, double imaginary) {
    if constexpr (kIsComplex<Compute>) {
      using Real = decltype(Compute::real);
      return {static_cast<Real>(real), static_cast<Real>(imaginary)};
    } else {
      return convert<Compute>(convert<Scalar>(real));
    }
  }

  static GEMMTUNE_INLINE Compute factorAt(const void* vector, Index position) {
    return convert<Compute>(static_cast<const Scalar*>(vector)[position]);
  }

  GEMMTUNE_INLINE bool isWhole(const Output* at, const KernelStrides& strides, Index row) const {
    return Width > 1 && strides.element == 1 && row + Width <= arguments_.m &&
           takesVectors<Width>(at, 0);
  }

  // Integers go through fp64, which holds them all.
  GEMMTUNE_INLINE Compute activated(Compute value) const {
    using Real = Choose<kSame<Compute, float>, float, double>;
    const EpilogueOperands& operands = arguments_.epilogue;
    return convert<Compute>(activate<Real>(operands.activation, value,
                                           scalarOf(operands.activationP, 0),
                                           scalarOf(operands.activationQ, 0)));
  }

  const KernelArguments& arguments_;
  Output* d_;
  const Output* c_;
  typename Problem::OutputE* e_ = nullptr;
  Compute alpha_, beta_;
  Compute scaleD_ = {};
  Compute amax_ = {};
};

}  // namespace gemmtune
