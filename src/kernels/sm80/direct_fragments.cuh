// What a lane of the direct kernel loads and multiplies. A warp's lanes are 8 along M by 4 along K.
// Each has adjacent rows of A, and 16 bytes of each chunk of K. So every load can be a vector, and
// a lane's sums are adjacent rows of D.
#pragma once

#include "kernels/common/operand.cuh"
#include "kernels/sm80/mma_atom.cuh"
#include "kernels/sm90/warp_instructions.cuh"

namespace gemmtune {

constexpr int kDirectLanesK = 4;
constexpr int kDirectLaneBytes = 16;

// A lane's `Rows` rows of A or B. `InVectors`, a line is all inside the matrix or all outside.
template <typename Problem, typename Traits, int Rows, bool InVectors>
class DirectOperand {
  using Source = Operand<Problem, Traits>;
  static constexpr unsigned kElementBytes = sizeof(typename Traits::Stored);
  static constexpr int kPerWord = 4 / kElementBytes;
  static constexpr int kLaneK = kDirectLaneBytes / kElementBytes;
  static constexpr int kLines = Traits::kIsKMajor ? Rows : kLaneK;
  static constexpr int kLength = Traits::kIsKMajor ? kLaneK : Rows;  // of a line
  static constexpr int kWords = kLength / kPerWord;
  static constexpr int kWordsPerLoad = minOf(kWords, 4);

 public:
  struct Fragment {
    unsigned words[kLines][kWords];

    // Gives a row's word along K.
    GEMMTUNE_INLINE unsigned word(int row, int index) const {
      if constexpr (Traits::kIsKMajor) {
        return words[row][index];
      } else if constexpr (kPerWord == 1) {
        return words[index][row];
      } else {
        return __byte_perm(words[2 * index][row / 2], words[2 * index + 1][row / 2],
                           row % 2 == 0 ? 0x5410 : 0x7632);
      }
    }
  };

  GEMMTUNE_INLINE DirectOperand(const KernelArguments& arguments, unsigned batch, unsigned row)
      : lineBytes_(static_cast<unsigned>(Source::strides(arguments).ld) * kElementBytes),
        first_(after(reinterpret_cast<const char*>(Source::matrix(arguments, batch)), row,
                     Traits::kIsKMajor ? lineBytes_ : kElementBytes)),
        rowsLeft_(static_cast<int>(Source::rows(arguments)) - row) {}

  // What lies outside the matrix comes as zeros.
  GEMMTUNE_INLINE Fragment load(int k, int depth) const {
    // The compiler would otherwise work out every address before the first load.
    const char* const from =
        opaque(after(first_, k, Traits::kIsKMajor ? kElementBytes : lineBytes_));
    Fragment fragment = {};
    GEMMTUNE_UNROLL
    for (int line = 0; line < kLines; ++line) {
      const char* const start = after(from, line, lineBytes_);
      if constexpr (InVectors) {
        if (k < depth && (Traits::kIsKMajor ? line : 0) < rowsLeft_)
          loadVectors(fragment.words[line], start);
      } else if constexpr (Traits::kIsKMajor) {
        loadElements(fragment.words[line], start, line < rowsLeft_ ? depth - k : 0);
      } else {
        loadElements(fragment.words[line], start, line < depth - k ? rowsLeft_ : 0);
      }
    }
    return fragment;
  }

 private:
  // With 32-bit operands this is one instruction.
  static GEMMTUNE_INLINE const char* after(const char* first, unsigned count, unsigned bytes) {
    return first + static_cast<unsigned long long>(count) * bytes;
  }

  static GEMMTUNE_INLINE void loadVectors(unsigned (&words)[kWords], const char* line) {
    GEMMTUNE_UNROLL
    for (int first = 0; first < kWords; first += kWordsPerLoad) {
      const auto vector =
          loadVector<kWordsPerLoad>(reinterpret_cast<const unsigned*>(line) + first);
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWordsPerLoad; ++i) words[first + i] = vector.at[i];
    }
  }

  static GEMMTUNE_INLINE void loadElements(unsigned (&words)[kWords], const char* line, int count) {
    using Element = Conditional<kPerWord == 1, unsigned, unsigned short>;
    GEMMTUNE_UNROLL
    for (int i = 0; i < kLength; ++i) {
      const unsigned element = i < count ? reinterpret_cast<const Element*>(line)[i] : 0;
      words[i / kPerWord] |= element << i % kPerWord * 16;
    }
  }

