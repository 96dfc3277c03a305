#pragma once

#include "kernels/family.h"
#include "kernels/parameters.h"
#include "support/dice.h"

namespace gemmtune::test {

// Adds values for most of the family's other parameters of this binding. Throws Error if it reads
// one that has no values to be drawn from.
Parameters withDrawn(Parameters parameters, Binding binding, const Family& family, Dice& dice);

}  // namespace gemmtune::test
