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
  // A GPU is told that it has this many, so that small cases have more tiles than it has groups.
  // 0: what it does have.
  int units = 0;
  std::vector<Case> cases;
};

// Throws Error if the family rejects the parameters.
Sample sampleOf(const Family& family, const Parameters& parameters, const ProblemType& type,
                const Target& target);

struct Amount {
  size_t kernels;
  size_t launches = 3;  // sets of launch-time values per kernel, at least
  size_t cases = 3;     // per set
};

// The first kernels are sure to have the features that are easiest to get wrong, and the first
// case of each of their samples is sure to use the feature; samples.cpp lists them. The arithmetics
// that the family has take turns.
std::vector<Sample> randomSamples(Dice& dice, const Family& family, const Target& target,
                                  const Amount& amount);

// The type, and the solution on a second line.
std::string textOf(const Sample& sample);

}  // namespace gemmtune::test
