// The stand-in's hipBLASLt and rocBLAS, in fp32 only.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "hip_stand_in/blas.h"
#include "hip_stand_in/stream.h"

using namespace gemmtune::rocm;

namespace {

struct Matrix {
  int64_t rows, columns, ld, stride = 0;
  int32_t batches = 1;
};

struct LtOperation {
  Operation transA = Plain, transB = Plain;
  int32_t epilogue = 1;
  const float* bias = nullptr;
};

struct RocblasHandle {
  void* stream = nullptr;
  int pointerMode = 0, mathMode = 0, atomicsMode = 0;
  bool isSizeQuery = false;
};

int multiplications = 0;

struct Operand {
  const void* data;
  Matrix matrix;
  Operation turn = Plain;
  bool byPointers = false;

  const float& at(int64_t row, int64_t column, int64_t batch) const {
    if (turn != Plain) std::swap(row, column);
    if (byPointers) return static_cast<const float* const*>(data)[batch][row + column * matrix.ld];
    return static_cast<const float*>(data)[row + column * matrix.ld + batch * matrix.stride];
  }
};

Status multiply(void* stream, int64_t depth, const void* alpha, Operand a, Operand b,
                const void* beta, Operand c, Operand d, LtOperation epilogue = {}) {
  ++multiplications;
  if (c.data == nullptr) return 3;
  const float scale = *static_cast<const float*>(alpha);
  const float keep = *static_cast<const float*>(beta);
  stand_in::launchOn(stream, [=] {
    for (int64_t batch = 0; batch < d.matrix.batches; ++batch) {
      for (int64_t index = 0; index < d.matrix.rows * d.matrix.columns; ++index) {
        const auto [j, i] = std::div(index, d.matrix.rows);
        float sum = 0;
        for (int64_t k = 0; k < depth; ++k) sum += a.at(i, k, batch) * b.at(k, j, batch);
        float value = scale * sum + (keep != 0 ? keep * c.at(i, j, batch) : 0);
        if ((epilogue.epilogue & kBiasEpilogue) != 0) value += epilogue.bias[i];
        if ((epilogue.epilogue & kReluEpilogue) != 0) value = std::max(value, 0.0F);
        const_cast<float&>(d.at(i, j, batch)) = value;
      }
    }
  });
  return 0;
}

template <typename T>
T& as(Handle handle) {
  return *static_cast<T*>(handle);
}

// Workers are short-lived, so nothing is freed.
template <typename T>
Status create(Handle* handle, T value) {
  *handle = static_cast<Handle>(new T(value));
  return 0;
}

template <typename T>
Status assign(T& field, T value) {
  field = value;
  return 0;
}

template <typename T>
Status set(T& field, const void* value, size_t bytes) {
  if (bytes != sizeof field) return 3;
  std::memcpy(static_cast<void*>(&field), value, bytes);
  return 0;
}

}  // namespace

namespace gemmtune::rocm {

Status hipblasLtCreate(Handle* library) { return create(library, 0); }
Status hipblasLtDestroy(Handle /*library*/) { return 0; }
Status hipblasLtGetVersion(Handle /*library*/, int* version) {
  *version = 100203;
  return 0;
}
Status hipblasLtMatrixLayoutCreate(Handle* matrix, int type, uint64_t rows, uint64_t columns,
                                   int64_t ld) {
  if (type != 0) return 3;
  return create(matrix, Matrix{static_cast<int64_t>(rows), static_cast<int64_t>(columns), ld});
}
Status hipblasLtMatrixLayoutSetAttribute(Handle matrix, LtMatrixAttribute attribute,
                                         const void* value, size_t bytes) {
  if (attribute == BatchCount) return set(as<Matrix>(matrix).batches, value, bytes);
  return attribute == BatchOffset ? set(as<Matrix>(matrix).stride, value, bytes) : 0;
}
Status hipblasLtMatrixLayoutDestroy(Handle /*matrix*/) { return 0; }
Status hipblasLtMatmulDescCreate(Handle* operation, LtComputeType compute, int scalarType) {
  return compute == Compute32F && scalarType == 0 ? create(operation, LtOperation{}) : 3;
}
Status hipblasLtMatmulDescSetAttribute(Handle operation, LtOperationAttribute attribute,
                                       const void* value, size_t bytes) {
  auto& fields = as<LtOperation>(operation);
  if (attribute == TransA) return set(fields.transA, value, bytes);
  if (attribute == TransB) return set(fields.transB, value, bytes);
  if (attribute == kEpilogueAttribute) return set(fields.epilogue, value, bytes);
  return attribute == kBiasAttribute ? set(fields.bias, value, bytes) : 0;
}
Status hipblasLtMatmulDescDestroy(Handle /*operation*/) { return 0; }
Status hipblasLtMatmulPreferenceCreate(Handle* preference) {
  return create(preference, uint64_t{});
}
Status hipblasLtMatmulPreferenceSetAttribute(Handle preference, LtPreferenceAttribute /*attribute*/,
                                             const void* value, size_t bytes) {
  return set(as<uint64_t>(preference), value, bytes);
}
Status hipblasLtMatmulPreferenceDestroy(Handle /*preference*/) { return 0; }

// Every algorithm but the last launches twice, so the best is found only by trying all 16. There
// are none for a single column.
Status hipblasLtMatmulAlgoGetHeuristic(Handle /*library*/, Handle /*operation*/, Handle /*matrixA*/,
                                       Handle /*matrixB*/, Handle /*matrixC*/, Handle matrixD,
                                       Handle /*preference*/, int most, LtHeuristic* found,
                                       int* count) {
  if (as<Matrix>(matrixD).columns == 1) return 7;
  for (*count = 0; *count < most; ++*count) found[*count] = {{{static_cast<uint8_t>(*count)}}, 64};
  return 0;
}
Status hipblasLtMatmul(Handle /*library*/, Handle operation, const void* alpha, const void* a,
                       Handle matrixA, const void* b, Handle matrixB, const void* beta,
                       const void* c, Handle matrixC, void* d, Handle matrixD,
                       const LtAlgorithm* algorithm, void* workspace, size_t workspaceBytes,
                       void* stream) {
  if (workspace == nullptr || workspaceBytes < 64) return 3;
  if (algorithm->data[0] != 15) stand_in::launchOn(stream, [] {});
  const auto [transA, transB, epilogue, bias] = as<LtOperation>(operation);
  const Matrix& left = as<Matrix>(matrixA);
  return multiply(stream, transA == Plain ? left.columns : left.rows, alpha, {a, left, transA},
                  {b, as<Matrix>(matrixB), transB}, beta, {c, as<Matrix>(matrixC)},
                  {d, as<Matrix>(matrixD)}, as<LtOperation>(operation));
}

Status rocblas_create_handle(Handle* library) { return create(library, RocblasHandle{}); }
Status rocblas_destroy_handle(Handle /*library*/) { return 0; }
Status rocblas_set_stream(Handle library, void* stream) {
  return assign(as<RocblasHandle>(library).stream, stream);
}
Status rocblas_get_stream(Handle library, void** stream) {
  return assign(*stream, as<RocblasHandle>(library).stream);
}
#define STAND_IN_MODE(name, field)                          \
  Status rocblas_set_##name(Handle library, int mode) {     \
    return assign(as<RocblasHandle>(library).field, mode);  \
  }                                                         \
  Status rocblas_get_##name(Handle library, int* mode) {    \
    return assign(*mode, as<RocblasHandle>(library).field); \
  }
