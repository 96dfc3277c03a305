// Timing and checking winners at the values of N that lie between the rungs of a ladder.
#pragma once

#include <map>
#include <vector>

#include "select/ladders.h"
#include "tune/sweep/sweep.h"

namespace gemmtune {

using TimingsByWinner = std::map<size_t, std::vector<Timing>>;

// A candidate that fails is added to the result's failures. The winners must not change meanwhile.
class BetweenRungs {
 public:
  BetweenRungs(ProblemResult& result, Measurer& measurer, const Settings& settings,
               const DeviceInfo& device);

  // Counts the sizes that are on a ladder.
  size_t rungs() const;

  // Times each gap's likely winners at both its ends, so that a library can interpolate their
  // times. Only ladders with this beta are timed.
  void time(double beta);

  // Checks what a library with these timings would choose, at random values of N. Returns how many
  // it checked.
  size_t check(const TimingsByWinner& timings, uint64_t seed);

 private:
  const SizeResult& sizeOf(const Rung& rung) const { return *won_[rung.index]; }
  Case subjectAt(const Ladder& ladder, int64_t n) const;
  double predictedAt(const Shape& shape, const SizeResult& wonSize) const;
  CandidateIds candidatesIn(const Ladder& ladder, size_t above) const;
  std::map<size_t, double> race(CandidateIds candidates, const Case& subject);
  void timeGap(const Ladder& ladder, size_t above);
  bool passes(size_t candidate, const Case& subject);

  ProblemResult& result_;
  Measurer& measurer_;
  const Settings& settings_;
  const DeviceInfo& device_;
  std::vector<const SizeResult*> won_;
  std::vector<Ladder> ladders_;
};

}  // namespace gemmtune
