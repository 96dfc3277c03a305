#include "device/topology.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <tuple>

namespace gemmtune {
namespace {

// The physical core, cache and NUMA node of a core. Each is known by the first number in its list,
// or is -1.
struct CorePlace {
  int core, physical, cache, node;
  int sibling = 0;  // how many of its physical core come before it
};

int firstNumberIn(const std::filesystem::path& file, int otherwise) {
  int number = 0;
  return std::ifstream(file) >> number ? number : otherwise;
}

CorePlace placeOf(int core, const std::filesystem::path& root) {
  const std::filesystem::path folder = root / fmt::format("sys/devices/system/cpu/cpu{}", core);
  CorePlace place{core, firstNumberIn(folder / "topology/thread_siblings_list", core),
                  firstNumberIn(folder / "cache/index3/shared_cpu_list", -1), -1};
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("node"))
      place.node = static_cast<int>(std::strtol(name.c_str() + 4, nullptr, 10));
  }
  return place;
}

}  // namespace

std::vector<ThreadAffinity> affinitiesFor(int threads, const std::vector<int>& cores,
                                          int callersCore, const std::filesystem::path& root) {
  std::vector<CorePlace> places;
  places.reserve(cores.size());
  for (const int core : cores) places.push_back(placeOf(core, root));
  const auto found = std::ranges::find(places, callersCore, &CorePlace::core);
  if (found == places.end()) return {};
  std::iter_swap(places.begin(), found);

  std::map<int, int> siblings;
  std::map<int, std::vector<int>> nodes;
  for (CorePlace& place : places) {
    place.sibling = siblings[place.physical]++;
    nodes[place.node].push_back(place.core);
  }
  const bool alike = siblings.size() == cores.size() && nodes.size() == 1;
  if (alike || threads < std::ssize(siblings)) return {};

  const CorePlace caller = places.front();
  std::ranges::sort(places.begin() + 1, places.end(), {}, [&](const CorePlace& place) {
    return std::tuple{place.sibling, place.node != caller.node,
                      place.node,    place.cache != caller.cache,
                      place.cache,   place.physical};
  });
  for (auto& [node, ofNode] : nodes) std::ranges::sort(ofNode);
  std::vector<ThreadAffinity> affinities;
  for (int thread = 1; thread < std::min<int64_t>(threads, std::ssize(places)); ++thread) {
    affinities.push_back({places[thread].core, nodes[places[thread].node]});
  }
  return affinities;
}

}  // namespace gemmtune
