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

// Returns the tightest limits of this process's cgroups and their ancestors, in cgroup v1 or v2.
// `root` is the folder that holds proc/ and sys/.
ControlGroupLimits controlGroupLimits(const std::filesystem::path& root = "/");

// Returns the cores that the calling thread may run on, and so also the processes that it starts.
std::vector<int> coresOfThisThread();

// Returns the cores that the process may run on, even where the calling thread is bound to fewer.
std::vector<int> usableCores();

// Returns how many threads can be kept running: one for each usable core, within the cgroups' CPU
// quota.
int usableThreads();

// Lets the calling thread run on all of these, if the system allows it.
void bindThreadTo(const std::vector<int>& cores);

}  // namespace gemmtune
