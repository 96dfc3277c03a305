// rocBLAS as a peer, and the choice between it and hipBLASLt.
#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/shared_library.h"
#include "measure/gpu_peer.h"
#include "measure/rocm_blas.h"

#define ROCM_CALL(library, name, ...) \
  requireSuccess(GEMMTUNE_IMPORT(library, name)(__VA_ARGS__), #name)

namespace gemmtune {
namespace {

using namespace rocm;
using Algorithms = std::vector<std::unique_ptr<Gemm>>;

class RocblasGemm : public Gemm {
 public:
  RocblasGemm(const SharedLibrary& library, std::shared_ptr<void> handle, const Case& subject)
      : multiply_(library.function<Multiply>(kFunction)),
        handle_(std::move(handle)),
        subject_(subject) {}

  int64_t workspaceBytes(const Call& /*call*/) const override { return 0; }

  void run(const Call& call) const override {
    const ProblemType& type = subject_.type;
    const Shape& shape = subject_.shape;
    const auto operationOf = [&](Operand operand) {
      return static_cast<Operation>(operationNumberOf(Backend::Hip, type, operand));
    };
    const Scalar alpha = scalarOf(sumTypeOf(type), call.alpha, call.alphaImaginary);
    const Scalar beta = scalarOf(sumTypeOf(type), call.beta, call.betaImaginary);
    const int input = *rocblasNumberOf(type.a.stored);
    const int output = *rocblasNumberOf(type.output);
    // rocBLAS may refuse a null C, even when beta is 0.
    const bool separateC = operandForC(subject_) == Operand::C;
    const Strides& c = separateC ? shape.c : shape.d;
    requireSuccess(
        multiply_(handle_.get(), operationOf(Operand::A), operationOf(Operand::B), shape.m, shape.n,
                  shape.k, &alpha, call.a, input, shape.a.ld, shape.a.batch, call.b, input,
                  shape.b.ld, shape.b.batch, &beta, separateC ? call.c : call.d, output, c.ld,
                  c.batch, call.d, output, shape.d.ld, shape.d.batch, shape.batch,
                  *rocblasNumberOf(sumTypeOf(type)), 0, 0, 0),
        kFunction);
  }

 private:
  using Multiply = decltype(rocblas_gemm_strided_batched_ex);
  static constexpr const char* kFunction = "rocblas_gemm_strided_batched_ex";

  Multiply* multiply_;
  std::shared_ptr<void> handle_;
  Case subject_;
};

// rocBLAS offers one algorithm, and keeps a workspace of its own.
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
    const bool xf32 = type.a.multiplied == DataType::TF32;
    const bool hasModes = library_.find("rocblas_set_math_mode") != nullptr;
    Algorithms algorithms;
    if (!hasPlainOperands(subject) || type.hasEpilogue() || !rocblasNumberOf(type.a.stored) ||
        !rocblasNumberOf(type.output) || type.a.stored != type.b.stored || (xf32 && !hasModes) ||
        std::max({shape.m, shape.n, shape.k, shape.batch, shape.a.ld, shape.b.ld, shape.c.ld,
                  shape.d.ld}) > INT32_MAX) {
      return algorithms;
    }
    if (hasModes) ROCM_CALL(library_, rocblas_set_math_mode, handle_.get(), xf32 ? 1 : 0);
    algorithms.push_back(std::make_unique<RocblasGemm>(library_, handle_, subject));
    return algorithms;
  }

 private:
  SharedLibrary library_;
  std::shared_ptr<void> handle_;
};

// Uses, for each case, the first of several libraries that computes it.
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

// Only the file's name tells hipBLASLt from rocBLAS: in some releases each links the other, and so
// has its symbols.
std::unique_ptr<Peer> peerIn(const SharedLibrary& library, const std::filesystem::path& file,
                             const Device& device) {
  if (file.filename().string().find("rocblas") == std::string::npos) {
    return openHipblasLt(library);
  }
  return std::make_unique<RocblasPeer>(library, device.stream());
}

// Names the libraries of the HIP runtime's own release, since another's would bring a second
// runtime into the process. hipBLASLt had another interface in ROCm 5, and is only for GPUs with
// matrix instructions.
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
