// Our side of runtime/shim/torch_operators.h.
#include "runtime/shim/torch_operators.h"

#include <atomic>

#include "runtime/blas/libtorch.h"
#include "runtime/blas/session.h"
#include "runtime/blas/torch_product.h"
#include "runtime/shim/settings.h"
#include "runtime/shim/shim.h"
#include "runtime/threads/blas_threads.h"
#include "runtime/threads/loaded_objects.h"

namespace gemmtune {
namespace {

struct TorchKernel {
  void* function;
  LibTorch torch;
  const Vendor& vendor;
  BlasThreads threads;
};

// Only libtorch calls us, so it is loaded. A static's guard would hang a child forked meanwhile.
template <const TorchOperator& kOperator>
const TorchKernel& kernelOf() {
  static constinit std::atomic<const TorchKernel*> known = nullptr;
  if (known == nullptr) {
    void* const function = loadedFunction(kOperator.symbol);
    known = new TorchKernel{function, LibTorch(function), vendorAt(kOperator.name, function),
                            BlasThreads::ofObject(function)};
  }
  return *known;
}

struct TorchArguments {
  const TorchTensor *left, *right, *result;
  const TorchTensor* addend = nullptr;
  std::optional<double> alpha = 1, beta = 0;
};

std::optional<gemmtune_call> describedCall(const TorchTensors& torch, const TorchArguments& given) {
  const auto result = torch.viewOf(given.result, TorchTensors::Access::Write);
  const auto left = torch.viewOf(given.left);
  const auto right = torch.viewOf(given.right);
  const auto addend = given.addend != nullptr ? torch.viewOf(given.addend) : std::nullopt;
  if (!left || !right || !result || (given.addend != nullptr && !addend) || !given.alpha ||
      !given.beta || *given.alpha == 0) {
    return std::nullopt;
  }
  return callOf({*left, *right, *result, addend, *given.alpha, *given.beta});
}

template <typename PassOn>
void serveOrPassOn(const TorchKernel& kernel, const TorchArguments& given, const PassOn& passOn) {
  const auto decline = [&](const char* reason) {
    notePassedOn(kernel.vendor, reason);
    passOn();
  };
  if (!kernel.torch.isKnown()) return decline("this release of PyTorch is not supported");
  // Wider floats go to the BLAS.
  const gemmtune_type type = kernel.torch.tensors().typeOf(given.left);
  if (type != GEMMTUNE_BF16 && type != GEMMTUNE_F16) return passOn();
  const std::optional<gemmtune_call> call = describedCall(kernel.torch.tensors(), given);
  if (!call) {
    countCall(false);
    return decline("it is empty, or no GEMM has its strides, types or scalars");
  }

  CallThreads threads = kernel.threads.forThisCall();
  Route route{.vendor = &kernel.vendor, .threads = threads.count()};
  route.settings[torch_setting::kUsesOneDnn] = kernel.torch.usesOneDnn() ? 1 : 0;
  Dispatch dispatch(*call, route);
  if (threads.passOnReason() != nullptr && (!dispatch.takes() || dispatch.mayDecline())) {
    dispatch.withdraw(threads.passOnReason());
  }
  const size_t bytes = dispatch.takes() ? dispatch.workspaceBytes() : 0;
  const bool ran = dispatch.takes() && dispatch.run(threadWorkspace(bytes), bytes, threads.lent());
  countCall(ran);
  if (!ran) passOn();
}

template <const TorchOperator& kOperator>
void multiplyTensors(void* self, const TorchTensor* left, const TorchTensor* right,
                     const TorchTensor* result) {
  const TorchKernel& kernel = kernelOf<kOperator>();
  serveOrPassOn(kernel, {left, right, result}, [&] {
    reinterpret_cast<TorchProduct*>(kernel.function)(self, left, right, result);
  });
}

}  // namespace

TorchProduct torchMm asm(GEMMTUNE_TORCH_MM);
TorchProduct torchBmm asm(GEMMTUNE_TORCH_BMM);
TorchSum torchAddmm asm(GEMMTUNE_TORCH_ADDMM);

void torchMm(void* self, const TorchTensor* left, const TorchTensor* right,
             const TorchTensor* result) {
  multiplyTensors<kTorchMm>(self, left, right, result);
}

void torchBmm(void* self, const TorchTensor* left, const TorchTensor* right,
              const TorchTensor* result) {
  multiplyTensors<kTorchBmm>(self, left, right, result);
}

void torchAddmm(void* self, const TorchTensor* addend, const TorchTensor* left,
                const TorchTensor* right, const TorchScalar* beta, const TorchScalar* alpha,
                const TorchTensor* result) {
  const TorchKernel& kernel = kernelOf<kTorchAddmm>();
  serveOrPassOn(kernel, {left, right, result, addend, valueOf(*alpha), valueOf(*beta)}, [&] {
    reinterpret_cast<TorchSum*>(kernel.function)(self, addend, left, right, beta, alpha, result);
  });
}

}  // namespace gemmtune
