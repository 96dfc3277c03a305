#include "base/error.h"
#include "measure/peer.h"

#if defined(GEMMTUNE_WITH_CUDA) && __has_include(<cublasLt.h>)

#include <cublasLt.h>

#include <array>
#include <optional>
#include <utility>

#include "compile/cuda_sdk.h"
#include "measure/gpu_peer.h"

#define CUBLAS_CALL(library, name, ...) require(GEMMTUNE_IMPORT(library, name)(__VA_ARGS__), #name)

namespace gemmtune {
namespace {

void require(cublasStatus_t status, const char* call) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw Error("{} failed with status {}", call, static_cast<int>(status));
  }
}

template <typename Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

std::optional<cudaDataType_t> cudaTypeOf(DataType type) {
  // HIP's own types are numbered from there on.
  constexpr int kFirstOfHip = 1000;
  const auto number = vendorNumberOf(type);
  if (!number || *number >= kFirstOfHip) return std::nullopt;
  return static_cast<cudaDataType_t>(*number);
}

// An fp16 compute type sums in fp32 here, so CUBLAS_COMPUTE_16F would be other arithmetic.
cublasComputeType_t computeTypeOf(const ProblemType& type) {
  if (type.a.multiplied == DataType::TF32) return CUBLAS_COMPUTE_32F_FAST_TF32;
  const DataType sum = sumTypeOf(type);
  if (sum == DataType::I32) return CUBLAS_COMPUTE_32I;
  return formatOf(sum).bytes == 8 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
}

// The epilogue of cuBLASLt that computes a case's, if there is one. Its GELU is the tanh form too.
std::optional<cublasLtEpilogue_t> epilogueOf(const Case& subject) {
  Epilogue others = subject.type.epilogue;
  const bool biased = std::exchange(others.bias, VectorSide::None) != VectorSide::None;
  const Activation activation =
      std::exchange(others.activation, false) ? subject.inputs.activation : Activation::None;
  if (subject.type.a.scale == ScaleKind::Vector) return std::nullopt;
  if (others != Epilogue{.biasTypes = others.biasTypes, .typeE = others.typeE}) return std::nullopt;
  const VectorSide side = subject.type.epilogue.bias;
  if (side == VectorSide::N || (side == VectorSide::Either && subject.inputs.alongN)) {
    return std::nullopt;
  }
  switch (activation) {
    case Activation::None:
      return biased ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
    case Activation::Relu:
      return biased ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
    case Activation::Gelu:
      return biased ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
    default:
      return std::nullopt;
  }
}

// Older headers lack these: CUBLASLT_MATMUL_DESC_A_SCALE_MODE and B's, and two of their values.
constexpr int32_t kModeAttributeOfA = 31, kModeAttributeOfB = 32;
constexpr int32_t kVec128Scales = 4, kBlock128x128Scales = 5;
constexpr size_t kFirstWithBlockScales = 120900;

// How cuBLASLt takes an operand's block scales, if it does. `rows` is M or N.
std::optional<int32_t> blockModeOf(const BlockScaling& blocks, int64_t rows) {
  if (blocks == BlockScaling::of(128, 128)) return kBlock128x128Scales;
  if (blocks == BlockScaling::of(1, 128) && rows % 4 == 0) return kVec128Scales;
  return std::nullopt;
}

// One case, in cuBLASLt's terms.
struct Description {
  Owned<cublasLtHandle_t> handle;
  decltype(cublasLtMatmul)* multiply;
  Owned<cublasLtMatmulDesc_t> operation;
  Owned<cublasLtMatrixLayout_t> a, b, c, d;
  DataType scalar;
  decltype(cublasLtMatmulDescSetAttribute)* setAttribute;
  bool biased, scaled, hasBlockScales;

  template <typename Value>
  void set(cublasLtMatmulDescAttributes_t attribute, const Value& value) const {
    require(
        setAttribute(operation.get(), attribute, static_cast<const void*>(&value), sizeof value),
        "cublasLtMatmulDescSetAttribute");
  }

  // cuBLASLt takes the epilogue's operands as attributes, not as arguments.
  void pointTo(const Call& call) const {
    const CallEpilogue& operands = call.epilogue;
    if (biased) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, operands[Buffer::Bias]);
    if (!scaled && !hasBlockScales) return;
    set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER,
        scaled ? operands[Buffer::ScaleA] : call.blockScalesA.data);
    set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER,
        scaled ? operands[Buffer::ScaleB] : call.blockScalesB.data);
  }
};

class CublasGemm : public Gemm {
 public:
  CublasGemm(Description description, const cublasLtMatmulHeuristicResult_t& choice)
      : described_(std::move(description)), choice_(choice) {}

  int64_t workspaceBytes(const Call& /*call*/) const override {
    return static_cast<int64_t>(choice_.workspaceSize);
  }

