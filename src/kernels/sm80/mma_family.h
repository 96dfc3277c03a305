#pragma once

#include "kernels/family.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {

bool hasMmaInstruction(const ProblemType& type, const Target& target);

// Returns whether there is a MatrixInstruction, and a wave's tile is made of whole 16 x 16 blocks.
bool suitsMma(const ParameterReader& parameters);

}  // namespace gemmtune
