#include "measure/cpu_load.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <thread>

#include "base/cores.h"
#include "base/files.h"
#include "support/catch.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

// What the system would say in /proc.
struct StagedProc {
  void describeThread(int thread, const char* file, const std::string& text) const {
    const std::filesystem::path own = folder / "self/task" / std::to_string(thread);
    create_directories(own);
    replaceFile(own / file, text);
  }

  void placeThread(int thread, char state, int core) const {
    std::string text = fmt::format("{} (a ) R b) {}", thread, state);
    for (int field = 4; field < 39; ++field) text += " 0";
    describeThread(thread, "stat", fmt::format("{} {} 0 0\n", text, core));
  }

  void setIdleTicks(int64_t ticks) const {
    std::string text;
    for (const int core : usableCores())
      text += fmt::format("cpu{} 0 0 0 {} 0 0 0 0\n", core, ticks);
    replaceFile(folder / "stat", text);
  }

  std::filesystem::path folder = newFolder();
};

TEST_CASE("a busy CPU shows in how long threads wait for a core") {
  const StagedProc proc;
  proc.describeThread(1, "schedstat", "5 9000000000000000 3\n");
  const CoreWaits waits(proc.folder);
  proc.describeThread(1, "schedstat", "9000000000000000 9000000000000000 4\n");
  CHECK_FALSE(waits.wereLong());
  proc.describeThread(2, "schedstat", "5 9000000000000000 1\n");
  CHECK(waits.wereLong());
  CHECK_FALSE(CoreWaits(proc.folder / "absent").wereLong());
}

TEST_CASE("other work is not blamed for waits while the cores are idle") {
  const StagedProc proc;
  proc.setIdleTicks(100);
  const CoreWaits waits(proc.folder);
  CHECK(waits.areExplainedByOthers());
  proc.setIdleTicks(1'000'000);
  CHECK_FALSE(waits.areExplainedByOthers());
  remove(proc.folder / "stat");
  CHECK_FALSE(waits.areExplainedByOthers());
}

TEST_CASE("running threads that share a core are moved apart, and keep their affinity") {
  const std::vector<int> cores = coresOfThisThread();
  if (cores.size() < 2) SKIP_BECAUSE("there is only one core");
  std::atomic<pid_t> other = 0;
  std::latch done(1);
  std::vector<int> othersCores;
  std::jthread thread([&] {
    other = gettid();
    other.notify_one();
    done.wait();
    othersCores = coresOfThisThread();
  });
  other.wait(0);
  const StagedProc proc;
  const auto movesWith = [&](char state, int core) {
    proc.placeThread(gettid(), 'R', cores[0]);
    proc.placeThread(other, state, core);
    return separateThreads(proc.folder);
  };
  CHECK(movesWith('S', cores[0]) == 0);
  CHECK(movesWith('R', cores[1]) == 0);
  CHECK(movesWith('R', cores[0]) == 1);
  done.count_down();
  thread.join();
  CHECK(coresOfThisThread() == cores);
  CHECK(othersCores == cores);
}

}  // namespace
}  // namespace gemmtune::test
