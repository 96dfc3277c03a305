// One MFMA or WMMA instruction, and a lane's registers of its operands. instructions.cpp describes
// each instruction as data, and the generated source names its builtin in GEMMTUNE_BUILTIN, and its
// input type in GEMMTUNE_WORD.
#pragma once

#include "kernels/amd/intrinsics.cuh"
#include "kernels/common/block_scales.cuh"
#include "kernels/common/operand.cuh"

#ifndef GEMMTUNE_WIDENS_PAIRS
#define GEMMTUNE_WIDENS_PAIRS false
#endif

namespace gemmtune {

// This is true if the operands are in OCP's MX formats, whose scales gfx950's f8f6f4 instructions
// apply.
constexpr bool kIsMicroscaled = kSame<BlocksOfB::Scale, PowerOfTwo>;

// One instruction, and which lane holds what. It multiplies Shape::kBlocks independent pairs of
// kSide x kTileK and kTileK x kSide.
template <typename Problem, typename Shape>
struct WaveInstruction : Shape {
  using Element = typename Problem::A::Multiplied;
  using Accum = typename Problem::Accum;
  static constexpr int kAccums = Shape::kSide * Shape::kSide * Shape::kBlocks / Shape::kWave;
  using Input = typename Registers<GEMMTUNE_WORD, Shape::kPerThread * sizeof(Element)>::Type;
  using Accums = typename Registers<Accum, kAccums * sizeof(Accum)>::Type;

  // A lane holds one line of one block: a row of A, and a column of B and of the accumulators.
  static GEMMTUNE_INLINE constexpr int lineOf(unsigned lane) { return lane % Shape::kSide; }
  static GEMMTUNE_INLINE constexpr int blockOf(unsigned lane) {
    return lane / Shape::kSide % Shape::kBlocks;
  }
  // Lanes with the same line divide its K. Without scales, which K a lane gets does not matter, if
  // A and B agree. With them, a lane gives the scale of the block that has its part's number.
  static constexpr int kParts = Shape::kTileK / Shape::kPerThread;
  static GEMMTUNE_INLINE constexpr int partOf(unsigned lane) {
    return lane / (Shape::kSide * Shape::kBlocks) % kParts;
  }

  // Gives an accumulator's row, with the blocks stacked one below the other. The lanes that share a
  // column take turns at runs of rows.
  static GEMMTUNE_INLINE constexpr int rowOfAccum(unsigned lane, int index) {
    constexpr int kRun = Shape::kAccumRun;
    return (index / kRun * (Shape::kWave / Shape::kSide) + lane / Shape::kSide) * kRun +
           index % kRun;
  }

  // If both scales are the constant 0, the compiler emits the form that has none.
  static GEMMTUNE_INLINE Accums multiply(Input a, Input b, Accums accum,
                                         [[maybe_unused]] int scaleA = 0,
                                         [[maybe_unused]] int scaleB = 0) {
#ifdef GEMMTUNE_FORMATS
    return GEMMTUNE_BUILTIN(a, b, accum, GEMMTUNE_FORMATS, 0, scaleA, 0, scaleB);
#else
    if constexpr (!Shape::kWmma) {
      return GEMMTUNE_BUILTIN(a, b, accum, 0, 0, 0);
    } else if constexpr (kSame<Element, Int8>) {
      return GEMMTUNE_BUILTIN(true, a, true, b, accum, false);  // both signed, with no clamping
    } else {
      return GEMMTUNE_BUILTIN(a, b, accum);
    }
#endif
  }
};

// A wave has Side::kTiles of the instruction's tiles along a side. Each Side::kVectorWidth of them
// are interleaved row by row, so that a lane holds that many adjacent rows. This gives the place,
// among the wave's rows, of one row of one tile.
template <typename Side>
GEMMTUNE_INLINE constexpr int rowInWave(int tile, int row) {
  constexpr int kWidth = Side::kVectorWidth;
  return (tile / kWidth * Side::kRows + row) * kWidth + tile % kWidth;
}

struct RowAndK {
  int row, k;
};

// This numbers the formats as gfx950's f8f6f4 instructions do.
template <typename T>
constexpr int kFormatOf = kSame<T, Float8>    ? 0
                          : kSame<T, BFloat8> ? 1
                          : kSame<T, Float4>  ? 4
                                              : -1;

// This is true if one instruction converts two elements.
template <typename From, typename To>
constexpr bool kWidensPairs =
    GEMMTUNE_WIDENS_PAIRS && kFormatOf<From> >= 0 && (kSame<To, Half> || kSame<To, BFloat16>);

// A lane's elements of one operand for one step, which is `Unroll` instructions along K. Its
// elements for all of them are adjacent in K, so that one wide read can serve several. MXFP8's must
// be where the instruction has them, in runs of 16 at which the lanes take turns. They stay as
// they were read until inputs(), so that nothing waits for a read before the step needs it.
template <typename Problem, typename Traits, typename Side, typename Instruction, int Unroll>
struct MfmaFragment {
  using Stored = typename Traits::Stored;
  using Element = typename Traits::Multiplied;
  static constexpr int kPerThread = Instruction::kPerThread * Unroll;
  static constexpr int kDepth = Instruction::kTileK * Unroll;
  static constexpr int kRun = kIsMicroscaled ? 16 : kPerThread;
  static constexpr int kWidth = Side::kReadWidth;
  static constexpr int kReads = Side::kTiles * kPerThread / kWidth;
  using Read = Vector<Stored, kWidth>;

