// The record in logic of how its speeds were taken.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "formats/logic/logic.h"
#include "gemm/case.h"
#include "store/results.h"

namespace gemmtune {

// Returns a text such as "method 1, beta 0". It names all that changes a time, apart from the
// device, the size and the kernel. Defaults are left out, so that a new setting changes no earlier
// record.
std::string timingMethodOf(const Inputs& inputs, const TimingDemands& demands);

// Opens the results.db of a logic file's OUT, if there is a readable one.
std::optional<Results> storeBesideLogic(const std::filesystem::path& file);

// Reads logic as readLogic() does. A solution that records no method gets it from the results.db
// beside the logic, if that holds the same speeds.
Logic readLogicWithMethods(const std::filesystem::path& file);

}  // namespace gemmtune
