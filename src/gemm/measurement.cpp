#include "gemm/measurement.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"

namespace gemmtune {
namespace {

constexpr std::array<std::string_view, 6> kStatusNames{"ok",      "did not compile", "wrong",
                                                       "crashed", "timed out",       "bad timing"};

double quantile(std::vector<double> samples, double fraction) {
  if (samples.empty()) return NAN;
  std::ranges::sort(samples);
  const double position = fraction * static_cast<double>(samples.size() - 1);
  const double below = std::floor(position);
  return std::lerp(samples[static_cast<size_t>(below)],
                   samples[static_cast<size_t>(std::ceil(position))], position - below);
}

}  // namespace

std::string_view nameOf(Status status) { return kStatusNames.at(static_cast<size_t>(status)); }

Status statusNamed(std::string_view name) {
  const auto* found = std::ranges::find(kStatusNames, name);
  if (found == kStatusNames.end()) throw Error("unknown status '{}'", name);
  return static_cast<Status>(found - kStatusNames.begin());
}

double Measurement::median() const { return quantile(samples, 0.5); }

double Measurement::spread() const {
  return (quantile(samples, 0.75) - quantile(samples, 0.25)) / 2 / median();
}

}  // namespace gemmtune
