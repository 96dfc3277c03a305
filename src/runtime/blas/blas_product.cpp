#include "runtime/blas/blas_product.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace gemmtune {
namespace {

std::complex<double> scalarAt(const void* address, gemmtune_type type) {
  if (type == GEMMTUNE_F32) return *static_cast<const float*>(address);
  if (type == GEMMTUNE_F64) return *static_cast<const double*>(address);
  if (type == GEMMTUNE_COMPLEX_F32) return *static_cast<const std::complex<float>*>(address);
  return *static_cast<const std::complex<double>*>(address);
}

const void* pointerAt(const void* array, int64_t index) {
  return static_cast<const void* const*>(array)[index];
}

// Describes the same matrices by a batch stride, if their pointers ascend by one.
std::optional<gemmtune_matrix> evenlySpaced(gemmtune_matrix matrix, int64_t batch) {
  const auto address = [&](int64_t index) {
    return reinterpret_cast<intptr_t>(pointerAt(matrix.data, index));
  };
  const int64_t bytes = batch > 1 ? address(1) - address(0) : 0;
  if (bytes < 0 || bytes % bytesOfBlasType(matrix.type) != 0) return std::nullopt;
  for (int64_t index = 2; index < batch; ++index) {
    if (address(index) - address(index - 1) != bytes) return std::nullopt;
  }
  matrix.data = pointerAt(matrix.data, 0);
  matrix.batch_stride = bytes / bytesOfBlasType(matrix.type);
  return matrix;
}

}  // namespace

MaybeOp opOfLetter(char letter) {
  if (letter == 'N' || letter == 'n') return GEMMTUNE_AS_IS;
  if (letter == 'T' || letter == 't') return GEMMTUNE_TRANSPOSE;
  if (letter == 'C' || letter == 'c') return GEMMTUNE_CONJUGATE_TRANSPOSE;
  return std::nullopt;
}

// 114 is OpenBLAS's addition to CBLAS.
MaybeOp opOfCblas(int number) {
  if (number == 111) return GEMMTUNE_AS_IS;
  if (number == 112) return GEMMTUNE_TRANSPOSE;
  if (number == 113) return GEMMTUNE_CONJUGATE_TRANSPOSE;
  if (number == 114) return GEMMTUNE_CONJUGATE;
  return std::nullopt;
}

int64_t bytesOfBlasType(gemmtune_type type) {
  return type == GEMMTUNE_F32 ? 4 : type == GEMMTUNE_COMPLEX_F64 ? 16 : 8;
}

void BlasProduct::convertFrom(int order) {
  if (order == kCblasRowMajor) {
    std::swap(m, n);
    std::swap(a, b);
  } else if (order != kCblasColumnMajor) {
    a.op.reset();
  }
}

int BlasProduct::firstInvalid() const {
  if (!a.op) return 1;
  if (!b.op) return 2;
  if (m < 0) return 3;
  if (n < 0) return 4;
  if (k < 0) return 5;
  if (a.ld < std::max<int64_t>(1, (*a.op & GEMMTUNE_TRANSPOSE) != 0 ? k : m)) return 8;
  if (b.ld < std::max<int64_t>(1, (*b.op & GEMMTUNE_TRANSPOSE) != 0 ? n : k)) return 10;
  return c.ld < std::max<int64_t>(1, m) ? 13 : 0;
}

bool BlasProduct::doesNothing() const {
  return m == 0 || n == 0 || batch == 0 ||
         ((k == 0 || scalarAt(alpha, type) == 0.0) && scalarAt(beta, type) == 1.0);
}

int BlasProduct::classOfScalars() const {
  const auto classOf = [](std::complex<double> scalar) {
    return scalar == 0.0 ? 0 : scalar == 1.0 ? 1 : 2;
  };
  return 4 * classOf(scalarAt(alpha, type)) + classOf(scalarAt(beta, type));
}

gemmtune_call BlasProduct::described() const {
  const auto matrixOf = [&](const BlasMatrix& given) {
    return gemmtune_matrix{given.data,        type, given.op.value_or(GEMMTUNE_AS_IS), given.ld,
                           given.batchStride, 1};
  };
  gemmtune_call call = gemmtune_default_call();
  call.m = m;
  call.n = n;
  call.k = k;
  call.batch = batch;
  call.a = matrixOf(a);
  call.b = matrixOf(b);
  call.c = matrixOf(c);
  call.alpha = scalarAt(alpha, type).real();
  call.alpha_imaginary = scalarAt(alpha, type).imag();
  call.beta = scalarAt(beta, type).real();
  call.beta_imaginary = scalarAt(beta, type).imag();
  if (byPointers) {
    const auto stridedA = evenlySpaced(call.a, batch);
    const auto stridedB = evenlySpaced(call.b, batch);
    const auto stridedC = evenlySpaced(call.c, batch);
    if (stridedA && stridedB && stridedC) {
      call.a = *stridedA;
      call.b = *stridedB;
      call.c = *stridedC;
    } else {
      call.batch_mode = GEMMTUNE_POINTERS;
    }
  }
  call.d = call.c;
  return call;
}

BlasProduct BlasProduct::member(int64_t index) const {
  BlasProduct one = *this;
  one.batch = 1;
  one.byPointers = false;
  for (BlasMatrix* const matrix : {&one.a, &one.b, &one.c}) {
    matrix->data = byPointers ? pointerAt(matrix->data, index)
                              : static_cast<const char*>(matrix->data) +
                                    index * matrix->batchStride * bytesOfBlasType(type);
  }
  return one;
}

}  // namespace gemmtune
