// Keeps slices of A and B flowing into a ring of LDS stages, ahead of the multiplying.
#pragma once

#include "kernels/source/slice_loader.h"
#include "kernels/source/tile_order.h"

namespace gemmtune {

// Use: prime(); then, for each slice, prefetch(), read a() and b(), and advance(). Every lane of
// the group takes part.
template <typename T, typename Config>
class SlicePipeline {
  using A = typename Config::A;
  using B = typename Config::B;
  static constexpr int kStages = Config::kStages;
  static constexpr int kStageElements = A::kLdsElements + B::kLdsElements;

 public:
  GEMMTUNE_INLINE SlicePipeline(const KernelArguments& arguments, const TileWork& work, int lane)
      : a_(static_cast<const T*>(arguments.a) + work.batch * arguments.stridesA.batch,
           arguments.stridesA.ld, Index{work.tileM} * A::kTile, arguments.m, lane),
        b_(static_cast<const T*>(arguments.b) + work.batch * arguments.stridesB.batch,
           arguments.stridesB.ld, Index{work.tileN} * B::kTile, arguments.n, lane),
        begin_(work.begin),
        end_(work.end),
        next_(work.start),
        unfetched_(work.end - work.begin),
        wholeSlices_(static_cast<int>(arguments.k / Config::kDepth)),
        lastDepth_(static_cast<int>(arguments.k % Config::kDepth)) {}

  GEMMTUNE_INLINE const T* a() const { return stage(reading_); }
  GEMMTUNE_INLINE const T* b() const { return stage(reading_) + A::kLdsElements; }

  GEMMTUNE_INLINE void prime() {
    GEMMTUNE_ROLLED
    for (int index = 0; index < (kStages > 1 ? kStages - 1 : 1); ++index) {
      fetch(index * kStageElements);
    }
    publish();
  }

  // Fetches into the stage that was read before the last barrier.
  GEMMTUNE_INLINE void prefetch() {
    if constexpr (kStages > 1) fetch(free_);
  }

  GEMMTUNE_INLINE void advance() {
    if constexpr (kStages == 1) {
      fetch(0);
      barrier();
    } else {
      free_ = reading_;
      reading_ = reading_ == (kStages - 1) * kStageElements ? 0 : reading_ + kStageElements;
    }
    publish();
  }

 private:
  static GEMMTUNE_INLINE T* stage(int offset) {
    return reinterpret_cast<T*>(sharedMemory()) + offset;
  }

  GEMMTUNE_INLINE void fetch(int offset) {
    if (__builtin_expect(run_ == 0, 0)) beginRun(offset);
    --run_;
    a_.start(stage(offset));
    b_.start(stage(offset) + A::kLdsElements);
    // Empty sets count too, so that one number of pending sets fits every slice.
    if constexpr (Config::kAsynchronous) commitCopies();
  }

  // A run is a series of slices that are all fetched alike. Everything that is rare happens between
  // runs: wrapping round, the end of K, guarded loads, and having nothing left to fetch.
  GEMMTUNE_INLINE void beginRun(int offset) {
    if (unfetched_ == 0) {
      a_.stop();
      b_.stop();
      run_ = -1;
      return;
    }
    if (next_ == end_) next_ = begin_;
    const int depth = next_ < wholeSlices_ ? Config::kDepth : lastDepth_;
    a_.seek(next_, depth, stage(offset));
    b_.seek(next_, depth, stage(offset) + A::kLdsElements);
    const bool plain = depth == Config::kDepth && a_.isWide() && b_.isWide();
    run_ = plain ? lesser(unfetched_, lesser(end_, wholeSlices_) - next_) : 1;
    next_ += run_;
    unfetched_ -= run_;
  }

  // Makes the stage that is to be read whole and visible.
  GEMMTUNE_INLINE void publish() {
    if constexpr (Config::kAsynchronous) {
      awaitCopies<kStages - 2>();
    } else {
      a_.finish(stage(reading_));
      b_.finish(stage(reading_) + A::kLdsElements);
    }
    barrier();
  }

  SliceLoader<T, A, Config> a_;
  SliceLoader<T, B, Config> b_;
  int begin_, end_, next_, unfetched_;
  int wholeSlices_, lastDepth_;
  int run_ = 0;
  int reading_ = 0;
  int free_ = (kStages - 1) * kStageElements;
};

}  // namespace gemmtune
