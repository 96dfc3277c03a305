#include "report/trend.h"

#include <utility>

namespace gemmtune {

std::vector<TrendStep> trendOf(const RunSeries& series) {
  std::vector<TrendStep> steps;
  // A case has its beta, and a method its demands on timing.
  std::map<std::pair<std::string_view, std::string_view>, const SizeRecord*> lastSeen;
  for (const TuningRun& run : series.runs) {
    TrendStep step{&run};
    for (const SizeRecord& size : run.record.sizes) {
      const SizeChange change{std::exchange(lastSeen[{size.caseHash, size.method}], &size), &size};
      if (change.before == nullptr) continue;
      step.speedup.add(change.speedup());
      if (change.before->recipeHash != size.recipeHash) ++step.newWinners;
      // A CPU's load moves the times of one binary further than its spreads show.
      const bool isCpu = run.record.device.target.backend == Backend::Cpu;
      if (isCpu && change.before->kernelsKey == size.kernelsKey) continue;
      const double margin =
          marginOf(change.before->time.spread(), size.time.spread(), kLeastClearChange);
      if (std::abs(change.speedup() - 1) > margin) step.clearChanges.push_back(change);
    }
    std::ranges::sort(step.clearChanges, {}, &SizeChange::speedup);
    step.sinceFirst = (steps.empty() ? 1 : steps.back().sinceFirst) * step.speedup.value();
    steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace gemmtune
