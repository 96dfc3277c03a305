// cuBLAS's GEMMs.
#include "runtime/cublas/compute_type.h"
#include "runtime/cublas/exports.h"
#include "runtime/cublas/handles.h"
#include "runtime/gpu_shim/blas_gemm.h"
#include "runtime/gpu_shim/request.h"
#include "runtime/shim/settings.h"

namespace gemmtune {
namespace {

struct HandleGetters {
  using Getter = int(void* handle, int* value);

  int (*stream)(void* handle, void** stream) = nullptr;
  Getter* pointerMode = nullptr;
  Getter* mathMode = nullptr;
  Getter* atomicsMode = nullptr;
  Getter* smCountTarget = nullptr;

  explicit HandleGetters(const VendorLibrary& library) {
    library.import(stream, "cublasGetStream_v2");
    library.import(pointerMode, "cublasGetPointerMode_v2");
    library.import(mathMode, "cublasGetMathMode");
    library.import(atomicsMode, "cublasGetAtomicsMode");
    library.import(smCountTarget, "cublasGetSmCountTarget");
  }
};

// The known algorithms are the default, the numbered ones with and without tensor cores, and
// autotuning.
bool isKnownAlgorithm(int algorithm) {
  return (algorithm >= -1 && algorithm <= 23) || (algorithm >= 99 && algorithm <= 115) ||
         algorithm == 999;
}

Compute computeOf(const BlasGemm& gemm, int mathMode) {
  if (!gemm.computeType) return underMathMode(usualComputeOf(gemm.d.type), mathMode);
  const Compute asked = computeOfCublas(*gemm.computeType);
  const Compute underMode = underMathMode(asked, mathMode);
  // 32F_PEDANTIC holds whatever the handle allows.
  return underMode == Compute::Tf32 && *gemm.computeType != kCublasCompute32F ? asked : underMode;
}

PassOnReason describeGemm(const HandleGetters& get, const BlasGemm& gemm, const HeldHandle& held,
                          Request& request) {
  int pointerMode = 0;
  int mathMode = 0;
  int atomicsMode = 0;
  int smCountTarget = 0;
  if (gemm.handle == nullptr || get.stream(gemm.handle, &request.stream) != kSuccess ||
      get.pointerMode(gemm.handle, &pointerMode) != kSuccess ||
      get.mathMode(gemm.handle, &mathMode) != kSuccess ||
      get.atomicsMode(gemm.handle, &atomicsMode) != kSuccess ||
      get.smCountTarget(gemm.handle, &smCountTarget) != kSuccess) {
    return "its handle is invalid";
  }
  if (pointerMode != 0) return kScalarsOnGpu;
  if (smCountTarget != 0) return "its handle keeps to a part of the GPU";
  if (!isKnownAlgorithm(gemm.algorithm)) return "its algorithm is unknown";
  if (isEightBitFloat(gemm.a.type)) return kUnknownTypes;

  VendorSettings& settings = request.route.settings;
  settings[gpu_setting::kComputeType] = gemm.computeType.value_or(0);
  settings[gpu_setting::kMathMode] = mathMode;
  settings[gpu_setting::kAlgorithm] = gemm.algorithm;
  settings[gpu_setting::kAtomicsMode] = atomicsMode;
  if (const auto given = held.workspaceOn(request.stream)) {
    request.setWorkspace(given->memory, given->bytes);
  } else {
    settings[gpu_setting::kOwnWorkspace] = 1;
    request.route.workspaceBytes = kMostBorrowedBytes;
  }
  return describe(gemm, kCublasPlain, computeOf(gemm, mathMode), request.call);
}

bool serveGemm(const Routine<HandleGetters>::Binding& binding, const BlasGemm& gemm,
               const HeldHandle& held) {
  return serveIfWanted(binding.vendor, gemm.m, gemm.n, gemm.k, [&](Request& request) {
    return describeGemm(binding.api, gemm, held, request);
  });
}

template <typename... Arguments>
int multiply(Routine<HandleGetters>& routine, const void* caller, const BlasGemm& gemm,
             Arguments... arguments) {
  const HeldHandle held(gemm.handle);
  const auto serve = [&](const auto& binding) { return serveGemm(binding, gemm, held); };
  return serveOrPassOn(routine, caller, serve, arguments...);
}

gemmtune_matrix exMatrix(const void* data, int type, int64_t ld, int64_t stride = 0) {
  return blasMatrix(data, typeNumbered(type), ld, stride);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define GEMMTUNE_GEMM(name, parameters, arguments, fields)                                     \
  GEMMTUNE_EXPORT(                                                                             \
      "libcublas", HandleGetters, name, parameters,                                            \
      multiply(routine, caller, {GEMMTUNE_SIDE_ARGUMENTS, alpha, beta, GEMMTUNE_ITEMS fields}, \
               GEMMTUNE_ITEMS arguments))

#define GEMMTUNE_GEMMS_OF(letter, plain, type)                                    \
  GEMMTUNE_TYPED_GEMMS(GEMMTUNE_GEMM, plain, cublas##letter##gemmBatched,         \
                       cublas##letter##gemmStridedBatched, int, type)             \
  GEMMTUNE_TYPED_GEMMS(GEMMTUNE_GEMM, plain##_64, cublas##letter##gemmBatched_64, \
                       cublas##letter##gemmStridedBatched_64, int64_t, type)

#define GEMMTUNE_EX_OPERANDS(Int)                                                           \
  GEMMTUNE_SIDES(Int), const void *alpha, const void *a, int typeA, Int lda, const void *b, \
      int typeB, Int ldb, const void *beta, void *c, int typeC, Int ldc
#define GEMMTUNE_EX_ARGUMENTS \
  GEMMTUNE_SIDE_ARGUMENTS, alpha, a, typeA, lda, b, typeB, ldb, beta, c, typeC, ldc
#define GEMMTUNE_EX_MATRICES \
  exMatrix(a, typeA, lda), exMatrix(b, typeB, ldb), exMatrix(c, typeC, ldc), exMatrix(c, typeC, ldc)

#define GEMMTUNE_EX_GEMMS(suffix, Int)                                                             \
  GEMMTUNE_GEMM(cublasSgemmEx##suffix, (GEMMTUNE_EX_OPERANDS(Int)), (GEMMTUNE_EX_ARGUMENTS),       \
                (GEMMTUNE_EX_MATRICES, 1, GEMMTUNE_STRIDED, kCublasCompute32F))                    \
  GEMMTUNE_GEMM(cublasGemmEx##suffix, (GEMMTUNE_EX_OPERANDS(Int), int compute, int algorithm),     \
                (GEMMTUNE_EX_ARGUMENTS, compute, algorithm),                                       \
                (GEMMTUNE_EX_MATRICES, 1, GEMMTUNE_STRIDED, compute, algorithm))                   \
  GEMMTUNE_GEMM(cublasGemmBatchedEx##suffix,                                                       \
                (GEMMTUNE_EX_OPERANDS(Int), Int batch, int compute, int algorithm),                \
                (GEMMTUNE_EX_ARGUMENTS, batch, compute, algorithm),                                \
                (GEMMTUNE_EX_MATRICES, batch, GEMMTUNE_POINTERS, compute, algorithm))              \
  GEMMTUNE_GEMM(                                                                                   \
      cublasGemmStridedBatchedEx##suffix,                                                          \
      (GEMMTUNE_SIDES(Int), const void* alpha, const void* a, int typeA, Int lda, int64_t strideA, \
       const void* b, int typeB, Int ldb, int64_t strideB, const void* beta, void* c, int typeC,   \
       Int ldc, int64_t strideC, Int batch, int compute, int algorithm),                           \
      (GEMMTUNE_SIDE_ARGUMENTS, alpha, a, typeA, lda, strideA, b, typeB, ldb, strideB, beta, c,    \
       typeC, ldc, strideC, batch, compute, algorithm),                                            \
      (exMatrix(a, typeA, lda, strideA), exMatrix(b, typeB, ldb, strideB),                         \
       exMatrix(c, typeC, ldc, strideC), exMatrix(c, typeC, ldc, strideC), batch,                  \
       GEMMTUNE_STRIDED, compute, algorithm))
// NOLINTEND(bugprone-macro-parentheses)

GEMMTUNE_GEMMS_OF(S, cublasSgemm_v2, GEMMTUNE_F32)
GEMMTUNE_GEMMS_OF(D, cublasDgemm_v2, GEMMTUNE_F64)
GEMMTUNE_GEMMS_OF(C, cublasCgemm_v2, GEMMTUNE_COMPLEX_F32)
GEMMTUNE_GEMMS_OF(Z, cublasZgemm_v2, GEMMTUNE_COMPLEX_F64)
GEMMTUNE_GEMMS_OF(H, cublasHgemm, GEMMTUNE_F16)
GEMMTUNE_EX_GEMMS(, int)
GEMMTUNE_EX_GEMMS(_64, int64_t)

}  // namespace gemmtune
