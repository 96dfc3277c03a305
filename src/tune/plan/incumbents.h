// Earlier logic as the start of a tuning.
#pragma once

#include "tune/plan/plan.h"

namespace gemmtune {

// Files or folders. Throws InputError.
std::vector<LogicFile> readLogicFiles(const std::vector<std::filesystem::path>& paths);

// At each size, the solution of its row becomes the incumbent, and that of the nearest other row a
// first candidate. Of two rows for one size, the later file's counts. The plan points into
// `earlier`.
void addIncumbents(Plan& plan, const std::vector<LogicFile>& earlier, const DeviceInfo& device);

// Whether it has a size in the output folder, or in earlier logic of this kind of device.
bool hasWonHere(const ProblemPlan& plan, size_t candidate);

}  // namespace gemmtune
