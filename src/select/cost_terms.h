// A recipe's cost at a size, cut into terms whose weights differ from kernel to kernel.
#pragma once

#include <array>
#include <cstddef>

#include "gemm/device_info.h"
#include "gemm/recipe.h"
#include "gemm/shape.h"

namespace gemmtune {

inline constexpr size_t kTermCount = 33;
using Terms = std::array<double, kTermCount>;

// The features of a kernel at a size. Each is scaled so that a difference of 1 halves a covariance.
using Traits = std::array<float, 12>;

// For both functions, the recipe must serve the shape.
Terms termsOf(const ProblemType& type, const Recipe& recipe, const Shape& shape,
              const DeviceInfo& device);
Traits traitsOf(const ProblemType& type, const Recipe& recipe, const Shape& shape,
                const DeviceInfo& device);

// Returns the default weights, for a kernel that has not been timed.
const Terms& usualWeightsOf(const Recipe& recipe);

// `shares` receives each term's fraction of the time. The fractions sum to 1.
double microsecondsOf(const Terms& terms, const Terms& weights, Terms* shares = nullptr);

}  // namespace gemmtune
