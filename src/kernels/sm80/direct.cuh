// The direct kernel, for 16-bit products that are over in a few microseconds. Their time is that of
// one round trip to memory and of fetching the kernel's code. So each warp loads its mma.sync
// fragments straight from global memory, with no tensor map, pipeline or shared memory before them.
//
// An mma.sync does not care which rows or which K it is given, if A and B agree. That lets every
// load be a vector. In each 32 of K, lane l has the 8 from 8 (l % 4), of the adjacent rows from
// Rows (l / 4). Its accumulators are then adjacent rows of D too, which it stores as vectors.
//
// A block's warps lie along M, N and K. Those along K add up their sums in shared memory.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/common/tile_scheduler.cuh"
#include "kernels/sm80/accumulator_layout.cuh"
#include "kernels/sm80/float_pairs.cuh"
#include "kernels/sm80/mma_atom.cuh"

namespace gemmtune {

constexpr int kDirectLaneK = 8;
constexpr int kDirectChunkK = 4 * kDirectLaneK;

// A lane's `Rows` rows of A or B. They are all inside it or all outside, unless it is K-major.
template <typename Problem, typename Traits, int Rows>
class DirectOperand {
  using Source = Operand<Problem, Traits>;
  static constexpr int kVectors = Traits::kIsKMajor ? Rows : kDirectLaneK;
  static constexpr int kWords = (Traits::kIsKMajor ? kDirectLaneK : Rows) / 2;

 public:
  struct Fragment {
    Vector<unsigned, kWords> vectors[kVectors];

    // Gives elements 2 `pair` and the next of a row.
    GEMMTUNE_INLINE unsigned word(int row, int pair) const {
      if constexpr (Traits::kIsKMajor) {
        return vectors[row].at[pair];
      } else {
        return halvesOf(vectors[2 * pair].at[row / 2], vectors[2 * pair + 1].at[row / 2], row % 2);
      }
    }
  };

  GEMMTUNE_INLINE DirectOperand(const KernelArguments& arguments, unsigned batch, unsigned row)
      : lineBytes_(static_cast<unsigned>(Source::strides(arguments).ld) * kElementBytes),
        first_(after(reinterpret_cast<const char*>(Source::matrix(arguments, batch)), row,
                     Traits::kIsKMajor ? lineBytes_ : kElementBytes)),
        rowsLeft_(static_cast<int>(Source::rows(arguments)) - row) {}

  GEMMTUNE_INLINE Fragment load(unsigned k, bool insideK) const {
    // The compiler would otherwise work out every address before the first load.
    const char* const from =
        opaque(after(first_, k, Traits::kIsKMajor ? kElementBytes : lineBytes_));
    Fragment fragment = {};
    GEMMTUNE_UNROLL
    for (int i = 0; i < kVectors; ++i) {
      const auto* const words = reinterpret_cast<const unsigned*>(after(from, i, lineBytes_));
      if (insideK && (Traits::kIsKMajor ? i : 0) < rowsLeft_)
        fragment.vectors[i] = loadVector<kWords>(words);
    }
    return fragment;
  }

 private:
  static constexpr unsigned kElementBytes = 2;

  // With 32-bit factors this is one instruction.
  static GEMMTUNE_INLINE const char* after(const char* first, unsigned count, unsigned bytes) {
    return first + static_cast<unsigned long long>(count) * bytes;
  }

  static GEMMTUNE_INLINE unsigned halvesOf(unsigned first, unsigned second, bool upper) {
    return __byte_perm(first, second, upper ? 0x7632 : 0x5410);
  }

  unsigned lineBytes_;
  const char* first_;
  int rowsLeft_;
};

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
  static constexpr int kRows = Config::kWarpM / 8;  // of a lane, in A and in D
  static constexpr int kRowsOfB = Config::kWarpN / 8;
  static constexpr int kColumns = 2 * kRowsOfB;  // of a lane, in D
  static constexpr int kWarpsK = Config::kWarpsK;
  static constexpr int kWarpK = Config::kChunks * kDirectChunkK;
  using A = DirectOperand<Problem, typename Problem::A, kRows>;
  using B = DirectOperand<Problem, typename Problem::B, kRowsOfB>;
  using Store = DirectStore<Problem, Config, kRows>;
  using Column = typename Store::Column;
  using Accums = float[kRowsOfB][kRows / 2][4];

  struct Fragments {
    typename A::Fragment a[Config::kChunks];
    typename B::Fragment b[Config::kChunks];
  };

