// cuBLASLt and hipBLASLt (ROCm 6 and 7), which differ in their prefix and their attributes: each as
// a peer, and either in the replay of a program's matmul.
#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "compile/cuda_sdk.h"
#include "measure/buffers.h"
#include "measure/gpu_peer.h"
#include "measure/probes.h"
#include "runtime/shim/settings.h"

namespace gemmtune {
namespace {

using LtObject = std::shared_ptr<void>;

struct LtAttributes {
  int transposeA, transposeB, epilogue, bias, biasType, scaleA, scaleB, scaleD;
  int batchCount, batchStride;
};
constexpr LtAttributes kCublasLtAttributes{3, 4, 7, 8, 26, 17, 18, 20, 5, 6};
constexpr LtAttributes kHipblasLtAttributes{0, 1, 2, 3, 4, 5, 6, 8, 0, 1};
// These have the same numbers in cuBLASLt and hipBLASLt.
constexpr int kScaleModeOfA = 31;
constexpr int kScaleModeOfB = 32;
constexpr int32_t kOuterVectorScales = 3;
constexpr int kPreferredWorkspace = 1;
// Only cuBLASLt has these. The alignment attributes of B, C and D follow that of A.
constexpr int32_t kScalesPerRow = 4, kScalesPerSquare = 5;
constexpr int kFastAccumulationAttribute = 25;
constexpr int kPreferredAlignmentOfA = 5;
constexpr int kPreferredReductions = 3;
constexpr uint32_t kReductionInComputeType = 2;
constexpr int kLtInvalidValue = 7, kLtNotSupported = 15;

constexpr int kPeerHeuristics = 16;
constexpr uint64_t kPeerWorkspaceBytes = uint64_t{256} << 20;

// A heuristic's result. An algorithm of cuBLASLt has 8 words, and one of hipBLASLt 3.
template <size_t Words>
struct LtHeuristic {
  std::array<uint64_t, Words> algorithm;
  size_t workspaceBytes;
  int state;
  float waves;
  std::array<int, 4> reserved;
};
using LtChoice = LtHeuristic<std::tuple_size_v<VendorAlgorithm>>;

// Returns nothing if the libraries lack the case's epilogue. Their GELU is the tanh form too.
std::optional<int32_t> ltEpilogueOf(const Case& subject) {
  const Epilogue& has = subject.type.epilogue;
  const Epilogue inLibraries{.scaleCD = has.scaleCD,
                             .bias = has.bias,
                             .biasTypes = has.biasTypes,
                             .activation = has.activation,
                             .typeE = has.typeE};
  if (has != inLibraries || has.bias == VectorSide::N ||
      (has.bias == VectorSide::Either && subject.inputs.alongN)) {
    return std::nullopt;
  }
  const int32_t bias = has.bias != VectorSide::None ? 4 : 0;
  switch (has.activation ? subject.inputs.activation : Activation::None) {
    case Activation::None:
      return bias != 0 ? bias : 1;
    case Activation::Relu:
      return bias | 2;
    case Activation::Gelu:
      return bias | 32;
    default:
      return std::nullopt;
  }
}

class LtLibrary {
 public:
  LtLibrary(Backend backend, SharedLibrary library)
      : backend_(backend), library_(std::move(library)), handle_(create("")) {}

  Backend backend() const { return backend_; }
  void* handle() const { return handle_.get(); }
  bool isCuda() const { return backend_ == Backend::Cuda; }
  const LtAttributes& attributes() const {
    return isCuda() ? kCublasLtAttributes : kHipblasLtAttributes;
  }

  // The name is given without the library's prefix.
  template <typename Function>
  Function* function(const std::string& name) const {
    return library_.function<Function>(prefixed(name).c_str());
  }
  template <typename... Arguments>
  int attempt(const std::string& name, Arguments... arguments) const {
    return function<int(Arguments...)>(name)(arguments...);
  }
  template <typename... Arguments>
  void invoke(const std::string& name, Arguments... arguments) const {
    requireSuccess(attempt(name, arguments...), prefixed(name));
  }
  template <typename... Arguments>
  LtObject create(const std::string& kind, Arguments... arguments) const {
    void* object = nullptr;
    invoke(kind + "Create", &object, arguments...);
    return {object, function<int(void*)>(kind + "Destroy")};
  }
  template <typename Value>
  void set(const std::string& kind, const LtObject& object, int attribute, Value value) const {
    invoke(kind + "SetAttribute", object.get(), attribute, static_cast<const void*>(&value),
           sizeof value);
  }

