#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/shared_library.h"
#include "measure/gpu_peer.h"
#include "measure/replay.h"
#include "measure/rocm_blas.h"

#define ROCM_CALL(library, name, ...) require(GEMMTUNE_IMPORT(library, name)(__VA_ARGS__), #name)

namespace gemmtune {
namespace {

using namespace rocm;
using Owned = std::shared_ptr<void>;
using Algorithms = std::vector<std::unique_ptr<Gemm>>;
using TypeNumbering = std::optional<int> (*)(DataType);
using enum DataType;

std::optional<int> hipblasLtNumberOf(DataType type) {
  return isComplex(type) ? std::nullopt : vendorNumberOf(type);
}

void require(Status status, const char* call) {
  if (status != 0) throw Error("{} failed with status {}", call, status);
}

bool isWithin(TypeNumbering numberOf, const Case& subject) {
  const ProblemType& type = subject.type;
  return hasPlainOperands(subject) && !type.hasEpilogue() && numberOf(type.a.stored) &&
         numberOf(type.b.stored) && numberOf(type.output);
}

Operation turnOf(const ProblemType& type, bool transposed, bool conjugated) {
  if (!transposed) return Plain;
  return conjugated && isComplex(type.compute) ? ConjugateTranspose : Transpose;
}

Operand operandForC(const Case& subject) {
  return readsC(subject.inputs) && !subject.inputs.inPlace ? Operand::C : Operand::D;
}

// A library's call, given the scalars in its type.
class LibraryGemm : public Gemm {
 public:
  using Launch = std::function<void(const Call&, const Scalar& alpha, const Scalar& beta)>;

  LibraryGemm(DataType scalar, size_t workspaceBytes, Launch launch)
      : scalar_(scalar), workspaceBytes_(workspaceBytes), launch_(std::move(launch)) {}

  int64_t workspaceBytes(const Call& /*call*/) const override {
    return static_cast<int64_t>(workspaceBytes_);
  }

  void run(const Call& call) const override {
    // Both libraries may refuse a null C, even when beta is 0.
    Call whole = call;
    if (whole.c == nullptr) whole.c = call.d;
    launch_(whole, scalarOf(scalar_, call.alpha, call.alphaImaginary),
            scalarOf(scalar_, call.beta, call.betaImaginary));
  }

 private:
  DataType scalar_;
  size_t workspaceBytes_;
  Launch launch_;
};

class HipblasLtPeer : public Peer {
 public:
  explicit HipblasLtPeer(SharedLibrary library) : library_(std::move(library)) {
    Handle handle = nullptr;
    ROCM_CALL(library_, hipblasLtCreate, &handle);
    handle_.reset(handle, GEMMTUNE_IMPORT(library_, hipblasLtDestroy));
  }

  std::string name() const override {
    int version = 0;
    ROCM_CALL(library_, hipblasLtGetVersion, handle_.get(), &version);
    return fmt::format("hipBLASLt {}.{}.{}", version / 100000, version / 100 % 1000, version % 100);
  }

  Algorithms algorithmsFor(const Case& subject) override {
    Algorithms algorithms;
    if (!isWithin(hipblasLtNumberOf, subject)) return algorithms;
    const Owned operation = operationOf(subject.type);
    const Owned a = matrixOf(Operand::A, subject);
    const Owned b = matrixOf(Operand::B, subject);
    const Owned c = matrixOf(operandForC(subject), subject);
    const Owned d = matrixOf(Operand::D, subject);
    std::array<LtHeuristic, kPeerHeuristics> choices{};
    int count = 0;
    // It has several statuses for a problem that it has no kernel for.
    if (GEMMTUNE_IMPORT(library_, hipblasLtMatmulAlgoGetHeuristic)(
            handle_.get(), operation.get(), a.get(), b.get(), c.get(), d.get(), preference().get(),
            kPeerHeuristics, choices.data(), &count) != 0) {
      return algorithms;
    }
    auto* const multiply = GEMMTUNE_IMPORT(library_, hipblasLtMatmul);
    for (int index = 0; index < count; ++index) {
      const LtHeuristic choice = choices.at(index);
      if (choice.state != 0) continue;
      algorithms.push_back(std::make_unique<LibraryGemm>(
          sumTypeOf(subject.type), choice.workspaceBytes,
          [=, handle = handle_](const Call& call, const Scalar& alpha, const Scalar& beta) {
            require(multiply(handle.get(), operation.get(), &alpha, call.a, a.get(), call.b,
                             b.get(), &beta, call.c, c.get(), call.d, d.get(), &choice.algorithm,
                             call.workspace, call.workspaceBytes, call.stream),
                    "hipblasLtMatmul");
          }));
    }
    return algorithms;
  }

