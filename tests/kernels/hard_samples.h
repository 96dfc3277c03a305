#pragma once

#include <vector>

#include "support/samples.h"

namespace gemmtune::test {

// Fixed solutions with each meeting that the family has, wide and narrow types, and every layout.
// The tiles are small, so that a great many of them cost little.
std::vector<Sample> hardSamples(const Family& family, const Target& target);

bool reducesAtomically(const Sample& sample);

// Dense and exact, with whatever the type's epilogue has in use.
Case denseCase(const ProblemType& type, int64_t m, int64_t n, int64_t batch, int64_t k,
               Inputs inputs = {.alpha = 2, .beta = -1});

}  // namespace gemmtune::test
