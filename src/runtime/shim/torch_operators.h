// PyTorch's operators whose products reach no BLAS. libtorch exports each one's CPU kernel and
// calls it through the PLT, below autograd and once the output is allocated, so a shim can stand in
// front of it. A mangled name spells the arguments, so a release that changes them is left alone.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "runtime/shim/torch_tensors.h"

#define GEMMTUNE_TORCH_MM "_ZN2at6native21structured_mm_out_cpu4implERKNS_6TensorES4_S4_"
#define GEMMTUNE_TORCH_BMM "_ZN2at6native22structured_bmm_out_cpu4implERKNS_6TensorES4_S4_"
#define GEMMTUNE_TORCH_ADDMM \
  "_ZN2at6native24structured_addmm_out_cpu4implERKNS_6TensorES4_S4_RKN3c106ScalarES8_S4_"

namespace gemmtune {

// A c10::Scalar. Its other kinds are never read.
struct TorchScalar {
  static constexpr int32_t kReal = 0, kInteger = 1;

  int32_t kind;
  alignas(16) int64_t bits;
};

using TorchProduct = void(void* self, const TorchTensor* left, const TorchTensor* right,
                          const TorchTensor* result);
using TorchSum = void(void* self, const TorchTensor* addend, const TorchTensor* left,
                      const TorchTensor* right, const TorchScalar* beta, const TorchScalar* alpha,
                      const TorchTensor* result);

struct TorchOperator {
  const char* name;
  const char* symbol;
  int dimensions;
  bool adds;  // it is a TorchSum, and else a TorchProduct
};

inline constexpr TorchOperator kTorchMm{"aten::mm", GEMMTUNE_TORCH_MM, 2, false};
inline constexpr TorchOperator kTorchBmm{"aten::bmm", GEMMTUNE_TORCH_BMM, 3, false};
inline constexpr TorchOperator kTorchAddmm{"aten::addmm", GEMMTUNE_TORCH_ADDMM, 2, true};

// Returns null if the name is a BLAS routine's.
inline const TorchOperator* torchOperatorNamed(std::string_view name) {
  for (const TorchOperator* one : {&kTorchMm, &kTorchBmm, &kTorchAddmm}) {
    if (one->name == name) return one;
  }
  return nullptr;
}

// These are the symbols behind torch.backends.mkldnn.enabled.
inline constexpr const char* kTorchContext = "_ZN2at13globalContextEv";
inline constexpr const char* kTorchUsesOneDnn = "_ZNK2at7Context17userEnabledMkldnnEv";
inline constexpr const char* kTorchSetUsesOneDnn = "_ZN2at7Context20setUserEnabledMkldnnEb";

}  // namespace gemmtune