 public:
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, ThreadId id) {
    const TileOrder& order = arguments.order;
    const unsigned block = id.block, thread = id.thread;
    const unsigned batch = block / order.tilesPerBatch, tile = block % order.tilesPerBatch;
    const unsigned lane = thread % kWarpSize, warpK = thread / kWarpSize % kWarpsK;
    const unsigned part = thread / kWarpSize / kWarpsK;
    const int row =
        (tile % order.tilesPerGroup * Config::kWarpsM + part % Config::kWarpsM) * Config::kWarpM +
        lane / 4 * kRows;
    const int column =
        (tile / order.tilesPerGroup * Config::kWarpsN + part / Config::kWarpsM) * Config::kWarpN;
    const A a(arguments, batch, row);
    const B b(arguments, batch, column + lane / 4 * kRowsOfB);
    const auto depth = static_cast<int>(arguments.k);
    const int laneK = lane % 4 * kDirectLaneK;
    Fragments fragments = load(a, b, warpK * kWarpK + laneK, depth);
    Store output(arguments, batch, row, column + lane % 4 * kColumns);

    Accums accum = {};
    GEMMTUNE_NO_UNROLL
    for (int k = (warpK + kWarpsK) * kWarpK;; k += kWarpsK * kWarpK) {
      multiply(accum, fragments);
      if (k >= depth) break;
      fragments = load(a, b, k + laneK, depth);
    }
    store(output, accum, thread);
  }

 private:
  // All of a warp's loads of one K tile share one latency.
  static GEMMTUNE_INLINE Fragments load(const A& a, const B& b, int k, int depth) {
    Fragments fragments;
    GEMMTUNE_UNROLL
    for (int chunk = 0; chunk < Config::kChunks; ++chunk, k += kDirectChunkK) {
      fragments.a[chunk] = a.load(k, k < depth);
      fragments.b[chunk] = b.load(k, k < depth);
    }
    return fragments;
  }

  static GEMMTUNE_INLINE void multiply(Accums& accum, const Fragments& fragments) {
    GEMMTUNE_UNROLL
    for (int step = 0; step < 2 * Config::kChunks; ++step) {
      const auto& a = fragments.a[step / 2];
      const auto& b = fragments.b[step / 2];
      const int pair = step % 2 * 2;
      GEMMTUNE_UNROLL
      for (int i = 0; i < kRows; i += 2) {
        const unsigned words[4] = {a.word(i, pair), a.word(i + 1, pair), a.word(i, pair + 1),
                                   a.word(i + 1, pair + 1)};
        GEMMTUNE_UNROLL
        for (int j = 0; j < kRowsOfB; ++j) {
          mmaSync<typename Problem::A::Multiplied>(accum[j][i / 2], words, b.word(j, pair),
                                                   b.word(j, pair + 1));
        }
      }
    }
  }

  static GEMMTUNE_INLINE Column columnOf(const Accums& accum, int column) {
    Column sums;
    GEMMTUNE_UNROLL
    for (int i = 0; i < kRows; ++i)
      sums.at[i] = accum[column % kRowsOfB][i / 2][i % 2 * 2 + column / kRowsOfB];
    return sums;
  }

  static GEMMTUNE_INLINE void store(Store& output, const Accums& accum, unsigned thread) {
    if (kWarpsK == 1 && __builtin_expect(output.isUsual, true)) {
      GEMMTUNE_UNROLL
      for (int j = 0; j < kColumns; ++j) output.storeUsual(j, columnOf(accum, j));
      return;
    }

    // Anything else passes through shared memory, so that one copy of its code serves all columns.
    constexpr int kPerWarp = kColumns * kWarpSize;
    const unsigned warpK = thread / kWarpSize % kWarpsK;
    Column* const staged = reinterpret_cast<Column*>(sharedMemory()) +
                           (thread / kWarpSize - warpK) * kPerWarp + thread % kWarpSize;
    GEMMTUNE_UNROLL
    for (int j = 0; j < kColumns; ++j)
      staged[warpK * kPerWarp + j * kWarpSize] = columnOf(accum, j);
    if constexpr (kWarpsK > 1) syncThreads();
    const auto forEachColumn = [&](const auto& use) {
      GEMMTUNE_NO_UNROLL
      for (int j = warpK; j < minOf(kColumns, output.columns); j += kWarpsK) {
        Column sums = staged[j * kWarpSize];
        GEMMTUNE_UNROLL
        for (int other = 1; other < kWarpsK; ++other) {
          const Column more = staged[other * kPerWarp + j * kWarpSize];
          GEMMTUNE_UNROLL
          for (int i = 0; i < kRows; ++i) sums.at[i] += more.at[i];
        }
        use(j, sums);
      }
    };
    if (kWarpsK > 1 && __builtin_expect(output.isUsual, true)) {
      return forEachColumn([&](int j, Column sums) { output.storeUsual(j, sums); });
    }
    forEachColumn([&](int j, Column sums) { output.storeAny(j, sums); });
    output.finish();
  }
};

}  // namespace gemmtune
