#include "select/chooser.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "select/interpolator.h"
#include "select/launch_plan.h"
#include "select/predictor.h"

namespace gemmtune {
namespace {

// With more solutions than this, only a shortlist is predicted, which bounds the cost of a choice.
constexpr size_t kMostSolutionsInFull = 32;
constexpr size_t kShortlistLength = 20;
// Only the few solutions that come near the fastest have their predictions corrected.
constexpr size_t kFinalists = 5;
constexpr double kNearEnough = 1.25;

auto entryKeyOf(const Shape& shape) { return std::tie(shape.m, shape.n, shape.batch, shape.k); }

}  // namespace

struct Chooser::Tables {
  Tables(const ProblemType& problemType, std::vector<Solution> allSolutions,
         std::vector<TunedSize> allEntries, DeviceInfo deviceInfo)
      : type(problemType),
        solutions(std::move(allSolutions)),
        entries(std::move(allEntries)),
        device(std::move(deviceInfo)),
        entriesBySize(entries.size()) {
    std::iota(entriesBySize.begin(), entriesBySize.end(), 0);
    std::ranges::stable_sort(entriesBySize, {},
                             [&](size_t entry) { return entryKeyOf(entries[entry].shape); });
    for (size_t solution = 0; solution < solutions.size(); ++solution) {
      summation = solutions[solution].recipe.summation;
      if (!isGeneral(solution)) break;
    }
  }

  bool serves(size_t solution, const Call& call, int64_t workspaceLimit) const {
    const Recipe& recipe = solutions[solution].recipe;
    return recipe.summation == summation && !whyNotServed(recipe, call.shape, device) &&
           (workspaceLimit == INT64_MAX ||
            workspaceBytes(recipe, call, device.units) <= workspaceLimit);
  }

  bool isGeneral(size_t solution) const { return isGeneralKernel(solutions[solution].recipe); }

  auto orderOf(const Choice& choice) const {
    return std::tuple{isGeneral(choice.solution), choice.microseconds, choice.solution};
  }

  Choice predicted(size_t solution, const Shape& shape) const {
    return {solution, std::nullopt,
            predictor.roughMicroseconds(solution, shape) * predictor.correction(solution, shape)};
  }

  // Among the entries with the call's sizes, picks the first that shares the most strides with it.
  std::optional<Choice> byEntry(const Call& call, int64_t workspaceLimit) const {
    const Shape& shape = call.shape;
    std::optional<Choice> choice;
    int mostAlike = -1;
    for (const size_t index :
         std::ranges::equal_range(entriesBySize, entryKeyOf(shape), {},
                                  [&](size_t entry) { return entryKeyOf(entries[entry].shape); })) {
      const auto& [tuned, solution, microseconds] = entries[index];
      const auto alike =
          static_cast<int>(std::ranges::count(std::array{tuned.a == shape.a, tuned.b == shape.b,
                                                         tuned.c == shape.c, tuned.d == shape.d},
                                              true));
      if (alike <= mostAlike || !serves(solution, call, workspaceLimit)) continue;
      mostAlike = alike;
      choice = Choice{solution, index, microseconds};
    }
    return choice;
  }

  // The general kernel is left out: it wins a tuned size only where nothing else serves, which says
  // nothing about the sizes between.
  std::vector<Choice> nearbyWinners(const Call& call, int64_t workspaceLimit) const {
    std::vector<Choice> choices = interpolator.choicesAt(call.shape);
    std::erase_if(choices, [&](const Choice& choice) {
      return isGeneral(choice.solution) || !serves(choice.solution, call, workspaceLimit);
    });
    return choices;
  }

  std::optional<Choice> byLadder(const Call& call, int64_t workspaceLimit) const {
    const std::vector<Choice> choices = nearbyWinners(call, workspaceLimit);
    if (choices.empty()) return std::nullopt;
    return std::ranges::min(choices, {}, &Choice::microseconds);
  }

  // Returns every solution that serves the call or, of many, those that do best at the nearest
  // probe sizes.
  std::vector<size_t> shortlist(const Call& call, int64_t workspaceLimit) const {
    std::vector<size_t> listed;
    listed.reserve(kMostSolutionsInFull);
    std::vector<bool> seen(solutions.size());
    const auto consider = [&](size_t solution) {
      if (!seen[solution] && serves(solution, call, workspaceLimit)) listed.push_back(solution);
      seen[solution] = true;
    };
    if (solutions.size() <= kMostSolutionsInFull) {
      for (size_t solution = 0; solution < solutions.size(); ++solution) consider(solution);
      return listed;
    }
    const auto rankings = predictor.rankingsNear(call.shape);
    for (size_t place = 0; place < solutions.size() && listed.size() < kShortlistLength; ++place) {
      for (const std::vector<size_t>* ranking : rankings) consider((*ranking)[place]);
    }
    return listed;
  }

