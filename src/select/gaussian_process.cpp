#include "select/gaussian_process.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace gemmtune {
namespace {

// A program's first call at an untuned size waits for these loops, and so does the search.
void addMultiple(std::vector<float>& sums, float factor, const std::vector<float>& terms,
                 size_t first, size_t end) {
  float* const sum = sums.data();
  const float* const term = terms.data();
  for (size_t index = first; index < end; ++index) sum[index] += factor * term[index];
}

}  // namespace

GaussianProcess::GaussianProcess(std::span<const Prior> points, float noiseVariance)
    : noiseVariance_(noiseVariance), observed_(points.size()) {
  for (const auto& [mean, variance] : points) {
    priorMeans_.push_back(mean);
    variances_.push_back(variance);
  }
  means_ = priorMeans_;
}

void GaussianProcess::observe(size_t point, std::vector<float> covariances) {
  Observation fresh{.priorMean = priorMeans_[point], .column = std::move(covariances)};
  std::vector<float>& column = fresh.column;
  observed_[point] = true;
  skipObserved();
  fresh.row.reserve(observations_.size() + 1);
  for (const Observation& earlier : observations_) {
    const float entry = fresh.row.emplace_back(earlier.column[point]);
    addMultiple(column, -entry, earlier.column, firstOpen_, column.size());
  }
  const float deviation =
      fresh.row.emplace_back(std::sqrt(std::max(variances_[point], 0.0F) + noiseVariance_));
  for (size_t index = firstOpen_; index < column.size(); ++index) {
    column[index] /= deviation;
    variances_[index] -= column[index] * column[index];
  }
  observations_.push_back(std::move(fresh));
}

// This solves by forward substitution.
void GaussianProcess::fit(std::span<const float> values, double mostDeviations) {
  means_ = priorMeans_;
  for (size_t index = 0; index < observations_.size(); ++index) {
    Observation& one = observations_[index];
    double residual = values[index] - one.priorMean;
    for (size_t earlier = 0; earlier < index; ++earlier) {
      residual -= one.row[earlier] * observations_[earlier].residual;
    }
    one.residual =
        std::isfinite(residual) ? std::min(residual / one.row[index], mostDeviations) : 0;
    addMultiple(means_, static_cast<float>(one.residual), one.column, firstOpen_, means_.size());
  }
}

// This solves by back substitution.
std::vector<float> GaussianProcess::weights() const {
  std::vector<float> weights(observations_.size());
  for (size_t index = weights.size(); index-- > 0;) {
    const Observation& one = observations_[index];
    weights[index] = (weights[index] + static_cast<float>(one.residual)) / one.row[index];
    addMultiple(weights, -weights[index], one.row, 0, index);
  }
  return weights;
}

void GaussianProcess::keepPoints(const std::vector<size_t>& points) {
  keepPositions(priorMeans_, points);
  keepPositions(means_, points);
  keepPositions(variances_, points);
  keepPositions(observed_, points);
  for (Observation& one : observations_) keepPositions(one.column, points);
  firstOpen_ = 0;
  skipObserved();
}

void GaussianProcess::skipObserved() {
  while (firstOpen_ < observed_.size() && observed_[firstOpen_]) ++firstOpen_;
}

// A compiler may not reorder a sum of floats, so only independent sums can be vectorised.
float meanShift(std::span<const float> weights, std::span<const float> covariances) {
  std::array<float, 16> sums{};
  size_t first = 0;
  for (; first + sums.size() <= weights.size(); first += sums.size()) {
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += weights[first + i] * covariances[first + i];
  }
  for (size_t i = first; i < weights.size(); ++i) sums[i - first] += weights[i] * covariances[i];
  return std::reduce(sums.begin(), sums.end());
}

}  // namespace gemmtune
