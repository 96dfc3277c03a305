// A multistage pipeline for mainloop(), in which the block's own threads fill a ring of stages in
// shared memory. With cp.async, kStages - 1 K tiles are in flight. Without it, one is, in
// registers.
#pragma once

#include "kernels/common/mainloop.cuh"
#include "kernels/common/packed_weight.cuh"
#include "kernels/common/scale_loader.cuh"
#include "kernels/common/tile_loader.cuh"

namespace gemmtune {

// A packed weight is loaded as a matrix of words, in which eight rows make a line.
template <typename Smem>
struct PackedLines : Smem {
  static constexpr int kTile = Smem::kTile / kPackedRows;
};

// Every thread of the block calls every method.
template <typename Problem, typename Config>
class CopyPipeline {
  using A = typename Config::SmemA;
  using B = typename Config::SmemB;
  using OperandA = Operand<Problem, typename Problem::A>;
  using OperandB = Operand<Problem, typename Problem::B>;
  static constexpr bool kPacked = kIsPacked<typename OperandA::Stored>;
  using ElementA = Conditional<kPacked, unsigned, typename OperandA::Stored>;
  using ElementB = typename OperandB::Stored;
  static constexpr int kStages = Config::kStages;
  static constexpr int kStageBytes = A::kSmemBytes + B::kSmemBytes;
  // A few tokens, repeated to fill their tile, could be more bytes than the weight's K tile.
  static constexpr bool kSkipsColumns =
      (kPacked || kGroupsLimit<false>) && B::kIsKMajor && Config::kUsesCpAsync;
  using LoaderA = TileLoader<ElementA, Conditional<kPacked, PackedLines<A>, A>, Config,
                             kIsInHalves<true>, false>;
  using LoaderB = TileLoader<ElementB, B, Config, false, kSkipsColumns>;

 public:
  static constexpr bool kReadAhead = Config::kReadAhead;

  GEMMTUNE_INLINE CopyPipeline(const KernelArguments& arguments, const GroupTile& work, int thread)
      : a_(matrixA(arguments, work), arguments.stridesA.ld, linesOfA(arguments, work), thread),
        b_(OperandB::matrix(arguments, work.batch) + work.firstK() * OperandB::strideK(arguments),
           arguments.stridesB.ld, work.rowsToLoad<false, B::kTile, B::kIsKMajor>(arguments),
           thread),
        scalesA_(arguments, work, thread),
        scalesB_(arguments, work, thread),
        begin_(work.begin),
        end_(work.end),
        next_(work.start),
        unfetched_(work.end - work.begin),
        wholeTiles_(static_cast<int>(work.depth(arguments) / Config::kTileK)),
        lastDepth_(static_cast<int>(work.depth(arguments) % Config::kTileK)),
        skippedK_(work.skippedK()) {}

  GEMMTUNE_INLINE int tilesK() const { return end_ - begin_; }
  GEMMTUNE_INLINE const ElementA* stageOfA() const { return stageA(reading_); }
  GEMMTUNE_INLINE const ElementB* stageOfB() const { return stageB(reading_); }

  // Starts to fill all the stages but one, and waits for the first.
  GEMMTUNE_INLINE void prologue() {
    GEMMTUNE_NO_UNROLL
    for (int index = 0; index < (kStages > 1 ? kStages - 1 : 1); ++index)
      fetch(index * kStageBytes);
    publish();
  }

  // Fetches into the stage that was read before the last barrier.
  GEMMTUNE_INLINE void prefetch() {
    if constexpr (kStages > 1) fetch(free_);
  }

  // Moves on to the next K tile, once this one has been read.
  GEMMTUNE_INLINE void advance() {
    if constexpr (kStages == 1) {
      fetch(0);
      syncThreads();
    } else {
      free_ = reading_;
      reading_ = reading_ == (kStages - 1) * kStageBytes ? 0 : reading_ + kStageBytes;
    }
    publish();
  }

 private:
  static GEMMTUNE_INLINE const ElementA* matrixA(const KernelArguments& arguments,
                                                 const GroupTile& work) {
    if constexpr (kPacked) {
      return wordsOfWeight<Problem>(arguments, work.batch) + work.firstK();
    } else {
      return OperandA::matrix(arguments, work.batch) + work.firstK() * OperandA::strideK(arguments);
    }
  }

