// Hands out the tiles of the tiled, mma and mfma families, with or without groups.
//
// The host does not know the groups' lengths. Along the side that they divide or mask, it launches
// as many slots, each one tile long, as any lengths could need. The groups fill the slots in order,
// and a block whose slot is left over has no work:
//
//     groups    |    0    | 1 |      3      |
//     slots     |  0  |  1  |  2  |  3  |  4  |  5  |  6  |  7  |
//     group     |  0  |  0  |  1  |  3  |  3  |  3  |  -  |  -  |
#pragma once

#include "kernels/common/tile_rows.cuh"
#include "kernels/common/tile_scheduler.cuh"

namespace gemmtune {

// Along the grouped side, its tiles are counted from the group's origin.
struct GroupTile : WorkTile {
  bool exists = true;
  // The group is [first, last). The origin is rounded down from there, so that loads are aligned.
  int origin = 0, first = 0, last = 0;

  GEMMTUNE_INLINE GroupRange range() const { return {first, last}; }

  template <bool IsA, int Tile>
  GEMMTUNE_INLINE Index firstRow() const {
    return (kGroupsLimit<IsA> ? origin : 0) + Index{IsA ? tileM : tileN} * Tile;
  }

  // Where the tile starts in an operand, and how far it may read. Vectors that run along the rows
  // may reach into the next group. In halves, these are the gates.
  template <bool IsA, int Tile, bool IsKMajor>
  GEMMTUNE_INLINE GroupRange rowsToLoad(const KernelArguments& arguments) const {
    return rowsToLoad<IsA, Tile, IsKMajor>(arguments, IsA ? tileM : tileN);
  }

  template <bool IsA, int Tile, bool IsKMajor>
  GEMMTUNE_INLINE GroupRange rowsToLoad(const KernelArguments& arguments, Index tile) const {
    if constexpr (kIsInHalves<IsA>) return {tile * (Tile / 2), arguments.m / 2};
    const Index extent = IsA ? arguments.m : arguments.n;
    if constexpr (kGroupsLimit<IsA>) return {origin + tile * Tile, IsKMajor ? last : extent};
    return {tile * Tile, extent};
  }

  // The K tiles start at firstK(), and cover depth(). The first skippedK() must count as zeros.
  GEMMTUNE_INLINE int firstK() const { return kGroupsDivideK ? origin : 0; }
  GEMMTUNE_INLINE int skippedK() const { return kGroupsDivideK ? first - origin : 0; }
  GEMMTUNE_INLINE Index depth(const KernelArguments& arguments) const {
    return kGroupsDivideK ? last - origin : arguments.k;
  }
};

// Places tile number `tile` of a group that has `slots()` slots. Its tiles are rasterised as a
// whole product's are, in raster groups of adjacent slots, so that blocks which run together share
// the group's own operand. The groups divide M if `AlongM`, and otherwise N. The slots are counted
// after the divisions, since counting them first changes how the compilers schedule the kernel.
template <bool AlongM, typename CountSlots>
GEMMTUNE_INLINE void rasteriseInSlots(GroupTile& work, unsigned tile, const CountSlots& slots,
                                      const TileOrder& order) {
  const unsigned firstSlot = tile / order.tilesPerGroup * order.groupSize.value;
  const unsigned inRasterGroup = tile % order.tilesPerGroup;
  const unsigned width = minOf(order.groupSize.value, slots() - firstSlot);
  (AlongM ? work.tileM : work.tileN) = firstSlot + inRasterGroup % width;
  (AlongM ? work.tileN : work.tileM) = inRasterGroup / width;
}

// Every thread of the block calls take(), which may overwrite the start of shared memory.
template <typename Config>
class GroupScheduler {
  // A tile's splits are then adjacent, so that all the work comes before the slots that are left.
  struct AdjacentSplits : Unsplit {
    static constexpr bool kInCluster = true;
  };
  using Split = Conditional<kIsGrouped, AdjacentSplits, typename Config::Split>;

 public:
  // This is true if a block may get more than one tile. Masked groups can leave most of their slots
  // empty.
  static constexpr bool kLoops = Split::kStreamK || kGrouping == Grouping::Masked;

  GEMMTUNE_INLINE GroupScheduler(const KernelArguments& arguments, unsigned block, unsigned blocks)
      : arguments_(arguments), tiles_(arguments, block, blocks) {}

  // Once a tile does not exist, no later one does.
  GEMMTUNE_INLINE GroupTile take([[maybe_unused]] int thread) {
    GroupTile work{tiles_.take()};
    if constexpr (kGroupsDivideK) {
      placeAlongK(work, thread);
    } else if constexpr (kIsGrouped) {
      placeInSlot(work, thread);
    }
    return work;
  }

  GEMMTUNE_INLINE bool isDone() const { return tiles_.isDone(); }

 private:
  static constexpr int kScanners = 32;
  static constexpr int kTogether = 4;
  static constexpr bool kAlongM = kGroupsLimit<true>;

  struct Found {
    int group, first, last;
    unsigned firstSlot;
  };

