// A GEMM as the BLAS interfaces give it.
#pragma once

#include <gemmtune/gemmtune.h>

#include <complex>
#include <optional>
#include <type_traits>

namespace gemmtune {

constexpr int kCblasRowMajor = 101, kCblasColumnMajor = 102;

// It is empty for an invalid op.
using MaybeOp = std::optional<gemmtune_op>;

MaybeOp opOfLetter(char letter);
MaybeOp opOfCblas(int number);

template <typename T>
constexpr gemmtune_type kBlasType =
    std::is_floating_point_v<T> ? (sizeof(T) == 4 ? GEMMTUNE_F32 : GEMMTUNE_F64)
                                : (sizeof(T) == 8 ? GEMMTUNE_COMPLEX_F32 : GEMMTUNE_COMPLEX_F64);

int64_t bytesOfBlasType(gemmtune_type type);

// CBLAS takes real scalars by value, and complex ones by address.
template <typename T>
using CblasScalar = std::conditional_t<std::is_floating_point_v<T>, T, const T*>;

template <typename T>
const T* addressOfScalar(const CblasScalar<T>& scalar) {
  if constexpr (std::is_floating_point_v<T>) {
    return &scalar;
  } else {
    return scalar;
  }
}

struct BlasMatrix {
  MaybeOp op;
  const void* data;
  int64_t ld;
  int64_t batchStride = 0;
};

// The product is column-major.
struct BlasProduct {
  gemmtune_type type;
  int64_t m, n, k;
  const void* alpha;
  const void* beta;
  BlasMatrix a, b, c;
  int64_t batch = 1;
  bool byPointers = false;  // each matrix's data is then an array of `batch` pointers

  // Makes a product that was filled in from CBLAS's arguments column-major. An invalid order makes
  // A's op invalid.
  void convertFrom(int order);

  // Returns the first invalid argument's position among those of Fortran's plain GEMM, or 0.
  int firstInvalid() const;
  bool doesNothing() const;
  // Returns a number under 16 that tells whether each of alpha and beta is 0, 1 or something else.
  int classOfScalars() const;
  // Pointers that are evenly spaced become strides.
  gemmtune_call described() const;
  BlasProduct member(int64_t index) const;
};

}  // namespace gemmtune
