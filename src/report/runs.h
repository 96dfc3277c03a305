// Finding the runs below some folders, and which of them follow one another.
#pragma once

#include "store/run_record.h"

namespace gemmtune {

// One tuning, with all its shards.
struct TuningRun {
  std::filesystem::path folder;
  std::vector<std::filesystem::path> stores;
  RunRecord record;

  // Returns the name of the run's night, or else of its folder.
  std::string label() const;
};

// The same work on the same device, the oldest first. Only the last is read in every detail.
struct RunSeries {
  std::vector<TuningRun> runs;

  const RunRecord& latest() const { return runs.back().record; }
  std::string title() const { return runs.back().folder.filename(); }
};

struct FoundRuns {
  std::vector<RunSeries> series;
  std::vector<std::string> leftOut;  // what could not be used, and why
};

// Throws InputError if one of `outs` is not there, or if none has a finished run.
FoundRuns findRuns(const std::vector<std::filesystem::path>& outs);

}  // namespace gemmtune