  // The scan lives in shared memory, whose bytes tile_features.cpp reserves.
  struct Scan {
    Vector<int, kTogether> ends[kScanners / kTogether], slots[kScanners / kTogether];
    Found found;
  };

  static GEMMTUNE_INLINE int originOf(int first, int last) {
    return first == last ? first : first - static_cast<unsigned>(first) % Config::kGroupAlignment;
  }

  // Along K, a group's slot is its number.
  static GEMMTUNE_INLINE unsigned slotsOf(int first, int last) {
    constexpr unsigned kTile = kAlongM ? Config::SmemA::kTile : Config::SmemB::kTile;
    return kGroupsDivideK ? 1 : ceilDiv<unsigned>(last - originOf(first, last), kTile);
  }

  GEMMTUNE_INLINE Found place(GroupTile& work, unsigned slot, int thread) const {
    const Found found = find(slot, thread);
    work.exists = found.group >= 0;
    work.batch = found.group;
    work.origin = originOf(found.first, found.last);
    work.first = found.first;
    work.last = found.last;
    return found;
  }

  GEMMTUNE_INLINE void placeAlongK(GroupTile& work, int thread) const {
    place(work, work.batch, thread);
    const EvenPartition partition(ceilDiv<unsigned>(work.last - work.origin, Config::kTileK),
                                  arguments_.order.splits);
    work.begin = work.start = partition.firstOf(work.split);
    work.end = partition.firstOf(work.split + 1);
  }

  GEMMTUNE_INLINE void placeInSlot(GroupTile& work, int thread) const {
    const TileOrder& order = arguments_.order;
    const unsigned perSlot = kAlongM ? order.tilesN : order.tilesM;
    const Found found = place(work, work.serial / perSlot, thread);
    if (!work.exists) return;
    const unsigned tile = work.serial - found.firstSlot * perSlot;
    rasteriseInSlots<kAlongM>(work, tile, [&] { return slotsOf(found.first, found.last); }, order);
  }

  // Each of the first threads has an equal run of the groups. It learns from those before it where
  // its run starts, and then which slots the run has.
  GEMMTUNE_INLINE Found find(unsigned slot, int thread) const {
    Scan& scan = *reinterpret_cast<Scan*>(sharedMemory());
    const bool scans = thread < kScanners;
    int start = 0;
    if (thread == 0) scan.found = {-1, 0, 0, 0};
    if constexpr (kGrouping != Grouping::Masked) {
      if (scans) own(scan.ends, thread) = walk(thread, 0, [](int, int, int) {});
      syncThreads();
      if (scans) forEarlier(scan.ends, thread, [&](int end) { start = maxOf(start, end); });
    }
    if (scans) {
      unsigned slots = 0;
      walk(thread, start, [&](int, int first, int last) { slots += slotsOf(first, last); });
      own(scan.slots, thread) = slots;
    }
    syncThreads();
    if (scans) {
      unsigned next = 0;
      forEarlier(scan.slots, thread, [&](int slots) { next += slots; });
      walk(thread, start, [&](int group, int first, int last) {
        if (slot - next < slotsOf(first, last)) scan.found = {group, first, last, next};
        next += slotsOf(first, last);
      });
    }
    syncThreads();
    const Found found = scan.found;
    syncThreads();
    return found;
  }

  static GEMMTUNE_INLINE int& own(Vector<int, kTogether>* values, unsigned thread) {
    return values[thread / kTogether].at[thread % kTogether];
  }

  // Visits the values of the earlier threads. It passes 0 for this thread and the later ones.
  template <typename Visit>
  static GEMMTUNE_INLINE void forEarlier(const Vector<int, kTogether>* values, int thread,
                                         const Visit& visit) {
    GEMMTUNE_UNROLL
    for (int first = 0; first < kScanners; first += kTogether) {
      const Vector<int, kTogether> some = values[first / kTogether];
      GEMMTUNE_UNROLL
      for (int i = 0; i < kTogether; ++i) visit(first + i < thread ? some.at[i] : 0);
    }
  }

  // Calls visit(group, first, last) for the thread's run, and gives its end. Several ends are
  // loaded together, so that their latencies overlap.
  template <typename Visit>
  GEMMTUNE_INLINE int walk(int thread, int end, const Visit& visit) const {
    const auto groups = static_cast<int>(arguments_.batch);
    const int run = ceilDiv(groups, kScanners * kTogether) * kTogether;
    GEMMTUNE_NO_UNROLL
    for (int group = thread * run; group < minOf((thread + 1) * run, groups); group += kTogether) {
      int ends[kTogether];
      GEMMTUNE_UNROLL
      for (int i = 0; i < kTogether; ++i)
        ends[i] = static_cast<int>(clampedEnd(arguments_, minOf(group + i, groups - 1)));
      GEMMTUNE_UNROLL
      for (int i = 0; i < kTogether; ++i) {
        const int first = kGrouping == Grouping::Masked ? 0 : end;
        end = maxOf(first, ends[i]);
        if (group + i < groups) visit(group + i, first, end);
      }
    }
    return end;
  }

  const KernelArguments& arguments_;
  TileScheduler<Split> tiles_;
};

}  // namespace gemmtune
