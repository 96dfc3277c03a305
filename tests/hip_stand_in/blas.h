// What the stand-in has of hipBLASLt and rocBLAS beyond what the rocBLAS peer calls.
#pragma once

#include <array>

#include "measure/rocm_blas.h"

namespace gemmtune::rocm {

enum LtComputeType { Compute32F = 2, ComputeFastTf32 = 6, Compute64F = 7, Compute32I = 9 };
enum LtMatrixAttribute : int32_t { BatchCount = 0, BatchOffset = 1 };
enum LtOperationAttribute : int32_t { TransA = 0, TransB = 1 };
enum LtPreferenceAttribute { MaxWorkspaceBytes = 1 };

struct LtAlgorithm {
  std::array<uint8_t, 16> data;
  size_t maxWorkspaceBytes;
};

struct LtHeuristic {
  LtAlgorithm algorithm;
  size_t workspaceBytes;
  Status state;
  float waves;
  std::array<int, 4> reserved;
};

inline constexpr auto kEpilogueAttribute = static_cast<LtOperationAttribute>(2);
inline constexpr auto kBiasAttribute = static_cast<LtOperationAttribute>(3);
inline constexpr int32_t kReluEpilogue = 2;
inline constexpr int32_t kBiasEpilogue = 4;

extern "C" {

Status hipblasLtCreate(Handle* library);
Status hipblasLtDestroy(Handle library);
Status hipblasLtGetVersion(Handle library, int* version);
Status hipblasLtMatrixLayoutCreate(Handle* matrix, int type, uint64_t rows, uint64_t columns,
                                   int64_t ld);
Status hipblasLtMatrixLayoutSetAttribute(Handle matrix, LtMatrixAttribute attribute,
                                         const void* value, size_t bytes);
Status hipblasLtMatrixLayoutDestroy(Handle matrix);
Status hipblasLtMatmulDescCreate(Handle* operation, LtComputeType compute, int scalarType);
Status hipblasLtMatmulDescSetAttribute(Handle operation, LtOperationAttribute attribute,
                                       const void* value, size_t bytes);
Status hipblasLtMatmulDescDestroy(Handle operation);
Status hipblasLtMatmulPreferenceCreate(Handle* preference);
Status hipblasLtMatmulPreferenceSetAttribute(Handle preference, LtPreferenceAttribute attribute,
                                             const void* value, size_t bytes);
Status hipblasLtMatmulPreferenceDestroy(Handle preference);
Status hipblasLtMatmulAlgoGetHeuristic(Handle library, Handle operation, Handle matrixA,
                                       Handle matrixB, Handle matrixC, Handle matrixD,
                                       Handle preference, int most, LtHeuristic* found, int* count);
Status hipblasLtMatmul(Handle library, Handle operation, const void* alpha, const void* a,
                       Handle matrixA, const void* b, Handle matrixB, const void* beta,
                       const void* c, Handle matrixC, void* d, Handle matrixD,
                       const LtAlgorithm* algorithm, void* workspace, size_t workspaceBytes,
                       void* stream);

Status rocblas_get_stream(Handle library, void** stream);
Status rocblas_set_pointer_mode(Handle library, int mode);
Status rocblas_get_pointer_mode(Handle library, int* mode);
Status rocblas_get_math_mode(Handle library, int* mode);
Status rocblas_set_atomics_mode(Handle library, int mode);
Status rocblas_get_atomics_mode(Handle library, int* mode);
Status rocblas_set_workspace(Handle library, void* memory, size_t bytes);
Status rocblas_start_device_memory_size_query(Handle library);
bool rocblas_is_device_memory_size_query(Handle library);

Status rocblas_gemm_ex(Handle library, Operation transA, Operation transB, int32_t m, int32_t n,
                       int32_t k, const void* alpha, const void* a, int typeA, int32_t lda,
                       const void* b, int typeB, int32_t ldb, const void* beta, const void* c,
                       int typeC, int32_t ldc, void* d, int typeD, int32_t ldd, int computeType,
                       int algorithm, int32_t solution, uint32_t flags);
Status rocblas_sgemm(Handle library, Operation transA, Operation transB, int32_t m, int32_t n,
                     int32_t k, const float* alpha, const float* a, int32_t lda, const float* b,
                     int32_t ldb, const float* beta, float* c, int32_t ldc);
Status rocblas_sgemm_batched(Handle library, Operation transA, Operation transB, int32_t m,
                             int32_t n, int32_t k, const float* alpha, const float* const* a,
                             int32_t lda, const float* const* b, int32_t ldb, const float* beta,
                             float* const* c, int32_t ldc, int32_t batches);

// How many GEMMs have reached either library.
int standInMultiplications();
}

}  // namespace gemmtune::rocm
