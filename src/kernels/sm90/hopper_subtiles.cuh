// How Hopper's epilogue stores D, in the subtiles of hopper_subtile_layout.cuh.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/common/group_scheduler.cuh"
#include "kernels/sm90/hopper_subtile_layout.cuh"

namespace gemmtune {

// Stores a warp group's finished part of D. It first packs the accumulators into words of the
// output type, which frees them for the next tile.
template <typename Problem, typename Config, typename ThreadGroup>
class SubtileStore {
  using Compute = typename Problem::Compute;
  using Output = typename Problem::Output;
  using Layout = SubtileLayout<Output, Config, ThreadGroup>;
  static constexpr int kColumns = Layout::kColumns;
  static constexpr int kSubtiles = Layout::kSubtiles;
  static constexpr int kPerWord = Layout::kPerWord;
  static constexpr int kFirstDeferred = kSubtiles - Config::kDeferredSubtiles;
  static constexpr int kAccumsPerMma = ThreadGroup::kColumns / 2;
  static constexpr int kAccums = kSubtiles / Layout::kSubtilesPerMma * kAccumsPerMma;

 public:
  GEMMTUNE_INLINE SubtileStore(const KernelArguments& arguments, const TensorMap& map,
                               ThreadGroup group)
      : arguments_(arguments), map_(map), group_(group) {}

  // The next tile's group ends before this column. The previous tile must have been stored.
  GEMMTUNE_INLINE void endAt(int column) { endColumn_ = column; }

  // Packs alpha times the accumulators. The previous tile's subtiles must have been stored.
  template <typename Accums, typename Epilogue>
  GEMMTUNE_INLINE void packScaled(const Accums& accum, const Epilogue& epilogue) {
    // The tensor cores are idle meanwhile, so even the multiplications by 1 show.
    if (kPerWord == 2 && arguments_.alpha == 1) {
      packAll(accum, [](auto sum) { return convert<Compute>(sum); });
      keepBranch();
    } else {
      packAll(accum, [&](auto sum) { return epilogue.scaled(sum); });
    }
  }

  // Packs alpha times the accumulators plus beta times C.
  template <typename Accums, typename Epilogue, typename LoadC>
  GEMMTUNE_INLINE void packWithC(const Accums& accum, const Epilogue& epilogue, const LoadC& c) {
    c.forEachFour([&](int first, Vector<Output, 4> oldC) {
      packFour(accum, first, [&](auto sum, int place) {
        return epilogue.withC(epilogue.scaled(sum), oldC.at[place]);
      });
      // Left to itself, the compiler packs later, and keeps both the accumulators and C alive.
      GEMMTUNE_UNROLL
      for (int i = first / kPerWord; i < (first + 4) / kPerWord; ++i) words_[i] = opaque(words_[i]);
    });
  }

  // Packs the result of a usual call. `bias` has the thread's two rows of each wgmma.
  template <int Mmas, typename Epilogue, typename LoadC>
  GEMMTUNE_INLINE void packFinished(const Compute (&accum)[Mmas][kAccumsPerMma],
                                    const Epilogue& epilogue, const Compute (&bias)[Mmas][2],
                                    const LoadC& c, bool withC) {
    Compute values[Mmas * kAccumsPerMma];
    const auto scaled = [&](int i) {
      return epilogue.scaled(accum[i / kAccumsPerMma][i % kAccumsPerMma]);
    };
    const auto withBias = [&](Compute value, int i) {
      return Problem::kBias == kAbsent ? value : value + bias[i / kAccumsPerMma][i / 2 % 2];
    };
    if (withC) {
      c.forEachFour([&](int first, Vector<Output, 4> oldC) {
        GEMMTUNE_UNROLL
        for (int i = first; i < first + 4; ++i) {
          values[i] = withBias(epilogue.withC(scaled(i), oldC.at[i - first]), i);
        }
      });
    } else {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Mmas * kAccumsPerMma; ++i) values[i] = withBias(scaled(i), i);
    }
    epilogue.finishAll(values);
    pack(words_, values);
  }

  // Stores what was packed, except that the last Config::kDeferredSubtiles stay in registers.
  GEMMTUNE_INLINE void storePacked(TmaCoord origin) {
    group_.hideThread();
    origin_ = origin;
    // A loop spends hundreds of cycles on each subtile's branches, so TMA's path is unrolled.
    if (storesByTma(origin.line + ThreadGroup::kColumns)) {
      GEMMTUNE_UNROLL
      for (int subtile = 0; subtile < kFirstDeferred; ++subtile) {
        char* const slot = takeSlot();
        stagePacked(slot, subtile);
        storeByTma(slot, Layout::originOf(origin, subtile), Layout::columnsOf(subtile));
      }
      next_ = kFirstDeferred;
      return;
    }
    GEMMTUNE_NO_UNROLL
    for (next_ = 0; next_ != kFirstDeferred;) storeNext<0, kFirstDeferred>();
  }

  GEMMTUNE_INLINE void storeNextDeferred() {
    if (kFirstDeferred < kSubtiles && next_ != kSubtiles) storeNext<kFirstDeferred, kSubtiles>();
  }

