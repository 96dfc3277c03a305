// The search's model of every trial's time: the cost model, corrected by a GaussianProcess.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "select/cost_model.h"
#include "select/gaussian_process.h"
#include "tune/plan/candidates.h"

namespace gemmtune {

// A candidate at a size.
struct Trial {
  size_t task = 0;
  size_t candidate = 0;
  float prior = 0;  // the logarithm of its modelled time over the size's least
  std::array<float, 5> use{};
  bool isUnpredictable = false;  // similar trials say less about it than usual
};

// `least` is the cost of the size's best candidate, by the model.
Trial trialOf(size_t task, size_t candidate, const Cost& cost, const Cost& least);

// The prior: how closely the times of two trials go together. It is a sum of three covariances: for
// trends across sizes, for cliffs of occupancy, and for what a parameter does at sizes of one kind.
class Covariance {
 public:
  Covariance(const std::vector<Solution>& candidates, size_t tasks);

  // Before any trial of that task is compared.
  void describeTask(size_t task, const Shape& shape, const Cost& least);

  static float variance(const Trial& trial);
  std::vector<float> covariances(const Trial& one, std::span<const Trial> others);

 private:
  using Parts = std::array<float, 3>;
  struct Traits {
    std::vector<size_t> values;  // hashed, by parameter
    std::vector<float> lengths;  // logarithms
  };

  const Traits& traitsOf(size_t candidate);
  Parts candidateDistance(const Traits& one, const Traits& other) const;
  Parts taskDistance(size_t one, size_t other) const;

  const std::vector<Solution>& candidates_;
  std::vector<std::pair<std::string, size_t>> parameters_;  // with the items of the longest list
  std::vector<Parts> valueWeights_, lengthWeights_;
  std::vector<Traits> traits_;  // filled on first use
  std::vector<std::array<float, 4>> tasks_;
  // For each task, the last one that it was compared with, and their distance.
  std::vector<std::pair<size_t, Parts>> lastDistances_;
};

class Surrogate {
 public:
  // The only trials that it can judge or learn from.
  Surrogate(Covariance& covariance, std::vector<Trial> pool);

  const std::vector<Trial>& pool() const { return pool_; }
  bool isTaken(size_t place) const { return process_.isObserved(place); }

  // Counts the trial as tried. The variance of similar trials falls even before its time is known.
  void take(size_t place);

  // `lossOf` gives a taken trial's time over the best at its size, or NaN if it has no time.
  void learn(const std::function<double(const Trial&)>& lossOf);

  // By how much the trial is expected to beat the best at its size.
  double expectedImprovement(size_t place) const;

  // Forgets the taken trials and the least promising, so that a step's work stays bounded. Places
  // change, unless the pool is small enough. Shares keep equally many; a trial in none always
  // stays.
  void narrow(const std::function<std::optional<size_t>(const Trial&)>& shareOf);

 private:
  double zScore(size_t place) const;

  Covariance& covariance_;
  std::vector<Trial> pool_;
  GaussianProcess process_;   // its points are the pool's trials
  std::vector<Trial> taken_;  // in order
};

}  // namespace gemmtune
