// The tiled family from sm_90, where bulk copies fill the ring of LDS stages. The lanes then spend
// no instructions on addresses or on edges.
#pragma once

#include "kernels/source/bulk_copies.h"
#include "kernels/source/tiled.h"

namespace gemmtune {

// One lane starts the copies, between its products. A box is a slice with its padding.
template <typename Problem, typename Config>
class BulkPipeline {
  using A = typename Config::SliceA;
  using B = typename Config::SliceB;
  using Element = typename Problem::A::Stored;
  static constexpr int kStages = Config::kStages;
  static constexpr int kStageBytes = A::kLdsBytes + B::kLdsBytes;
  static constexpr bool kLags = (GEMMTUNE_X & 2) != 0;
  static constexpr int kAhead = kLags ? kStages - 1 : kStages;

 public:
  static constexpr bool kReadAhead = Config::kReadAhead;

  // For every lane of the group.
  GEMMTUNE_INLINE BulkPipeline(const KernelArguments& arguments, const TensorMaps& maps, int lane)
      : arguments_(arguments), maps_(maps), firstWarp_(__shfl_sync(~0U, lane / 32, 0) == 0) {
    if (lane == 0 && arguments.k > 0) {
      prefetchMap(maps.a);
      prefetchMap(maps.b);
    }
    if (lane < kStages) {
      full(lane).initialise(1);
      if constexpr (kLags) empty(lane).initialise(Config::kLanes / 32);
      publishBarriers();
    }
    barrier();
  }

  GEMMTUNE_INLINE void begin(const TileWork& work) {
    work_ = work;
    turn_ = 0;
    if constexpr (Config::Split::kStreams) {
      // The last tile's sums may have passed through the stages.
      publishToBulkCopies();
      barrier();
    }
  }

  GEMMTUNE_INLINE int slices() const { return work_.end - work_.begin; }
  GEMMTUNE_INLINE const Element* sliceOfA() const {
    return reinterpret_cast<const Element*>(sharedMemory() + stage_ * kStageBytes);
  }
  GEMMTUNE_INLINE const Element* sliceOfB() const {
    return sliceOfA() + A::kLdsBytes / sizeof(Element);
  }

  GEMMTUNE_INLINE void prime() {
    if ((GEMMTUNE_X & 4) == 0 && firstWarp_ && isElected()) {
      GEMMTUNE_ROLLED
      for (int turn = 0; turn < lesser(slices(), (GEMMTUNE_X & 8) ? 3 * kStages : kStages);
           ++turn) {
        prefetchBox(maps_.a, cornerOfA(turn));
        prefetchBox(maps_.b, cornerOfB(turn));
      }
    }
    awaitEarlierLaunches();
    GEMMTUNE_ROLLED
    for (; turn_ < kAhead; ++turn_) {
      if (firstWarp_ && turn_ < slices()) fetch((stage_ + turn_) % kStages);
    }
    if (slices() > 0) full(stage_).await(parity_);
  }

  GEMMTUNE_INLINE void prefetch() const {}

  GEMMTUNE_INLINE void advance() {
    if constexpr (kLags) {
      __syncwarp();
      if (isElected()) empty(stage_).arrive();
      if (firstWarp_ && turn_ < slices()) {
        const int before = stage_ == 0 ? kStages - 1 : stage_ - 1;
        empty(before).await(stage_ == 0 ? parity_ ^ 1 : parity_);
        fetch(before);
      }
    } else {
      barrier();
      if (firstWarp_ && turn_ < slices()) fetch(stage_);
    }
    if (++stage_ == kStages) {
      stage_ = 0;
      parity_ ^= 1;
    }
    if (++turn_ - kAhead < slices()) full(stage_).await(parity_);
  }

 private:
  static GEMMTUNE_INLINE unsigned base() { return sharedAddressOf(sharedMemory()); }
  static GEMMTUNE_INLINE PhaseBarrier full(int stage) {
    return {base() + Config::kBarrierOffset + 8 * stage};
  }
  static GEMMTUNE_INLINE PhaseBarrier empty(int stage) { return full(kStages + stage); }

  template <typename Side>
  static constexpr int kBoxBytes =
      Side::kLdsStride * (Side::kDepthContiguous ? Side::kTile : Config::kDepth) * sizeof(Element);

  template <typename Side>
  GEMMTUNE_INLINE Corner cornerOf(int turn, unsigned tile, const KernelStrides& strides) const {
    return cornerAt<Side>(tile * Side::kTile, work_.sliceAt(turn) * Config::kDepth,
                          strides.batch == 0 ? 0 : work_.batch);
  }
  GEMMTUNE_INLINE Corner cornerOfA(int turn) const {
    return cornerOf<A>(turn, work_.tileM, arguments_.stridesA);
  }
  GEMMTUNE_INLINE Corner cornerOfB(int turn) const {
    return cornerOf<B>(turn, work_.tileN, arguments_.stridesB);
  }

  GEMMTUNE_INLINE void fetch(int stage) const {
    if (!isElected()) return;
    const unsigned address = base() + stage * kStageBytes;
    full(stage).arriveExpecting(kBoxBytes<A> + kBoxBytes<B>);
    loadBox(address, maps_.a, cornerOfA(turn_), full(stage));
    loadBox(address + A::kLdsBytes, maps_.b, cornerOfB(turn_), full(stage));
  }

  const KernelArguments& arguments_;
  const TensorMaps& maps_;
  bool firstWarp_;
  TileWork work_ = {};
  int turn_ = 0;  // of the next slice to fetch
  int stage_ = 0;
  unsigned parity_ = 0;
};

template <typename Problem, typename Config>
struct TiledBulk {
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, const TensorMaps& maps,
                                  Place place) {
    using Tile = Tiled<Problem, Config>;
    __builtin_assume(place.lane >= 0 && place.lane < Config::kLanes);
    BulkPipeline<Problem, Config> pipeline(arguments, maps, place.lane);
    loopOverTiles<Problem, Config, Tile>(arguments, place, [&](Tile& tile, const TileWork& work) {
      pipeline.begin(work);
      tile.accumulate(arguments, pipeline);
    });
  }
};

}  // namespace gemmtune
