// Problem types with groups, block scales, packed weights and gates, and the engine's own checks
// for them in this process.
#pragma once

#include <string>
#include <vector>

#include "measure/bench.h"
#include "support/platform.h"

namespace gemmtune::test {

// From the keys of a config's ProblemType, after those of a batched TN product with fp32 sums.
ProblemType featureType(const std::string& keys);

// Between them they have every feature, grouping, gate layout and kind of scale that a model uses.
// Under isExhaustive(), rarer combinations follow.
std::vector<ProblemType> featureTypes();

// The tuner's checks, for kernels of the platform.
Bench benchOn(const Platform& platform);

}  // namespace gemmtune::test
