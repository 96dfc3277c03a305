#include "tune/search/race.h"

#include <algorithm>
#include <cmath>

#include "gemm/statistics.h"

namespace gemmtune {
namespace {

// At most `most` candidates go on to the next round, and only those `within` a factor of the best
// time.
struct Cutoff {
  size_t most;
  double within;
};

constexpr size_t kSmallestHeat = 6;
constexpr size_t kLargestHeat = 16;
constexpr double kHeatMargin = 1.3;
constexpr double kHeatMarginOnSharedCores = 2;
constexpr Cutoff kFinalCutoff{3, 1.05};

// Returns each candidate's time over the best. They are compared sample by sample, so that a change
// in the device's speed spoils one sample and not the medians.
std::vector<double> relativeTimes(std::vector<Measurement> times) {
  std::vector<double> best;
  for (const Measurement& time : times) {
    best.resize(std::max(best.size(), time.samples.size()), INFINITY);
    std::ranges::transform(time.samples, best, best.begin(), std::ranges::min);
  }
  std::vector<double> relative;
  for (Measurement& time : times) {
    std::ranges::transform(time.samples, best, time.samples.begin(), std::divides());
    relative.push_back(time.median());
  }
  return relative;
}

class RaceRunner {
 public:
  RaceRunner(Measurer& measurer, const Race& race, Failures& failures)
      : measurer_(measurer), race_(race), failures_(failures) {}

  CandidateIds unfailed() const {
    CandidateIds ids = race_.candidates;
    std::erase_if(ids, [&](size_t id) { return failures_.contains(id); });
    return ids;
  }

  bool isRight(size_t id, const Case& subject) {
    return passesEdges(id) && passes(id, subject, CheckInputs::Integers) &&
           passes(id, subject, CheckInputs::Random);
  }

  // Returns nothing if the leader failed a check. The race is then run again without it.
  std::optional<RaceResult> attempt() {
    raceResult_ = {};
    const Case& task = race_.cropped.value_or(race_.subject);
    CandidateIds remaining = unfailed();
    const size_t heat = std::clamp(remaining.size() / 8, kSmallestHeat, kLargestHeat);
    if (remaining.size() > 1 && !race_.screened) {
      const double margin = race_.sharedCores ? kHeatMarginOnSharedCores : kHeatMargin;
      remaining = round(remaining, task, Effort::Screen, {heat, margin});
    }
    if (remaining.size() > kFinalCutoff.most)
      remaining = round(remaining, task, Effort::Heat, kFinalCutoff);
    if (race_.incumbent && !failures_.contains(*race_.incumbent) &&
        std::ranges::count(remaining, *race_.incumbent) == 0) {
      remaining.push_back(*race_.incumbent);
    }
    if (remaining.size() > 1 || !race_.cropped)
      remaining = round(remaining, task, Effort::Final, {1, 1});
    if (remaining.empty() || !isRightAndTimed(remaining.front())) return std::nullopt;
    raceResult_.winner = remaining.front();
    raceResult_.checked = remaining;
    return raceResult_;
  }

 private:
  bool note(size_t id, const Measurement& measurement, const std::optional<Shape>& shape) {
    if (!measurement.ok()) failures_.emplace(id, Failure{measurement, shape});
    return measurement.ok();
  }

  bool passesEdges(size_t id) {
    return note(id, measurer_.checkEdges(id, race_.subject.type), std::nullopt);
  }

  bool passes(size_t id, const Case& subject, CheckInputs inputs) {
    return note(id, measurer_.check(id, subject, inputs), subject.shape);
  }

  // In this order a slow size is launched three times: the first check warms it up, and the second
  // judges the output of the timed launches.
  bool isRightAndTimed(size_t id) {
    if (!race_.cropped) return isRight(id, race_.subject);
    return passesEdges(id) && passes(id, race_.subject, CheckInputs::Integers) &&
           !round({id}, race_.subject, Effort::Confirm, {1, 1}).empty() &&
           passes(id, race_.subject, CheckInputs::Random);
  }

  // Times the candidates, and returns those that make the cutoff, the fastest first.
  CandidateIds round(const CandidateIds& remaining, const Case& subject, Effort effort,
                     Cutoff cutoff) {
    const std::vector<Measurement> times = measurer_.time(remaining, subject, effort);
    const std::vector<double> relative = relativeTimes(times);
    std::vector<std::pair<double, size_t>> ranking;
    for (size_t place = 0; place < remaining.size(); ++place) {
      if (!note(remaining[place], times[place], subject.shape)) continue;
      ranking.emplace_back(relative[place], place);
      if (subject.shape == race_.subject.shape) raceResult_.times[remaining[place]] = times[place];
    }
    std::ranges::sort(ranking);
    for (const auto& [time, place] : ranking) {
      if (effort != Effort::Final || remaining[place] != race_.incumbent) continue;
      const auto& [bestTime, best] = ranking.front();
      const double margin = marginOf(times[place].spread(), times[best].spread(), kLeastGain);
      if (time <= bestTime * (1 + margin)) return {remaining[place]};
    }
    CandidateIds kept;
    size_t latest = 0;
    for (const auto& [time, place] : ranking) {
      if (time > ranking.front().first * cutoff.within) break;
      // A screen is a single sample. A candidate that was beaten only by earlier ones may have run
      // after the device slowed down, so it goes on too.
      const bool unbeatenSince = effort == Effort::Screen && place > latest;
      if (kept.size() < cutoff.most || unbeatenSince) kept.push_back(remaining[place]);
      latest = std::max(latest, place);
    }
    return kept;
  }

  Measurer& measurer_;
  const Race& race_;
  Failures& failures_;
  RaceResult raceResult_;
};

}  // namespace

RaceResult runRace(Measurer& measurer, const Race& race, Failures& failures) {
  RaceRunner runner(measurer, race, failures);
  if (race.checkAll) {
    for (const size_t id : runner.unfailed())
      runner.isRight(id, race.cropped.value_or(race.subject));
  }
  while (!runner.unfailed().empty()) {
    if (auto raceResult = runner.attempt()) return *raceResult;
  }
  return {};
}

RaceResult checkCandidates(Measurer& measurer, const Race& race, Failures& failures) {
  RaceRunner runner(measurer, race, failures);
  RaceResult raceResult;
  for (const size_t id : runner.unfailed()) {
    if (runner.isRight(id, race.subject)) raceResult.checked.push_back(id);
  }
  return raceResult;
}

}  // namespace gemmtune
