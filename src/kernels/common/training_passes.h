// The bias's gradient, and the stochastic rounding of A and B, are passes around a simpler product.
// So they need no code in a family.
#pragma once

#include "gemm/device_info.h"
#include "gemm/problem_type.h"
#include "gemm/recipe.h"

namespace gemmtune {

// Whether the bias's gradient is the sum of values that D is too narrow to hold.
bool sumsUnroundedD(const ProblemType& type);

// It keeps the bias only if its kernels must hand on the unrounded D.
ProblemType withoutBiasPass(const ProblemType& type);
void addBiasPass(Recipe& recipe, const ProblemType& type, const Target& target);

// What a family's kernels are compiled for, between both passes.
ProblemType productTypeOf(const ProblemType& type);
// Completes a recipe of that type.
void addTrainingPasses(Recipe& recipe, const ProblemType& type, const Target& target);

}  // namespace gemmtune
