#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "gemm/encoding.h"
#include "nightly/history.h"
#include "nightly/night.h"
#include "nightly/tuned_shard.h"
#include "store/results.h"
#include "tune/output/merge.h"
#include "tune/output/winners.h"
#include "tune/tuner_process.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

constexpr Seconds kNoLimit(INFINITY);
constexpr Seconds kLongestWaitForGpu(60);
// Beyond twice its share, a tuner counts as hung after this long.
constexpr Seconds kGrace(600);
constexpr Seconds kSignalDelay(0.3);
// Tuning gets this fraction of a target's time. The rest is for starting it and for timing suspects
// again.
constexpr double kShareForTuning = 0.95;
constexpr double kShareForComparing = 0.15;

// One shard of one target.
class TargetRun {
 public:
  TargetRun(const Night& night, std::string target, int shard, Observer& observer)
      : night_(night),
        target_(std::move(target)),
        shard_(shard),
        tuned_{.device = DeviceId::parse(night.plan.devices.at(shard - 1)),
               .workers = workerOptions(),
               .output = night.outputOf(target_, shard)},
        observer_(observer) {}

  Outcome run(Seconds share) {
    try {
      tuneAndJudge(share);
    } catch (const std::runtime_error& error) {
      outcome_.failures.emplace_back(error.what());
      outcome_.sizes.clear();
    }
    if (!outcome_.busy.empty()) {
      // What was timed beside another process must guide no later night.
      remove_all(tuned_.output);
      outcome_ = {.device = outcome_.device,
                  .busy = outcome_.busy,
                  .wrongIncumbents = outcome_.wrongIncumbents};
    }
    return outcome_;
  }

 private:
  void tuneAndJudge(Seconds share) {
    tuned_.end = secondsSoFar() + share;
    openDevice();
    const Seconds patience = std::clamp(share / 2, kSettlingTime, kLongestWaitForGpu);
    if (tuned_.isBusy(OtherUse::Working, patience, outcome_)) return;

    // Another model's winners are still the best candidates to begin with.
    auto earlier = earlierResults(night_, target_, outcome_.device);
    if (!earlier) earlier = earlierResults(night_, target_, "");
    TuneOptions options = optionsFor(earlier, std::max(share / 2, tuned_.timeLeft()));
    if (const auto aside = setAsideOtherDevice(); aside && hasLogic(*aside)) {
      options.earlierLogic.push_back(*aside);
    }
    const TuneResult result = tuneWithLog(options, share);
    if (!result.cameToEnd()) return;
    outcome_.wrongIncumbents = result.wrongIncumbents();
    outcome_.unfinished = result.unfinishedSizes();
    const auto finished = Results(storeIn(tuned_.output), Access::Read).finishedRun();
    if (!finished) return;
    takeWinners(*finished, result);
    if (outcome_.sizes.empty()) return;

    outcome_.method = methodOfWinners(tuned_.output);
    const EarlierResults times = earlierTimes(night_, target_, outcome_.device, outcome_.method);
    if (tuned_.device.backend == Backend::Cpu) {
      judgeOnCpu(tuned_, times, outcome_);
    } else {
      judgeOnGpu(tuned_, times.history, outcome_);
    }
    if (peers_.empty() || !outcome_.busy.empty()) return;
    observer_.working(fmt::format("comparing {} on {}", target_, tuned_.device.text()),
                      std::nullopt);
    compareWinners(tuned_, peers_, seed(), outcome_);
  }

  void openDevice() {
    WorkerClient worker(tuned_.device, tuned_.workers);
    tuned_.info = worker.info();
    outcome_.device = modelOf(tuned_.info);
    if (night_.plan.compare) peers_ = usablePeers(worker, night_.plan.peers, outcome_);
  }

  // A shard may resume on other cores or another node, and one folder's winners have one device.
  std::optional<fs::path> setAsideOtherDevice() const {
    const fs::path& output = tuned_.output;
    if (!exists(storeIn(output))) return std::nullopt;
    const auto run = Results(storeIn(output), Access::Read).finishedRun();
    if (!run || modelOf(run->info) == outcome_.device) return std::nullopt;
    const std::vector<fs::path> files(fs::directory_iterator(output), {});
    fs::path aside = output / "interrupted";
    for (int number = 2; !create_directory(aside); ++number) {
      aside.replace_filename(fmt::format("interrupted-{}", number));
    }
    for (const fs::path& file : files) rename(file, aside / file.filename());
    return aside;
  }

  // Each night draws differently, and the same when it resumes.
  uint64_t seed() const { return std::stoul(hashOf(night_.name()).substr(0, 7), nullptr, 16); }

