// Replaying a GEMM of cuBLAS or rocBLAS.
#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <tuple>

#include "base/error.h"
#include "measure/gpu_peer.h"
#include "runtime/shim/settings.h"

namespace gemmtune {
namespace {

// In a graph, a handle with no workspace would allocate one at each launch, which it does not do in
// the program. This is as much as rocBLAS keeps on its largest GPUs.
constexpr int64_t kRocblasWorkspaceBytes = 128 << 20;

// The parameters that a function has, going by its name.
struct BlasSignature {
  bool batched, strided;
  bool types;    // of the matrices
  bool choices;  // a compute type and an algorithm
  bool d;        // apart from C, and also a solution and flags

  explicit BlasSignature(std::string name) {
    std::ranges::transform(name, name.begin(), [](unsigned char one) { return std::tolower(one); });
    const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
    batched = has("batched");
    strided = has("strided");
    types = has("ex");
    choices = types && !has("cublassgemm");
    d = types && has("rocblas");
  }
};

// These functions take only integers and pointers, each of which has a register or 8 bytes of stack
// to itself. So one call with the longest list fits them all.
class WordArguments {
 public:
  template <typename... Values>
  void add(Values... values) {
    ((words_.at(count_++) = wordOf(values)), ...);
  }

  int call(void* function) const {
    return std::apply(
        [&](auto... words) {
          return reinterpret_cast<int (*)(decltype(words)...)>(function)(words...);
        },
        words_);
  }

 private:
  static int64_t wordOf(int64_t value) { return value; }
  static int64_t wordOf(const void* pointer) { return reinterpret_cast<intptr_t>(pointer); }

  std::array<int64_t, 29> words_{};
  size_t count_ = 0;
};

int typeNumberOn(Backend backend, DataType type) {
  const auto number = backend == Backend::Cuda ? vendorNumberOf(type) : rocblasNumberOf(type);
  if (!number) throw Error("rocBLAS has no {}", nameOf(type));
  return *number;
}

class ReplayedHandle {
 public:
  ReplayedHandle(const Route& route, SharedLibrary library)
      : route_(route), library_(std::move(library)) {
    void* handle = nullptr;
    invoke("cublasCreate_v2", "rocblas_create_handle", &handle);
    handle_.reset(handle, library_.function<int(void*)>(isCuda() ? "cublasDestroy_v2"
                                                                 : "rocblas_destroy_handle"));
    if (const auto mode = static_cast<int>(route.settings[gpu_setting::kMathMode]); mode != 0) {
      invoke("cublasSetMathMode", "rocblas_set_math_mode", handle, mode);
    }
    invoke("cublasSetAtomicsMode", "rocblas_set_atomics_mode", handle,
           static_cast<int>(route.settings[gpu_setting::kAtomicsMode]));
  }

  int64_t workspaceBytes() const {
    return isCuda() ? route_.workspaceBytes : kRocblasWorkspaceBytes;
  }

  void multiply(const ProblemType& type, const Call& call) const {
    invoke("cublasSetStream_v2", "rocblas_set_stream", handle_.get(), call.stream);
    invoke("cublasSetWorkspace_v2", "rocblas_set_workspace", handle_.get(), call.workspace,
           static_cast<size_t>(workspaceBytes()));
    const std::string& name = route_.vendor->function;
    const BlasSignature has(name);
    const Shape& shape = call.shape;
    const Scalar alpha = scalarOf(type.compute, call.alpha, call.alphaImaginary);
    const Scalar beta = scalarOf(type.compute, call.beta, call.betaImaginary);
    WordArguments arguments;
    const auto addMatrix = [&](const void* data, DataType stored, const Strides& strides) {
      arguments.add(data);
      if (has.types) arguments.add(typeNumberOn(route_.device.backend, stored));
      arguments.add(strides.ld);
      if (has.strided) arguments.add(strides.batch);
    };
    arguments.add(handle_.get(), operationNumberOf(route_.device.backend, type, Operand::A),
                  operationNumberOf(route_.device.backend, type, Operand::B), shape.m, shape.n,
                  shape.k, &alpha);
    addMatrix(call.a, type.a.stored, shape.a);
    addMatrix(call.b, type.b.stored, shape.b);
    arguments.add(&beta);
    const bool separateC = has.d && call.c != nullptr && call.c != call.d;
    addMatrix(separateC ? call.c : call.d, type.output, separateC ? shape.c : shape.d);
    if (has.d) addMatrix(call.d, type.output, shape.d);
    if (has.batched) arguments.add(shape.batch);
    const VendorSettings& settings = route_.settings;
    if (has.choices) {
      arguments.add(settings[gpu_setting::kComputeType], settings[gpu_setting::kAlgorithm]);
    }
    if (has.d) arguments.add(int64_t{0}, settings[gpu_setting::kFlags]);
    requireSuccess(arguments.call(reinterpret_cast<void*>(library_.function<int()>(name.c_str()))),
                   name);
  }

 private:
  bool isCuda() const { return route_.device.backend == Backend::Cuda; }

  template <typename... Arguments>
  void invoke(const char* ofCublas, const char* ofRocblas, Arguments... arguments) const {
    const char* const name = isCuda() ? ofCublas : ofRocblas;
    requireSuccess(library_.function<int(Arguments...)>(name)(arguments...), name);
  }

  const Route& route_;
  SharedLibrary library_;
  std::shared_ptr<void> handle_;
};

class ReplayedBlasGemm : public Gemm {
 public:
  ReplayedBlasGemm(std::shared_ptr<const ReplayedHandle> handle, const ProblemType& type)
      : handle_(std::move(handle)), type_(type) {}

  int64_t workspaceBytes(const Call& /*call*/) const override { return handle_->workspaceBytes(); }
  void run(const Call& call) const override { handle_->multiply(type_, call); }

 private:
  std::shared_ptr<const ReplayedHandle> handle_;
  ProblemType type_;
};

class BlasReplay : public Peer {
 public:
  BlasReplay(const Route& route, SharedLibrary library)
      : route_(route), handle_(std::make_shared<ReplayedHandle>(route, std::move(library))) {}

  std::string name() const override { return route_.vendor->function; }

  std::vector<std::unique_ptr<Gemm>> algorithmsFor(const Case& subject) override {
    const BlasSignature has(name());
    const ProblemType& type = subject.type;
    const bool byPointers = type.grouping == Grouping::PointerBatch;
    const bool separateC = operandForC(subject) == Operand::C;
    std::vector<std::unique_ptr<Gemm>> algorithms;
    if (hasVendorOperands(subject) && !type.hasEpilogue() && (has.d || !separateC) &&
        byPointers == (has.batched && !has.strided) && (has.batched || subject.shape.batch == 1)) {
      algorithms.push_back(std::make_unique<ReplayedBlasGemm>(handle_, type));
    }
    return algorithms;
  }

 private:
  const Route& route_;
  std::shared_ptr<const ReplayedHandle> handle_;
};

}  // namespace

std::unique_ptr<Peer> openBlasReplay(const Route& route, SharedLibrary library) {
  return std::make_unique<BlasReplay>(route, std::move(library));
}

}  // namespace gemmtune
