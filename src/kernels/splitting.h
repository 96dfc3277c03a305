// Tile order and the splitting of K, for every GPU family.
#pragma once

#include "gemm/problem_type.h"
#include "gemm/recipe.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {

// Gives a recipe with one multiplying pass its launch values, and the pass that a split K needs.
void addOrderAndSplitting(Recipe& recipe, const ParameterReader& parameters,
                          const ProblemType& type);

}  // namespace gemmtune
