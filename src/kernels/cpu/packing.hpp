// Packing: copies a cache block of A or B into the micro-panels that the micro-kernel reads, and
// converts it on the way.
#pragma once

#include "kernels/cpu/task.hpp"
#include "kernels/cpu/transposition.hpp"
#include "kernels/cpu/widening.hpp"

namespace gemmtune {

template <int Count, typename T>
GEMMTUNE_INLINE void copyElements(T* to, const T* from) {
  __builtin_memcpy(to, from, Count * sizeof(T));
}

// Packs `rows` adjacent rows of an operand by `depth` of K into panels of `Width` rows, each step
// of K contiguous. The rest of the last panel is zero.
template <int Width, typename T>
void packByStep(T* panels, const T* source, Index ld, Index rows, Index depth) {
  constexpr int kLineElements = kLineBytes / sizeof(T);
  constexpr int kStepsAhead = 8;
  const Index wholeRows = rows / Width * Width;
  if (wholeRows < rows) __builtin_memset(panels + wholeRows * depth, 0, Width * depth * sizeof(T));
  for (Index k = 0; k < depth; ++k) {
    const T* const from = source + k * ld;
    for (Index first = 0; first < wholeRows; first += Width) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Width; i += kLineElements) {
        __builtin_prefetch(from + kStepsAhead * ld + first + i);
      }
      copyElements<Width>(panels + first * depth + k * Width, from + first);
    }
    if (wholeRows == rows) continue;
    for (Index i = wholeRows; i < rows; i += kLineElements)
      __builtin_prefetch(from + kStepsAhead * ld + i);
    copyFew<Width * sizeof(T), sizeof(T)>(panels + wholeRows * depth + k * Width, from + wholeRows,
                                          (rows - wholeRows) * sizeof(T));
  }
}

// One batch of A or B, as the words of `Product`. A step is one word along K.
template <typename Problem, typename Traits, typename Product>
class WordSource : public MatrixView<Problem, Traits> {
  using View = MatrixView<Problem, Traits>;
  using View::ld_, View::operand_;
  using Source = Operand<Problem, Traits>;
  using Stored = typename Traits::Stored;
  using Word = typename Product::Word;
  using Subword = typename Product::Subword;
  // An int8x4 is read as its four parts.
  using Part = Conditional<kSame<Stored, Int8x4>, Int8, Stored>;
  static constexpr int kParts = sizeof(Stored) / sizeof(Part);
  static constexpr int kDepth = Product::kDepth;
  static constexpr int kLineParts = kLineBytes / sizeof(Part);

 public:
  // This is true if memory already holds the words.
  static constexpr bool kVerbatim =
      kSame<Stored, Word> && kSame<typename Traits::Multiplied, Word> && !Traits::kConjugate;

  // This is true if a vector load can convert the elements to words in registers.
  static constexpr bool kLoadsWords =
      kSame<Stored, typename Traits::Multiplied> &&
      (kVerbatim || kSame<Stored, BFloat16> || kSame<Stored, Half> || kSame<Stored, Int8>);
  static constexpr bool kLoadsSteps = kLoadsWords && !Traits::kIsKMajor && Product::kOffsetB == 0;

  using View::View;

  // Returns a vector of adjacent rows, for one step.
  static GEMMTUNE_INLINE auto loadStep(const Stored* from, [[maybe_unused]] Index ld) {
    using Vec = typename Product::Vec;
    if constexpr (kDepth == 1) {
      return loadFloats<Vec>(from);
    } else {
      return reinterpret_cast<Vec>(loadInterleaved<sizeof(Vec), Subword>(from, ld));
    }
  }

  static GEMMTUNE_INLINE Index stepsIn(Index depth) {
    return ceilDiv<Index>(depth * kParts, kDepth);
  }