  struct Inputs {
    typename Instruction::Input at[Side::kTiles][Unroll];
  };

  // Returns where the lane's first element is, from the start of its block of the wave's first
  // tile.
  static GEMMTUNE_INLINE RowAndK firstOf(unsigned lane) {
    return {rowInWave<Side>(0, Instruction::lineOf(lane)), Instruction::partOf(lane) * kRun};
  }

  // Returns where a read starts, from the lane's first element.
  static GEMMTUNE_INLINE constexpr RowAndK placeOf(int read, int step) {
    const int first = read * kWidth;
    const int tile = Side::kReadsAlongK ? first / kPerThread : first % Side::kTiles;
    const int k = Side::kReadsAlongK ? first % kPerThread : first / Side::kTiles;
    return {rowInWave<Side>(tile, 0),
            step * kDepth + k / kRun * kRun * Instruction::kParts + k % kRun};
  }

  GEMMTUNE_INLINE Inputs inputs(const Operand<Problem, Traits>& source) const {
    Inputs inputs;
    if constexpr (Side::kReadsAlongK && kSame<Stored, Element>) {
      __builtin_memcpy(&inputs, reads, sizeof inputs);
    } else if constexpr (Side::kReadsAlongK && kWidth >= 4 && kWidensPairs<Stored, Element>) {
      unsigned words[sizeof reads / 4], pairs[sizeof inputs / 4];
      __builtin_memcpy(words, reads, sizeof words);
      GEMMTUNE_UNROLL
      for (int i = 0; i < kReads * kWidth / 4; ++i) {
        pairs[2 * i] = widenedPair<kFormatOf<Stored>, kSame<Element, Half>, 0>(words[i], 1);
        pairs[2 * i + 1] = widenedPair<kFormatOf<Stored>, kSame<Element, Half>, 1>(words[i], 1);
      }
      __builtin_memcpy(&inputs, pairs, sizeof inputs);
    } else {
      GEMMTUNE_UNROLL
      for (int tile = 0; tile < Side::kTiles; ++tile) {
        Element elements[kPerThread];
        GEMMTUNE_UNROLL
        for (int k = 0; k < kPerThread; ++k) {
          const int index = Side::kReadsAlongK ? tile * kPerThread + k : k * Side::kTiles + tile;
          const Read read = reads[index / kWidth];
          if constexpr (kSame<Stored, Element>) {
            elements[k] = read.at[index % kWidth];
          } else {
            elements[k] = source.multiplied(read.at[index % kWidth]);
          }
        }
        __builtin_memcpy(inputs.at[tile], elements, sizeof elements);
      }
    }
    return inputs;
  }

  Packed<Read> reads[kReads];
};

// The fragment of an MXFP4 weight that stays 4 bits. A step is one instruction, of which a lane has
// one block of 32, in the lower half of the builtin's operand.
template <typename Side, typename Instruction>
struct Fp4Fragment {
  using Stored = unsigned char;
  static constexpr int kWidth = 16;
  static constexpr int kReads = Side::kTiles;

  struct Inputs {
    typename Instruction::Input at[Side::kTiles][1];
  };

  static GEMMTUNE_INLINE RowAndK firstOf(unsigned lane) {
    return {rowInWave<Side>(0, Instruction::lineOf(lane)), Instruction::partOf(lane) * 2 * kWidth};
  }

  static GEMMTUNE_INLINE constexpr RowAndK placeOf(int read, int step) {
    return {rowInWave<Side>(read, 0), step * Instruction::kTileK};
  }

  template <typename Source>
  GEMMTUNE_INLINE Inputs inputs(const Source& /*source*/) const {
    Inputs inputs = {};
    GEMMTUNE_UNROLL
    for (int tile = 0; tile < kReads; ++tile)
      __builtin_memcpy(inputs.at[tile], &reads[tile], kWidth);
    return inputs;
  }

  Packed<Vector<Stored, kWidth>> reads[kReads];
};

}  // namespace gemmtune
