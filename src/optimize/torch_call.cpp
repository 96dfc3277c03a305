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
        tensors_([&](const char* name) { return dlsym(libtorch, name); }) {
    if (!tensors_.isKnown()) throw Error("this release of PyTorch is not supported");
  }

  int64_t workspaceBytes(const Call& /*call*/) const override { return 0; }

  void run(const Call& call) const override {
    const auto& [m, n, batch, k, a, b, c, d] = call.shape;
    OwnedTensor left = matrix(call.a, {batch, m, k}, a, type_.a.transposed);
    OwnedTensor right = matrix(call.b, {batch, k, n}, b, type_.b.transposed);
    if (rowMajor_) std::swap(left, right);
    const OwnedTensor result = matrix(call.d, {batch, m, n}, d, false);
    // PyTorch's kernels are member functions that never use `this`, so null is passed for it.
    if (!called_.adds) {
      return reinterpret_cast<TorchProduct*>(function_)(nullptr, left.get(), right.get(),
                                                        result.get());
    }
    const bool hasBias = call.epilogue[Buffer::Bias] != nullptr;
    const OwnedTensor addend =
        hasBias ? tensor(call.epilogue[Buffer::Bias], std::array{rowMajor_ ? m : n},
                         std::array{int64_t{1}})
        : call.beta != 0 && call.c != call.d ? matrix(call.c, {batch, m, n}, c, false)
                                             : OwnedTensor(nullptr, nullptr);
    const TorchScalar alpha = scalarOf(call.alpha);
    const TorchScalar beta = scalarOf(hasBias ? 1 : call.beta);
    reinterpret_cast<TorchSum*>(function_)(nullptr, (addend ? addend : result).get(), left.get(),
                                           right.get(), &beta, &alpha, result.get());
  }

 private:
  static TorchScalar scalarOf(double value) {
    return {TorchScalar::kReal, std::bit_cast<int64_t>(value)};
  }

  OwnedTensor tensor(const void* data, std::span<const int64_t> sizes,
                     std::span<const int64_t> strides) const {
    const gemmtune_type type = type_.a.stored == DataType::BF16 ? GEMMTUNE_BF16 : GEMMTUNE_F16;
    OwnedTensor made = tensors_.around({data, type, sizes, strides}, {});
    if (!made) throw Error("libtorch cannot make a tensor");
    return made;
  }

  // `sizes` are the batch, the rows and the columns in our column-major terms.
  OwnedTensor matrix(const void* data, std::array<int64_t, 3> sizes, const Strides& stored,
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
  TorchTensors tensors_;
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
