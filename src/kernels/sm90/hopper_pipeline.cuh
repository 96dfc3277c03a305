// The ring of stages between Hopper's producer and its consumers. hopper.cuh has a drawing.
//
// Each stage has two mbarriers. `full` completes when TMA has delivered the stage's bytes, and
// `empty` when every consumer warp has finished reading them. With PingPong, only one team does.
#pragma once

#include "kernels/common/group_scheduler.cuh"
#include "kernels/sm90/tma.cuh"
#include "kernels/sm90/wgmma.cuh"

namespace gemmtune {

// Scales, and a weight that is widened in registers, are staged in chunks of this much of K.
constexpr int kChunkK = 128;

// Under a gate in halves, each wgmma's rows are 32 gates and then their up projections. This gives
// the weight's row that is `inTile` rows into the tile at `first`.
GEMMTUNE_INLINE int rowOfWeight(const KernelArguments& arguments, unsigned first, unsigned inTile) {
  if constexpr (!kIsInHalves<true>) return first + inTile;
  constexpr unsigned kGates = kWgmmaM / 2;
  return first / 2 + inTile / kWgmmaM * kGates + inTile % kGates +
         inTile / kGates % 2 * static_cast<unsigned>(arguments.m / 2);
}

// Every thread has its own copy, which holds its place in the ring: a stage, and the parity of the
// number of times that it has gone round.
template <typename Config>
class HopperPipeline {
  using A = typename Config::A;
  using B = typename Config::B;
  static constexpr int kStages = Config::kStages;
  // If the boxes do not divide the tile, the last one ends with it, and some rows come twice.
  template <typename Side>
  static constexpr int kBoxes = ceilDiv(Side::kTile, Side::kBoxRows);

  // A box that shrinks has only the lines that are needed: the matrix's rows, or whole steps of K.
  // The rest of the stage is then arbitrary.
  template <typename Side>
  static GEMMTUNE_INLINE int loadedLines(int rows, unsigned k) {
    const int needed = Side::kIsKMajor ? rows : ceilDiv<unsigned>(k, kStepK) * kStepK;
    return Side::kLayers * kBoxes<Side> *
           (Side::kShrinks ? minOf(needed, Side::kBoxRows) : Side::kBoxRows);
  }

  static GEMMTUNE_INLINE constexpr int weightBitsOf() {
    if constexpr (A::kLayers == 0) return Config::kWeightBits;
    return 0;
  }

 public:
  static constexpr int kClusterSize = A::kClusterSize * B::kClusterSize;
  // A slab is kSlabK elements of K. An operand has one layer of 128-byte lines in it, or two if
  // the repack pass has split it into high and low TF32 parts, which doubles its size.
  static constexpr int kSlabK = Config::kTileK / Config::kAtomsK;
  static constexpr int kStepK = kSlabK / kStepsPerAtom;
  static constexpr int kOffsetOfB = A::kTile * A::kLayers * kSwizzleBytes;
  static constexpr int kSlabBytes = kOffsetOfB + B::kTile * B::kLayers * kSwizzleBytes;
  // A weight that is widened in registers has no layer. Its chunks follow the slabs.
  static constexpr bool kWidensWeight = A::kLayers == 0;
  static constexpr int kWeightChunkBytes = A::kTile * kChunkK * weightBitsOf() / 8;
  static constexpr int kWeightBytes = Config::kTileK / kChunkK * kWeightChunkBytes;
  static constexpr int kStageBytes = Config::kAtomsK * kSlabBytes + kWeightBytes;

  // Within a slab, a step moves along the lines of a K-major operand. In an MN-major one, which is
  // always 16-bit, each K is a line of its own. The offset is in a descriptor's units.
  template <typename Side>
  static GEMMTUNE_INLINE int offsetOfStep(unsigned step) {
    constexpr int kStepBytes = Side::kIsKMajor ? kWgmmaKBytes : kWgmmaKBytes / 2 * kSwizzleBytes;
    return (step / kStepsPerAtom * kSlabBytes + step % kStepsPerAtom * kStepBytes) /
           kDescriptorUnit;
  }

  static GEMMTUNE_INLINE char* stageOf(int stage) { return sharedMemory() + stage * kStageBytes; }
  static GEMMTUNE_INLINE const char* weightOf(int stage, int chunk) {
    return stageOf(stage) + Config::kAtomsK * kSlabBytes + chunk * kWeightChunkBytes;
  }

  // Every thread of the block calls this, and of the cluster if there is one. `copiers` are the
  // producer's threads that also fill a stage, by cp.async.
  GEMMTUNE_INLINE void init(int thread, int copiers) const {
    // These are one team's warps in each block. Multicast writes into every block's stage, so the
    // whole cluster must have released it.
    constexpr int kConsumerWarps = kWarpsPerGroup * A::kWarpGroups * B::kWarpGroups * kClusterSize;
    // A thread per stage would be no faster, since they would run in turn, each after a fence.
    if (thread == 0) {
      GEMMTUNE_UNROLL
      for (int stage = 0; stage < kStages; ++stage) {
        full(stage).init(1 + copiers);
        empty(stage).init(kConsumerWarps);
      }
      fenceBarrierInit();
    }
    if constexpr (kClusterSize > 1) {
      clusterSyncRelaxed();
    } else {
      syncThreads();
    }
  }

