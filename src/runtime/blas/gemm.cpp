// ?gemm_ and cblas_?gemm, as the reference BLAS defines them.
#include "runtime/blas/gemm.h"

#include <array>
#include <cstdio>
#include <string>

#include "runtime/blas/intercepted_call.h"

namespace gemmtune {
namespace {

uint32_t lowerHalfAt(const void* integer) { return integerAt(IntegerWidth::Bits32, integer); }

void printInvalid(const char* routine, int position) {
  std::fprintf(stderr, "gemmtune: argument %d of %s is invalid\n", position, routine);
}

// A program may have its own xerbla_. It takes the name in capitals, padded to six.
void reportToFortran(const char* routine, int position) {
  const std::string given = routine;
  const char letter = given[given.find("gemm") - 1];
  const std::string name = std::string(1, static_cast<char>(letter - 'a' + 'A')) + "GEMM ";
  const auto report =
      reinterpret_cast<void (*)(const char*, const int*, size_t)>(systemFunction("xerbla_"));
  report != nullptr ? report(name.c_str(), &position, name.size())
                    : printInvalid(routine, position);
}

void reportToCblas(const char* routine, int position) {
  const auto report = reinterpret_cast<void (*)(int, const char*, const char*, ...)>(
      systemFunction("cblas_xerbla"));
  report != nullptr ? report(position, routine, "") : printInvalid(routine, position);
}

// The integers are of either width.
template <typename T>
void fortranGemm(const char* opA, const char* opB, const void* m, const void* n, const void* k,
                 const void* alpha, const void* a, const void* lda, const void* b, const void* ldb,
                 const void* beta, void* c, const void* ldc, Aside<SystemRoutine> routine,
                 Aside<const void> caller) {
  InterceptedCall call(*routine.get(), caller.get());
  const auto serve = [&] {
    const auto at = [&](const void* integer) { return integerAt(call.width(), integer); };
    const BlasProduct product{kBlasType<T>,
                              at(m),
                              at(n),
                              at(k),
                              alpha,
                              beta,
                              {opOfLetter(*opA), a, at(lda)},
                              {opOfLetter(*opB), b, at(ldb)},
                              {GEMMTUNE_AS_IS, c, at(ldc)}};
    if (const int position = product.firstInvalid()) return call.refuse(reportToFortran, position);
    return call.run(product);
  };
  // Fortran also passes the length of each letter.
  call.serveOrPassOn(serve, opA, opB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, size_t{1},
                     size_t{1});
}

template <typename T>
void cblasGemm(int order, int opA, int opB, int64_t m, int64_t n, int64_t k, CblasScalar<T> alpha,
               const T* a, int64_t lda, const T* b, int64_t ldb, CblasScalar<T> beta, T* c,
               int64_t ldc, Aside<SystemRoutine> routine, Aside<const void> caller) {
  InterceptedCall call(*routine.get(), caller.get());
  const auto serve = [&] {
    const auto of = [&](int64_t integer) { return integerOf(call.width(), integer); };
    BlasProduct product{kBlasType<T>,
                        of(m),
                        of(n),
                        of(k),
                        addressOfScalar<T>(alpha),
                        addressOfScalar<T>(beta),
                        {opOfCblas(opA), a, of(lda)},
                        {opOfCblas(opB), b, of(ldb)},
                        {GEMMTUNE_AS_IS, c, of(ldc)}};
    if (order != kCblasRowMajor && order != kCblasColumnMajor) return call.refuse(reportToCblas, 1);
    if (!product.a.op || !product.b.op) return call.refuse(reportToCblas, product.a.op ? 3 : 2);
    product.convertFrom(order);
    // As in the reference CBLAS, an error is reported by its position in the column-major call.
    if (const int position = product.firstInvalid())
      return call.refuse(reportToCblas, position + 1);
    return call.run(product);
  };
  call.serveOrPassOn(serve, order, opA, opB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

SystemRoutine& plainGemmOf(gemmtune_type type) {
  static constinit std::array routines{SystemRoutine("sgemm_", IntegerWidth::Unknown),
                                       SystemRoutine("dgemm_", IntegerWidth::Unknown),
                                       SystemRoutine("cgemm_", IntegerWidth::Unknown),
                                       SystemRoutine("zgemm_", IntegerWidth::Unknown)};
  return routines[type - GEMMTUNE_F32];
}

}  // namespace

IntegerWidth widthOfPlainGemm(gemmtune_type type, const void* caller) {
  return plainGemmOf(type).bindingFor(caller).width;
}

void multiplyOneByOne(const BlasProduct& product, const void* caller) {
  constexpr std::array kGemms{fortranGemm<float>, fortranGemm<double>,
                              fortranGemm<std::complex<float>>, fortranGemm<std::complex<double>>};
  // R is OpenBLAS's letter for a conjugate.
  const char opA = product.a.op ? "NTRC"[*product.a.op] : '?';
  const char opB = product.b.op ? "NTRC"[*product.b.op] : '?';
  for (int64_t index = 0; index < product.batch; ++index) {
    // A BLAS with 32-bit integers reads the lower halves of these.
    const BlasProduct one = product.member(index);
    kGemms[one.type - GEMMTUNE_F32](&opA, &opB, &one.m, &one.n, &one.k, one.alpha, one.a.data,
                                    &one.a.ld, one.b.data, &one.b.ld, one.beta,
                                    const_cast<void*>(one.c.data), &one.c.ld,
                                    Aside(&plainGemmOf(one.type)), Aside(caller));
    if (one.firstInvalid() != 0) return;
  }
}

// Assembly refers to these by name.
#define GEMMTUNE_HIDDEN [[gnu::used, gnu::visibility("hidden")]]

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GEMMTUNE_FORTRAN_GEMM(name, T, width)                                                      \
  extern "C" {                                                                                     \
  GEMMTUNE_HIDDEN constinit SystemRoutine gemmtune_system_##name(#name, IntegerWidth::width);      \
  GEMMTUNE_HIDDEN void gemmtune_entry_##name(const char* opA, const char* opB, const void* m,      \
                                             const void* n, const void* k, const T* alpha,         \
                                             const T* a, const void* lda, const T* b,              \
                                             const void* ldb, const T* beta, T* c,                 \
                                             const void* ldc) {                                    \
    const void* const caller = __builtin_return_address(0);                                        \
    auto* const target = gemmtune_system_##name.shortcut().targetOf(                               \
        caller, lowerHalfAt(m), lowerHalfAt(n), lowerHalfAt(k), fortranGemm<T>);                   \
    target(opA, opB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, Aside(&gemmtune_system_##name), \
           Aside(caller));                                                                         \
  }                                                                                                \
  }                                                                                                \
  GEMMTUNE_EXPORT_ROUTINE(name, "(%rdx)", "(%rcx)", "(%r8)")

#define GEMMTUNE_CBLAS_GEMM(name, T, width)                                                     \
  extern "C" {                                                                                  \
  GEMMTUNE_HIDDEN constinit SystemRoutine gemmtune_system_##name(#name, IntegerWidth::width);   \
  GEMMTUNE_HIDDEN void gemmtune_entry_##name(int order, int opA, int opB, int64_t m, int64_t n, \
                                             int64_t k, CblasScalar<T> alpha, const T* a,       \
                                             int64_t lda, const T* b, int64_t ldb,              \
                                             CblasScalar<T> beta, T* c, int64_t ldc) {          \
    const void* const caller = __builtin_return_address(0);                                     \
    auto* const target =                                                                        \
        gemmtune_system_##name.shortcut().targetOf(caller, m, n, k, cblasGemm<T>);              \
    target(order, opA, opB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc,                       \
           Aside(&gemmtune_system_##name), Aside(caller));                                      \
  }                                                                                             \
  }                                                                                             \
  GEMMTUNE_EXPORT_ROUTINE(name, "%ecx", "%r8d", "%r9d")
// NOLINTEND(bugprone-macro-parentheses)

// The OpenBLAS in the wheels of NumPy and SciPy has a prefix, and for 64-bit integers a suffix.
#define GEMMTUNE_EVERY_GEMM(gemm, T)                   \
  GEMMTUNE_FORTRAN_GEMM(gemm##_, T, Unknown)           \
  GEMMTUNE_FORTRAN_GEMM(gemm##_64_, T, Bits64)         \
  GEMMTUNE_FORTRAN_GEMM(scipy_##gemm##_, T, Bits32)    \
  GEMMTUNE_FORTRAN_GEMM(scipy_##gemm##_64_, T, Bits64) \
  GEMMTUNE_CBLAS_GEMM(cblas_##gemm, T, Unknown)        \
  GEMMTUNE_CBLAS_GEMM(cblas_##gemm##64_, T, Bits64)    \
  GEMMTUNE_CBLAS_GEMM(scipy_cblas_##gemm, T, Bits32)   \
  GEMMTUNE_CBLAS_GEMM(scipy_cblas_##gemm##64_, T, Bits64)

GEMMTUNE_EVERY_GEMM(sgemm, float)
GEMMTUNE_EVERY_GEMM(dgemm, double)
GEMMTUNE_EVERY_GEMM(cgemm, std::complex<float>)
GEMMTUNE_EVERY_GEMM(zgemm, std::complex<double>)

}  // namespace gemmtune
