#include "tune/output/group_tables.h"

#include <algorithm>
#include <functional>
#include <set>

#include "tune/search/allowance.h"

namespace gemmtune {
namespace {

// A table with more empty cells than this keeps only the winners' columns, since it would otherwise
// grow as sizes times candidates.
constexpr size_t kMostEmptyCells = 4'000'000;

using Outcomes = std::map<Shape, const SizeResult*>;

struct MeasuredIds {
  std::set<size_t> tried;
  std::set<size_t> checked;  // the winners, if the sizes were timed
  size_t cells = 0;
};

MeasuredIds measuredAt(const std::vector<Shape>& shapes, const Outcomes& outcomes) {
  MeasuredIds measured;
  for (const Shape& shape : shapes) {
    const auto outcome = outcomes.find(shape);
    if (outcome == outcomes.end()) continue;
    const RaceResult& raceResult = outcome->second->raceResult;
    for (const auto& [id, time] : raceResult.times) measured.tried.insert(id);
    measured.checked.insert(raceResult.checked.begin(), raceResult.checked.end());
    measured.cells += std::max(raceResult.times.size(), raceResult.checked.size());
  }
  return measured;
}

SizeTimes timesOf(const RaceResult& raceResult, const std::map<size_t, size_t>& columns,
                  const Failures& failures) {
  SizeTimes size;
  const auto put = [&](size_t id, double microseconds) {
    const auto column = columns.find(id);
    if (column == columns.end() || failures.contains(id)) return;
    size.times[column->second] = microseconds;
    if (raceResult.winner == id) size.winner = column->second;
  };
  for (const size_t id : raceResult.checked) put(id, 0);
  for (const auto& [id, time] : raceResult.times) put(id, time.median());
  return size;
}

void addKeptRows(const ProblemResult& result, GroupTable& made) {
  std::map<const Solution*, size_t> columns;
  for (const Shape& shape : made.group.sizes) {
    const auto kept = result.kept.find(shape);
    if (kept == result.kept.end() || kept->second.solution->family.empty()) continue;
    const auto& [solution, microseconds] = kept->second;
    const auto [column, isNew] = columns.try_emplace(solution.get());
    if (isNew) {
      column->second = std::ranges::find_if(made.solutions,
                                            std::bind_front(&Solution::hasParametersOf, solution)) -
                       made.solutions.begin();
    }
    if (column->second == made.solutions.size()) {
      made.table.solutionNames.push_back(solution->name);
      made.solutions.push_back({{solution->family, solution->parameters, {}, solution->name}});
    }
    made.table.sizes[shape] = {{{column->second, microseconds}}, column->second};
  }
}

GroupTable tableOf(const GroupPlan& planned, const Outcomes& outcomes,
                   const ProblemResult& result) {
  GroupTable made{{.sizes = planned.group->sizes, .epilogueCases = planned.group->epilogueCases}};
  std::vector<Shape>& shapes = made.group.sizes;
  std::ranges::copy_if(planned.otherShards, std::back_inserter(shapes),
                       [&](const Shape& shape) { return result.kept.contains(shape); });
  const MeasuredIds measured = measuredAt(shapes, outcomes);
  const auto keepOnly = [](CandidateIds& ids, const std::set<size_t>& kept) {
    std::erase_if(ids, [&](size_t id) { return !kept.contains(id); });
  };
  CandidateIds ids = planned.candidates;
  if (result.guided || (result.screened < result.trials && ids.size() > kLargestExhaustiveSpace)) {
    keepOnly(ids, measured.tried);
  }
  if (shapes.size() * ids.size() > measured.cells + kMostEmptyCells) {
    keepOnly(ids, measured.checked);
    std::erase_if(shapes, [&](const Shape& shape) {
      return !outcomes.contains(shape) && !result.kept.contains(shape);
    });
  }

  std::map<size_t, size_t> columns;
  const auto addColumn = [&](size_t id) {
    if (!columns.emplace(id, columns.size()).second) return;
    const Solution& candidate = result.plan->candidates[id];
    made.table.solutionNames.push_back(candidate.name);
    made.solutions.push_back({{candidate.family, candidate.parameters, {}, candidate.name}});
  };
  std::ranges::for_each(ids, addColumn);
  // A winner may come from another group, or be the general kernel, and then needs a column too.
  for (const size_t id : measured.checked) {
    if (measured.tried.contains(id) || id == result.plan->general()) addColumn(id);
  }
  for (const Shape& shape : shapes) {
    const auto outcome = outcomes.find(shape);
    if (outcome == outcomes.end()) continue;
    made.table.sizes[shape] = timesOf(outcome->second->raceResult, columns, result.failures);
  }
  addKeptRows(result, made);
  return made;
}

}  // namespace

std::vector<GroupTable> tablesOf(const ProblemResult& result) {
  Outcomes outcomes;
  for (const SizeResult& size : result.sizes) {
    if (!size.raceResult.checked.empty()) outcomes.emplace(size.subject.shape, &size);
  }
  std::vector<GroupTable> tables;
  tables.reserve(result.plan->groups.size());
  for (const GroupPlan& group : result.plan->groups) {
    tables.push_back(tableOf(group, outcomes, result));
  }
  return tables;
}

}  // namespace gemmtune
