#include "report/figures.h"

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

}  // namespace gemmtune
