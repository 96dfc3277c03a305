#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "measure/comparison.h"
#include "measure/cpu_load.h"
#include "measure/device_lock.h"
#include "nightly/device_use.h"
#include "nightly/slowdowns.h"
#include "nightly/tuned_shard.h"
#include "tune/kept/kept_kernels.h"
#include "tune/output/merge.h"
#include "tune/pack/verify.h"

namespace gemmtune {
namespace {

// An idle system's own work takes less than this share of one core.
constexpr double kIdleCores = 0.1;
// The system counts in hundredths of a second.
constexpr Seconds kFirstLook(0.3);
constexpr Seconds kShortestRound(1);
// The worst suspect may overrun the target's time by this much, so that one slowdown is always
// confirmed.
constexpr Seconds kOvertime(10);

void requireOk(const TunedShard& tuned, const TimedSize& size, const Measurement& time) {
  if (time.ok()) return;
  throw Error("{} failed when timed again: {}", tuned.winners.at(size.key).name, time.reason);
}

Measurement timeWinner(const TunedShard& tuned, const TimedSize& size, const Implementation& winner,
                       WorkerClient& worker) {
  const int samples = size.us > kSlowLaunchMicroseconds ? kSlowSamples : kFinalSamples;
  const Case& subject = tuned.winners.at(size.key).subject;
  Measurement time = worker.time({winner}, subject, tuned.timing, samples, SampleKind::Careful)[0];
  requireOk(tuned, size, time);
  return time;
}

class CpuJudge {
 public:
  CpuJudge(const TunedShard& tuned, const EarlierResults& earlier, Outcome& outcome)
      : tuned_(tuned), earlier_(earlier), outcome_(outcome) {}

  void judge() {
    markSuspects(outcome_.sizes, earlier_.history);
    std::vector<TimedSize*> changed = keepWinners();
    for (TimedSize& size : outcome_.sizes) size.unconfirmed = std::exchange(size.slower, false);
    if (changed.empty() && suspects().empty()) return;

    const auto lock = lockDeviceWithin(tuned_.info, tuned_.timeLeft());
    if (!lock) return noteUnconfirmed("another gemmtune had the cores");
    // Load may have inflated the earlier times, so a changed winner is timed again even if it seems
    // no slower.
    std::ranges::stable_sort(changed, std::greater(), [](const TimedSize* size) {
      return size->earlierUs > 0 ? size->us / size->earlierUs : 0;
    });
    const Seconds forComparing = std::isinf(tuned_.end.count()) ? Seconds() : tuned_.timeLeft() / 2;
    for (TimedSize* size : changed) {
      const Seconds reserve = size->unconfirmed ? Seconds() : forComparing;
      timeBesideReference(*size,
                          size == changed.front() && size->unconfirmed ? -kOvertime : reserve);
    }
    if (!suspects().empty()) timeWhileIdle();
  }

 private:
  std::vector<TimedSize*> suspects() {
    std::vector<TimedSize*> sizes;
    for (TimedSize& size : outcome_.sizes) {
      if (size.unconfirmed) sizes.push_back(&size);
    }
    return sizes;
  }

  void noteUnconfirmed(const std::string& why) {
    if (const size_t count = suspects().size(); count > 0) {
      outcome_.unconfirmed.push_back(
          fmt::format("{} size(s) took longer than on earlier nights, but {}", count, why));
    }
  }

  // Gives the sizes whose winners differ from their reference kernels, byte for byte.
  std::vector<TimedSize*> keepWinners() {
    WorkerClient worker(tuned_.device, tuned_.workers);
    std::vector<TimedSize*> changed;
    for (TimedSize& size : outcome_.sizes) {
      const Implementation& winner = winners_[size.key] = tuned_.implementationAt(size, worker);
      auto [kept, isNew] = fingerprints_.try_emplace(winner.key);
      if (isNew) kept->second = keepKernels(winner, tuned_.output);
      size.referenceKernels = kept->second;
      const std::string reference = referenceOf(size);
      if (reference == kept->second || !referenceKernels(reference)) continue;
      size.referenceKernels = reference;
      changed.push_back(&size);
    }
    return changed;
  }

