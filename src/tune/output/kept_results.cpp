#include "tune/output/kept_results.h"

#include <algorithm>
#include <set>

#include "formats/logic/merge.h"
#include "tune/kept/timing_method.h"
#include "tune/output/winners.h"

namespace gemmtune {
namespace {

bool isSameModel(const DeviceInfo& one, const DeviceInfo& other) {
  return one.name == other.name && one.target.architecture == other.target.architecture &&
         one.units == other.units;
}

class ResultJoiner {
 public:
  ResultJoiner(ProblemResult& result, const Config& config, const DeviceInfo& device)
      : result_(result),
        plan_(*result.plan),
        config_(config),
        device_(device),
        empty_(logicOf({&plan_}, config, device)) {
    for (const SizeResult& size : result.sizes) {
      if (!size.raceResult.winner || size.standsIn) open_.insert(size.subject.shape);
      if (size.raceResult.winner && size.standsIn) standIns_.insert(size.subject.shape);
      addMethodOf(size.subject);
    }
    for (const GroupPlan& group : plan_.groups) {
      for (const Shape& shape : group.otherShards) {
        open_.insert(shape);
        addMethodOf(caseOf(plan_.problem->type, *group.group, shape, config.settings));
      }
    }
    hasFailed_ = !hasWinner(result) && std::ranges::any_of(result.sizes, [](const auto& size) {
      return !size.skipped.empty();
    });
  }

  JoinedResults join(const EarlierOutputs& earlier) {
    std::vector<Logic> kept;
    for (auto one = earlier.logic.rbegin(); one != earlier.logic.rend() && config_.logic; ++one) {
      if (one->logic.problem.type != plan_.problem->type) continue;
      kept.push_back(keepRowsOf(one->logic));
    }
    const std::vector<Winner> winners =
        earlier.run ? keepWinnersOf(*earlier.run) : std::vector<Winner>();
    for (SizeResult& size : result_.sizes) {
      if (size.standsIn && result_.kept.contains(size.subject.shape)) size.raceResult = {};
    }

    joined_.logic = logicOf(result_, config_, device_);
    for (const Logic& rows : kept) {
      if (!rows.rows.empty()) mergeInto(joined_.logic, rows);
    }
    pruneSolutions(joined_.logic);
    joined_.winners = winnersOf(result_);
    joined_.winners.insert(joined_.winners.end(), winners.begin(), winners.end());
    if (!result_.kept.empty()) restoreOrder();

    for (const LogicRow& row : joined_.logic.rows) elsewhere_.erase(row.shape);
    for (const auto& [shape, row] : result_.kept) elsewhere_.erase(shape);
    joined_.ofOtherDevices = elsewhere_.size();
    if (!elsewhere_.empty()) joined_.otherDevice = elsewhere_.begin()->second;
    return std::move(joined_);
  }

 private:
  void addMethodOf(const Case& subject) {
    methods_.insert(timingMethodOf(subject.inputs, config_.settings.timing));
  }

  bool isOpen(const Shape& shape) const { return hasFailed_ || open_.contains(shape); }

  Logic keepRowsOf(const Logic& logic) {
    Logic kept = empty_;
    kept.solutions = logic.solutions;
    std::vector<std::shared_ptr<const Solution>> solutions;
    solutions.reserve(logic.solutions.size());
    for (LogicSolution& named : kept.solutions) {
      solutions.push_back(std::make_shared<const Solution>(named));
      // A library compares all timings with each other, so those of another timing method are
      // dropped.
      if (!methods_.contains(named.method)) named.timings.clear();
    }
    for (const LogicRow& row : logic.rows) {
      if (!isOpen(row.shape) || result_.kept.contains(row.shape)) continue;
      const LogicSolution& named = logic.solutions[row.solution];
      if (result_.wrongFingerprints.contains(named.fingerprint)) {
        ++joined_.withdrawn;
      } else if (!isSameDevice(logic, empty_)) {
        elsewhere_.emplace(row.shape, describeDevice(logic));
      } else if (named.family != generalFamily().name || !standIns_.contains(row.shape)) {
        kept.rows.push_back(row);
        result_.kept[row.shape] = {solutions[row.solution], microsecondsOf(logic, row)};
      }
    }
    return kept;
  }

  // If the run writes logic, an earlier winner is kept whenever its row is.
  std::vector<Winner> keepWinnersOf(const FinishedRun& run) {
    std::vector<Winner> kept;
    for (const Winner& winner : run.winners) {
      const Shape& shape = winner.subject.shape;
      if (winner.subject.type != plan_.problem->type || !isOpen(shape)) continue;
      if (!isSameModel(run.info, device_)) {
        elsewhere_.emplace(shape, describeDevice({.architecture = run.info.target.architecture,
                                                  .deviceName = run.info.name,
                                                  .units = run.info.units}));
      } else if (result_.kept.contains(shape)) {
        kept.push_back(winner);
      } else if (!standIns_.contains(shape) && !elsewhere_.contains(shape) &&
                 !wasWrong(winner.recipe)) {
        kept.push_back(winner);
        if (config_.logic) continue;
        result_.kept[shape] = {std::make_shared<Solution>(Solution{.name = winner.name}),
                               winner.microseconds};
      }
    }
    return kept;
  }

  bool wasWrong(const Recipe& recipe) const {
    return std::ranges::any_of(result_.failures, [&](const auto& entry) {
      return entry.second.measurement.status == Status::Wrong &&
             plan_.candidates[entry.first].recipe == recipe;
    });
  }

  // This run's sizes come first, in the config's order.
  void restoreOrder() {
    std::map<Shape, size_t> places;
    for (const SizeResult& size : result_.sizes) places.emplace(size.subject.shape, places.size());
    const auto placeOf = [&](const Shape& shape) {
      const auto place = places.find(shape);
      return place != places.end() ? place->second : SIZE_MAX;
    };
    std::ranges::stable_sort(joined_.logic.rows, {},
                             [&](const LogicRow& row) { return placeOf(row.shape); });
    std::ranges::stable_sort(joined_.winners, {},
                             [&](const Winner& winner) { return placeOf(winner.subject.shape); });
  }

  ProblemResult& result_;
  const ProblemPlan& plan_;
  const Config& config_;
  const DeviceInfo& device_;
  Logic empty_;  // this run's logic, without solutions and rows
  std::set<Shape> open_, standIns_;
  std::set<std::string> methods_;  // the timing methods of the config's sizes
  bool hasFailed_ = false;
  std::map<Shape, std::string> elsewhere_;
  JoinedResults joined_;
};

}  // namespace

void addEarlierWinners(Plan& plan, const FinishedRun& run, const DeviceInfo& device) {
  if (!isSameModel(run.info, device)) return;
  for (ProblemPlan& problem : plan.problems) {
    std::map<Recipe, std::optional<size_t>> ids;
    for (const Winner& winner : run.winners) {
      if (winner.subject.type != problem.problem->type) continue;
      const auto [entry, isNew] = ids.try_emplace(winner.recipe);
      if (isNew) {
        const auto same = std::ranges::find(problem.candidates, winner.recipe, &Solution::recipe);
        if (same != problem.candidates.end()) entry->second = same - problem.candidates.begin();
      }
      problem.earlierWinners[winner.subject.shape] = entry->second;
    }
  }
}

JoinedResults joinWithEarlier(ProblemResult& result, const EarlierOutputs& earlier,
                              const Config& config, const DeviceInfo& device) {
  return ResultJoiner(result, config, device).join(earlier);
}

}  // namespace gemmtune
