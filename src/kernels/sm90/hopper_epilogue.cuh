// Hopper's epilogue. Each consumer warp group stores its own part of a tile, through its own
// staging area, by the first of these paths that applies:
//
//     path                 when                                  how
//     packed subtiles      at most a bias along M, ReLU or GELU, packed at once, then TMA
//                          and scalar scales
//     finished subtiles    any other features                    strip by strip, then TMA
//     transposed           kSwapAB, with only alpha              by each warp on its own
//     the common path      anything else: a split K, or a gate   TileEpilogue, in rounds
//
// The first two need Config::kUsesSubtiles, and the first three a tile whose K is not split.
#pragma once

#include "kernels/common/tile_epilogue.cuh"
#include "kernels/sm90/hopper_groups.cuh"
#include "kernels/sm90/hopper_load_c.cuh"
#include "kernels/sm90/hopper_subtiles.cuh"
#include "kernels/sm90/hopper_transposed.cuh"

namespace gemmtune {

// These are the named barriers. Number 0 is __syncthreads(), 1 to 4 are for the consumers, 5 and 6
// for PingPong's teams, 8 to 11 for the turns in hopper_tf32x3.cuh, and 15 for all consumers at
// once.
constexpr int kFirstWarpGroupBarrier = 1;
constexpr int kFirstTeamBarrier = 5;
constexpr int kAllConsumersBarrier = 15;

template <typename Config>
using SplitOf = Conditional<Config::kMaySplit, typename Config::Split, Unsplit>;

template <typename Config, typename A = typename Config::A, typename B = typename Config::B>
struct WarpGroup
    : ThreadGroup<A::kPerWarpGroup, B::kPerWarpGroup, kWarpGroupSize,
                  A::kWarpGroups * B::kWarpGroups * A::kClusterSize * B::kClusterSize> {
  GEMMTUNE_INLINE void sync() const {
    namedBarrierSync<kWarpGroupSize>(kFirstWarpGroupBarrier + number);
  }

  GEMMTUNE_INLINE char* staging() const {
    return sharedMemory() + Config::kStagingOffset + number * Config::kStagingBytes;
  }

  // Keeps the compiler from working out addresses before the main loop, and holding them in
  // registers.
  GEMMTUNE_INLINE void hideThread() { this->thread = opaque(this->thread) & (kWarpGroupSize - 1); }

  int number;  // within the block
};

template <typename Problem, typename Config>
class HopperEpilogue {
  using Accum = typename Problem::Accum;
  using Destination = TileEpilogue<Problem, SplitOf<Config>, WarpGroup<Config>>;
  using LoadC = SubtileLoadC<typename Problem::Output, Config, WarpGroup<Config>>;
  static constexpr bool kPacks = Config::kUsesSubtiles && Config::kPacks;
  static constexpr int kRows = Config::A::kPerWarpGroup;
  static constexpr int kColumns = Config::B::kPerWarpGroup;
  static constexpr bool kSwapAB = Config::kSwapAB;
  static constexpr int kWgmmaN = kSwapAB ? kRows : kColumns;

 public:
  static constexpr int kMmas = (kSwapAB ? kColumns : kRows) / kWgmmaM;
  static constexpr int kAccumsPerMma = kWgmmaM * kWgmmaN / kWarpGroupSize;
  using Accums = Accum[kMmas][kAccumsPerMma];

  GEMMTUNE_INLINE HopperEpilogue(const KernelArguments& arguments, const TensorMap& map,
                                 WarpGroup<Config> group)
      : arguments_(arguments), group_(group), subtiles_(arguments, map, group) {}

  // Stores what is left of the previous tile, and starts to load the bias and C. It must come
  // before store(), and the tile's last wgmmas may still be in flight.
  GEMMTUNE_INLINE void prepare(const HopperTile& work, int row, int column) {
    subtiles_.storeDeferred();
    if constexpr (kPacks) {
      const Destination output(arguments_, work, group_, row, column, rangeOf(work));
      if constexpr (Problem::kBias != kAbsent) loadBias(output, row);
      if (!stagesC(output)) return;
      subtiles_.waitForStaging();
      group_.sync();
      LoadC(arguments_, group_, {row, column, static_cast<int>(work.batch)}).fetchFirstSubtiles();
    }
  }

