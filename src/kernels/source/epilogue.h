// From finished sums to D, for every family.
#pragma once

#include "kernels/source/basics.h"

namespace gemmtune {

// Where one batch's sums go: D = alpha sums + beta C.
template <typename Problem>
struct Epilogue {
  using T = typename Problem::Compute;

  T* d;
  const T* c;
  KernelStrides stridesD, stridesC;
  T alpha, beta;
  Index rows;   // that may be written
  bool atomic;  // add to D, which already holds beta C

  static GEMMTUNE_INLINE Epilogue toD(const KernelArguments& arguments, Index batch) {
    return {static_cast<T*>(arguments.d) + batch * arguments.stridesD.batch,
            static_cast<const T*>(arguments.c) + batch * arguments.stridesC.batch,
            arguments.stridesD,
            arguments.stridesC,
            static_cast<T>(arguments.alpha),
            static_cast<T>(arguments.beta),
            arguments.m,
            false};
  }

  static GEMMTUNE_INLINE T* partialSums(const KernelArguments& arguments, Index batch, int split) {
    return static_cast<T*>(arguments.workspace) +
           (split * arguments.batch + batch) * arguments.n * arguments.partialLd;
  }

  // For the sums over one split's share of K.
  static GEMMTUNE_INLINE Epilogue forSplit(const KernelArguments& arguments, Index batch,
                                           int split) {
    Epilogue epilogue = toD(arguments, batch);
    if (arguments.partials > 0) {
      epilogue.d = partialSums(arguments, batch, split);
      epilogue.stridesD = {1, arguments.partialLd, 0};
      epilogue.alpha = 1;
      epilogue.rows = arguments.partialLd;
    }
    epilogue.atomic = arguments.splits > 1 && arguments.partials == 0;
    if (arguments.splits > 1) epilogue.beta = 0;
    return epilogue;
  }

  // For sums over a further block of K, once D holds the result of the earlier ones.
  GEMMTUNE_INLINE Epilogue continued() const {
    return {d, d, stridesD, stridesD, alpha, 1, rows, false};
  }

  GEMMTUNE_INLINE bool readsC() const { return beta != 0; }

  // Whether adjacent rows can be read and written together.
  GEMMTUNE_INLINE bool isContiguous() const {
    return !atomic && stridesD.element == 1 && (!readsC() || stridesC.element == 1);
  }

  template <int Width>
  GEMMTUNE_INLINE bool takesAlignedVectors() const {
    return isContiguous() && rows % Width == 0 && takesVectors<Width>(d, stridesD.ld) &&
           (!readsC() || takesVectors<Width>(c, stridesC.ld));
  }

  // `Sums` is an element or a CPU vector. `oldC` is 0 where C is not read.
  template <typename Sums>
  GEMMTUNE_INLINE Sums result(Sums sums, Sums oldC) const {
    return alpha * sums + beta * oldC;
  }

  GEMMTUNE_INLINE void store(Index row, Index column, T sum) const {
    T* const element = d + row * stridesD.element + column * stridesD.ld;
    if (atomic) {
      atomicAddTo(element, alpha * sum);
    } else {
      *element = result(sum, readsC() ? c[row * stridesC.element + column * stridesC.ld] : T(0));
    }
  }
};

}  // namespace gemmtune