  // Packs as packByStep() does, but with `Run` steps of each row kept together, and with room
  // for `room` steps in a panel.
  template <int Width, int Run>
  __attribute__((noinline)) void convert(Word* panels, Index room, const Stored* block, Index rows,
                                         Index depth) const {
    const auto* const parts = reinterpret_cast<const Part*>(block);
    if constexpr (Traits::kIsKMajor) {
      Index done = 0;
      if constexpr (kLoadsWords && kSame<Traits, typename Problem::A>) {
        done = transposeSquares<Width>(panels, room, block, rows, depth);
      } else if constexpr (kLoadsWords && sizeof(Subword) == sizeof(Stored) &&
                           Product::kOffsetB == 0) {
        done = copyRuns<Width, Run>(panels, room, block, rows, depth);
      }
      convertAlongDepth<Width, Run>(panels + done * Width, room, parts + done * kDepth, rows,
                                    depth - done * kDepth);
    } else {
      static_assert(Run == 1);
      convertAlongRows<Width>(panels, room, parts, rows, depth);
    }
  }

 private:
  using Lanes = typename VecOf<unsigned, sizeof(typename Product::Vec)>::Type;

  // Returns a vector of one row's successive words.
  static GEMMTUNE_INLINE Lanes loadRun(const Stored* from) {
    if constexpr (sizeof(Subword) == sizeof(Stored)) {
      return loadVec<Lanes>(from);
    } else if constexpr (kSame<Stored, Int8>) {
      return reinterpret_cast<Lanes>(loadExtended<short, sizeof(Lanes), Int8>(from));
    } else {
      return reinterpret_cast<Lanes>(loadFloats<typename Product::Vec>(from));
    }
  }

  // These two pack the steps that fill their subwords, and give the count of those. Rows past the
  // edge repeat the last one.
  template <int Width>
  GEMMTUNE_INLINE Index transposeSquares(Word* panels, Index room, const Stored* block, Index rows,
                                         Index depth) const {
    constexpr int kSide = sizeof(Lanes) / sizeof(Word);
    const Index steps = depth / (kSide * kDepth) * kSide;
    const Index ld = ld_;
    for (Index first = 0; first < rows; first += kSide) {
      Word* const to = panels + first / Width * Width * room + first % Width;
      const Index count = rows - first;
      for (Index step = 0; step < steps; step += kSide) {
        const Stored* from = block + first * ld + step * kDepth;
        Lanes square[kSide];
        GEMMTUNE_UNROLL
        for (int i = 0; i < kSide; ++i) {
          square[i] = loadRun(from);
          if (i + 1 < count) from += ld;
        }
        transposeSquare(square);
        GEMMTUNE_UNROLL
        for (int k = 0; k < kSide; ++k) storeVec(to + (step + k) * Width, square[k]);
      }
    }
    return steps;
  }

  template <int Width, int Run>
  GEMMTUNE_INLINE Index copyRuns(Word* panels, Index room, const Stored* block, Index rows,
                                 Index depth) const {
    const Index steps = depth / (Run * kDepth) * Run;
    const Index ld = ld_;
    for (Index first = 0; first < rows; first += Width) {
      Word* to = panels + first * room;
      const Index count = rows - first;
      for (Index step = 0; step < steps; step += Run) {
        const Stored* from = block + first * ld + step * kDepth;
        GEMMTUNE_UNROLL
        for (int i = 0; i < Width; ++i, to += Run) {
          __builtin_memcpy(to, from, Run * sizeof(Word));
          if (i + 1 < count) from += ld;
        }
      }
    }
    return steps;
  }

