// Replaying a matmul of cuBLASLt or hipBLASLt, which differ in their prefix and their attributes.
#include <array>
#include <utility>

#include "measure/replay.h"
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
// Of both.
constexpr int kScaleModeOfA = 31;
constexpr int kScaleModeOfB = 32;
constexpr int32_t kOuterVectorScales = 3;
constexpr int kPreferredWorkspace = 1;
// Of cuBLASLt alone. The alignments of B, C and D follow that of A.
constexpr int32_t kScalesPerRow = 4, kScalesPerSquare = 5;
constexpr int kFastAccumulationAttribute = 25;
constexpr int kPreferredAlignmentOfA = 5;

// Room for either's heuristic result, which starts with its algorithm.
struct LtChoice {
  VendorAlgorithm algorithm;
  std::array<uint64_t, 8> rest;
};

// None if the libraries lack it.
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
  LtLibrary(const Route& route, SharedLibrary library)
      : route_(route), library_(std::move(library)), handle_(create("")) {}

  const Route& route() const { return route_; }
  void* handle() const { return handle_.get(); }
  bool isCuda() const { return route_.device.backend == Backend::Cuda; }
  const LtAttributes& attributes() const {
    return isCuda() ? kCublasLtAttributes : kHipblasLtAttributes;
  }

  // Names have no prefix here.
  template <typename... Arguments>
  int attempt(const std::string& name, Arguments... arguments) const {
    return library_.function<int(Arguments...)>(prefixed(name).c_str())(arguments...);
  }
  template <typename... Arguments>
  void invoke(const std::string& name, Arguments... arguments) const {
    requireSuccess(attempt(name, arguments...), prefixed(name));
  }
  template <typename... Arguments>
  LtObject create(const std::string& kind, Arguments... arguments) const {
    void* object = nullptr;
    invoke(kind + "Create", &object, arguments...);
    return {object, library_.function<int(void*)>(prefixed(kind + "Destroy").c_str())};
  }
  template <typename Value>
  void set(const std::string& kind, const LtObject& object, int attribute, Value value) const {
    invoke(kind + "SetAttribute", object.get(), attribute, static_cast<const void*>(&value),
           sizeof value);
  }

 private:
  std::string prefixed(const std::string& name) const {
    return (isCuda() ? "cublasLt" : "hipblasLt") + name;
  }

  const Route& route_;
  SharedLibrary library_;
  LtObject handle_;
};

class ReplayedMatmul : public Gemm {
 public:
  ReplayedMatmul(std::shared_ptr<const LtLibrary> library, const Case& subject, int32_t epilogue)
      : lt_(std::move(library)),
        type_(subject.type),
        separateC_(readsC(subject.inputs) && !subject.inputs.inPlace),
        operation_(operationOf(subject, epilogue)),
        a_(matrixOf(subject, Operand::A, type_.a.stored)),
        b_(matrixOf(subject, Operand::B, type_.b.stored)),
        c_(matrixOf(subject, separateC_ ? Operand::C : Operand::D, typeOfC(subject))),
        d_(matrixOf(subject, Operand::D, type_.output)) {
    // The heuristics look only at these pointers' alignment.
    alignas(256) static constexpr char kAligned = 0;
    Call aligned{.blockScalesA = {&kAligned}, .blockScalesB = {&kAligned}};
    aligned.epilogue.operands.fill(&kAligned);
    pointTo(aligned);
  }

  // False if the library has no algorithm for the case.
  bool chooseAlgorithm(const Case& subject) {
    if (const VendorAlgorithm* const programs = lt_->route().algorithm) {
      // It may have been for row-major descriptors, which a case does not have.
      if (!lt_->isCuda() ||
          lt_->attempt("MatmulAlgoCheck", lt_->handle(), operation_.get(), a_.get(), b_.get(),
                       c_.get(), d_.get(), programs, &choice_) == 0) {
        choice_.algorithm = *programs;
        return true;
      }
    }
    int count = 0;
    return lt_->attempt("MatmulAlgoGetHeuristic", lt_->handle(), operation_.get(), a_.get(),
                        b_.get(), c_.get(), d_.get(), preferenceFor(subject).get(), 1, &choice_,
                        &count) == 0 &&
           count > 0;
  }

