// The guided search, which is Bayesian optimisation. A trial is a candidate at a size, and a task
// is one size. Round by round, the search screens the trials with the greatest expected
// improvement.
#pragma once

#include <random>

#include "tune/search/allowance.h"
#include "tune/search/screening_log.h"
#include "tune/search/surrogate.h"

namespace gemmtune {

struct GuidedSearchOptions {
  uint64_t seed = 0;
  size_t kernelsAtOnce = 16;  // the most new kernels that one round compiles
  size_t shortlist = 0;       // its length if the candidates are proposals, or else 0
};

// The sizes of a search. A task is made when the search reaches its size, and dropped when the
// search moves on, since keeping them all would take memory for sizes times candidates.
struct SearchTasks {
  std::vector<Shape> shapes;
  std::vector<double> calls;
  std::function<SearchTask(size_t)> make;
};

// Its next step depends only on what has been screened, so it resumes from the measurer's stored
// times. A task's candidates must be in ascending order.
class GuidedSearch {
 public:
  using Stop = std::function<bool()>;

  GuidedSearch(Measurer& measurer, const std::vector<Solution>& candidates,
               const DeviceInfo& device, SearchTasks tasks, Failures& failures,
               GuidedSearchOptions options);
  GuidedSearch(const GuidedSearch&) = delete;
  GuidedSearch& operator=(const GuidedSearch&) = delete;

  const std::vector<SizeBlock>& blocks() const { return blocks_; }
  const ScreeningLog& screeningLog() const { return log_; }

  // The search of one block of sizes. It lasts until the allowance of `passes` passes is spent, or
  // `stop` returns true, but each task gets at least one time.
  struct Exploration {
    SizeBlock block;
    size_t passes;
    Stop stop;
    std::vector<Pick> round;  // the next round, whose kernels are compiling
    bool isOpening = true;
    std::optional<Surrogate> surrogate;
    bool isAnyLeft = true;  // whether untried trials remain at its end
  };

  Exploration begin(const SizeBlock& block, size_t passes, Stop stop);
  // Screens one round, and starts to compile the next, so that another block can be screened
  // meanwhile. Returns false once the exploration has ended.
  bool advance(Exploration& exploration);

  // Returns the finalists, the fastest first. It screens more if all so far have failed.
  CandidateIds shortlist(size_t task);

 private:
  Cost leastCostOf(const SearchTask& task) const;
  void estimateWeights();
  double relativeWeightOf(size_t task, const Cost& least) const;
  void reach(const SizeBlock& block);
  bool isAnyOpen(const SizeBlock& block) const;
  const CandidateIds& candidatesOf(size_t task) const { return atHand_.at(task).candidates; }
  Trial trialAt(size_t task, size_t candidate) const;
  size_t screensFor(const SearchTask& task) const;
  size_t screensLeft(const SizeBlock& block, size_t passes) const;
  std::vector<size_t> neighboursOf(const SizeBlock& block) const;
  std::vector<Pick> openingPicks(const SizeBlock& block);
  std::vector<Pick> observationsFor(const SizeBlock& block);
  void update(Surrogate& surrogate) const;
  Surrogate surrogateFor(const SizeBlock& block, const Stop& stop);
  size_t kernelsForRound(size_t passes) const;
  size_t kernelsForShortlists(const SizeBlock& block, double allowance, size_t passes) const;
  std::vector<Pick> nextRound(Surrogate& surrogate, const SizeBlock& block, size_t passes);

  const std::vector<Solution>& candidates_;
  DeviceInfo device_;
  SearchTasks tasks_;
  std::map<size_t, SearchTask> atHand_;
  GuidedSearchOptions options_;
  std::mt19937_64 random_;
  ScreeningLog log_;
  Covariance covariance_;
  std::map<size_t, Cost> least_;  // each reached task's best predicted cost
  double meanWeight_ = 1;
  double allowanceInAll_ = 1;
  std::vector<double> weights_, allowances_;  // by task; an allowance is screens per pass
  std::vector<SizeBlock> blocks_;
  std::map<size_t, size_t> kernelsOfBlock_;  // new kernels, by the block's first task
};

// Races a task's finalists and the incumbent. There is no winner only if all candidates fail.
RaceResult raceFinalists(Measurer& measurer, GuidedSearch& search, size_t task, Race race,
                         Failures& failures);

}  // namespace gemmtune