  void run(const Call& call) const override {
    const Scalar alpha = scalarOf(described_.scalar, call.alpha, call.alphaImaginary);
    const Scalar beta = scalarOf(described_.scalar, call.beta, call.betaImaginary);
    described_.pointTo(call);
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

  bool knowsFeaturesOf(const ProblemType& type) const override {
    return !hasFeatures(type) ||
           (featuresOf(type) == std::vector{Feature::ScaledSums} &&
            GEMMTUNE_IMPORT(library_, cublasLtGetVersion)() >= kFirstWithBlockScales);
  }

  std::vector<std::unique_ptr<Gemm>> algorithmsFor(const Case& subject) override {
    std::vector<std::unique_ptr<Gemm>> algorithms;
    const ProblemType& type = subject.type;
    const auto epilogue = epilogueOf(subject);
    const bool biased = type.epilogue.bias != VectorSide::None;
    const bool scaled = type.a.scale != ScaleKind::None;
    const auto biasType =
        cudaTypeOf(biased ? type.epilogue.biasTypes.at(subject.inputs.biasType) : type.output);
    // cuBLASLt scales only 8-bit floats, and says so only when it multiplies.
    const bool refusesScales =
        scaled && type.a.stored != DataType::F8 && type.a.stored != DataType::BF8;
    if (!hasPlainOperands(subject) || !epilogue || !biasType || refusesScales ||
        !cudaTypeOf(type.a.stored) || !cudaTypeOf(type.b.stored)) {
      return algorithms;
    }
    const bool hasBlockScales = hasFeatures(type);
    const auto modeA = blockModeOf(type.a.blocks, subject.shape.m);
    const auto modeB = blockModeOf(type.b.blocks, subject.shape.n);
    if (hasBlockScales && (!modeA || !modeB || scaled || subject.shape.batch > 1 ||
                           subject.inputs.transposedBlockScales)) {
      return algorithms;
    }
    const bool separateC = readsC(subject.inputs) && !subject.inputs.inPlace;
    const Description description{handle_,
                                  GEMMTUNE_IMPORT(library_, cublasLtMatmul),
                                  operationOf(subject.type),
                                  matrixOf(Operand::A, subject),
                                  matrixOf(Operand::B, subject),
                                  matrixOf(separateC ? Operand::C : Operand::D, subject),
                                  matrixOf(Operand::D, subject),
                                  sumTypeOf(subject.type),
                                  GEMMTUNE_IMPORT(library_, cublasLtMatmulDescSetAttribute),
                                  biased,
                                  scaled,
                                  hasBlockScales};
    if (modeA && modeB) {
      description.set(static_cast<cublasLtMatmulDescAttributes_t>(kModeAttributeOfA), *modeA);
      description.set(static_cast<cublasLtMatmulDescAttributes_t>(kModeAttributeOfB), *modeB);
    }
    description.set(CUBLASLT_MATMUL_DESC_EPILOGUE, *epilogue);
    if (biased) description.set(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, *biasType);
    // The heuristics look only at these pointers' alignment.
    alignas(256) static constexpr char kAligned = 0;
    Call aligned{.blockScalesA = {&kAligned}, .blockScalesB = {&kAligned}};
    aligned.epilogue.operands.fill(&kAligned);
    description.pointTo(aligned);
    std::array<cublasLtMatmulHeuristicResult_t, kPeerHeuristics> choices{};
    int count = 0;
    const cublasStatus_t status = GEMMTUNE_IMPORT(library_, cublasLtMatmulAlgoGetHeuristic)(
        handle_.get(), description.operation.get(), description.a.get(), description.b.get(),
        description.c.get(), description.d.get(), preferenceFor(subject).get(), kPeerHeuristics,
        choices.data(), &count);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE) {
      return algorithms;
    }
    require(status, "cublasLtMatmulAlgoGetHeuristic");
    for (int index = 0; index < count; ++index) {
      if (choices[index].state != CUBLAS_STATUS_SUCCESS) continue;
      algorithms.push_back(std::make_unique<CublasGemm>(description, choices[index]));
    }
    return algorithms;
  }

 private:
  // The fast, less exact accumulation of 8-bit floats is off unless it is asked for.
  Owned<cublasLtMatmulDesc_t> operationOf(const ProblemType& type) const {
    cublasLtMatmulDesc_t operation = nullptr;
    CUBLAS_CALL(library_, cublasLtMatmulDescCreate, &operation, computeTypeOf(type),
                cudaTypeOf(sumTypeOf(type)).value());
    Owned<cublasLtMatmulDesc_t> owned(operation,
                                      GEMMTUNE_IMPORT(library_, cublasLtMatmulDescDestroy));
    const auto turn = [&](bool transposed, bool conjugated) -> int32_t {
      if (!transposed) return CUBLAS_OP_N;
      return conjugated && isComplex(type.compute) ? CUBLAS_OP_C : CUBLAS_OP_T;
    };
    for (const auto& [attribute, value] :
         {std::pair{CUBLASLT_MATMUL_DESC_TRANSA, turn(type.a.transposed, type.a.conjugated)},
          {CUBLASLT_MATMUL_DESC_TRANSB, turn(type.b.transposed, type.b.conjugated)}}) {
      CUBLAS_CALL(library_, cublasLtMatmulDescSetAttribute, operation, attribute, &value,
                  sizeof value);
    }
    return owned;
  }

  Owned<cublasLtMatrixLayout_t> matrixOf(Operand operand, const Case& subject) const {
    const MatrixLayout layout = layoutOf(operand, subject.type, subject.shape);
    cublasLtMatrixLayout_t matrix = nullptr;
    CUBLAS_CALL(library_, cublasLtMatrixLayoutCreate, &matrix,
                cudaTypeOf(typeOf(operand, subject.type)).value(), layout.rows, layout.columns,
                layout.strides.ld);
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
                CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &kPeerWorkspaceBytes,
                sizeof kPeerWorkspaceBytes);
    if (subject.type.output != sumTypeOf(subject.type)) {
      // The other ways of splitting K round each partial sum to the output type.
      const uint32_t schemes = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
      CUBLAS_CALL(library_, cublasLtMatmulPreferenceSetAttribute, preference,
                  CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &schemes, sizeof schemes);
    }
    // Unless told, the heuristics take pointers to be aligned to 256 bytes.
    const std::array alignments{
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES};
    uint32_t offsets = 256;
    for (const Operand operand : {Operand::A, Operand::B, Operand::C, Operand::D}) {
      offsets |= subject.inputs.offsets.at(static_cast<size_t>(operand)) *
                 bytesOf(typeOf(operand, subject.type));
    }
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