  std::string prefixed(const std::string& name) const {
    return (isCuda() ? "cublasLt" : "hipblasLt") + name;
  }

 private:
  Backend backend_;
  SharedLibrary library_;
  LtObject handle_;
};

struct LtArithmetic {
  int computeType = 0;  // the library's number
  DataType scalars = DataType::F32;
  bool accumulatesFast = false;  // in 8-bit floats' sums, which is less exact
  bool namesBiasType = false;    // also where it is D's, which programs leave to the default
};

// One case in the library's descriptors, which copies share, and the algorithm that runs it.
class LtMatmul : public Gemm {
 public:
  // The libraries must have the case's epilogue.
  LtMatmul(std::shared_ptr<const LtLibrary> library, const Case& subject, LtArithmetic arithmetic)
      : lt_(std::move(library)),
        multiply_(lt_->function<Multiply>("Matmul")),
        type_(subject.type),
        arithmetic_(arithmetic),
        operandC_(operandForC(subject)),
        operation_(operationOf(subject)),
        a_(matrixOf(subject, Operand::A, type_.a.stored)),
        b_(matrixOf(subject, Operand::B, type_.b.stored)),
        c_(matrixOf(subject, operandC_, typeOfC(subject))),
        d_(matrixOf(subject, Operand::D, type_.output)) {
    // The heuristics look only at these pointers' alignment.
    alignas(256) static constexpr char kAligned = 0;
    Call aligned{.blockScalesA = {&kAligned}, .blockScalesB = {&kAligned}};
    aligned.epilogue.operands.fill(&kAligned);
    pointTo(aligned);
  }

  // Unless told, cuBLASLt's heuristics take pointers to be aligned to 256 bytes.
  LtObject preferenceFor(const Case& subject, uint64_t workspaceBytes) const {
    LtObject preference = lt_->create("MatmulPreference");
    lt_->set("MatmulPreference", preference, kPreferredWorkspace, workspaceBytes);
    if (!lt_->isCuda()) return preference;
    for (const Operand operand : {Operand::A, Operand::B, Operand::C, Operand::D}) {
      const Operand placed = operand == Operand::C ? operandC_ : operand;
      const uint32_t offset = 256 | subject.inputs.offsets.at(static_cast<size_t>(placed)) *
                                        bytesOf(typeOf(placed, type_));
      lt_->set("MatmulPreference", preference, kPreferredAlignmentOfA + static_cast<int>(operand),
               offset & -offset);
    }
    return preference;
  }

  // The library's first choice comes first. The list is empty if it has no algorithm for the case.
  std::vector<LtChoice> choices(const LtObject& preference, int most) const {
    return lt_->isCuda() ? heuristics<8>(preference, most) : heuristics<3>(preference, most);
  }

  // Only cuBLASLt is asked to check the algorithm. hipBLASLt's is assumed to run.
  bool mayRun(const VendorAlgorithm& algorithm) const {
    LtChoice result{};
    return !lt_->isCuda() ||
           lt_->attempt("MatmulAlgoCheck", lt_->handle(), operation_.get(), a_.get(), b_.get(),
                        c_.get(), d_.get(), &algorithm, &result) == 0;
  }

  std::unique_ptr<Gemm> with(const VendorAlgorithm& algorithm, size_t workspaceBytes) const {
    auto copy = std::make_unique<LtMatmul>(*this);
    copy->algorithm_ = algorithm;
    copy->workspaceBytes_ = workspaceBytes;
    return copy;
  }

  int64_t workspaceBytes(const Call& /*call*/) const override {
    return static_cast<int64_t>(workspaceBytes_);
  }

