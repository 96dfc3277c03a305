// The Hopper family's rules for groups, block scales, narrow weights and gates.
#pragma once

#include <optional>

#include "kernels/family.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {

// Returns whether the type has a 4-bit or 8-bit weight that hopper_weights.cuh can widen in
// registers.
bool canWidenWeight(const ProblemType& type);

// A weight with block scales is always widened there. One without may be repacked instead.
bool widensWeight(const ParameterReader& parameters, const ProblemType& type);

// A thread has two of wgmma's rows, but many of its columns. So a scale for each token is cheapest
// if the tokens are wgmma's rows.
bool scalesBestWhenSwapped(const ProblemType& type);

// Under a gate in halves, a box has this many rows: the gates of one wgmma, or their projections.
constexpr int kRowsOfGateBox = 32;

struct HopperAccess : MatrixAccess, HopperOperand {};

HopperAccess accessOfWidenedWeight(const ProblemType& type, int tileM);

// Returns the bytes of scales in one stage, as hopper_scales.cuh lays them out.
int stagedScaleBytes(const ParameterReader& parameters, const ProblemType& type, int tileK);

std::optional<Rejection> checkHopperFeatures(const ParameterReader& parameters,
                                             const ProblemType& type);

// Adds the features' preconditions, and the slots of groups.
void addHopperFeatures(Recipe& recipe, const ProblemType& type);

}  // namespace gemmtune
