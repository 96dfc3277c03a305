// Candidates that the families derive from a config's sizes, shortlisted by the cost model.
#pragma once

#include <span>

#include "formats/config/config.h"
#include "tune/plan/candidates.h"

namespace gemmtune {

// Makes up a typical device of this target, for `check` and `compile`, which need no real one.
DeviceInfo absentDevice(const Target& target);

// Turns each ProposeSolutions into a space, which is the union of the shortlists of the group's
// sizes. A group that also has a space of its own keeps it, and the proposals become another group.
void addProposals(Config& config, const DeviceInfo& device);

// Returns the `count` of `ids` that the cost model predicts to be fastest at the size. It adds a
// few of each other kind that comes close, since the model is least sure between kinds. The result
// is sorted by id.
std::vector<size_t> shortlistOf(std::span<const Solution> candidates, std::span<const size_t> ids,
                                size_t count, const ProblemType& type, const Shape& shape,
                                const DeviceInfo& device);

}  // namespace gemmtune
