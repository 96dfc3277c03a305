#include "select/residuals.h"

#include <cmath>
#include <cstring>

#include "select/positive_definite.h"

namespace gemmtune {
namespace {

// The variance of a residual that no other size shares, over that which like sizes do.
constexpr float kUnsharedVariance = 0.1F;
// With fewer times the weights alone can follow them.
constexpr size_t kLeastTimes = kTermCount;

}  // namespace

Residuals::Lanes Residuals::covarianceOf(const Traits& traits, const Bundle& bundle) {
  Lanes squares{};
#pragma GCC unroll 12
  for (size_t trait = 0; trait < std::tuple_size_v<Traits>; ++trait) {
    const Lanes gap = traits[trait] - bundle[trait];
    squares += gap * gap;
  }
  return 1 / (1 + squares);
}

Residuals::Residuals(std::span<const Residual> known) {
  if (known.size() < kLeastTimes) return;
  bundles_.resize((known.size() + kBundled - 1) / kBundled);
  for (size_t i = 0; i < known.size(); ++i) {
    for (size_t trait = 0; trait < known[i].traits.size(); ++trait) {
      bundles_[i / kBundled][trait][i % kBundled] = known[i].traits[trait];
    }
  }
  solveForPulls(known);
}

void Residuals::solveForPulls(std::span<const Residual> known) {
  const size_t count = known.size();
  // A row's last bundle may reach past its end, where the next row is still to be written.
  std::vector<float> covariance(count * count + kBundled), pulls(count);
  for (size_t row = 0; row < count; ++row) {
    for (size_t i = row / kBundled; i < bundles_.size(); ++i) {
      const Lanes some = covarianceOf(known[row].traits, bundles_[i]);
      std::memcpy(&covariance[row * count + i * kBundled], &some, sizeof some);
    }
    covariance[row * count + row] += kUnsharedVariance;
    pulls[row] = static_cast<float>(std::log(known[row].factor));
  }
  solvePositiveDefinite<float>(covariance, pulls);
  pulls_.resize(bundles_.size());
  std::memcpy(pulls_.data(), pulls.data(), count * sizeof(float));
}

double Residuals::factorAt(const Traits& traits) const {
  Lanes sums{};
  for (size_t i = 0; i < bundles_.size(); ++i)
    sums += covarianceOf(traits, bundles_[i]) * pulls_[i];
  return std::exp(sums[0] + sums[1] + sums[2] + sums[3]);
}

}  // namespace gemmtune