 private:
  Owned operationOf(const ProblemType& type) const {
    const DataType sum = sumTypeOf(type);
    const LtComputeType compute = type.a.multiplied == TF32 ? ComputeFastTf32
                                  : sum == I32              ? Compute32I
                                  : sum == F64              ? Compute64F
                                                            : Compute32F;
    Handle operation = nullptr;
    ROCM_CALL(library_, hipblasLtMatmulDescCreate, &operation, compute, *hipblasLtNumberOf(sum));
    Owned owned(operation, GEMMTUNE_IMPORT(library_, hipblasLtMatmulDescDestroy));
    for (const auto& [attribute, turn] :
         {std::pair{TransA, turnOf(type, type.a.transposed, type.a.conjugated)},
          {TransB, turnOf(type, type.b.transposed, type.b.conjugated)}}) {
      ROCM_CALL(library_, hipblasLtMatmulDescSetAttribute, operation, attribute, &turn,
                sizeof turn);
    }
    return owned;
  }

  Owned matrixOf(Operand operand, const Case& subject) const {
    const MatrixLayout layout = layoutOf(operand, subject.type, subject.shape);
    Handle matrix = nullptr;
    ROCM_CALL(library_, hipblasLtMatrixLayoutCreate, &matrix,
              *hipblasLtNumberOf(typeOf(operand, subject.type)), layout.rows, layout.columns,
              layout.strides.ld);
    Owned owned(matrix, GEMMTUNE_IMPORT(library_, hipblasLtMatrixLayoutDestroy));
    if (const auto batches = static_cast<int32_t>(layout.batches); batches > 1) {
      ROCM_CALL(library_, hipblasLtMatrixLayoutSetAttribute, matrix, BatchCount, &batches,
                sizeof batches);
      ROCM_CALL(library_, hipblasLtMatrixLayoutSetAttribute, matrix, BatchOffset,
                &layout.strides.batch, sizeof layout.strides.batch);
    }
    return owned;
  }

  Owned preference() const {
    Handle preference = nullptr;
    ROCM_CALL(library_, hipblasLtMatmulPreferenceCreate, &preference);
    Owned owned(preference, GEMMTUNE_IMPORT(library_, hipblasLtMatmulPreferenceDestroy));
    ROCM_CALL(library_, hipblasLtMatmulPreferenceSetAttribute, preference, MaxWorkspaceBytes,
              &kPeerWorkspaceBytes, sizeof kPeerWorkspaceBytes);
    return owned;
  }

  SharedLibrary library_;
  Owned handle_;
};

// It makes one choice, and keeps a workspace of its own.
class RocblasPeer : public Peer {
 public:
  RocblasPeer(SharedLibrary library, void* stream) : library_(std::move(library)) {
    Handle handle = nullptr;
    ROCM_CALL(library_, rocblas_create_handle, &handle);
    handle_.reset(handle, GEMMTUNE_IMPORT(library_, rocblas_destroy_handle));
    ROCM_CALL(library_, rocblas_set_stream, handle, stream);
  }

  std::string name() const override {
    std::array<char, 256> version{};
    ROCM_CALL(library_, rocblas_get_version_string, version.data(), version.size());
    return fmt::format("rocBLAS {}", version.data());
  }

