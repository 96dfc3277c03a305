#include "tune/tune.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "tune/output/kept_results.h"
#include "tune/output/output_folder.h"
#include "tune/output/publish.h"
#include "tune/output/winners.h"
#include "tune/plan/incumbents.h"
#include "tune/shards.h"

namespace gemmtune {
namespace {

// Of a budget, for writing the files.
constexpr double kClosingShare = 0.04;
constexpr double kMostClosingSeconds = 20;
// Earlier results are read and written again at the end, in about this many times a first reading.
constexpr int kWritingsPerReading = 4;

// Of the config's own. Those of earlier logic must not hide that.
bool everyCandidateFailed(const ProblemResult& problem) {
  if (std::ranges::all_of(problem.plan->groups, &GroupPlan::leftToGeneral)) return false;
  const size_t own = problem.plan->general() - problem.plan->inherited;
  const auto failed = std::distance(problem.failures.begin(), problem.failures.lower_bound(own));
  return !problem.sizes.empty() && static_cast<size_t>(failed) == own;
}

std::optional<std::string> describeUnreached(const std::vector<ProblemResult>& problems,
                                             bool fresh) {
  size_t sizes = 0;
  size_t unfinished = 0;
  size_t kept = 0;
  for (const ProblemResult& problem : problems) {
    sizes += problem.sizes.size();
    for (const SizeResult& size : problem.sizes) {
      if (!size.finished) ++(problem.kept.contains(size.subject.shape) ? kept : unfinished);
    }
  }
  const std::string keeping = fmt::format("{} size(s) keep the winners of an earlier run", kept);
  if (unfinished == 0 && kept == 0) return std::nullopt;
  if (unfinished == 0) return "the budget ended early, and " + keeping;
  return fmt::format(
      "the budget ended with {} of {} size(s) unfinished{}; the same command goes on with them{}",
      unfinished, sizes, kept > 0 ? ", and " + keeping : "", fresh ? ", without --fresh" : "");
}

// Says why the run counts as failed, though it came to its end.
void addShortfalls(const Plan& plan, const Settings& settings,
                   const std::vector<ProblemResult>& problems, bool fresh, TuneResult& result) {
  std::vector<std::string>& shortfalls = result.failures;
  bool isAnyFinished = false;
  size_t wrong = 0;
  size_t skipped = 0;
  for (const ProblemResult& problem : problems) {
    isAnyFinished = isAnyFinished || std::ranges::any_of(problem.sizes, &SizeResult::finished);
    wrong += std::ranges::count_if(problem.failures,
                                   [](const auto& entry) { return failedACheck(entry.second); });
    skipped += std::ranges::count_if(problem.sizes,
                                     [](const SizeResult& size) { return !size.skipped.empty(); });
    if (everyCandidateFailed(problem)) {
      shortfalls.push_back(fmt::format("every candidate of {} {}", problem.plan->label,
                                       problem.plan->general() == problem.plan->inherited
                                           ? "is rejected"
                                           : "failed or did not compile"));
    }
  }
  if (const auto text = describeUnreached(problems, fresh)) {
    (isAnyFinished ? result.notices : shortfalls).push_back(*text);
  }
  if (wrong > 0 && settings.exitOnFails > 0) {
    shortfalls.push_back(fmt::format("{} candidate(s) failed, and none of them won", wrong));
  }
  if (skipped > 0) shortfalls.push_back(fmt::format("{} size(s) were skipped", skipped));
  if (!plan.refusals.empty()) {
    shortfalls.push_back(fmt::format("{} group(s) are not supported", plan.refusals.size()));
  }
}

SweepOptions sweepOptionsOf(const TuneOptions& options, Observer& observer) {
  SweepOptions sweeping{.fresh = options.fresh,
                        .search = options.search == "auto"     ? SearchMode::Auto
                                  : options.search == "guided" ? SearchMode::Guided
                                                               : SearchMode::Exhaustive,
                        .seed = options.seed};
  if (const auto budget = options.budgetSeconds) {
    sweeping.deadline = momentIn(*budget - std::min(kClosingShare * *budget, kMostClosingSeconds));
  }
  for (const std::filesystem::path& out : options.earlierRuns) {
    std::error_code absent;
    if (!is_directory(out, absent)) throw InputError("--after: {} is not a folder", out.string());
    if (equivalent(out, options.output, absent)) continue;
    if (exists(out / "results.db")) {
      sweeping.earlierStores.push_back(out / "results.db");
    } else {
      observer.notice(fmt::format("{} has no results.db to learn from", out.string()));
    }
  }
  return sweeping;
}

void announce(const Plan& plan, const Config& config, const DeviceInfo& device,
              Observer& observer) {
  const auto hasSizes = [](const ProblemPlan& problem) {
    return std::ranges::any_of(problem.groups,
                               [](const GroupPlan& group) { return !group.group->sizes.empty(); });
  };
  if (std::ranges::none_of(plan.problems, hasSizes)) observer.notice("this shard has no sizes");
  noteWhatIsIgnored(config, device.target, observer);
  observer.notices(plan.refusals);
  observer.notices(plan.notices);
  if (const auto notice = footerNotice(config, device)) observer.notice(*notice);
}

// How long the reading takes tells how much of the budget to keep for writing them again.
void readEarlierWinners(Plan& plan, Results& results, const DeviceInfo& device,
                        std::optional<Moment>& deadline) {
  const Moment beforeReading = Moment::clock::now();
  if (const auto run = results.finishedRun()) addEarlierWinners(plan, *run, device);
  if (!deadline) return;
  const Moment now = Moment::clock::now();
  const auto left = std::max(*deadline, now) - now;
  *deadline -= std::min(kWritingsPerReading * (now - beforeReading), left / 2);
}

TuneResult resultOf(const std::vector<ProblemResult>& problems, const Published& published,
                    const Config& config, const WorkerClient& worker) {
  TuneResult result{.devices = {describe(worker.device(), worker.info())},
                    .deviceName = worker.info().name,
                    .libraryFile = published.library,
                    .reportFile = published.report,
                    .notices = published.notices};
  for (size_t index = 0; index < problems.size(); ++index) {
    if (problems[index].sizes.empty()) continue;
    result.problems.push_back(summaryOf(problems[index], config.settings.timing));
    result.problems.back().logicFile = published.logic[index];
  }
  if (!config.logic && config.settings.timed) {
    result.notices.emplace_back("the config has no LibraryLogic section, so no logic was written");
  }
  return result;
}

TuneResult tuneOnOneDevice(const TuneOptions& options, Observer& observer) {
  SweepOptions sweeping = sweepOptionsOf(options, observer);
  Config config = readConfig(options.config, options.reading);
  observer.notices(config.notices);
  const std::vector<LogicFile> earlier = readEarlierLogic(options.earlierLogic);
  WorkerOptions workers = workerOptions();
  workers.patience = Seconds(options.patienceSeconds);
  WorkerClient worker = openWorker(options.device, config.settings.device, observer, workers);
  const DeviceInfo& device = worker.info();

  Plan plan = planTuning(config, device, options.builtinLevel, options.shard);
  if (plan.problems.empty() && !plan.refusals.empty()) {
    throw Error("{}", fmt::join(plan.refusals, "\n"));
  }
  addIncumbents(plan, earlier, device);
  announce(plan, config, device, observer);

  makeOutputFolder(options.output);
  OutputFiles(options.output).requireRoomFor(plan, config, device);
  Results results(options.output / "results.db");
  const Descriptor lock = [&] {
    const Deadline deadline(sweeping.deadline);
    return waitForDevice(worker, observer);
  }();
  sweeping.needsGeneralKernels = config.libraryClient;
  sweeping.probes = config.logic.has_value();
  sweeping.isShard = options.shard.count > 1;
  if (sweeping.isShard && config.settings.timed) {
    requireRoomForShard(plan, options.output, config, device, results);
  }
  readEarlierWinners(plan, results, device, sweeping.deadline);

  auto problems = sweep(plan, config.settings, sweeping, worker, results, observer);
  const Published published = publish(problems, options.output, config, worker, results, observer);
  TuneResult result = resultOf(problems, published, config, worker);
  addShortfalls(plan, config.settings, problems, options.fresh, result);
  std::ranges::copy(published.shortfalls, std::back_inserter(result.failures));
  return result;
}

}  // namespace

TuneResult tune(const TuneOptions& options, Observer& observer) {
  const bool hasShards = options.device.isList();
  try {
    return (hasShards ? tuneOnDevices : tuneOnOneDevice)(options, observer);
  } catch (const Interrupted&) {
    observer.notice(fmt::format(
        "stopped. What was measured is kept in {}; to resume, run the same command again{}",
        (hasShards ? options.output : options.output / "results.db").string(),
        options.fresh ? ", without --fresh or FRESH=1" : ""));
    throw;
  }
}

}  // namespace gemmtune
