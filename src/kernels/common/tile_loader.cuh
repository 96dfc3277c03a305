// Moves one operand's K tiles from global to shared memory: by cp.async, or else through registers.
//
// A K tile is Side::kTile "rows" (of M for A, of N for B) by Config::kTileK. In global memory it is
// a set of lines, a leading dimension apart, that run along the rows or along K.
#pragma once

#include "kernels/common/tile_rows.cuh"

namespace gemmtune {

// Finds an element in a stage. Two offsets can be added if either's row is a multiple of
// Side::kLinesPerPad.
template <typename Side>
GEMMTUNE_INLINE constexpr int smemOffset(int row, int k) {
  if constexpr (Side::kLinesPerPad > 1) {
    k += static_cast<unsigned>(row) / Side::kLinesPerPad * Side::kBlockPad;
  }
  return Side::kIsKMajorInSmem ? row * Side::kSmemStride + k : k * Side::kSmemStride + row;
}

// With `SkipsRows`, a K-major tile's rows past the edge are left as they are in shared memory.
template <typename T, typename Side, typename Config, bool InHalves, bool SkipsRows>
class TileLoader {
  static constexpr int kWidth = Side::kLoadWidth;
  static constexpr bool kIsKMajor = Side::kIsKMajor;
  static constexpr bool kTransposes = kIsKMajor && !Side::kIsKMajorInSmem;
  static constexpr int kLineLength = kIsKMajor ? Config::kTileK : Side::kTile;
  static constexpr int kLines = kIsKMajor ? Side::kTile : Config::kTileK;
  static constexpr int kVectorsPerLine = kLineLength / kWidth;
  static constexpr int kVectors = kVectorsPerLine * kLines;
  static constexpr int kCopies = (kVectors + Config::kThreads - 1) / Config::kThreads;
  // Adjacent threads take a run of adjacent vectors. When transposing, runs of 32 bytes fill a
  // memory sector and still spread the writes over the shared memory banks.
  static constexpr int kSectorVectors = 32 / sizeof(T) / kWidth;
  static constexpr int kRun =
      kTransposes && kVectorsPerLine % kSectorVectors == 0 ? kSectorVectors : kVectorsPerLine;
  // The copies are regular if a thread's lie a fixed distance apart.
  static constexpr int kRunsPerCopy = (Config::kThreads + kRun - 1) / kRun;
  static constexpr bool kRegular = Config::kThreads % kRun == 0 &&
                                   kRunsPerCopy % Side::kLinesPerPad == 0 &&
                                   (kRun == kVectorsPerLine || kLines % kRunsPerCopy == 0);

 public:
  // `rows` go from the tile's first to the operand's end.
  GEMMTUNE_INLINE TileLoader(const T* matrix, Index ld, GroupRange rows, int thread)
      : origin_(matrix + rows.first * (kIsKMajor ? ld : 1)),
        ld_(static_cast<unsigned>(ld)),
        tileStride_(kIsKMajor ? Config::kTileK : opaque(Config::kTileK * ld_)),
        rows_(rows),
        thread_(thread),
        wide_(isVectorAligned<kWidth>(matrix, ld) && (kIsKMajor || rows_.count % kWidth == 0)) {
    GEMMTUNE_UNROLL
    for (int copy = 0; copy < kCopies; ++copy) {
      const LineCoord coord = coordOf(copy);
      if (coord.fixedAlong > 0) {
        offsets_[copy] = offsets_[copy - kLines / kRunsPerCopy];
      } else if (kIsKMajor) {
        offsets_[copy] =
            opaque(rows_.placeOf(coord.line(), rows_.count - 1) * ld_ + coord.threadAlong);
      } else {
        offsets_[copy] =
            opaque(coord.line() * ld_ + rows_.placeOf(coord.position(), rows_.count - kWidth));
      }
      smemOffsets_[copy] = copy > 0 && kRegular
                               ? smemOffsets_[0]
                               : opaque(inSmem(coord.threadLine, coord.threadAlong));
    }
  }

  GEMMTUNE_INLINE bool isWide() const { return wide_; }

  // Goes to a K tile, of which only [skippedK, validK) counts. If it cannot be loaded in whole
  // vectors, this starts a guarded load to `smem`, and the next start() does nothing.
  GEMMTUNE_INLINE void seek(int tileK, int skippedK, int validK, T* smem) {
    source_ = origin_ + Index{tileK} * tileStride_;
    whole_ = wide_ && validK == Config::kTileK;
    if constexpr (kGroupsDivideK) whole_ = whole_ && skippedK == 0;
    if (whole_) return;
    if constexpr (Config::kUsesCpAsync) {
      copyGuarded(skippedK, validK, smem);
    } else {
      loadGuarded(skippedK, validK);
    }
  }

  GEMMTUNE_INLINE void stop() { whole_ = false; }

  // Starts to load the K tile into `smem`, and goes on to the next.
  GEMMTUNE_INLINE void start(T* smem) {
    source_ = opaque(source_);
    GEMMTUNE_UNROLL
    for (int copy = 0; copy < kCopies; ++copy) {
      const T* from = source_ + offsets_[copy] + coordOf(copy).fixedAlong;
      const bool wanted =
          whole_ && takesPart(copy) && (!SkipsRows || rows_.has(coordOf(copy).line()));
      if constexpr (Config::kUsesCpAsync) {
        cpAsync<sizeof(T) * kWidth>(targetOf(copy, smem), from, wanted);
      } else if (wanted) {
        staged_[copy] = loadVector<kWidth>(from);
      }
    }
    source_ += tileStride_;
  }

