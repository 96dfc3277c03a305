// The passes that run before and after a family's multiplying kernel.
#pragma once

#include "gemm/device_info.h"
#include "gemm/problem_type.h"
#include "gemm/recipe.h"

namespace gemmtune {

// Adds the passes that the problem type, and the recipe's split-K reduction and repacking, can
// need.
void addPasses(Recipe& recipe, const ProblemType& type, const Target& target);

}  // namespace gemmtune
