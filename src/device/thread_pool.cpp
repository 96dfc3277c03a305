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
constexpr int kPollsPerYield = 32;
constexpr size_t kFalseSharingBytes = 128;

// Returns false if the time ran out before the condition held.
template <typename Condition>
bool spinUntil(const Condition& holds) {
  const auto giveUp = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int poll = 0; poll < kPollsPerYield; ++poll) {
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

// Where threads sleep until something changes. Notifying costs nothing while none does.
class EventCount {
 public:
  // It may return before the condition holds.
  template <typename Condition>
  void sleepUnless(const Condition& holds) {
    ++sleepers_;
    if (const uint32_t seen = epoch_; !holds()) epoch_.wait(seen);
    --sleepers_;
  }

  template <typename Condition>
  void await(const Condition& holds) {
    while (!spinUntil(holds)) sleepUnless(holds);
  }

  void notifyAll() {
    if (sleepers_ == 0) return;
    ++epoch_;
    epoch_.notify_all();
  }

 private:
  alignas(kFalseSharingBytes) std::atomic<uint32_t> epoch_ = 0;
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

  // Returns false if no block is left.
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
  alignas(kFalseSharingBytes) std::atomic<Index> nextBlock_;
};

}  // namespace

class ThreadPool::Workers {
 public:
  Workers(int threads, const char* root)
      : affinities_(affinitiesFor(threads, cores_, sched_getcpu(), root)), mailboxes_(threads - 1) {
    threads_.reserve(threads);
    try {
      for (Mailbox& mailbox : mailboxes_)
        threads_.emplace_back([this, &mailbox] { serve(mailbox); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // The threads that did start take all the blocks.
    }
    // Until the threads have set their own affinity, they compete for the caller's core if it is
    // bound to one.
    done_.await([&] { return unbound_ == threads_.size(); });
  }

  ~Workers() {
    ending_ = true;
    offered_.notifyAll();
  }

  bool isOfThisProcess() const { return generation_ == forkGeneration(); }

  void run(const CpuLaunch& launch, CpuLaunch::Task task, int shares) {
    SharedCall call(launch, task, shares);
    std::vector<Mailbox*> helpers;
    helpers.reserve(shares);
    // Threads that other callers had may have come free after each block.
    do {
      claim(call, shares, helpers);
    } while (call.runBlock(0));
    for (Mailbox* mailbox : helpers) {
      // A thread that has yet to wake is not waited for.
      if (State state = Offered; mailbox->state.compare_exchange_strong(state, Free)) continue;
      done_.await([&] { return mailbox->state == Finished; });
      mailbox->state = Free;
    }
  }

 private:
  enum State { Free, Claimed, Offered, Working, Finished };

  // What a thread and the caller that has claimed it tell each other.
  struct alignas(kFalseSharingBytes) Mailbox {
    std::atomic<State> state = Free;
    SharedCall* call = nullptr;
    int share = 0;
  };

  void claim(SharedCall& call, int shares, std::vector<Mailbox*>& helpers) {
    const size_t before = helpers.size();
    for (size_t thread = 0; thread < threads_.size() && std::ssize(helpers) + 1 < shares;
         ++thread) {
      Mailbox& mailbox = mailboxes_[thread];
      if (State state = Free; !mailbox.state.compare_exchange_strong(state, Claimed)) continue;
      helpers.push_back(&mailbox);
      mailbox.call = &call;
      mailbox.share = static_cast<int>(helpers.size());
      mailbox.state = Offered;
    }
    if (helpers.size() > before) offered_.notifyAll();
  }

  void serve(Mailbox& mailbox) {
    // A thread starts bound as its creator is, which may be to one core.
    if (const auto number = static_cast<size_t>(&mailbox - mailboxes_.data());
        number < affinities_.size()) {
      // Binding to the core moves the thread there. It then stays, even with the wider mask, until
      // another program needs that core.
      bindThreadTo({affinities_[number].core});
      bindThreadTo(affinities_[number].node);
    } else {
      bindThreadTo(cores_);
    }
    ++unbound_;
    done_.notifyAll();
    while (!ending_) {
      offered_.await([&] { return mailbox.state == Offered || ending_; });
      if (State state = Offered; !mailbox.state.compare_exchange_strong(state, Working)) continue;
      mailbox.call->takeCallersModes();
      while (mailbox.call->runBlock(mailbox.share)) {
      }
      mailbox.state = Finished;
      done_.notifyAll();
    }
  }

  EventCount offered_, done_;
  uint32_t generation_ = forkGeneration();
  std::atomic<bool> ending_ = false;
  std::atomic<size_t> unbound_ = 0;  // threads that have left their creator's cores
  std::vector<int> cores_ = usableCores();
  std::vector<ThreadAffinity>
      affinities_;  // in the order of claiming, so that few helpers each get a physical core
  std::vector<Mailbox> mailboxes_;
  std::vector<std::jthread> threads_;
};

// A parent's workers are abandoned, since they are not here to be joined.
ThreadPool::Workers* ThreadPool::ownWorkers() const {
  Workers* const workers = workers_;
  return workers != nullptr && workers->isOfThisProcess() ? workers : nullptr;
}

ThreadPool::~ThreadPool() { delete ownWorkers(); }

void ThreadPool::run(const CpuLaunch& launch, CpuLaunch::Task task, int mostThreads) {
  const auto shares =
      static_cast<int>(std::min<Index>(launch.blocks, std::min(threads_, mostThreads)));
  if (shares <= 1) {
    for (Index block = 0; block < launch.blocks; ++block) task(&launch, block, 0);
    return;
  }
  if (ownWorkers() == nullptr) {
    const auto lock = lockAgainstForks();
    if (ownWorkers() == nullptr) workers_ = new Workers(threads_, root_);
  }
  ownWorkers()->run(launch, task, shares);
}

}  // namespace gemmtune
