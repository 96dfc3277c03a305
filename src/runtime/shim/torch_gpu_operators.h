// PyTorch's operators whose products on an NVIDIA GPU reach no BLAS. As on a CPU, libtorch_cuda
// exports each one's kernel and calls it through the PLT, below autograd and on the tensors' GPU.
#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/shim/torch_tensors.h"

#define GEMMTUNE_TORCH_GROUPED \
  "_ZN2at4cuda6detail19bf16bf16_grouped_mmENS_6TensorES2_St8optionalIS2_ES4_RS2_"
#define GEMMTUNE_TORCH_SCALED_GROUPED \
  "_ZN2at4cuda6detail19f8f8bf16_grouped_mmENS_6TensorES2_S2_S2_St8optionalIS2_ES4_bRS2_"
#define GEMMTUNE_TORCH_ROW_WISE \
  "_ZN2at4cuda6detail16f8f8bf16_rowwiseENS_6TensorES2_S2_S2_St8optionalIS2_EbRS2_"
#define GEMMTUNE_TORCH_INT4 "_ZN2at6native24_weight_int4pack_mm_cudaERKNS_6TensorES3_lS3_"

namespace gemmtune {

// A std::optional<at::Tensor>.
struct OptionalTensor {
  TorchTensor tensor{};
  bool exists = false;

  const TorchTensor* handle() const { return exists ? &tensor : nullptr; }
};

// With a destructor it is returned as an at::Tensor is, through memory that the caller names.
struct ReturnedTensor {
  TorchTensor tensor;

  // NOLINTNEXTLINE(modernize-use-equals-default)
  ~ReturnedTensor() {}
};

// A tensor that is passed by value comes as the address of a copy, which the caller destroys.
using TorchGrouped = void(TorchTensor* left, TorchTensor* right, OptionalTensor* ends,
                          OptionalTensor* bias, TorchTensor* result);
using TorchScaledGrouped = void(TorchTensor* left, TorchTensor* right, TorchTensor* leftScales,
                                TorchTensor* rightScales, OptionalTensor* ends,
                                OptionalTensor* bias, bool accumulatesFast, TorchTensor* result);
using TorchRowWise = void(TorchTensor* left, TorchTensor* right, TorchTensor* leftScales,
                          TorchTensor* rightScales, OptionalTensor* bias, bool accumulatesFast,
                          TorchTensor* result);
using TorchInt4 = ReturnedTensor(const TorchTensor* left, const TorchTensor* weight,
                                 int64_t groupSize, const TorchTensor* scalesAndOffsets);

// Returns whether a vendor's function is one of these, which are recorded under their operators'
// names.
inline bool isTorchOperator(std::string_view function) { return function.starts_with("aten::"); }

// PyTorch refuses more groups than this.
inline constexpr int64_t kMostTorchGroups = 1023;

// These are the last two sizes of an int4pack with 8 inner K tiles.
inline constexpr int64_t kTorchInt4Lanes = 32, kTorchInt4Words = 4;

inline bool isTorchGroupSize(int64_t depth) {
  return depth == 32 || depth == 64 || depth == 128 || depth == 256;
}

}  // namespace gemmtune
