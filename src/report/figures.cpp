#include "report/figures.h"

#include <utility>

#include "gemm/speed.h"

namespace gemmtune {

std::vector<ProblemView> problemsOf(const RunRecord& run) {
  std::vector<ProblemView> problems;
  for (const SizeRecord& size : run.sizes) {
    const ProblemType& type = size.subject.type;
    auto problem = std::ranges::find(problems, type, &ProblemView::type);
    if (problem == problems.end()) {
      const auto space = std::ranges::find(run.spaces, type, &SpaceSummary::type);
      problem = problems.insert(problem, {type,
                                          {},
                                          rooflineOf(run.device, run.peaks, type),
                                          space != run.spaces.end() ? space->candidates : 0});
    }
    problem->sizes.push_back(&size);
    if (auto& roofline = problem->roofline) {
      roofline->raiseTo(size.subject, shownTime(size).median());
      if (size.comparison) roofline->raiseTo(size.subject, size.comparison->theirs.median());
    }
  }
  return problems;
}

const Measurement& shownTime(const SizeRecord& size) {
  return size.comparison ? size.comparison->ours : size.time;
}

double speedOf(const SizeRecord& size, const Measurement& time) {
  const double microseconds = time.median();
  return microseconds > 0 ? gflopsOf(size.subject.type, size.subject.shape, microseconds) : 0;
}

double ratioOf(const PeerTimes& times) { return times.theirs.median() / times.ours.median(); }

bool arithmeticDiffers(const RunRecord& run) {
  return std::ranges::any_of(run.sizes, [](const SizeRecord& size) {
    return size.comparison && differsFromPeers(size.subject.type);
  });
}

GeometricMean ratioToPeer(const RunRecord& run) {
  GeometricMean ratio;
  for (const SizeRecord& size : run.sizes) {
    if (size.comparison) ratio.add(ratioOf(*size.comparison));
  }
  return ratio;
}

std::vector<TrendStep> trendOf(const RunSeries& series) {
  std::vector<TrendStep> steps;
  // Times are compared only within one case and method, since those fix beta and the demands on
  // timing.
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
