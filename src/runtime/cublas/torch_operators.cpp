// Our side of runtime/shim/torch_gpu_operators.h.
#include <array>
#include <cstdlib>
#include <utility>

#include "runtime/cublas/torch_products.h"
#include "runtime/gpu_shim/routine.h"
#include "runtime/shim/settings.h"
#include "runtime/shim/torch_gpu_operators.h"
#include "runtime/shim/torch_operators.h"

namespace gemmtune {
namespace {

// This is as much as PyTorch gives cuBLAS on Hopper.
constexpr int64_t kTorchWorkspaceBytes = 32 << 20;

class TorchCuda {
 public:
  explicit TorchCuda(const VendorLibrary& library)
      : tensors([&](const char* name) { return library.find(name); }),
        // A build for ROCm has some of the same names, and another layout of 4-bit weights.
        isForCuda_(library.find("cudaGetDevice") != nullptr) {
    library.import(currentStream_, "aoti_torch_get_current_cuda_stream");
    library.import(context_, kTorchContext);
    library.import(carveOut_, "_ZNK2at7Context24_SMCarveout_EXPERIMENTALEv");
  }

  bool isKnown() const { return tensors.isKnown() && isForCuda_ && currentStream_ != nullptr; }
  bool limitsUnits() const {
    return context_ != nullptr && carveOut_ != nullptr && carveOut_(context_()).value_or(0) != 0;
  }
  bool findStream(int index, void*& stream) const { return currentStream_(index, &stream) == 0; }

  TorchTensors tensors;

 private:
  bool isForCuda_;
  int32_t (*currentStream_)(int32_t index, void** stream) = nullptr;
  void* (*context_)() = nullptr;
  std::optional<int32_t> (*carveOut_)(void* context) = nullptr;
};

using TorchBinding = Routine<TorchCuda>::Binding;

struct OperatorArguments {
  const TorchTensor *left, *right;
  const TorchTensor* result = nullptr;
  const TorchTensor *ends = nullptr, *leftScales = nullptr, *rightScales = nullptr, *bias = nullptr;
  bool accumulatesFast = false;
};

// One call of an operator. Its memory comes from PyTorch's allocator, which knows of streams and
// graphs, and it runs on PyTorch's current stream.
class OperatorCall {
 public:
  OperatorCall(const TorchBinding& binding, const OperatorArguments& given)
      : torch_(binding.api),
        given_(given),
        route_{.vendor = &binding.vendor, .workspaceBytes = kTorchWorkspaceBytes} {
    route_.settings[gpu_setting::kFastAccumulation] = given.accumulatesFast ? 1 : 0;
  }

  // Returns whether the call has been queued.
  template <typename Describe>
  bool serve(const Describe& describe) {
    GpuProduct product;
    PassOnReason passOnReason = read(product);
    if (passOnReason == nullptr) passOnReason = describe(product, call_);
    if (passOnReason == nullptr) return run();
    notePassedOn(*route_.vendor, passOnReason);
    return false;
  }

  // The call must have been served, and have been given no result tensor.
  TorchTensor takeResult() { return std::exchange(*result_, torch_.tensors.undefined()); }

 private:
  PassOnReason read(GpuProduct& product) {
    using enum TorchTensors::Access;
    if (!torch_.isKnown()) return "this build or release of PyTorch is not supported";
    if (torch_.limitsUnits()) return "it limits the SM count";
    if (const PassOnReason passOnReason = findCurrentGpu(route_.device)) return passOnReason;
    device_ = torch_.tensors.deviceOf(given_.left);
    for (const auto& [tensor, view] : {std::pair{given_.left, &product.left},
                                       {given_.right, &product.right},
                                       {given_.result, &product.result},
                                       {given_.ends, &product.ends},
                                       {given_.leftScales, &product.leftScales},
                                       {given_.rightScales, &product.rightScales},
                                       {given_.bias, &product.bias}}) {
      if (tensor == nullptr) continue;
      *view = torch_.tensors.viewOf(tensor, tensor == given_.result ? Write : Read);
      if (!*view) return "it is empty";
      if (torch_.tensors.deviceOf(tensor) != TensorDevice{device_.type, route_.device.index}) {
        return "a tensor is not on its thread's GPU";
      }
    }
    return nullptr;
  }

  // Returns null if there is no memory.
  void* allocate(gemmtune_type type, int64_t rows, int64_t columns, OwnedTensor& owner) const {
    const std::array sizes{rows, columns};
    const std::array strides{columns, int64_t{1}};
    owner = torch_.tensors.allocateLike({nullptr, type, sizes, strides}, device_);
    const auto view = owner ? torch_.tensors.viewOf(owner.get()) : std::nullopt;
    return view ? const_cast<void*>(view->data) : nullptr;
  }

