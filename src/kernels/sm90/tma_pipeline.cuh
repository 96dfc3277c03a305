// A pipeline for mainloop() that fills its stages with TMA, for the mma and tiled families on sm_90
// and later. The threads then spend no instructions on addresses or on edges.
#pragma once

#include "kernels/common/mainloop.cuh"
#include "kernels/sm80/accumulator_layout.cuh"
#include "kernels/sm90/tma.cuh"

namespace gemmtune {

// There is no producer warp. An elected thread of the first warp issues the loads between its own
// multiplications, and __syncthreads() frees a stage. A box is a K tile with its padding, or 128
// bytes of K of a swizzled one.
template <typename Problem, typename Config>
class TmaPipeline {
  using A = typename Config::SmemA;
  using B = typename Config::SmemB;
  using Element = typename Problem::A::Stored;
  static constexpr int kStages = Config::kStages;
  static constexpr int kStageBytes = A::kSmemBytes + B::kSmemBytes;

 public:
  static constexpr bool kReadAhead = Config::kReadAhead;

  // Every thread of the block must construct it.
  GEMMTUNE_INLINE TmaPipeline(const KernelArguments& arguments, const TensorMaps& maps, int thread)
      : arguments_(arguments), maps_(maps), firstWarp_(shuffle(thread / kWarpSize, 0) == 0) {
    if (thread == 0 && arguments.k > 0) {
      prefetchTensorMap(maps.a);
      prefetchTensorMap(maps.b);
    }
    if (thread == 0) {
      GEMMTUNE_UNROLL
      for (int stage = 0; stage < kStages; ++stage) full(stage).init(1);
      fenceBarrierInit();
    }
    syncThreads();
  }

  GEMMTUNE_INLINE void begin(const WorkTile& work) {
    work_ = work;
    iter_ = 0;
    if constexpr (Config::Split::kStreamK) {
      // The previous tile's accumulators may have been staged where TMA is about to write.
      fenceProxyAsync();
      syncThreads();
    }
  }

  GEMMTUNE_INLINE int tilesK() const { return work_.end - work_.begin; }
  GEMMTUNE_INLINE const Element* stageOfA() const {
    return reinterpret_cast<const Element*>(sharedMemory() + stage_ * kStageBytes);
  }
  GEMMTUNE_INLINE const Element* stageOfB() const {
    return stageOfA() + A::kSmemBytes / sizeof(Element);
  }

  GEMMTUNE_INLINE void prologue() {
    if (!Config::Split::kStreamK && firstWarp_ && electOne()) prefetchEarly();
    pdlWait();
    GEMMTUNE_NO_UNROLL
    for (; iter_ < kStages; ++iter_) {
      if (firstWarp_ && iter_ < tilesK()) fetch((stage_ + iter_) % kStages);
    }
    if (tilesK() > 0) full(stage_).wait(parity_);
  }

  GEMMTUNE_INLINE void prefetch() const {}

  GEMMTUNE_INLINE void advance() {
    syncThreads();
    if (firstWarp_ && iter_ < tilesK()) fetch(stage_);
    if (++stage_ == kStages) {
      stage_ = 0;
      parity_ ^= 1;
    }
    if (++iter_ - kStages < tilesK()) full(stage_).wait(parity_);
  }

 private:
  static GEMMTUNE_INLINE unsigned base() { return sharedAddressOf(sharedMemory()); }
  static GEMMTUNE_INLINE Mbarrier full(int stage) {
    return {base() + Config::kBarrierOffset + Mbarrier::kBytes * stage};
  }

  template <typename Side>
  static constexpr int kBoxK = Side::kSwizzled ? Side::kSmemStride : Config::kTileK;
  template <typename Side>
  static constexpr int kBoxes = Config::kTileK / kBoxK<Side>;
  template <typename Side>
  static constexpr int kLoadedBytes = kBoxes<Side> * Side::kSmemStride * sizeof(Element) *
                                      (Side::kIsKMajor ? Side::kTile : Config::kTileK);

  template <typename Side>
  GEMMTUNE_INLINE void load(unsigned address, const TensorMap& map, unsigned tile,
                            const KernelStrides& strides, int stage) const {
    GEMMTUNE_UNROLL
    for (int box = 0; box < kBoxes<Side>; ++box) {
      const int k = work_.tileKAt(iter_) * Config::kTileK + box * kBoxK<Side>;
      tmaLoad(address + box * (Side::kSmemBytes / kBoxes<Side>), map,
              tmaCoordOf<Side>(tile * Side::kTile, k, work_.batchOf(strides)), full(stage));
    }
  }

  GEMMTUNE_INLINE void prefetchEarly() const {
    prefetchTilesK<A, Config::kTileK, A::kTile, kBoxK<A>>(
        maps_.a, work_, work_.tileM * A::kTile, work_.batchOf(arguments_.stridesA), work_.tileN,
        arguments_.order.tilesN, arguments_.earlyTilesA);
    prefetchTilesK<B, Config::kTileK, B::kTile, kBoxK<B>>(
        maps_.b, work_, work_.tileN * B::kTile, work_.batchOf(arguments_.stridesB), work_.tileM,
        arguments_.order.tilesM, arguments_.earlyTilesB);
  }

  GEMMTUNE_INLINE void fetch(int stage) const {
    if (!electOne()) return;
    const unsigned address = base() + stage * kStageBytes;
    full(stage).arriveExpectTx(kLoadedBytes<A> + kLoadedBytes<B>);
    load<A>(address, maps_.a, work_.tileM, arguments_.stridesA, stage);
    load<B>(address + A::kSmemBytes, maps_.b, work_.tileN, arguments_.stridesB, stage);
  }

  const KernelArguments& arguments_;
  const TensorMaps& maps_;
  bool firstWarp_;
  WorkTile work_ = {};
  int iter_ = 0;  // of the next K tile to fetch
  int stage_ = 0;
  unsigned parity_ = 0;
};

// The whole kernel of such a family, with this pipeline.
template <typename Problem, typename Config, typename Tile>
struct TmaKernel {
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, const TensorMaps& maps,
                                  ThreadId id) {
    __builtin_assume(id.thread >= 0 && id.thread < Config::kThreads);
    TmaPipeline<Problem, Config> pipeline(arguments, maps, id.thread);
    runTiles<Problem, Config, Tile>(arguments, id, [&](Tile& tile, const WorkTile& work) {
      pipeline.begin(work);
      tile.accumulate(arguments, pipeline);
    });
  }
};

}  // namespace gemmtune
