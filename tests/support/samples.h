// Seeded random solutions, and cases for them.
#pragma once

#include <string>
#include <vector>

#include "gemm/case.h"
#include "kernels/family.h"
#include "support/dice.h"

namespace gemmtune::test {

struct Sample {
  ProblemType type;
  Solution solution;
  Recipe recipe;
};

// NN, TN, NT and TT, round and round.
ProblemType layoutNumber(size_t number);

// Throws Error if the family rejects the parameters.
Sample sampleOf(const Family& family, const Parameters& parameters, const ProblemType& type,
                const Target& target);

// `kernels` solutions of the target's searched family, each with `launches` sets of launch-time
// values. The first few are sure to have the features that are easiest to get wrong. Throws Error
// if the family reads a parameter that has no values to be drawn from.
std::vector<Sample> randomSamples(Dice& dice, const Target& target, size_t kernels,
                                  size_t launches);

// Sizes around the recipe's tile, with strides, shifts and scalars of every kind that it admits.
Case randomCase(Dice& dice, const Sample& sample);

std::vector<Recipe> recipesOf(const std::vector<Sample>& samples);

std::string textOf(const Solution& solution);

}  // namespace gemmtune::test
