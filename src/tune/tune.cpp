#include "tune/tune.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "tune/output/destination.h"
#include "tune/output/winners.h"
#include "tune/plan/incumbents.h"
#include "tune/tuner_process.h"

namespace gemmtune {
namespace {

// Only the config's own candidates count, so that an incumbent from earlier logic cannot hide a
// space in which nothing works.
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

// Adds the reasons why a run that came to its end still counts as failed.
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

SweepOptions sweepOptionsOf(const TuneOptions& options, const Destination& destination,
                            Observer& observer) {
  SweepOptions sweeping{.fresh = options.fresh,
                        .search = options.search == "auto"     ? SearchMode::Auto
                                  : options.search == "guided" ? SearchMode::Guided
                                                               : SearchMode::Exhaustive,
                        .seed = options.seed,
                        .isShard = options.shard.count > 1};
  if (const auto budget = options.budgetSeconds) {
    sweeping.deadline = momentIn(*budget - destination.closingSeconds(*budget));
  }
  for (const std::filesystem::path& out : options.earlierRuns) {
    std::error_code absent;
    if (!is_directory(out, absent)) throw InputError("--after: {} is not a folder", out.string());
    if (equivalent(out, options.output, absent)) continue;
    if (exists(storeIn(out))) {
      sweeping.earlierStores.push_back(storeIn(out));
    } else {
      observer.notice(fmt::format("{} has no results.db to learn from", out.string()));
    }
  }
  return sweeping;
}

void announce(const Plan& plan, const Config& config, const DeviceInfo& device,
              Observer& observer) {
  if (plan.problems.empty() && !plan.refusals.empty()) {
    throw Error("{}", fmt::join(plan.refusals, "\n"));
  }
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

WorkerClient workerFor(const TuneOptions& options, const Config& config, Observer& observer) {
  WorkerOptions workers = workerOptions();
  workers.patience = Seconds(options.patienceSeconds);
  return openWorker(options.device, config.settings.device, observer, workers);
}

void keepAdmitted(Plan& plan, const std::function<bool(const Solution&)>& admits) {
  for (ProblemPlan& problem : plan.problems) {
    for (GroupPlan& group : problem.groups) {
      std::erase_if(group.candidates, [&](size_t id) { return !admits(problem.candidates[id]); });
    }
  }
}

TuneResult tuneOnOneDevice(const TuneOptions& options, const TuneHooks& hooks, Observer& observer) {
  FolderDestination folder(options.output);
  Destination& destination = hooks.destination != nullptr ? *hooks.destination : folder;
  SweepOptions sweeping = sweepOptionsOf(options, destination, observer);
  sweeping.sizeOrder = hooks.sizeOrder;
  Config config = hooks.config ? *hooks.config : readConfig(options.config, options.reading);
  if (!hooks.config) observer.notices(config.notices);
  const std::vector<LogicFile> earlier = readLogicFiles(options.earlierLogic);
  std::optional<WorkerClient> own;
  WorkerClient& worker =
      hooks.worker != nullptr ? *hooks.worker : own.emplace(workerFor(options, config, observer));
  const DeviceInfo& device = worker.info();

  Plan plan = planTuning(config, device, options.builtinLevel, options.shard);
  addIncumbents(plan, earlier, device);
  if (hooks.admits) keepAdmitted(plan, hooks.admits);
  if (!hooks.config) announce(plan, config, device, observer);

  Results& results = destination.open(plan, config, device);
  Descriptor lock;
  if (own) {
    const Deadline deadline(sweeping.deadline);
    lock = waitForDevice(worker, observer);
  }
  destination.prepare(plan, config, device, sweeping);
  auto problems = sweep(plan, config.settings, sweeping, worker, results, observer);
  const Published published = destination.publish(problems, config, worker, observer);
  TuneResult result = resultOf(problems, published, config, worker);
  addShortfalls(plan, config.settings, problems, options.fresh, result);
  std::ranges::copy(published.shortfalls, std::back_inserter(result.failures));
  return result;
}

}  // namespace

TuneResult tune(const TuneOptions& options, Observer& observer, const TuneHooks& hooks) {
  const bool hasShards = options.device.isList();
  if (hasShards && (hooks.config || hooks.worker != nullptr || hooks.destination != nullptr ||
                    hooks.admits || hooks.sizeOrder)) {
    throw Error("a tuning on several devices runs in other processes, which cannot call hooks");
  }
  try {
    return hasShards ? tuneOnDevices(options, observer) : tuneOnOneDevice(options, hooks, observer);
  } catch (const Interrupted&) {
    if (hooks.destination != nullptr) throw;
    observer.notice(fmt::format(
        "stopped. What was measured is kept in {}; to resume, run the same command again{}",
        (hasShards ? options.output : storeIn(options.output)).string(),
        options.fresh ? ", without --fresh or FRESH=1" : ""));
    throw;
  }
}

}  // namespace gemmtune
