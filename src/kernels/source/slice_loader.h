// Moves one operand's slices from global memory to LDS.
//
// A slice is Side::kTile "rows" (of M for A, of N for B) by Config::kDepth of K. In global memory
// it is a set of lines, a leading dimension apart, that run along the rows or along K.
#pragma once

#include "kernels/source/basics.h"

namespace gemmtune {

template <typename Side>
GEMMTUNE_INLINE constexpr int ldsOffset(int row, int k) {
  return Side::kDepthMajorLds ? row * Side::kLdsStride + k : k * Side::kLdsStride + row;
}

template <typename T, typename Side, typename Config>
class SliceLoader {
  static constexpr int kWidth = Side::kLoadWidth;
  static constexpr bool kAlongK = Side::kDepthContiguous;
  static constexpr bool kTransposes = kAlongK && !Side::kDepthMajorLds;
  static constexpr int kLineLength = kAlongK ? Config::kDepth : Side::kTile;
  static constexpr int kLines = kAlongK ? Side::kTile : Config::kDepth;
  static constexpr int kVectorsPerLine = kLineLength / kWidth;
  static constexpr int kVectors = kVectorsPerLine * kLines;
  static constexpr int kCopies = (kVectors + Config::kLanes - 1) / Config::kLanes;
  // Adjacent lanes take a run of adjacent vectors. When transposing, runs of 32 bytes fill a
  // memory sector and still spread the writes over the LDS banks.
  static constexpr int kSectorVectors = 32 / sizeof(T) / kWidth;
  static constexpr int kRun =
      kTransposes && kVectorsPerLine % kSectorVectors == 0 ? kSectorVectors : kVectorsPerLine;

 public:
  // `rows` is the operand's whole M or N.
  GEMMTUNE_INLINE SliceLoader(const T* matrix, Index ld, Index firstRow, Index rows, int lane)
      : origin_(matrix + firstRow * (kAlongK ? ld : 1)),
        ld_(static_cast<unsigned>(ld)),
        rows_(static_cast<int>(lesser<Index>(rows - firstRow, Side::kTile))),
        lane_(lane),
        wide_(kWidth == 1 ||
              (takesVectors<kWidth>(matrix, ld) && (kAlongK || rows_ % kWidth == 0))) {
    // Rows past the edge repeat the last one. They only reach sums that are not stored.
    GEMMTUNE_UNROLL
    for (int copy = 0; copy < kCopies; ++copy) {
      const Spot spot = spotOf(copy);
      offsets_[copy] = kAlongK ? lesser(spot.line, rows_ - 1) * ld_ + spot.along
                               : spot.line * ld_ + lesser(spot.position(), rows_ - kWidth);
    }
  }

  // Starts to move the slice to `lds`. `depth` is how much of it lies within K.
  GEMMTUNE_INLINE void start(int slice, int depth, T* lds) {
    const T* source = origin_ + static_cast<Index>(slice) * Config::kDepth * (kAlongK ? 1 : ld_);
    if (wide_ && depth == Config::kDepth) {
      startWhole(source, lds);
    } else if constexpr (Config::kAsynchronous) {
      copyGuarded(source, depth, lds);
    } else {
      loadGuarded(source, depth);
    }
  }

  // Without asynchronous copies the slice has waited in registers until now.
  GEMMTUNE_INLINE void finish(T* lds) const {
    GEMMTUNE_UNROLL
    for (int copy = 0; copy < kCopies; ++copy) {
      if (!takesPart(copy)) continue;
      const Spot spot = spotOf(copy);
      if constexpr (kTransposes) {
        GEMMTUNE_UNROLL
        for (int i = 0; i < kWidth; ++i) {
          lds[inLds(spot.line, spot.position() + i)] = waiting_[copy].at[i];
        }
      } else {
        storeVector(lds + inLds(spot.line, spot.position()), waiting_[copy]);
      }
    }
  }

 private:
  // Where a lane's vector is. `fixed` is the same for all lanes, and so costs no register.
  struct Spot {
    int line, along, fixed;
    GEMMTUNE_INLINE int position() const { return along + fixed; }
  };

  // The three forms agree. The earlier ones show the compiler more constants.
  GEMMTUNE_INLINE Spot spotOf(int copy) const {
    constexpr int kRunsPerCopy = Config::kLanes / kRun;
    constexpr bool kWholeRuns = Config::kLanes % kRun == 0;
    const unsigned lane = lane_;
    const int line = lane / kRun;
    const int along = lane % kRun * kWidth;
    const int runs = copy * kRunsPerCopy;
    if constexpr (kWholeRuns && kRun == kVectorsPerLine) {
      return {line + runs, along, 0};
    } else if constexpr (kWholeRuns && kLines % (kWholeRuns ? kRunsPerCopy : 1) == 0) {
      return {line + runs % kLines, along, runs / kLines * kRun * kWidth};
    } else {
      const unsigned index = lane + copy * Config::kLanes;
      return {static_cast<int>(index / kRun % kLines),
              static_cast<int>((index / kRun / kLines * kRun + index % kRun) * kWidth), 0};
    }
  }

  GEMMTUNE_INLINE bool takesPart(int copy) const {
    return (copy + 1) * Config::kLanes <= kVectors || lane_ + copy * Config::kLanes < kVectors;
  }

  static GEMMTUNE_INLINE int inLds(int line, int position) {
    return kAlongK ? ldsOffset<Side>(line, position) : ldsOffset<Side>(position, line);
  }

  GEMMTUNE_INLINE bool isInside(int line, int position, int depth) const {
    return kAlongK ? line < rows_ && position < depth : position < rows_ && line < depth;
  }

  GEMMTUNE_INLINE void startWhole(const T* source, T* lds) {
    GEMMTUNE_UNROLL
    for (int copy = 0; copy < kCopies; ++copy) {
      if (!takesPart(copy)) continue;
      const Spot spot = spotOf(copy);
      const T* from = source + offsets_[copy] + (kAlongK ? spot.fixed : 0);
      if constexpr (Config::kAsynchronous) {
        copyAsync<sizeof(T) * kWidth>(lds + inLds(spot.line, spot.position()), from);
      } else {
        waiting_[copy] = loadVector<kWidth>(from);
      }
    }
  }

  // The end of K and misaligned operands go element by element, with zeros outside.
  GEMMTUNE_INLINE void copyGuarded(const T* source, int depth, T* lds) const {
    GEMMTUNE_ROLLED
    for (unsigned index = lane_; index < kLines * kLineLength; index += Config::kLanes) {
      const int line = index / kLineLength;
      const int position = index % kLineLength;
      T* to = lds + inLds(line, position);
      if (isInside(line, position, depth)) {
        copyAsync<sizeof(T)>(to, source + (line * ld_ + position));
      } else {
        *to = 0;
      }
    }
  }

  GEMMTUNE_INLINE void loadGuarded(const T* source, int depth) {
    GEMMTUNE_UNROLL
    for (int copy = 0; copy < kCopies; ++copy) {
      const Spot spot = spotOf(copy);
      const T* from = source + (spot.line * ld_ + spot.position());
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        const bool inside = takesPart(copy) && isInside(spot.line, spot.position() + i, depth);
        waiting_[copy].at[i] = inside ? from[i] : T(0);
      }
    }
  }

  const T* origin_;
  unsigned ld_;
  int rows_;
  int lane_;
  bool wide_;
  unsigned offsets_[kCopies];
  Vector<T, kWidth> waiting_[kCopies];
};

}  // namespace gemmtune
