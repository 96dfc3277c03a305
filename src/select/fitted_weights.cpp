#include "select/fitted_weights.h"

#include <algorithm>
#include <cmath>

#include "select/positive_definite.h"

namespace gemmtune {
namespace {

constexpr int kFittingSteps = 4;
// A time is off by about a tenth, and a usual weight by a factor of e.
constexpr double kRidge = 0.01;
// A time that is further than this from the model, in its logarithm, counts for less than half.
constexpr double kOutlyingError = 0.25;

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
    std::array<double, kTermCount * kTermCount> normal{};
    Terms pull{};
    for (size_t term = 0; term < kTermCount; ++term) {
      normal[term * kTermCount + term] = kRidge;
      pull[term] = -kRidge * moved[term];
    }
    for (const auto& [shape, terms, microseconds, relevance] : timed) {
      Terms shares;
      const double error = std::log(microseconds / microsecondsOf(terms, weights, &shares));
      const double trust = step == 0 ? 1 : 1 / (1 + std::pow(error / kOutlyingError, 2));
      for (size_t row = 0; row < kTermCount; ++row) {
        const double slope = relevance * trust * shares[row];
        if (slope == 0) continue;
        pull[row] += slope * error;
        for (size_t i = row; i < kTermCount; ++i) normal[row * kTermCount + i] += slope * shares[i];
      }
    }
    solvePositiveDefinite<double>(normal, pull);
    for (size_t term = 0; term < kTermCount; ++term) {
      const double bounded = std::clamp(pull[term], -1.0, 1.0);
      moved[term] += bounded;
      weights[term] *= std::exp(bounded);
    }
  }
  return weights;
}

}  // namespace gemmtune
