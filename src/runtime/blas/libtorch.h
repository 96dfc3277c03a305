// Reading the arguments of PyTorch's CPU operators, through the libtorch that the program has
// loaded.
#pragma once

#include <optional>

#include "runtime/shim/torch_operators.h"

namespace gemmtune {

class LibTorch {
 public:
  // `address` is in libtorch_cpu.
  explicit LibTorch(const void* address);

  // Returns false for a release that lacks a function, or lays a scalar out in another way. Nothing
  // below may then be called.
  bool isKnown() const { return isKnown_; }

  const TorchTensors& tensors() const { return tensors_; }
  bool usesOneDnn() const { return usesOneDnn_(context_()); }

 private:
  TorchTensors tensors_;
  void* (*context_)() = nullptr;
  bool (*usesOneDnn_)(void* context) = nullptr;
  bool isKnown_ = false;
};

// Returns nothing for a complex or a symbolic scalar.
std::optional<double> valueOf(const TorchScalar& scalar);

}  // namespace gemmtune
