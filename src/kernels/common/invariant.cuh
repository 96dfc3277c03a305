// Batch-invariant kernels are compiled without FMA contraction, so that no path through the
// epilogue rounds differently from another. These overloads keep explicit FMAs in their main loops.
#pragma once

#include "kernels/common/numbers.cuh"

namespace gemmtune {

// On a CPU these round as addProduct() does.
#if defined(__CUDA_ARCH__)
GEMMTUNE_INLINE void multiplyAdd(float& sum, float a, float b) { sum = __fmaf_rn(a, b, sum); }
GEMMTUNE_INLINE void multiplyAdd(double& sum, double a, double b) { sum = __fma_rn(a, b, sum); }
#elif defined(__AMDGCN__) || defined(__FMA__)
GEMMTUNE_INLINE void multiplyAdd(float& sum, float a, float b) { sum = __builtin_fmaf(a, b, sum); }
GEMMTUNE_INLINE void multiplyAdd(double& sum, double a, double b) {
  sum = __builtin_fma(a, b, sum);
}
#endif

// The products are added in the same order as in ComplexProduct.
template <typename Real>
GEMMTUNE_INLINE void multiplyAddParts(Complex<Real>& sum, Complex<Real> a, Complex<Real> b) {
  multiplyAdd(sum.real, a.real, b.real);
  multiplyAdd(sum.imaginary, a.imaginary, b.real);
  multiplyAdd(sum.real, -a.imaginary, b.imaginary);
  multiplyAdd(sum.imaginary, a.real, b.imaginary);
}

GEMMTUNE_INLINE void multiplyAdd(Complex<float>& sum, Complex<float> a, Complex<float> b) {
  multiplyAddParts(sum, a, b);
}

GEMMTUNE_INLINE void multiplyAdd(Complex<double>& sum, Complex<double> a, Complex<double> b) {
  multiplyAddParts(sum, a, b);
}

// GCC's vectoriser fuses the usual complex product even without contraction, but only in places.
template <>
GEMMTUNE_INLINE Complex<float> Complex<float>::operator*(Complex<float> other) const {
  Complex<float> product = {};
  multiplyAddParts(product, *this, other);
  return product;
}

template <>
GEMMTUNE_INLINE Complex<double> Complex<double>::operator*(Complex<double> other) const {
  Complex<double> product = {};
  multiplyAddParts(product, *this, other);
  return product;
}

}  // namespace gemmtune
