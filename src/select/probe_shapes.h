// The sizes at which a library's solutions are timed, so that their times at others can be told.
#pragma once

#include <vector>

#include "gemm/device_info.h"
#include "gemm/shape.h"

namespace gemmtune {

// Returns distinct, dense shapes. The most informative come first, so any prefix of the list is
// useful.
std::vector<Shape> probeShapes(const ProblemType& type, const DeviceInfo& device);

}  // namespace gemmtune
