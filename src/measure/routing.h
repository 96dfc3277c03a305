// The lengths of a grouped case's groups: drawing them, and what they mean.
#pragma once

#include <cstdint>
#include <vector>

#include "gemm/case.h"
#include "measure/source/probe_arguments.h"

namespace gemmtune {

// Returns the case as it is called. A masked size's N is the count that is expected, so the call
// gets room for more.
Case withCapacity(Case subject);

// Returns how many routings launches take in turn. With few tokens, one routing would leave the
// weights of its few groups in a cache of `rotationBytes`.
int64_t routingCountOf(const Case& subject, int64_t rotationBytes);

// Returns the ends or counts of one of those routings. The case has no capacity added.
std::vector<int32_t> drawGroups(const Case& subject, int64_t routing);

// Returns what each group covers of the side that they divide or mask. The case has its capacity.
std::vector<IndexRange> rangesOf(const std::vector<int32_t>& groups, const Case& subject);

}  // namespace gemmtune
