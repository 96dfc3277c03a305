// One MFMA or WMMA instruction, and a lane's registers of its operands. instructions.cpp describes
// each instruction as data, and the generated source names its builtin in GEMMTUNE_BUILTIN, and its
// input type in GEMMTUNE_WORD.
#pragma once

#include "kernels/common/operand.cuh"

namespace gemmtune {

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
  // Lanes with the same line divide its K. Which K a lane gets does not matter, if A and B agree.
  static GEMMTUNE_INLINE constexpr int partOf(unsigned lane) {
    return lane / (Shape::kSide * Shape::kBlocks) % (Shape::kTileK / Shape::kPerThread);
  }

  // Gives an accumulator's row, with the blocks stacked one below the other. The lanes that share a
  // column take turns at runs of rows.
  static GEMMTUNE_INLINE constexpr int rowOfAccum(unsigned lane, int index) {
    constexpr int kRun = Shape::kAccumRun;
    return (index / kRun * (Shape::kWave / Shape::kSide) + lane / Shape::kSide) * kRun +
           index % kRun;
  }

  static GEMMTUNE_INLINE Accums multiply(Input a, Input b, Accums accum) {
#ifdef GEMMTUNE_FORMATS
    // With scales of 0, the compiler emits the form that has none.
    return GEMMTUNE_BUILTIN(a, b, accum, GEMMTUNE_FORMATS, 0, 0, 0, 0);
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

// A lane's elements of one operand for one step, which is `Unroll` instructions along K. Its
// elements for all of them are adjacent in K, so that one wide read can serve several. They stay as
// they were read until inputs(), so that nothing waits for a read before the step needs it.
template <typename Problem, typename Traits, typename Side, typename Instruction, int Unroll>
struct MfmaFragment {
  using Stored = typename Traits::Stored;
  using Element = typename Traits::Multiplied;
  static constexpr int kPerThread = Instruction::kPerThread * Unroll;
  static constexpr int kDepth = Instruction::kTileK * Unroll;
  static constexpr int kWidth = Side::kReadWidth;
  static constexpr int kReads = Side::kTiles * kPerThread / kWidth;
  using Read = Vector<Stored, kWidth>;

  struct Inputs {
    typename Instruction::Input at[Side::kTiles][Unroll];
  };

  // Where the lane's first element is, from the start of its block of the wave's first tile.
  static GEMMTUNE_INLINE RowAndK firstOf(unsigned lane) {
    return {rowInWave<Side>(0, Instruction::lineOf(lane)), Instruction::partOf(lane) * kPerThread};
  }

  // Where a read starts, from the lane's first element.
  static GEMMTUNE_INLINE constexpr RowAndK placeOf(int read, int step) {
    const int first = read * kWidth;
    const int tile = Side::kReadsAlongK ? first / kPerThread : first % Side::kTiles;
    const int k = Side::kReadsAlongK ? first % kPerThread : first / Side::kTiles;
    return {rowInWave<Side>(tile, 0), step * kDepth + k};
  }

  GEMMTUNE_INLINE Inputs inputs(const Operand<Problem, Traits>& source) const {
    Inputs inputs;
    if constexpr (Side::kReadsAlongK && kSame<Stored, Element>) {
      __builtin_memcpy(&inputs, reads, sizeof inputs);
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

}  // namespace gemmtune
