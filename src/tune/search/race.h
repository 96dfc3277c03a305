// Finding the fastest correct candidate for one size.
#pragma once

#include <map>
#include <optional>

#include "tune/search/measurer.h"

namespace gemmtune {

struct Failure {
  Measurement measurement;
  std::optional<Shape> shape;  // the size at which it failed, if any
};

// A candidate that fails at one size is excluded from all sizes.
using Failures = std::map<size_t, Failure>;

struct Race {
  CandidateIds candidates;
  Case subject;
  std::optional<Case> cropped;  // raced on instead, where a launch is slow
  bool checkAll = false;        // check every candidate, not only the winner
  bool screened = false;        // the candidates are already the best of a screen
  bool sharedCores = false;     // other work may halve the device's speed between samples
  // This is one of the candidates. It wins unless another is faster by more than the noise.
  std::optional<size_t> incumbent;
};

struct RaceResult {
  std::optional<size_t> winner;
  // Each candidate's most careful timing at the full size.
  std::map<size_t, Measurement> times;
  // The candidates whose result was checked at the full size.
  CandidateIds checked;
};

// Only a candidate that passed the edge cases, and whose whole output was right at this size,
// wins. Those that fail are added to `failures`.
RaceResult runRace(Measurer& measurer, const Race& race, Failures& failures);

// Checks every candidate, and times none.
RaceResult checkCandidates(Measurer& measurer, const Race& race, Failures& failures);

}  // namespace gemmtune
