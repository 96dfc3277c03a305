#include "tune/search/race.h"

#include <algorithm>
#include <cmath>

#include "gemm/statistics.h"

namespace gemmtune {
namespace {

// Who goes on to the next round: at most so many, within so much of the best time.
struct Cut {
  size_t most;
  double within;
};

constexpr size_t kSmallestHeat = 6;
constexpr size_t kLargestHeat = 16;
constexpr double kHeatMargin = 1.3;
constexpr double kHeatMarginOnSharedCores = 2;
constexpr Cut kFinalCut{3, 1.05};

// Each one's time over the best, compared turn by turn, so that a change in the device's pace
// spoils one turn and not the medians.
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

class Judge {
 public:
  Judge(Measurer& measurer, const Race& race, Failures& failures)
      : measurer_(measurer), race_(race), failures_(failures) {}

  CandidateIds survivors() const {
    CandidateIds ids = race_.entrants;
    std::erase_if(ids, [&](size_t id) { return failures_.contains(id); });
    return ids;
  }

  bool isRight(size_t id, const Case& subject) {
    return passesEdges(id) && passes(id, subject, CheckInputs::Integers) &&
           passes(id, subject, CheckInputs::Random);
  }

  // Nothing if the leader failed on the way; the race is then run again without it.
  std::optional<Standings> attempt() {
    standings_ = {};
    const Case& task = race_.cropped.value_or(race_.subject);
    CandidateIds field = survivors();
    const size_t heat = std::clamp(field.size() / 8, kSmallestHeat, kLargestHeat);
    if (field.size() > 1 && !race_.screened) {
      const double margin = race_.sharedCores ? kHeatMarginOnSharedCores : kHeatMargin;
      field = round(field, task, Effort::Screen, {heat, margin});
    }
    if (field.size() > kFinalCut.most) field = round(field, task, Effort::Heat, kFinalCut);
    if (race_.incumbent && !failures_.contains(*race_.incumbent) &&
        std::ranges::count(field, *race_.incumbent) == 0) {
      field.push_back(*race_.incumbent);
    }
    if (field.size() > 1 || !race_.cropped) field = round(field, task, Effort::Final, {1, 1});
    if (field.empty() || !isRightAndTimed(field.front())) return std::nullopt;
    standings_.winner = field.front();
    standings_.checked = field;
    return standings_;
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

  // The fastest first.
  CandidateIds round(const CandidateIds& field, const Case& subject, Effort effort, Cut cut) {
    const std::vector<Measurement> times = measurer_.time(field, subject, effort);
    const std::vector<double> relative = relativeTimes(times);
    std::vector<std::pair<double, size_t>> ranking;
    for (size_t place = 0; place < field.size(); ++place) {
      if (!note(field[place], times[place], subject.shape)) continue;
      ranking.emplace_back(relative[place], place);
      if (subject.shape == race_.subject.shape) standings_.times[field[place]] = times[place];
    }
    std::ranges::sort(ranking);
    for (const auto& [time, place] : ranking) {
      if (effort != Effort::Final || field[place] != race_.incumbent) continue;
      const auto& [bestTime, best] = ranking.front();
      const double margin = marginOf(times[place].spread(), times[best].spread(), kLeastGain);
      if (time <= bestTime * (1 + margin)) return {field[place]};
    }
    CandidateIds kept;
    size_t latest = 0;
    for (const auto& [time, place] : ranking) {
      if (time > ranking.front().first * cut.within) break;
      // A screen has one turn. One who was only beaten earlier in it may have met a slower device.
      const bool unbeatenSince = effort == Effort::Screen && place > latest;
      if (kept.size() < cut.most || unbeatenSince) kept.push_back(field[place]);
      latest = std::max(latest, place);
    }
    return kept;
  }

  Measurer& measurer_;
  const Race& race_;
  Failures& failures_;
  Standings standings_;
};

}  // namespace

Standings runRace(Measurer& measurer, const Race& race, Failures& failures) {
  Judge judge(measurer, race, failures);
  if (race.checkAll) {
    for (const size_t id : judge.survivors())
      judge.isRight(id, race.cropped.value_or(race.subject));
  }
  while (!judge.survivors().empty()) {
    if (auto standings = judge.attempt()) return *standings;
  }
  return {};
}

Standings checkEntrants(Measurer& measurer, const Race& race, Failures& failures) {
  Judge judge(measurer, race, failures);
  Standings standings;
  for (const size_t id : judge.survivors()) {
    if (judge.isRight(id, race.subject)) standings.checked.push_back(id);
  }
  return standings;
}

}  // namespace gemmtune
