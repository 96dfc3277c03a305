#include "device/thread_pool.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <cfenv>
#include <cfloat>
#include <future>

#include "base/cores.h"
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
  pool.run({.arguments = &tally, .blocks = groups},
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

// What each of the pool's threads answers, while all are at work.
std::vector<double> answersOfAllThreads(ThreadPool& pool, double (*question)()) {
  struct Poll {
    double (*question)();
    Tally tally;
    mutable std::vector<double> answers = std::vector<double>(kThreads);
  };
  const Poll poll{question};
  pool.run({.arguments = &poll, .blocks = kThreads},
           [](const CpuLaunch* launch, Index /*group*/, int thread) {
             const auto& own = *static_cast<const Poll*>(launch->arguments);
             own.answers.at(thread) = own.question();
             own.tally.busy.at(thread) = true;
             for (int look = 0; look < 10000 && !own.tally.allAreBusy(); ++look) {
               std::this_thread::sleep_for(std::chrono::milliseconds(1));
             }
           });
  return poll.answers;
}

std::vector<double> unanimous(double answer) {
  std::vector<double> answers(kThreads, answer);
  return answers;
}

TEST_CASE("all threads of a pool work at once") {
  ThreadPool pool(kThreads);
  CHECK(answersOfAllThreads(pool, [] { return 1.0; }) == unanimous(1));
}

TEST_CASE("a pool's threads round, and flush to zero, as each call's caller does") {
  ThreadPool pool(kThreads);
  const auto sum = [] {
    const volatile double tiny = 0x1p-80;
    return 1 + tiny;
  };
  CHECK(answersOfAllThreads(pool, sum) == unanimous(1));
  std::fesetround(FE_UPWARD);
  const std::vector<double> upward = answersOfAllThreads(pool, sum);
  std::fesetround(FE_TONEAREST);
  CHECK(upward == unanimous(1 + DBL_EPSILON));
  CHECK(answersOfAllThreads(pool, sum) == unanimous(1));
#ifdef __x86_64__
  const auto denormal = [] {
    const volatile double least = DBL_MIN;
    return least / 2;
  };
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  const std::vector<double> flushed = answersOfAllThreads(pool, denormal);
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
  CHECK(flushed == unanimous(0));
  CHECK(answersOfAllThreads(pool, denormal) == unanimous(DBL_MIN / 2));
#endif
}

TEST_CASE("a pool that a bound thread starts has all the process's cores") {
  const std::vector<int> cores = usableCores();
  if (cores.size() == 1) SKIP_BECAUSE("this process has one core");
  const auto ofBoundCaller = [&] {
    bindThreadTo({cores.front()});
    ThreadPool pool(kThreads);
    return answersOfAllThreads(pool,
                               [] { return static_cast<double>(coresOfThisThread().size()); });
  };
  std::vector<double> expected = unanimous(static_cast<double>(cores.size()));
  expected.front() = 1;
  CHECK(std::async(std::launch::async, ofBoundCaller).get() == expected);
}

TEST_CASE("a call does not wait for another caller's to end") {
  ThreadPool pool(kThreads);
  struct Signals {
    mutable std::atomic<bool> hasStarted = false, mayEnd = false;
  };
  const Signals signals;
  auto blocked = std::async(std::launch::async, [&] {
    pool.run({.arguments = &signals, .blocks = kThreads},
             [](const CpuLaunch* launch, Index /*block*/, int /*thread*/) {
               const auto& own = *static_cast<const Signals*>(launch->arguments);
               own.hasStarted = true;
               own.hasStarted.notify_all();
               own.mayEnd.wait(false);
             });
  });
  signals.hasStarted.wait(false);
  CHECK(runsEachGroupOnce(pool, 9));
  signals.mayEnd = true;
  signals.mayEnd.notify_all();
  blocked.get();
}

TEST_CASE("a call uses no more threads than it asks for") {
  ThreadPool pool(kThreads);
  const Tally tally{std::vector<int>(100, -1)};
  pool.run(
      {.arguments = &tally, .blocks = 100},
      [](const CpuLaunch* launch, Index block, int thread) {
        std::this_thread::yield();
        static_cast<const Tally*>(launch->arguments)->runs.at(block) = thread;
      },
      2);
  CHECK(std::ranges::count(tally.runs, 0) + std::ranges::count(tally.runs, 1) == 100);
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
