#include "tune/sweep/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "base/rounding.h"
#include "gemm/encoding.h"
#include "tune/sweep/problem_sweep.h"

namespace gemmtune {
namespace {

// The first search gets this share of a block's budget. The rest is for its finals, whose cost is
// not yet known.
constexpr double kFirstSearchShare = 0.45;
// This sets a least reserve for the last finals. A resumed run reads its first finals from the
// store, and so cannot learn what they cost.
constexpr double kLeastReserveShare = 0.2;
constexpr double kReserveSecondsPerSize = 3;

using Sweeps = std::vector<std::unique_ptr<ProblemSweep>>;

struct ProblemBlock {
  ProblemSweep* problem;
  size_t block;
};

// Explores the blocks in order, `atOnce` of them in alternating rounds, and gives each to `finish`.
// They share `seconds()` evenly. It returns those that have something left to try.
std::vector<ProblemBlock> explore(const std::vector<ProblemBlock>& parts, size_t atOnce,
                                  size_t passes, const std::function<double()>& seconds,
                                  const std::function<void(const ProblemBlock&)>& finish) {
  std::list<std::pair<ProblemBlock, ProblemSweep::Exploration>> active;
  size_t begun = 0;
  const auto beginMore = [&] {
    for (; active.size() < atOnce && begun < parts.size(); ++begun) {
      GuidedSearch::Stop stop = [] { return false; };
      if (seconds) {
        const size_t unfinished = parts.size() - begun + active.size();
        stop = [end = momentIn(seconds() / ceilDiv(unfinished, atOnce))] {
          return secondsUntil(end) <= 0;
        };
      }
      const ProblemBlock& part = parts[begun];
      active.emplace_back(part, part.problem->beginExploring(part.block, passes, stop));
    }
  };

  std::vector<ProblemBlock> open;
  for (beginMore(); !active.empty(); beginMore()) {
    const ProblemBlock part = active.front().first;
    if (part.problem->advance(active.front().second)) {
      active.splice(active.end(), active, active.begin());
      continue;
    }
    if (active.front().second.isAnyLeft()) open.push_back(part);
    active.pop_front();
    if (finish) finish(part);
  }
  return open;
}

void settle(const ProblemBlock& part) { part.problem->settle(part.block); }

// Every size gets a winner early, so that there is logic whenever the budget ends. What time is
// left goes to further passes, and to the finals that these change.
void sweepWithin(Moment deadline, std::vector<ProblemBlock> parts, size_t atOnce, size_t sizes) {
  std::ranges::stable_sort(
      parts, {}, [](const ProblemBlock& part) { return part.problem->turnOf(part.block); });
  const double budget = secondsUntil(deadline);
  double finals = 0;
  explore(
      parts, atOnce, 1, [&] { return kFirstSearchShare * secondsUntil(deadline); },
      [&](const ProblemBlock& part) {
        finals += secondsUntil(deadline);
        settle(part);
        finals -= secondsUntil(deadline);
      });

  const double reserve =
      std::max(1.2 * finals, std::min(kLeastReserveShare * budget, kReserveSecondsPerSize * sizes));
  const auto spare = [&] { return secondsUntil(deadline) - reserve; };
  std::vector<ProblemBlock> open = parts;
  for (size_t passes = 1; !open.empty() && spare() > 0; ++passes)
    open = explore(open, atOnce, passes, spare, {});
  std::ranges::for_each(parts, settle);
}

void sweepAll(const Sweeps& sweeps, SweepContext& run) {
  std::set<std::string> sources;
  for (const auto& problem : sweeps) sources.merge(problem->sourcesNeededAtOnce());
  // What is certain to be measured is compiled before any timing starts, since on a CPU the two
  // would share the cores.
  run.sources.compile(std::move(sources));

  std::vector<ProblemBlock> parts;
  double work = 0;
  for (const auto& problem : sweeps) {
    problem->begin();
    work += problem->work();
    run.sizesInAll += problem->sizes();
    for (size_t block = 0; block < problem->blocks(); ++block) {
      parts.push_back({problem.get(), block});
    }
  }
  run.timeLeft = TimeLeft(work);

  // A GPU times one block's candidates while the host compiles another's.
  const size_t atOnce = run.worker.device().backend == Backend::Cpu ? 1 : 2;
  if (run.options.deadline) {
    sweepWithin(*run.options.deadline, parts, atOnce, run.sizesInAll);
  } else {
    explore(parts, atOnce, 1, {}, settle);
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
    // Opening the cache throws if the compiler is missing, which must happen before results are
    // discarded.
    worker.cache();
    if (options.fresh) results.discard(run.setting);
    for (const auto& store : options.earlierStores) results.learnFrom(store, run.setting);
    sweepAll(sweeps, run);
  } catch (const OutOfTime&) {
    observer.finished("the budget has ended");
  }
  // The deadline is reset only afterwards, so that it still stops the compilers.
  run.sources.expectNoMore();
  deadline.reset();

  std::vector<ProblemResult> problems;
  problems.reserve(sweeps.size());
  for (const auto& problem : sweeps) problems.push_back(problem->result());
  return problems;
}

bool hasWinner(const ProblemResult& result) {
  return std::ranges::any_of(
      result.sizes, [](const SizeResult& size) { return size.raceResult.winner.has_value(); });
}

bool failedACheck(const Failure& failure) {
  return failure.measurement.status != Status::NotCompiled;
}

}  // namespace gemmtune