  // Returns the fingerprint of the size's reference kernels. Where the history names none, it takes
  // the earlier logic's.
  std::string referenceOf(const TimedSize& size) {
    const auto recent = earlier_.history.sizes.find(size.key);
    if (recent == earlier_.history.sizes.end()) return "";
    if (!recent->second.kernels.empty()) return recent->second.kernels;
    if (!earlierLogic_) earlierLogic_ = logicIn(earlier_.output);
    const LogicSolution* named = solutionAt(*earlierLogic_, tuned_.winners.at(size.key).subject);
    return named != nullptr ? named->fingerprint : "";
  }

  // Returns nothing if the earlier night did not keep the kernels, or if only a later gemmtune can
  // run them.
  const std::optional<Implementation>& referenceKernels(const std::string& fingerprint) {
    const auto [entry, isNew] = references_.try_emplace(fingerprint);
    try {
      const auto kept = isNew ? findKeptKernels(fingerprint, earlier_.output) : std::nullopt;
      if (!kept) return entry->second;
      if (!folder_) folder_.emplace();
      return entry->second = unpacked(*kept, folder_->path());
    } catch (const NewerFile&) {
      return entry->second;
    }
  }

  bool hasTimeFor(const TimedSize& size, int samples, Seconds reserve) const {
    return tuned_.timeLeft() - reserve > Seconds(1e-6 * size.us * samples);
  }

  // Until it is decided, the reference stays, and so the next night tries again.
  void timeBesideReference(TimedSize& size, Seconds reserve) {
    const Implementation& winner = winners_.at(size.key);
    PairedTiming paired;
    while (paired.verdict() == PairedTiming::Verdict::Open) {
      if (!hasTimeFor(size, 2 * kFinalSamples, reserve)) return;
      // A new worker has new buffers, which may suit either of the two.
      const std::vector<Measurement> times =
          WorkerClient(tuned_.device, tuned_.workers)
              .time({winner, *referenceKernels(size.referenceKernels)},
                    tuned_.winners.at(size.key).subject, tuned_.timing, kFinalSamples,
                    SampleKind::Careful);
      requireOk(tuned_, size, times[0]);
      if (!times[1].ok()) {
        size.referenceKernels = fingerprints_.at(winner.key);
        return;
      }
      paired.add(times[0], times[1]);
    }
    size.slower = paired.verdict() == PairedTiming::Verdict::Slower;
    if (size.slower || paired.winnerKeptUp()) size.referenceKernels = fingerprints_.at(winner.key);
    if (!size.slower) return;
    size.unconfirmed = false;
    size.us = paired.winnersBest();
    size.earlierUs = paired.referencesBest();
  }

  bool wasIdleSince(const CpuAccount& start) {
    const double taken = coresTakenByOthers(start, CpuAccount::now());
    if (taken <= kIdleCores) return true;
    noteUnconfirmed(std::isinf(taken)
                        ? "the system does not tell how busy the CPU is"
                        : fmt::format("other work had {:.1f} of the host's cores", taken));
    return false;
  }

  // The remaining suspects are no slower than their reference kernels, so the machine itself may
  // have slowed down.
  void timeWhileIdle() {
    const CpuAccount start = CpuAccount::now();
    std::this_thread::sleep_for(kFirstLook);
    if (!wasIdleSince(start)) return;
    const bool isVirtual = isVirtualMachine();
    std::map<TimedSize*, double> fastest;
    std::vector<TimedSize*> open = suspects();
    for (int round = 0; round < kConfirmingRounds && !open.empty(); ++round) {
      const CpuAccount before = CpuAccount::now();
      timeRound(open, fastest, round == 0);
      if (!wasIdleSince(before)) return;
      std::erase_if(open, [&](TimedSize* size) {
        return !isSlowerWhenIdle(*size, fastest.at(size), isVirtual, earlier_.history);
      });
    }
    const bool timedAll = fastest.size() == suspects().size();
    for (const auto& [size, us] : fastest) {
      size->slower = std::ranges::count(open, size) > 0;
      size->unconfirmed = !size->slower && isSlowerWhenIdle(*size, us, false, earlier_.history);
    }
    noteUnconfirmed(timedAll ? "other guests of this virtual machine's host can cause that"
                             : "the budget left no time to confirm that");
  }

