// A GPU tile's epilogue, with the reduction of split-K and Stream-K. A family stages its
// accumulators in shared memory, a few columns at a time. They are read back as vectors along M, so
// that the accesses to global memory are coalesced, and then go to:
//
//     D                  if K is not split, or if a cluster has added its blocks' staged sums
//     D, atomically      for AtomicToD
//     the workspace      otherwise. A reduce pass, or the tile's last block, then finishes D.
//
// Under a gate, rows are those of the product, counted as if each gate were followed by its up
// projection. A vector, here or in the workspace, then makes half as many rows of D.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/common/split_k.cuh"
#include "kernels/common/tile_rows.cuh"
#include "kernels/common/tile_scheduler.cuh"

namespace gemmtune {

struct Coord {
  int row, column;
};

// Threads that have a barrier of their own, and hold Rows x Columns accumulators. That is one of a
// tile's `Parts`: a whole block's tile, or a Hopper warp group's part of it.
template <int Rows, int Columns, int Threads, int Parts>
struct ThreadGroup {
  static constexpr int kRows = Rows, kColumns = Columns, kThreads = Threads, kParts = Parts;

  GEMMTUNE_INLINE void sync() const { syncThreads(); }

  int thread;
  int part;
};

// Every thread of the group calls storeStaged() for each round of columns, and then finish().
template <typename Problem, typename Split, typename ThreadGroup>
class TileEpilogue {
  using Accum = typename Problem::Accum;
  static constexpr int kRows = ThreadGroup::kRows;

 public:
  // A group along M may start and end at any row.
  static constexpr int kWidth =
      kGroupsLimit<true> ? 1 : minOf<int>(kRows & -kRows, 16 / sizeof(Accum));
  using Accums = Vector<Accum, kWidth>;

  // `row` and `column` are where the threads' part starts in D. Where groups divide or mask one of
  // its sides, only `live` of that side is stored.
  GEMMTUNE_INLINE TileEpilogue(const KernelArguments& arguments, const WorkTile& work,
                               ThreadGroup group, Index row, Index column,
                               GroupRange live = {0, kAllOfK})
      : rows(minOf<Index>(endOf<true>(arguments.m, live) - row, kRows)),
        columns(minOf<Index>(endOf<false>(arguments.n, live) - column, ThreadGroup::kColumns)),
        epilogue(arguments, work.batch),
        arguments_(arguments),
        work_(work),
        group_(group),
        row_(row),
        column_(column),
        skipped_(maxOf<Index>(live.first - (kGroupsLimit<true> ? row : column), 0)) {}

  GEMMTUNE_INLINE bool isAtomic() const {
    if constexpr (kSame<Split, Unsplit>) return false;
    return arguments_.reduction == SplitKReduction::AtomicToD ||
           arguments_.reduction == SplitKReduction::AtomicToWorkspace;
  }

  // Returns whether the group's own accumulators hold the whole sum over K.
  GEMMTUNE_INLINE bool isUnsplit() const {
    return kSame<Split, Unsplit> || (work_.splits == 1 && !isAtomic());
  }

  // Finds whether a plain problem's accumulators can be stored in aligned vectors, and where to.
  template <int Width>
  GEMMTUNE_INLINE bool findPlainTarget(PlainTarget<Accum>& target) const {
    if (!isLive({0, 0})) return false;
    if (isUnsplit()) {
      target = epilogue.plainTarget(row_, column_);
      return epilogue.hasAdjacentRows() && rows % Width == 0 &&
             isVectorAligned<Width>(target.d, target.ldd) &&
             (target.c == nullptr || isVectorAligned<Width>(target.c, target.ldc));
    }
    target = {partial(work_.split), nullptr, partialLd(), 0, 1, 0};
    return !isAtomic() && !Split::kInCluster;
  }

