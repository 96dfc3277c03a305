#include "tune/sweep/sweep.h"

#include <fmt/core.h>

#include <algorithm>

#include "gemm/encoding.h"
#include "tune/sweep/problem_sweep.h"

namespace gemmtune {
namespace {

// Of a block's share of the budget. The rest is for its finals, whose cost is not yet known.
constexpr double kFirstSearchShare = 0.45;
// A resumed run recalls its first finals, and so cannot learn what they cost.
constexpr double kLeastReserveShare = 0.2;
constexpr double kReserveSecondsPerSize = 3;

using Sweeps = std::vector<std::unique_ptr<ProblemSweep>>;

struct Stint {
  ProblemSweep* problem;
  size_t block;
};

GuidedSearch::Stop stopAfter(double seconds) {
  return [end = momentIn(seconds)] { return secondsUntil(end) <= 0; };
}

// Every size gets a winner early, so that there is logic whenever the budget ends. What time is
// left goes to further passes, and to the finals that these change.
void sweepWithin(Moment deadline, std::vector<Stint> stints, size_t sizes) {
  std::ranges::stable_sort(stints, {},
                           [](const Stint& stint) { return stint.problem->turnOf(stint.block); });
  const double budget = secondsUntil(deadline);
  double finals = 0;
  size_t left = stints.size();
  for (const auto& [problem, block] : stints) {
    problem->explore(block, 1, stopAfter(kFirstSearchShare * secondsUntil(deadline) / left--));
    finals += secondsUntil(deadline);
    problem->settle(block);
    finals -= secondsUntil(deadline);
  }

  const double reserve =
      std::max(1.2 * finals, std::min(kLeastReserveShare * budget, kReserveSecondsPerSize * sizes));
  const auto spare = [&] { return secondsUntil(deadline) - reserve; };
  std::vector<Stint> open = stints;
  for (size_t passes = 1; !open.empty() && spare() > 0; ++passes) {
    left = open.size();
    std::erase_if(open, [&](const Stint& stint) {
      return !stint.problem->explore(stint.block, passes, stopAfter(spare() / left--));
    });
  }
  for (const auto& [problem, block] : stints) problem->settle(block);
}

void sweepAll(const Sweeps& sweeps, SweepContext& run) {
  std::set<std::string> sources;
  for (const auto& problem : sweeps) sources.merge(problem->sourcesNeededAtOnce());
  // Compiling never overlaps timing: on a CPU the two would share the cores.
  run.sources.compile(std::move(sources));

  std::vector<Stint> stints;
  double work = 0;
  for (const auto& problem : sweeps) {
    problem->begin();
    work += problem->work();
    run.sizesInAll += problem->sizes();
    for (size_t block = 0; block < problem->blocks(); ++block) {
      stints.push_back({problem.get(), block});
    }
  }
  run.timeLeft = TimeLeft(work);

  if (run.options.deadline) {
    sweepWithin(*run.options.deadline, stints, run.sizesInAll);
  } else {
    for (const auto& [problem, block] : stints) {
      problem->explore(block, 1, [] { return false; });
      problem->settle(block);
    }
  }
  for (const auto& problem : sweeps) problem->replaceFailedWinners();
  if (!run.options.probes) return;
  for (const auto& problem : sweeps) problem->coverLadders();
  for (const auto& problem : sweeps) problem->probe();
}

}  // namespace

std::vector<ProblemResult> sweep(const Plan& plan, const Settings& settings,
                                 const SweepOptions& options, WorkerClient& worker,
                                 Results& results, Observer& observer) {
  const std::string method = fmt::format("{} {}", kMethodVersion, encode(settings.timing));
  SweepContext run{settings, options,  worker,
                   results,  observer, results.addSetting(worker.info(), method)};
  Sweeps sweeps;
  for (const ProblemPlan& problem : plan.problems) {
    sweeps.push_back(std::make_unique<ProblemSweep>(problem, run));
    if (sweeps.back()->sizes() > 0) observer.finished(sweeps.back()->describeSearch());
  }
  std::optional<Deadline> deadline(std::in_place, options.deadline);
  try {
    // A missing compiler must show before anything is discarded.
    worker.cache();
    if (options.fresh) results.discard(run.setting);
    for (const auto& store : options.earlierStores) results.learnFrom(store, run.setting);
    sweepAll(sweeps, run);
  } catch (const OutOfTime&) {
    observer.finished("the budget has ended");
  }
  // The deadline must still hold, so that it stops the compilers.
  run.sources.expectNoMore();
  deadline.reset();

  std::vector<ProblemResult> problems;
  problems.reserve(sweeps.size());
  for (const auto& problem : sweeps) problems.push_back(problem->result());
  return problems;
}

bool hasWinner(const ProblemResult& result) {
  return std::ranges::any_of(
      result.sizes, [](const SizeResult& size) { return size.standings.winner.has_value(); });
}

bool failedACheck(const Failure& failure) {
  return failure.measurement.status != Status::NotCompiled;
}

}  // namespace gemmtune
