// The search's model of every trial's time: the cost model, corrected by a GaussianProcess.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "gemm/solution.h"
#include "select/cost_model.h"
#include "select/gaussian_process.h"

namespace gemmtune {

// A candidate at a size.
struct Trial {
  size_t task = 0;
  size_t candidate = 0;
  float prior = 0;  // the log of its predicted time over the size's best
  std::array<float, 5> use{};
  bool isUnpredictable = false;  // similar trials say less about it than usual
};

// `least` is the predicted cost of the size's best candidate.
Trial trialOf(size_t task, size_t candidate, const Cost& cost, const Cost& least);

// The prior: how closely the times of two trials go together. It is a sum of three covariances: for
// trends across sizes, for cliffs of occupancy, and for what a parameter does at sizes of one kind.
class Covariance {
 public:
  Covariance(const std::vector<Solution>& candidates, size_t tasks);

  // Call this before any trial of the task is compared.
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
  // Each parameter's name, and the length of its longest list.
  std::vector<std::pair<std::string, size_t>> parameters_;
  std::vector<Parts> valueWeights_, lengthWeights_;
  std::vector<Traits> traits_;  // filled on first use
  std::vector<std::array<float, 4>> tasks_;
  // This caches, for each task, the last task that it was compared with and their distance.
  std::vector<std::pair<size_t, Parts>> lastDistances_;
};

class Surrogate {
 public:
  // The surrogate can predict, and learn from, only the trials in `pool`.
  Surrogate(Covariance& covariance, std::vector<Trial> pool);

  const std::vector<Trial>& pool() const { return pool_; }
  bool isTaken(size_t place) const { return process_.isObserved(place); }

  // Counts the trial as tried. The variance of similar trials falls even before its time is known.
  void take(size_t place);

  // `lossOf` gives a taken trial's time over the best at its size, or NaN if it has no time.
  void learn(const std::function<double(const Trial&)>& lossOf);

  // Returns by how much the trial is expected to beat the best at its size.
  double expectedImprovement(size_t place) const;

  // Drops the taken trials and the least promising ones, to bound the work of a step. That
  // invalidates places in the pool. `shareOf` divides the trials into shares, each of which keeps
  // equally many, and a trial that is in no share always stays.
  void narrow(const std::function<std::optional<size_t>(const Trial&)>& shareOf);

 private:
  double zScore(size_t place) const;

  Covariance& covariance_;
  std::vector<Trial> pool_;
  GaussianProcess process_;   // its points are the pool's trials
  std::vector<Trial> taken_;  // in order
};

}  // namespace gemmtune