  int64_t workspaceBytes(const Call& /*call*/) const override {
    return lt_->route().workspaceBytes;
  }

  void run(const Call& call) const override {
    const Scalar alpha = vendorScalarOf(type_, call.alpha, call.alphaImaginary);
    const Scalar beta = vendorScalarOf(type_, call.beta, call.betaImaginary);
    pointTo(call);
    lt_->invoke("Matmul", lt_->handle(), operation_.get(), &alpha, call.a, a_.get(), call.b,
                b_.get(), &beta, separateC_ ? call.c : call.d, c_.get(), call.d, d_.get(),
                &choice_.algorithm, call.workspace, static_cast<size_t>(workspaceBytes(call)),
                call.stream);
  }

 private:
  static DataType biasTypeOf(const Case& subject) {
    return subject.type.epilogue.biasTypes.at(subject.inputs.biasType);
  }

  // cuBLASLt wants a C of 16 bits beside a D of 8, though it is not read.
  DataType typeOfC(const Case& subject) const {
    if (!lt_->isCuda() || bytesOf(type_.output) > 1) return type_.output;
    return type_.epilogue.bias != VectorSide::None ? biasTypeOf(subject) : DataType::BF16;
  }

  LtObject operationOf(const Case& subject, int32_t epilogue) const {
    const VendorSettings& settings = lt_->route().settings;
    const LtAttributes& attribute = lt_->attributes();
    LtObject operation =
        lt_->create("MatmulDesc", static_cast<int>(settings[gpu_setting::kComputeType]),
                    *vendorNumberOf(type_.compute));
    const auto set = [&](int which, auto value) {
      lt_->set("MatmulDesc", operation, which, value);
    };
    set(attribute.transposeA,
        operationNumberOf(lt_->route(), type_, type_.a.transposed, type_.a.conjugated));
    set(attribute.transposeB,
        operationNumberOf(lt_->route(), type_, type_.b.transposed, type_.b.conjugated));
    set(attribute.epilogue, epilogue);
    if (type_.epilogue.bias != VectorSide::None && biasTypeOf(subject) != type_.output) {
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
    if (settings[gpu_setting::kFastAccumulation] != 0) set(kFastAccumulationAttribute, int8_t{1});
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

  LtObject preferenceFor(const Case& subject) const {
    LtObject preference = lt_->create("MatmulPreference");
    lt_->set("MatmulPreference", preference, kPreferredWorkspace, lt_->route().workspaceBytes);
    if (!lt_->isCuda()) return preference;
    for (const Operand operand : {Operand::A, Operand::B, Operand::C, Operand::D}) {
      const Operand placed = operand == Operand::C && !separateC_ ? Operand::D : operand;
      const uint32_t offset = 256 | subject.inputs.offsets.at(static_cast<size_t>(placed)) *
                                        bytesOf(typeOf(placed, type_));
      lt_->set("MatmulPreference", preference, kPreferredAlignmentOfA + static_cast<int>(operand),
               offset & -offset);
    }
    return preference;
  }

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
  ProblemType type_;
  bool separateC_;
  LtObject operation_, a_, b_, c_, d_;
  LtChoice choice_{};
};

class LtReplay : public Peer {
 public:
  LtReplay(const Route& route, SharedLibrary library)
      : lt_(std::make_shared<LtLibrary>(route, std::move(library))) {}

  std::string name() const override { return lt_->route().vendor->function; }

  std::vector<std::unique_ptr<Gemm>> algorithmsFor(const Case& subject) override {
    std::vector<std::unique_ptr<Gemm>> algorithms;
    const auto epilogue = ltEpilogueOf(subject);
    if (!epilogue || !hasVendorOperands(subject) ||
        subject.type.grouping == Grouping::PointerBatch) {
      return algorithms;
    }
    auto matmul = std::make_unique<ReplayedMatmul>(lt_, subject, *epilogue);
    if (matmul->chooseAlgorithm(subject)) algorithms.push_back(std::move(matmul));
    return algorithms;
  }

 private:
  std::shared_ptr<const LtLibrary> lt_;
};

}  // namespace

std::unique_ptr<Peer> openLtReplay(const Route& route, SharedLibrary library) {
  return std::make_unique<LtReplay>(route, std::move(library));
}

}  // namespace gemmtune
