// Seeded random cases, and the paths that they take through a recipe.
#pragma once

#include <set>
#include <string>

#include "gemm/case.h"
#include "gemm/recipe.h"
#include "support/dice.h"

namespace gemmtune::test {

// Sizes around the recipe's tile, with strides, shifts and scalars of every kind that it admits.
Case randomCase(Dice& dice, const ProblemType& type, const Recipe& recipe);

// What a GPU with this many units would do for the case, such as "SecondKernel" and "9 splits".
std::set<std::string> pathsOf(const Case& subject, const Recipe& recipe, int units);

}  // namespace gemmtune::test
