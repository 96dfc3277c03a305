// Problem types with gradient epilogues and stochastic rounding, and solutions for them.
#pragma once

#include <vector>

#include "support/samples.h"

namespace gemmtune::test {

// The first has nearly everything: it rounds A, B and D, and sums D after an activation's gradient.
const std::vector<ProblemType>& trainingTypes();

// One with drawn parameters and cases for each type that the family has kernels for. Unless the
// tests are exhaustive, only for the first. If any parameters are `fixed`, none are drawn.
std::vector<Sample> trainingSamples(Dice& dice, const Family& family, const Target& target,
                                    const Parameters& fixed = {});

}  // namespace gemmtune::test