  static GEMMTUNE_INLINE GroupRange linesOfA(const KernelArguments& arguments,
                                             const GroupTile& work) {
    const GroupRange rows = work.rowsToLoad<true, A::kTile, A::kIsKMajor>(arguments);
    if constexpr (kPacked) return {rows.first / kPackedRows, ceilDiv<Index>(rows.end, kPackedRows)};
    return rows;
  }

  static GEMMTUNE_INLINE ElementA* stageA(int offset) {
    return reinterpret_cast<ElementA*>(sharedMemory() + offset);
  }
  static GEMMTUNE_INLINE ElementB* stageB(int offset) {
    return reinterpret_cast<ElementB*>(sharedMemory() + offset + A::kSmemBytes);
  }

  GEMMTUNE_INLINE void fetch(int offset) {
    if (__builtin_expect(run_ == 0, 0)) beginRun(offset);
    --run_;
    a_.start(stageA(offset));
    b_.start(stageB(offset));
    scalesA_.start(stageA(offset));
    scalesB_.start(stageB(offset));
    // Empty groups are committed too, so that one cp.async.wait_group fits every K tile.
    if constexpr (Config::kUsesCpAsync) cpAsyncCommit();
  }

  // A run is a series of K tiles that are all fetched alike. Everything that is rare happens
  // between runs: wrapping round, the end of K, guarded loads, and having nothing left to fetch.
  GEMMTUNE_INLINE void beginRun(int offset) {
    if (unfetched_ == 0) {
      a_.stop();
      b_.stop();
      scalesA_.stop();
      scalesB_.stop();
      run_ = -1;
      return;
    }
    if (next_ == end_) next_ = begin_;
    const int depth = next_ < wholeTiles_ ? Config::kTileK : lastDepth_;
    const int skipped = next_ == 0 ? skippedK_ : 0;
    if constexpr (kPacked) {
      // A packed weight's words cannot be cut along K. The excess is multiplied by B's zeros.
      a_.seek(next_, 0, ceilDiv(depth, kPackedDepth) * kPackedDepth, stageA(offset));
    } else {
      a_.seek(next_, skipped, depth, stageA(offset));
    }
    b_.seek(next_, skipped, depth, stageB(offset));
    scalesA_.seek(next_);
    scalesB_.seek(next_);
    bool plain = depth == Config::kTileK && a_.isWide() && b_.isWide();
    if constexpr (kGroupsDivideK) plain = plain && skipped == 0;
    run_ = plain ? minOf(unfetched_, minOf(end_, wholeTiles_) - next_) : 1;
    next_ += run_;
    unfetched_ -= run_;
  }

  // Completes the stage that is read next, and makes it visible to the whole block.
  GEMMTUNE_INLINE void publish() {
    if constexpr (Config::kUsesCpAsync) {
      cpAsyncWait<kStages - 2>();
    } else {
      a_.finish(stageA(reading_));
      b_.finish(stageB(reading_));
    }
    syncThreads();
  }

  LoaderA a_;
  LoaderB b_;
  ScaleLoader<Config, true> scalesA_;
  ScaleLoader<Config, false> scalesB_;
  int begin_, end_, next_, unfetched_;
  int wholeTiles_, lastDepth_, skippedK_;
  int run_ = 0;
  int reading_ = 0;
  int free_ = (kStages - 1) * kStageBytes;
};

// This is the whole kernel of a family, with this pipeline.
template <typename Problem, typename Config, typename Tile>
GEMMTUNE_INLINE void runWithCopyPipeline(const KernelArguments& arguments, ThreadId id) {
  // Unless this is inlined early, ROCm 5's compiler keeps the accumulators in scratch memory.
  const auto accumulate = [&](Tile& tile, const GroupTile& work) __attribute__((always_inline)) {
    CopyPipeline<Problem, Config> pipeline(arguments, work, id.thread);
    tile.accumulate(arguments, pipeline);
  };
  runTiles<Problem, Config, Tile>(arguments, id, accumulate);
}

}  // namespace gemmtune
