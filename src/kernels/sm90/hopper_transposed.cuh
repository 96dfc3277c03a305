// How Hopper stores alpha times its accumulators with kSwapAB. A thread then holds pairs of
// adjacent rows of D, and each eight of a warp's columns make a line: two lines for each wgmma.
#pragma once

#include "kernels/sm90/wgmma.cuh"

namespace gemmtune {

template <typename Output, typename Config, typename Destination>
class TransposedStore {
  static constexpr int kRows = Config::A::kPerWarpGroup;
  static constexpr int kLines = 2 * Config::B::kPerWarpGroup / kWgmmaM;
  static constexpr int kColumnsPerLine = 8;
  static constexpr int kVectorBytes = 16;
  static constexpr int kPerVector = kVectorBytes / sizeof(Output);
  static constexpr int kVectorsPerColumn = kRows / kPerVector;
  // With this stride, the pairs that a warp writes at once fall in different banks.
  static constexpr int kRunBytes = 8 * sizeof(Output);
  static constexpr int kStride = (kRows / 8 | 1) * kRunBytes;
  static constexpr int kLineBytes = kColumnsPerLine * kStride;
  // From registers, each 32 bytes are a request to L2. Long columns pay for being staged.
  static constexpr bool kStages = kRows * sizeof(Output) > 256 && !Config::Split::kInCluster &&
                                  kWarpsPerGroup * kLineBytes <= Config::kStagingBytes;

 public:
  GEMMTUNE_INLINE TransposedStore(const KernelArguments& arguments, const Destination& output,
                                  unsigned thread, int row, int column)
      : output_(output),
        tile_(output.epilogue.scaledTarget(row, column, output.rows)),
        ld_(arguments.stridesD.ld),
        thread_(thread) {}

  // It returns false, and stores nothing, unless D is aligned for its vectors.
  template <typename Accums>
  GEMMTUNE_INLINE bool run(const Accums& accum, char* staging) const {
    if (!tile_.inVectors) return false;
    if (kStages && !isVectorAligned<kPerVector>(tile_.d, ld_ | tile_.rows)) return false;
    GEMMTUNE_UNROLL
    for (int line = 0; line < kLines; ++line) {
      const auto* const own = accum[line / 2] + line % 2 * 2;
      const int column =
          line / 2 * kWgmmaM + thread_ / kWarpSize * kMmaM + line % 2 * kColumnsPerLine;
      if constexpr (kStages) {
        storeStaged(own, column, staging + thread_ / kWarpSize * kLineBytes);
      } else {
        storeFromRegisters(own, column + rowOfAccum(thread_, 0));
      }
    }
    return true;
  }

 private:
  template <typename Accum>
  GEMMTUNE_INLINE auto pairAt(const Accum* pair) const {
    const auto first = output_.epilogue.scaled(pair[0]), second = output_.epilogue.scaled(pair[1]);
    if constexpr (kSame<Output, Half>) {
      return packHalf2(first, second);
    } else if constexpr (kSame<Output, BFloat16>) {
      return packBFloat2(first, second);
    } else {
      return Vector<Output, 2>{{convert<Output>(first), convert<Output>(second)}};
    }
  }

  // The warp writes a line to shared memory, and reads it back as runs of whole columns.
  template <typename Accum>
  GEMMTUNE_INLINE void storeStaged(const Accum* own, int firstColumn, char* staged) const {
    using Pair = decltype(pairAt(own));
    constexpr int kVectors = kColumnsPerLine * kVectorsPerColumn;
    const unsigned lane = thread_ % kWarpSize;
    GEMMTUNE_UNROLL
    for (int run = 0; run < kRows / 8; ++run) {
      char* const to = staged + lane / 4 * kStride + run * kRunBytes + lane % 4 * sizeof(Pair);
      storeVector<1, Pair>(reinterpret_cast<Pair*>(to), {{pairAt(own + 4 * run)}});
    }
    syncWarp();
    GEMMTUNE_UNROLL
    for (int first = 0; first < kVectors; first += kWarpSize) {
      const int column = (first + lane) / kVectorsPerColumn;
      const int row = (first + lane) % kVectorsPerColumn * kPerVector;
      if (first + kWarpSize > kVectors && column >= kColumnsPerLine) break;
      const auto vector =
          loadVector<kPerVector>(reinterpret_cast<const Output*>(staged + column * kStride) + row);
      if (row < tile_.rows && firstColumn + column < output_.columns) {
        storeVector(tile_.d + (firstColumn + column) * ld_ + opaque(row), vector);
      }
    }
    syncWarp();
  }

  template <typename Accum>
  GEMMTUNE_INLINE void storeFromRegisters(const Accum* own, int column) const {
    using Pair = decltype(pairAt(own));
    Output* const to = tile_.d + column * ld_;
    const int rows = column < output_.columns ? tile_.rows : 0;
    // Neighbouring lanes swap 16-bit pairs, so that four lanes fill a 32-byte sector.
    constexpr int kSwapped = sizeof(Pair) == 4 ? kRows / 16 * 8 : 0;
    if constexpr (kSwapped > 0) {
      const bool odd = thread_ % 2 != 0;
      const int first = opaque(thread_ / 2 % 2 * 4 + thread_ % 2 * 8);
      GEMMTUNE_UNROLL
      for (int index = 0; index < kSwapped; index += 8) {
        const Pair low = pairAt(own + index), high = pairAt(own + index + 4);
        const Pair other = shuffleXor(odd ? low : high, 1);
        if (2 * index < rows - first) {
          storeVector<2, Pair>(reinterpret_cast<Pair*>(to + first + 2 * index),
                               {{odd ? other : low, odd ? high : other}});
        }
      }
    }
    const int first = opaque(columnOfAccum(thread_, 0));
    GEMMTUNE_UNROLL
    for (int index = kSwapped; index < kRows / 2; index += 4) {
      const Pair pair = pairAt(own + index);
      if (2 * index < rows - first) *reinterpret_cast<Pair*>(to + first + 2 * index) = pair;
    }
  }

  const Destination& output_;
  const typename decltype(Destination::epilogue)::ScaledTarget tile_;
  Index ld_;
  unsigned thread_;
};

}  // namespace gemmtune
