// From the tensors of PyTorch's operators to a row-major GEMM. Whatever PyTorch would refuse is
// passed on, so that it gets to say so.
#pragma once

#include <gemmtune/gemmtune.h>

#include <optional>

#include "runtime/gpu_shim/platform.h"
#include "runtime/shim/torch_tensors.h"

namespace gemmtune {

// It has those that the operator was given.
struct GpuProduct {
  std::optional<TensorView> left, right, result;
  std::optional<TensorView> ends, leftScales, rightScales, bias;
};

// Of `_grouped_mm`, and with scales of `_scaled_grouped_mm`.
PassOnReason describeGrouped(const GpuProduct& product, gemmtune_call& call);
PassOnReason describeRowWise(const GpuProduct& product, gemmtune_call& call);
// It has no result yet, so D gets dense strides and no data.
PassOnReason describeInt4(const GpuProduct& product, int64_t groupSize, gemmtune_call& call);

}  // namespace gemmtune
