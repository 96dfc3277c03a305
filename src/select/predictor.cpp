#include "select/predictor.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "select/launch_plan.h"
#include "select/probe_shapes.h"

namespace gemmtune {
namespace {

constexpr size_t kMostTimesToFit = Residuals::kMostKnown;
constexpr size_t kMostTimesToScale = 8;
constexpr size_t kMostRankedProbes = 40;
constexpr size_t kNearProbes = 4;
constexpr int kMostAlike = 2;

bool isUsableTime(const Shape& shape, double microseconds) {
  constexpr double kMostFlops = 1e18;
  return std::isfinite(microseconds) && microseconds > 0 &&
         std::min({shape.m, shape.n, shape.batch, shape.k}) > 0 && flopsOf(shape) < kMostFlops;
}

// K and the batch say less about which kernel suits than M and N do.
std::array<double, 4> coordinatesOf(const Shape& shape) {
  const auto scale = [](int64_t side) { return std::log2(static_cast<double>(side) + 8); };
  return {scale(shape.m), scale(shape.n), 0.7 * scale(shape.k), 0.7 * scale(8 * shape.batch)};
}

bool hasSizesOf(const Timing& timing, const Shape& shape) {
  return timing.m == shape.m && timing.n == shape.n && timing.batch == shape.batch &&
         timing.k == shape.k;
}

// Solutions with the same tile and split of K get the same number.
std::vector<size_t> tilingsOf(const std::vector<Solution>& solutions) {
  std::map<std::tuple<std::array<int, 3>, int, int>, size_t> numbers;
  std::vector<size_t> tilings;
  for (const Solution& solution : solutions) {
    const Recipe& recipe = solution.recipe;
    const std::tuple tiling{recipe.multiply().tile, recipe.splits(),
                            recipe.hasCpuTasks() ? 0 : recipe.gpu().streamK};
    tilings.push_back(numbers.try_emplace(tiling, numbers.size()).first->second);
  }
  return tilings;
}

// A tiling that suits a probe may not suit a size near it, so its variants must leave room for
// others.
std::vector<size_t> variedRanking(const std::vector<double>& times,
                                  const std::vector<size_t>& tilings) {
  std::vector<size_t> byTime(times.size()), ranking, variants;
  std::iota(byTime.begin(), byTime.end(), 0);
  std::ranges::stable_sort(byTime, {}, [&](size_t solution) { return times[solution]; });
  std::vector<int> alike(tilings.size());
  for (const size_t solution : byTime) {
    (++alike[tilings[solution]] <= kMostAlike ? ranking : variants).push_back(solution);
  }
  ranking.insert(ranking.end(), variants.begin(), variants.end());
  return ranking;
}

}  // namespace

Predictor::Predictor(const ProblemType& type, const std::vector<Solution>& solutions,
                     const std::vector<TunedSize>& entries, const DeviceInfo& device)
    : type_(type),
      solutions_(solutions),
      device_(device),
      clusteredDevice_(device),
      models_(solutions.size()) {
  // A cluster stays within one GPC, and GPCs differ in their SMs. An H100 fills 120 of 132.
  clusteredDevice_.units -= device.units / 11;
  for (const TunedSize& entry : entries) {
    if (entry.microseconds > 0) models_.at(entry.solution).entries.push_back(&entry);
  }
  double logarithms = 0, count = 0;
  for (size_t solution = 0; solution < solutions.size(); ++solution) {
    const std::vector<TimedTerms> timed = timesOf(solution, 1);
    logarithms += std::log(slownessOf(timed, usualWeightsOf(solutions[solution].recipe)));
    count += static_cast<double>(timed.size());
  }
  if (count > 0) usualSlowness_ = std::exp(logarithms / count);
}

const DeviceInfo& Predictor::deviceFor(const Recipe& recipe) const {
  const bool clustered = recipe.reduction() == SplitKReduction::Cluster && recipe.splits() > 2;
  return clustered ? clusteredDevice_ : device_;
}

Terms Predictor::termsAt(const Recipe& recipe, const Shape& shape) const {
  return termsOf(type_, recipe, shape, deviceFor(recipe));
}

// Returns up to `most` times, spread evenly over the solution's timings or, if it has none, its
// entries.
std::vector<TimedTerms> Predictor::timesOf(size_t solution, size_t most) const {
  const Recipe& recipe = solutions_[solution].recipe;
  const std::vector<Timing>& timings = solutions_[solution].timings;
  std::vector<TimedTerms> timed;
  const auto add = [&](const Shape& shape, double microseconds) {
    if (!isUsableTime(shape, microseconds) || whyNotServed(recipe, shape)) return;
    timed.push_back({shape, termsAt(recipe, shape), microseconds});
  };
  const size_t known = timings.empty() ? models_[solution].entries.size() : timings.size();
  const size_t taken = std::min(known, most);
  timed.reserve(taken);
  for (size_t i = 0; i < taken; ++i) {
    if (timings.empty()) {
      const TunedSize& entry = *models_[solution].entries[i * known / taken];
      add(entry.shape, entry.microseconds);
    } else if (const auto& [m, n, batch, k, time] = timings[i * known / taken];
               isUsableTime({m, n, batch, k}, time)) {
      add(denseShape(type_, m, n, batch, k), time);
    }
  }
  return timed;
}

// A prediction only has to be right where its solution might win.
double Predictor::relevanceOf(const TimedTerms& timed) const {
  std::call_once(compared_, [&] {
    for (const Solution& solution : solutions_) {
      for (const auto& [m, n, batch, k, time] : solution.timings) {
        if (!isUsableTime({m, n, batch, k}, time)) continue;
        double& least = leastTimes_.try_emplace({m, n, batch, k}, time).first->second;
        least = std::min(least, time);
      }
    }
  });
  const Shape& shape = timed.shape;
  const auto least = leastTimes_.find({shape.m, shape.n, shape.batch, shape.k});
  return least == leastTimes_.end() ? 1 : least->second / timed.microseconds;
}

Terms Predictor::fit(size_t solution) const {
  Terms weights = usualWeightsOf(solutions_[solution].recipe);
  std::vector<TimedTerms> timed = timesOf(solution, kMostTimesToFit);
  for (TimedTerms& one : timed) one.relevance = relevanceOf(one);
  if (!timed.empty()) return fittedWeights(timed, weights);
  for (double& weight : weights) weight *= usualSlowness_;
  return weights;
}

const Terms& Predictor::weightsOf(size_t solution) const {
  Model& model = models_[solution];
  std::call_once(model.fitted, [&] { model.weights = fit(solution); });
  return model.weights;
}

double Predictor::roughMicroseconds(size_t solution, const Shape& shape) const {
  return microsecondsOf(termsAt(solutions_[solution].recipe, shape), weightsOf(solution));
}

Residuals Predictor::residualsOf(size_t solution) const {
  const Recipe& recipe = solutions_[solution].recipe;
  std::vector<Residual> known;
  for (const auto& [shape, terms, microseconds, relevance] : timesOf(solution, kMostTimesToFit)) {
    known.push_back({traitsOf(type_, recipe, shape, deviceFor(recipe)),
                     microseconds / microsecondsOf(terms, weightsOf(solution))});
  }
  return Residuals(known);
}

double Predictor::correction(size_t solution, const Shape& shape) const {
  // A CPU gets no correction, since the traits describe GPU kernels and it has too few probes.
  if (device_.target.backend == Backend::Cpu) return 1;
  Model& model = models_[solution];
  std::call_once(model.refined, [&] { model.residuals = residualsOf(solution); });
  const Recipe& recipe = solutions_[solution].recipe;
  return model.residuals.factorAt(traitsOf(type_, recipe, shape, deviceFor(recipe)));
}

double Predictor::slownessOfSolution(size_t solution) const {
  const std::vector<TimedTerms> timed = timesOf(solution, kMostTimesToScale);
  return timed.empty() ? usualSlowness_
                       : slownessOf(timed, usualWeightsOf(solutions_[solution].recipe));
}

// This ranks without fitting the weights, which would take long for hundreds of solutions.
void Predictor::rankAtProbes() const {
  std::vector<double> slowness(solutions_.size()), times(solutions_.size());
  for (size_t solution = 0; solution < solutions_.size(); ++solution)
    slowness[solution] = slownessOfSolution(solution);
  const std::vector<size_t> tilings = tilingsOf(solutions_);
  std::vector<Shape> probes = probeShapes(type_, device_);
  probes.resize(std::min(probes.size(), kMostRankedProbes));
  for (const Shape& probe : probes) {
    for (size_t solution = 0; solution < solutions_.size(); ++solution) {
      const Recipe& recipe = solutions_[solution].recipe;
      const std::vector<Timing>& timings = solutions_[solution].timings;
      const auto timing = std::ranges::find_if(timings, [&](const Timing& one) {
        return hasSizesOf(one, probe) && isUsableTime(probe, one.microseconds);
      });
      times[solution] =
          timing != timings.end()
              ? timing->microseconds
              : slowness[solution] * microsecondsOf(termsAt(recipe, probe), usualWeightsOf(recipe));
    }
    probeRankings_.push_back({coordinatesOf(probe), variedRanking(times, tilings)});
  }
}

std::vector<const std::vector<size_t>*> Predictor::rankingsNear(const Shape& shape) const {
  std::call_once(ranked_, [&] { rankAtProbes(); });
  const std::array<double, 4> coordinates = coordinatesOf(shape);
  std::vector<std::pair<double, size_t>> distances(probeRankings_.size());
  for (size_t i = 0; i < probeRankings_.size(); ++i) {
    distances[i].second = i;
    for (size_t axis = 0; axis < coordinates.size(); ++axis) {
      distances[i].first += std::pow(coordinates[axis] - probeRankings_[i].coordinates[axis], 2);
    }
  }
  std::vector<const std::vector<size_t>*> rankings(std::min(kNearProbes, distances.size()));
  std::ranges::partial_sort(distances, distances.begin() + std::ssize(rankings));
  for (size_t i = 0; i < rankings.size(); ++i) {
    rankings[i] = &probeRankings_[distances[i].second].ranking;
  }
  return rankings;
}

}  // namespace gemmtune
