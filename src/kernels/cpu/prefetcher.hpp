// Brings what a CPU task reads next into its caches, a little at a time, while it multiplies.
#pragma once

#include "kernels/common/basics.cuh"

#ifndef GEMMTUNE_PREFETCH_A
#define GEMMTUNE_PREFETCH_A 1
#endif

namespace gemmtune {

constexpr int kLineBytes = 64;

// A block of a matrix, as `runs` stretches of adjacent bytes.
struct Region {
  const void* first;
  Index runBytes, runs, strideBytes;
};

// Asking for a whole region at once would stall on the few misses that a core keeps in flight.
// Going along its runs lets the hardware's prefetchers help.
class Prefetcher {
 public:
  // The prefetcher is paced to get through the region in `iterations` calls of fetch().
  GEMMTUNE_INLINE Prefetcher(Region region, Index iterations) {
    if (region.runBytes == region.strideBytes)
      region = {region.first, region.runBytes * region.runs, 1, 0};
    const Index runs = maxOf<Index>(region.runs, 1);
    iterations = maxOf<Index>(iterations, 1);
    const Index linesPerRun = maxOf<Index>(ceilDiv<Index>(region.runBytes, kLineBytes), 1);
    perIteration_ = ceilDiv(linesPerRun * runs, iterations);
    pace_ = ceilDiv(region.runBytes, iterations * perIteration_ / runs);
    runBytes_ = region.runBytes;
    stride_ = region.strideBytes;
    at_ = static_cast<const char*>(region.first);
    end_ = at_ + runBytes_;
  }

  GEMMTUNE_INLINE void fetch() {
    // Only a kernel that streams A, and so fetches nothing else, turns this off.
    if (GEMMTUNE_PREFETCH_A == 0) return;
    Index left = perIteration_;
    GEMMTUNE_NO_UNROLL
    do {
      __builtin_prefetch(at_, 0, 2);
      at_ += pace_;
      if (__builtin_expect(at_ >= end_, 0)) {
        // A run that does not start on a cache line touches one more line.
        __builtin_prefetch(end_ - 1, 0, 2);
        end_ += stride_;
        at_ = end_ - runBytes_;
      }
    } while (--left != 0);
  }

 private:
  const char *at_, *end_;
  Index runBytes_, stride_, pace_, perIteration_;
};

}  // namespace gemmtune
