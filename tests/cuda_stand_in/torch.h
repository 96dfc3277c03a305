// The stand-in libtorch_cuda's tensors and kernels. The kernels are declared as PyTorch declares
// them, so the compiler gives them its symbols and its ways of passing arguments.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace stand_in {

// By PyTorch's numbers.
enum TensorType : int32_t { Int8 = 1, Int32 = 3, Float = 6, BFloat16 = 15, Float8 = 24 };

struct TensorState {
  const void* data;
  int32_t type;
  std::vector<int64_t> sizes, strides;
  int32_t gpu = 0;
  int holders = 1;
};

struct Torch {
  std::vector<std::string> calls;  // each kernel's name, arguments and stream
  void* stream = nullptr;
  std::optional<int32_t> carveOut;
  int liveTensors = 0;
  bool isOutOfMemory = false, throws = false;
};

Torch& torch();

}  // namespace stand_in

// NOLINTBEGIN(readability-identifier-naming, performance-unnecessary-value-param)
namespace at {

class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(const stand_in::TensorState& state) : state_(new stand_in::TensorState(state)) {
    ++stand_in::torch().liveTensors;
  }
  Tensor(const Tensor& other) : state_(other.state_) {
    if (state_ != nullptr) ++state_->holders;
  }
  Tensor& operator=(Tensor other) {
    std::swap(state_, other.state_);
    return *this;
  }
  ~Tensor() {
    if (state_ == nullptr || --state_->holders > 0) return;
    delete state_;
    --stand_in::torch().liveTensors;
  }

  stand_in::TensorState* operator->() const { return state_; }

 private:
  stand_in::TensorState* state_ = nullptr;
};

namespace cuda::detail {
void bf16bf16_grouped_mm(Tensor left, Tensor right, std::optional<Tensor> ends,
                         std::optional<Tensor> bias, Tensor& result);
void f8f8bf16_grouped_mm(Tensor left, Tensor right, Tensor leftScales, Tensor rightScales,
                         std::optional<Tensor> ends, std::optional<Tensor> bias, bool isFast,
                         Tensor& result);
void f8f8bf16_rowwise(Tensor left, Tensor right, Tensor leftScales, Tensor rightScales,
                      std::optional<Tensor> bias, bool isFast, Tensor& result);
}  // namespace cuda::detail

namespace native {
Tensor _weight_int4pack_mm_cuda(const Tensor& left, const Tensor& weight, int64_t groupSize,
                                const Tensor& scales);
}  // namespace native

}  // namespace at
// NOLINTEND(readability-identifier-naming, performance-unnecessary-value-param)
