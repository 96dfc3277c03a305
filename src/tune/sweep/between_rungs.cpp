#include "tune/sweep/between_rungs.h"

#include <algorithm>

#include "base/error.h"
#include "base/rounding.h"
#include "select/chooser.h"
#include "tune/sweep/entries.h"

namespace gemmtune {
namespace {

// These bound the cost for a config with thousands of ladders, or with slow launches.
constexpr size_t kMostGapsTimed = 1000;
constexpr double kSlowestRungTimed = 20000;  // microseconds
constexpr size_t kMostCountsChecked = 200;
constexpr int64_t kMostCountsPerLadder = 8;
constexpr int64_t kRungsPerCount = 4;

double winnersTimeOf(const SizeResult& size) {
  return size.standings.times.at(size.standings.winner.value()).median();
}

}  // namespace

BetweenRungs::BetweenRungs(ProblemResult& result, Measurer& measurer, const Settings& settings,
                           const DeviceInfo& device)
    : result_(result), measurer_(measurer), settings_(settings), device_(device) {
  std::vector<Shape> shapes;
  for (const SizeResult& size : result.sizes) {
    if (!size.standings.winner) continue;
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

// The times of those that can run there.
std::map<size_t, double> BetweenRungs::race(CandidateIds rivals, const Case& subject) {
  std::erase_if(rivals, [&](size_t id) {
    return result_.failures.contains(id) ||
           whyNotEntered(result_.plan->candidates[id].recipe, subject, settings_, device_);
  });
  std::map<size_t, double> times;
  if (rivals.size() < 2) return times;
  const std::vector<Measurement> measured = measurer_.time(rivals, subject, Effort::Heat);
  for (size_t place = 0; place < rivals.size(); ++place) {
    if (measured[place].ok()) {
      times[rivals[place]] = measured[place].median();
    } else {
      result_.failures.emplace(rivals[place], Failure{measured[place], subject.shape});
    }
  }
  return times;
}

void BetweenRungs::timeGap(const Ladder& ladder, size_t above) {
  const SizeResult& upper = sizeOf(ladder.rungs[above]);
  const int64_t first = ladder.rungs[above - 1].n + 1;
  CandidateIds rivals;
  for (const Rung& rung : ladder.rungsNear(above)) {
    const size_t id = sizeOf(rung).standings.winner.value();
    if (id != result_.plan->general() && std::ranges::count(rivals, id) == 0) rivals.push_back(id);
  }
  const auto keep = [&](size_t id, int64_t n, double microseconds) {
    const Shape& top = ladder.top;
    result_.timings[id].push_back({top.m, n, top.batch, top.k, microseconds});
  };
  for (const auto& [id, time] : race(rivals, subjectAt(ladder, first))) keep(id, first, time);

  // The rung's entry has its winner's time in the final, so the others' are scaled to agree.
  const std::map<size_t, double> times = race(rivals, upper.subject);
  const auto winner = times.find(upper.standings.winner.value());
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
  std::vector<Solution> offers;
  std::vector<TunedSize> entries;
  entries.reserve(won_.size());
  for (const SizeResult* size : won_) {
    const size_t id = size->standings.winner.value();
    const size_t offer = std::ranges::find(ids, id) - ids.begin();
    if (offer == ids.size()) {
      ids.push_back(id);
      offers.push_back(result_.plan->candidates[id]);
      if (timings.contains(id)) offers.back().timings = timings.at(id);
    }
    entries.push_back({size->subject.shape, offer, winnersTimeOf(*size)});
  }
  const Chooser chooser(won_.front()->subject.type, std::move(offers), std::move(entries), device_);

  size_t checked = 0;
  for (const Ladder& ladder : ladders_) {
    const int64_t counts =
        std::min(ceilDiv(std::ssize(ladder.rungs), kRungsPerCount), kMostCountsPerLadder);
    for (const int64_t n : ladder.drawBetween(counts, seed++)) {
      if (checked == kMostCountsChecked) return checked;
      const Case subject = subjectAt(ladder, n);
      const std::optional<Choice> choice = chooser.choose({subject.shape});
      if (!choice || result_.failures.contains(ids[choice->offer])) continue;
      try {
        if (passes(ids[choice->offer], subject)) ++checked;
      } catch (const OutOfMemory&) {
        break;
      }
    }
  }
  return checked;
}

}  // namespace gemmtune
