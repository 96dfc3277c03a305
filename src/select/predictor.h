// How long each of a library's solutions would take at any size.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "select/chooser.h"
#include "select/timing_fit.h"

namespace gemmtune {

// Threads may share it. It fits and ranks on first use, and gives the same answers in any order of
// calls. The arguments must outlive it.
class Predictor {
 public:
  Predictor(const ProblemType& type, const std::vector<Solution>& solutions,
            const std::vector<TunedSize>& entries, const DeviceInfo& device);

  // The predicted time is the product of these two, and the second costs more to compute. The
  // solution must serve the shape.
  double roughMicroseconds(size_t solution, const Shape& shape) const;
  double correction(size_t solution, const Shape& shape) const;

  // Returns all solutions, the most promising first, at each of the few probe sizes that are most
  // like the shape.
  std::vector<const std::vector<size_t>*> rankingsNear(const Shape& shape) const;

 private:
  struct Model {
    std::vector<const TunedSize*> entries;  // that have a time
    std::once_flag fitted;
    Terms weights{};
    std::once_flag refined;
    Residuals residuals;
  };
  struct ProbeRanking {
    std::array<double, 4> coordinates{};
    std::vector<size_t> ranking;
  };

  std::vector<TimedTerms> timesOf(size_t solution, size_t most) const;
  const DeviceInfo& deviceFor(const Recipe& recipe) const;
  Terms termsAt(const Recipe& recipe, const Shape& shape) const;
  double relevanceOf(const TimedTerms& timed) const;
  Terms fit(size_t solution) const;
  const Terms& weightsOf(size_t solution) const;
  Residuals residualsOf(size_t solution) const;
  double slownessOfSolution(size_t solution) const;
  void rankAtProbes() const;

  const ProblemType& type_;
  const std::vector<Solution>& solutions_;
  const DeviceInfo& device_;
  DeviceInfo clusteredDevice_;  // with the units that clusters of more than two blocks can fill
  mutable std::vector<Model> models_;
  double usualSlowness_ = 1;  // for solutions with no time, so that they compare with the others
  mutable std::once_flag compared_;
  mutable std::map<std::array<int64_t, 4>, double> leastTimes_;  // of any solution, by sizes
  mutable std::once_flag ranked_;
  mutable std::vector<ProbeRanking> probeRankings_;
};

}  // namespace gemmtune
