// The direct kernel, for products that are over in a few microseconds. Their time is that of one
// round trip to memory and of fetching the kernel's code. So each warp loads its fragments straight
// from global memory, with no tensor map, pipeline or shared memory before them.
//
// A block's warps lie along M, N and K. Those along K add up their sums in shared memory. If a
// cluster splits K, its blocks take the K tiles in turn, and then read each other's sums.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/common/tile_scheduler.cuh"
#include "kernels/sm80/direct_fragments.cuh"
#include "kernels/sm80/float_pairs.cuh"

namespace gemmtune {

// Stores a lane's columns of D, which start at `row` and `column`. It is made while the first loads
// are in flight, and leaves the usual call only its arithmetic and its stores.
template <typename Problem, typename Config, int Rows>
class DirectStore {
  using Output = typename Problem::Output;

 public:
  using Column = Vector<float, Rows>;

  GEMMTUNE_INLINE DirectStore(const KernelArguments& arguments, unsigned batch, int row, int column)
      : epilogue_(arguments, batch), row_(row), column_(column), ld_(arguments.stridesD.ld) {
    const int rows = minOf(static_cast<int>(arguments.m) - row, Rows);
    const auto target = epilogue_.scaledTarget(row, column, rows);
    columns = opaque(rows > 0 ? static_cast<int>(arguments.n) - column : 0);
    const bool usual = Config::kHasOnlyUsualOps && epilogue_.isUsualCall() && !epilogue_.readsC() &&
                       epilogue_.hasAdjacentRows() && target.inVectors;
    isUsual = opaque(int{usual}) != 0;
    d_ = const_cast<Output*>(opaque(static_cast<const Output*>(target.d)));
    alpha_ = bitCast<float>(opaque(bitCast<unsigned>(epilogue_.scaled(1))));
    if constexpr (Config::kHasOnlyUsualOps && Problem::kBias != kAbsent) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Rows; ++i) bias_[i] = usual ? epilogue_.biasOf(row + i) : 0;
    }
  }

  GEMMTUNE_INLINE void storeUsual(int j, Column sums) const {
    GEMMTUNE_UNROLL
    for (int i = 0; i < Rows; ++i) {
      sums.at[i] *= alpha_;
      if constexpr (Problem::kBias != kAbsent) sums.at[i] += bias_[i];
    }
    epilogue_.finishAll(sums.at);
    if constexpr (sizeof(Output) == 2) {
      Vector<unsigned, Rows / 2> words;
      GEMMTUNE_UNROLL
      for (int i = 0; i < Rows; i += 2)
        words.at[i / 2] = packPairAs<Output>(sums.at[i], sums.at[i + 1]);
      if (j < columns) storeVector(reinterpret_cast<unsigned*>(d_ + j * ld_), words);
    } else {
      Vector<Output, Rows> values;
      GEMMTUNE_UNROLL
      for (int i = 0; i < Rows; ++i) values.at[i] = convert<Output>(sums.at[i]);
      if (j < columns) storeVector(d_ + j * ld_, values);
    }
  }

  GEMMTUNE_INLINE void storeAny(int j, Column sums) { epilogue_.store(row_, column_ + j, sums); }
  GEMMTUNE_INLINE void finish() const { epilogue_.finish(); }

  int columns;  // that lie inside D, or more than the lane has
  bool isUsual;

 private:
  Epilogue<Problem, Rows> epilogue_;
  int row_, column_;
  Index ld_;
  Output* d_;
  float alpha_;
  float bias_[Rows] = {};
};

template <typename Problem, typename Config>
class Direct {
  using Multiplied = typename Problem::A::Multiplied;
  static constexpr int kRows = Config::kWarpM / 8;                 // of a lane, in A and in D
  static constexpr int kColumns = Config::kWarpN / kDirectLanesK;  // of a lane, in D
  static constexpr int kLaneK = kDirectLaneBytes / sizeof(Multiplied);
  static constexpr int kChunkK = kDirectLanesK * kLaneK;
  static constexpr int kWarpsK = Config::kWarpsK;
  static constexpr int kWarpK = Config::kChunks * kChunkK;
  static constexpr int kMostSplits = 8;
  using Sums =
      Conditional<kSame<Multiplied, float>, DirectFma<kRows, Config::kWarpN, Problem::A::kIsKMajor>,
                  DirectMma<Multiplied, kRows, Config::kWarpN>>;
  using A = DirectOperand<Problem, typename Problem::A, kRows, Config::kLoadsVectors>;
  using B = DirectOperand<Problem, typename Problem::B, Sums::kRowsOfB, Config::kLoadsVectors>;
  using Store = DirectStore<Problem, Config, kRows>;
  using Column = typename Store::Column;

  struct Fragments {
    typename A::Fragment a[Config::kChunks];
    typename B::Fragment b[Config::kChunks];
  };

