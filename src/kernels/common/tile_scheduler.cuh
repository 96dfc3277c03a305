// The tile scheduler of every GPU family: which tiles of D a block computes, and over which K
// tiles. select/tile_schedule.h chooses the grid, and works out the divisors that this uses.
//
// A work item is one split of one tile. Block b takes items b, b + blocks, b + 2 blocks and so on,
// so the same code serves a persistent kernel and a grid with a block for each item. Stream-K
// instead lays some tiles' K tiles end to end, and gives each block an equal run of them:
//
//     tiles     |     0     |     1     |     2     |
//     blocks    |   0    |   1    |   2    |   3    |
#pragma once

#include "kernels/common/basics.cuh"

namespace gemmtune {

struct WorkTile {
  unsigned serial;  // of the tile, among those of all batches
  unsigned tileM, tileN, batch;
  // This block is number `split` of the `splits` that share the tile.
  unsigned split, splits;
  unsigned firstBlock;  // the first of those blocks, under Stream-K
  // Its K tiles are [begin, end). With a stagger, it starts at `start` and wraps round.
  int begin, start, end;

  GEMMTUNE_INLINE int tileKAt(int iter) const {
    return start + iter < end ? start + iter : start + iter - (end - begin);
  }

  // Gives the batch's coordinate in an operand's tensor map, which has one batch if all share it.
  GEMMTUNE_INLINE int batchOf(const KernelStrides& strides) const {
    return strides.batch == 0 ? 0 : batch;
  }
};

// A division instruction takes hundreds of cycles, which a block would spend before its first load.
GEMMTUNE_INLINE unsigned operator/(unsigned x, Divisor by) {
  return static_cast<unsigned long long>(x) * by.multiplier >> by.shift;
}

GEMMTUNE_INLINE unsigned operator%(unsigned x, Divisor by) { return x - x / by * by.value; }

// Grouped rasterisation: tiles are numbered across a group before moving along it, so that blocks
// which run together share rows of A and columns of B in L2. With groups of 2 that run along M:
//
//          N ->
//     M    0  1 | 6  7  | 12
//     |    2  3 | 8  9  | 13       The last group may be narrower.
//     v    4  5 | 10 11 | 14
GEMMTUNE_INLINE void rasterise(WorkTile& work, unsigned tile, const TileOrder& order) {
  const unsigned group = tile / order.tilesPerGroup;
  const unsigned inGroup = tile % order.tilesPerGroup;
  const unsigned alongWhole = inGroup / order.groupSize, alongLast = inGroup / order.lastGroupSize;
  const unsigned acrossWhole = inGroup % order.groupSize,
                 acrossLast = inGroup % order.lastGroupSize;
  const bool last = group == order.lastGroup;
  const unsigned along = last ? alongLast : alongWhole;
  const unsigned across = group * order.groupSize.value + (last ? acrossLast : acrossWhole);
  work.tileM = order.groupsRunAlongM ? along : across;
  work.tileN = order.groupsRunAlongM ? across : along;
}

// Divides items into runs that are as even as possible, with the longer runs first.
struct EvenPartition {
  template <typename Owners>
  GEMMTUNE_INLINE EvenPartition(unsigned items, Owners owners)
      : share(items / owners), longer(items % owners) {}

  GEMMTUNE_INLINE unsigned firstOf(unsigned owner) const {
    return owner * share + minOf(owner, longer);
  }
  GEMMTUNE_INLINE unsigned ownerOf(unsigned item) const {
    return item < longer * (share + 1) ? item / (share + 1) : (item - longer) / share;
  }

  unsigned share, longer;
};

// The Split of a kernel that is never launched with a split K. It then has no code for one.
struct Unsplit {
  static constexpr bool kStreamK = false, kLastArrival = false, kInCluster = false;
};

template <typename Split>
class TileScheduler {
  static constexpr bool kUnsplit = kSame<Split, Unsplit>;

