#include "base/error.h"
#include "measure/peer.h"

#if defined(GEMMTUNE_WITH_CUDA) && __has_include(<cublasLt.h>)

#include <cublasLt.h>

#include <array>

#include "compile/cuda_sdk.h"

#define CUBLAS_CALL(library, name, ...) require(GEMMTUNE_IMPORT(library, name)(__VA_ARGS__), #name)

namespace gemmtune {
namespace {

constexpr int kHeuristics = 16;
constexpr uint64_t kWorkspaceBytes = uint64_t{256} << 20;

void require(cublasStatus_t status, const char* call) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw Error("{} failed with status {}", call, static_cast<int>(status));
  }
}

template <typename Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

// One case, in cuBLASLt's terms.
struct Description {
  Owned<cublasLtHandle_t> handle;
  decltype(cublasLtMatmul)* multiply;
  Owned<cublasLtMatmulDesc_t> operation;
  Owned<cublasLtMatrixLayout_t> a, b, c, d;
};

class CublasGemm : public Gemm {
 public:
  CublasGemm(Description description, const cublasLtMatmulHeuristicResult_t& choice)
      : described_(std::move(description)), choice_(choice) {}

  int64_t workspaceBytes(const Call& /*call*/) const override {
    return static_cast<int64_t>(choice_.workspaceSize);
  }

  void run(const Call& call) const override {
    const auto alpha = static_cast<float>(call.alpha);
    const auto beta = static_cast<float>(call.beta);
    require(described_.multiply(described_.handle.get(), described_.operation.get(), &alpha, call.a,
                                described_.a.get(), call.b, described_.b.get(), &beta, call.c,
                                described_.c.get(), call.d, described_.d.get(), &choice_.algo,
                                call.workspace, call.workspaceBytes,
                                static_cast<cudaStream_t>(call.stream)),
            "cublasLtMatmul");
  }

 private:
  Description described_;
  cublasLtMatmulHeuristicResult_t choice_;
};

class CublasPeer : public Peer {
 public:
  explicit CublasPeer(SharedLibrary library) : library_(std::move(library)) {
    cublasLtHandle_t handle = nullptr;
    CUBLAS_CALL(library_, cublasLtCreate, &handle);
    handle_.reset(handle, GEMMTUNE_IMPORT(library_, cublasLtDestroy));
  }

  std::string name() const override {
    const size_t version = GEMMTUNE_IMPORT(library_, cublasLtGetVersion)();
    return fmt::format("cuBLASLt {}.{}.{}", version / 10000, version / 100 % 100, version % 100);
  }

