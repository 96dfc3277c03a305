// The GEMMs of cuBLAS and rocBLAS, which take all as arguments.
#pragma once

#include <gemmtune/gemmtune.h>

#include <cstdint>
#include <optional>

#include "runtime/gpu_shim/arithmetic.h"

namespace gemmtune {

// Enumerations have the vendor's numbers, but for the matrices' types.
struct BlasGemm {
  void* handle;
  int opA, opB;
  int64_t m, n, k;
  const void* alpha;
  const void* beta;
  gemmtune_matrix a, b, c, d;
  int64_t batch;
  gemmtune_batch_mode batchMode;
  // Only the Ex functions have these.
  std::optional<int> computeType;
  int algorithm;
  uint32_t flags;
};

constexpr gemmtune_matrix blasMatrix(const void* data, gemmtune_type type, int64_t ld,
                                     int64_t stride = 0) {
  return {.data = data, .type = type, .op = GEMMTUNE_AS_IS, .ld = ld, .batch_stride = stride};
}

// `plain` is the vendor's number for no transpose.
inline PassOnReason describe(const BlasGemm& gemm, int plain, Compute compute,
                             gemmtune_call& call) {
  call.batch_mode = gemm.batchMode;
  call.m = gemm.m, call.n = gemm.n, call.k = gemm.k, call.batch = gemm.batch;
  call.a = gemm.a, call.b = gemm.b, call.c = gemm.c, call.d = gemm.d;
  if (const PassOnReason passOnReason = setOperations(call, plain, gemm.opA, gemm.opB))
    return passOnReason;
  if (const PassOnReason passOnReason = checkLeadingDimensions(call)) return passOnReason;
  return setArithmetic(call, compute, gemm.alpha, gemm.beta);
}

}  // namespace gemmtune

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
// How every GEMM's parameters, and so its arguments, begin.
#define GEMMTUNE_SIDES(Int) void *handle, int opA, int opB, Int m, Int n, Int k
#define GEMMTUNE_SIDE_ARGUMENTS handle, opA, opB, m, n, k

// Defines the functions of one type, whose signatures the vendors share. DEFINE takes a function's
// name, its parameters, its arguments, and the fields of its BlasGemm that follow the scalars.
#define GEMMTUNE_TYPED_GEMMS(DEFINE, plain, batched, strided, Int, type)                           \
  DEFINE(plain,                                                                                    \
         (GEMMTUNE_SIDES(Int), const void* alpha, const void* a, Int lda, const void* b, Int ldb,  \
          const void* beta, void* c, Int ldc),                                                     \
         (GEMMTUNE_SIDE_ARGUMENTS, alpha, a, lda, b, ldb, beta, c, ldc),                           \
         (blasMatrix(a, type, lda), blasMatrix(b, type, ldb), blasMatrix(c, type, ldc),            \
          blasMatrix(c, type, ldc), 1, GEMMTUNE_STRIDED))                                          \
  DEFINE(batched,                                                                                  \
         (GEMMTUNE_SIDES(Int), const void* alpha, const void* a, Int lda, const void* b, Int ldb,  \
          const void* beta, void* c, Int ldc, Int batch),                                          \
         (GEMMTUNE_SIDE_ARGUMENTS, alpha, a, lda, b, ldb, beta, c, ldc, batch),                    \
         (blasMatrix(a, type, lda), blasMatrix(b, type, ldb), blasMatrix(c, type, ldc),            \
          blasMatrix(c, type, ldc), batch, GEMMTUNE_POINTERS))                                     \
  DEFINE(strided,                                                                                  \
         (GEMMTUNE_SIDES(Int), const void* alpha, const void* a, Int lda, int64_t strideA,         \
          const void* b, Int ldb, int64_t strideB, const void* beta, void* c, Int ldc,             \
          int64_t strideC, Int batch),                                                             \
         (GEMMTUNE_SIDE_ARGUMENTS, alpha, a, lda, strideA, b, ldb, strideB, beta, c, ldc, strideC, \
          batch),                                                                                  \
         (blasMatrix(a, type, lda, strideA), blasMatrix(b, type, ldb, strideB),                    \
          blasMatrix(c, type, ldc, strideC), blasMatrix(c, type, ldc, strideC), batch,             \
          GEMMTUNE_STRIDED))
// NOLINTEND(bugprone-macro-parentheses)