  // Both convert a line of adjacent elements at a time, which vectorises whatever the width is.
  template <int Width, int Run>
  GEMMTUNE_INLINE void convertAlongDepth(Word* panels, Index room, const Part* block, Index rows,
                                         Index depth) const {
    constexpr int kSteps = ceilDiv(64, Run) * Run;
    const Source operand = operand_;
    const Index steps = ceilDiv<Index>(stepsIn(depth), Run) * Run;
    for (Index first = 0; first < rows; first += Width) {
      Word* const panel = panels + first * room;
      if (first + Width > rows) __builtin_memset(panel, 0, Width * steps * sizeof(Word));
      for (Index step = 0; step < steps; step += kSteps) {
        const int words = minOf<Index>(kSteps, steps - step);
        const int subwords = minOf<Index>(kSteps * kDepth, depth * kParts - step * kDepth);
        alignas(64) Subword line[kSteps * kDepth];
        for (int k = subwords; k < words * kDepth; ++k) line[k] = {};
        for (Index i = 0; i < minOf<Index>(Width, rows - first); ++i) {
          const Part* const from = block + (first + i) * ld_ * kParts + step * kDepth;
          for (int k = 0; k < subwords; k += kLineParts) {
            __builtin_prefetch(from + kSteps * kDepth + k);
          }
          GEMMTUNE_VECTORISED
          for (int k = 0; k < subwords; ++k) line[k] = subwordOf(operand, from[k]);
          Word* const to = panel + step * Width + i * Run;
          _Pragma("GCC unroll 4") for (int k = 0; k < words; k += Run) {
            __builtin_memcpy(to + k * Width, line + k * kDepth, Run * sizeof(Word));
          }
        }
      }
    }
  }

  template <int Width>
  GEMMTUNE_INLINE void convertAlongRows(Word* panels, Index room, const Part* block, Index rows,
                                        Index depth) const {
    constexpr int kRows = ceilDiv(512, Width) * Width;
    constexpr int kColumnsAhead = 8;
    const Source operand = operand_;
    const Index steps = stepsIn(depth);
    for (Index step = 0; step < steps; ++step) {
      const int subwords = minOf<Index>(kDepth, depth * kParts - step * kDepth);
      for (Index first = 0; first < rows; first += kRows) {
        const int count = minOf<Index>(kRows, rows - first);
        const Part* from[kDepth];
        GEMMTUNE_UNROLL
        for (int subword = 0; subword < kDepth; ++subword) {
          const Index k = step * kDepth + minOf(subword, subwords - 1);
          from[subword] = block + (k / kParts * ld_ + first) * kParts + k % kParts;
          for (int i = 0; i < count * kParts; i += kLineParts) {
            __builtin_prefetch(from[subword] + kColumnsAhead * ld_ * kParts + i);
          }
        }
        alignas(64) Word line[kRows];
        GEMMTUNE_VECTORISED
        for (int i = 0; i < count; ++i) line[i] = wordOf(operand, from, i * kParts, subwords);
        for (int i = count; i % Width != 0; ++i) line[i] = {};
        for (int i = 0; i < count; i += Width) {
          copyElements<Width>(panels + (first + i) * room + step * Width, line + i);
        }
      }
    }
  }

  // Subwords after the first `subwords` are zero.
  static GEMMTUNE_INLINE Word wordOf(const Source& operand, const Part* const (&from)[kDepth],
                                     int offset, [[maybe_unused]] int subwords) {
    if constexpr (kDepth == 1) {
      return subwordOf(operand, from[0][offset]);
    } else {
      constexpr int kBits = 8 * sizeof(Subword);
      Word word = 0;
      GEMMTUNE_UNROLL
      for (int subword = 0; subword < kDepth; ++subword) {
        word |= Word{subwordOf(operand, from[subword][offset])} << subword * kBits;
      }
      return word & ~Word{} >> (kDepth - subwords) * kBits;
    }
  }

  static GEMMTUNE_INLINE Subword subwordOf([[maybe_unused]] const Source& operand, Part part) {
    Subword subword;
    if constexpr (kParts > 1) {
      subword = Product::subwordOf(part);
    } else {
      subword = Product::subwordOf(operand.multiplied(part));
    }
    if constexpr (Product::kOffsetB != 0 && kSame<Traits, typename Problem::B>) {
      subword += Product::kOffsetB;
    }
    return subword;
  }
};

// A micro-panel of B: the NR columns under one register tile, packed or in place. It moves through
// K in runs of Config::kUnroll words, of type T.
template <typename Problem, typename Config, typename T, bool Packed = Config::kPackB>
class PanelB;

