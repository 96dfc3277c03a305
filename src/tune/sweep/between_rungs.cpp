#include "tune/sweep/between_rungs.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/rounding.h"
#include "select/chooser.h"
#include "select/cost_model.h"
#include "select/launch_plan.h"
#include "tune/search/allowance.h"
#include "tune/sweep/problem_sizes.h"

namespace gemmtune {
namespace {

// These bound the cost for a config with thousands of ladders, or with slow launches.
constexpr size_t kMostGapsTimed = 1000;
constexpr double kSlowestRungTimed = 20000;  // microseconds
constexpr size_t kMostCountsChecked = 200;
constexpr int64_t kMostCountsPerLadder = 8;
constexpr int64_t kRungsPerCount = 4;
// A gap is cut into this many parts, and other sizes' winners are considered at the start of each.
constexpr int64_t kPartsOfGap = 4;
constexpr size_t kMostSizesConsidered = 400;
// In a narrower gap, no other tile fits an N better than it fits the rung above.
constexpr int64_t kNarrowestGapWithOthers = 16;

double winnersTimeOf(const SizeResult& size) {
  return size.raceResult.times.at(size.raceResult.winner.value()).median();
}

}  // namespace

BetweenRungs::BetweenRungs(ProblemResult& result, Measurer& measurer, const Settings& settings,
                           const DeviceInfo& device)
    : result_(result), measurer_(measurer), settings_(settings), device_(device) {
  std::vector<Shape> shapes;
  for (const SizeResult& size : result.sizes) {
    if (!size.raceResult.winner) continue;
    won_.push_back(&size);
    shapes.push_back(size.subject.shape);
  }
  ladders_ = laddersOf(shapes);
}

size_t BetweenRungs::rungs() const {
  size_t count = 0;
  for (const Ladder& ladder : ladders_) count += ladder.rungs.size();
  return count;
}

Case BetweenRungs::subjectAt(const Ladder& ladder, int64_t n) const {
  Case subject = sizeOf(ladder.rungs[ladder.rungAbove(n)]).subject;
  subject.shape = ladder.shapeAt(subject.type, n);
  return subject;
}

// Times those of the candidates that are eligible for the case, if there are at least two.
std::map<size_t, double> BetweenRungs::race(CandidateIds candidates, const Case& subject) {
  std::erase_if(candidates, [&](size_t id) {
    return result_.failures.contains(id) ||
           whyNotEligible(result_.plan->candidates[id].recipe, subject, settings_, device_);
  });
  std::map<size_t, double> times;
  if (candidates.size() < 2) return times;
  const std::vector<Measurement> measured = measurer_.time(candidates, subject, Effort::Heat);
  for (size_t place = 0; place < candidates.size(); ++place) {
    if (measured[place].ok()) {
      times[candidates[place]] = measured[place].median();
    } else {
      result_.failures.emplace(candidates[place], Failure{measured[place], subject.shape});
    }
  }
  return times;
}

// Predicts how fast the winner of `wonSize` is at `shape`, by scaling its time with the cost model.
// Distant sizes are penalised, since the model errs more the further it reaches.
double BetweenRungs::predictedAt(const Shape& shape, const SizeResult& wonSize) const {
  constexpr double kDoubtPerOctave = 0.01;
  const auto& [type, wonShape, inputs] = wonSize.subject;
  const Recipe& recipe = result_.plan->candidates[wonSize.raceResult.winner.value()].recipe;
  if (whyNotServed(recipe, shape)) return INFINITY;
  return winnersTimeOf(wonSize) * costOf(type, recipe, shape, device_).microseconds() /
         costOf(type, recipe, wonShape, device_).microseconds() *
         (1 + kDoubtPerOctave * distanceBetween(shape, wonShape));
}

// Returns the winners of the nearby rungs, and those of other sizes whose tiles suit an N in the
// gap.
CandidateIds BetweenRungs::candidatesIn(const Ladder& ladder, size_t above) const {
  CandidateIds candidates;
  const auto add = [&](const SizeResult& size) {
    const size_t id = size.raceResult.winner.value();
    if (id != result_.plan->general() && std::ranges::count(candidates, id) == 0)
      candidates.push_back(id);
  };
  for (const Rung& rung : ladder.rungsNear(above)) add(sizeOf(rung));

  const int64_t below = ladder.rungs[above - 1].n;
  const int64_t gap = ladder.rungs[above].n - below;
  if (gap < kNarrowestGapWithOthers || device_.target.backend == Backend::Cpu) return candidates;
  for (int64_t part = 0; part < kPartsOfGap; ++part) {
    const Shape shape = subjectAt(ladder, below + 1 + gap * part / kPartsOfGap).shape;
    std::pair<double, const SizeResult*> best{INFINITY, nullptr};
    for (const size_t place : evenlySpaced(won_.size(), kMostSizesConsidered)) {
      if (std::ranges::count(candidates, won_[place]->raceResult.winner) > 0) continue;
      const double time = predictedAt(shape, *won_[place]);
      if (time < best.first) best = {time, won_[place]};
    }
    const auto isBeaten = [&](const Rung& rung) {
      return predictedAt(shape, sizeOf(rung)) > best.first;
    };
    if (best.second != nullptr && std::ranges::all_of(ladder.rungsNear(above), isBeaten)) {
      add(*best.second);
    }
  }
  return candidates;
}

void BetweenRungs::timeGap(const Ladder& ladder, size_t above) {
  const SizeResult& upper = sizeOf(ladder.rungs[above]);
  const int64_t first = ladder.rungs[above - 1].n + 1;
  const CandidateIds candidates = candidatesIn(ladder, above);
  const auto keep = [&](size_t id, int64_t n, double microseconds) {
    const Shape& top = ladder.top;
    result_.timings[id].push_back({top.m, n, top.batch, top.k, microseconds});
  };
  for (const auto& [id, time] : race(candidates, subjectAt(ladder, first))) keep(id, first, time);

  // The rung's entry has its winner's time from the final, so the other times are scaled to agree
  // with it.
  const std::map<size_t, double> times = race(candidates, upper.subject);
  const auto winner = times.find(upper.raceResult.winner.value());
  if (winner == times.end()) return;
  for (const auto& [id, time] : times) {
    keep(id, upper.subject.shape.n, time * winnersTimeOf(upper) / winner->second);
  }
}

void BetweenRungs::time(double beta) {
  size_t gaps = 0;
  for (const Ladder& ladder : ladders_) {
    for (size_t above = 1; above < ladder.rungs.size(); ++above) {
      const SizeResult& upper = sizeOf(ladder.rungs[above]);
      const auto& [type, shape, inputs] = upper.subject;
      // A library's timings are all of dense operands.
      if (shape != denseShape(type, shape.m, shape.n, shape.batch, shape.k) ||
          inputs.beta != beta || shape.n == ladder.rungs[above - 1].n + 1 ||
          winnersTimeOf(upper) > kSlowestRungTimed) {
        continue;
      }
      if (++gaps > kMostGapsTimed) return;
      try {
        timeGap(ladder, above);
      } catch (const OutOfMemory&) {
        break;
      }
    }
  }
}

bool BetweenRungs::passes(size_t candidate, const Case& subject) {
  for (const CheckInputs inputs : {CheckInputs::Integers, CheckInputs::Random}) {
    const Measurement verdict = measurer_.check(candidate, subject, inputs);
    if (verdict.ok()) continue;
    result_.failures.emplace(candidate, Failure{verdict, subject.shape});
    return false;
  }
  return true;
}

size_t BetweenRungs::check(const TimingsByWinner& timings, uint64_t seed) {
  if (ladders_.empty()) return 0;
  CandidateIds ids;
  std::vector<Solution> solutions;
  std::vector<TunedSize> entries;
  entries.reserve(won_.size());
  for (const SizeResult* size : won_) {
    const size_t id = size->raceResult.winner.value();
    const size_t solution = std::ranges::find(ids, id) - ids.begin();
    if (solution == ids.size()) {
      ids.push_back(id);
      solutions.push_back(result_.plan->candidates[id]);
      if (timings.contains(id)) solutions.back().timings = timings.at(id);
    }
    entries.push_back({size->subject.shape, solution, winnersTimeOf(*size)});
  }
  const Chooser chooser(won_.front()->subject.type, std::move(solutions), std::move(entries),
                        device_);

  size_t checked = 0;
  for (const Ladder& ladder : ladders_) {
    const int64_t counts =
        std::min(ceilDiv(std::ssize(ladder.rungs), kRungsPerCount), kMostCountsPerLadder);
    for (const int64_t n : ladder.drawBetween(counts, seed++)) {
      if (checked == kMostCountsChecked) return checked;
      const Case subject = subjectAt(ladder, n);
      const std::optional<Choice> choice = chooser.choose({subject.shape});
      if (!choice || result_.failures.contains(ids[choice->solution])) continue;
      try {
        if (passes(ids[choice->solution], subject)) ++checked;
      } catch (const OutOfMemory&) {
        break;
      }
    }
  }
  return checked;
}

}  // namespace gemmtune