  // hipBLASLt may refuse a null C, even when beta is 0.
  void run(const Call& call) const override {
    const Scalar alpha = scalarOf(arithmetic_.scalars, call.alpha, call.alphaImaginary);
    const Scalar beta = scalarOf(arithmetic_.scalars, call.beta, call.betaImaginary);
    pointTo(call);
    requireSuccess(
        multiply_(lt_->handle(), operation_.get(), &alpha, call.a, a_.get(), call.b, b_.get(),
                  &beta, operandC_ == Operand::C ? call.c : call.d, c_.get(), call.d, d_.get(),
                  &algorithm_, call.workspace, workspaceBytes_, call.stream),
        lt_->prefixed("Matmul"));
  }

 private:
  using Multiply = int(void* handle, void* operation, const void* alpha, const void* a,
                       void* matrixA, const void* b, void* matrixB, const void* beta, const void* c,
                       void* matrixC, void* d, void* matrixD, const void* algorithm,
                       void* workspace, size_t workspaceBytes, void* stream);

  template <size_t Words>
  std::vector<LtChoice> heuristics(const LtObject& preference, int most) const {
    std::array<LtHeuristic<Words>, kPeerHeuristics> results{};
    int count = 0;
    const int status =
        lt_->attempt("MatmulAlgoGetHeuristic", lt_->handle(), operation_.get(), a_.get(), b_.get(),
                     c_.get(), d_.get(), preference.get(), most, results.data(), &count);
    // hipBLASLt has several statuses for a problem that it has no kernel for.
    if (status == kLtNotSupported || status == kLtInvalidValue || (status != 0 && !lt_->isCuda())) {
      return {};
    }
    requireSuccess(status, lt_->prefixed("MatmulAlgoGetHeuristic"));
    std::vector<LtChoice> found;
    for (int index = 0; index < count; ++index) {
      const LtHeuristic<Words>& result = results.at(index);
      if (result.state != 0) continue;
      LtChoice& choice = found.emplace_back(LtChoice{.workspaceBytes = result.workspaceBytes});
      std::ranges::copy(result.algorithm, choice.algorithm.begin());
    }
    return found;
  }

  static DataType biasTypeOf(const Case& subject) {
    return subject.type.epilogue.biasTypes.at(subject.inputs.biasType);
  }

  // cuBLASLt wants a C of 16 bits beside a D of 8, though it is not read.
  DataType typeOfC(const Case& subject) const {
    if (!lt_->isCuda() || bytesOf(type_.output) > 1) return type_.output;
    return type_.epilogue.bias != VectorSide::None ? biasTypeOf(subject) : DataType::BF16;
  }

  LtObject operationOf(const Case& subject) const {
    const LtAttributes& attribute = lt_->attributes();
    LtObject operation =
        lt_->create("MatmulDesc", arithmetic_.computeType, *vendorNumberOf(arithmetic_.scalars));
    const auto set = [&](int which, auto value) {
      lt_->set("MatmulDesc", operation, which, value);
    };
    set(attribute.transposeA, operationNumberOf(lt_->backend(), type_, Operand::A));
    set(attribute.transposeB, operationNumberOf(lt_->backend(), type_, Operand::B));
    set(attribute.epilogue, ltEpilogueOf(subject).value());
    if (type_.epilogue.bias != VectorSide::None &&
        (arithmetic_.namesBiasType || biasTypeOf(subject) != type_.output)) {
      set(attribute.biasType, vendorNumberOf(biasTypeOf(subject)).value());
    }
    if (type_.a.scale == ScaleKind::Vector) {
      set(kScaleModeOfA, kOuterVectorScales);
      set(kScaleModeOfB, kOuterVectorScales);
    }
    if (type_.a.blocks.exists()) {
      set(kScaleModeOfA, type_.a.blocks.rows() == 1 ? kScalesPerRow : kScalesPerSquare);
      set(kScaleModeOfB, type_.b.blocks.rows() == 1 ? kScalesPerRow : kScalesPerSquare);
    }
    if (arithmetic_.accumulatesFast) set(kFastAccumulationAttribute, int8_t{1});
    return operation;
  }

  LtObject matrixOf(const Case& subject, Operand operand, DataType stored) const {
    const MatrixLayout layout = layoutOf(operand, type_, subject.shape);
    LtObject matrix = lt_->create("MatrixLayout", vendorNumberOf(stored).value(), layout.rows,
                                  layout.columns, layout.strides.ld);
    if (const auto batch = static_cast<int32_t>(subject.shape.batch); batch > 1) {
      lt_->set("MatrixLayout", matrix, lt_->attributes().batchCount, batch);
      lt_->set("MatrixLayout", matrix, lt_->attributes().batchStride, layout.strides.batch);
    }
    return matrix;
  }

