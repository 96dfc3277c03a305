// The screening times of a guided search, corrected for drift in the device's speed.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "gemm/solution.h"
#include "tune/search/race.h"

namespace gemmtune {

// One size of a guided search. Tasks share a model, as in multi-task Bayesian optimisation.
struct SearchTask {
  Case subject;
  CandidateIds candidates;
  CandidateIds first;  // tried before any other
};

struct Pick {
  size_t task, candidate;

  auto operator<=>(const Pick&) const = default;
};

class ScreeningLog {
 public:
  ScreeningLog(Measurer& measurer, const std::vector<Solution>& candidates, size_t tasks,
               Failures& failures);

  // Loads the times that the measurer already has. Call it once, before any other use of the task.
  void open(size_t task, const SearchTask& made);
  const Case& subjectOf(size_t task) const { return subjects_.at(task); }

  // Starts to compile the picks together.
  void prepare(const std::vector<Pick>& picks);
  // Times the picks in order, until `stop` returns true.
  void screen(const std::vector<Pick>& picks, const std::function<bool()>& stop);

  // screen() calls this now and then, and a search calls it at its end.
  void checkDrift();

  const ScreeningTimes& of(size_t task) const { return screenings_[task]; }
  bool isOpen(const Pick& pick) const;
  // Returns the candidates that have a time and have not failed, the fastest first.
  CandidateIds ranking(size_t task) const;
  // Returns the pick's time over the task's best, or NaN if it has none.
  double lossOf(const Pick& pick) const;

  // These three leave out what only earlier runs tried.
  size_t screens(size_t task) const { return screens_[task]; }
  size_t screensInAll() const { return screensInAll_; }
  size_t kernelsUsed() const { return ownKernels_; }
  size_t kernelCount() const { return compiled_.size(); }
  size_t kernelOf(size_t candidate) const { return kernels_[candidate]; }
  bool isCompiled(size_t candidate) const { return compiled_[kernelOf(candidate)]; }

 private:
  void enter(const Pick& pick, const ScreeningTime& screened);
  void findBest(size_t task);

  Measurer& measurer_;
  Failures& failures_;
  std::map<size_t, Case> subjects_;
  std::vector<ScreeningTimes> screenings_;
  std::vector<double> best_;
  std::vector<size_t> screens_, kernels_;
  std::vector<bool> compiled_;
  size_t screensInAll_ = 0;
  size_t ownKernels_ = 0;
  std::optional<Pick> driftReference_;
  double driftReferenceTime_ = 0;
  std::vector<Pick> sinceDriftCheck_;
};

}  // namespace gemmtune
