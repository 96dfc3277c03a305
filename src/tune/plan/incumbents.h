// Earlier logic as the start of a tuning.
#pragma once

#include "tune/plan/plan.h"

namespace gemmtune {

// Each path is a logic file or a folder of them. Throws InputError.
std::vector<LogicFile> readLogicFiles(const std::vector<std::filesystem::path>& paths);

// At each size, the solution of its row becomes the incumbent, and that of the nearest other row is
// tried early too. For a size in two files, the later file wins. `earlier` must outlive the plan.
void addIncumbents(Plan& plan, const std::vector<LogicFile>& earlier, const DeviceInfo& device);

// Says whether the candidate won a size in the output folder, or in earlier logic of this model of
// device.
bool hasWonHere(const ProblemPlan& plan, size_t candidate);

}  // namespace gemmtune
