// From a Recipe and a call to what is launched. Pure functions: no device is touched.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "gemm/call.h"
#include "gemm/device_info.h"
#include "gemm/grid.h"
#include "gemm/recipe.h"

namespace gemmtune {

inline bool isGeneralKernel(const Recipe& recipe) {
  return recipe.multiply().grid == GridRule::TileLoop;
}

inline bool hasInstructionsFor(const Target& target, const Recipe& recipe) {
  const std::string& extension = recipe.preconditions.extension;
  return extension.empty() || std::ranges::count(target.extensions, extension) > 0;
}

// Returns the precondition that the shape breaks, or nothing if the recipe serves it.
std::optional<std::string_view> whyNotServed(const Recipe& recipe, const Shape& shape);
// This overload also checks the device's launch limits.
std::optional<std::string_view> whyNotServed(const Recipe& recipe, const Shape& shape,
                                             const DeviceInfo& device);

// `units` is the device's count of CPU threads or compute units. A null pointer counts as aligned.
int64_t workspaceBytes(const Recipe& recipe, const Call& call, int units);

KernelArguments argumentsFor(const Recipe& recipe, const Call& call, int units);

struct Launch {
  Grid grid;  // with no blocks if the pass has nothing to do
  KernelArguments arguments;
};

Launch launchOf(const Recipe& recipe, const Pass& pass, const KernelArguments& arguments,
                int units);

}  // namespace gemmtune
