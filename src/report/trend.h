// How a series' speed changed from run to run.
#pragma once

#include "report/figures.h"
#include "report/runs.h"

namespace gemmtune {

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
