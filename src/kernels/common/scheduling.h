// The parameters of the tile scheduler and of split-K, for every GPU family.
#pragma once

#include "kernels/common/kernel_text.h"
#include "kernels/family.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {

// Returns a family's own parameters, and those that every GPU family reads.
std::vector<std::string_view> withSharedParameters(std::vector<std::string_view> own);

std::optional<Rejection> checkSplitting(const ParameterReader& parameters, const Target& target);

bool reducesInCluster(const ParameterReader& parameters);
// Returns whether K is split at any size.
bool maySplit(const ParameterReader& parameters);
// Returns whether a tile's own blocks always add up its splits and store it, with no Stream-K.
bool finishesSplitsItself(const ParameterReader& parameters);

// Adds Config::Split.
void describeSplitting(KernelText& text, const ParameterReader& parameters);

// Gives a recipe with one multiplying pass its launch values, and the passes around that one.
void addOrderAndSplitting(Recipe& recipe, const ParameterReader& parameters,
                          const ProblemType& type, const Target& target);

}  // namespace gemmtune
