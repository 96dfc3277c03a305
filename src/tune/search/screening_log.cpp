#include "tune/search/screening_log.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"

namespace gemmtune {
namespace {

constexpr size_t kScreensPerDriftCheck = 40;
// A smaller change cannot be told from the noise of one sample.
constexpr double kLeastDrift = 1.1;

CandidateIds candidatesOf(const std::vector<Pick>& picks) {
  CandidateIds ids(picks.size());
  std::ranges::transform(picks, ids.begin(), &Pick::candidate);
  return ids;
}

}  // namespace

ScreeningLog::ScreeningLog(Measurer& measurer, const std::vector<Solution>& candidates,
                           size_t tasks, Failures& failures)
    : measurer_(measurer),
      failures_(failures),
      screenings_(tasks),
      best_(tasks, INFINITY),
      screens_(tasks) {
  std::map<std::string_view, size_t> numbers;
  for (const Solution& candidate : candidates) {
    kernels_.push_back(
        numbers.try_emplace(candidate.recipe.multiply().kernel, numbers.size()).first->second);
  }
  compiled_.resize(numbers.size());
}

void ScreeningLog::open(size_t task, const SearchTask& made) {
  subjects_.emplace(task, made.subject);
  if (made.candidates.empty()) return;
  for (const auto& [candidate, screened] : measurer_.screened(made.subject)) {
    if (std::ranges::binary_search(made.candidates, candidate)) enter({task, candidate}, screened);
  }
}

void ScreeningLog::enter(const Pick& pick, const ScreeningTime& screened) {
  screenings_[pick.task][pick.candidate] = screened;
  const bool own = screened.origin != ScreeningTime::Origin::EarlierRun;
  screens_[pick.task] += own ? 1 : 0;
  screensInAll_ += own ? 1 : 0;
  ownKernels_ += own && !isCompiled(pick.candidate) ? 1 : 0;
  compiled_[kernelOf(pick.candidate)] = true;
  if (!screened.time.ok()) {
    const bool atSize = screened.time.status != Status::NotCompiled;
    failures_.emplace(
        pick.candidate,
        Failure{screened.time, atSize ? std::optional(subjectOf(pick.task).shape) : std::nullopt});
    return;
  }
  best_[pick.task] = std::min(best_[pick.task], screened.time.samples.front());
  if (!driftReference_ || failures_.contains(driftReference_->candidate)) {
    driftReference_ = pick;
    driftReferenceTime_ = screened.time.samples.front();
  }
}

void ScreeningLog::prepare(const std::vector<Pick>& picks) {
  measurer_.prepare(candidatesOf(picks));
}

void ScreeningLog::screen(const std::vector<Pick>& picks, const std::function<bool()>& stop) {
  for (const Pick& pick : picks) {
    if (failures_.contains(pick.candidate)) continue;
    try {
      enter(pick, {measurer_.time({pick.candidate}, subjectOf(pick.task), Effort::Screen).front()});
      sinceDriftCheck_.push_back(pick);
    } catch (const OutOfMemory&) {
      // The candidate gets no time at this size. If none gets one, the race reports why.
      screenings_[pick.task][pick.candidate] = {{Status::BadTiming}};
      ++screens_[pick.task];
      ++screensInAll_;
    }
    if (!stop()) continue;
    measurer_.withdraw(candidatesOf(picks));
    break;
  }
  if (sinceDriftCheck_.size() >= kScreensPerDriftCheck) checkDrift();
}

// One reference trial is timed again at every check. If the device's speed has drifted, the times
// since the last check are scaled so that they compare with the first ones.
void ScreeningLog::checkDrift() try {
  const std::vector<Pick> recent = std::exchange(sinceDriftCheck_, {});
  if (!driftReference_ || recent.empty()) return;
  const auto slowness = [&] {
    return measurer_
               .time({driftReference_->candidate}, subjectOf(driftReference_->task), Effort::Drift)
               .front()
               .median() /
           driftReferenceTime_;
  };
  const auto isChange = [](double ratio) { return ratio > kLeastDrift; };
  const double first = slowness();
  if (!isChange(first) && !isChange(1 / first)) return;
  const double ratio = std::min(first, slowness());
  if (!isChange(ratio) && !isChange(1 / ratio)) return;
  for (const Pick& pick : recent) {
    ScreeningTime& screened = screenings_[pick.task][pick.candidate];
    if (!screened.time.ok() || pick == driftReference_) continue;
    screened = {{.samples = {screened.time.median() / ratio}}, ScreeningTime::Origin::Scaled};
    measurer_.noteScaled(pick.candidate, subjectOf(pick.task), screened.time);
  }
  for (const Pick& pick : recent) findBest(pick.task);
} catch (const OutOfMemory&) {
  driftReference_.reset();
}

void ScreeningLog::findBest(size_t task) {
  const CandidateIds ids = ranking(task);
  best_[task] = ids.empty() ? INFINITY : of(task).at(ids.front()).time.median();
}

bool ScreeningLog::isOpen(const Pick& pick) const {
  return !of(pick.task).contains(pick.candidate) && !failures_.contains(pick.candidate);
}

CandidateIds ScreeningLog::ranking(size_t task) const {
  CandidateIds ids;
  for (const auto& [id, screened] : of(task)) {
    if (screened.time.ok() && !failures_.contains(id)) ids.push_back(id);
  }
  std::ranges::stable_sort(ids, {}, [&](size_t id) { return of(task).at(id).time.samples[0]; });
  return ids;
}

double ScreeningLog::lossOf(const Pick& pick) const {
  const auto found = of(pick.task).find(pick.candidate);
  if (found == of(pick.task).end() || !found->second.time.ok()) return NAN;
  return found->second.time.samples.front() / best_[pick.task];
}

}  // namespace gemmtune
