#include "runtime/shim/torch_tensors.h"

#include <algorithm>

namespace gemmtune {

TensorSide TensorView::side(size_t fromEnd) const {
  if (fromEnd >= sizes.size()) return {1, 0};
  const size_t index = sizes.size() - 1 - fromEnd;
  return {sizes[index], strides[index]};
}

bool TensorView::isDense(std::initializer_list<int64_t> wanted) const {
  if (!std::ranges::equal(sizes, wanted)) return false;
  int64_t elements = 1;
  for (size_t fromEnd = 0; fromEnd < sizes.size(); ++fromEnd) {
    const auto [size, stride] = side(fromEnd);
    if (size > 1 && stride != elements) return false;
    elements *= size;
  }
  return true;
}

std::optional<gemmtune_matrix> TensorView::matrix() const {
  for (const gemmtune_op op : {GEMMTUNE_AS_IS, GEMMTUNE_TRANSPOSE}) {
    const TensorSide inner = side(op == GEMMTUNE_AS_IS ? 0 : 1);
    const TensorSide outer = side(op == GEMMTUNE_AS_IS ? 1 : 0);
    if (inner.stride == 1 && outer.stride >= inner.size) {
      return gemmtune_matrix{data, type, op, outer.stride, side(2).stride};
    }
  }
  return std::nullopt;
}

TorchTensors::TorchTensors(const std::function<void*(const char* name)>& find) {
  const auto has = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(find(name));
    return function != nullptr;
  };
  for (NumberedType& one : types_) {
    if (int32_t (*number)() = nullptr; has(number, one.function)) one.number = number();
  }
  TorchTensor* none = nullptr;
  // The older way to a tensor's data makes a lazy clone copy it.
  isKnown_ =
      (has(data_, "torch_get_const_data_ptr") || has(data_, "aoti_torch_get_data_ptr")) &&
      has(writableData_, "aoti_torch_get_data_ptr") && has(type_, "aoti_torch_get_dtype") &&
      has(dimensions_, "aoti_torch_get_dim") && has(sizes_, "aoti_torch_get_sizes") &&
      has(strides_, "aoti_torch_get_strides") && has(deviceType_, "aoti_torch_get_device_type") &&
      has(deviceIndex_, "aoti_torch_get_device_index") &&
      has(around_, "aoti_torch_create_tensor_from_blob") &&
      has(allocate_, "aoti_torch_empty_strided") &&
      has(destroy_, "aoti_torch_delete_tensor_object") &&
      has(makeUndefined_, "aoti_torch_new_uninitialized_tensor") && makeUndefined_(&none) == 0;
  if (!isKnown_) return;
  undefined_ = *none;
  destroy_(none);
}

gemmtune_type TorchTensors::typeOf(const TorchTensor* tensor) const {
  int32_t number = 0;
  if (type_(tensor, &number) != 0) return GEMMTUNE_DEFAULT_TYPE;
  const auto* const row = std::ranges::find(types_, number, &NumberedType::number);
  return row != types_.end() ? row->type : GEMMTUNE_DEFAULT_TYPE;
}

int32_t TorchTensors::numberOf(gemmtune_type type) const {
  const auto* const row = std::ranges::find(types_, type, &NumberedType::type);
  return row != types_.end() ? row->number : -1;
}

TensorDevice TorchTensors::deviceOf(const TorchTensor* tensor) const {
  TensorDevice device;
  deviceType_(tensor, &device.type);
  deviceIndex_(tensor, &device.index);
  return device;
}

std::optional<TensorView> TorchTensors::viewOf(const TorchTensor* tensor, Access access) const {
  int64_t count = 0;
  const int64_t* sizes = nullptr;
  const int64_t* strides = nullptr;
  const void* data = nullptr;
  if (dimensions_(tensor, &count) != 0 || sizes_(tensor, &sizes) != 0 ||
      strides_(tensor, &strides) != 0 ||
      (access == Access::Write ? writableData_ : data_)(tensor, &data) != 0 || data == nullptr) {
    return std::nullopt;
  }
  return TensorView{data, typeOf(tensor), {sizes, sizes + count}, {strides, strides + count}};
}

OwnedTensor TorchTensors::around(const TensorView& view, TensorDevice device) const {
  TorchTensor* made = nullptr;
  if (const int32_t type = numberOf(view.type); type >= 0) {
    around_(view.data, std::ssize(view.sizes), view.sizes.data(), view.strides.data(), 0, type,
            device.type, device.index, &made);
  }
  return {made, destroy_};
}

OwnedTensor TorchTensors::allocateLike(const TensorView& view, TensorDevice device) const {
  TorchTensor* made = nullptr;
  if (const int32_t type = numberOf(view.type); type >= 0) {
    allocate_(std::ssize(view.sizes), view.sizes.data(), view.strides.data(), type, device.type,
              device.index, &made);
  }
  return {made, destroy_};
}

OwnedTensor TorchTensors::adopt(TorchTensor tensor) const {
  TorchTensor* made = nullptr;
  if (makeUndefined_(&made) == 0) *made = tensor;
  return {made, destroy_};
}

}  // namespace gemmtune