  GEMMTUNE_INLINE void store(const HopperTile& work, int row, int column, const Accums& accum) {
    group_.hideThread();
    Destination output(arguments_, work, group_, row, column, rangeOf(work));
    const TmaCoord origin{row, column, kGroupsShareD ? 0 : static_cast<int>(work.batch)};
    if constexpr (kGroupsLimit<false>) subtiles_.endAt(column + output.columns);

    // This path packs the accumulators, and stores them by subtiles.
    if constexpr (kPacks) {
      const bool withC = stagesC(output);
      if (withC || (packs(output) && !output.epilogue.readsC())) {
        const LoadC c(arguments_, group_, origin);
        if constexpr (Problem::kHasFeatures) {
          subtiles_.packFinished(accum, output.epilogue, bias_, c, withC);
        } else if (withC) {
          subtiles_.packWithC(accum, output.epilogue, c);
        } else {
          subtiles_.packScaled(accum, output.epilogue);
        }
        return subtiles_.storePacked(origin);
      }
    }

    // This path applies the whole epilogue, and stores by subtiles.
    if constexpr (Config::kUsesSubtiles) {
      if (output.isUnsplit()) {
        subtiles_.finishAndStore(accum, output.epilogue, origin);
        subtiles_.discardPacked();
        return output.epilogue.finish();
      }
      subtiles_.waitForStaging();
      group_.sync();
    }
    if constexpr (Config::Split::kInCluster) {
      // The staging areas lie over the stages, which other warp groups may still be reading.
      constexpr int kThreads = kWarpGroupSize * Config::A::kWarpGroups * Config::B::kWarpGroups;
      namedBarrierSync<kThreads>(kAllConsumersBarrier);
    }

    // This path stores transposed accumulators. Warp groups may decide this differently, so no
    // barrier among them all can follow.
    if constexpr (kSwapAB && !kIsGated && sizeof(typename Problem::Output) > 1) {
      if (output.isUnsplit() && output.epilogue.onlyScales() &&
          TransposedStore<typename Problem::Output, Config, Destination>(arguments_, output,
                                                                         group_.thread, row, column)
              .run(accum, group_.staging())) {
        return;
      }
      // Other warps may still be reading what they staged of the previous tile.
      if constexpr (!Config::Split::kInCluster) group_.sync();
    }

    // Every other case takes the epilogue that the GPU families share.
    storeInRounds(output, accum);
    output.finish(reinterpret_cast<int*>(group_.staging()));
    subtiles_.discardPacked();
  }

  // Prefetches the warp group's part of C into L2, ahead of store(). There must be a C.
  GEMMTUNE_INLINE void prefetchC(const WorkTile& work, int row, int column) {
    using Output = typename Problem::Output;
    constexpr int kCacheLineBytes = 128;
    constexpr int kRowsPerLine = minOf<int>(kCacheLineBytes / sizeof(Output), kWgmmaM);
    constexpr int kLinesPerColumn = ceilDiv(kRows, kRowsPerLine);
    if (work.splits > 1) return;
    const KernelStrides& strides = arguments_.stridesC;
    const Output* const c = matrixOf<Problem, const Output>(arguments_.c, strides, work.batch);
    GEMMTUNE_NO_UNROLL
    for (int line = opaque(group_.thread); line < kLinesPerColumn * kColumns;
         line += kWarpGroupSize) {
      const int i = row + line % kLinesPerColumn * kRowsPerLine;
      const int j = column + line / kLinesPerColumn;
      if (i >= arguments_.m || j >= arguments_.n) continue;
      prefetchL2(c + i * strides.element + j * strides.ld);
    }
  }

  // The main loop calls this once per K tile.
  GEMMTUNE_INLINE void storeDeferredSubtile() { subtiles_.storeNextDeferred(); }

  GEMMTUNE_INLINE void finish() {
    subtiles_.storeDeferred();
    if constexpr (Config::kUsesSubtiles) subtiles_.waitForStaging();
  }

 private:
  static GEMMTUNE_INLINE bool packs(const Destination& output) {
    return output.isUnsplit() && output.epilogue.isUsualCall();
  }

  GEMMTUNE_INLINE bool stagesC(const Destination& output) const {
    return LoadC::serves(arguments_) && packs(output);
  }

  GEMMTUNE_INLINE void loadBias(const Destination& output, int row) {
    const unsigned thread = opaque(group_.thread);
    const int first = row + thread / kWarpSize * kMmaM;
    GEMMTUNE_UNROLL
    for (int line = 0; line < 2 * kMmas; ++line) {
      const int own = first + line / 2 * kWgmmaM + rowOfAccum(thread, line % 2 * 2);
      bias_[line / 2][line % 2] = packs(output) ? output.epilogue.biasOf(own) : 0;
    }
  }

  // Each round stages some columns of one wgmma, and TileEpilogue takes them from there.
  GEMMTUNE_INLINE void storeInRounds(Destination& output, const Accums& accum) const {
    constexpr int kPerRound = Config::kColumnsPerRound;
    constexpr int kRoundsPerMma = kWgmmaN / kPerRound;
    constexpr int kStagedRows = kSwapAB ? kPerRound : kWgmmaM;
    constexpr int kStride = kStagedRows + 4;  // The padding avoids bank conflicts.
    constexpr int kRowStride = kSwapAB ? kStride : 1;
    Accum* const staged = reinterpret_cast<Accum*>(group_.staging());
    GEMMTUNE_NO_UNROLL
    for (int round = 0; round < kMmas * kRoundsPerMma; ++round) {
      GEMMTUNE_UNROLL
      for (int mma = 0; mma < kMmas; ++mma) {
        stageAccum<kPerRound, kSwapAB ? 1 : kStride, kRowStride>(
            staged + group_.thread / kWarpSize * kMmaM * kRowStride, accum[mma],
            round - mma * kRoundsPerMma, group_.thread);
      }
      const int along = round / kRoundsPerMma * kWgmmaM;
      const int across = round % kRoundsPerMma * kPerRound;
      output.template storeStaged<kStagedRows, kWgmmaM * kPerRound / kStagedRows, kStride, 1>(
          staged, [&](Coord coord) {
            return Coord{(kSwapAB ? across : along) + coord.row,
                         (kSwapAB ? along : across) + coord.column};
          });
    }
  }

  const KernelArguments& arguments_;
  WarpGroup<Config> group_;
  SubtileStore<Problem, Config, WarpGroup<Config>> subtiles_;
  typename Problem::Compute bias_[kMmas][2];
};

}  // namespace gemmtune
