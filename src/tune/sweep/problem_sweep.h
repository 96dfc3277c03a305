// The steps of tuning one problem type. sweep() puts them in order.
#pragma once

#include <set>

#include "tune/search/guided_search.h"
#include "tune/sweep/between_rungs.h"
#include "tune/sweep/problem_sizes.h"
#include "tune/sweep/stored_measurer.h"
#include "tune/sweep/sweep.h"

namespace gemmtune {

// What the sweeps of all problems share.
struct SweepContext {
  const Settings& settings;
  const SweepOptions& options;
  WorkerClient& worker;
  Results& results;
  Observer& observer;
  std::string setting;
  CompiledSources sources{worker, observer};
  TimeLeft timeLeft;
  size_t sizesSettled = 0;
  size_t sizesInAll = 0;
};

// Any step may be cut short by OutOfTime, and result() is valid all the same.
class ProblemSweep {
 public:
  ProblemSweep(const ProblemPlan& plan, SweepContext& run);

  std::string describeSearch() const;
  // Returns the sources that will certainly be measured, and so can be compiled up front.
  std::set<std::string> sourcesNeededAtOnce() const;
  void begin();

  size_t sizes() const { return problemSizes_.size(); }
  double work() const;
  // A block is a few sizes that are searched together.
  size_t blocks() const { return blocks_.size(); }
  // Under a budget, blocks are tuned in ascending order of their turns.
  using Turn = std::tuple<bool, double, double>;
  Turn turnOf(size_t block) const { return turnOfSize(blocks_[block].front()); }

  // The guided search of one block, which advances a round at a time. An exhaustive search has no
  // rounds.
  struct Exploration {
    std::optional<GuidedSearch::Exploration> search;
    double allowed = 0, unspent = 0;  // estimated seconds of work

    bool isAnyLeft() const { return search && search->isAnyLeft; }
  };
  Exploration beginExploring(size_t block, size_t passes, GuidedSearch::Stop stop);
  // Runs one round, and returns false once the exploration has ended.
  bool advance(Exploration& exploration);
  // Finds, checks and times each size's winner. A second call measures only what has changed.
  void settle(size_t block);
  // Races again the sizes whose winner has since failed at another size.
  void replaceFailedWinners();
  // Times and checks the winners between the rungs of ladders, and replaces those that fail.
  void coverLadders();
  // Times the winners at untuned sizes, from which a library predicts their speed.
  void probe();

  // Call this last, since it moves the result out.
  ProblemResult result();

 private:
  bool explores() const;
  Turn turnOfSize(size_t index) const;
  std::set<size_t> candidatesOfGroups() const;
  std::optional<size_t> earlierWinnerOf(const Race& race) const;
  Race raceAt(size_t index);
  SearchTask taskAt(size_t index);
  void startGuidedSearch();
  void decide(size_t index, SizeResult& size);
  void settleSize(size_t index);
  bool hasFailedWinner(const SizeResult& size) const;
  std::set<size_t> winners() const;
  double usualBeta() const;
  void refuseOnlyStandIns();
  void addTimingsAtTunedSizes(const std::set<size_t>& winners, TimingsByWinner& timings) const;
  void reportFailures();
  double workOf(double flops, size_t launches) const;
  double workOfScreens(size_t index) const;
  double workOfRace(size_t index) const;
  void spend(double work, bool measured);

  const ProblemPlan& plan_;
  SweepContext& run_;
  ProblemSizes problemSizes_;  // in the order of result_.sizes
  std::vector<bool> hasRace_;
  ProblemResult result_;
  CandidateKernels kernels_;
  StoredMeasurer measurer_;
  std::optional<GuidedSearch> search_;  // it has a task for each size
  std::vector<SizeBlock> blocks_;       // the guided search's, if there is one, in its order
  std::set<size_t> reported_;
  size_t rungs_ = 0;
  double flopRate_;
  std::string status_;
  double unspent_ = 0;
  bool measuredAny_ = false;
};

}  // namespace gemmtune
