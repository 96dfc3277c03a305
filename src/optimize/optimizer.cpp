#include "optimize/optimizer.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <set>

#include "base/cores.h"
#include "base/error.h"
#include "formats/logs/config_text.h"
#include "measure/device_lock.h"
#include "measure/operands.h"
#include "optimize/library_update.h"
#include "optimize/replay.h"
#include "optimize/size_order.h"
#include "runtime/api/refusal.h"
#include "runtime/shim/settings.h"
#include "tune/devices.h"

namespace gemmtune {
namespace {

// Small rounds come first, so that the heaviest calls are soon in the library.
constexpr size_t kFirstRoundSizes = 4;
constexpr size_t kMostRoundSizes = 32;
// A round gets at least this long, or it would only compile. The minimum doubles whenever a round
// finishes nothing.
constexpr double kLeastRoundSeconds = 20;

// Reports a round's progress as a part of the whole command's.
class RoundProgress : public Observer {
 public:
  // `rounds` is how many rounds of this size the work that is left would make.
  RoundProgress(Observer& whole, std::function<std::string()> done, double rounds, Moment deadline)
      : whole_(whole), done_(std::move(done)), rounds_(rounds), deadline_(deadline) {}

  void working(const std::string& what, std::optional<double> secondsLeft) override {
    if (secondsLeft) *secondsLeft += (rounds_ - 1) * (*secondsLeft - secondsUntil(start_));
    whole_.working(done_() + what, withinDeadline(secondsLeft, deadline_));
  }
  void finished(const std::string& /*what*/) override {}
  void notice(const std::string& text) override { whole_.notice(text); }

 private:
  Observer& whole_;
  std::function<std::string()> done_;
  double rounds_;
  Moment start_ = Moment::clock::now();
  Moment deadline_;
};

// Binds this thread to fewer cores for a while, since a worker starts a thread for each core that
// it inherits.
class FewerCores {
 public:
  explicit FewerCores(size_t count) : held_(bindToOwnCores(count)) {}
  ~FewerCores() { bindThreadTo(before_); }
  FewerCores(const FewerCores&) = delete;
  FewerCores& operator=(const FewerCores&) = delete;

