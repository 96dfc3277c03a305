#pragma once

#include <string>
#include <vector>

#include "gemm/case.h"
#include "gemm/recipe.h"

namespace gemmtune {

// Returns small cases around the recipe's own tile, block and split boundaries, with awkward
// strides, offsets and scalars. The recipe's preconditions admit all of them.
std::vector<Case> edgeCasesOf(const Recipe& recipe, const ProblemType& type, int units);

// Describes the case's size, scalars and choices of epilogue.
std::string describeEdge(const Case& edge);

}  // namespace gemmtune
