// The block scales that travel with each of Hopper's stages. They may have any strides, and a group
// starts at any column, which TMA cannot follow. So a second producer warp copies them with
// cp.async, and each of its lanes arrives at the stage's `full` barrier when its copies have
// landed. A lane works out its addresses once for each tile, since a lone warp would take longer
// over them than the consumers take over a K tile.
//
// A stage's scales come after the mbarriers, for each 128 of K in turn. Those outside the operand
// are zeros.
#pragma once

#include "kernels/common/packed_weight.cuh"
#include "kernels/sm90/hopper_pipeline.cuh"

namespace gemmtune {

constexpr bool kHasBlockScales = BlocksOfA::kExist || BlocksOfB::kExist;

template <typename Config>
GEMMTUNE_INLINE char* scalesOfStage(int stage) {
  return sharedMemory() + Config::kScalesOffset + stage * Config::kScaleBytes;
}

// The fp32 scales of one operand, by which its sums are multiplied. They are staged for each warp
// group's part in turn. Along wgmma's columns, each 16 are ordered so that a thread's four are
// adjacent.
template <typename Config, bool IsA>
class SumScalesOf {
 public:
  using Side = Conditional<IsA, typename Config::A, typename Config::B>;
  using Blocks = BlocksOf<IsA>;
  // So many rows share a staged scale, if a block has a warp's rows or more. A group may start
  // anywhere in a block.
  static constexpr int kShared = Blocks::kRows < kMmaM || kGroupsLimit<IsA>
                                     ? 1
                                     : minOf(Side::kPerWarpGroup & -Side::kPerWarpGroup,
                                             kIsInHalves<IsA> ? kMmaM : Blocks::kRows);
  static constexpr int kPerPart = ceilDiv(Side::kPerWarpGroup / kShared, 16) * 16;
  static constexpr int kCount = Blocks::kExist ? Side::kWarpGroups * kPerPart : 0;

  GEMMTUNE_INLINE SumScalesOf(const KernelArguments& arguments, int first, int batch, unsigned lane)
      : scales_(IsA ? arguments.blockScalesA : arguments.blockScalesB), lane_(lane) {
    GEMMTUNE_UNROLL
    for (int iter = 0; iter * kWarpSize < kCount; ++iter) {
      const unsigned index = iter * kWarpSize + lane;
      const unsigned inPart = index % kPerPart * kShared;
      const unsigned inTile = index / kPerPart * Side::kPerWarpGroup + inPart;
      const unsigned row = IsA ? rowOfWeight(arguments, first, inTile) : first + inTile;
      from_[iter] = opaque(reinterpret_cast<const float*>(Blocks::scaleAt(scales_, row, 0, batch)));
      inside_[iter] = inPart < Side::kPerWarpGroup && row < (IsA ? arguments.m : arguments.n);
    }
  }

  GEMMTUNE_INLINE void copy(float* to, unsigned k, bool insideK) const {
    const Index offset = k / Blocks::kBlockDepth * scales_.depthStride;
    const unsigned place = IsA == Config::kSwapAB && kShared == 1
                               ? lane_ / 16 * 16 + lane_ % 8 / 2 * 4 + lane_ / 8 % 2 * 2 + lane_ % 2
                               : lane_;
    GEMMTUNE_UNROLL
    for (int iter = 0; iter * kWarpSize < kCount; ++iter) {
      if (kCount - iter * kWarpSize < kWarpSize && lane_ >= kCount % kWarpSize) break;
      cpAsyncOrZero<4>(to + iter * kWarpSize + place, from_[iter] + offset,
                       inside_[iter] && insideK);
    }
  }

 private:
  const BlockScales& scales_;
  unsigned lane_;
  const float* from_[kCount / kWarpSize + 1];
  bool inside_[kCount / kWarpSize + 1];
};

template <typename Config>
class SumScales {
  using OfA = SumScalesOf<Config, true>;
  using OfB = SumScalesOf<Config, false>;
  using OfRows = Conditional<Config::kSwapAB, OfB, OfA>;
  using OfColumns = Conditional<Config::kSwapAB, OfA, OfB>;
  static constexpr int kPerChunk = OfA::kCount + OfB::kCount;
  static constexpr int kChunks = Config::kTileK / kChunkK;

 public:
  // A lane's copies for the tile at this row and column.
  class Copies {
   public:
    GEMMTUNE_INLINE Copies(const KernelArguments& arguments, int row, int column, int batch,
                           unsigned lane)
        : a_(arguments, row, batch, lane),
          b_(arguments, column, batch, lane),
          depth_(arguments.k) {}

    GEMMTUNE_INLINE void start(int stage, unsigned k) const {
      static_assert(kChunks * kPerChunk * sizeof(float) == Config::kScaleBytes);
      auto* to = reinterpret_cast<float*>(scalesOfStage<Config>(stage));
      GEMMTUNE_UNROLL
      for (int chunk = 0; chunk < kChunks; ++chunk, to += kPerChunk, k += kChunkK) {
        a_.copy(to, k, k < depth_);
        b_.copy(to + OfA::kCount, k, k < depth_);
      }
    }

   private:
    OfA a_;
    OfB b_;
    unsigned depth_;
  };