  std::optional<Choice> byPrediction(const Call& call, int64_t workspaceLimit) const {
    std::vector<Choice> choices;
    choices.reserve(kMostSolutionsInFull);
    for (const size_t solution : shortlist(call, workspaceLimit)) {
      choices.push_back(
          {solution, std::nullopt, predictor.roughMicroseconds(solution, call.shape)});
    }
    if (choices.empty()) return std::nullopt;
    const auto order = [&](const Choice& choice) { return orderOf(choice); };
    const auto end = choices.begin() + static_cast<int>(std::min(choices.size(), kFinalists));
    std::ranges::partial_sort(choices, end, {}, order);
    choices.erase(end, choices.end());
    const double bound = choices.front().microseconds * kNearEnough;
    std::erase_if(choices, [&](const Choice& choice) { return choice.microseconds > bound; });
    for (Choice& one : choices) one.microseconds *= predictor.correction(one.solution, call.shape);
    return std::ranges::min(choices, {}, order);
  }

  Choice withWorkspace(Choice choice, const Call& call) const {
    choice.workspaceBytes = workspaceBytes(solutions[choice.solution].recipe, call, device.units);
    return choice;
  }

  ProblemType type;
  std::vector<Solution> solutions;
  std::vector<TunedSize> entries;
  DeviceInfo device;
  std::vector<size_t> entriesBySize;
  // This is the fast kernels' order of summation. A general kernel with another would give
  // different bits.
  Summation summation = Summation::Any;
  Predictor predictor{type, solutions, entries, device};
  Interpolator interpolator{type, solutions, entries, device};
};

Chooser::Chooser(const ProblemType& type, std::vector<Solution> solutions,
                 std::vector<TunedSize> entries, const DeviceInfo& device)
    : tables_(std::make_shared<Tables>(type, std::move(solutions), std::move(entries), device)) {}

std::optional<Choice> Chooser::choose(const Call& call, int64_t workspaceLimit) const {
  if (call.expectedColumns > 0 && call.expectedColumns < call.shape.n) {
    Call expected = call;
    expected.shape.n = call.expectedColumns;
    const auto choice = choose(expected, workspaceLimit);
    if (choice && tables_->serves(choice->solution, call, workspaceLimit))
      return tables_->withWorkspace(*choice, call);
  }
  std::optional<Choice> choice = tables_->byEntry(call, workspaceLimit);
  if (!choice) choice = tables_->byLadder(call, workspaceLimit);
  if (!choice) choice = tables_->byPrediction(call, workspaceLimit);
  if (!choice) return std::nullopt;
  return tables_->withWorkspace(*choice, call);
}

const Solution& Chooser::solution(size_t position) const { return tables_->solutions[position]; }

bool Chooser::hasEntryWith(int64_t m, int64_t k) const {
  return std::ranges::any_of(tables_->entries, [&](const TunedSize& entry) {
    return entry.shape.m == m && entry.shape.k == k;
  });
}

std::vector<Choice> Chooser::rank(const Call& call, int64_t workspaceLimit) const {
  const std::optional<Choice> first = choose(call, workspaceLimit);
  if (!first) return {};
  std::vector<Choice> choices{*first};
  const std::vector<Choice> nearby =
      first->betweenRungs ? tables_->nearbyWinners(call, workspaceLimit) : std::vector<Choice>();
  for (size_t solution = 0; solution < tables_->solutions.size(); ++solution) {
    if (solution == first->solution || !tables_->serves(solution, call, workspaceLimit)) continue;
    const auto near = std::ranges::find(nearby, solution, &Choice::solution);
    choices.push_back(tables_->withWorkspace(
        near != nearby.end() ? *near : tables_->predicted(solution, call.shape), call));
  }
  std::ranges::sort(choices.begin() + 1, choices.end(), {}, [&](const Choice& choice) {
    return std::pair(!choice.betweenRungs, tables_->orderOf(choice));
  });
  return choices;
}

}  // namespace gemmtune
