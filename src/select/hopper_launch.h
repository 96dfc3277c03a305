// The part of a launch's plan that only Hopper's kernels read.
#pragma once

#include "gemm/grid.h"
#include "gemm/recipe.h"

namespace gemmtune {

// Sets `tmaStoresD` and `hopper`, which other families ignore. The arguments must already have
// their reduction and their order of tiles.
void planHopperStores(const Recipe& recipe, KernelArguments& arguments);

// Returns the TMA tensor maps of A, B and D, for a Hopper schedule. A repacked operand must have
// replaced its original.
std::array<TensorMap, 3> hopperMapsOf(const GpuSchedule& schedule, const KernelArguments& arguments,
                                      int tileK);

}  // namespace gemmtune