  // A consumer's scales for one wgmma and one chunk of K. It reads the first of them at once, which
  // can be while the wgmma runs. `row` and `column` are where the warp group's part starts.
  GEMMTUNE_INLINE SumScales(int row, int column, unsigned thread, int stage, int chunk, int mma) {
    const auto* const staged =
        reinterpret_cast<const float*>(scalesOfStage<Config>(stage)) + chunk * kPerChunk;
    const float* const ofA = staged + row / OfA::Side::kPerWarpGroup * OfA::kPerPart;
    const float* const ofB =
        staged + OfA::kCount + column / OfB::Side::kPerWarpGroup * OfB::kPerPart;
    if constexpr (OfRows::Blocks::kExist) {
      const unsigned own = mma * kWgmmaM + thread / kWarpSize * kMmaM + rowOfAccum(thread, 0);
      const float* const ofRow = (Config::kSwapAB ? ofB : ofA) + own / OfRows::kShared;
      upper_ = ofRow[0];
      lower_ = OfRows::kShared > 1 ? upper_ : ofRow[8];
    }
    ofColumns_ = (Config::kSwapAB ? ofA : ofB) + (OfColumns::kShared > 1 ? 0 : thread % 4 * 4);
    if constexpr (OfColumns::Blocks::kExist) first_ = loadVector<4>(ofColumns_);
  }

  template <int Count>
  GEMMTUNE_INLINE void promote(float (&accum)[Count], const float (&sums)[Count]) const {
    // A thread has an accumulator for every two columns.
    constexpr bool kShares = OfColumns::kShared > 1;
    constexpr int kPerVector = kShares ? 4 * OfColumns::kShared / 2 : 8;
    Vector<float, 4> four = first_;
    GEMMTUNE_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (OfColumns::Blocks::kExist && i > 0 && i % kPerVector == 0)
        four = loadVector<4>(ofColumns_ + i / kPerVector * (kShares ? 4 : 16));
      const float ofColumn = four.at[kShares ? 4 * i / kPerVector % 4 : i / 4 % 2 * 2 + i % 2];
      accum[i] += sums[i] * (ofColumn * (i / 2 % 2 == 0 ? upper_ : lower_));
    }
  }

 private:
  float upper_ = 1, lower_ = 1;
  Vector<float, 4> first_ = {{1, 1, 1, 1}};
  const float* ofColumns_;
};

// The scales of a 4-bit weight, as they lie in memory. An entry is 2 or 4 bytes: a row's scale with
// any zero point, or four scales of one byte. A line has an entry for each of the tile's rows.
template <typename Config>
class WeightScales {
  using Scale = BlocksOfA::Scale;
  static constexpr int kRows = Config::A::kTile;
  static constexpr int kEntryBytes =
      sizeof(Scale) == 2 && BlocksOfA::kZeroPoint == ZeroPoint::None ? 2 : 4;
  static constexpr int kCopyBytes = 16;
  static constexpr int kCopiesPerLine = kRows * kEntryBytes / kCopyBytes;
  static constexpr Index kEntryDepth = BlocksOfA::kBlockDepth * BlocksOfA::kAdjacentAlongK;

 public:
  // A deeper entry is staged again for each chunk.
  static constexpr int kLineDepth = kEntryDepth < kChunkK ? kEntryDepth : kChunkK;

  // A lane's copies for the tile at this row.
  class Copies {
    static constexpr int kCopies = Config::kTileK / kLineDepth * kCopiesPerLine;
    static constexpr int kIterations = ceilDiv(kCopies, kWarpSize);

   public:
    GEMMTUNE_INLINE Copies(const KernelArguments& arguments, int firstRow, int /*column*/,
                           int batch, unsigned lane)
        : lineBytes_(arguments.blockScalesA.depthStride * sizeof(Scale)), lane_(lane) {
      GEMMTUNE_UNROLL
      for (int iter = 0; iter < kIterations; ++iter) {
        const unsigned inTile =
            (iter * kWarpSize + lane) % kCopiesPerLine * kCopyBytes / kEntryBytes;
        const unsigned row = rowOfWeight(arguments, firstRow, inTile);
        from_[iter] = opaque(reinterpret_cast<const char*>(
            BlocksOfA::scaleAt(arguments.blockScalesA, row, 0, batch)));
        endK_[iter] = row < arguments.m ? arguments.k : 0;
      }
    }

    GEMMTUNE_INLINE void start(int stage, unsigned firstK) const {
      static_assert(kCopies * kCopyBytes == Config::kScaleBytes);
      GEMMTUNE_UNROLL
      for (int iter = 0; iter < kIterations; ++iter) {
        const unsigned copy = iter * kWarpSize + lane_;
        const unsigned k = firstK + copy / kCopiesPerLine * kLineDepth;
        if (kCopies % kWarpSize != 0 && copy >= kCopies) break;
        cpAsyncOrZero<kCopyBytes>(scalesOfStage<Config>(stage) + copy * kCopyBytes,
                                  from_[iter] + k / kEntryDepth * lineBytes_, k < endK_[iter]);
      }
    }

   private:
    Index lineBytes_;
    unsigned lane_;
    const char* from_[kIterations];
    unsigned endK_[kIterations];
  };

  // Returns the entry of a row of the tile, for a K within the K tile.
  static GEMMTUNE_INLINE unsigned entryAt(int stage, int row, int k) {
    using Entry = Conditional<kEntryBytes == 2, unsigned short, unsigned>;
    return reinterpret_cast<const Entry*>(
        scalesOfStage<Config>(stage))[k / kLineDepth * kRows + row];
  }

  // Returns the bits that Dequantizer takes.
  static GEMMTUNE_INLINE unsigned bitsOf(unsigned entry, int k) {
    return sizeof(Scale) == 1 ? entry >> k / BlocksOfA::kBlockDepth % 4 * 8 & 0xFF : entry;
  }
};

}  // namespace gemmtune
