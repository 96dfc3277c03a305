// Tile kernels of types with groups, block scales, packed weights and gates, under the tuner's
// checks.
#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "support/feature_types.h"

namespace gemmtune::test {

// Those of featureTypes(), and under isExhaustive() the other forms that a tile kernel tells apart.
// Their 8-bit floats are the target's kind.
std::vector<ProblemType> featureTypesOn(const Target& target);

// A kernel with random parameters for each of the types that the family has kernels for. Its tile
// has at most `largestTile` products.
std::vector<Sample> drawnForFeatures(Dice& dice, const Family& family, const Target& target,
                                     const std::vector<ProblemType>& types, int64_t largestTile);

// Those of the tuner's edge cases that need no more than so many products, in whole tiles.
std::vector<Case> edgeCasesWithin(const Sample& sample,
                                  double products = std::numeric_limits<double>::infinity());

// Checks each sample's cases against the tuner's reference. Unless the platform is a real GPU, the
// reference runs on the CPU, and the kernels get copies that end where their allocations do.
void checkFeatures(const Platform& platform, const std::vector<Sample>& samples,
                   const std::function<void(const std::string& fault)>& report);

}  // namespace gemmtune::test
