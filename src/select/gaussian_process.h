// Gaussian process regression, with which both the guided search and a library's predictor learn
// the errors of a cost model. Each supplies its prior: the means, and the covariance.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace gemmtune {

// The posterior over a fixed set of points, of which more and more are observed. It grows a
// Cholesky factor by a row for each, so the variances are known before the values are.
class GaussianProcess {
 public:
  struct Prior {
    float mean = 0;
    float variance = 0;
  };

  // The noise is that of an observation.
  GaussianProcess(std::span<const Prior> points, float noiseVariance);

  // `covariances` has the point's prior covariance with each point. The entries of points that
  // were observed before it do not matter.
  void observe(size_t point, std::vector<float> covariances);
  bool isObserved(size_t point) const { return observed_[point]; }

  // Sets the means from a value for each observation, in their order. One that is not finite moves
  // no mean, and one that is over `mostDeviations` above its prediction counts as that much.
  void fit(std::span<const float> values, double mostDeviations = INFINITY);

  // These two are valid only for a point that has not been observed.
  float mean(size_t point) const { return means_[point]; }
  float variance(size_t point) const { return variances_[point]; }

  // Returns a weight for each observation, as of the last fit. With them meanShift() gives the mean
  // at any other point.
  std::vector<float> weights() const;

  // Forgets the other points, but not what was observed at them. The list is in ascending order.
  void keepPoints(const std::vector<size_t>& points);

 private:
  void skipObserved();

  float noiseVariance_;
  // These are indexed by point.
  std::vector<float> priorMeans_, means_, variances_;
  std::vector<bool> observed_;
  // The points before this are all observed, so their entries are no longer worked out.
  size_t firstOpen_ = 0;

  struct Observation {
    float priorMean = 0;
    std::vector<float> row;     // of the Cholesky factor, up to its diagonal
    std::vector<float> column;  // that the factor would have if every point were observed next
    double residual = 0;        // in deviations from what the earlier observations predict
  };
  std::vector<Observation> observations_;
};

// Returns the posterior mean less the prior's, at a point with these covariances with the
// observations.
float meanShift(std::span<const float> weights, std::span<const float> covariances);

// Keeps the items at these ascending positions.
template <typename Items>
void keepPositions(Items& items, const std::vector<size_t>& positions) {
  Items kept;
  kept.reserve(positions.size());
  for (const size_t position : positions) kept.push_back(items[position]);
  items = std::move(kept);
}

}  // namespace gemmtune
