#include "device/topology.h"

#include <fmt/core.h>

#include <set>
#include <thread>

#include "base/cores.h"
#include "base/files.h"
#include "device/thread_pool.h"
#include "support/catch.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

void describeCore(const std::filesystem::path& root, int core, const std::string& siblings,
                  const std::string& cache, int node) {
  const auto folder = root / fmt::format("sys/devices/system/cpu/cpu{}", core);
  for (const std::string& inner :
       {std::string("topology"), std::string("cache/index3"), fmt::format("node{}", node)}) {
    create_directories(folder / inner);
  }
  replaceFile(folder / "topology/thread_siblings_list", siblings + "\n");
  replaceFile(folder / "cache/index3/shared_cpu_list", cache + "\n");
}

std::vector<int> startsOf(const std::vector<ThreadAffinity>& affinities) {
  std::vector<int> cores;
  cores.reserve(affinities.size());
  for (const ThreadAffinity& affinity : affinities) cores.push_back(affinity.core);
  return cores;
}

TEST_CASE("threads fill the physical cores first, by node and cache from the caller's on") {
  // Siblings are adjacent, physical cores alternate between two nodes, and each node has two
  // caches.
  const std::filesystem::path root = newFolder();
  std::vector<int> all;
  for (int core = 0; core < 16; ++core) {
    const int first = core / 2 * 2, node = core / 2 % 2;
    describeCore(root, core, fmt::format("{}-{}", first, first + 1),
                 fmt::format("{}-", core / 8 * 8 + node * 2), node);
    all.push_back(core);
  }
  const std::vector<ThreadAffinity> affinities = affinitiesFor(16, all, 11, root);
  CHECK(startsOf(affinities) == std::vector{14, 2, 6, 1, 4, 8, 12, 10, 15, 3, 7, 0, 5, 9, 13});
  CHECK(affinities.at(0).node == std::vector{2, 3, 6, 7, 10, 11, 14, 15});
  CHECK(affinities.at(3).node == std::vector{0, 1, 4, 5, 8, 9, 12, 13});
  CHECK(startsOf(affinitiesFor(8, all, 0, root)) == std::vector{4, 8, 12, 2, 6, 10, 14});
  // Only the cores that the process has count.
  CHECK(startsOf(affinitiesFor(3, {1, 4, 5}, 4, root)) == std::vector{1, 5});

  CHECK(affinitiesFor(7, all, 0, root).empty());
  CHECK(affinitiesFor(3, {0, 4, 8}, 0, root).empty());
  CHECK(affinitiesFor(16, all, -1, root).empty());
  CHECK(affinitiesFor(16, all, 0, newFolder()).empty());
}

TEST_CASE("a pool's threads stay within their NUMA nodes, and its caller is left as it was") {
  const std::vector<int> cores = usableCores();
  if (cores.size() < 2) SKIP_BECAUSE("the process has one core");
  const std::filesystem::path root = newFolder();
  for (const int core : cores) describeCore(root, core, std::to_string(core), "0", core);
  const std::vector<int> callers = coresOfThisThread();

  struct Meeting {
    mutable std::vector<std::vector<int>> coresByShare;
    mutable std::atomic<size_t> arrived = 0;
  } const meeting{std::vector<std::vector<int>>(cores.size())};
  ThreadPool pool(static_cast<int>(cores.size()), root.c_str());
  pool.run({.arguments = &meeting, .blocks = std::ssize(cores)},
           [](const CpuLaunch* launch, Index /*block*/, int share) {
             const auto& own = *static_cast<const Meeting*>(launch->arguments);
             own.coresByShare.at(share) = coresOfThisThread();
             ++own.arrived;
             while (own.arrived < own.coresByShare.size()) std::this_thread::yield();
           });
  CHECK(meeting.coresByShare.front() == callers);
  std::set<int> taken;
  for (size_t share = 1; share < cores.size(); ++share) {
    REQUIRE(meeting.coresByShare[share].size() == 1);
    CHECK(taken.insert(meeting.coresByShare[share].front()).second);
  }
}

}  // namespace
}  // namespace gemmtune::test