  // The epilogue's operands are attributes, and not arguments.
  void pointTo(const Call& call) const {
    const CallEpilogue& operands = call.epilogue;
    const Epilogue& has = type_.epilogue;
    const LtAttributes& attribute = lt_->attributes();
    const auto point = [&](bool isRead, int which, const void* operand) {
      if (isRead) lt_->set("MatmulDesc", operation_, which, operand);
    };
    point(has.bias != VectorSide::None, attribute.bias, operands[Buffer::Bias]);
    point(type_.a.scale != ScaleKind::None, attribute.scaleA, operands[Buffer::ScaleA]);
    point(type_.b.scale != ScaleKind::None, attribute.scaleB, operands[Buffer::ScaleB]);
    point(type_.a.blocks.exists(), attribute.scaleA, call.blockScalesA.data);
    point(type_.b.blocks.exists(), attribute.scaleB, call.blockScalesB.data);
    point(has.scaleCD, attribute.scaleD, operands[Buffer::ScaleD]);
  }

  std::shared_ptr<const LtLibrary> lt_;
  Multiply* multiply_;
  ProblemType type_;
  LtArithmetic arithmetic_;
  Operand operandC_;
  LtObject operation_, a_, b_, c_, d_;
  VendorAlgorithm algorithm_{};
  size_t workspaceBytes_ = 0;
};

// Every algorithm that the heuristics give, in our arithmetic.
class LtPeer : public Peer {
 public:
  LtPeer(Backend backend, SharedLibrary library)
      : lt_(std::make_shared<LtLibrary>(backend, std::move(library))) {}

  std::string name() const override {
    if (lt_->isCuda()) {
      const size_t version = cublasVersion();
      return fmt::format("cuBLASLt {}.{}.{}", version / 10000, version / 100 % 100, version % 100);
    }
    int version = 0;
    lt_->invoke("GetVersion", lt_->handle(), &version);
    return fmt::format("hipBLASLt {}.{}.{}", version / 100000, version / 100 % 1000, version % 100);
  }

  bool knowsFeaturesOf(const ProblemType& type) const override {
    constexpr size_t kFirstWithBlockScales = 120900;
    return !hasFeatures(type) ||
           (lt_->isCuda() && featuresOf(type) == std::vector{Feature::ScaledSums} &&
            cublasVersion() >= kFirstWithBlockScales);
  }

  std::vector<std::unique_ptr<Gemm>> algorithmsFor(const Case& subject) override {
    std::vector<std::unique_ptr<Gemm>> algorithms;
    const ProblemType& type = subject.type;
    if (!hasPlainOperands(subject) || !hasType(type.a.stored) || !hasType(type.b.stored) ||
        !hasType(type.output) || (lt_->isCuda() ? !cublasFuses(subject) : type.hasEpilogue())) {
      return algorithms;
    }
    const LtMatmul matmul(
        lt_, subject,
        {.computeType = computeTypeOf(type), .scalars = sumTypeOf(type), .namesBiasType = true});
    const LtObject preference = matmul.preferenceFor(subject, kPeerWorkspaceBytes);
    if (lt_->isCuda() && type.output != sumTypeOf(type)) {
      // The other ways of splitting K round each partial sum to the output type.
      lt_->set("MatmulPreference", preference, kPreferredReductions, kReductionInComputeType);
    }
    for (const LtChoice& choice : matmul.choices(preference, kPeerHeuristics)) {
      algorithms.push_back(matmul.with(choice.algorithm, choice.workspaceBytes));
    }
    return algorithms;
  }

 private:
  size_t cublasVersion() const { return lt_->function<size_t()>("GetVersion")(); }

  bool hasType(DataType type) const {
    // The types that only HIP has are numbered from here on.
    constexpr int kFirstOfHip = 1000;
    const auto number = vendorNumberOf(type);
    return number && (lt_->isCuda() ? *number < kFirstOfHip : !isComplex(type));
  }

