// As much of rocBLAS's interface (ROCm 5 to 7) as its peer calls. It is declared here since Debian
// 12 and Ubuntu 22.04 do not package its headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gemmtune::rocm {

using Status = int;  // 0 is success
using Handle = void*;

enum Operation : int32_t { Plain = 111, Transpose = 112, ConjugateTranspose = 113 };

extern "C" {

Status rocblas_create_handle(Handle* library);
Status rocblas_destroy_handle(Handle library);
Status rocblas_set_stream(Handle library, void* stream);
Status rocblas_set_math_mode(Handle library, int mode);
Status rocblas_get_version_string(char* text, size_t bytes);
Status rocblas_gemm_strided_batched_ex(Handle library, Operation transA, Operation transB,
                                       int32_t m, int32_t n, int32_t k, const void* alpha,
                                       const void* a, int typeA, int32_t lda, int64_t strideA,
                                       const void* b, int typeB, int32_t ldb, int64_t strideB,
                                       const void* beta, const void* c, int typeC, int32_t ldc,
                                       int64_t strideC, void* d, int typeD, int32_t ldd,
                                       int64_t strideD, int32_t batches, int computeType,
                                       int algorithm, int32_t solution, uint32_t flags);
}

}  // namespace gemmtune::rocm
