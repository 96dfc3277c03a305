// Which sizes are tuned for a program, and in what order.
#pragma once

#include <vector>

#include "optimize/outcome.h"

namespace gemmtune {

// Says whether --batch-invariant applies to the call. The products of a batch share no weight.
bool multipliesAWeight(const ProgramCall& call);

// Returns the sizes to tune, the most time-consuming first. Calls that differ in one dimension
// become a ladder, whose rungs include the calls that take much of its time. A long tail of calls
// that take next to no time is left out. With `batchInvariant`, every weight has a ladder from N =
// 1, and one size of each comes first.
std::vector<ProgramCall> sizesToTune(const std::vector<ProgramCall>& calls, bool batchInvariant);

// Returns recorded calls that may win at their own size, although a rung beside them did not. Rungs
// are round numbers, where a vendor is at its best. Each gap gives only a few calls at a time.
std::vector<ProgramCall> callsInOpenGaps(const std::vector<const ProgramCall*>& calls,
                                         const PackedLibrary& library, const DeviceInfo& device);

}  // namespace gemmtune
