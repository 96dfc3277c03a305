// What counts as a slowdown beyond the noise.
#pragma once

#include <vector>

#include "gemm/statistics.h"
#include "nightly/records.h"

namespace gemmtune {

// Each round has a new worker, and so new buffers.
inline constexpr int kConfirmingRounds = 2;

// Sets each size's earlier time, and marks those that seem slower. Gives whether there are any.
bool markSuspects(std::vector<TimedSize>& sizes, const History& history);

// Times a suspect again. It stays one only if it is slower still, and takes the better time.
void reconsider(TimedSize& suspect, const Measurement& again, const History& history);

// Returns whether even the fastest sample on an idle CPU is too slow. A virtual machine cannot see
// the guests that share its cores, caches and memory, so there it must be slower than they can make
// it.
bool isSlowerWhenIdle(const TimedSize& suspect, double fastestSample, bool isVirtual,
                      const History& history);

// A slowdown starts its size's history anew, so that it is reported once.
void addToHistory(const std::vector<TimedSize>& sizes, History& history);

}  // namespace gemmtune
