// From tensors to a GEMM.
#pragma once

#include <gemmtune/gemmtune.h>

#include <optional>

#include "runtime/shim/torch_tensors.h"

namespace gemmtune {

// result = alpha left right + beta addend, of matrices or of equal batches of them. PyTorch has
// checked the sizes, but for the addend's.
struct TensorProduct {
  TensorView left, right, result;
  std::optional<TensorView> addend;
  double alpha = 1, beta = 0;
};

// Returns nothing where PyTorch would first copy a tensor, or where the result overlaps an input.
std::optional<gemmtune_call> callOf(const TensorProduct& product);

}  // namespace gemmtune
