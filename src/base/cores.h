// How much of the machine's CPUs this process has. As for the system, a core with SMT is several.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <vector>

namespace gemmtune {

struct ControlGroupLimits {
  double cores = std::numeric_limits<double>::infinity();  // CPU time per unit of real time
  int64_t memoryBytes = INT64_MAX;
};

// The tightest of this process's groups and of those above them, in either version. `root` is what
// holds proc/ and sys/.
ControlGroupLimits controlGroupLimits(const std::filesystem::path& root = "/");

// The cores that the calling thread may run on, and so also the processes that it starts.
std::vector<int> coresOfThisThread();

// The cores that the process may run on, even where the calling thread is bound to fewer.
std::vector<int> usableCores();

// How many threads can be kept running: one for each of those, within the control groups' quota.
int usableThreads();

// Lets the calling thread run on all of these, if the system allows it.
void bindThreadTo(const std::vector<int>& cores);

}  // namespace gemmtune
