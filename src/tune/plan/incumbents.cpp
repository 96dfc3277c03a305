#include "tune/plan/incumbents.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tune/kept/timing_method.h"
#include "tune/plan/built_logic.h"
#include "tune/plan/row_index.h"

namespace gemmtune {
namespace {

class IncumbentFinder {
 public:
  IncumbentFinder(ProblemPlan& plan, const LogicFile& earlier, const DeviceInfo& device,
                  std::vector<std::string>& notices)
      : plan_(plan),
        earlier_(earlier),
        device_(device),
        notices_(notices),
        rows_(earlier.logic.rows) {}

  void addTo(GroupPlan& group) {
    std::set<size_t> present(group.candidates.begin(), group.candidates.end());
    for (const Shape& shape : group.group->sizes) addTo(group, shape, present);
  }

 private:
  void addTo(GroupPlan& group, const Shape& shape, std::set<size_t>& present) {
    const LogicRow* own = rows_.rowOf(shape);
    const LogicRow* nearest = rows_.nearestOtherThan(shape);
    for (const LogicRow* row : {own, nearest}) {
      const auto id = row != nullptr ? idOf(row->solution) : std::nullopt;
      if (!id) continue;
      if (present.insert(*id).second) group.candidates.push_back(*id);
      CandidateIds& first = plan_.firstCandidates[shape];
      if (std::ranges::count(first, *id) == 0) first.push_back(*id);
      if (row == own) plan_.incumbents[shape] = {*id, isFromHere() ? &earlier_ : nullptr, row};
    }
  }

  bool isFromHere() const {
    const Logic& logic = earlier_.logic;
    return !logic.fromTensile && logic.deviceName == device_.name &&
           logic.architecture == device_.target.architecture && logic.units == device_.units;
  }

  std::optional<size_t> idOf(size_t solution) {
    const auto [entry, isNew] = ids_.try_emplace(solution);
    if (!isNew) return entry->second;
    const LogicSolution& named = earlier_.logic.solutions[solution];
    auto built = candidateOf(named, plan_.problem->type, device_.target);
    if (const auto* rejection = std::get_if<Rejection>(&built)) {
      notices_.push_back(fmt::format("{}: {} is left out: {}", earlier_.file.string(), named.name,
                                     rejection->reason));
      return std::nullopt;
    }
    auto& candidate = std::get<Solution>(built);
    auto known = std::ranges::find(plan_.candidates, candidate.recipe, &Solution::recipe);
    if (known == plan_.candidates.end()) {
      known = plan_.candidates.insert(known - 1, std::move(candidate));
      ++plan_.inherited;
    }
    // The general kernel never races.
    if (const size_t id = known - plan_.candidates.begin(); id != plan_.general()) {
      entry->second = id;
    }
    return entry->second;
  }

  ProblemPlan& plan_;
  const LogicFile& earlier_;
  const DeviceInfo& device_;
  std::vector<std::string>& notices_;
  RowIndex rows_;
  std::map<size_t, std::optional<size_t>> ids_;
};

}  // namespace

std::vector<LogicFile> readLogicFiles(const std::vector<std::filesystem::path>& paths) {
  std::vector<LogicFile> earlier;
  for (const std::filesystem::path& path : paths) {
    for (const auto& file : logicFilesIn(path)) {
      earlier.push_back({file, readLogicWithMethods(file)});
    }
  }
  return earlier;
}

bool hasWonHere(const ProblemPlan& plan, size_t candidate) {
  return std::ranges::any_of(plan.earlierWinners,
                             [&](const auto& size) { return size.second == candidate; }) ||
         std::ranges::any_of(plan.incumbents, [&](const auto& size) {
           return size.second.candidate == candidate && size.second.source != nullptr;
         });
}

void addIncumbents(Plan& plan, const std::vector<LogicFile>& earlier, const DeviceInfo& device) {
  bool anyMatches = earlier.empty();
  for (ProblemPlan& problem : plan.problems) {
    for (const LogicFile& one : earlier) {
      if (one.logic.problem.type != problem.problem->type) continue;
      anyMatches = true;
      IncumbentFinder finder(problem, one, device, plan.notices);
      for (GroupPlan& group : problem.groups) finder.addTo(group);
      nameCandidates(problem.candidates, problem.problem->operation);
    }
  }
  if (!anyMatches)
    plan.notices.emplace_back("none of the earlier logic is for this config's types");
}

}  // namespace gemmtune
