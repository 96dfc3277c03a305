// The result of a tuning, as plain data that can pass from one process to another.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tune/sweep/sweep.h"

namespace gemmtune {

struct Duration {
  double microseconds = 0;
  double spread = 0;
};

// The solution that earlier logic had for a size.
struct IncumbentRow {
  std::string solution;
  bool kept = false;
  std::optional<Duration> time;
  std::optional<Duration> earlierTime;  // only if it was taken by the same method
};

struct ResultRow {
  Case subject;
  std::string device;   // only if there were several
  size_t checked = 0;   // how many candidates were checked
  std::string skipped;  // the reason, or empty
  bool finished = false;
  bool kept = false;  // an earlier run's winner stays in the output folder
  bool won = false;
  // These describe the winner, or else the earlier run's row that was kept, which has no spread.
  std::string solution;
  Duration time;
  double gflops = 0;
  std::optional<IncumbentRow> incumbent;

  std::array<int64_t, 4> size() const {
    return {subject.shape.m, subject.shape.n, subject.shape.batch, subject.shape.k};
  }
};

struct ProblemSummary {
  std::string label, operation;
  bool guided = false;
  size_t trials = 0, screened = 0;
  size_t failedCandidates = 0;
  std::set<std::string> wrongIncumbents;  // fingerprints, since a name depends on the space
  std::vector<ResultRow> rows;
  std::optional<std::string> logicFile;
};

struct TuneResult {
  std::vector<std::string> devices;  // from describe(); empty if the run was cut short
  std::string deviceName;
  std::vector<ProblemSummary> problems;  // those that have sizes
  std::optional<std::string> libraryFile, reportFile;
  std::vector<std::string> notices;
  std::vector<std::string> failures;  // why the run counts as failed
  bool isBadInput = false;            // a failure is due to the user's input

  bool cameToEnd() const { return !devices.empty(); }
  std::vector<std::string> wrongIncumbents() const;
  int unfinishedSizes() const;
  // Returns a notice if a winner's samples are so far apart that the choice may be arbitrary.
  std::optional<std::string> noiseNotice() const;
};

ProblemSummary summaryOf(const ProblemResult& result, const TimingDemands& timing);

// Adds a shard's devices and rows, which then name `device`.
void addShard(TuneResult& whole, const TuneResult& shard, const std::string& device);

}  // namespace gemmtune
