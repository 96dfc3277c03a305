#include "runtime/threads/open_mp.h"

#include <pthread.h>
#include <sys/stat.h>

#include <memory>
#include <utility>

#include "base/shared_library.h"
#include "runtime/threads/loaded_objects.h"

namespace gemmtune {
namespace {

constexpr int kSoftPause = 1;

// Returns 0 if the count is unknown.
nlink_t threadsOfProcess() {
  struct stat tasks{};
  return stat("/proc/self/task", &tasks) == 0 ? tasks.st_nlink - 2 : 0;
}

// GCC's runtime keeps a team for each thread that has opened a region, and a child of fork() cannot
// use the one that it inherits. So a team that we started is ended before a fork, or a child that
// runs well without us could hang. Wheels bring copies of the runtime, which are told apart by an
// address in each.
struct TeamHistory {
  const void* lastUsed = nullptr;
  const void* started = nullptr;
  int (*pauseStarted)(int kind) = nullptr;

  struct Inheritance {
    bool mayHaveTeams = false;
    const void* exception = nullptr;  // has no team even so
  } inherited, bequeathed;
};

constinit thread_local TeamHistory teamHistory;

void endOwnTeamBeforeFork() {
  TeamHistory& history = teamHistory;
  const void* ended = nullptr;
  if (history.started != nullptr && history.pauseStarted(kSoftPause) == 0) {
    ended = std::exchange(history.started, nullptr);
    history.lastUsed = nullptr;
  }
  history.bequeathed = history.inherited;
  if (threadsOfProcess() != 1 && loadedLibrary("libgomp")) history.bequeathed = {true, ended};
}

[[gnu::constructor]] void watchForksForTeams() {
  pthread_atfork(endOwnTeamBeforeFork, nullptr,
                 [] { teamHistory = {.inherited = teamHistory.bequeathed}; });
}

template <typename Function>
void findNear(const void* address, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(functionNear(address, name));
}

}  // namespace

OpenMp::OpenMp(const void* function)
    : isGnu_(functionNear(function, "__kmpc_fork_call") == nullptr) {
  findNear(function, "GOMP_parallel", parallel_);
  findNear(function, "omp_get_thread_num", threadNumber_);
  findNear(function, "omp_get_num_threads", teamSize_);
  findNear(function, "omp_get_max_threads", maxThreads_);
  findNear(function, "omp_get_active_level", activeLevel_);
  findNear(function, "omp_get_max_active_levels", maxActiveLevels_);
  findNear(function, "omp_get_nested", nested_);
  findNear(function, "omp_pause_resource_all", pause_);
}

const OpenMp* OpenMp::holding(const void* function) {
  if (function == nullptr) return nullptr;
  std::unique_ptr<OpenMp> found(new OpenMp(function));
  const bool whole = found->parallel_ != nullptr && found->threadNumber_ != nullptr &&
                     found->teamSize_ != nullptr && found->maxThreads_ != nullptr &&
                     found->activeLevel_ != nullptr && found->maxActiveLevels_ != nullptr &&
                     found->nested_ != nullptr;
  return whole ? found.release() : nullptr;
}

bool OpenMp::nests() const {
  // Before GCC 11, nesting and the limit on active levels are separate settings. LLVM's runtime
  // warns if asked about nesting.
  return activeLevel_() < maxActiveLevels_() && (!isGnu_ || nested_() != 0);
}

bool OpenMp::mayHang() const {
  const TeamHistory::Inheritance& inherited = teamHistory.inherited;
  return isGnu_ && inherited.mayHaveTeams &&
         inherited.exception != reinterpret_cast<const void*>(parallel_);
}

void OpenMp::forEachShare(int teamSize, int shares, LentThreads::Work work, void* argument) const {
  struct Region {
    const OpenMp& runtime;
    int shares;
    LentThreads::Work work;
    void* argument;
  } region{*this, shares, work, argument};
  // A runtime may give fewer threads than it is asked for.
  const auto inThread = [](void* given) {
    const Region& own = *static_cast<Region*>(given);
    const int threads = own.runtime.teamSize_();
    for (int share = own.runtime.threadNumber_(); share < own.shares; share += threads) {
      own.work(own.argument, share);
    }
  };
  const auto* const copy = reinterpret_cast<const void*>(parallel_);
  const bool watches =
      isGnu_ && pause_ != nullptr && std::exchange(teamHistory.lastUsed, copy) != copy;
  const nlink_t before = watches ? threadsOfProcess() : 0;
  parallel_(inThread, &region, teamSize, 0);
  if (watches && threadsOfProcess() > before) {
    teamHistory.started = copy;
    teamHistory.pauseStarted = pause_;
  }
}

}  // namespace gemmtune
