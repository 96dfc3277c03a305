// How long the winners of a ladder's rungs take between them, from their times on that ladder.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "select/chooser.h"
#include "select/ladders.h"

namespace gemmtune {

// An Interpolator is immutable. The arguments must outlive it.
class Interpolator {
 public:
  Interpolator(const ProblemType& type, const std::vector<Solution>& solutions,
               const std::vector<TunedSize>& entries, const DeviceInfo& device);

  // Returns each winner of the nearby rungs that serves the shape and was timed near it, the
  // highest rung's first, and then the others that were timed in its gap. Returns none if it is not
  // between two rungs.
  std::vector<Choice> choicesAt(const Shape& shape) const;

 private:
  const Ladder* ladderOf(const Shape& shape) const;
  double workOf(size_t solution, const Shape& shape) const;
  std::optional<double> microsecondsOf(size_t solution, const Ladder& ladder, size_t above,
                                       const Shape& shape) const;

  const ProblemType& type_;
  const std::vector<Solution>& solutions_;
  const std::vector<TunedSize>& entries_;
  const DeviceInfo& device_;
  std::vector<Ladder> ladders_;
  // These are the solutions that were timed where a gap begins, by the entry of the rung above it.
  std::multimap<size_t, size_t> timedInGaps_;
};

}  // namespace gemmtune