  // Returns the bytes that TMA delivers to a stage.
  static GEMMTUNE_INLINE int loadedBytes(const KernelArguments& arguments) {
    return kWeightBytes + Config::kAtomsK * kSwizzleBytes *
                              (loadedLines<A>(arguments.m, arguments.k) +
                               loadedLines<B>(arguments.n, arguments.k));
  }

  // Waits until the current stage is free, and gives its number. The first time round, a wait for
  // the opposite parity returns at once.
  GEMMTUNE_INLINE int producerAcquire() const {
    empty(stage_).wait(parity_ ^ 1);
    return stage_;
  }

  GEMMTUNE_INLINE void expect(int bytes) const { full(stage_).arriveExpectTx(bytes); }
  GEMMTUNE_INLINE void arriveAfterCopies() const { full(stage_).arriveAfterCopies(); }

  // Starts the TMA loads of one operand's part of a slab. The `Sharers` blocks that need the same
  // rows take its boxes in turn, or else a slice of each box's K. Each multicasts what it loads to
  // the blocks in `mask`. `rowAt` gives the matrix's row for a row of the tile.
  template <typename Side, int Sharers, typename RowAt>
  GEMMTUNE_INLINE void loadSlab(unsigned slab, const TensorMap& map, const RowAt& rowAt, int k,
                                int batch, int sharer, int mask) const {
    constexpr int kTakers = Sharers / Side::kSlices;
    constexpr int kIterations = ceilDiv(kBoxes<Side>, kTakers);
    const int sliceK = Side::kSlices > 1 ? sharer * (kSlabK / Side::kSlices) : 0;
    GEMMTUNE_UNROLL
    for (int iter = 0; iter < Side::kLayers * kIterations; ++iter) {
      const int layer = iter / kIterations;
      const int box = iter % kIterations * kTakers + (kTakers > 1 ? sharer : 0);
      const int row = Side::kTile % Side::kBoxRows == 0
                          ? box * Side::kBoxRows
                          : minOf(box * Side::kBoxRows, Side::kTile - Side::kBoxRows);
      const int layerK = k + sliceK + layer * (kSlabK / Side::kLayers);
      const TmaCoord at = tmaCoordOf<Side>(rowAt(row), layerK, batch);
      const unsigned to = slab + (layer * Side::kTile + row + sliceK) * kSwizzleBytes;
      if constexpr (Sharers == 1) {
        tmaLoad(to, map, at, full(stage_));
      } else if (box < kBoxes<Side>) {
        tmaLoadMulticast(to, map, at, full(stage_), mask);
      }
    }
  }

  // Starts the TMA loads of a weight that is widened in registers. A packed one is mapped as words,
  // with a line for each 8 rows.
  template <typename RowAt>
  GEMMTUNE_INLINE void loadWeight(const TensorMap& map, const RowAt& rowAt, int k,
                                  int batch) const {
    constexpr int kRowsPerLine = weightBitsOf() == 4 ? kPackedRows : 1;
    GEMMTUNE_UNROLL
    for (int chunk = 0; chunk < Config::kTileK / kChunkK; ++chunk) {
      GEMMTUNE_UNROLL
      for (int row = 0; row < A::kTile; row += A::kBoxRows) {
        const unsigned to =
            sharedAddressOf(weightOf(stage_, chunk)) + row * kWeightChunkBytes / A::kTile;
        tmaLoad(to, map, {k + chunk * kChunkK, rowAt(row) / kRowsPerLine, batch}, full(stage_));
      }
    }
  }

  // The producer waits for all the stages to be released before it exits. The cluster's other
  // blocks arrive at this one's mbarriers, and would fault if it had ended. barrier.cluster does
  // not wait for such arrivals to land.
  GEMMTUNE_INLINE void producerTail() {
    GEMMTUNE_NO_UNROLL
    for (int iter = 0; iter < kStages; ++iter, advance()) empty(stage_).wait(parity_ ^ 1);
  }

  // Waits until the next stage is full, and gives its number and its address.
  GEMMTUNE_INLINE int consumerWait(unsigned& address) {
    const int stage = stage_;
    full(stage).wait(parity_);
    address = stageAddress();
    advance();
    return stage;
  }

  // Every thread of a consumer warp calls this. Lane r arrives at the block of rank r.
  GEMMTUNE_INLINE void consumerRelease(int stage, unsigned thread) const {
    if constexpr (kClusterSize > 1) {
      if (thread % kWarpSize < kClusterSize) empty(stage).arriveRemote(thread % kWarpSize);
    } else {
      if (thread % kWarpSize == 0) empty(stage).arrive();
    }
  }

  // Passes over the stages that another team reads.
  GEMMTUNE_INLINE void skip(unsigned stages) {
    const unsigned place = stage_ + stages;
    stage_ = place % kStages;
    parity_ ^= place / kStages % 2;
  }

  GEMMTUNE_INLINE unsigned stageAddress() const { return base() + stage_ * kStageBytes; }

  GEMMTUNE_INLINE void advance() {
    if (++stage_ < kStages) return;
    stage_ = 0;
    parity_ ^= 1;
  }

 private:
  static GEMMTUNE_INLINE unsigned base() { return sharedAddressOf(sharedMemory()); }
  static GEMMTUNE_INLINE Mbarrier full(int stage) {
    return {base() + Config::kBarrierOffset + Mbarrier::kBytes * stage};
  }
  static GEMMTUNE_INLINE Mbarrier empty(int stage) { return full(kStages + stage); }

  int stage_ = 0;
  unsigned parity_ = 0;
};

}  // namespace gemmtune