  // Without cp.async, the K tile has waited in registers, and this stores it.
  GEMMTUNE_INLINE void finish(T* smem) const {
    GEMMTUNE_UNROLL
    for (int copy = 0; copy < kCopies; ++copy) {
      if (!takesPart(copy)) continue;
      const Vector<T, kWidth>& values = staged_[copy];
      if constexpr (kTransposes) {
        GEMMTUNE_UNROLL
        for (int i = 0; i < kWidth; ++i) targetOf(copy, smem)[inSmem(0, i)] = values.at[i];
      } else {
        storeVector(targetOf(copy, smem), values);
      }
    }
  }

 private:
  // Where a thread's vector is. The fixed parts are the same for all threads, and cost no register.
  struct LineCoord {
    int threadLine, threadAlong, fixedLine, fixedAlong;
    GEMMTUNE_INLINE int line() const { return threadLine + fixedLine; }
    GEMMTUNE_INLINE int position() const { return threadAlong + fixedAlong; }
  };

  GEMMTUNE_INLINE LineCoord coordOf(int copy) const {
    const unsigned index = thread_ + (kRegular ? 0 : copy * Config::kThreads);
    const int line = index / kRun;
    const int along = index % kRun * kWidth;
    const int runs = kRegular ? copy * kRunsPerCopy : 0;
    if constexpr (kRun == kVectorsPerLine) {
      return {line, along, runs, 0};
    } else if constexpr (kRegular) {
      return {line, along, runs % kLines, runs / kLines * kRun * kWidth};
    } else {
      return {line % kLines, along + line / kLines * kRun * kWidth, 0, 0};
    }
  }

  GEMMTUNE_INLINE T* targetOf(int copy, T* smem) const {
    const LineCoord coord = coordOf(copy);
    return smem + smemOffsets_[copy] + inSmem(coord.fixedLine, coord.fixedAlong);
  }

  GEMMTUNE_INLINE bool takesPart(int copy) const {
    return (copy + 1) * Config::kThreads <= kVectors ||
           thread_ + copy * Config::kThreads < kVectors;
  }

  static GEMMTUNE_INLINE int inSmem(int line, int position) {
    return kIsKMajor ? smemOffset<Side>(line, position) : smemOffset<Side>(position, line);
  }

  static GEMMTUNE_INLINE bool isSkipped(int k, int skippedK) {
    return kGroupsDivideK && k < skippedK;
  }

  GEMMTUNE_INLINE bool isInside(int line, int position, int skippedK, int validK) const {
    if (isSkipped(kIsKMajor ? position : line, skippedK)) return false;
    if constexpr (InHalves) {
      return rows_.has(kIsKMajor ? line : position) && (kIsKMajor ? position : line) < validK;
    } else {
      return kIsKMajor ? line < rows_.count && position < validK
                       : position < rows_.count && line < validK;
    }
  }

  GEMMTUNE_INLINE const T* sourceOf(int line, int position) const {
    return source_ + (kIsKMajor ? rows_.placeOf(line) * ld_ + position
                                : line * ld_ + rows_.placeOf(position));
  }

  // The edges, the end of K and misaligned operands go element by element, with zeros outside.
  GEMMTUNE_INLINE void copyGuarded(int skippedK, int validK, T* smem) const {
    GEMMTUNE_NO_UNROLL
    for (unsigned index = thread_; index < kVectors; index += Config::kThreads) {
      const int line = index / kVectorsPerLine;
      const int position = index % kVectorsPerLine * kWidth;
      const T* const from = sourceOf(line, position);
      T* const to = smem + inSmem(line, position);
      if (isVectorAligned<kWidth>(from, 0) &&
          isInside(line, position + kWidth - 1, skippedK, validK) &&
          !(kIsKMajor && isSkipped(position, skippedK))) {
        cpAsync<sizeof(T) * kWidth>(to, from);
      } else if constexpr (sizeof(T) >= 4) {
        GEMMTUNE_UNROLL
        for (int i = 0; i < kWidth; ++i) {
          if (isInside(line, position + i, skippedK, validK)) {
            copyElement(to + i, from + i);
          } else {
            to[i] = {};
          }
        }
      } else {
        storeVector(to, gather(from, line, position, skippedK, validK));
      }
    }
  }

  // A complex number need only be aligned as its parts are.
  static GEMMTUNE_INLINE void copyElement(T* to, const T* from) {
    GEMMTUNE_UNROLL
    for (unsigned byte = 0; byte < sizeof(T); byte += alignof(T)) {
      cpAsync<alignof(T)>(reinterpret_cast<char*>(to) + byte,
                          reinterpret_cast<const char*>(from) + byte);
    }
  }

  GEMMTUNE_INLINE Vector<T, kWidth> gather(const T* from, int line, int position, int skippedK,
                                           int validK) const {
    Vector<T, kWidth> values;
    GEMMTUNE_UNROLL
    for (int i = 0; i < kWidth; ++i)
      values.at[i] = isInside(line, position + i, skippedK, validK) ? from[i] : T{};
    return values;
  }

  GEMMTUNE_INLINE void loadGuarded(int skippedK, int validK) {
    GEMMTUNE_UNROLL
    for (int copy = 0; copy < kCopies; ++copy) {
      const LineCoord coord = coordOf(copy);
      const T* from = InHalves ? sourceOf(coord.line(), coord.position())
                               : source_ + (coord.line() * ld_ + coord.position());
      if (takesPart(copy))
        staged_[copy] = gather(from, coord.line(), coord.position(), skippedK, validK);
    }
  }

  const T* origin_;
  unsigned ld_, tileStride_;
  TileRows<Side::kTile, InHalves> rows_;
  int thread_;
  bool wide_;
  const T* source_ = nullptr;
  bool whole_ = false;
  unsigned offsets_[kCopies];
  int smemOffsets_[kCopies];
  Packed<Vector<T, kWidth>> staged_[kCopies] = {};
};

}  // namespace gemmtune