  unsigned lineBytes_;
  const char* first_;
  int rowsLeft_;
};

struct DirectLane {
  unsigned alongM, alongK;
};

// A warp's sums. Both kinds end with each lane holding its `Rows` rows of a quarter of the columns,
// which is the quarter that its place along K numbers.
//
// An mma.sync does not care which rows or which K it is given, if A and B agree.
template <typename Multiplied, int Rows, int WarpN>
class DirectMma {
 public:
  static constexpr int kRowsOfB = WarpN / 8;

  static GEMMTUNE_INLINE DirectLane placeOf(unsigned lane) {
    return {lane / kDirectLanesK, lane % kDirectLanesK};
  }
  static GEMMTUNE_INLINE int firstRowOfB(DirectLane lane) { return lane.alongM * kRowsOfB; }

  template <typename A, typename B>
  GEMMTUNE_INLINE void multiply(const A& a, const B& b) {
    GEMMTUNE_UNROLL
    for (int pair = 0; pair < 4; pair += 2) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Rows; i += 2) {
        const unsigned words[4] = {a.word(i, pair), a.word(i + 1, pair), a.word(i, pair + 1),
                                   a.word(i + 1, pair + 1)};
        GEMMTUNE_UNROLL
        for (int j = 0; j < kRowsOfB; ++j)
          mmaSync<Multiplied>(accum_[j][i / 2], words, b.word(j, pair), b.word(j, pair + 1));
      }
    }
  }

  GEMMTUNE_INLINE void finish(unsigned /*lane*/) const {}

  GEMMTUNE_INLINE float at(int row, int column) const {
    return accum_[column % kRowsOfB][row / 2][row % 2 * 2 + column / kRowsOfB];
  }

 private:
  float accum_[kRowsOfB][Rows / 2][4] = {};
};

// For fp32, each lane multiplies its own K by all of the warp's columns.
template <int Rows, int WarpN, bool IsKMajorA>
class DirectFma {
  // The L1 cache serves vectors to eight lanes at a time, which should share a line of A.
  static constexpr int kStrideOfK = IsKMajorA ? 1 : kWarpSize / kDirectLanesK;

 public:
  static constexpr int kRowsOfB = WarpN;

  static GEMMTUNE_INLINE DirectLane placeOf(unsigned lane) {
    return {IsKMajorA ? lane / kDirectLanesK : lane % kStrideOfK,
            lane / kStrideOfK % kDirectLanesK};
  }
  static GEMMTUNE_INLINE int firstRowOfB(DirectLane /*lane*/) { return 0; }

  template <typename A, typename B>
  GEMMTUNE_INLINE void multiply(const A& a, const B& b) {
    GEMMTUNE_UNROLL
    for (int k = 0; k < 4; ++k) {
      GEMMTUNE_UNROLL
      for (int j = 0; j < WarpN; ++j) {
        GEMMTUNE_UNROLL
        for (int i = 0; i < Rows; ++i)
          multiplyAdd(accum_[j][i], bitCast<float>(a.word(i, k)), bitCast<float>(b.word(j, k)));
      }
    }
  }

  // The lanes along K add up their sums by a reduce-scatter.
  GEMMTUNE_INLINE void finish(unsigned lane) {
    keepHalf<WarpN / 2>(lane, 2 * kStrideOfK);
    keepHalf<WarpN / 4>(lane, kStrideOfK);
  }

  GEMMTUNE_INLINE float at(int row, int column) const { return accum_[column][row]; }

 private:
  template <int Columns>
  GEMMTUNE_INLINE void keepHalf(unsigned lane, int laneMask) {
    const bool upper = (lane & laneMask) != 0;
    GEMMTUNE_UNROLL
    for (int j = 0; j < Columns; ++j) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Rows; ++i) {
        const float low = accum_[j][i], high = accum_[Columns + j][i];
        accum_[j][i] = (upper ? high : low) + shuffleXor(upper ? low : high, laneMask);
      }
    }
  }

  float accum_[WarpN][Rows] = {};
};

}  // namespace gemmtune
