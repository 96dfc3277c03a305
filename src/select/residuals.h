// What a kernel's weighted terms leave unexplained at the sizes where it was timed, carried over to
// sizes that it meets in a like way.
#pragma once

#include <span>
#include <vector>

#include "select/cost_terms.h"

namespace gemmtune {

struct Residual {
  Traits traits;
  double factor = 1;  // measured over predicted time
};

// A Gaussian process over the logarithms of the factors. Unlike the search's Surrogate, it is of
// one kernel, has all its times at once, and needs no variance. So it solves once, and then answers
// at any size with a dot product, which a program's call can afford.
class Residuals {
 public:
  Residuals() = default;
  explicit Residuals(std::span<const Residual> known);

  // By which to multiply a prediction. It tends to 1 far from all that was timed.
  double factorAt(const Traits& traits) const;

 private:
  // Sizes are kept in bundles, trait by trait, and compared a vector at a time.
  static constexpr size_t kBundled = 4;
  using Lanes = float __attribute__((vector_size(kBundled * sizeof(float))));
  using Bundle = std::array<Lanes, std::tuple_size_v<Traits>>;

  static Lanes covarianceOf(const Traits& traits, const Bundle& bundle);
  void solveForPulls(std::span<const Residual> known);

  std::vector<Bundle> bundles_;
  std::vector<Lanes> pulls_;  // of each size, and 0 for the rest of the last bundle
};

}  // namespace gemmtune
