// Reading and making PyTorch's tensors, through the stable C functions of a libtorch that is
// loaded.
#pragma once

#include <gemmtune/gemmtune.h>

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>

namespace gemmtune {

// An at::Tensor, whose address is the handle that those functions take.
struct TorchTensor {
  void* counted;
};

using OwnedTensor = std::unique_ptr<TorchTensor, int32_t (*)(TorchTensor*)>;

// A device in PyTorch's own numbering. The default is the CPU.
struct TensorDevice {
  int32_t type = 0, index = -1;

  bool operator==(const TensorDevice&) const = default;
};

struct TensorSide {
  int64_t size, stride;
};

struct TensorView {
  const void* data;
  gemmtune_type type;
  std::span<const int64_t> sizes, strides;

  // Dimensions are counted from the last. Those that the tensor lacks are broadcast.
  TensorSide side(size_t fromEnd) const;
  // Returns whether it has these sizes, in row-major order and with no gaps.
  bool isDense(std::initializer_list<int64_t> wanted) const;
  // The matrix is in row-major order. No stride is tidied, so that `optimize` can make the same
  // tensor again.
  std::optional<gemmtune_matrix> matrix() const;
};

class TorchTensors {
 public:
  // `find` gives null for a function that the release lacks.
  explicit TorchTensors(const std::function<void*(const char* name)>& find);

  // If this is false, nothing below may be called.
  bool isKnown() const { return isKnown_; }

  // Returns GEMMTUNE_DEFAULT_TYPE for a type that no intercepted operator takes.
  gemmtune_type typeOf(const TorchTensor* tensor) const;
  TensorDevice deviceOf(const TorchTensor* tensor) const;
  enum class Access { Read, Write };
  // Returns nothing for a tensor with no memory, such as an empty one.
  std::optional<TensorView> viewOf(const TorchTensor* tensor, Access access = Access::Read) const;

  // These give null if libtorch refuses. The second takes new memory from PyTorch's allocator.
  OwnedTensor around(const TensorView& view, TensorDevice device) const;
  OwnedTensor allocateLike(const TensorView& view, TensorDevice device) const;
  // Returns what a moved-from tensor holds. It has no reference count.
  TorchTensor undefined() const { return undefined_; }
  // Takes over the reference count of a tensor that an operator returned.
  OwnedTensor adopt(TorchTensor tensor) const;

 private:
  struct NumberedType {
    gemmtune_type type;
    const char* function;
    int32_t number = -1;
  };
  template <typename T>
  using Getter = int32_t (*)(const TorchTensor* tensor, T* answer);

  int32_t numberOf(gemmtune_type type) const;

  std::array<NumberedType, 7> types_{{{GEMMTUNE_BF16, "aoti_torch_dtype_bfloat16"},
                                      {GEMMTUNE_F16, "aoti_torch_dtype_float16"},
                                      {GEMMTUNE_F32, "aoti_torch_dtype_float32"},
                                      {GEMMTUNE_I32, "aoti_torch_dtype_int32"},
                                      {GEMMTUNE_I8, "aoti_torch_dtype_int8"},
                                      {GEMMTUNE_F8, "aoti_torch_dtype_float8_e4m3fn"},
                                      {GEMMTUNE_BF8, "aoti_torch_dtype_float8_e5m2"}}};
  Getter<int32_t> type_ = nullptr, deviceType_ = nullptr, deviceIndex_ = nullptr;
  Getter<int64_t> dimensions_ = nullptr;
  Getter<const int64_t*> sizes_ = nullptr, strides_ = nullptr;
  Getter<const void*> data_ = nullptr, writableData_ = nullptr;
  int32_t (*around_)(const void* data, int64_t dimensions, const int64_t* sizes,
                     const int64_t* strides, int64_t offset, int32_t type, int32_t device,
                     int32_t index, TorchTensor** made) = nullptr;
  int32_t (*allocate_)(int64_t dimensions, const int64_t* sizes, const int64_t* strides,
                       int32_t type, int32_t device, int32_t index, TorchTensor** made) = nullptr;
  int32_t (*makeUndefined_)(TorchTensor** made) = nullptr;
  int32_t (*destroy_)(TorchTensor* tensor) = nullptr;
  TorchTensor undefined_{};
  bool isKnown_ = false;
};

}  // namespace gemmtune
