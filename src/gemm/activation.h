#pragma once

#include <gemmtune/gemmtune.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "gemm/kernel_arguments.h"

namespace gemmtune {

// What an activation does with the arguments p and q.
enum class ActivationArguments { None, P, PAndQ, Bounds };

struct ActivationTraits {
  Activation function;
  gemmtune_activation inApi;
  std::string_view name;  // as configs and our own files spell it
  ActivationArguments arguments = ActivationArguments::None;
};

inline constexpr auto kActivations = std::to_array<ActivationTraits>({
    {Activation::None, GEMMTUNE_NO_ACTIVATION, "none"},
    {Activation::Abs, GEMMTUNE_ABS, "abs"},
    {Activation::Clamp, GEMMTUNE_CLAMP, "clamp", ActivationArguments::Bounds},
    {Activation::ClippedRelu, GEMMTUNE_CLIPPED_RELU, "clippedrelu", ActivationArguments::Bounds},
    {Activation::DGelu, GEMMTUNE_DGELU, "dgelu"},
    {Activation::DRelu, GEMMTUNE_DRELU, "drelu"},
    {Activation::Exp, GEMMTUNE_EXP, "exp"},
    {Activation::Gelu, GEMMTUNE_GELU, "gelu"},
    {Activation::GeluScaling, GEMMTUNE_GELU_SCALING, "geluscaling", ActivationArguments::P},
    {Activation::LeakyRelu, GEMMTUNE_LEAKY_RELU, "leakyrelu", ActivationArguments::P},
    {Activation::Relu, GEMMTUNE_RELU, "relu"},
    {Activation::Sigmoid, GEMMTUNE_SIGMOID, "sigmoid"},
    {Activation::Silu, GEMMTUNE_SILU, "silu"},
    {Activation::Swish, GEMMTUNE_SWISH, "swish", ActivationArguments::P},
    {Activation::Tanh, GEMMTUNE_TANH, "tanh", ActivationArguments::PAndQ},
});

static_assert(kActivations.size() == kActivationCount,
              "kActivations and kActivationCount must both count every Activation");
// Programs pass these numbers and stored kernels switch on them, with nothing between the two.
static_assert(std::ranges::all_of(kActivations,
                                  [](const ActivationTraits& row) {
                                    const auto position = &row - kActivations.data();
                                    return static_cast<int>(row.function) == position &&
                                           row.inApi == position;
                                  }),
              "an activation must have one number in Activation, kActivations and gemmtune.h");

inline constexpr auto kActivationNames = [] {
  std::array<std::string_view, kActivations.size()> names;
  std::ranges::transform(kActivations, names.begin(), &ActivationTraits::name);
  return names;
}();

// The name must be that of an activation in the table.
inline Activation activationNamed(std::string_view name) {
  return static_cast<Activation>(std::ranges::find(kActivationNames, name) -
                                 kActivationNames.begin());
}

}  // namespace gemmtune
