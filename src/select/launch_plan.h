// From a Recipe and a call's shape to what is launched. Pure functions: no device is touched.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "gemm/call.h"
#include "gemm/kernel_arguments.h"
#include "gemm/recipe.h"

namespace gemmtune {

// The precondition that the shape breaks, or nothing if the recipe serves it.
std::optional<std::string_view> whyNotServed(const Recipe& recipe, const Shape& shape);

// `units` is the device's count of CPU threads or compute units.
int64_t workspaceBytes(const Recipe& recipe, const Shape& shape, int units);

// The part of the workspace that grows with D, and that MaxWorkspaceSize bounds.
int64_t partialSumBytes(const Recipe& recipe, const Shape& shape);

KernelArguments argumentsFor(const Recipe& recipe, const Call& call, int units);

// 0 if the pass has nothing to do for these arguments.
int64_t groupsOf(const Pass& pass, const KernelArguments& arguments, int units);

}  // namespace gemmtune
