// Hopper's scheduler for groups, whose lengths are on the device. Tiles are numbered group by
// group, in the slots of common/group_scheduler.cuh. The producer and the consumers share no
// barrier, so each warp finds a tile's group by itself, with a scan over its lanes.
#pragma once

#include "kernels/common/group_scheduler.cuh"
#include "kernels/sm90/wgmma.cuh"

namespace gemmtune {

using HopperTile = Conditional<kIsGrouped, GroupTile, WorkTile>;

// The columns or the K that a tile's group has, or all of them.
GEMMTUNE_INLINE GroupRange rangeOf(const GroupTile& work) { return work.range(); }
GEMMTUNE_INLINE GroupRange rangeOf(const WorkTile& /*work*/) { return {0, kAllOfK}; }

// It has TileScheduler's interface. All the lanes of a warp call it together, after pdlWait().
template <int TileN, int TileK>
class GroupScanScheduler {
 public:
  GEMMTUNE_INLINE GroupScanScheduler(const KernelArguments& arguments, unsigned block,
                                     unsigned blocks)
      : arguments_(arguments), item_(block), blocks_(blocks) {}

  // Counts the tiles. There may be none for this block.
  GEMMTUNE_INLINE void begin(int thread) {
    lane_ = thread % kWarpSize;
    Window all;
    GEMMTUNE_NO_UNROLL
    while (all.group < arguments_.batch) all = scan(all).next;
    items_ = all.slot * tilesPerSlot();
  }

  GEMMTUNE_INLINE GroupTile take(bool /*advances*/ = true) {
    const GroupTile work = find(window_);
    item_ += blocks_;
    return work;
  }

  GEMMTUNE_INLINE GroupTile peek() const {
    Window window = window_;
    return find(window);
  }

  GEMMTUNE_INLINE bool isDone() const { return item_ >= items_; }

  GEMMTUNE_INLINE int tilesKOfNext() const {
    return kGroupsDivideK ? peek().end : arguments_.order.tilesK;
  }

 private:
  static constexpr int kPerLane = 4;

  // One scan takes in a window of groups. This is its first group, and what comes before that.
  struct Window {
    int group = 0, end = 0;
    unsigned slot = 0;
  };

  // A lane's groups. Number i has the range from ends[i] to ends[i + 1], or from 0 if it is masked.
  struct Scan {
    int ends[kPerLane + 1];
    unsigned slots[kPerLane + 1];
    Window next;

    GEMMTUNE_INLINE int firstOf(int i) const { return kGrouping == Grouping::Masked ? 0 : ends[i]; }
  };

  GEMMTUNE_INLINE unsigned tilesPerSlot() const {
    return kGroupsDivideK ? arguments_.order.tilesPerBatch.value : arguments_.order.tilesM;
  }

  // Combines the values of the lanes before this one. Lane 0 gets 0.
  template <typename T, typename Combine>
  GEMMTUNE_INLINE T ofEarlierLanes(T value, const Combine& combine) const {
    GEMMTUNE_UNROLL
    for (int distance = 1; distance < kWarpSize; distance *= 2) {
      const T earlier = shuffle(value, (lane_ - distance) & (kWarpSize - 1));
      if (lane_ >= distance) value = combine(value, earlier);
    }
    const T previous = shuffle(value, (lane_ - 1) & (kWarpSize - 1));
    return lane_ == 0 ? 0 : previous;
  }

