#include "support/recording.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "formats/config/read_config.h"
#include "gemm/encoding.h"

namespace gemmtune::test {

Recording::Recording(const std::string& path) : config_(readConfig(path + ".yaml", {})) {
  std::istringstream file(readFile(path + ".times"));
  std::string line;
  if (!std::getline(file, line) || line != "recording 1") throw Error("{}: no recording", path);
  std::getline(file, line);
  device_ = decode<DeviceInfo>(line);
  plan_ = makePlan(config_, device_.target);
  const ProblemPlan& problem = plan_.problems.front();
  const auto& group = *problem.groups.front().group;
  std::map<std::string, size_t> ids;
  for (size_t id = 0; id < problem.general(); ++id) {
    ids[hashOf(problem.candidates[id].name).substr(0, 8)] = id;
  }
  // A candidate that the families no longer make is left out.
  while (std::getline(file, line)) {
    std::istringstream words(line);
    std::string word;
    words >> word;
    const auto id = ids.find(word);
    for (size_t size = 0; id != ids.end() && words >> word; ++size) {
      if (word == "-") continue;
      std::ranges::replace(word, '/', ' ');
      Cell& cell = cells_[group.sizes.at(size)][id->second];
      std::istringstream(word) >> cell.screen >> cell.careful >> cell.score;
    }
  }
  for (const auto& [shape, cells] : cells_) {
    SearchTask& task =
        tasks_.emplace_back(SearchTask{caseOf(problem.problem->type, group, shape, {})});
    for (const auto& [id, cell] : cells) task.candidates.push_back(id);
  }
}

size_t Recording::trials() const {
  size_t count = 0;
  for (const SearchTask& task : tasks_) count += task.candidates.size();
  return count;
}

size_t Recording::kernels() const {
  std::set<std::string_view> sources;
  for (const size_t id : tasks_.front().candidates) {
    sources.insert(candidates()[id].recipe.multiply().kernel);
  }
  return sources.size();
}

const Recording::Cell& Recording::at(const Shape& shape, size_t candidate) const {
  return cells_.at(shape).at(candidate);
}

double Recording::speedOf(const Shape& shape, size_t candidate) const {
  double best = INFINITY;
  double twentieth = 0;
  for (const auto& [id, cell] : cells_.at(shape)) {
    if (cell.score > 0) best = std::min(best, cell.score);
    twentieth = std::max(twentieth, cell.score);
  }
  const Cell& cell = at(shape, candidate);
  // Screens run a little fast, which must not lift one that was not timed again over those that
  // were.
  return best / (cell.score > 0 ? cell.score : std::max(cell.screen, twentieth));
}

std::vector<Measurement> Replayer::time(const CandidateIds& candidates, const Case& subject,
                                        Effort effort) {
  const bool rough = effort == Effort::Screen || effort == Effort::Drift;
  const double slowness = measurements < slowsAt ? 1 : 1.2;
  std::vector<Measurement> times;
  for (const size_t id : candidates) {
    const Recording::Cell& cell = recording_.at(subject.shape, id);
    times.push_back(
        {.samples = {slowness * (rough || cell.careful == 0 ? cell.screen : cell.careful)}});
    ++measurements;
    kernels.insert(recording_.candidates()[id].recipe.multiply().kernel);
    if (effort != Effort::Screen) continue;
    if (!screens[subject.shape].emplace(id, ScreeningTime{times.back()}).second) ++repeatedScreens;
  }
  return times;
}

Measurement Replayer::check(size_t candidate, const Case& subject, CheckInputs /*inputs*/) {
  return checkEdges(candidate, subject.type);
}

Measurement Replayer::checkEdges(size_t candidate, const ProblemType& /*type*/) {
  return {wrong.contains(candidate) ? Status::Wrong : Status::Ok};
}

void Replayer::noteScaled(size_t candidate, const Case& subject, const Measurement& time) {
  screens[subject.shape][candidate] = {time, ScreeningTime::Origin::Scaled};
}

}  // namespace gemmtune::test
