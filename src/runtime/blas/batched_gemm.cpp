// ?gemm_batch and ?gemm_batch_strided, as oneMKL defines them for C and for Fortran.
#include <cstdio>

#include "runtime/blas/gemm.h"
#include "runtime/blas/intercepted_call.h"

namespace gemmtune {
namespace {

// The products of a group differ only in their matrices. Each of these has an item for each group.
struct GroupArrays {
  const void *m, *n, *k, *alpha, *beta, *lda, *ldb, *ldc, *sizes;

  // The product still lacks its transposes and its matrices' addresses.
  BlasProduct productAt(gemmtune_type type, IntegerWidth width, int64_t index) const {
    const auto at = [&](const void* array) { return integerAt(width, array, index); };
    const auto scalar = [&](const void* array) {
      return static_cast<const char*>(array) + index * bytesOfBlasType(type);
    };
    return {type,
            at(m),
            at(n),
            at(k),
            scalar(alpha),
            scalar(beta),
            {.ld = at(lda)},
            {.ld = at(ldb)},
            {.op = GEMMTUNE_AS_IS, .ld = at(ldc)},
            at(sizes)};
  }
};

struct Groups {
  int order;
  bool hasLetters;        // and not CBLAS's numbers, for its ops
  const void *opA, *opB;  // for each group
  GroupArrays arrays;
  const void *const *a, *const *b, *const *c;  // for each product
  const void* count;

  int64_t groups(IntegerWidth width) const { return integerAt(width, count); }

  // `first` counts the products of the groups before.
  BlasProduct group(gemmtune_type type, IntegerWidth width, int64_t index, int64_t first) const {
    const auto opAt = [&](const void* array) {
      return hasLetters ? opOfLetter(static_cast<const char*>(array)[index])
                        : opOfCblas(static_cast<const int*>(array)[index]);
    };
    BlasProduct product = arrays.productAt(type, width, index);
    product.a.op = opAt(opA);
    product.b.op = opAt(opB);
    product.a.data = static_cast<const void*>(a + first);
    product.b.data = static_cast<const void*>(b + first);
    product.c.data = static_cast<const void*>(c + first);
    product.byPointers = true;
    product.convertFrom(order);
    return product;
  }
};

struct StridedGroup {
  int order;
  MaybeOp opA, opB;
  GroupArrays arrays;  // of one item
  const void *a, *b, *c, *strideA, *strideB, *strideC;

  static int64_t groups(IntegerWidth /*width*/) { return 1; }

