// The cross product of types, layouts and matrix-instruction shapes that `gemmtune matrix` checks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gemm/case.h"
#include "kernels/family.h"

namespace gemmtune {

struct MatrixFactor {
  std::string name;
  std::vector<std::string> values;
};

// The first factor is the data types.
const std::vector<MatrixFactor>& matrixFactors();

// A cell has the index of one value of each factor.
using MatrixCell = std::vector<size_t>;

std::string describe(const MatrixCell& cell);
ProblemType typeOf(const MatrixCell& cell);
std::variant<Recipe, Rejection> recipeOf(const MatrixCell& cell, const Target& target);

// Returns rocWMMA's seven small test sizes and some ragged ones, with alpha and beta 2.
std::vector<Case> casesOf(const MatrixCell& cell);

std::vector<MatrixCell> allCells();

// Draws cells for all-pairs testing: every two values meet, in a supported cell if one is found.
std::vector<MatrixCell> sampleCells(const Target& target, uint64_t seed);

}  // namespace gemmtune
