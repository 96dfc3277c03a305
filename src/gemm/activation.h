#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "gemm/kernel_arguments.h"

namespace gemmtune {

// As configs and our own files spell them, in the order of Activation.
inline constexpr std::array<std::string_view, 15> kActivationNames{
    "none",        "abs",       "clamp", "clippedrelu", "dgelu", "drelu", "exp", "gelu",
    "geluscaling", "leakyrelu", "relu",  "sigmoid",     "silu",  "swish", "tanh"};

// The name must be one of those.
inline Activation activationNamed(std::string_view name) {
  return static_cast<Activation>(std::ranges::find(kActivationNames, name) -
                                 kActivationNames.begin());
}

}  // namespace gemmtune
