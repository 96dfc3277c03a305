// Holds a batch-invariant solution to its promise, on the device.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/operands.h"
#include "runtime/loaded_recipe.h"

namespace gemmtune {

// Gives the case random inputs, and scalars that cause rounding. C is kept apart from D, so that
// calls can be repeated.
Case withRoundingInputs(Case subject);

// Returns cases that take each way of loading and storing, with several tiles and blocks along each
// side.
std::vector<Case> invarianceCasesOf(const ProblemType& type, const DeviceInfo& device);

// Runs the loaded case, and then some of its columns as narrower calls of their own, both with the
// solution and with the reference. A small case has all its columns compared. Says where the bits
// differ, if they do.
std::optional<std::string> findChangedBits(const Gemm& gemm, const Gemm& reference,
                                           const Case& subject, const Operands& operands,
                                           Arena& workspace, Device& device);

}  // namespace gemmtune
