// Which sizes are tuned for a program, and in what order.
#pragma once

#include <vector>

#include "optimize/outcome.h"

namespace gemmtune {

// Whether --batch-invariant is about this call. A batch of products has no weight that they share.
bool multipliesAWeight(const ProgramCall& call);

// The heaviest first. Calls that differ in one side become a ladder: its rungs, and those of its
// calls that take much of its time. A long tail of calls that take next to no time is left out.
// With `batchInvariant` every weight has a ladder from N = 1, and one size of each comes first.
std::vector<ProgramCall> sizesToTune(const std::vector<ProgramCall>& calls, bool batchInvariant);

// Recorded calls that may win at their own size, although a rung beside them did not. Rungs are
// round numbers, where a vendor is at its best. A gap between two rungs gives only a few at a time.
std::vector<ProgramCall> callsInOpenGaps(const std::vector<const ProgramCall*>& calls,
                                         const PackedLibrary& library, const DeviceInfo& device);

}  // namespace gemmtune
