#include "select/gaussian_process.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "support/catch.h"

namespace gemmtune::test {
namespace {

constexpr float kObservationNoise = 0.05F;

// On a line, with a prior mean that rises along it.
struct LineProcess {
  static float covariance(float one, float other) { return std::exp(-std::abs(one - other)); }

  explicit LineProcess(std::vector<float> all) : places(std::move(all)) {}

  void observe(size_t point) {
    process.observe(point, covariancesOf(places[point], places));
    observed.push_back(places[point]);
  }

  static std::vector<float> covariancesOf(float place, std::vector<float> others) {
    for (float& other : others) other = covariance(place, other);
    return others;
  }

  std::vector<GaussianProcess::Prior> priors() const {
    std::vector<GaussianProcess::Prior> all(places.size());
    for (size_t i = 0; i < all.size(); ++i) all[i] = {places[i], 1};
    return all;
  }

  // Solves with the observations' noisy covariance matrix, by Gauss-Seidel iteration.
  std::vector<double> solve(const std::vector<float>& right) const {
    std::vector<double> solution(right.size());
    for (size_t step = 0; step < 500 * right.size(); ++step) {
      const size_t row = step % right.size();
      double rest = right[row] - kObservationNoise * solution[row];
      for (size_t i = 0; i < right.size(); ++i) {
        rest -= covariance(observed[row], observed[i]) * solution[i];
      }
      solution[row] += rest / (1 + kObservationNoise);
    }
    return solution;
  }

  std::vector<float> places, observed;
  GaussianProcess process{priors(), kObservationNoise};
};

TEST_CASE("a Gaussian process has the textbook's posterior, in any order of observations") {
  std::mt19937 random(GENERATE(1, 2, 3));
  std::uniform_real_distribution<float> draw(0, 8);
  std::vector<float> places(16), values(9), excesses(9);
  std::ranges::generate(places, [&] { return draw(random); });
  LineProcess line(places);
  for (const size_t point : {0, 1, 7, 3, 2}) line.observe(point);
  const std::vector<size_t> kept{1, 4, 5, 6, 7, 9, 10, 11, 12, 15};
  line.process.keepPoints(kept);
  keepPositions(line.places, kept);
  for (const size_t point : {8, 1, 5, 2}) line.observe(point);
  std::ranges::generate(excesses, [&] { return draw(random) / 8; });
  std::ranges::transform(excesses, line.observed, values.begin(), std::plus());
  line.process.fit(values);

  const std::vector<double> weights = line.solve(excesses);
  for (const size_t point : {3, 6, 7, 9}) {
    REQUIRE_FALSE(line.process.isObserved(point));
    const float place = line.places[point];
    const std::vector<float> shared = LineProcess::covariancesOf(place, line.observed);
    const auto dot = [&](const std::vector<double>& other) {
      return std::inner_product(shared.begin(), shared.end(), other.begin(), 0.0);
    };
    CHECK(std::abs(line.process.mean(point) - place - dot(weights)) < 1e-4);
    CHECK(std::abs(meanShift(line.process.weights(), shared) - dot(weights)) < 1e-4);
    CHECK(std::abs(line.process.variance(point) - 1 + dot(line.solve(shared))) < 1e-4);
  }
}

TEST_CASE("an outlier moves a Gaussian process only so far, and a missing value not at all") {
  LineProcess line({0, 0});
  line.observe(0);
  const auto meanAfter = [&](float value) {
    line.process.fit({&value, 1}, 2);
    return line.process.mean(1);
  };
  CHECK(meanAfter(NAN) == 0);
  CHECK(std::abs(meanAfter(100) - 2 / std::sqrt(1 + kObservationNoise)) < 1e-5);
  CHECK(std::abs(meanAfter(-100) + 100 / (1 + kObservationNoise)) < 1e-3);
}

}  // namespace
}  // namespace gemmtune::test