 public:
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, ThreadId id) {
    const TileOrder& order = arguments.order;
    const Divisor splits = Config::kInCluster ? order.splits : Divisor{1, 1, 0};
    const unsigned block = id.block, thread = id.thread;
    const unsigned serial = block / splits, split = block % splits;
    const unsigned batch = serial / order.tilesPerBatch, tile = serial % order.tilesPerBatch;
    const unsigned lane = thread % kWarpSize, warpK = thread / kWarpSize % kWarpsK;
    const unsigned part = thread / kWarpSize / kWarpsK;
    const DirectLane place = Sums::placeOf(lane);
    const int row =
        (tile % order.tilesPerGroup * Config::kWarpsM + part % Config::kWarpsM) * Config::kWarpM +
        place.alongM * kRows;
    const int column =
        (tile / order.tilesPerGroup * Config::kWarpsN + part / Config::kWarpsM) * Config::kWarpN;
    const A a(arguments, batch, row);
    const B b(arguments, batch, column + Sums::firstRowOfB(place));
    const auto depth = static_cast<int>(arguments.k);
    const int laneK = place.alongK * kLaneK;
    int k = (split * kWarpsK + warpK) * kWarpK;
    Fragments fragments = load(a, b, k + laneK, depth);
    Store output(arguments, batch, row, column + place.alongK * kColumns);

    Sums sums;
    GEMMTUNE_NO_UNROLL
    for (;;) {
      GEMMTUNE_UNROLL
      for (int chunk = 0; chunk < Config::kChunks; ++chunk)
        sums.multiply(fragments.a[chunk], fragments.b[chunk]);
      k += splits.value * kWarpsK * kWarpK;
      if (k >= depth) break;
      fragments = load(a, b, k + laneK, depth);
    }
    sums.finish(lane);
    store(output, sums, thread, split, splits);
  }

 private:
  // All of a warp's loads of one K tile share one latency.
  static GEMMTUNE_INLINE Fragments load(const A& a, const B& b, int k, int depth) {
    Fragments fragments;
    GEMMTUNE_UNROLL
    for (int chunk = 0; chunk < Config::kChunks; ++chunk, k += kChunkK) {
      fragments.a[chunk] = a.load(k, depth);
      fragments.b[chunk] = b.load(k, depth);
    }
    return fragments;
  }

  static GEMMTUNE_INLINE Column columnOf(const Sums& sums, int column) {
    Column values;
    GEMMTUNE_UNROLL
    for (int i = 0; i < kRows; ++i) values.at[i] = sums.at(i, column);
    return values;
  }

  // Adds up load(0) to load(Count - 1), in that order.
  template <int Count, typename Load>
  static GEMMTUNE_INLINE Column sumOf(const Load& load) {
    Column parts[Count];
    GEMMTUNE_UNROLL
    for (int part = 0; part < Count; ++part) parts[part] = load(part);
    GEMMTUNE_UNROLL
    for (int part = 1; part < Count; ++part) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < kRows; ++i) parts[0].at[i] += parts[part].at[i];
    }
    return parts[0];
  }

  static GEMMTUNE_INLINE void store(Store& output, const Sums& sums, unsigned thread,
                                    unsigned split, Divisor splits) {
    constexpr bool kIsWhole = kWarpsK == 1 && !Config::kInCluster;
    if (kIsWhole && __builtin_expect(output.isUsual, true)) {
      GEMMTUNE_UNROLL
      for (int j = 0; j < kColumns; ++j) output.storeUsual(j, columnOf(sums, j));
      return;
    }

    // Anything else passes through shared memory, so that one copy of its code serves all columns.
    constexpr int kPerWarp = kColumns * kWarpSize;
    const unsigned warpK = thread / kWarpSize % kWarpsK;
    Column* const staged = reinterpret_cast<Column*>(sharedMemory()) +
                           (thread / kWarpSize - warpK) * kPerWarp + thread % kWarpSize;
    GEMMTUNE_UNROLL
    for (int j = 0; j < kColumns; ++j) staged[warpK * kPerWarp + j * kWarpSize] = columnOf(sums, j);
    if constexpr (kWarpsK > 1) syncThreads();
    const int columns = minOf(kColumns, output.columns);
    const auto sumOfWarps = [&](int j) {
      return sumOf<kWarpsK>([&](int warp) { return staged[warp * kPerWarp + j * kWarpSize]; });
    };
    if constexpr (Config::kInCluster) {
      GEMMTUNE_NO_UNROLL
      for (int j = warpK; kWarpsK > 1 && j < columns; j += kWarpsK)
        staged[j * kWarpSize] = sumOfWarps(j);
      clusterSyncShared();
    }

    // The columns are dealt to the cluster's blocks, and then to their warps along K.
    const auto forEachColumn = [&](const auto& use) {
      GEMMTUNE_NO_UNROLL
      for (int j = warpK * splits.value + split; j < columns; j += kWarpsK * splits.value) {
        if constexpr (Config::kInCluster) {
          use(j, sumOf<kMostSplits>([&](unsigned rank) {
                return loadDistributedShared(staged + j * kWarpSize, rank, rank < splits.value);
              }));
        } else {
          use(j, sumOfWarps(j));
        }
      }
    };
    if (!kIsWhole && __builtin_expect(output.isUsual, true)) {
      forEachColumn([&](int j, Column values) { output.storeUsual(j, values); });
    } else {
      forEachColumn([&](int j, Column values) { output.storeAny(j, values); });
      output.finish();
    }
    // A block's shared memory goes when it ends.
    if constexpr (Config::kInCluster) clusterSyncRelaxed();
  }
};

}  // namespace gemmtune
