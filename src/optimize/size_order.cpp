#include "optimize/size_order.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "formats/model/token_ladder.h"
#include "runtime/verdict.h"
#include "select/ladders.h"

namespace gemmtune {
namespace {

// A call that takes this share of its ladder's time is tuned at its own size.
constexpr double kShareOfOwnSize = 0.1;
// With so few lengths, each is tuned. They are likely to be fixed, and one verdict is less work
// than the two rungs around it.
constexpr size_t kFewLengths = 8;
constexpr size_t kMostCallsOfGap = 4;
constexpr size_t kSeriesAlwaysKept = 32;
constexpr double kShareOfTail = 0.005;
// Up to this length every rung is kept, since a vendor has different code for almost every one.
constexpr int64_t kShortSide = 8;

// A series is calls that differ in one dimension, the longest first, or a single call.
struct Series {
  std::vector<const ProgramCall*> calls;
  Side side = nullptr;
};

double weightOfSeries(const Series& series) {
  return std::accumulate(series.calls.begin(), series.calls.end(), 0.0,
                         [](double sum, const ProgramCall* call) { return sum + call->weight; });
}

// Returns the dimension in which frameworks put the tokens.
Side sideOfTokens(const ProblemType& type) {
  return type.grouping == Grouping::RaggedK ? &Shape::k : &Shape::n;
}

// Says whether a series deserves a ladder. Two token counts are enough. In any other dimension, a
// few lengths that lie far apart are more likely to be those of different weights.
bool looksVaried(const Series& series) {
  constexpr size_t kSurelyVaried = 8;
  const size_t count = series.calls.size();
  if (count < 2 || series.side == sideOfTokens(series.calls.front()->subject.type))
    return count >= 2;
  const auto lengthOf = [&](const ProgramCall* call) {
    return static_cast<double>(call->subject.shape.*series.side);
  };
  const double octaves = std::log2(lengthOf(series.calls.front()) / lengthOf(series.calls.back()));
  return count >= kSurelyVaried || (count >= 3 && static_cast<double>(count) >= octaves + 1);
}

void addSeriesAlong(Side side, const std::vector<const ProgramCall*>& calls,
                    std::vector<Series>& all) {
  std::map<std::pair<std::string_view, Shape>, std::vector<const ProgramCall*>> byOtherSides;
  for (const ProgramCall* call : calls) {
    // With block scales, vendors would refuse most rungs along any dimension but N.
    if (call->subject.type.a.blocks.exists() && side != &Shape::n) continue;
    const Shape& shape = call->subject.shape;
    Shape sides{shape.m, shape.n, shape.batch, shape.k};
    sides.*side = 0;
    byOtherSides[{call->key, sides}].push_back(call);
  }
  for (auto& [sides, rest] : byOtherSides) {
    std::ranges::stable_sort(rest, std::greater(),
                             [&](const ProgramCall* call) { return call->subject.shape.*side; });
    while (!rest.empty()) {
      const ProgramCall* const top = rest.front();
      const auto others = std::ranges::stable_partition(rest, [&](const ProgramCall* call) {
        const Shape& shape = call->subject.shape;
        return call == top ||
               resized(top->subject.type, top->subject.shape, side, shape.*side) == shape;
      });
      all.push_back({{rest.begin(), others.begin()}, side});
      rest.erase(rest.begin(), others.begin());
    }
  }
}

// Puts each call in one series, the longest that it fits.
std::vector<Series> seriesOf(const std::vector<ProgramCall>& calls, bool batchInvariant) {
  std::vector<const ProgramCall*> weights;
  std::vector<const ProgramCall*> others;
  for (const ProgramCall& call : calls) {
    (batchInvariant && multipliesAWeight(call) ? weights : others).push_back(&call);
  }
  std::vector<Series> chosen;
  addSeriesAlong(&Shape::n, weights, chosen);

  std::vector<Series> possible;
  for (const Side side : kSides) addSeriesAlong(side, others, possible);
  std::ranges::stable_sort(possible, std::greater(),
                           [](const Series& series) { return series.calls.size(); });
  std::vector<bool> placed(calls.size());
  for (Series& series : possible) {
    std::erase_if(series.calls,
                  [&](const ProgramCall* call) { return placed[call - calls.data()]; });
    if (!looksVaried(series)) continue;
    for (const ProgramCall* call : series.calls) placed[call - calls.data()] = true;
    chosen.push_back(std::move(series));
  }
  for (const ProgramCall* call : others) {
    if (!placed[call - calls.data()]) chosen.push_back({{call}});
  }
  return chosen;
}

// A CPU gets as few rungs as will do, since its sizes take long to tune, and its speed changes more
// smoothly.
std::vector<int64_t> rungLengths(int64_t least, int64_t most, bool onGpu) {
  const std::vector<int64_t> all = model::rungsOf({}, {least, most});
  std::vector<int64_t> kept;
  for (size_t index = 0; index < all.size(); ++index) {
    if (onGpu || kept.empty() || index + 1 == all.size() || all[index] <= kShortSide ||
        !areCloseRungs(kept.back(), all[index + 1])) {
      kept.push_back(all[index]);
    }
  }
  return kept;
}

std::vector<ProgramCall> ladderOf(const Series& series, bool fromOne) {
  const ProgramCall& top = *series.calls.front();
  const auto lengthOf = [&](const ProgramCall* call) { return call->subject.shape.*series.side; };
  std::map<int64_t, ProgramCall> rungs;
  for (const int64_t length :
       rungLengths(fromOne ? 1 : lengthOf(series.calls.back()), lengthOf(&top), top.onGpu())) {
    const auto shape = resized(top.subject.type, top.subject.shape, series.side, length);
    if (shape) rungs.emplace(length, reshaped(top, *shape));
  }
  const double whole = weightOfSeries(series);
  std::vector<const ProgramCall*> between;
  for (const ProgramCall* call : series.calls) {
    if (call == &top || series.calls.size() <= kFewLengths || rungs.contains(lengthOf(call)) ||
        call->weight >= kShareOfOwnSize * whole) {
      rungs.insert_or_assign(lengthOf(call), *call);
    } else {
      between.push_back(call);
    }
  }
  for (const ProgramCall* call : between) {
    const auto above = rungs.lower_bound(lengthOf(call));
    above->second.weight += call->weight / 2;
    if (above != rungs.begin()) std::prev(above)->second.weight += call->weight / 2;
  }
  std::vector<ProgramCall> ladder;
  ladder.reserve(rungs.size());
  for (auto& [length, rung] : rungs) ladder.push_back(std::move(rung));
  return ladder;
}

}  // namespace

bool multipliesAWeight(const ProgramCall& call) { return call.subject.shape.batch == 1; }

std::vector<ProgramCall> sizesToTune(const std::vector<ProgramCall>& calls, bool batchInvariant) {
  std::vector<Series> all = seriesOf(calls, batchInvariant);
  std::ranges::stable_sort(all, std::greater(), weightOfSeries);
  double whole = 0;
  for (const Series& series : all) whole += weightOfSeries(series);

  std::vector<ProgramCall> first;
  std::vector<ProgramCall> rest;
  double left = whole;
  for (size_t index = 0; index < all.size(); left -= weightOfSeries(all[index++])) {
    const Series& series = all[index];
    const bool invariant = batchInvariant && multipliesAWeight(*series.calls.front());
    if (!invariant && index >= kSeriesAlwaysKept && left < kShareOfTail * whole) continue;
    std::vector<ProgramCall> sizes =
        series.side != nullptr ? ladderOf(series, invariant) : std::vector{*series.calls.front()};
    if (invariant) {
      const auto heaviest = std::ranges::max_element(sizes, {}, &ProgramCall::weight);
      first.push_back(std::move(*heaviest));
      sizes.erase(heaviest);
    }
    std::ranges::move(sizes, std::back_inserter(rest));
  }
  // The sort is stable, so rungs that no call needs come last, a ladder at a time.
  std::ranges::stable_sort(rest, std::greater(), &ProgramCall::weight);
  std::ranges::move(rest, std::back_inserter(first));
  return first;
}

std::vector<ProgramCall> callsInOpenGaps(const std::vector<const ProgramCall*>& calls,
                                         const PackedLibrary& library, const DeviceInfo& device) {
  std::map<std::vector<const Verdict*>, std::vector<const ProgramCall*>> gaps;
  const auto isFaster = [](const Verdict* rung) {
    return rung->microseconds < rung->vendorMicroseconds;
  };
  for (const ProgramCall* call : calls) {
    const std::vector<const Verdict*> rungs = verdictsOn(*call, library);
    if (rungs.size() == 2 && std::ranges::any_of(rungs, isFaster) &&
        !outcomeOf(*call, library, device).served) {
      gaps[rungs].push_back(call);
    }
  }
  std::vector<ProgramCall> chosen;
  for (auto& [rungs, inGap] : gaps) {
    std::ranges::sort(inGap, {}, [](const ProgramCall* call) { return call->subject.shape; });
    const size_t count = std::min(inGap.size(), kMostCallsOfGap);
    for (size_t part = 0; part < count; ++part) {
      chosen.push_back(*inGap[(2 * part + 1) * inGap.size() / (2 * count)]);
    }
  }
  std::ranges::stable_sort(chosen, std::greater(), &ProgramCall::weight);
  return chosen;
}

}  // namespace gemmtune