  GEMMTUNE_INLINE void storeDeferred() {
    GEMMTUNE_NO_UNROLL
    while (kFirstDeferred < kSubtiles && next_ != kSubtiles) storeNextDeferred();
  }

  // Applies the whole epilogue and stores. That is too much code to unroll, and takes too many
  // registers for a whole subtile, so it loops over strips of columns.
  template <typename Accums, typename Epilogue>
  GEMMTUNE_INLINE void finishAndStore(const Accums& accum, Epilogue& epilogue, TmaCoord tile) {
    constexpr int kLargePart = 128 * 128;  // Beyond it, few registers are left for a strip.
    constexpr int kWidest =
        ThreadGroup::kRows * ThreadGroup::kColumns > kLargePart ? kMmaN : 4 * kMmaN;
    constexpr int kStripColumns = minOf(Config::kBoxColumns & -Config::kBoxColumns, kWidest);
    constexpr int kStripsPerMma = ThreadGroup::kColumns / kStripColumns;
    constexpr int kCount = kStripColumns / 2;
    group_.hideThread();
    char* slot = nullptr;
    GEMMTUNE_NO_UNROLL
    for (int strip = 0; strip < kAccums / kCount; ++strip) {
      typename Problem::Accum chosen[kCount];
      choose<0, kAccums / kCount>(chosen, accum, strip);
      const int inPart = strip % kStripsPerMma * kStripColumns;
      const int subtile = strip / kStripsPerMma * Layout::kSubtilesPerMma + inPart / kColumns;
      const TmaCoord origin = Layout::originOf(tile, subtile);
      const int first = inPart % kColumns;
      const int row =
          origin.position + group_.thread / kWarpSize * kMmaM + rowOfAccum(group_.thread, 0);
      const int column = origin.line + first + columnOfAccum(group_.thread, 0);
      Compute values[kCount];
      epilogue.compute(
          OutputFragment<2, kCount / 2, 8>{row, column, static_cast<int>(arguments_.m) - row,
                                           static_cast<int>(endColumn()) - column},
          chosen, values);
      unsigned words[kCount / kPerWord];
      pack(words, values);
      if (first == 0) slot = takeSlot();
      stage(slot + first * kSwizzleBytes, words, kStripColumns);
      if (first + kStripColumns == Layout::columnsOf(subtile)) storeSlot(slot, tile, subtile);
    }
  }

  // Tells the compiler that the words need no registers before this point.
  GEMMTUNE_INLINE void discardPacked() {
    GEMMTUNE_UNROLL
    for (unsigned& word : words_) word = 0;
  }

  // Waits until TMA has read the staging area. Only the first thread waits, since it issued the
  // stores.
  GEMMTUNE_INLINE void waitForStaging() const {
    if (group_.thread == 0) tmaStoreWaitRead<0>();
  }

 private:
  GEMMTUNE_INLINE Index endColumn() const {
    return kGroupsLimit<false> ? endColumn_ : arguments_.n;
  }

  // TMA stops at D's edge, but not at a group's.
  GEMMTUNE_INLINE bool storesByTma(int end) const {
    return arguments_.tmaStoresD && (!kGroupsLimit<false> || end <= endColumn_);
  }

  // `finish` takes an accumulator, and its place among these four.
  template <typename Accums, typename Finish>
  GEMMTUNE_INLINE void packFour(const Accums& accum, int first, const Finish& finish) {
    Compute values[4];
    GEMMTUNE_UNROLL
    for (int i = 0; i < 4; ++i) {
      values[i] = finish(accum[first / kAccumsPerMma][first % kAccumsPerMma + i], i);
    }
    pack(&words_[first / kPerWord], values);
  }

  template <typename Accums, typename Scale>
  GEMMTUNE_INLINE void packAll(const Accums& accum, const Scale& scale) {
    GEMMTUNE_UNROLL
    for (int first = 0; first < kAccums; first += 4) {
      packFour(accum, first, [&](auto sum, int /*place*/) { return scale(sum); });
    }
  }

  // Stores the next subtile, which is in [First, End). Registers cannot be indexed, so each subtile
  // has its own code.
  template <int First, int End>
  GEMMTUNE_INLINE void storeNext() {
    char* const slot = takeSlot();
    GEMMTUNE_UNROLL
    for (int each = First; each < End; ++each) {
      if (isIteration(each, next_)) stagePacked(slot, each);
    }
    storeSlot(slot, origin_, next_++);
  }