  std::vector<std::unique_ptr<Gemm>> algorithmsFor(const Case& subject) override {
    std::vector<std::unique_ptr<Gemm>> algorithms;
    const Shape& shape = subject.shape;
    for (const Strides& strides : {shape.a, shape.b, shape.c, shape.d}) {
      if (strides.element != 1 || flopsOf(shape) == 0) return algorithms;
    }
    const bool separateC = subject.inputs.beta != 0 && !subject.inputs.inPlace;
    const Description description{handle_,
                                  GEMMTUNE_IMPORT(library_, cublasLtMatmul),
                                  operationOf(subject.type),
                                  matrixOf(Operand::A, subject),
                                  matrixOf(Operand::B, subject),
                                  matrixOf(separateC ? Operand::C : Operand::D, subject),
                                  matrixOf(Operand::D, subject)};
    std::array<cublasLtMatmulHeuristicResult_t, kHeuristics> choices{};
    int count = 0;
    const cublasStatus_t status = GEMMTUNE_IMPORT(library_, cublasLtMatmulAlgoGetHeuristic)(
        handle_.get(), description.operation.get(), description.a.get(), description.b.get(),
        description.c.get(), description.d.get(), preferenceFor(subject).get(), kHeuristics,
        choices.data(), &count);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) return algorithms;
    require(status, "cublasLtMatmulAlgoGetHeuristic");
    for (int index = 0; index < count; ++index) {
      if (choices[index].state != CUBLAS_STATUS_SUCCESS) continue;
      algorithms.push_back(std::make_unique<CublasGemm>(description, choices[index]));
    }
    return algorithms;
  }

 private:
  // CUBLAS_COMPUTE_32F is plain fp32: TF32 would have to be asked for.
  Owned<cublasLtMatmulDesc_t> operationOf(const ProblemType& type) const {
    cublasLtMatmulDesc_t operation = nullptr;
    CUBLAS_CALL(library_, cublasLtMatmulDescCreate, &operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    Owned<cublasLtMatmulDesc_t> owned(operation,
                                      GEMMTUNE_IMPORT(library_, cublasLtMatmulDescDestroy));
    for (const auto& [attribute, transposed] :
         {std::pair{CUBLASLT_MATMUL_DESC_TRANSA, type.transposeA},
          {CUBLASLT_MATMUL_DESC_TRANSB, type.transposeB}}) {
      const int32_t value = transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
      CUBLAS_CALL(library_, cublasLtMatmulDescSetAttribute, operation, attribute, &value,
                  sizeof value);
    }
    return owned;
  }

  Owned<cublasLtMatrixLayout_t> matrixOf(Operand operand, const Case& subject) const {
    const MatrixLayout layout = layoutOf(operand, subject.type, subject.shape);
    cublasLtMatrixLayout_t matrix = nullptr;
    CUBLAS_CALL(library_, cublasLtMatrixLayoutCreate, &matrix, CUDA_R_32F, layout.rows,
                layout.columns, layout.strides.ld);
    Owned<cublasLtMatrixLayout_t> owned(matrix,
                                        GEMMTUNE_IMPORT(library_, cublasLtMatrixLayoutDestroy));
    if (const auto batches = static_cast<int32_t>(layout.batches); batches > 1) {
      CUBLAS_CALL(library_, cublasLtMatrixLayoutSetAttribute, matrix,
                  CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batches, sizeof batches);
      CUBLAS_CALL(library_, cublasLtMatrixLayoutSetAttribute, matrix,
                  CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &layout.strides.batch,
                  sizeof layout.strides.batch);
    }
    return owned;
  }

  Owned<cublasLtMatmulPreference_t> preferenceFor(const Case& subject) const {
    cublasLtMatmulPreference_t preference = nullptr;
    CUBLAS_CALL(library_, cublasLtMatmulPreferenceCreate, &preference);
    Owned<cublasLtMatmulPreference_t> owned(
        preference, GEMMTUNE_IMPORT(library_, cublasLtMatmulPreferenceDestroy));
    CUBLAS_CALL(library_, cublasLtMatmulPreferenceSetAttribute, preference,
                CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &kWorkspaceBytes, sizeof kWorkspaceBytes);
    // Unless told, the heuristics take pointers to be aligned to 256 bytes.
    const std::array alignments{
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES};
    uint32_t offsets = 256;
    for (const int64_t offset : subject.inputs.offsets) offsets |= offset * sizeof(float);
    const uint32_t alignment = offsets & -offsets;
    for (const auto attribute : alignments) {
      CUBLAS_CALL(library_, cublasLtMatmulPreferenceSetAttribute, preference, attribute, &alignment,
                  sizeof alignment);
    }
    return owned;
  }

  SharedLibrary library_;
  Owned<cublasLtHandle_t> handle_;
};

}  // namespace

std::unique_ptr<Peer> openCublasLt(const std::string& library) {
  return std::make_unique<CublasPeer>(library.empty() ? loadCudaLibrary("cublasLt")
                                                      : SharedLibrary(library));
}

}  // namespace gemmtune

#else

std::unique_ptr<gemmtune::Peer> gemmtune::openCublasLt(const std::string& /*library*/) {
  throw Error("this build cannot compare with cuBLASLt, because its header was not found");
}

#endif