template <typename Problem, typename Config, typename T>
class PanelB<Problem, Config, T, true> {
  static constexpr int kNr = Config::kColumns;
  static constexpr int kRun = Config::kUnroll;

 public:
  // Elements of B are broadcast one by one, so any order will do. A plain B keeps its runs of K
  // together, which makes packing a copy instead of a transposition.
  template <typename Source, typename Stored>
  static GEMMTUNE_INLINE void pack(T* panels, const Source& source, const Stored* b, Index first,
                                   Index columns, Index depth) {
    panels += first * strideOf(Source::stepsIn(depth));
    if constexpr (Source::kVerbatim) {
      copy(panels, b, source.ld(), columns, depth);
    } else {
      constexpr int kTogether = Problem::B::kIsKMajor ? kRun : 1;
      source.template convert<kNr, kTogether>(panels, strideOf(Source::stepsIn(depth)), b, columns,
                                              depth);
    }
  }

  GEMMTUNE_INLINE PanelB(const T* panels, Index first, Index steps)
      : run_(panels + first * strideOf(steps)) {}

  GEMMTUNE_INLINE const T& at(int k, int j) const {
    return run_[!Problem::B::kIsKMajor ? k * kNr + j : j * kRun + k];
  }
  GEMMTUNE_INLINE void nextRun() { run_ += kRun * kNr; }

  GEMMTUNE_INLINE Region region(Index steps) const {
    return {run_, kNr * strideOf(steps) * Index{sizeof(T)}, 1, 0};
  }

  // Returns the words in one packed column.
  static GEMMTUNE_INLINE Index strideOf(Index depth) {
    return !Problem::B::kIsKMajor ? depth : ceilDiv<Index>(depth, kRun) * kRun;
  }

 private:
  static void copy(T* panels, const T* b, Index ld, Index columns, Index depth) {
    if constexpr (!Problem::B::kIsKMajor) {
      packByStep<kNr>(panels, b, ld, columns, depth);
    } else {
      for (Index first = 0; first < columns; first += kNr) {
        PanelB<Problem, Config, T, false> from(b, ld, first, columns);
        T* to = panels + first * strideOf(depth);
        for (Index k = kRun; k <= depth; k += kRun, to += kRun * kNr, from.nextRun()) {
          GEMMTUNE_UNROLL
          for (int j = 0; j < kNr; ++j) copyElements<kRun>(to + j * kRun, &from.at(0, j));
        }
        for (int k = 0; k < depth % kRun; ++k) {
          for (int j = 0; j < kNr; ++j) to[j * kRun + k] = from.at(k, j);
        }
      }
    }
  }

  const T* run_;
};

template <typename Problem, typename Config, typename T>
class PanelB<Problem, Config, T, false> {
  static constexpr int kNr = Config::kColumns;

 public:
  // Columns past the edge repeat the last one. They only reach accumulators that are not stored.
  GEMMTUNE_INLINE PanelB(const T* b, Index ld, Index first, Index columns) : ld_(ld) {
    GEMMTUNE_UNROLL
    for (int j = 0; j < kNr; ++j) {
      columns_[j] = b + minOf(first + j, columns - 1) * (!Problem::B::kIsKMajor ? 1 : ld);
    }
  }

  GEMMTUNE_INLINE const T* column(int j) const { return columns_[j] + offset_; }
  GEMMTUNE_INLINE const T& at(int k, int j) const { return column(j)[k * step()]; }
  GEMMTUNE_INLINE void nextRun() { offset_ += Config::kUnroll * step(); }

 private:
  // It is a constant where it can be, since otherwise each unrolled step takes a register.
  GEMMTUNE_INLINE Index step() const { return Problem::B::kIsKMajor ? 1 : ld_; }

  const T* columns_[kNr];
  Index ld_;
  Index offset_ = 0;
};

}  // namespace gemmtune