  TuneOptions optionsFor(const std::optional<EarlierResults>& earlier, Seconds share) const {
    TuneOptions options{.config = night_.configOf(target_),
                        .output = tuned_.output,
                        .device = {tuned_.device.text()},
                        .search = night_.plan.search,
                        .seed = seed(),
                        .shard = {shard_, night_.shards()}};
    if (share != kNoLimit) {
      const double part = kShareForTuning - (peers_.empty() ? 0 : kShareForComparing);
      options.budgetSeconds = part * share.count();
    }
    if (earlier && exists(storeIn(earlier->output))) options.earlierRuns = {earlier->output};
    if (earlier && hasLogic(earlier->output)) {
      options.earlierLogic = {earlier->output};
    } else {
      options.earlierLogic.assign(night_.plan.firstLogic.begin(), night_.plan.firstLogic.end());
    }
    return options;
  }

  TuneResult tuneWithLog(const TuneOptions& options, Seconds share) {
    create_directories(tuned_.output);
    std::ofstream log(tuned_.output / "tune.log", std::ios::app);
    const auto print = [&](const std::string& line) {
      log << line << std::endl;  // NOLINT(performance-avoid-endl): the log is read meanwhile
      observer_.working(fmt::format("{} on {}: {}", target_, tuned_.device.text(), line),
                        std::nullopt);
    };
    TuneResult result = tuneInChildProcess(options, 2 * share + kGrace, print);
    if (result.failures.empty()) return result;
    const std::string error =
        escapeControls(fmt::to_string(fmt::join(result.failures, "; ")), "\n\t");
    log << "gemmtune: " << error << '\n';
    // The verdict has one line for a failure, and the log has the rest.
    outcome_.failures.push_back(error.substr(0, error.find('\n')));
    return result;
  }

  // The cases come from the store, which tells apart those that differ only in strides or epilogue.
  // The spreads come from the result.
  void takeWinners(const FinishedRun& run, const TuneResult& result) {
    std::map<std::pair<std::array<int64_t, 4>, std::string>, double> spreads;
    for (const ProblemSummary& problem : result.problems) {
      for (const ResultRow& row : problem.rows) {
        if (!row.finished || !row.won) continue;
        spreads.try_emplace({row.size(), row.solution}, row.time.spread);
        if (row.incumbent && !row.incumbent->kept) ++outcome_.replaced;
      }
    }
    tuned_.timing = run.timing;
    for (const Winner& winner : run.winners) {
      const Shape& shape = winner.subject.shape;
      const std::array size{shape.m, shape.n, shape.batch, shape.k};
      const auto spread = spreads.find({size, winner.name});
      if (spread == spreads.end()) continue;
      const std::string key = hashOf(encode(winner.subject));
      outcome_.sizes.push_back({key, size, winner.name, winner.microseconds, spread->second});
      tuned_.winners[key] = winner;
    }
  }

  const Night& night_;
  std::string target_;
  int shard_;
  TunedShard tuned_;
  Observer& observer_;
  std::vector<std::string> peers_;
  Outcome outcome_;
};

}  // namespace

Seconds secondsSoFar() { return std::chrono::steady_clock::now().time_since_epoch(); }

Seconds TunedShard::timeLeft() const { return end - secondsSoFar(); }

bool TunedShard::isBusy(OtherUse use, Seconds patience, Outcome& outcome) const {
  const auto words = lastingUseOf(info, use, patience);
  if (words) outcome.busy.push_back(fmt::format("{}: {}", device.text(), *words));
  return words.has_value();
}

Implementation TunedShard::implementationAt(const TimedSize& size, WorkerClient& worker) const {
  const Winner& winner = winners.at(size.key);
  return implementationOf(winner.recipe, compileWinners({&winner, 1}, worker));
}

void runShard(const Night& night, int shard, Observer& observer) {
  const std::vector<NightTarget> targets = night.targetsLeft(shard);
  const Seconds budget =
      night.plan.budgetSeconds > 0 ? Seconds(night.plan.budgetSeconds) : kNoLimit;
  const Seconds end = secondsSoFar() + budget;
  for (size_t index = 0; index < targets.size(); ++index) {
    const NightTarget& target = targets[index];
    // What one target leaves goes to the later ones, and one that overruns cannot starve them.
    const Seconds share =
        std::max((end - secondsSoFar()) / static_cast<double>(targets.size() - index),
                 budget / (2.0 * static_cast<double>(targets.size())));
    observer.finished(
        fmt::format("tuning {} on {}", target.name, night.plan.devices.at(shard - 1)));
    const Outcome outcome = target.unreadable.empty()
                                ? TargetRun(night, target.name, shard, observer).run(share)
                                : Outcome{.failures = {target.unreadable}};
    // Slurm and systemd signal every process of a job, and the tuner may hear it before we do.
    if (!outcome.failures.empty()) std::this_thread::sleep_for(kSignalDelay);
    throwIfInterrupted();
    replaceFile(night.outcomeFile(target.name, shard), recordText(outcome));
  }
}

}  // namespace gemmtune
