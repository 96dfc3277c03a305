// What a kernel's measured times teach the cost model: the weights of its terms, and the residuals
// that those leave, which carry over to sizes with similar traits.
#pragma once

#include <span>
#include <vector>

#include "select/cost_terms.h"

namespace gemmtune {

struct TimedTerms {
  Shape shape;
  Terms terms;
  double microseconds = 0;  // positive
  double relevance = 1;     // its weight in a fit
};

// Returns the geometric mean of measured over predicted time, or 1 if nothing was measured.
double slownessOf(std::span<const TimedTerms> timed, const Terms& weights);

// Fits by least squares in the logarithms of times and weights. Weights that the times do not
// determine keep their usual proportions, so a single time only sets the scale.
Terms fittedWeights(std::span<const TimedTerms> timed, const Terms& usual);

struct Residual {
  Traits traits;
  double factor = 1;  // measured over predicted time
};

// The covariance of the factors' logarithms, and the weights that a GaussianProcess fits with it.
// An answer then takes one dot product, which a program's call can afford.
class Residuals {
 public:
  // Timed sizes beyond this many are ignored.
  static constexpr size_t kMostKnown = 224;

  Residuals() = default;
  explicit Residuals(std::span<const Residual> known);

  // Returns the factor that corrects a prediction. It tends to 1 far from every timed size.
  double factorAt(const Traits& traits) const;

 private:
  // The known sizes' traits are interleaved, so that a vector compares several sizes at once.
  static constexpr size_t kWidth = 4;
  static_assert(kMostKnown % kWidth == 0);
  using Vector = float __attribute__((vector_size(kWidth * sizeof(float))));
  using Panel = std::array<Vector, std::tuple_size_v<Traits>>;
  using Covariances = std::array<float, kMostKnown>;

  // Computes the covariance with each known size from `first` on.
  void findCovariances(const Traits& traits, size_t first, Covariances& covariances) const;

  std::vector<Panel> panels_;
  std::vector<float> weights_;
};

}  // namespace gemmtune