  // `staged` holds `Copies` arrays of StagedRows x StagedColumns, one for each local split, which
  // are added here. `coordOf` says where an element of such an array lies in the group's part. With
  // `SwapsPairs`, each even row was staged after the next one. Under a gate in halves, the staged
  // rows are gates and then their up projections.
  template <int StagedRows, int StagedColumns, int Stride, int Copies, bool SwapsPairs = false,
            typename CoordOf>
  GEMMTUNE_INLINE void storeStaged(const Accum* staged, const CoordOf& coordOf) {
    constexpr int kVectorsPerColumn = StagedRows / kWidth;
    const auto inStaged = [](unsigned index) {
      return Coord{static_cast<int>(index % kVectorsPerColumn * kWidth),
                   static_cast<int>(index / kVectorsPerColumn)};
    };
    const auto coordAt = [&](unsigned index) { return coordOf(inStaged(index)); };
    const auto addressOf = [&](unsigned index, unsigned copy) {
      const Coord coord = inStaged(index);
      return staged + (copy * StagedColumns + coord.column) * Stride +
             coord.row / (kIsInHalves<true> ? 2 : 1);
    };
    const auto inOrder = [](Accums loaded) {
      Accums accum;
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWidth; ++i) accum.at[i] = loaded.at[SwapsPairs ? i ^ 1 : i];
      return accum;
    };
    constexpr int kCount = kVectorsPerColumn * StagedColumns;
    if constexpr (Split::kInCluster) {
      // The cluster's blocks take the tile's vectors in turn, a warp's worth at a time, and add up
      // what all of them staged.
      constexpr int kVectors = kCount > 4 * ThreadGroup::kThreads ? 2 : 1;
      constexpr unsigned kWarp = 32;
      const unsigned thread = group_.thread;
      clusterSyncShared();
      reduceAndStore<kVectors, 8 / kVectors>(
          (thread / kWarp * work_.splits + work_.split) * kWarp + thread % kWarp,
          work_.splits * ThreadGroup::kThreads, kCount, work_.splits * Copies, true, coordAt,
          [&](unsigned index, unsigned copy, bool wanted) {
            return inOrder(
                loadStaged<StagedRows>(addressOf(index, copy % Copies), [&](const auto* from) {
                  return loadDistributedShared(from, copy / Copies, wanted);
                }));
          });
      clusterSyncRelaxed();
    } else {
      constexpr int kVectors = minOf(kInFlight, ceilDiv(kCount, ThreadGroup::kThreads));
      group_.sync();
      reduceAndStore<kVectors, minOf(Copies, 8 / maxOf(kVectors, kInFlight == 1 ? 4 : 1))>(
          group_.thread, ThreadGroup::kThreads, kCount, Copies, isUnsplit(), coordAt,
          [&](unsigned index, unsigned copy, bool wanted) {
            return inOrder(wanted ? loadStaged<StagedRows>(addressOf(index, copy),
                                                           [](const auto* from) { return *from; })
                                  : Accums{});
          });
      group_.sync();
    }
  }

  // `flag` is a word of shared memory that nothing else is using.
  GEMMTUNE_INLINE void finish([[maybe_unused]] int* flag) {
    if constexpr (Split::kLastArrival) {
      if (arguments_.reduction == SplitKReduction::LastArrival && work_.splits > 1 &&
          arrivesLast(flag)) {
        reducePartials();
      }
    }
    epilogue.finish();
  }

  const int rows, columns;  // that lie inside D, which may be 0 or less
  EpilogueOfSums<Problem, kWidth> epilogue;

 private:
  // A thread handles this many vectors together, so that the latencies of their loads overlap. An
  // activation or a gate would be too much code for that, and over 128 registers of accumulators
  // leave no room.
  static constexpr int kInFlight =
      Problem::kActivation || kIsGated ||
              kRows * ThreadGroup::kColumns * sizeof(Accum) > 512 * ThreadGroup::kThreads
          ? 1
          : 4;

  template <bool IsA>
  static GEMMTUNE_INLINE Index endOf(Index extent, GroupRange live) {
    return kGroupsLimit<IsA> ? minOf(extent, live.end) : extent;
  }

  GEMMTUNE_INLINE bool isLive(Coord coord) const {
    if constexpr (kGrouping == Grouping::RaggedM) return coord.row >= skipped_;
    return kGrouping != Grouping::RaggedN || coord.column >= skipped_;
  }

