// Where a pool's threads go on a machine with SMT or with several NUMA nodes.
#pragma once

#include <filesystem>
#include <vector>

namespace gemmtune {

// Cores are numbered as the system numbers them, so each SMT thread counts as a core.
struct ThreadAffinity {
  int core;               // where the thread starts, which the system may change
  std::vector<int> node;  // the cores that it stays within
};

// One for each of `threads` but the caller, who is on `callersCore`. No physical core gets a second
// thread before each has one. Neighbours share a node and a last-level cache, the caller's first.
//
// There are none if all cores are alike, or if the threads are fewer than the physical cores: other
// processes may then have the rest, and only the system knows which. `root` is what holds sys/.
std::vector<ThreadAffinity> affinitiesFor(int threads, const std::vector<int>& cores,
                                          int callersCore, const std::filesystem::path& root = "/");

}  // namespace gemmtune
