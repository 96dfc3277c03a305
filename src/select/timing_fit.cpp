#include "select/timing_fit.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "select/gaussian_process.h"

namespace gemmtune {
namespace {

constexpr int kFittingSteps = 4;
// A time is off by about a tenth, and a usual weight by a factor of e.
constexpr double kRidge = 0.01;
// A time that is further than this from the model, in its logarithm, counts for less than half.
constexpr double kOutlyingError = 0.25;

using NormalMatrix = std::array<Terms, kTermCount>;

// Replaces `right` with the solution, by elimination without pivoting. Only the matrix's upper
// triangle is read, and that is overwritten.
void solvePositiveDefinite(NormalMatrix& matrix, Terms& right) {
  for (size_t row = 0; row < kTermCount; ++row) {
    for (size_t pivot = 0; pivot < row; ++pivot) {
      const double factor = matrix[pivot][row] / matrix[pivot][pivot];
      for (size_t i = row; i < kTermCount; ++i) matrix[row][i] -= factor * matrix[pivot][i];
      right[row] -= factor * right[pivot];
    }
  }
  for (size_t row = kTermCount; row-- > 0;) {
    for (size_t i = row + 1; i < kTermCount; ++i) right[row] -= matrix[row][i] * right[i];
    right[row] /= matrix[row][row];
  }
}

// This is the variance of a size's own noise, relative to the variance that it shares with similar
// sizes.
constexpr float kUnsharedVariance = 0.1F;
// With fewer times than this, the terms' weights alone can fit them.
constexpr size_t kLeastTimes = kTermCount;

}  // namespace

double slownessOf(std::span<const TimedTerms> timed, const Terms& weights) {
  double sum = 0;
  for (const auto& [shape, terms, microseconds, relevance] : timed) {
    sum += std::log(microseconds / microsecondsOf(terms, weights));
  }
  return timed.empty() ? 1 : std::exp(sum / static_cast<double>(timed.size()));
}

Terms fittedWeights(std::span<const TimedTerms> timed, const Terms& usual) {
  Terms weights = usual;
  const double slowness = slownessOf(timed, usual);
  for (double& weight : weights) weight *= slowness;

  // Gauss-Newton: the slope of a time's logarithm in a weight's is that term's share.
  Terms moved{};
  for (int step = 0; step < kFittingSteps; ++step) {
    NormalMatrix normal{};
    Terms gradient{};
    for (size_t term = 0; term < kTermCount; ++term) {
      normal[term][term] = kRidge;
      gradient[term] = -kRidge * moved[term];
    }
    for (const auto& [shape, terms, microseconds, relevance] : timed) {
      Terms shares;
      const double error = std::log(microseconds / microsecondsOf(terms, weights, &shares));
      const double trust = step == 0 ? 1 : 1 / (1 + std::pow(error / kOutlyingError, 2));
      for (size_t row = 0; row < kTermCount; ++row) {
        const double slope = relevance * trust * shares[row];
        if (slope == 0) continue;
        gradient[row] += slope * error;
        for (size_t i = row; i < kTermCount; ++i) normal[row][i] += slope * shares[i];
      }
    }
    solvePositiveDefinite(normal, gradient);
    for (size_t term = 0; term < kTermCount; ++term) {
      const double bounded = std::clamp(gradient[term], -1.0, 1.0);
      moved[term] += bounded;
      weights[term] *= std::exp(bounded);
    }
  }
  return weights;
}

// The covariance function is the rational quadratic.
void Residuals::findCovariances(const Traits& traits, size_t first,
                                Covariances& covariances) const {
  for (size_t panel = first / kWidth; panel < panels_.size(); ++panel) {
    Vector squares{};
#pragma GCC unroll 12
    for (size_t trait = 0; trait < std::tuple_size_v<Traits>; ++trait) {
      const Vector gap = traits[trait] - panels_[panel][trait];
      squares += gap * gap;
    }
    const Vector some = 1 / (1 + squares);
    std::memcpy(&covariances[panel * kWidth], &some, sizeof some);
  }
}

Residuals::Residuals(std::span<const Residual> known) {
  const size_t count = std::min(known.size(), kMostKnown);
  if (count < kLeastTimes) return;
  panels_.resize((count + kWidth - 1) / kWidth);
  std::vector<float> logarithms(count);
  for (size_t i = 0; i < count; ++i) {
    for (size_t trait = 0; trait < known[i].traits.size(); ++trait) {
      panels_[i / kWidth][trait][i % kWidth] = known[i].traits[trait];
    }
    logarithms[i] = static_cast<float>(std::log(known[i].factor));
  }

  GaussianProcess process(std::vector(count, GaussianProcess::Prior{.variance = 1}),
                          kUnsharedVariance);
  Covariances covariances{};
  for (size_t i = 0; i < count; ++i) {
    findCovariances(known[i].traits, i, covariances);
    process.observe(i, {covariances.begin(), covariances.begin() + count});
  }
  process.fit(logarithms);
  weights_ = process.weights();
}

double Residuals::factorAt(const Traits& traits) const {
  Covariances covariances;
  findCovariances(traits, 0, covariances);
  return std::exp(meanShift(weights_, covariances));
}

}  // namespace gemmtune
