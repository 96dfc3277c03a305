// The epilogue's arithmetic, for every family. Epilogue::compute() takes these steps, and compiles
// only those that the problem type has:
//
//     x = alpha * accumulator * scaleA * scaleB * alphaVector + beta * scaleC * C + bias
//     E = x
//     x = activation(x)
//     amax = max(amax, |x|)
//     D = x * scaleD
//
// In a gradient no bias is added, and E is an input: x = x * activation(E).
// Under a gate, compute() stops after the bias and leaves out C, and storeGated() does the rest.
#pragma once

#include "kernels/common/gate.cuh"
#include "kernels/common/groups.cuh"
#include "kernels/common/operand.cuh"
#include "kernels/common/output_fragment.cuh"
#include "kernels/common/stochastic_rounding.cuh"

#ifndef GEMMTUNE_GRADIENT
#define GEMMTUNE_GRADIENT 0
#endif

namespace gemmtune {

// These are the values of Problem::kBias and kAlphaVector, and of Problem::kScaleAB.
constexpr int kAbsent = 0, kAlongM = 1, kAlongN = 2, kAlongEither = 3;
constexpr int kOneScale = 1, kScaleVectors = 2;

constexpr bool kIsGradient = GEMMTUNE_GRADIENT != 0;

// The bias's gradient is then summed from a copy of D in the compute type. A sum of anything else
// is no concern of the multiplying kernel, whose Problem has no bias.
template <typename Problem>
constexpr bool kKeepsUnroundedD = kIsGradient && Problem::kBias != kAbsent &&
                                  !kSame<typename Problem::Output, typename Problem::Compute>;

// Calls `use` with the vector as a pointer to the type that is chosen per call.
template <typename Use, typename First, typename... Rest>
GEMMTUNE_INLINE void withType(const void* vector, int type, TypeList<First, Rest...> /*types*/,
                              const Use& use) {
  if constexpr (sizeof...(Rest) > 0) {
    if (type > 0) return withType(vector, type - 1, TypeList<Rest...>{}, use);
  }
  use(static_cast<const First*>(vector));
}

template <typename Problem>
GEMMTUNE_INLINE bool biasRunsAlongN(const KernelArguments& arguments) {
  return Problem::kBias == kAlongN || (Problem::kBias == kAlongEither && arguments.epilogue.alongN);
}

template <typename To, typename From>
GEMMTUNE_INLINE void storeConverted(const To* place, From value) {
  *const_cast<To*>(place) = convert<To>(value);
}

template <typename Problem>
GEMMTUNE_INLINE void storeBiasGradient(const KernelArguments& arguments, Index position,
                                       typename Problem::Compute sum) {
  withType(arguments.epilogue.bias, arguments.epilogue.biasType, typename Problem::BiasTypes{},
           [&](const auto* bias) { storeConverted(bias + position, sum); });
}

// The whole epilogue of a plain problem: d = alpha accum + beta c, in one type and with adjacent
// rows. A family can store to it straight from its registers.
template <typename T>
struct PlainTarget {
  T* d;
  const T* c;  // null if it is not read
  Index ldd, ldc;
  T alpha, beta;

  // `Accums` is an element or a CPU vector. `oldC` is 0 where C is not read.
  template <typename Accums>
  GEMMTUNE_INLINE Accums result(Accums accum, Accums oldC) const {
    return alpha * accum + beta * oldC;
  }
};

// Finishes and stores one batch or group of D, `Width` adjacent rows at a time. A thread calls
// finish() after its last store, which publishes its amax.
template <typename Problem, int Width = 1>
class Epilogue {
  using Accum = typename Problem::Accum;
  using Compute = typename Problem::Compute;
  using Scalar = typename Problem::Scalar;
  using Output = typename Problem::Output;

 public:
  using Accums = Vector<Accum, Width>;
  using Outputs = Vector<Output, Width>;

