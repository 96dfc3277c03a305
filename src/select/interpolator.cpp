#include "select/interpolator.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "select/cost_model.h"
#include "select/launch_plan.h"

namespace gemmtune {
namespace {

// A full wave of tiles is slower than a partial one, since units share the cache and the power.
constexpr double kFullnessExponent = 0.25;
// With a measured time on one side only, predicted gains are discounted and predicted losses are
// inflated. So the winner of the rung above stays unless another is clearly faster.
constexpr double kTrustInGain = 0.75;
constexpr double kTrustInLoss = 1.25;
constexpr double kDoubtAboveLastTime = 1.02;
// A measured time says little about an N that differs from its own by more than this factor.
constexpr int64_t kFurthestTime = 2;
// A file's timings can have any sizes, and larger ones would overflow their strides.
constexpr double kMostTimedFlops = 1e18;

// The nearest times on either side of a count. Of two at one count, the first stays.
struct NearestTimes {
  struct Known {
    int64_t n;
    double microseconds;
  };

  void consider(int64_t at, double microseconds) {
    if (!std::isfinite(microseconds) || microseconds <= 0) return;
    if (at / kFurthestTime > n || at < n / kFurthestTime || at <= 0) return;
    if (at >= n && (!above || at < above->n)) above = Known{at, microseconds};
    if (at < n && (!below || at > below->n)) below = Known{at, microseconds};
  }

  int64_t n;
  std::optional<Known> below, above;
};

std::vector<Ladder> laddersOfEntries(const std::vector<TunedSize>& entries) {
  std::vector<Shape> shapes(entries.size());
  std::ranges::transform(entries, shapes.begin(), &TunedSize::shape);
  return laddersOf(shapes);
}

}  // namespace

Interpolator::Interpolator(const ProblemType& type, const std::vector<Solution>& solutions,
                           const std::vector<TunedSize>& entries, const DeviceInfo& device)
    : type_(type),
      solutions_(solutions),
      entries_(entries),
      device_(device),
      ladders_(laddersOfEntries(entries)) {
  if (ladders_.empty()) return;
  for (size_t solution = 0; solution < solutions.size(); ++solution) {
    for (const auto& [m, n, batch, k, microseconds] : solutions[solution].timings) {
      if (std::min({m, n, batch, k}) <= 0 || flopsOf({m, n, batch, k}) > kMostTimedFlops) continue;
      const Ladder* ladder = ladderOf(denseShape(type, m, n, batch, k));
      if (ladder == nullptr) continue;
      const size_t above = ladder->rungAbove(n);
      if (n != ladder->rungs[above - 1].n + 1) continue;
      timedInGaps_.emplace(ladder->rungs[above].index, solution);
    }
  }
}

const Ladder* Interpolator::ladderOf(const Shape& shape) const {
  const LadderKey key = ladderKeyOf(shape);
  const auto found = std::ranges::lower_bound(
      ladders_, std::pair(key, shape.n), {},
      [](const Ladder& ladder) { return std::pair(ladderKeyOf(ladder.top), ladder.top.n); });
  const bool isOnIt =
      found != ladders_.end() && ladderKeyOf(found->top) == key && found->rungs.front().n < shape.n;
  return isOnIt ? &*found : nullptr;
}

// It steps with whole tiles and waves of them. Only its ratios are used.
double Interpolator::workOf(size_t solution, const Shape& shape) const {
  const Cost cost = costOf(type_, solutions_[solution].recipe, shape, device_);
  return cost.microseconds() * std::pow(cost.evenness, kFullnessExponent);
}

std::optional<double> Interpolator::microsecondsOf(size_t solution, const Ladder& ladder,
                                                   size_t above, const Shape& shape) const {
  const Recipe& recipe = solutions_[solution].recipe;
  NearestTimes known{shape.n};
  const auto consider = [&](int64_t n, double microseconds) {
    if (n <= ladder.top.n && n > 0 && !whyNotServed(recipe, ladder.shapeAt(type_, n))) {
      known.consider(n, microseconds);
    }
  };
  for (const auto& [n, index] : ladder.rungsNear(above)) {
    if (entries_[index].solution == solution) consider(n, entries_[index].microseconds);
  }
  if (ladderKeyOf(shape) ==
      ladderKeyOf(denseShape(type_, shape.m, shape.n, shape.batch, shape.k))) {
    for (const auto& [m, n, batch, k, microseconds] : solutions_[solution].timings) {
      if (m == shape.m && k == shape.k && batch == shape.batch) consider(n, microseconds);
    }
  }

  const auto workAt = [&](int64_t n) { return workOf(solution, ladder.shapeAt(type_, n)); };
  const double work = workAt(shape.n);
  if (known.below && known.above) {
    const auto [low, lowTime] = *known.below;
    const auto [high, highTime] = *known.above;
    const double lowWork = workAt(low), rise = workAt(high) - lowWork;
    const double fraction =
        rise > 0 ? (work - lowWork) / rise
                 : static_cast<double>(shape.n - low) / static_cast<double>(high - low);
    return std::lerp(lowTime, highTime, std::clamp(fraction, 0.0, 1.0));
  }
  if (known.above) {
    return known.above->microseconds *
           std::pow(std::min(work / workAt(known.above->n), 1.0), kTrustInGain);
  }
  if (!known.below) return std::nullopt;
  return known.below->microseconds * kDoubtAboveLastTime *
         std::pow(std::max(work / workAt(known.below->n), 1.0), kTrustInLoss);
}

std::vector<Choice> Interpolator::choicesAt(const Shape& shape) const {
  const Ladder* ladder = ladderOf(shape);
  if (ladder == nullptr) return {};
  const size_t above = ladder->rungAbove(shape.n);
  std::vector<Choice> choices;
  const auto consider = [&](size_t solution) {
    if (std::ranges::count(choices, solution, &Choice::solution) > 0 ||
        whyNotServed(solutions_[solution].recipe, shape)) {
      return;
    }
    if (const auto time = microsecondsOf(solution, *ladder, above, shape)) {
      choices.push_back({.solution = solution, .microseconds = *time, .betweenRungs = true});
    }
  };
  for (const Rung& rung : ladder->rungsNear(above) | std::views::reverse) {
    consider(entries_[rung.index].solution);
  }
  const auto [first, end] = timedInGaps_.equal_range(ladder->rungs[above].index);
  for (const auto& [entry, solution] : std::ranges::subrange(first, end)) consider(solution);
  return choices;
}

}  // namespace gemmtune
