// From the tensors of PyTorch's operators to a row-major GEMM. Whatever PyTorch would refuse is
// passed on, so that it gets to say so.
#pragma once

#include <gemmtune/gemmtune.h>

#include <optional>

#include "runtime/gpu_shim/platform.h"
#include "runtime/shim/torch_tensors.h"

namespace gemmtune {

// Only the tensors that the operator was given are set.
struct GpuProduct {
  std::optional<TensorView> left, right, result;
  std::optional<TensorView> ends, leftScales, rightScales, bias;
};

// Describes `_grouped_mm`, or with scales `_scaled_grouped_mm`.
PassOnReason describeGrouped(const GpuProduct& product, gemmtune_call& call);
PassOnReason describeRowWise(const GpuProduct& product, gemmtune_call& call);
// The product has no result yet, so D gets dense strides and no data.
PassOnReason describeInt4(const GpuProduct& product, int64_t groupSize, gemmtune_call& call);

}  // namespace gemmtune
