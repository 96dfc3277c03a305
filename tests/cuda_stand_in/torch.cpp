// A libtorch_cuda whose kernels note their calls and compute nothing.
#include "cuda_stand_in/torch.h"

#include <sstream>
#include <stdexcept>

using at::Tensor;
using stand_in::torch;

namespace {

constexpr int32_t kCudaDevice = 1;

template <typename T>
int32_t answer(T* result, T value) {
  *result = value;
  return 0;
}

void noteKernel(const std::string& name, std::initializer_list<std::optional<Tensor>> tensors) {
  if (torch().throws) throw std::runtime_error("the stand-in refuses\nand has a backtrace");
  std::ostringstream text;
  text << name << " on " << torch().stream;
  for (const std::optional<Tensor>& given : tensors) {
    text << "; ";
    if (!given) continue;
    const Tensor& tensor = *given;
    text << tensor->data << " of " << tensor->type << " on " << tensor->gpu;
    for (size_t side = 0; side < tensor->sizes.size(); ++side) {
      text << ' ' << tensor->sizes[side] << '/' << tensor->strides[side];
    }
  }
  torch().calls.push_back(text.str());
}

// Nothing reads or writes it, so each allocation is only a new address.
const void* freshAddress() {
  static uintptr_t count = 1000;
  return reinterpret_cast<const void*>(++count << 32);
}

}  // namespace

stand_in::Torch& stand_in::torch() {
  static Torch one;
  return one;
}

// NOLINTBEGIN(readability-identifier-naming, performance-unnecessary-value-param)
namespace at {

struct Context {
  std::optional<int32_t> _SMCarveout_EXPERIMENTAL() const;
  const stand_in::Torch& state = torch();
};

std::optional<int32_t> Context::_SMCarveout_EXPERIMENTAL() const { return state.carveOut; }

Context& globalContext() {
  static Context one;
  return one;
}

void cuda::detail::bf16bf16_grouped_mm(Tensor left, Tensor right, std::optional<Tensor> ends,
                                       std::optional<Tensor> bias, Tensor& result) {
  noteKernel("grouped", {left, right, ends, bias, result});
}

void cuda::detail::f8f8bf16_grouped_mm(Tensor left, Tensor right, Tensor leftScales,
                                       Tensor rightScales, std::optional<Tensor> ends,
                                       std::optional<Tensor> bias, bool isFast, Tensor& result) {
  noteKernel(isFast ? "fast scaled grouped" : "scaled grouped",
             {left, right, leftScales, rightScales, ends, bias, result});
}

void cuda::detail::f8f8bf16_rowwise(Tensor left, Tensor right, Tensor leftScales,
                                    Tensor rightScales, std::optional<Tensor> bias, bool isFast,
                                    Tensor& result) {
  noteKernel(isFast ? "fast row-wise" : "row-wise",
             {left, right, leftScales, rightScales, bias, result});
}

Tensor native::_weight_int4pack_mm_cuda(const Tensor& left, const Tensor& weight, int64_t groupSize,
                                        const Tensor& scales) {
  noteKernel("int4 in groups of " + std::to_string(groupSize), {left, weight, scales});
  const int64_t columns = 8 * weight->sizes[0];
  return Tensor({freshAddress(), stand_in::BFloat16, {left->sizes[0], columns}, {columns, 1}});
}

}  // namespace at

extern "C" {

int cudaGetDevice(int32_t* index) { return answer(index, 0); }

int32_t aoti_torch_device_type_cuda() { return kCudaDevice; }
int32_t aoti_torch_dtype_int8() { return stand_in::Int8; }
int32_t aoti_torch_dtype_int32() { return stand_in::Int32; }
int32_t aoti_torch_dtype_float32() { return stand_in::Float; }
int32_t aoti_torch_dtype_bfloat16() { return stand_in::BFloat16; }
int32_t aoti_torch_dtype_float8_e4m3fn() { return stand_in::Float8; }

int32_t aoti_torch_get_data_ptr(Tensor* of, const void** data) { return answer(data, (*of)->data); }
int32_t aoti_torch_get_dtype(Tensor* of, int32_t* type) { return answer(type, (*of)->type); }
int32_t aoti_torch_get_dim(Tensor* of, int64_t* count) {
  return answer(count, std::ssize((*of)->sizes));
}
int32_t aoti_torch_get_sizes(Tensor* of, int64_t** sizes) {
  return answer(sizes, (*of)->sizes.data());
}
int32_t aoti_torch_get_strides(Tensor* of, int64_t** strides) {
  return answer(strides, (*of)->strides.data());
}
int32_t aoti_torch_get_device_type(Tensor* /*of*/, int32_t* type) {
  return answer(type, kCudaDevice);
}
int32_t aoti_torch_get_device_index(Tensor* of, int32_t* index) {
  return answer(index, (*of)->gpu);
}

int32_t aoti_torch_create_tensor_from_blob(const void* data, int64_t count, const int64_t* sizes,
                                           const int64_t* strides, int64_t offset, int32_t type,
                                           int32_t device, int32_t index, Tensor** made) {
  if (offset != 0 || device != kCudaDevice) return 1;
  return answer(
      made, new Tensor({data, type, {sizes, sizes + count}, {strides, strides + count}, index}));
}
int32_t aoti_torch_empty_strided(int64_t count, const int64_t* sizes, const int64_t* strides,
                                 int32_t type, int32_t device, int32_t index, Tensor** made) {
  if (torch().isOutOfMemory) return 1;
  return aoti_torch_create_tensor_from_blob(freshAddress(), count, sizes, strides, 0, type, device,
                                            index, made);
}
int32_t aoti_torch_new_uninitialized_tensor(Tensor** made) { return answer(made, new Tensor); }
int32_t aoti_torch_delete_tensor_object(Tensor* tensor) {
  delete tensor;
  return 0;
}

int32_t aoti_torch_get_current_cuda_stream(int32_t /*index*/, void** stream) {
  return answer(stream, torch().stream);
}
int32_t aoti_torch_create_cuda_stream_guard(void* stream, int32_t /*index*/, void*** guard) {
  return answer(guard, new void*(std::exchange(torch().stream, stream)));
}
int32_t aoti_torch_delete_cuda_stream_guard(void** guard) {
  torch().stream = *guard;
  delete guard;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming, performance-unnecessary-value-param)
