#include "tune/search/surrogate.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/parameters.h"

namespace gemmtune {
namespace {

using Weight = std::array<float, 3>;

// A Weight has an item for each of the three covariances. These are maximum-likelihood fits to the
// faster trials in tests/recordings/. The variances are then doubled, and that of cliffs doubled
// again, since the search also meets slower trials.
constexpr Weight kVariances{0.0062, 0.007, 0.002};
constexpr float kTaskVariance = 0.02;
constexpr float kUnpredictableVariance = 0.01;
constexpr Weight kListWeight{0.01, 0.29, 0.03};
constexpr Weight kListItemWeight{0.1, 0.01, 0.01};
constexpr Weight kCompiledWeight{0.13, 0.19, 0.46};
constexpr Weight kLaunchWeight{0.02, 0.03, 0.03};
// These weigh the tile's M, N and K, the threads, the accumulators per thread, and the shared
// memory.
constexpr std::array<Weight, 6> kGeometryWeights{{{0.045, 0.02, 0.025},
                                                  {0.03, 0.04, 0.03},
                                                  {0.02, 0.02, 0.015},
                                                  {0.01, 0.16, 0.01},
                                                  {0.045, 0.02, 0.035},
                                                  {0.015, 0.8, 0.02}}};
constexpr Weight kOtherTaskWeight{0.025, 0.12, 0.2};
// These weigh a size's M, N and K, and arithmetic's share of its time.
constexpr std::array<Weight, 4> kTaskWeights{
    {{0.006, 0.015, 0.13}, {0.01, 0.017, 0.23}, {0.012, 0.02, 0.02}, {0.05, 0.2, 0.12}}};
// These weigh squared differences, of Trial::prior and of Trial::use.
constexpr Weight kPriorWeight{0.15, 0.33, 0.18};
constexpr std::array<Weight, 5> kUseWeights{{{1.9, 0.33, 0.44},
                                             {0.007, 0.48, 0.025},
                                             {0.006, 24, 0.012},
                                             {0.05, 0.016, 0.02},
                                             {0.95, 4.5, 0.4}}};

float octavesOf(double value) { return std::log2(std::max(value, 1.0)); }

void addWeighted(Weight& sum, const Weight& weight, float distance) {
  for (size_t part = 0; part < sum.size(); ++part) sum[part] += weight[part] * distance;
}

constexpr float kNoiseVariance = 5e-5;
// Residuals are capped at this many standard deviations. A kernel that is far slower than expected
// has usually met a cliff of its own, which must not count against similar kernels.
constexpr double kMostResidual = 1.2;
// The pool is narrowed so that taking a trial costs about this many multiplications, but never
// below the smallest size.
constexpr size_t kMostWork = 2'500'000;
constexpr size_t kSmallestPool = 3000;

// Near the best time this is the relative loss. It levels off, since how slow a slow trial is says
// little about the fast ones.
float softened(double logarithm) { return (1 - std::exp(-2 * logarithm)) / 2; }

// The cost model overstates differences, so its prediction is shrunk.
float expectationOf(const Trial& trial) { return 0.7F * softened(trial.prior); }

std::vector<Trial> orderedByCandidate(std::vector<Trial> trials) {
  std::ranges::stable_sort(trials, {}, &Trial::candidate);
  return trials;
}

std::vector<GaussianProcess::Prior> priorsOf(const std::vector<Trial>& trials) {
  std::vector<GaussianProcess::Prior> priors;
  priors.reserve(trials.size());
  for (const Trial& trial : trials) {
    priors.push_back({expectationOf(trial), Covariance::variance(trial)});
  }
  return priors;
}

}  // namespace

Trial trialOf(size_t task, size_t candidate, const Cost& cost, const Cost& least) {
  const double time = cost.microseconds();
  return {task,
          candidate,
          static_cast<float>(std::log(time / least.microseconds())),
          {static_cast<float>(cost.arithmetic / time), octavesOf(cost.threadsAtOnce),
           octavesOf(cost.tiles), octavesOf(cost.tilesK), static_cast<float>(cost.evenness)},
          cost.dependsOnRegisters};
}

Covariance::Covariance(const std::vector<Solution>& candidates, size_t tasks)
    : candidates_(candidates),
      traits_(candidates.size()),
      tasks_(tasks),
      lastDistances_(tasks, {SIZE_MAX, {}}) {
  std::map<std::string, size_t> items;
  for (const Solution& candidate : candidates) {
    for (const auto& [name, value] : candidate.parameters) {
      const auto* list = std::get_if<IntList>(&value);
      size_t& most = items[name];
      if (list != nullptr) most = std::max(most, list->size());
    }
  }
  parameters_.assign(items.begin(), items.end());
  lengthWeights_.assign(kGeometryWeights.begin(), kGeometryWeights.end());
  for (const auto& [name, count] : parameters_) {
    const Parameter* parameter = findParameter(name);
    const bool atLaunch = parameter != nullptr && parameter->binding == Binding::Launch;
    valueWeights_.push_back(count > 0 ? kListWeight : atLaunch ? kLaunchWeight : kCompiledWeight);
    lengthWeights_.insert(lengthWeights_.end(), count, kListItemWeight);
  }
}

void Covariance::describeTask(size_t task, const Shape& shape, const Cost& least) {
  tasks_[task] = {octavesOf(shape.m), octavesOf(shape.n), octavesOf(shape.k),
                  static_cast<float>(least.arithmetic / least.microseconds())};
}

const Covariance::Traits& Covariance::traitsOf(size_t candidate) {
  Traits& traits = traits_[candidate];
  if (!traits.lengths.empty()) return traits;
  const Pass& pass = candidates_[candidate].recipe.multiply();
  traits.lengths = {octavesOf(pass.tile[0]),
                    octavesOf(pass.tile[1]),
                    octavesOf(pass.tile[2]),
                    octavesOf(pass.threads),
                    octavesOf(1.0 * pass.tile[0] * pass.tile[1] / pass.threads),
                    octavesOf(pass.sharedBytes)};
  const Parameters& given = candidates_[candidate].parameters;
  for (const auto& [name, count] : parameters_) {
    const auto found = given.find(name);
    const bool has = found != given.end();
    traits.values.push_back(has ? std::hash<std::string>()(toText(found->second)) : 0);
    const IntList* list = has ? std::get_if<IntList>(&found->second) : nullptr;
    for (size_t item = 0; item < count; ++item) {
      traits.lengths.push_back(list != nullptr && item < list->size() ? octavesOf((*list)[item])
                                                                      : 0);
    }
  }
  return traits;
}

Covariance::Parts Covariance::candidateDistance(const Traits& one, const Traits& other) const {
  Parts sum{};
  for (size_t index = 0; index < valueWeights_.size(); ++index) {
    addWeighted(sum, valueWeights_[index], one.values[index] != other.values[index] ? 1 : 0);
  }
  for (size_t index = 0; index < lengthWeights_.size(); ++index) {
    addWeighted(sum, lengthWeights_[index], std::abs(one.lengths[index] - other.lengths[index]));
  }
  return sum;
}

Covariance::Parts Covariance::taskDistance(size_t one, size_t other) const {
  if (one == other) return {};
  Parts sum = kOtherTaskWeight;
  for (size_t index = 0; index < kTaskWeights.size(); ++index) {
    addWeighted(sum, kTaskWeights[index], std::abs(tasks_[one][index] - tasks_[other][index]));
  }
  return sum;
}

float Covariance::variance(const Trial& trial) {
  return kVariances[0] + kVariances[1] + kVariances[2] + kTaskVariance +
         (trial.isUnpredictable ? kUnpredictableVariance : 0);
}

std::vector<float> Covariance::covariances(const Trial& one, std::span<const Trial> others) {
  std::vector<float> result;
  result.reserve(others.size());
  const Traits& traits = traitsOf(one.candidate);
  // Trials come ordered by candidate, so most distances are worked out once.
  size_t candidate = SIZE_MAX;
  Parts ofCandidate{};
  for (const Trial& other : others) {
    if (other.candidate != candidate) {
      candidate = other.candidate;
      ofCandidate = candidateDistance(traits, traitsOf(candidate));
    }
    auto& [comparedWith, ofTask] = lastDistances_[other.task];
    if (comparedWith != one.task) {
      comparedWith = one.task;
      ofTask = taskDistance(one.task, other.task);
    }
    Parts sum = ofCandidate;
    addWeighted(sum, ofTask, 1);
    addWeighted(sum, kPriorWeight, (one.prior - other.prior) * (one.prior - other.prior));
    for (size_t index = 0; index < kUseWeights.size(); ++index) {
      const float difference = one.use[index] - other.use[index];
      addWeighted(sum, kUseWeights[index], difference * difference);
    }
    float& covariance = result.emplace_back(one.task == other.task ? kTaskVariance : 0);
    if (one.isUnpredictable && other.isUnpredictable && one.candidate == other.candidate) {
      covariance += kUnpredictableVariance;
    }
    for (size_t part = 0; part < sum.size(); ++part) {
      // Capping the exponent keeps denormals, which are slow, out of the sums.
      covariance += kVariances[part] * std::exp(-std::min(sum[part], 20.0F));
    }
  }
  return result;
}

Surrogate::Surrogate(Covariance& covariance, std::vector<Trial> pool)
    : covariance_(covariance),
      pool_(orderedByCandidate(std::move(pool))),
      process_(priorsOf(pool_), kNoiseVariance) {}

void Surrogate::take(size_t place) {
  process_.observe(place, covariance_.covariances(pool_[place], pool_));
  taken_.push_back(pool_[place]);
}

void Surrogate::learn(const std::function<double(const Trial&)>& lossOf) {
  std::vector<float> losses;
  losses.reserve(taken_.size());
  for (const Trial& trial : taken_) losses.push_back(softened(std::log(lossOf(trial))));
  process_.fit(losses, kMostResidual);
}

double Surrogate::zScore(size_t place) const {
  return -process_.mean(place) / std::sqrt(std::max(process_.variance(place), 1e-8F));
}

double Surrogate::expectedImprovement(size_t place) const {
  const double deviation = std::sqrt(std::max(process_.variance(place), 1e-8F));
  const double score = zScore(place);
  // Far in the tail the formula underflows. Only the order matters there, so any rising function
  // will do.
  if (score < -4) return deviation * 1e-4 / (score * score * score * score);
  return deviation * (score * std::erfc(-score / std::numbers::sqrt2) / 2 +
                      std::exp(-score * score / 2) / std::sqrt(2 * std::numbers::pi));
}

void Surrogate::narrow(const std::function<std::optional<size_t>(const Trial&)>& shareOf) {
  const size_t most = std::max(kMostWork / (taken_.size() + 1), kSmallestPool);
  if (pool_.size() <= most + most / 4) return;
  std::vector<size_t> kept;
  std::map<size_t, std::vector<size_t>> open;  // by share
  for (size_t place = 0; place < pool_.size(); ++place) {
    if (isTaken(place)) continue;
    const auto share = shareOf(pool_[place]);
    (share ? open[*share] : kept).push_back(place);
  }
  for (auto& [share, places] : open) {
    std::ranges::stable_sort(places, {}, [&](size_t place) { return -zScore(place); });
    places.resize(std::min(places.size(), most / open.size()));
    kept.insert(kept.end(), places.begin(), places.end());
  }
  std::ranges::sort(kept);
  keepPositions(pool_, kept);
  process_.keepPoints(kept);
}

}  // namespace gemmtune
