// Candidates that the families derive from a config's sizes, shortlisted by the cost model.
#pragma once

#include <span>

#include "formats/config/config.h"
#include "tune/plan/candidates.h"

namespace gemmtune {

// For `check` and `compile`: a device of this target that is not here.
DeviceInfo absentDevice(const Target& target);

// Turns each ProposeSolutions into a space: the shortlists of the group's sizes, joined. A group
// that has a space of its own keeps it, and its problem gains a group for the proposals.
void addProposals(Config& config, const DeviceInfo& device);

// The `count` of `ids` that the cost model likes best at the size, and a few of each other kind
// that comes close, since the model is least sure between families. They stay in order.
std::vector<size_t> shortlistOf(std::span<const Solution> candidates, std::span<const size_t> ids,
                                size_t count, const ProblemType& type, const Shape& shape,
                                const DeviceInfo& device);

}  // namespace gemmtune
