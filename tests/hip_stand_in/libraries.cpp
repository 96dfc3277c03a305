// The stand-in's hiprtc, which compiles for the CPU, and its hipBLASLt and rocBLAS, in fp32 only.
#include <hip/hiprtc.h>

#include <cstring>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "hip_stand_in/stream.h"
#include "measure/rocm_blas.h"

using namespace gemmtune;
using namespace gemmtune::rocm;

struct _hiprtcProgram {
  std::string source, log, code;
};

namespace {

// ROCm 7 made these lists const.
template <typename List>
List lastParameterOf(hiprtcResult (*function)(hiprtcProgram, int, List));
using Texts = decltype(lastParameterOf(hiprtcCompileProgram));

std::string withMetadata(const std::string& source) {
  constexpr std::string_view kMark = "GEMMTUNE_KERNEL(";
  std::string text = source + "namespace gemmtune {\nalignas(16) char bytes[64 << 10];\n";
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(kMark)) continue;
    text += fmt::format("extern \"C\" const auto {0}_metadata = stand_in::describe<{0}>();\n",
                        line.substr(kMark.size(), line.find(',') - kMark.size()));
  }
  return text + "}\n";
}

hiprtcResult give(size_t* size, const std::string& text) {
  *size = text.size();
  return HIPRTC_SUCCESS;
}

hiprtcResult give(char* bytes, const std::string& text) {
  text.copy(bytes, text.size());
  return HIPRTC_SUCCESS;
}

struct Matrix {
  int64_t rows, columns, ld, stride = 0;
  int32_t batches = 1;
};
using Turns = std::array<Operation, 2>;

struct Operand {
  const void* data;
  Matrix matrix;
  Operation turn = Plain;

  const float& at(int64_t row, int64_t column, int64_t batch) const {
    if (turn != Plain) std::swap(row, column);
    return static_cast<const float*>(data)[row + column * matrix.ld + batch * matrix.stride];
  }
};

Status multiply(void* stream, int64_t depth, const void* alpha, Operand a, Operand b,
                const void* beta, Operand c, Operand d) {
  if (c.data == nullptr) return 3;
  const float scale = *static_cast<const float*>(alpha);
  const float keep = *static_cast<const float*>(beta);
  stand_in::launchOn(stream, [=] {
    for (int64_t batch = 0; batch < d.matrix.batches; ++batch) {
      for (int64_t index = 0; index < d.matrix.rows * d.matrix.columns; ++index) {
        const auto [j, i] = std::div(index, d.matrix.rows);
        float sum = 0;
        for (int64_t k = 0; k < depth; ++k) sum += a.at(i, k, batch) * b.at(k, j, batch);
        const_cast<float&>(d.at(i, j, batch)) =
            scale * sum + (keep != 0 ? keep * c.at(i, j, batch) : 0);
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
Status set(T& field, const void* value, size_t bytes) {
  if (bytes != sizeof field) return 3;
  std::memcpy(&field, value, bytes);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

const char* hiprtcGetErrorString(hiprtcResult /*result*/) { return "the stand-in refuses"; }
hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char* source, const char* /*name*/,
                                 int /*headerCount*/, Texts /*headers*/, Texts /*names*/) {
  *program = new _hiprtcProgram{source};
  return HIPRTC_SUCCESS;
}
hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) {
  delete *program;
  return HIPRTC_SUCCESS;
}
// As the real one does, it ends the process for a target that it does not know.
hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, Texts options) {
  if (count == 0 || std::string_view(options[0]) != "--offload-arch=gfx90a") std::abort();
  const TemporaryFolder folder;
  replaceFile(folder.path() / "kernel.cpp", withMetadata(program->source));
  const CommandResult result = runCommand(
      {STAND_IN_COMPILER, "-std=c++17", "-Og", "-w", "-fno-strict-aliasing", "-shared", "-fPIC",
       "-DSTAND_IN_KERNEL", std::string("-include" STAND_IN_SOURCES "/kernel.h"),
       folder.path() / "kernel.cpp", "-o", folder.path() / "kernel.so"},
      Seconds(300));
  program->log = result.output;
  if (result.failure) return HIPRTC_ERROR_COMPILATION;
  program->code = readFile(folder.path() / "kernel.so");
  return HIPRTC_SUCCESS;
}
hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t* size) {
  return give(size, program->log);
}
hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char* log) {
  return give(log, program->log);
}
hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t* size) {
  return give(size, program->code);
}
hiprtcResult hiprtcGetCode(hiprtcProgram program, char* code) { return give(code, program->code); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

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
  return attribute == BatchCount ? set(as<Matrix>(matrix).batches, value, bytes)
                                 : set(as<Matrix>(matrix).stride, value, bytes);
}
Status hipblasLtMatrixLayoutDestroy(Handle /*matrix*/) { return 0; }
Status hipblasLtMatmulDescCreate(Handle* operation, LtComputeType compute, int scalarType) {
  return compute == Compute32F && scalarType == 0 ? create(operation, Turns{Plain, Plain}) : 3;
}
Status hipblasLtMatmulDescSetAttribute(Handle operation, LtOperationAttribute attribute,
                                       const void* value, size_t bytes) {
  return set(as<Turns>(operation).at(attribute), value, bytes);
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
  const auto [turnA, turnB] = as<Turns>(operation);
  const Matrix& left = as<Matrix>(matrixA);
  return multiply(stream, turnA == Plain ? left.columns : left.rows, alpha, {a, left, turnA},
                  {b, as<Matrix>(matrixB), turnB}, beta, {c, as<Matrix>(matrixC)},
                  {d, as<Matrix>(matrixD)});
}

Status rocblas_create_handle(Handle* library) { return create<void*>(library, nullptr); }
Status rocblas_destroy_handle(Handle /*library*/) { return 0; }
Status rocblas_set_stream(Handle library, void* stream) {
  as<void*>(library) = stream;
  return 0;
}
Status rocblas_get_version_string(char* text, size_t bytes) {
  std::snprintf(text, bytes, "2.44.0");
  return 0;
}
Status rocblas_gemm_strided_batched_ex(Handle library, Operation turnA, Operation turnB, int32_t m,
                                       int32_t n, int32_t k, const void* alpha, const void* a,
                                       int typeA, int32_t lda, int64_t strideA, const void* b,
                                       int typeB, int32_t ldb, int64_t strideB, const void* beta,
                                       const void* c, int typeC, int32_t ldc, int64_t strideC,
                                       void* d, int typeD, int32_t ldd, int64_t strideD,
                                       int32_t batches, int computeType, int /*algorithm*/,
                                       int32_t /*solution*/, uint32_t /*flags*/) {
  for (const int type : {typeA, typeB, typeC, typeD, computeType}) {
    if (type != 151) return 2;
  }
  return multiply(as<void*>(library), k, alpha, {a, {0, 0, lda, strideA}, turnA},
                  {b, {0, 0, ldb, strideB}, turnB}, beta, {c, {0, 0, ldc, strideC}},
                  {d, {m, n, ldd, strideD, batches}});
}

}  // namespace gemmtune::rocm