  GEMMTUNE_INLINE Scan scan(Window window) const {
    const int first = window.group + lane_ * kPerLane;
    Scan own = {};
    int furthest = 0;
    GEMMTUNE_UNROLL
    for (int i = 0; i < kPerLane; ++i) {
      if (first + i < arguments_.batch) own.ends[i + 1] = clampedEnd(arguments_, first + i);
      furthest = maxOf(furthest, own.ends[i + 1]);
    }
    if constexpr (kGrouping != Grouping::Masked) {
      own.ends[0] =
          maxOf(window.end, ofEarlierLanes(furthest, [](int a, int b) { return maxOf(a, b); }));
    }
    GEMMTUNE_UNROLL
    for (int i = 0; i < kPerLane; ++i) {
      own.ends[i + 1] = maxOf(own.ends[i + 1], own.firstOf(i));
      own.slots[i + 1] =
          own.slots[i] + (kGroupsDivideK
                              ? first + i < arguments_.batch
                              : ceilDiv<unsigned>(own.ends[i + 1] - own.firstOf(i), TileN));
    }
    const unsigned before =
        window.slot +
        ofEarlierLanes(own.slots[kPerLane], [](unsigned a, unsigned b) { return a + b; });
    GEMMTUNE_UNROLL
    for (unsigned& slot : own.slots) slot += before;
    own.next = {window.group + kWarpSize * kPerLane, shuffle(own.ends[kPerLane], kWarpSize - 1),
                shuffle(own.slots[kPerLane], kWarpSize - 1)};
    return own;
  }

  // A block's tiles come in order, so the window only moves on.
  GEMMTUNE_INLINE GroupTile find(Window& window) const {
    const unsigned slot = item_ / tilesPerSlot();
    Scan own;
    GEMMTUNE_NO_UNROLL
    for (;; window = own.next) {
      own = scan(window);
      // The bound matters only if the program changes the ends while this kernel runs.
      if (slot < own.next.slot || own.next.group >= arguments_.batch) break;
    }
    int inLane = 0, first = own.firstOf(0), last = own.ends[1];
    unsigned firstSlot = own.slots[0];
    GEMMTUNE_UNROLL
    for (int i = 1; i < kPerLane; ++i) {
      if (slot < own.slots[i]) continue;
      inLane = i;
      first = own.firstOf(i);
      last = own.ends[i + 1];
      firstSlot = own.slots[i];
    }
    const int owner = maxOf(__ffs(__ballot_sync(kAllLanes, slot < own.slots[kPerLane])) - 1, 0);

    GroupTile work{};
    work.batch = window.group + owner * kPerLane + shuffle(inLane, owner);
    work.origin = work.first = shuffle(first, owner);
    work.last = shuffle(last, owner);
    work.splits = 1;
    place(work, item_ - shuffle(firstSlot, owner) * tilesPerSlot());
    return work;
  }

  GEMMTUNE_INLINE void place(GroupTile& work, unsigned tile) const {
    const TileOrder& order = arguments_.order;
    if constexpr (kGroupsDivideK) {
      rasterise(work, tile, order);
      work.end = ceilDiv<unsigned>(work.last - work.first, TileK);
    } else {
      rasteriseInSlots<false>(
          work, tile, [&] { return ceilDiv<unsigned>(work.last - work.first, TileN); }, order);
      work.end = order.tilesK;
    }
  }

  const KernelArguments& arguments_;
  unsigned item_, blocks_;
  unsigned items_ = 0;
  int lane_ = 0;
  Window window_;
};

// Where groups divide K, a group's last K tile also has the start of the next group, which may not
// even be finite. The consumers zero it in both operands. Those are MN-major, so each K is one line
// in every box of 64 lines.
template <int Slabs, int SlabBytes, int Threads>
GEMMTUNE_INLINE void zeroFromK(char* stage, int firstK, int thread) {
  constexpr int kLinesPerBox = 64;
  GEMMTUNE_NO_UNROLL
  for (unsigned byte = thread * kSwizzleChunkBytes; byte < Slabs * SlabBytes;
       byte += Threads * kSwizzleChunkBytes) {
    const int k = byte / SlabBytes * kLinesPerBox + byte / kSwizzleBytes % kLinesPerBox;
    if (k >= firstK) storeVector<4>(reinterpret_cast<unsigned*>(stage + byte), {});
  }
  fenceProxyAsync();
}

}  // namespace gemmtune
