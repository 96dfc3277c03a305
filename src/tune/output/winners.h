#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "formats/logic/logic.h"
#include "store/results.h"
#include "tune/sweep/sweep.h"

namespace gemmtune {

// Returns the winner of each size that has one, in the config's order.
std::vector<Winner> winnersOf(const ProblemResult& result);

// Throws Error if one of their kernels does not compile.
CompiledKernels compileWinners(std::span<const Winner> winners, WorkerClient& worker);

// Records in `run` the sizes that are not in `won`, as untuned or as unreached.
void addUntuned(const ProblemResult& result, const std::set<Shape>& won, FinishedRun& run);

// The logic names the device that was measured, whatever the config says. A size with no winner and
// no kept row keeps its incumbent's row.
Logic logicOf(const ProblemResult& result, const Config& config, const DeviceInfo& device);

// Returns a notice if the config's LibraryLogic names another device.
std::optional<std::string> footerNotice(const Config& config, const DeviceInfo& device);

}  // namespace gemmtune