  bool run() {
    // This stands for a result until the call is taken.
    alignas(256) static constexpr char kAligned = 0;
    if (given_.result == nullptr) call_.d.data = &kAligned;
    Dispatch dispatch(call_, route_);
    void* stream = nullptr;
    if (!dispatch.takes() || !torch_.findStream(route_.device.index, stream)) return false;
    if (given_.result == nullptr) {
      void* const d = allocate(call_.d.type, call_.m, call_.n, result_);
      if (d == nullptr) return false;
      dispatch.setOutput(d);
    }
    const auto bytes = static_cast<int64_t>(dispatch.workspaceBytes());
    OwnedTensor workspace(nullptr, nullptr);
    return dispatch.run(bytes > 0 ? allocate(GEMMTUNE_I8, 1, bytes, workspace) : nullptr, bytes,
                        stream);
  }

  const TorchCuda& torch_;
  OperatorArguments given_;
  Route route_;
  TensorDevice device_;
  gemmtune_call call_ = gemmtune_default_call();
  OwnedTensor result_{nullptr, nullptr};
};

// Only libtorch_cuda calls us, and it has the kernel, so nothing but a lack of memory fails here.
const TorchBinding& bindingOf(Routine<TorchCuda>& routine, const void* caller) {
  const TorchBinding* const binding = routine.bindingFor(caller);
  if (binding == nullptr) std::abort();
  return *binding;
}

}  // namespace

TorchGrouped torchGrouped asm(GEMMTUNE_TORCH_GROUPED);
TorchScaledGrouped torchScaledGrouped asm(GEMMTUNE_TORCH_SCALED_GROUPED);
TorchRowWise torchRowWise asm(GEMMTUNE_TORCH_ROW_WISE);
TorchInt4 torchInt4 asm(GEMMTUNE_TORCH_INT4);

void torchGrouped(TorchTensor* left, TorchTensor* right, OptionalTensor* ends, OptionalTensor* bias,
                  TorchTensor* result) {
  static constinit Routine<TorchCuda> routine(GEMMTUNE_TORCH_GROUPED, nullptr, "aten::_grouped_mm");
  const TorchBinding& binding = bindingOf(routine, __builtin_return_address(0));
  const OperatorArguments given{left,    right,   result,        ends->handle(),
                                nullptr, nullptr, bias->handle()};
  if (OperatorCall(binding, given).serve(describeGrouped)) return;
  reinterpret_cast<TorchGrouped*>(binding.function)(left, right, ends, bias, result);
}

void torchScaledGrouped(TorchTensor* left, TorchTensor* right, TorchTensor* leftScales,
                        TorchTensor* rightScales, OptionalTensor* ends, OptionalTensor* bias,
                        bool accumulatesFast, TorchTensor* result) {
  static constinit Routine<TorchCuda> routine(GEMMTUNE_TORCH_SCALED_GROUPED, nullptr,
                                              "aten::_scaled_grouped_mm");
  const TorchBinding& binding = bindingOf(routine, __builtin_return_address(0));
  const OperatorArguments given{left,       right,       result,         ends->handle(),
                                leftScales, rightScales, bias->handle(), accumulatesFast};
  if (OperatorCall(binding, given).serve(describeGrouped)) return;
  reinterpret_cast<TorchScaledGrouped*>(binding.function)(left, right, leftScales, rightScales,
                                                          ends, bias, accumulatesFast, result);
}

void torchRowWise(TorchTensor* left, TorchTensor* right, TorchTensor* leftScales,
                  TorchTensor* rightScales, OptionalTensor* bias, bool accumulatesFast,
                  TorchTensor* result) {
  static constinit Routine<TorchCuda> routine(GEMMTUNE_TORCH_ROW_WISE, nullptr, "aten::_scaled_mm");
  const TorchBinding& binding = bindingOf(routine, __builtin_return_address(0));
  const OperatorArguments given{left,       right,       result,         nullptr,
                                leftScales, rightScales, bias->handle(), accumulatesFast};
  if (OperatorCall(binding, given).serve(describeRowWise)) return;
  reinterpret_cast<TorchRowWise*>(binding.function)(left, right, leftScales, rightScales, bias,
                                                    accumulatesFast, result);
}

ReturnedTensor torchInt4(const TorchTensor* left, const TorchTensor* weight, int64_t groupSize,
                         const TorchTensor* scalesAndOffsets) {
  static constinit Routine<TorchCuda> routine(GEMMTUNE_TORCH_INT4, nullptr,
                                              "aten::_weight_int4pack_mm");
  const TorchBinding& binding = bindingOf(routine, __builtin_return_address(0));
  const auto describeCall = [&](const GpuProduct& product, gemmtune_call& call) {
    return describeInt4(product, groupSize, call);
  };
  if (OperatorCall call(binding, {.left = left, .right = weight, .rightScales = scalesAndOffsets});
      call.serve(describeCall)) {
    return {call.takeResult()};
  }
  return reinterpret_cast<TorchInt4*>(binding.function)(left, weight, groupSize, scalesAndOffsets);
}

}  // namespace gemmtune