  // Registers cannot be indexed, so this halves the range until it knows the strip.
  template <int First, int End, int Count, typename Accums>
  static GEMMTUNE_INLINE void choose(typename Problem::Accum (&chosen)[Count], const Accums& accum,
                                     int strip) {
    constexpr int kMiddle = (First + End) / 2;
    if constexpr (End - First == 1) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Count; ++i)
        chosen[i] = accum[First * Count / kAccumsPerMma][First * Count % kAccumsPerMma + i];
      fenceAccum(chosen);
    } else if (strip < kMiddle) {
      choose<First, kMiddle>(chosen, accum, strip);
    } else {
      choose<kMiddle, End>(chosen, accum, strip);
    }
  }

  template <int Count>
  static GEMMTUNE_INLINE void pack(unsigned* words, const Compute (&values)[Count]) {
    GEMMTUNE_UNROLL
    for (int word = 0; word < Count / kPerWord; ++word) {
      if constexpr (kSame<Output, Half>) {
        words[word] = packHalf2(values[2 * word], values[2 * word + 1]);
      } else if constexpr (kSame<Output, BFloat16>) {
        words[word] = packBFloat2(values[2 * word], values[2 * word + 1]);
      } else {
        words[word] = bitCast<unsigned>(convert<Output>(values[word]));
      }
    }
  }

  GEMMTUNE_INLINE char* takeSlot() {
    char* const slot = group_.staging() + slot_ * Layout::kBytes;
    slot_ = slot_ == Config::kStagedSubtiles - 1 ? 0 : slot_ + 1;
    return slot;
  }

  GEMMTUNE_INLINE void storeSlot(const char* slot, TmaCoord tile, int subtile) const {
    const TmaCoord origin = Layout::originOf(tile, subtile);
    const int columns = Layout::columnsOf(subtile);
    if (storesByTma(origin.line + columns)) return storeByTma(slot, origin, columns);
    if (kGroupsLimit<false> && group_.thread == 0) {
      // TMA may still read the next slot. An empty group keeps the count of pending ones right.
      tmaStoreWaitRead<Config::kStagedSubtiles - 2>();
      tmaStoreCommit();
    }
    storeByThreads(slot, origin, columns);
  }

  GEMMTUNE_INLINE void stagePacked(char* slot, int subtile) const {
    stage(slot, &words_[Layout::firstAccumOf(subtile) / kPerWord], Layout::columnsOf(subtile));
  }

  GEMMTUNE_INLINE void stage(char* lines, const unsigned* words, int columns) const {
    GEMMTUNE_UNROLL
    for (int column = 0; column < kColumns; column += kMmaN, words += 4 / kPerWord) {
      if (column < columns) Layout::write(lines + column * kSwizzleBytes, group_.thread, words);
    }
  }

  GEMMTUNE_INLINE void storeByTma(const char* subtile, TmaCoord origin, int columns) const {
    fenceProxyAsync();
    // After this wait, the barrier also tells the other threads that the next slot is free.
    if (group_.thread == 0) tmaStoreWaitRead<Config::kStagedSubtiles - 2>();
    group_.sync();
    if (group_.thread != 0) return;
    GEMMTUNE_UNROLL
    for (int column = 0; column < kColumns; column += Config::kBoxColumns) {
      if (column >= columns) break;
      GEMMTUNE_UNROLL
      for (int row = 0; row < kWgmmaM; row += Layout::kSlabRows) {
        tmaStore(map_, {origin.position + row, origin.line + column, origin.batch},
                 sharedAddressOf(subtile + Layout::offsetOf(row, column)));
      }
    }
    tmaStoreCommit();
  }

  // Stores a subtile of a D that is not aligned for TMA. A warp takes a line, and each lane a word
  // of it.
  GEMMTUNE_INLINE void storeByThreads(const char* subtile, TmaCoord origin, int most) const {
    constexpr int kColumnsAtOnce = kWarpsPerGroup / Layout::kSlabs;
    const KernelStrides& strides = arguments_.stridesD;
    const unsigned row = group_.thread % (kWarpSize * Layout::kSlabs) * kPerWord;
    const int firstColumn = group_.thread / (kWarpSize * Layout::kSlabs);
    const int rowsLeft = static_cast<int>(arguments_.m) - origin.position - static_cast<int>(row);
    const int columns = rowsLeft > 0 ? minOf<int>(endColumn() - origin.line, most) : 0;
    Output* to = static_cast<Output*>(arguments_.d) + origin.batch * strides.batch +
                 (origin.position + row) * strides.element +
                 (origin.line + firstColumn) * strides.ld;
    // A thread's columns are a multiple of 4 apart, and so are all aligned alike.
    const bool whole =
        kPerWord == 1 || (rowsLeft > 1 && strides.element == 1 && isVectorAligned<kPerWord>(to, 0));
    group_.sync();
    _Pragma("unroll 4") for (int column = firstColumn; column < columns; column += kColumnsAtOnce) {
      const auto word = loadVector<kPerWord>(
          reinterpret_cast<const Output*>(subtile + Layout::offsetOf(row, column)));
      if (whole) {
        storeVector(to, word);
      } else {
        *to = word.at[0];
        if (rowsLeft > 1) to[strides.element] = word.at[kPerWord - 1];
      }
      to += kColumnsAtOnce * strides.ld;
    }
  }

  const KernelArguments& arguments_;
  const TensorMap& map_;
  ThreadGroup group_;
  unsigned words_[kAccums / kPerWord] = {};
  TmaCoord origin_ = {};
  int next_ = kSubtiles;
  int slot_ = 0;
  int endColumn_ = 0;
};

}  // namespace gemmtune