  Algorithms algorithmsFor(const Case& subject) override {
    const ProblemType& type = subject.type;
    const Shape& shape = subject.shape;
    const bool xf32 = type.a.multiplied == TF32;
    const bool hasModes = library_.find("rocblas_set_math_mode") != nullptr;
    Algorithms algorithms;
    if (!isWithin(rocblasNumberOf, subject) || type.a.stored != type.b.stored ||
        (xf32 && !hasModes) ||
        std::max({shape.m, shape.n, shape.k, shape.batch, shape.a.ld, shape.b.ld, shape.c.ld,
                  shape.d.ld}) > INT32_MAX) {
      return algorithms;
    }
    if (hasModes) ROCM_CALL(library_, rocblas_set_math_mode, handle_.get(), xf32 ? 1 : 0);
    auto* const multiply = GEMMTUNE_IMPORT(library_, rocblas_gemm_strided_batched_ex);
    const Strides c = operandForC(subject) == Operand::C ? shape.c : shape.d;
    const int input = *rocblasNumberOf(type.a.stored);
    const int output = *rocblasNumberOf(type.output);
    const int sum = *rocblasNumberOf(sumTypeOf(type));
    algorithms.push_back(std::make_unique<LibraryGemm>(
        sumTypeOf(type), 0,
        [=, handle = handle_](const Call& call, const Scalar& alpha, const Scalar& beta) {
          require(multiply(handle.get(), turnOf(type, type.a.transposed, type.a.conjugated),
                           turnOf(type, type.b.transposed, type.b.conjugated), shape.m, shape.n,
                           shape.k, &alpha, call.a, input, shape.a.ld, shape.a.batch, call.b, input,
                           shape.b.ld, shape.b.batch, &beta, call.c, output, c.ld, c.batch, call.d,
                           output, shape.d.ld, shape.d.batch, shape.batch, sum, 0, 0, 0),
                  "rocblas_gemm_strided_batched_ex");
        }));
    return algorithms;
  }

 private:
  SharedLibrary library_;
  Owned handle_;
};

// For each case, the first of several libraries that computes it.
class PeerWithFallbacks : public Peer {
 public:
  explicit PeerWithFallbacks(std::vector<std::unique_ptr<Peer>> peers) : peers_(std::move(peers)) {}

  std::string name() const override { return latest_->name(); }

  Algorithms algorithmsFor(const Case& subject) override {
    for (const auto& peer : peers_) {
      latest_ = peer.get();
      if (Algorithms found = peer->algorithmsFor(subject); !found.empty()) return found;
    }
    return {};
  }

 private:
  std::vector<std::unique_ptr<Peer>> peers_;
  Peer* latest_ = peers_.front().get();
};

// Only its name tells which it is: in some releases each links the other, and so has its symbols.
std::unique_ptr<Peer> peerIn(const SharedLibrary& library, const std::filesystem::path& file,
                             const Device& device) {
  if (file.filename().string().find("rocblas") == std::string::npos) {
    return std::make_unique<HipblasLtPeer>(library);
  }
  return std::make_unique<RocblasPeer>(library, device.stream());
}

// Those of the runtime's own release: another's would bring a second runtime into the process.
// hipBLASLt had another interface in ROCm 5, and is only for GPUs with matrix instructions.
std::vector<std::vector<std::string>> usualLibraries(const DeviceInfo& device) {
  if (device.driver.starts_with("HIP 5.")) return {{"librocblas.so.3", "librocblas.so.0"}};
  const bool six = device.driver.starts_with("HIP 6.");
  const std::string rocblas = six ? "librocblas.so.4" : "librocblas.so.5";
  const int number = std::stoi(device.target.architecture.substr(3), nullptr, 16);
  if (number < 0x908 || (number >= 0x1000 && number < 0x1100)) return {{rocblas}};
  return {{six ? "libhipblaslt.so.0" : "libhipblaslt.so.1"}, {rocblas}};
}

}  // namespace

std::unique_ptr<Peer> openRocmPeer(const std::string& library, const Device& device) {
  if (!library.empty()) return peerIn(SharedLibrary(library), library, device);
  std::vector<std::unique_ptr<Peer>> peers;
  std::string reason;
  for (const auto& files : usualLibraries(device.info())) {
    try {
      peers.push_back(peerIn(loadRocmLibrary(files), files.front(), device));
    } catch (const Error& error) {
      reason = error.what();
    }
  }
  if (peers.empty()) throw Error("neither hipBLASLt nor rocBLAS can be used: {}", reason);
  return std::make_unique<PeerWithFallbacks>(std::move(peers));
}

}  // namespace gemmtune
