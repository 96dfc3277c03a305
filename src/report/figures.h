// The numbers that sum up a run, and how they changed from run to run.
#pragma once

#include "gemm/statistics.h"
#include "report/roofline.h"
#include "report/runs.h"
#include "store/run_record.h"

namespace gemmtune {

// A run's sizes of one problem type. It points into the run.
struct ProblemView {
  ProblemType type;
  std::vector<const SizeRecord*> sizes;
  std::optional<Roofline> roofline;
  uint64_t candidates = 0;  // 0 if that is not known
};

std::vector<ProblemView> problemsOf(const RunRecord& run);

// The time that is shown beside the peer's is the one that was taken beside it.
const Measurement& shownTime(const SizeRecord& size);
double speedOf(const SizeRecord& size, const Measurement& time);  // in GFLOP/s
double ratioOf(const PeerTimes& times);

GeometricMean ratioToPeer(const RunRecord& run);
// Returns whether any size of that ratio has other arithmetic than its peer.
bool arithmeticDiffers(const RunRecord& run);

struct SizeChange {
  const SizeRecord* before = nullptr;
  const SizeRecord* after = nullptr;

  double speedup() const { return before->time.median() / after->time.median(); }
};

// A run, against the last times that its sizes had before. It points into its series.
struct TrendStep {
  const TuningRun* run = nullptr;
  GeometricMean speedup;
  double sinceFirst = 1;  // the product of the speedups so far
  size_t newWinners = 0;
  std::vector<SizeChange> clearChanges;  // the worst first
};

std::vector<TrendStep> trendOf(const RunSeries& series);

}  // namespace gemmtune
