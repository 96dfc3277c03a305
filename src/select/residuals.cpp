#include "select/residuals.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "select/gaussian_process.h"

namespace gemmtune {
namespace {

// The variance of a residual that no other size shares, over that which similar sizes do.
constexpr float kUnsharedVariance = 0.1F;
// With fewer times the terms' weights alone can follow them.
constexpr size_t kLeastTimes = kTermCount;

}  // namespace

// A rational quadratic kernel.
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