  BlasProduct group(gemmtune_type type, IntegerWidth width, int64_t /*index*/,
                    int64_t /*first*/) const {
    BlasProduct product = arrays.productAt(type, width, 0);
    product.a = {opA, a, product.a.ld, integerAt(width, strideA)};
    product.b = {opB, b, product.b.ld, integerAt(width, strideB)};
    product.c = {GEMMTUNE_AS_IS, c, product.c.ld, integerAt(width, strideC)};
    product.convertFrom(order);
    return product;
  }
};

template <typename Batch, typename Visit>
void forEachGroup(const Batch& batch, gemmtune_type type, IntegerWidth width, const Visit& visit) {
  int64_t first = 0;
  for (int64_t index = 0; index < batch.groups(width); ++index) {
    const BlasProduct product = batch.group(type, width, index, first);
    visit(product);
    first += product.batch;
  }
}

template <typename Batch>
bool isValidBatch(const Batch& batch, gemmtune_type type, IntegerWidth width) {
  bool valid = batch.groups(width) >= 0;
  forEachGroup(batch, type, width, [&](const BlasProduct& product) {
    valid = valid && product.firstInvalid() == 0 && product.batch >= 0;
  });
  return valid;
}

void printInvalidBatch(const char* routine, int /*position*/) {
  std::fprintf(stderr, "gemmtune: %s has an invalid order, op, size or leading dimension\n",
               routine);
}

// A program that looks for these routines finds ours, even if its BLAS has only plain GEMMs.
template <typename Batch>
void serveByPlainGemms(InterceptedCall& call, gemmtune_type type, const Batch& batch) {
  const IntegerWidth width = widthOfPlainGemm(type, call.caller());
  if (width == IntegerWidth::Unknown) call.giveUp();
  if (!isValidBatch(batch, type, width)) {
    call.refuse(printInvalidBatch, 0);
    return;
  }
  forEachGroup(batch, type, width,
               [&](const BlasProduct& product) { multiplyOneByOne(product, call.caller()); });
}

template <typename Batch, typename... Arguments>
void batchedGemm(InterceptedCall call, gemmtune_type type, const Batch& batch,
                 Arguments... arguments) {
  if (!call.hasOtherBlas()) return serveByPlainGemms(call, type, batch);
  const auto serve = [&] {
    const IntegerWidth width = call.width();
    const bool isOneGroup = batch.groups(width) == 1;
    // The BLAS spreads all the groups over its threads at once, and no verdict is about that.
    if (!isOneGroup && serveMode() != Serve::All) return call.decline("it has several groups");
    if (!isValidBatch(batch, type, width)) return call.refuse(printInvalidBatch, 0);
    if (isOneGroup) return call.run(batch.group(type, width, 0, 0));
    forEachGroup(batch, type, width, [&](const BlasProduct& product) {
      if (!call.run(product)) multiplyOneByOne(product, call.caller());
    });
    return true;
  };
  call.serveOrPassOn(serve, arguments...);
}

}  // namespace

// Integers are of either width. Those that come by value are read in place, by their lower halves
// if they have 32 bits. Fortran also passes the length of each letter.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GEMMTUNE_CBLAS_BATCH(name, T)                                                              \
  extern "C" void name(int order, const int* opA, const int* opB, const void* m, const void* n,    \
                       const void* k, const T* alpha, const void* const* a, const void* lda,       \
                       const void* const* b, const void* ldb, const T* beta, void* const* c,       \
                       const void* ldc, int64_t count, const void* sizes) {                        \
    static constinit SystemRoutine system(#name, IntegerWidth::Unknown);                           \
    const GroupArrays arrays{m, n, k, alpha, beta, lda, ldb, ldc, sizes};                          \
    const Groups batch{order, false, opA, opB, arrays, a, b, c, &count};                           \
    batchedGemm({system, __builtin_return_address(0)}, kBlasType<T>, batch, order, opA, opB, m, n, \
                k, alpha, a, lda, b, ldb, beta, c, ldc, count, sizes);                             \
  }

#define GEMMTUNE_FORTRAN_BATCH(name, T)                                                        \
  extern "C" void name(const char* opA, const char* opB, const void* m, const void* n,         \
                       const void* k, const T* alpha, const void* const* a, const void* lda,   \
                       const void* const* b, const void* ldb, const T* beta, void* const* c,   \
                       const void* ldc, const void* count, const void* sizes) {                \
    static constinit SystemRoutine system(#name, IntegerWidth::Unknown);                       \
    const GroupArrays arrays{m, n, k, alpha, beta, lda, ldb, ldc, sizes};                      \
    const Groups batch{kCblasColumnMajor, true, opA, opB, arrays, a, b, c, count};             \
    batchedGemm({system, __builtin_return_address(0)}, kBlasType<T>, batch, opA, opB, m, n, k, \
                alpha, a, lda, b, ldb, beta, c, ldc, count, sizes, size_t{1}, size_t{1});      \
  }

#define GEMMTUNE_CBLAS_STRIDED(name, T)                                                            \
  extern "C" void name(int order, int opA, int opB, int64_t m, int64_t n, int64_t k,               \
                       CblasScalar<T> alpha, const T* a, int64_t lda, int64_t strideA, const T* b, \
                       int64_t ldb, int64_t strideB, CblasScalar<T> beta, T* c, int64_t ldc,       \
                       int64_t strideC, int64_t size) {                                            \
    static constinit SystemRoutine system(#name, IntegerWidth::Unknown);                           \
    const GroupArrays arrays{                                                                      \
        &m, &n, &k, addressOfScalar<T>(alpha), addressOfScalar<T>(beta), &lda, &ldb, &ldc, &size}; \
    const StridedGroup batch{order, opOfCblas(opA), opOfCblas(opB), arrays,  a, b,                 \
                             c,     &strideA,       &strideB,       &strideC};                     \
    batchedGemm({system, __builtin_return_address(0)}, kBlasType<T>, batch, order, opA, opB, m, n, \
                k, alpha, a, lda, strideA, b, ldb, strideB, beta, c, ldc, strideC, size);          \
  }

#define GEMMTUNE_FORTRAN_STRIDED(name, T)                                                        \
  extern "C" void name(const char* opA, const char* opB, const void* m, const void* n,           \
                       const void* k, const T* alpha, const T* a, const void* lda,               \
                       const void* strideA, const T* b, const void* ldb, const void* strideB,    \
                       const T* beta, T* c, const void* ldc, const void* strideC,                \
                       const void* size) {                                                       \
    static constinit SystemRoutine system(#name, IntegerWidth::Unknown);                         \
    const GroupArrays arrays{m, n, k, alpha, beta, lda, ldb, ldc, size};                         \
    const StridedGroup batch{                                                                    \
        kCblasColumnMajor, opOfLetter(*opA), opOfLetter(*opB), arrays, a, b, c,                  \
        strideA,           strideB,          strideC};                                           \
    batchedGemm({system, __builtin_return_address(0)}, kBlasType<T>, batch, opA, opB, m, n, k,   \
                alpha, a, lda, strideA, b, ldb, strideB, beta, c, ldc, strideC, size, size_t{1}, \
                size_t{1});                                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define GEMMTUNE_EVERY_BATCH(gemm, T)                     \
  GEMMTUNE_CBLAS_BATCH(cblas_##gemm##_batch, T)           \
  GEMMTUNE_FORTRAN_BATCH(gemm##_batch_, T)                \
  GEMMTUNE_CBLAS_STRIDED(cblas_##gemm##_batch_strided, T) \
  GEMMTUNE_FORTRAN_STRIDED(gemm##_batch_strided_, T)

GEMMTUNE_EVERY_BATCH(sgemm, float)
GEMMTUNE_EVERY_BATCH(dgemm, double)
GEMMTUNE_EVERY_BATCH(cgemm, std::complex<float>)
GEMMTUNE_EVERY_BATCH(zgemm, std::complex<double>)

}  // namespace gemmtune
