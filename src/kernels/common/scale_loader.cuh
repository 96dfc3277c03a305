// Moves the block scales of one operand's K tiles to shared memory, by cp.async.
//
// They follow the operand in its stage, as [slot][row]. A slot is Layout::kDepth of K, within which
// no scale changes. Layout::kRows rows have one entry: an fp32 scale that they share, or 16 bytes
// of a packed weight's scales as those lie in memory.
#pragma once

#include "kernels/common/block_scales.cuh"
#include "kernels/common/group_scheduler.cuh"

namespace gemmtune {

template <typename Config, bool IsA, bool Exist = BlocksOf<IsA>::kExist>
class ScaleLoader {
 public:
  GEMMTUNE_INLINE ScaleLoader(const KernelArguments& /*arguments*/, const GroupTile& /*work*/,
                              int /*thread*/) {}
  GEMMTUNE_INLINE void seek(int /*tileK*/) {}
  GEMMTUNE_INLINE void stop() {}
  GEMMTUNE_INLINE void start(void* /*smem*/) {}
};

template <typename Config, bool IsA>
class ScaleLoader<Config, IsA, true> {
  using Scales = BlocksOf<IsA>;
  using Scale = typename Scales::Scale;
  using Layout = ScaleLayoutOf<Config, IsA>;
  using Entry = Vector<unsigned, kSame<Scale, float> ? 1 : 4>;
  static constexpr int kTile = IsA ? Config::SmemA::kTile : Config::SmemB::kTile;
  static constexpr unsigned kPerSlot = kTile / Layout::kRows;
  static constexpr unsigned kEntries = Config::kTileK / Layout::kDepth * kPerSlot;
  static constexpr int kCopies = (kEntries + Config::kThreads - 1) / Config::kThreads;
  static constexpr unsigned long long kDepthPerStride =
      Scales::kBlockDepth * Scales::kAdjacentAlongK;

 public:
  GEMMTUNE_INLINE ScaleLoader(const KernelArguments& arguments, const GroupTile& work, int thread)
      : scales_(IsA ? arguments.blockScalesA : arguments.blockScalesB),
        thread_(thread),
        firstK_(work.firstK()),
        liveK_(work.firstK() + work.skippedK()),
        endK_(work.firstK() + work.depth(arguments)) {
    const GroupRange range = work.rowsToLoad<IsA, kTile, true>(arguments);
    const TileRows<kTile, kIsInHalves<IsA>> rows(range);
    GEMMTUNE_UNROLL
    for (int copy = 0; copy < kCopies; ++copy) {
      const int row =
          rows.placeOf(entryOf(copy) % kPerSlot * Layout::kRows, (rows.count - 1) & -Layout::kRows);
      sources_[copy] = Scales::scaleAt(scales_, range.first + row, 0, work.batch);
    }
  }

  GEMMTUNE_INLINE void seek(int tileK) {
    k_ = firstK_ + tileK * Config::kTileK;
    running_ = true;
  }

  GEMMTUNE_INLINE void stop() { running_ = false; }

  // Starts to load a K tile's scales, and goes on to the next. Those of no live K are zeros.
  GEMMTUNE_INLINE void start(void* smem) {
    auto* const entries = reinterpret_cast<Entry*>(static_cast<char*>(smem) + Layout::kOffset);
    GEMMTUNE_UNROLL
    for (int copy = 0; copy < kCopies; ++copy) {
      const unsigned entry = entryOf(copy);
      const unsigned k = k_ + (kEntries == kPerSlot ? 0 : entry / kPerSlot * Layout::kDepth);
      const bool wanted =
          running_ && ((copy + 1) * Config::kThreads <= kEntries || entry < kEntries);
      const bool live = k < endK_ && (!kGroupsDivideK || k + Layout::kDepth > liveK_);
      const Index unit = k / kDepthPerStride;
      cpAsync<sizeof(Entry)>(entries + entry, sources_[copy] + unit * scales_.depthStride,
                             wanted && live);
      if (wanted && !live) entries[entry] = {};
    }
    k_ += Config::kTileK;
  }

 private:
  GEMMTUNE_INLINE unsigned entryOf(int copy) const { return thread_ + copy * Config::kThreads; }

  const BlockScales& scales_;
  unsigned thread_;
  unsigned firstK_, liveK_, endK_, k_ = 0;
  bool running_ = false;
  const Scale* sources_[kCopies];
};

}  // namespace gemmtune
