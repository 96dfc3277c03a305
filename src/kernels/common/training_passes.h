// The bias's gradient, and the stochastic rounding of A and B, are passes around a simpler product.
// So they need no code in a family.
#pragma once

#include "gemm/device_info.h"
#include "gemm/problem_type.h"
#include "gemm/recipe.h"

namespace gemmtune {

// Returns whether the bias's gradient is the sum of values that D is too narrow to hold.
bool sumsUnroundedD(const ProblemType& type);

// The result keeps the bias only if its kernels must hand the unrounded D on to the bias pass.
ProblemType withoutBiasPass(const ProblemType& type);
void addBiasPass(Recipe& recipe, const ProblemType& type, const Target& target);

// Returns the type that a family's kernels are compiled for, which run between the rounding pass
// and the bias pass.
ProblemType productTypeOf(const ProblemType& type);
// Completes a recipe that was built for productTypeOf(type).
void addTrainingPasses(Recipe& recipe, const ProblemType& type, const Target& target);

}  // namespace gemmtune
