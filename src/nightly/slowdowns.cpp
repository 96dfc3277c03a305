#include "nightly/slowdowns.h"

#include <algorithm>

namespace gemmtune {
namespace {

// Another guest's thread on the same core halves its speed, and lowers its clock.
constexpr double kMostByOtherGuests = 2.5;

bool seemsSlower(const TimedSize& size, const RecentTimes& recent) {
  return size.us > size.earlierUs * (1 + marginOf(size.spread, recent.spread, kLeastSlowdown));
}

}  // namespace

bool markSuspects(std::vector<TimedSize>& sizes, const History& history) {
  for (TimedSize& size : sizes) {
    const auto recent = history.sizes.find(size.key);
    if (recent == history.sizes.end() || recent->second.us.empty()) continue;
    size.earlierUs = std::ranges::min(recent->second.us);
    size.slower = seemsSlower(size, recent->second);
  }
  return std::ranges::any_of(sizes, &TimedSize::slower);
}

void reconsider(TimedSize& suspect, const Measurement& again, const History& history) {
  if (again.median() < suspect.us) {
    suspect.us = again.median();
    suspect.spread = again.spread();
  }
  suspect.slower = seemsSlower(suspect, history.sizes.at(suspect.key));
}

bool isSlowerWhenIdle(const TimedSize& suspect, double fastestSample, bool isVirtual,
                      const History& history) {
  TimedSize atBest = suspect;
  atBest.us = fastestSample / (isVirtual ? kMostByOtherGuests : 1);
  return seemsSlower(atBest, history.sizes.at(suspect.key));
}

void addToHistory(const std::vector<TimedSize>& sizes, History& history) {
  for (const TimedSize& size : sizes) {
    RecentTimes& recent = history.sizes[size.key];
    if (size.slower) recent.us.clear();
    if (recent.us.size() >= kNightsRemembered) recent.us.erase(recent.us.begin());
    recent.us.push_back(size.us);
    recent.spread = size.spread;
    recent.kernels = size.referenceKernels;
  }
}

}  // namespace gemmtune
