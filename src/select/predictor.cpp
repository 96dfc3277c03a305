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
constexpr size_t kMostLandmarks = 40;
constexpr size_t kNearProbes = 4;
constexpr int kMostAlike = 2;

bool isUsableTime(const Shape& shape, double microseconds) {
  constexpr double kMostFlops = 1e18;
  return std::isfinite(microseconds) && microseconds > 0 &&
         std::min({shape.m, shape.n, shape.batch, shape.k}) > 0 && flopsOf(shape) < kMostFlops;
}

// K and the batch say less about which kernel suits than M and N do.
std::array<double, 4> placeOf(const Shape& shape) {
  const auto scale = [](int64_t side) { return std::log2(static_cast<double>(side) + 8); };
  return {scale(shape.m), scale(shape.n), 0.7 * scale(shape.k), 0.7 * scale(8 * shape.batch)};
}

bool hasSizesOf(const Timing& timing, const Shape& shape) {
  return timing.m == shape.m && timing.n == shape.n && timing.batch == shape.batch &&
         timing.k == shape.k;
}

// Offers that cut a product up in the same way get the same number.
std::vector<size_t> cutsOf(const std::vector<Solution>& offers) {
  std::map<std::tuple<std::array<int, 3>, int, int>, size_t> numbers;
  std::vector<size_t> cuts;
  for (const Solution& offer : offers) {
    const Recipe& recipe = offer.recipe;
    const std::tuple cut{recipe.multiply().tile, recipe.splits(),
                         recipe.hasCpuTasks() ? 0 : recipe.gpu().streamK};
    cuts.push_back(numbers.try_emplace(cut, numbers.size()).first->second);
  }
  return cuts;
}

// A cut that suits a probe may not suit a size near it, so its variants must leave room for others.
std::vector<size_t> variedRanking(const std::vector<double>& times,
                                  const std::vector<size_t>& cuts) {
  std::vector<size_t> byTime(times.size()), ranking, variants;
  std::iota(byTime.begin(), byTime.end(), 0);
  std::ranges::stable_sort(byTime, {}, [&](size_t offer) { return times[offer]; });
  std::vector<int> alike(cuts.size());
  for (const size_t offer : byTime) {
    (++alike[cuts[offer]] <= kMostAlike ? ranking : variants).push_back(offer);
  }
  ranking.insert(ranking.end(), variants.begin(), variants.end());
  return ranking;
}

}  // namespace