  // The first round drops the sizes for which not all rounds have time. A round is long enough to
  // show in the system's CPU accounting, and for a short burst of other work to pass.
  void timeRound(std::vector<TimedSize*>& sizes, std::map<TimedSize*, double>& fastest,
                 bool isFirst) {
    const Seconds start = secondsSoFar();
    WorkerClient worker(tuned_.device, tuned_.workers);
    const auto timeAgain = [&](TimedSize* size) {
      const Measurement again = timeWinner(tuned_, *size, winners_.at(size->key), worker);
      size->us = std::min(size->us, again.median());
      double& best = fastest.try_emplace(size, INFINITY).first->second;
      best = std::min(best, std::ranges::min(again.samples));
    };
    size_t count = 0;
    for (TimedSize* size : sizes) {
      const Seconds reserve = count == 0 ? -kOvertime : secondsSoFar() - start;
      if (isFirst && !hasTimeFor(*size, kConfirmingRounds * kFinalSamples, reserve)) break;
      timeAgain(size);
      ++count;
    }
    sizes.resize(count);
    while (count > 0 && secondsSoFar() - start < kShortestRound) {
      std::ranges::for_each(sizes, timeAgain);
    }
  }

  const TunedShard& tuned_;
  const EarlierResults& earlier_;
  Outcome& outcome_;
  std::map<std::string, Implementation> winners_;    // by size
  std::map<std::string, std::string> fingerprints_;  // of the winners, by their keys
  std::map<std::string, std::optional<Implementation>> references_;  // by fingerprint
  std::optional<std::vector<Logic>> earlierLogic_;
  std::optional<TemporaryFolder> folder_;
};

void timeSuspectsAgain(const TunedShard& tuned, const History& history, Outcome& outcome) {
  WorkerClient worker(tuned.device, tuned.workers);
  const Descriptor lock = lockDevice(tuned.info, [] {});
  bool confirmed = false;
  // Once the share is spent and a slowdown stands, the other suspects wait for the next night.
  std::set<std::string> postponed;
  for (TimedSize& size : outcome.sizes) {
    if (!size.slower) continue;
    if (confirmed && tuned.timeLeft() < -kSettlingTime) {
      postponed.insert(size.key);
      continue;
    }
    reconsider(size, timeWinner(tuned, size, tuned.implementationAt(size, worker), worker),
               history);
    confirmed = confirmed || size.slower;
  }
  outcome.unfinished += static_cast<int>(std::erase_if(
      outcome.sizes, [&](const TimedSize& size) { return postponed.contains(size.key); }));
}

}  // namespace

void judgeOnCpu(const TunedShard& tuned, const EarlierResults& earlier, Outcome& outcome) {
  CpuJudge(tuned, earlier, outcome).judge();
}

void judgeOnGpu(const TunedShard& tuned, const History& history, Outcome& outcome) {
  const auto hasSuspects = [&] { return std::ranges::any_of(outcome.sizes, &TimedSize::slower); };
  markSuspects(outcome.sizes, history);
  for (int round = 0; round < kConfirmingRounds && hasSuspects(); ++round) {
    if (tuned.isBusy(OtherUse::Working, kSettlingTime, outcome)) return;
    timeSuspectsAgain(tuned, history, outcome);
  }
  if (hasSuspects()) tuned.isBusy(OtherUse::Present, kSettlingTime, outcome);
}

}  // namespace gemmtune