  template <int StagedRows, typename Load>
  static GEMMTUNE_INLINE Accums loadStaged(const Accum* first, const Load& load) {
    if constexpr (kIsInHalves<true>) {
      using Part = Vector<Accum, kWidth / 2>;
      const Part gates = load(reinterpret_cast<const Part*>(first));
      const Part ups = load(reinterpret_cast<const Part*>(first + StagedRows / 2));
      Accums accum;
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWidth; ++i) accum.at[i] = (i % 2 == 0 ? gates : ups).at[i / 2];
      return accum;
    } else {
      return load(reinterpret_cast<const Accums*>(first));
    }
  }

  GEMMTUNE_INLINE bool usesSlots() const { return Split::kStreamK && Split::kLastArrival; }
  GEMMTUNE_INLINE Index partialLd() const { return usesSlots() ? kRows : arguments_.partialLd; }

  // Finds a split's partial sums in the workspace. Under Stream-K a block has two tile-sized slots:
  // one for the tile that it joins midway, and one for the tile that it begins.
  GEMMTUNE_INLINE Accum* partial(unsigned split) const {
    if (!usesSlots()) {
      return partialAt<Accum>(arguments_, row_, column_, work_.batch) +
             split * partialStride(arguments_);
    }
    const Index slot = 2 * (work_.firstBlock + split) + (split == 0 ? 1 : 0);
    return static_cast<Accum*>(arguments_.workspace) +
           (slot * ThreadGroup::kParts + group_.part) * kRows * ThreadGroup::kColumns;
  }

  // Counts this split in with an atomic. The last one to arrive does the reduction, so no block
  // ever spins on another, and calls that share a GPU cannot deadlock.
  GEMMTUNE_INLINE bool arrivesLast(int* flag) const {
    threadFence();
    group_.sync();
    if (group_.thread == 0) {
      *flag = atomicIncrement(arguments_.counters + Index{work_.serial} * ThreadGroup::kParts +
                              group_.part);
      threadFence();
    }
    group_.sync();
    const bool last = static_cast<unsigned>(*flag) == work_.splits - 1;
    group_.sync();
    return last;
  }

  GEMMTUNE_INLINE void reducePartials() {
    const auto coordOf = [](unsigned index) {
      return Coord{static_cast<int>(index * kWidth % kRows),
                   static_cast<int>(index * kWidth / kRows)};
    };
    reduceAndStore<kInFlight, 2>(
        group_.thread, ThreadGroup::kThreads, kRows / kWidth * ThreadGroup::kColumns, work_.splits,
        true, coordOf, [&](unsigned index, unsigned copy, bool wanted) {
          const Coord coord = coordOf(index);
          if (!wanted) return Accums{};
          return loadVector<kWidth>(partial(copy) + coord.row + coord.column * partialLd());
        });
  }

  // Adds up the copies of every `step`th vector from `first`. A `finished` sum goes through the
  // epilogue to D, and any other is stored as a partial sum.
  template <int Vectors, int CopiesTogether, typename CoordOf, typename Load>
  GEMMTUNE_INLINE void reduceAndStore(unsigned first, unsigned step, unsigned count, int copies,
                                      bool finished, const CoordOf& coordOf, const Load& load) {
    [[maybe_unused]] const bool onlyScales = finished && epilogue.onlyScales();
    [[maybe_unused]] const auto target = epilogue.scaledTarget(row_, column_, rows);
    GEMMTUNE_NO_UNROLL
    for (; first < count; first += Vectors * step) {
      Coord coords[Vectors];
      bool inside[Vectors];
      typename EpilogueOfSums<Problem, kWidth>::Outputs oldC[Vectors] = {};
      GEMMTUNE_UNROLL
      for (int i = 0; i < Vectors; ++i) {
        coords[i] = coordOf(first + i * step);
        inside[i] = first + i * step < count && coords[i].row < rows && coords[i].column < columns;
        if constexpr (kGroupsShareD) inside[i] = inside[i] && isLive(coords[i]);
      }
      if (!kIsGated && finished && epilogue.readsC()) {
        GEMMTUNE_UNROLL
        for (int i = 0; i < Vectors; ++i) {
          if (inside[i]) oldC[i] = epilogue.loadC(row_ + coords[i].row, column_ + coords[i].column);
        }
      }
      Accums accum[Vectors] = {};
      addCopies<CopiesTogether>(accum, copies, [&](int i, int copy, bool exists) {
        return load(first + i * step, copy, exists && inside[i]);
      });
      if constexpr (!kIsGated) {
        if (onlyScales) {
          GEMMTUNE_UNROLL
          for (int i = 0; i < Vectors; ++i) {
            epilogue.storeScaled(target, coords[i].row, coords[i].column, accum[i], inside[i]);
          }
          continue;
        }
      }
      GEMMTUNE_UNROLL
      for (int i = 0; i < Vectors; ++i) {
        if (!inside[i]) continue;
        if (finished) {
          storeSums(epilogue, row_ + coords[i].row, column_ + coords[i].column, accum[i], oldC[i]);
        } else {
          storePartial(coords[i], accum[i]);
        }
      }
    }
  }

  GEMMTUNE_INLINE void storePartial(Coord coord, Accums accum) const {
    const Index offset = coord.row + coord.column * partialLd();
    if (Split::kLastArrival || !isAtomic())
      return storeVector(partial(work_.split) + offset, accum);
    GEMMTUNE_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      if (coord.row + i >= rows) break;
      if constexpr (Problem::kPlain) {
        epilogue.add(row_ + coord.row + i, column_ + coord.column, accum.at[i]);
      } else {
        atomicAddTo(partial(0) + offset + i, accum.at[i]);
      }
    }
  }

  const KernelArguments& arguments_;
  WorkTile work_;
  ThreadGroup group_;
  Index row_, column_;
  int skipped_;  // rows or columns before `live`
};

}  // namespace gemmtune