 public:
  GEMMTUNE_INLINE TileScheduler(const KernelArguments& arguments, unsigned block, unsigned blocks)
      : arguments_(arguments), block_(block), blocks_(blocks), item_(block) {
    if constexpr (Split::kStreamK) {
      item_ += arguments.streamKTiles;
      streamKNext_ = streamKPartition().firstOf(block);
      streamKEnd_ = streamKPartition().firstOf(block + 1);
    }
  }

  // Takes the next work. Every block has some at the start. Unless it `advances`, the same work
  // comes again, which Stream-K does not support.
  GEMMTUNE_INLINE WorkTile take(bool advances = true) {
    if constexpr (Split::kStreamK) {
      if (streamKNext_ < streamKEnd_ && (arguments_.streamKFirst || !hasItem()))
        return takeStreamK();
    }
    const WorkTile work = workOf(item_);
    item_ += advances ? blocks_ : 0;
    return work;
  }

  GEMMTUNE_INLINE bool isDone() const { return !hasItem() && streamKNext_ == streamKEnd_; }

  // Gives the next work without taking it.
  GEMMTUNE_INLINE WorkTile peek() const { return TileScheduler(*this).take(); }

  // Counts the next work's K tiles. Where K is not split, it need not rasterise the tile.
  GEMMTUNE_INLINE int tilesKOfNext() const {
    if (kUnsplit || (!Split::kStreamK && order().splits.value == 1)) return tilesK();
    const WorkTile work = peek();
    return work.end - work.begin;
  }

 private:
  GEMMTUNE_INLINE const TileOrder& order() const { return arguments_.order; }
  GEMMTUNE_INLINE unsigned tilesK() const { return order().tilesK; }
  GEMMTUNE_INLINE EvenPartition streamKPartition() const {
    return {arguments_.streamKTiles * tilesK(), blocks_};
  }
  GEMMTUNE_INLINE bool hasItem() const { return item_ < order().items; }

  GEMMTUNE_INLINE WorkTile atTile(unsigned tile, unsigned batch) const {
    WorkTile work = {};
    work.serial = batch * order().tilesPerBatch.value + tile;
    work.batch = batch;
    rasterise(work, tile, order());
    return work;
  }

  GEMMTUNE_INLINE WorkTile workOf(unsigned item) const {
    const Divisor tiles = order().tilesPerBatch;
    const Divisor splits = kUnsplit ? Divisor{1, 1, 0} : order().splits;
    // A cluster's blocks have adjacent numbers.
    WorkTile work = Split::kInCluster ? atTile(item / splits % tiles, item / splits / tiles)
                                      : atTile(item % tiles, item / tiles / splits);
    work.split = (Split::kInCluster ? item : item / tiles) % splits;
    work.splits = splits.value;
    const EvenPartition partition(tilesK(), splits);
    work.begin = partition.firstOf(work.split);
    work.end = partition.firstOf(work.split + 1);

    const int mapping = order().staggerMapping;
    const unsigned staggerId = mapping == 0   ? work.tileM
                               : mapping == 1 ? work.tileN
                               : mapping == 2 ? work.batch
                                              : item;
    work.start = work.begin + staggerId % order().staggerCount * order().staggerStride;
    return work;
  }

  GEMMTUNE_INLINE WorkTile takeStreamK() {
    const unsigned serial = streamKNext_ / tilesK();
    const unsigned first = serial * tilesK();
    WorkTile work = atTile(serial % order().tilesPerBatch, serial / order().tilesPerBatch);
    work.firstBlock = streamKPartition().ownerOf(first);
    work.split = block_ - work.firstBlock;
    work.splits = streamKPartition().ownerOf(first + tilesK() - 1) + 1 - work.firstBlock;
    work.begin = work.start = streamKNext_ - first;
    work.end = minOf(streamKEnd_ - first, tilesK());
    streamKNext_ = first + work.end;
    return work;
  }

  const KernelArguments& arguments_;
  unsigned block_, blocks_;
  unsigned item_;
  // What is left of this block's run under Stream-K.
  unsigned streamKNext_ = 0, streamKEnd_ = 0;
};

}  // namespace gemmtune
