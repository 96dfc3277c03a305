#pragma once

#include "select/cost_model.h"

namespace gemmtune {

// Refines costOf() with what a search needs to tell Hopper's tiles and clusters apart before any is
// timed. It is separate because a library's predictions are fitted to costOf()'s own terms.
Cost searchCostOf(const ProblemType& type, const Recipe& recipe, const Shape& shape,
                  const DeviceInfo& device);

}  // namespace gemmtune
