#include "device/thread_pool.h"

#include <algorithm>
#include <array>
#include <future>

#include "support/catch.h"

namespace gemmtune::test {
namespace {

constexpr int kThreads = 4;

struct Tally {
  mutable std::vector<int> runs;  // by group
  mutable std::array<std::atomic<bool>, kThreads> busy{};
  mutable std::atomic<bool> sharedNumber = false;

  bool allAreBusy() const { return std::ranges::all_of(busy, std::identity()); }
};

// Kernels take their workspace by thread number, so no two tasks may have the same one at once.
bool runsEachGroupOnce(ThreadPool& pool, Index groups) {
  const Tally tally{std::vector<int>(groups)};
  pool.run({.arguments = &tally, .groups = groups},
           [](const CpuLaunch* launch, Index group, int thread) {
             const auto& own = *static_cast<const Tally*>(launch->arguments);
             if (own.busy.at(thread).exchange(true)) own.sharedNumber = true;
             std::this_thread::yield();
             ++own.runs.at(group);
             own.busy.at(thread) = false;
           });
  return std::ranges::count(tally.runs, 1) == groups && !tally.sharedNumber;
}

TEST_CASE("a pool runs every group once, whether its threads spin or sleep") {
  ThreadPool pool(GENERATE(1, 2, kThreads));
  for (const Index groups : {0, 1, 2, 3, 100}) {
    CHECK(runsEachGroupOnce(pool, groups));
    CHECK(runsEachGroupOnce(pool, groups));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST_CASE("all threads of a pool work at once") {
  ThreadPool pool(kThreads);
  const Tally tally;
  pool.run({.arguments = &tally, .groups = kThreads},
           [](const CpuLaunch* launch, Index /*group*/, int thread) {
             const auto& own = *static_cast<const Tally*>(launch->arguments);
             own.busy.at(thread) = true;
             for (int look = 0; look < 10000 && !own.allAreBusy(); ++look) {
               std::this_thread::sleep_for(std::chrono::milliseconds(1));
             }
           });
  CHECK(tally.allAreBusy());
}

TEST_CASE("several callers share a pool") {
  ThreadPool pool(kThreads);
  const auto call = [&] {
    int faults = 0;
    for (int launch = 0; launch < 100; ++launch) faults += !runsEachGroupOnce(pool, launch % 7);
    return faults;
  };
  std::array<std::future<int>, 4> callers;
  for (auto& caller : callers) caller = std::async(std::launch::async, call);
  for (auto& caller : callers) CHECK(caller.get() == 0);
}

}  // namespace
}  // namespace gemmtune::test
