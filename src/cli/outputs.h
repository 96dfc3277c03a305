#pragma once

#include <filesystem>
#include <vector>

#include "tune/sweep.h"

namespace gemmtune {

// Writes 2_BenchmarkData/ and, if the config asks for logic, 3_LibraryLogic/. Gives the logic file,
// if there is one.
std::optional<std::filesystem::path> writeOutputs(const std::filesystem::path& folder,
                                                  const Config& config, const DeviceInfo& device,
                                                  const ProblemResult& result);

}  // namespace gemmtune