  GEMMTUNE_INLINE Epilogue(const KernelArguments& arguments, Index batch)
      : arguments_(arguments),
        group_(kIsGrouped ? batch : 0),
        d_(matrixOf<Problem, Output>(arguments.d, arguments.stridesD, batch)),
        c_(matrixOf<Problem, const Output>(arguments.c, arguments.stridesC, batch)),
        alpha_(scalarOf(arguments.alpha, arguments.alphaImaginary)),
        beta_(scalarOf(arguments.beta, arguments.betaImaginary)) {
    const EpilogueOperands& operands = arguments.epilogue;
    if constexpr (Problem::kScaleAB == kOneScale) {
      if (!Problem::A::kScaledFirst)
        alpha_ = alpha_ * factorAt(operands.scaleA, group_ * arguments.groups.scaleAStride);
      if (!Problem::B::kScaledFirst)
        alpha_ = alpha_ * factorAt(operands.scaleB, group_ * arguments.groups.scaleBStride);
    }
    if constexpr (Problem::kScaleCD) {
      beta_ = beta_ * factorAt(operands.scaleC, 0);
      scaleD_ = factorAt(operands.scaleD, 0);
    }
    if constexpr (Problem::kOutputE) {
      e_ = matrixOf<Problem, typename Problem::OutputE>(operands.e, operands.stridesE, batch);
    }
    if constexpr (kIsGradient || kRoundsAtRandom) firstSerial_ = batch * arguments.m * arguments.n;
  }

  GEMMTUNE_INLINE bool readsC() const { return arguments_.c != nullptr; }

  GEMMTUNE_INLINE bool hasAdjacentRows() const {
    return arguments_.stridesD.element == 1 && (!readsC() || arguments_.stridesC.element == 1);
  }

  // The problem must be plain, and D's rows must be contiguous.
  GEMMTUNE_INLINE PlainTarget<Accum> plainTarget(Index row, Index column) const {
    const Index ldd = arguments_.stridesD.ld;
    const Index ldc = arguments_.stridesC.ld;
    return {d_ + row + column * ldd,
            readsC() ? c_ + row + column * ldc : nullptr,
            ldd,
            ldc,
            alpha_,
            beta_};
  }

  // This is apart from store() so that a caller can have several loads in flight.
  GEMMTUNE_INLINE Outputs loadC(Index row, Index column) const {
    Outputs values = {};
    if (!readsC()) return values;
    const KernelStrides& strides = arguments_.stridesC;
    const Output* const from = c_ + row * strides.element + column * strides.ld;
    if (isWhole(from, strides, row)) return loadVector<Width>(from);
    GEMMTUNE_UNROLL
    for (int i = 0; i < Width; ++i) {
      if (i == 0 || row + i < rowsOfD()) values.at[i] = from[i * strides.element];
    }
    return values;
  }

  // The first row must be within D. Those after it need not be.
  GEMMTUNE_INLINE void store(Index row, Index column, Accums accum, Outputs oldC) {
    Compute results[Width];
    compute(OutputFragment<Width>{row, column,
                                  static_cast<int>(minOf<Index>(arguments_.m - row, Width)), 1},
            accum.at, oldC.at, results);
    storeResults(row, column, results);
  }

  GEMMTUNE_INLINE void store(Index row, Index column, Accums accum) {
    store(row, column, accum, loadC(row, column));
  }

  // Adds a split's share to D atomically. The problem must be plain, and D must already hold beta
  // C.
  GEMMTUNE_INLINE void add(Index row, Index column, Accum sum) const {
    const KernelStrides& strides = arguments_.stridesD;
    atomicAddTo(d_ + row * strides.element + column * strides.ld, alpha_ * sum);
  }

  // Computes one element of D, and writes that element of E.
  GEMMTUNE_INLINE Output finished(Index row, Index column, Accum sum, Output oldC) {
    Compute result[1];
    compute(OutputFragment<1>{row, column, 1, 1}, &sum, &oldC, result);
    return convert<Output>(result[0]);
  }

  // Computes a fragment of D up to its conversion, reading C from global memory. It writes that
  // fragment of E.
  template <typename Fragment>
  GEMMTUNE_INLINE void compute(const Fragment& fragment, const Accum* accum,
                               Compute (&values)[Fragment::kCount]) {
    Output oldC[Fragment::kCount] = {};
    if (readsC()) {
      fragment.forEachIn(c_, arguments_.stridesC, [&](int i, const Output& c) { oldC[i] = c; });
    }
    compute(fragment, accum, oldC, values);
  }

  // This overload takes a C that is already loaded. What is rounded stochastically comes out
  // already rounded.
  template <typename Fragment>
  GEMMTUNE_INLINE void compute(const Fragment& fragment, const Accum* accum, const Output* oldC,
                               Compute (&values)[Fragment::kCount]) {
    computeUnrounded(fragment, accum, oldC, values);
    if constexpr (kKeepsUnroundedD<Problem>) {
      fragment.forEachIn(static_cast<Compute*>(arguments_.unroundedD) + firstSerial_,
                         {1, arguments_.m, 0}, [&](int i, Compute& kept) { kept = values[i]; });
    }
    roundIfAtRandom(fragment, values);
  }