Predictor::Predictor(const ProblemType& type, const std::vector<Solution>& offers,
                     const std::vector<TunedSize>& entries, const DeviceInfo& device)
    : type_(type),
      offers_(offers),
      device_(device),
      clusteredDevice_(device),
      models_(offers.size()) {
  // A cluster stays within one bank of units, and banks differ in size. An H100 fills 120 of 132.
  clusteredDevice_.units -= device.units / 11;
  for (const TunedSize& entry : entries) {
    if (entry.microseconds > 0) models_.at(entry.offer).entries.push_back(&entry);
  }
  double logarithms = 0, count = 0;
  for (size_t offer = 0; offer < offers.size(); ++offer) {
    const std::vector<TimedTerms> timed = timesOf(offer, 1);
    logarithms += std::log(slownessOf(timed, usualWeightsOf(offers[offer].recipe)));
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

// Spread evenly over its timings or, if it has none, its entries.
std::vector<TimedTerms> Predictor::timesOf(size_t offer, size_t most) const {
  const Recipe& recipe = offers_[offer].recipe;
  const std::vector<Timing>& timings = offers_[offer].timings;
  std::vector<TimedTerms> timed;
  const auto add = [&](const Shape& shape, double microseconds) {
    if (!isUsableTime(shape, microseconds) || whyNotServed(recipe, shape)) return;
    timed.push_back({shape, termsAt(recipe, shape), microseconds});
  };
  const size_t known = timings.empty() ? models_[offer].entries.size() : timings.size();
  const size_t taken = std::min(known, most);
  timed.reserve(taken);
  for (size_t i = 0; i < taken; ++i) {
    if (timings.empty()) {
      const TunedSize& entry = *models_[offer].entries[i * known / taken];
      add(entry.shape, entry.microseconds);
    } else if (const auto& [m, n, batch, k, time] = timings[i * known / taken];
               isUsableTime({m, n, batch, k}, time)) {
      add(denseShape(type_, m, n, batch, k), time);
    }
  }
  return timed;
}

// A prediction only has to be right where its offer might win.
double Predictor::relevanceOf(const TimedTerms& timed) const {
  std::call_once(compared_, [&] {
    for (const Solution& offer : offers_) {
      for (const auto& [m, n, batch, k, time] : offer.timings) {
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

Terms Predictor::fit(size_t offer) const {
  Terms weights = usualWeightsOf(offers_[offer].recipe);
  std::vector<TimedTerms> timed = timesOf(offer, kMostTimesToFit);
  for (TimedTerms& one : timed) one.relevance = relevanceOf(one);
  if (!timed.empty()) return fittedWeights(timed, weights);
  for (double& weight : weights) weight *= usualSlowness_;
  return weights;
}

const Terms& Predictor::weightsOf(size_t offer) const {
  Model& model = models_[offer];
  std::call_once(model.fitted, [&] { model.weights = fit(offer); });
  return model.weights;
}

double Predictor::roughMicroseconds(size_t offer, const Shape& shape) const {
  return microsecondsOf(termsAt(offers_[offer].recipe, shape), weightsOf(offer));
}

Residuals Predictor::residualsOf(size_t offer) const {
  const Recipe& recipe = offers_[offer].recipe;
  std::vector<Residual> known;
  for (const auto& [shape, terms, microseconds, relevance] : timesOf(offer, kMostTimesToFit)) {
    known.push_back({traitsOf(type_, recipe, shape, deviceFor(recipe)),
                     microseconds / microsecondsOf(terms, weightsOf(offer))});
  }
  return Residuals(known);
}

double Predictor::correction(size_t offer, const Shape& shape) const {
  // The traits are a GPU's, and a CPU has too few probes.
  if (device_.target.backend == Backend::Cpu) return 1;
  Model& model = models_[offer];
  std::call_once(model.refined, [&] { model.residuals = residualsOf(offer); });
  const Recipe& recipe = offers_[offer].recipe;
  return model.residuals.factorAt(traitsOf(type_, recipe, shape, deviceFor(recipe)));
}

double Predictor::slownessOfOffer(size_t offer) const {
  const std::vector<TimedTerms> timed = timesOf(offer, kMostTimesToScale);
  return timed.empty() ? usualSlowness_ : slownessOf(timed, usualWeightsOf(offers_[offer].recipe));
}

// Without fitting, which would take long for hundreds of offers.
void Predictor::rankAtProbes() const {
  std::vector<double> slowness(offers_.size()), times(offers_.size());
  for (size_t offer = 0; offer < offers_.size(); ++offer) slowness[offer] = slownessOfOffer(offer);
  const std::vector<size_t> cuts = cutsOf(offers_);
  std::vector<Shape> probes = probeShapes(type_, device_);
  probes.resize(std::min(probes.size(), kMostLandmarks));
  for (const Shape& probe : probes) {
    for (size_t offer = 0; offer < offers_.size(); ++offer) {
      const Recipe& recipe = offers_[offer].recipe;
      const std::vector<Timing>& timings = offers_[offer].timings;
      const auto timing = std::ranges::find_if(timings, [&](const Timing& one) {
        return hasSizesOf(one, probe) && isUsableTime(probe, one.microseconds);
      });
      times[offer] =
          timing != timings.end()
              ? timing->microseconds
              : slowness[offer] * microsecondsOf(termsAt(recipe, probe), usualWeightsOf(recipe));
    }
    landmarks_.push_back({placeOf(probe), variedRanking(times, cuts)});
  }
}

std::vector<const std::vector<size_t>*> Predictor::rankingsNear(const Shape& shape) const {
  std::call_once(ranked_, [&] { rankAtProbes(); });
  const std::array<double, 4> place = placeOf(shape);
  std::vector<std::pair<double, size_t>> distances(landmarks_.size());
  for (size_t i = 0; i < landmarks_.size(); ++i) {
    distances[i].second = i;
    for (size_t axis = 0; axis < place.size(); ++axis) {
      distances[i].first += std::pow(place[axis] - landmarks_[i].place[axis], 2);
    }
  }
  std::vector<const std::vector<size_t>*> rankings(std::min(kNearProbes, distances.size()));
  std::ranges::partial_sort(distances, distances.begin() + std::ssize(rankings));
  for (size_t i = 0; i < rankings.size(); ++i) {
    rankings[i] = &landmarks_[distances[i].second].ranking;
  }
  return rankings;
}

}  // namespace gemmtune
