#include "device/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <system_error>
#include <thread>
#include <vector>

#include "base/cores.h"
#include "device/forks.h"
#include "device/topology.h"

namespace gemmtune {
namespace {

// Waking a thread takes tens of microseconds, which is longer than a small product.
constexpr std::chrono::microseconds kSpinTime(300);
constexpr int kLooksPerYield = 32;
constexpr size_t kApartBytes = 128;

// False if it gave up.
template <typename Condition>
bool spinUntil(const Condition& holds) {
  const auto giveUp = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int look = 0; look < kLooksPerYield; ++look) {
      if (holds()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#endif
    }
    // The thread that is awaited may be on this very core.
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < giveUp);
  return false;
}

// Where threads sleep until something changes. Ringing costs nothing while none does.
class Bell {
 public:
  // It may return before the condition holds.
  template <typename Condition>
  void sleepUnless(const Condition& holds) {
    ++sleepers_;
    if (const uint32_t seen = rings_; !holds()) rings_.wait(seen);
    --sleepers_;
  }

  template <typename Condition>
  void await(const Condition& holds) {
    while (!spinUntil(holds)) sleepUnless(holds);
  }

  void ring() {
    if (sleepers_ == 0) return;
    ++rings_;
    rings_.notify_all();
  }

 private:
  alignas(kApartBytes) std::atomic<uint32_t> rings_ = 0;
  std::atomic<int> sleepers_ = 0;
};

// One call. Each thread that works on it has a share, whose number picks its workspace. It starts
// with the block of that number, and so finds in its caches and its NUMA node what it used last
// time.
class SharedCall {
 public:
  SharedCall(const CpuLaunch& launch, CpuLaunch::Task task, int shares)
      : launch_(launch), task_(task), taken_(shares), nextBlock_(shares) {
    fegetmode(&callersModes_);
  }

  void takeCallersModes() const { fesetmode(&callersModes_); }

  // False if no block is left.
  bool runBlock(int share) {
    Index block = share;
    if (!take(block)) block = nextBlock_ < launch_.blocks ? nextBlock_++ : launch_.blocks;
    // The first blocks of threads that are late, or busy with another call, come last.
    for (Index other = std::ssize(taken_) - 1; block >= launch_.blocks; --other) {
      if (other < 0) return false;
      if (take(other)) block = other;
    }
    task_(&launch_, block, share);
    return true;
  }

 private:
  bool take(Index block) { return !taken_[block] && !taken_[block].exchange(true); }

  const CpuLaunch& launch_;
  CpuLaunch::Task task_;
  femode_t callersModes_{};  // rounding, and flushing to zero
  std::vector<std::atomic<bool>> taken_;
  alignas(kApartBytes) std::atomic<Index> nextBlock_;
};

}  // namespace

class ThreadPool::Crew {
 public:
  Crew(int threads, const char* root)
      : seats_(seatsFor(threads, cores_, sched_getcpu(), root)), desks_(threads - 1) {
    threads_.reserve(threads);
    try {
      for (Desk& desk : desks_) threads_.emplace_back([this, &desk] { serve(desk); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // Those that the system did allow take all the blocks.
    }
    // Until then they compete for the caller's core, if it is bound to one.
    done_.await([&] { return unbound_ == threads_.size(); });
  }

  ~Crew() {
    ending_ = true;
    offered_.ring();
  }

  bool isOfThisProcess() const { return generation_ == forkGeneration(); }

  void run(const CpuLaunch& launch, CpuLaunch::Task task, int shares) {
    SharedCall call(launch, task, shares);
    std::vector<Desk*> helpers;
    helpers.reserve(shares);
    // Threads that other callers had may have come free after each block.
    do {
      hire(call, shares, helpers);
    } while (call.runBlock(0));
    for (Desk* desk : helpers) {
      // A thread that has yet to wake is not waited for.
      if (State state = Offered; desk->state.compare_exchange_strong(state, Free)) continue;
      done_.await([&] { return desk->state == Finished; });
      desk->state = Free;
    }
  }

 private:
  enum State { Free, Hired, Offered, Working, Finished };

  // What a thread and the caller that has hired it tell each other.
  struct alignas(kApartBytes) Desk {
    std::atomic<State> state = Free;
    SharedCall* call = nullptr;
    int share = 0;
  };

  void hire(SharedCall& call, int shares, std::vector<Desk*>& helpers) {
    const size_t before = helpers.size();
    for (size_t thread = 0; thread < threads_.size() && std::ssize(helpers) + 1 < shares;
         ++thread) {
      Desk& desk = desks_[thread];
      if (State state = Free; !desk.state.compare_exchange_strong(state, Hired)) continue;
      helpers.push_back(&desk);
      desk.call = &call;
      desk.share = static_cast<int>(helpers.size());
      desk.state = Offered;
    }
    if (helpers.size() > before) offered_.ring();
  }

  void serve(Desk& desk) {
    // A thread starts bound as its maker is, which may be to one core.
    if (const auto number = static_cast<size_t>(&desk - desks_.data()); number < seats_.size()) {
      // The system leaves a thread where it is, until another program needs that core.
      bindThreadTo({seats_[number].core});
      bindThreadTo(seats_[number].node);
    } else {
      bindThreadTo(cores_);
    }
    ++unbound_;
    done_.ring();
    while (!ending_) {
      offered_.await([&] { return desk.state == Offered || ending_; });
      if (State state = Offered; !desk.state.compare_exchange_strong(state, Working)) continue;
      desk.call->takeCallersModes();
      while (desk.call->runBlock(desk.share)) {
      }
      desk.state = Finished;
      done_.ring();
    }
  }

  Bell offered_, done_;
  uint32_t generation_ = forkGeneration();
  std::atomic<bool> ending_ = false;
  std::atomic<size_t> unbound_ = 0;  // threads that have left their maker's cores
  std::vector<int> cores_ = usableCores();
  std::vector<Seat> seats_;  // in the order of hiring, so that few helpers each get a physical core
  std::vector<Desk> desks_;
  std::vector<std::jthread> threads_;
};

// A parent's crew is abandoned: its threads are not here to be joined, and its lock may be taken.
ThreadPool::Crew* ThreadPool::ownCrew() const {
  Crew* const crew = crew_;
  return crew != nullptr && crew->isOfThisProcess() ? crew : nullptr;
}

ThreadPool::~ThreadPool() { delete ownCrew(); }

void ThreadPool::run(const CpuLaunch& launch, CpuLaunch::Task task, int mostThreads) {
  const auto shares =
      static_cast<int>(std::min<Index>(launch.blocks, std::min(threads_, mostThreads)));
  if (shares <= 1) {
    for (Index block = 0; block < launch.blocks; ++block) task(&launch, block, 0);
    return;
  }
  if (ownCrew() == nullptr) {
    const auto lock = lockAgainstForks();
    if (ownCrew() == nullptr) crew_ = new Crew(threads_, root_);
  }
  ownCrew()->run(launch, task, shares);
}

}  // namespace gemmtune