  // Stores one element of D, for a kernel that sums them itself.
  GEMMTUNE_INLINE Compute storeAndGiveUnrounded(Index row, Index column, Accum sum) {
    const OutputFragment<1> fragment{row, column, 1, 1};
    Compute value[1];
    computeUnrounded(fragment, &sum, loadC(row, column).at, value);
    const Compute unrounded = value[0];
    roundIfAtRandom(fragment, value);
    storeResults(row, column, value);
    return unrounded;
  }

  // Each step is taken for all the values, so that a choice made per call is made only once.
  template <typename Fragment>
  GEMMTUNE_INLINE void computeUnrounded([[maybe_unused]] const Fragment& fragment,
                                        const Accum* accum, const Output* oldC,
                                        Compute (&values)[Fragment::kCount]) {
    constexpr int kCount = Fragment::kCount;
    const EpilogueOperands& operands = arguments_.epilogue;
    [[maybe_unused]] const GroupOperands& groups = arguments_.groups;
    [[maybe_unused]] const auto scaleBy = [&](int side, const void* vector, Index stride) {
      combine<true>(fragment, values, side, ofGroup<Scalar>(vector, stride, group_));
    };
    GEMMTUNE_UNROLL
    for (int i = 0; i < kCount; ++i) values[i] = scaled(accum[i]);
    if constexpr (Problem::kScaleAB == kScaleVectors) {
      scaleBy(kAlongM, operands.scaleA, groups.scaleAStride);
      scaleBy(kAlongN, operands.scaleB, groups.scaleBStride);
    }
    if constexpr (Problem::kAlphaVector != kAbsent)
      scaleBy(Problem::kAlphaVector, operands.alphaVector, groups.alphaVectorStride);
    if constexpr (!kIsGated) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < kCount; ++i) values[i] = withC(values[i], oldC[i]);
    }
    if constexpr (Problem::kBias != kAbsent && !kIsGradient) {
      withBias([&](const auto* bias) { combine<false>(fragment, values, Problem::kBias, bias); });
    }
    if constexpr (kIsGated) return;
    if constexpr (Problem::kOutputE && !kIsGradient) {
      using OutputE = typename Problem::OutputE;
      fragment.forEachIn(e_, operands.stridesE,
                         [&](int i, OutputE& e) { e = convert<OutputE>(values[i]); });
    }
    if constexpr (Problem::kActivation && !kIsGradient) activateAll(values);
    if constexpr (Problem::kActivation && kIsGradient) multiplyByActivatedE(fragment, values);
    if constexpr (Problem::kAmax) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < kCount; ++i) {
        const Compute magnitude = values[i] < 0 ? -values[i] : values[i];
        if (fragment.has(i) && magnitude > amax_) amax_ = magnitude;
      }
    }
    if constexpr (Problem::kScaleCD) mapEach(values, [&](Compute x) { return x * scaleD_; });
  }

  // Finishes the rows of a gated D from `row` on, from the sums of their gates and up projections.
  // The first must be within D.
  GEMMTUNE_INLINE void storeGated(Index row, Index column, Accums gateSums, Accums upSums) {
    constexpr int kStep = kGateIsInterleaved ? 2 : 1;
    const int rows = static_cast<int>(minOf<Index>(rowsOfD() - row, Width));
    const Outputs oldC = loadC(row, column);
    Compute gates[Width], ups[Width];
    using Rows = OutputFragment<Width, 1, kStep>;
    compute(Rows{gateRowOf(row), column, kStep * rows, 1}, gateSums.at, nullptr, gates);
    compute(Rows{upRowOf(row, arguments_.m), column, kStep * rows, 1}, upSums.at, nullptr, ups);
    applyGate(arguments_, gates, ups);
    GEMMTUNE_UNROLL
    for (int i = 0; i < Width; ++i) {
      Compute& value = gates[i];
      value = withC(value, oldC.at[i]);
      if (Problem::kAmax && i < rows) amax_ = maxOf(amax_, value < 0 ? -value : value);
      if constexpr (Problem::kScaleCD) value *= scaleD_;
    }
    storeResults(row, column, gates);
  }

  // A family's own stores use these.
  GEMMTUNE_INLINE Compute scaled(Accum sum) const { return alpha_ * convert<Compute>(sum); }
  GEMMTUNE_INLINE Compute withC(Compute value, Output oldC) const {
    return value + beta_ * convert<Compute>(oldC);
  }

  // Most calls ask for no more than a bias along M and one of these activations. If this is such a
  // call, and the problem type has no vector of scales, E or amax, then biasOf() and finishAll()
  // complete what scaled() and withC() began. They are short enough to unroll over a whole tile.
  GEMMTUNE_INLINE bool isUsualCall() const {
    const EpilogueOperands& operands = arguments_.epilogue;
    if (Problem::kBias == kAlongEither && operands.alongN) return false;
    return !Problem::kActivation || operands.activation == Activation::None ||
           operands.activation == Activation::Relu || operands.activation == Activation::Gelu;
  }

  GEMMTUNE_INLINE Compute biasOf(Index row) const {
    Compute value = {};
    if (row >= arguments_.m) return value;
    withBias([&](const auto* bias) { value = convert<Compute>(bias[row]); });
    return value;
  }

  template <int Count>
  GEMMTUNE_INLINE void finishAll(Compute (&values)[Count]) const {
    if constexpr (Problem::kActivation) {
      if (arguments_.epilogue.activation == Activation::Relu) {
        activate<Compute>(Activation::Relu, values, 0, 0);
      } else if (arguments_.epilogue.activation == Activation::Gelu) {
        activate<Compute>(Activation::Gelu, values, 0, 0);
      }
    }
    if constexpr (Problem::kScaleCD) mapEach(values, [&](Compute x) { return x * scaleD_; });
  }

  // Returns whether storeScaled() does all that store() would. It takes a fraction of the
  // instructions, which are much of a small size's time.
  GEMMTUNE_INLINE bool onlyScales() const {
    return !Problem::kHasFeatures && !readsC() && hasAdjacentRows();
  }

  // A tile of D, with `rows` that lie inside it.
  struct ScaledTarget {
    Output* d;
    int rows;
    bool inVectors;
  };

  GEMMTUNE_INLINE ScaledTarget scaledTarget(Index row, Index column, int rows) const {
    Output* const d = d_ + row + column * arguments_.stridesD.ld;
    return {d, rows, rows % Width == 0 && isVectorAligned<Width>(d, arguments_.stridesD.ld)};
  }

  GEMMTUNE_INLINE void storeScaled(const ScaledTarget& tile, int row, int column, Accums accum,
                                   bool inside) const {
    Outputs values;
    GEMMTUNE_UNROLL
    for (int i = 0; i < Width; ++i) values.at[i] = convert<Output>(scaled(accum.at[i]));
    if (!inside) return;
    // If NVIDIA's compiler saw that the row's low bits are zero, it would split the vector store.
    Output* const to = tile.d + column * arguments_.stridesD.ld + opaque(row);
    if (tile.inVectors) return storeVector(to, values);
    GEMMTUNE_UNROLL
    for (int i = 0; i < Width; ++i) {
      if (i == 0 || row + i < tile.rows) to[i] = values.at[i];
    }
  }

  GEMMTUNE_INLINE void finish() const {
    if constexpr (Problem::kAmax) {
      // Non-negative floats are ordered as their bits are, so an integer maximum serves.
      using Bits = Conditional<sizeof(Compute) == 4, int, long long>;
      atomicMaximum(static_cast<Bits*>(arguments_.epilogue.amax), bitCast<Bits>(amax_));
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

  template <typename Use>
  GEMMTUNE_INLINE void withBias(const Use& use) const {
    withType(arguments_.epilogue.bias, arguments_.epilogue.biasType, typename Problem::BiasTypes{},
             [&](const auto* bias) {
               use(bias + (kIsGrouped ? group_ * arguments_.groups.biasStride : 0));
             });
  }

  GEMMTUNE_INLINE Index rowsOfD() const { return kIsGated ? arguments_.m / 2 : arguments_.m; }

  GEMMTUNE_INLINE bool isWhole(const Output* at, const KernelStrides& strides, Index row) const {
    return Width > 1 && strides.element == 1 && row + Width <= rowsOfD() &&
           isVectorAligned<Width>(at, 0);
  }

  GEMMTUNE_INLINE void storeResults(Index row, Index column,
                                    const Compute (&results)[Width]) const {
    Outputs values;
    GEMMTUNE_UNROLL
    for (int i = 0; i < Width; ++i) values.at[i] = convert<Output>(results[i]);
    const KernelStrides& strides = arguments_.stridesD;
    Output* const to = d_ + row * strides.element + column * strides.ld;
    if (isWhole(to, strides, row)) return storeVector(to, values);
    GEMMTUNE_UNROLL
    for (int i = 0; i < Width; ++i) {
      if (i == 0 || row + i < rowsOfD()) to[i * strides.element] = values.at[i];
    }
  }

  // Multiplies the values by a vector along M or N, or adds it to them.
  template <bool Multiplies, typename Fragment, typename Element>
  GEMMTUNE_INLINE void combine(const Fragment& fragment, Compute (&values)[Fragment::kCount],
                               int side, const Element* vector) const {
    const auto apply = [&](const Element* loaded, bool byColumn) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Fragment::kCount; ++i) {
        const Compute other =
            convert<Compute>(loaded[byColumn ? Fragment::columnOf(i) : Fragment::rowOf(i)]);
        values[i] = Multiplies ? values[i] * other : values[i] + other;
      }
    };
    if (side == kAlongN || (side == kAlongEither && arguments_.epilogue.alongN)) {
      Element loaded[Fragment::kColumns] = {};
      GEMMTUNE_UNROLL
      for (int j = 0; j < Fragment::kColumns; ++j) {
        if (fragment.hasColumn(j)) loaded[j] = vector[fragment.column + Fragment::columnOffset(j)];
      }
      return apply(loaded, true);
    }
    Element loaded[Fragment::kRows] = {};
    GEMMTUNE_UNROLL
    for (int i = 0; i < Fragment::kRows; ++i) {
      if (fragment.hasRow(i)) loaded[i] = vector[fragment.row + Fragment::rowOffset(i)];
    }
    apply(loaded, false);
  }

  // Integers go through fp64, which holds them all.
  template <int Count>
  GEMMTUNE_INLINE void activateAll(Compute (&values)[Count]) const {
    using Real = Conditional<kSame<Compute, float>, float, double>;
    const EpilogueOperands& operands = arguments_.epilogue;
    Real reals[Count];
    GEMMTUNE_UNROLL
    for (int i = 0; i < Count; ++i) reals[i] = values[i];
    activate<Real>(operands.activation, reals, scalarOf(operands.activationP, 0),
                   scalarOf(operands.activationQ, 0));
    GEMMTUNE_UNROLL
    for (int i = 0; i < Count; ++i) values[i] = convert<Compute>(reals[i]);
  }

  template <typename Fragment>
  GEMMTUNE_INLINE void multiplyByActivatedE(const Fragment& fragment,
                                            Compute (&values)[Fragment::kCount]) const {
    if (arguments_.epilogue.activation == Activation::None) return;
    typename Problem::OutputE loaded[Fragment::kCount] = {};
    fragment.forEachIn(e_, arguments_.epilogue.stridesE,
                       [&](int i, const auto& e) { loaded[i] = e; });
    Compute factors[Fragment::kCount];
    GEMMTUNE_UNROLL
    for (int i = 0; i < Fragment::kCount; ++i) factors[i] = convert<Compute>(loaded[i]);
    activateAll(factors);
    GEMMTUNE_UNROLL
    for (int i = 0; i < Fragment::kCount; ++i) values[i] *= factors[i];
  }

  template <typename Fragment>
  GEMMTUNE_INLINE void roundIfAtRandom([[maybe_unused]] const Fragment& fragment,
                                       [[maybe_unused]] Compute (&values)[Fragment::kCount]) const {
    if constexpr (kRoundsAtRandom && kIsEightBitFloat<Output>) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Fragment::kCount; ++i) {
        const Index row = fragment.row + Fragment::rowOffset(Fragment::rowOf(i));
        const Index column = fragment.column + Fragment::columnOffset(Fragment::columnOf(i));
        values[i] = widen(roundAtRandom<Output>(
            arguments_, Rounded::D, firstSerial_ + row + column * arguments_.m, values[i]));
      }
    }
  }

  const KernelArguments& arguments_;
  Index group_;
  Output* d_;
  const Output* c_;
  typename Problem::OutputE* e_ = nullptr;
  Compute alpha_, beta_;
  Compute scaleD_ = {};
  Compute amax_ = {};
  Index firstSerial_ = 0;  // of the batch's elements, if those of all batches are counted
};

}  // namespace gemmtune