 private:
  std::vector<int> before_ = coresOfThisThread();
  Descriptor held_;
};

bool isSame(const ProgramCall& one, const ProgramCall& other) {
  return one.subject.shape == other.subject.shape && one.key == other.key;
}

double secondsToJudge(const ProgramCall& call) {
  constexpr double kUsualCalls = 40;
  return (call.onGpu() ? 0.1 : 0.4) + kUsualCalls * call.microseconds / 1e6;
}

}  // namespace

Optimizer::Optimizer(OptimizeRequest request, std::vector<ProgramCall> calls, Observer& observer)
    : request_(std::move(request)),
      calls_(std::move(calls)),
      observer_(observer),
      deadline_(momentIn(request_.budgetSeconds)) {}

std::optional<std::string> Optimizer::whyLeftAlone(const ProgramCall& call) {
  const DeviceWork& device = devices_.at(call.deviceName());
  const Case& subject = call.subject;
  if (!device.refusal.empty()) return device.refusal;
  if (flopsOf(subject.shape) == 0) return "it multiplies nothing";
  // Our kernels truncate their operands, which more than doubles cuBLAS's error.
  if (subject.type.a.multiplied == DataType::TF32)
    return "our TF32 is less exact than the vendor's";
  if (call.recorded.vendor.object.empty()) return "the program has no other GEMM to compare with";
  if (autotuned_.contains({call.key, subject.shape})) {
    return kProgramAutotunes;
  }
  try {
    checkStrides(translate(call.recorded.sample.call));
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  if (!request_.permissions.batchInvariant && isKeptInvariant(call, device.library)) return "";
  const ProblemType type = typesFor(call, {false, request_.permissions.batchInvariant}, {}).front();
  auto known = std::ranges::find(refusalsOfTypes_, type, [](const auto& one) { return one.first; });
  if (known == refusalsOfTypes_.end()) {
    known = refusalsOfTypes_.emplace(known, type, logs::whyUntunable(type));
  }
  return known->second ? known->second : whyNotMeasurable(subject, device.info);
}

// Removes this program's tf32x3 verdicts at once, so that leaving out --allow takes effect even for
// calls that the budget does not reach.
void Optimizer::withdrawTf32x3() {
  for (auto& [name, device] : devices_) {
    std::set<CallName> withdrawn;
    for (const std::vector<ProgramCall>* calls : {&calls_, &queue_}) {
      for (const ProgramCall& call : *calls) {
        for (const Verdict* verdict : verdictsOn(call, device.library)) {
          if (usesTf32x3(*verdict, device.library)) withdrawn.emplace(call.key, verdict->shape);
        }
      }
    }
    if (withdrawn.empty()) continue;
    device.library = updateLibrary(device.file, [&](PackedLibrary& library) {
      for (const CallName& call : withdrawn) {
        std::erase_if(library.verdicts[call.first],
                      [&](const Verdict& verdict) { return verdict.shape == call.second; });
      }
    });
    observer_.notice(fmt::format("{} size(s) give up tf32x3, since --allow tf32x3 is not given",
                                 withdrawn.size()));
  }
}

// Only a verdict at the call's own size counts, and only with the arithmetic that is now asked for.
bool Optimizer::lacksVerdict(const ProgramCall& call) const {
  const DeviceWork& device = devices_.at(call.deviceName());
  const auto verdicts = verdictsOn(call, device.library);
  if (verdicts.size() != 1) return true;
  const ProblemType& judged = device.library.problems.at(verdicts.front()->problem).type;
  return judged != typesFor(call, request_.permissions, device.info.target).front();
}

size_t Optimizer::sizesLeft() const {
  // The run may have been stopped before it had found the devices and filled the queue.
  if (devices_.empty()) return calls_.size();
  return std::ranges::count_if(queue_, [&](const ProgramCall& call) { return lacksVerdict(call); });
}

bool Optimizer::isQueued(const ProgramCall& call) const {
  return std::ranges::any_of(queue_, [&](const ProgramCall& one) { return isSame(one, call); });
}

// These calls are queued after the rungs that recorded calls need, and before the other rungs and
// the repeated verdicts.
void Optimizer::addCallsInOpenGaps() {
  for (const auto& [name, device] : devices_) {
    std::vector<const ProgramCall*> calls;
    for (const ProgramCall& call : calls_) {
      if (call.deviceName() == name && !failures_.contains({call.key, call.subject.shape})) {
        calls.push_back(&call);
      }
    }
    std::vector<ProgramCall> added = callsInOpenGaps(calls, device.library, device.info);
    std::erase_if(added, [&](const ProgramCall& call) { return isQueued(call); });
    const auto place = std::ranges::find_if(
        queue_, [&](const ProgramCall& call) { return call.weight == 0 || !lacksVerdict(call); });
    queue_.insert(place, added.begin(), added.end());
    sizesInAll_ += added.size();
  }
}

// Sizes that an earlier run has judged come last, and are timed again if the budget allows.
void Optimizer::fillQueue() {
  for (const ProgramCall& call : calls_) {
    if (call.recorded.sample.reason.data() == std::string_view(kProgramAutotunes)) {
      autotuned_.emplace(call.key, call.subject.shape);
    }
  }
  std::vector<ProgramCall> open;
  for (const ProgramCall& call : calls_) {
    if (const auto reason = whyLeftAlone(call)) {
      failures_[{call.key, call.subject.shape}] = *reason;
    } else {
      open.push_back(call);
    }
  }
  const Permissions permissions = request_.permissions;
  queue_ = sizesToTune(open, permissions.batchInvariant);
  for (const ProgramCall& call : open) {
    const bool hasOwnVerdict = verdictsOn(call, devices_.at(call.deviceName()).library).size() == 1;
    if (hasOwnVerdict && !isQueued(call)) queue_.push_back(call);
  }
  const auto mayBeTripled = [&](const ProgramCall& call) {
    return typesFor(call, permissions, devices_.at(call.deviceName()).info.target).size() > 1;
  };
  if (!permissions.tf32x3) {
    withdrawTf32x3();
  } else if (!queue_.empty() && std::ranges::none_of(queue_, mayBeTripled)) {
    observer_.notice(
        "--allow tf32x3 changes no call: it is for fp32 on NVIDIA GPUs from sm_80, unless the "
        "program asks for pedantic arithmetic");
  }
  sizesInAll_ = queue_.size();
  std::ranges::stable_partition(queue_,
                                [&](const ProgramCall& call) { return lacksVerdict(call); });
  addCallsInOpenGaps();
}

// Returns the next calls that can be tuned with the first, since they have its device, threads and
// workspace.
std::vector<ProgramCall> Optimizer::nextRound(size_t most) const {
  const auto setupOf = [](const ProgramCall& call) {
    const CallSample& sample = call.recorded.sample;
    return std::tie(sample.deviceName, sample.units, sample.threads, sample.workspaceBytes);
  };
  std::vector<ProgramCall> round;
  for (size_t index = 0; index < std::min(queue_.size(), 2 * most) && round.size() < most;
       ++index) {
    if (setupOf(queue_[index]) == setupOf(queue_.front())) round.push_back(queue_[index]);
  }
  return round;
}

// A round's share of the remaining budget is the mean of its share of the queue's weight and of its
// sizes. Time for the verdicts is held back from that.
Moment Optimizer::tuningDeadline(const std::vector<ProgramCall>& round, double leastSeconds) const {
  constexpr double kSecondsAroundJudging = 2;
  const auto weightOfAll = [](const std::vector<ProgramCall>& calls) {
    double weight = 0;
    for (const ProgramCall& call : calls) weight += call.weight;
    return weight;
  };
  const double byCount = static_cast<double>(round.size()) / static_cast<double>(queue_.size());
  const double whole = weightOfAll(queue_);
  const double share = whole > 0 ? (weightOfAll(round) / whole + byCount) / 2 : byCount;
  double judging = kSecondsAroundJudging;
  for (const ProgramCall& call : round) judging += secondsToJudge(call);
  const double left = secondsUntil(deadline_);
  const double seconds = std::min(left, std::max(share * left, leastSeconds + judging));
  return momentIn(seconds - std::min(judging, seconds / 2));
}

void Optimizer::dequeue(const ProgramCall& call, const std::string& failure) {
  if (!failure.empty()) {
    failures_[{call.key, call.subject.shape}] = failure;
    observer_.notice(fmt::format("{} {} stays stock: {}", describeTypeOf(call.subject),
                                 describe(call.subject.shape), failure));
  }
  std::erase_if(queue_, [&](const ProgramCall& other) { return isSame(other, call); });
}

std::string Optimizer::sizesDoneText() const {
  return fmt::format("{} of {} sizes done; ", sizesInAll_ - queue_.size(), sizesInAll_);
}

void Optimizer::judgeRound(const std::vector<ProgramCall>& round, Tuned tuned, DeviceWork& device,
                           Observer& progress) {
  PackedLibrary& library = tuned.library;
  std::vector<ProgramCall> toReplay;
  std::vector<Verdict> winners;
  Verdicts verdicts;
  for (size_t index = 0; index < round.size(); ++index) {
    const ProgramCall& call = round[index];
    if (!tuned.failures[index].empty()) dequeue(call, tuned.failures[index]);
    if (!tuned.winners[index]) continue;
    Verdict winner = *tuned.winners[index];
    const PackedProblem& problem = library.problems.at(winner.problem);
    const PackedSolution& solution = problem.solutions.at(winner.solution);
    if (!solution.verified) {
      dequeue(call, "its winner failed a check");
    } else if (solution.general && !problem.type.batchInvariant) {
      verdicts[call.key].push_back(winner);
      dequeue(call, "");
    } else {
      winner.wins = 1;
      library.verdicts[call.key].push_back(winner);
      toReplay.push_back(call);
      winners.push_back(winner);
    }
  }

  TimeLeft timeLeft(static_cast<double>(toReplay.size()));
  const auto done = [&](size_t index, const Replayed& replayed) {
    timeLeft.advance(1);
    const ProgramCall& call = toReplay[index];
    // A batch-invariant kernel is served even if it is slower, so a failed replay does not matter.
    const Verdict& winner = winners[index];
    const bool invariant = library.problems.at(winner.problem).type.batchInvariant;
    if (!replayed.failure.empty() && !invariant) {
      return dequeue(call, "it cannot be timed as the program calls it: " + replayed.failure);
    }
    const auto [vendor, ours] = replayed.times;
    if (replayed.crowded) ++sizesCrowded_;
    verdicts[call.key].push_back(
        {winner.shape, winner.problem, winner.solution, vendor, ours, replayed.wins ? 1 : 0});
    dequeue(call, "");
    const std::string text =
        fmt::format("{} {}: {:.1f} us, and {} {:.1f} us", describeTypeOf(call.subject),
                    describe(winner.shape), ours, call.recorded.vendor.function, vendor);
    progress.working(text, timeLeft.seconds());
    observer_.finished(sizesDoneText() + text);
  };
  std::exception_ptr stop;
  try {
    const Deadline deadline(deadline_);
    if (!toReplay.empty()) replayCalls(toReplay, library, *worker_, request_.worker.engine, done);
  } catch (const std::exception&) {
    stop = std::current_exception();
  }
  library.verdicts = std::move(verdicts);
  if (!library.verdicts.empty()) {
    device.library =
        updateLibrary(device.file, [&](PackedLibrary& whole) { addVerdicts(whole, library); });
  }
  if (stop) std::rethrow_exception(stop);
}

void Optimizer::tuneRound(const std::vector<ProgramCall>& round, double leastSeconds,
                          Results& results) {
  const ProgramCall& first = round.front();
  DeviceWork& device = devices_.at(first.deviceName());
  // Time that is spent waiting for the device is no part of the budget.
  const Moment asked = Moment::clock::now();
  const Descriptor lock = waitForDevice(device.id, device.info, observer_);
  deadline_ += Moment::clock::now() - asked;

  RoundProgress progress(
      observer_, [this] { return sizesDoneText(); },
      static_cast<double>(queue_.size()) / static_cast<double>(round.size()), deadline_);
  std::optional<Tuned> tuned;
  {
    const int units = first.recorded.sample.units;
    const FewerCores cores(!first.onGpu() && units < device.info.units ? units : 0);
    if (const std::pair wanted{device.info.name, units}; !worker_ || workerIsFor_ != wanted) {
      worker_.emplace(device.id, request_.worker);
      workerIsFor_ = wanted;
    }
    tuned = tuneCalls(round, request_.permissions, tuningDeadline(round, leastSeconds), *worker_,
                      results, device.library, progress);
  }
  progress.working("timing the winners beside the program's calls", std::nullopt);
  judgeRound(round, std::move(*tuned), device, progress);
}

void Optimizer::run() {
  devices_ = devicesOf(calls_, request_.library, request_.worker, observer_);
  fillQueue();
  if (queue_.empty()) return;
  create_directories(optimizeStoreFile().parent_path());
  Results results(optimizeStoreFile());
  double leastSeconds = kLeastRoundSeconds;
  try {
    for (size_t most = kFirstRoundSizes; !queue_.empty() && secondsUntil(deadline_) > 0;) {
      const size_t before = queue_.size();
      const std::vector<ProgramCall> round = nextRound(most);
      const bool isLast = leastSeconds >= secondsUntil(deadline_);
      tuneRound(round, leastSeconds, results);
      const size_t finished = before - queue_.size();
      addCallsInOpenGaps();
      if (finished == 0 && isLast) break;
      if (finished == 0) leastSeconds *= 2;
      if (finished == round.size()) most = std::min(2 * most, kMostRoundSizes);
    }
  } catch (const OutOfTime&) {
    observer_.finished("the budget has ended");
  }
}

std::vector<CallOutcome> Optimizer::outcomes() const {
  std::vector<CallOutcome> all;
  const bool isComplete = sizesInAll_ > 0 && sizesLeft() == 0;
  for (const ProgramCall& call : calls_) {
    const auto device = devices_.find(call.deviceName());
    CallOutcome& outcome = all.emplace_back(
        device != devices_.end() ? outcomeOf(call, device->second.library, device->second.info)
                                 : CallOutcome{&call});
    if (outcome.served || !outcome.remark.empty()) continue;
    const auto failure = failures_.find({call.key, call.subject.shape});
    outcome.remark = failure != failures_.end() ? failure->second
                     : isComplete ? "it takes too little time, or a rung beside it has no verdict"
                                  : "tuning stopped before it had a verdict";
  }
  return all;
}

std::vector<std::filesystem::path> Optimizer::libraries() const {
  std::vector<std::filesystem::path> files;
  for (const auto& [name, device] : devices_) {
    if (!device.library.verdicts.empty()) files.push_back(device.file);
  }
  return files;
}

}  // namespace gemmtune