STAND_IN_MODE(pointer_mode, pointerMode)
STAND_IN_MODE(math_mode, mathMode)
STAND_IN_MODE(atomics_mode, atomicsMode)
Status rocblas_set_workspace(Handle /*library*/, void* /*memory*/, size_t /*bytes*/) { return 0; }
Status rocblas_start_device_memory_size_query(Handle library) {
  return assign(as<RocblasHandle>(library).isSizeQuery, true);
}
bool rocblas_is_device_memory_size_query(Handle library) {
  return as<RocblasHandle>(library).isSizeQuery;
}
Status rocblas_get_version_string(char* text, size_t bytes) {
  std::snprintf(text, bytes, "2.44.0");
  return 0;
}
Status rocblas_gemm_strided_batched_ex(
    Handle library, Operation transA, Operation transB, int32_t m, int32_t n, int32_t k,
    const void* alpha, const void* a, int typeA, int32_t lda, int64_t strideA, const void* b,
    int typeB, int32_t ldb, int64_t strideB, const void* beta, const void* c, int typeC,
    int32_t ldc, int64_t strideC, void* d, int typeD, int32_t ldd, int64_t strideD, int32_t batches,
    int computeType, int /*algorithm*/, int32_t /*solution*/, uint32_t /*flags*/) {
  for (const int type : {typeA, typeB, typeC, typeD, computeType}) {
    if (type != 151) return 2;
  }
  return multiply(as<RocblasHandle>(library).stream, k, alpha, {a, {0, 0, lda, strideA}, transA},
                  {b, {0, 0, ldb, strideB}, transB}, beta, {c, {0, 0, ldc, strideC}},
                  {d, {m, n, ldd, strideD, batches}});
}
Status rocblas_gemm_ex(Handle library, Operation transA, Operation transB, int32_t m, int32_t n,
                       int32_t k, const void* alpha, const void* a, int /*typeA*/, int32_t lda,
                       const void* b, int /*typeB*/, int32_t ldb, const void* beta, const void* c,
                       int /*typeC*/, int32_t ldc, void* d, int /*typeD*/, int32_t ldd,
                       int /*computeType*/, int /*algorithm*/, int32_t /*solution*/,
                       uint32_t /*flags*/) {
  return multiply(as<RocblasHandle>(library).stream, k, alpha, {a, {0, 0, lda}, transA},
                  {b, {0, 0, ldb}, transB}, beta, {c, {0, 0, ldc}}, {d, {m, n, ldd}});
}
Status rocblas_sgemm(Handle library, Operation transA, Operation transB, int32_t m, int32_t n,
                     int32_t k, const float* alpha, const float* a, int32_t lda, const float* b,
                     int32_t ldb, const float* beta, float* c, int32_t ldc) {
  return multiply(as<RocblasHandle>(library).stream, k, alpha, {a, {0, 0, lda}, transA},
                  {b, {0, 0, ldb}, transB}, beta, {c, {0, 0, ldc}}, {c, {m, n, ldc}});
}
Status rocblas_sgemm_batched(Handle library, Operation transA, Operation transB, int32_t m,
                             int32_t n, int32_t k, const float* alpha, const float* const* a,
                             int32_t lda, const float* const* b, int32_t ldb, const float* beta,
                             float* const* c, int32_t ldc, int32_t batches) {
  const Operand output{static_cast<const void*>(c), {m, n, ldc, 0, batches}, Plain, true};
  return multiply(as<RocblasHandle>(library).stream, k, alpha,
                  {static_cast<const void*>(a), {0, 0, lda}, transA, true},
                  {static_cast<const void*>(b), {0, 0, ldb}, transB, true}, beta, output, output);
}

int standInMultiplications() { return multiplications; }

}  // namespace gemmtune::rocm