  // An fp16 compute type sums in fp32 here, so the libraries' 16F would be other arithmetic.
  int computeTypeOf(const ProblemType& type) const {
    struct ComputeTypes {
      int f32, fastTf32, f64, i32;
    };
    const auto numbers = lt_->isCuda() ? ComputeTypes{68, 77, 70, 72} : ComputeTypes{2, 6, 7, 9};
    if (type.a.multiplied == DataType::TF32) return numbers.fastTf32;
    const DataType sum = sumTypeOf(type);
    if (sum == DataType::I32) return numbers.i32;
    return formatOf(sum).bytes == 8 ? numbers.f64 : numbers.f32;
  }

  // Returns whether cuBLASLt has the case's epilogue and its scales.
  bool cublasFuses(const Case& subject) const {
    const ProblemType& type = subject.type;
    const Epilogue& epilogue = type.epilogue;
    if (!ltEpilogueOf(subject) || epilogue.scaleCD || type.a.scale == ScaleKind::Vector ||
        (epilogue.bias != VectorSide::None &&
         !hasType(epilogue.biasTypes.at(subject.inputs.biasType)))) {
      return false;
    }
    if (type.a.scale != ScaleKind::None) {
      // cuBLASLt scales only 8-bit floats, and refuses other types only once the matmul runs.
      return !hasFeatures(type) &&
             (type.a.stored == DataType::F8 || type.a.stored == DataType::BF8);
    }
    const auto hasMode = [](const BlockScaling& blocks, int64_t rows) {
      return blocks == BlockScaling::of(128, 128) ||
             (blocks == BlockScaling::of(1, 128) && rows % 4 == 0);
    };
    return !hasFeatures(type) ||
           (hasMode(type.a.blocks, subject.shape.m) && hasMode(type.b.blocks, subject.shape.n) &&
            subject.shape.batch <= 1 && !subject.inputs.transposedBlockScales);
  }

  std::shared_ptr<const LtLibrary> lt_;
};

// The program's algorithm, or else the first that the heuristics give, in the program's arithmetic.
class LtReplay : public Peer {
 public:
  LtReplay(const Route& route, SharedLibrary library)
      : route_(route), lt_(std::make_shared<LtLibrary>(route.device.backend, std::move(library))) {}

  std::string name() const override { return route_.vendor->function; }

  std::vector<std::unique_ptr<Gemm>> algorithmsFor(const Case& subject) override {
    std::vector<std::unique_ptr<Gemm>> algorithms;
    if (!ltEpilogueOf(subject) || !hasVendorOperands(subject) ||
        subject.type.grouping == Grouping::PointerBatch) {
      return algorithms;
    }
    const LtMatmul matmul(
        lt_, subject,
        {static_cast<int>(route_.settings[gpu_setting::kComputeType]), subject.type.compute,
         route_.settings[gpu_setting::kFastAccumulation] != 0});
    const auto workspace = static_cast<size_t>(route_.workspaceBytes);
    // The program's algorithm is checked, since it may have been for row-major descriptors, which a
    // case never has.
    if (route_.algorithm != nullptr && matmul.mayRun(*route_.algorithm)) {
      algorithms.push_back(matmul.with(*route_.algorithm, workspace));
      return algorithms;
    }
    for (const LtChoice& choice : matmul.choices(matmul.preferenceFor(subject, workspace), 1)) {
      algorithms.push_back(matmul.with(choice.algorithm, workspace));
    }
    return algorithms;
  }

 private:
  const Route& route_;
  std::shared_ptr<const LtLibrary> lt_;
};

}  // namespace

std::unique_ptr<Peer> openCublasLt(const std::string& library) {
  return std::make_unique<LtPeer>(
      Backend::Cuda, library.empty() ? loadCudaLibrary("cublasLt") : SharedLibrary(library));
}

std::unique_ptr<Peer> openHipblasLt(SharedLibrary library) {
  return std::make_unique<LtPeer>(Backend::Hip, std::move(library));
}

std::unique_ptr<Peer> openLtReplay(const Route& route, SharedLibrary library) {
  return std::make_unique<LtReplay>(route, std::move(library));
}

}  // namespace gemmtune
