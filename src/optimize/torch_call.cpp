#include <dlfcn.h>

#include <array>
#include <bit>
#include <span>
#include <utility>

#include "base/error.h"
#include "optimize/replayer.h"
#include "runtime/shim/settings.h"

namespace gemmtune {
namespace {

template <typename Function>
Function* functionOfTorch(void* libtorch, const char* name) {
  void* const function = dlsym(libtorch, name);
  if (function == nullptr) throw Error("libtorch has no {}", name);
  return reinterpret_cast<Function*>(function);
}

class TorchCall : public Gemm {
 public:
  TorchCall(void* function, const TorchOperator& called, void* libtorch, const ProblemType& type,
            bool rowMajor)
      : function_(function),
        called_(called),
        type_(type),
        rowMajor_(rowMajor),
        create_(functionOfTorch<Create>(libtorch, "aoti_torch_create_tensor_from_blob")),
        destroy_(functionOfTorch<Destroy>(libtorch, "aoti_torch_delete_tensor_object")),
        cpu_(functionOfTorch<int32_t()>(libtorch, "aoti_torch_device_type_cpu")()),
        dtype_(functionOfTorch<int32_t()>(libtorch, type_.a.stored == DataType::BF16
                                                        ? "aoti_torch_dtype_bfloat16"
                                                        : "aoti_torch_dtype_float16")()) {}

  int64_t workspaceBytes(const Call& /*call*/) const override { return 0; }

  void run(const Call& call) const override {
    const auto& [m, n, batch, k, a, b, c, d] = call.shape;
    Tensor left = matrix(call.a, {batch, m, k}, a, type_.a.transposed);
    Tensor right = matrix(call.b, {batch, k, n}, b, type_.b.transposed);
    if (rowMajor_) std::swap(left, right);
    const Tensor result = matrix(call.d, {batch, m, n}, d, false);
    // The kernels do not use the object that they are members of.
    if (!called_.adds) {
      return reinterpret_cast<TorchProduct*>(function_)(nullptr, left.get(), right.get(),
                                                        result.get());
    }
    const bool hasBias = call.epilogue[Buffer::Bias] != nullptr;
    const Tensor addend = hasBias ? tensor(call.epilogue[Buffer::Bias],
                                           std::array{rowMajor_ ? m : n}, std::array{int64_t{1}})
                          : call.beta != 0 && call.c != call.d
                              ? matrix(call.c, {batch, m, n}, c, false)
                              : Tensor(nullptr, destroy_);
    const TorchScalar alpha = scalarOf(call.alpha);
    const TorchScalar beta = scalarOf(hasBias ? 1 : call.beta);
    reinterpret_cast<TorchSum*>(function_)(nullptr, (addend ? addend : result).get(), left.get(),
                                           right.get(), &beta, &alpha, result.get());
  }

 private:
  using Create = int32_t(const void* data, int64_t dimensions, const int64_t* sizes,
                         const int64_t* strides, int64_t offset, int32_t type, int32_t device,
                         int32_t index, TorchTensor** made);
  using Destroy = int32_t(TorchTensor* tensor);
  using Tensor = std::unique_ptr<TorchTensor, Destroy*>;

  static TorchScalar scalarOf(double value) {
    return {TorchScalar::kReal, std::bit_cast<int64_t>(value)};
  }

  Tensor tensor(const void* data, std::span<const int64_t> sizes,
                std::span<const int64_t> strides) const {
    TorchTensor* made = nullptr;
    if (create_(data, std::ssize(sizes), sizes.data(), strides.data(), 0, dtype_, cpu_, -1,
                &made) != 0) {
      throw Error("libtorch cannot make a tensor");
    }
    return {made, destroy_};
  }

  // `sizes` are the batch, the rows and the columns in our column-major terms.
  Tensor matrix(const void* data, std::array<int64_t, 3> sizes, const Strides& stored,
                bool transposed) const {
    std::array<int64_t, 3> strides{stored.batch, 1, stored.ld};
    if (transposed != rowMajor_) std::swap(strides[1], strides[2]);
    if (rowMajor_) std::swap(sizes[1], sizes[2]);
    return tensor(data, std::span(sizes).last(called_.dimensions),
                  std::span(strides).last(called_.dimensions));
  }

  void* function_;
  const TorchOperator& called_;
  ProblemType type_;
  bool rowMajor_;
  Create* create_;
  Destroy* destroy_;
  int32_t cpu_, dtype_;
};

}  // namespace

std::unique_ptr<Gemm> torchCallOf(void* function, const TorchOperator& called, void* libtorch,
                                  const ProblemType& type, const CallSample& sample) {
  functionOfTorch<void(void*, bool)>(libtorch, kTorchSetUsesOneDnn)(
      functionOfTorch<void*()>(libtorch, kTorchContext)(),
      sample.settings[torch_setting::kUsesOneDnn] != 0);
  return std::make_unique<TorchCall>(function, called, libtorch, type,
                                     sample.call.order == GEMMTUNE_ROW_MAJOR);
}

}  // namespace gemmtune
