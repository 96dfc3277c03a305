// How Hopper's epilogue moves C and D, if their elements have 16 or 32 bits.
//
// A warp group's part of the tile is cut into subtiles of 64 rows by Config::kSubtileColumns, or
// by as many columns as are left. They take the Config::kStagedSubtiles slots of its staging area
// in turn, so that one is written while another is on its way:
//
//     C --cp.async--> slot --ldmatrix--> registers --stmatrix--> slot --TMA--> D
#pragma once

#include "kernels/common/numbers.cuh"
#include "kernels/sm90/wgmma.cuh"

namespace gemmtune {

// A staged subtile is one or two slabs, which TMA stores Config::kBoxColumns at a time. Each line
// of a slab is 128 bytes of a column of D, swizzled. A register, or word, holds one 32-bit element
// or two 16-bit ones.
template <typename Output, typename Config, typename ThreadGroup>
struct SubtileLayout {
  static constexpr int kColumns = Config::kSubtileColumns;
  static constexpr int kSubtilesPerMma = ceilDiv(ThreadGroup::kColumns, kColumns);
  static constexpr int kSubtiles = ceilDiv(ThreadGroup::kRows, kWgmmaM) * kSubtilesPerMma;
  static constexpr int kPerWord = sizeof(Output) == 2 ? 2 : 1;
  static constexpr int kSlabRows = kSwizzleBytes / sizeof(unsigned) * kPerWord;
  static constexpr int kSlabs = kWgmmaM / kSlabRows;
  static constexpr int kSlabBytes = kColumns * kSwizzleBytes;
  static constexpr int kBytes = kSlabs * kSlabBytes;

  static GEMMTUNE_INLINE int columnsOf(int subtile) {
    if (ThreadGroup::kColumns % kColumns == 0) return kColumns;
    return minOf(ThreadGroup::kColumns - subtile % kSubtilesPerMma * kColumns, kColumns);
  }

  // A thread has one accumulator for every two columns of a wgmma.
  static GEMMTUNE_INLINE int firstAccumOf(int subtile) {
    return (subtile / kSubtilesPerMma * ThreadGroup::kColumns +
            subtile % kSubtilesPerMma * kColumns) /
           2;
  }

  static GEMMTUNE_INLINE TmaCoord originOf(TmaCoord tile, int subtile) {
    return {tile.position + subtile / kSubtilesPerMma * kWgmmaM,
            tile.line + subtile % kSubtilesPerMma * kColumns, tile.batch};
  }

  static GEMMTUNE_INLINE int offsetOf(unsigned row, unsigned column) {
    const unsigned byte = row * sizeof(Output);
    return byte / kSwizzleBytes * kSlabBytes + column * kSwizzleBytes +
           (byte % kSwizzleBytes ^ column % kLinesPerAtom * kSwizzleChunkBytes);
  }

  // Writes a thread's 4 elements of the 8 columns at `lines`, which come in the order of its
  // accumulators. The whole warp must call it.
  static GEMMTUNE_INLINE void write(char* lines, unsigned thread, const unsigned* words) {
    if constexpr (kPerWord == 2) {
      stmatrixX2Transposed(sharedAddressOf(lines + offsetOfMatrixLine(thread)), words[0], words[1]);
    } else {
      GEMMTUNE_UNROLL
      for (int index = 0; index < 4; ++index) {
        *reinterpret_cast<unsigned*>(lines + offsetOfAccum(thread, index)) = words[index];
      }
    }
  }

  static GEMMTUNE_INLINE Vector<Output, 4> read(const char* lines, unsigned thread) {
    Vector<unsigned, 4 / kPerWord> words;
    if constexpr (kPerWord == 2) {
      ldmatrixX2Transposed(sharedAddressOf(lines + offsetOfMatrixLine(thread)), words.at[0],
                           words.at[1]);
    } else {
      GEMMTUNE_UNROLL
      for (int index = 0; index < 4; ++index) {
        words.at[index] = *reinterpret_cast<const unsigned*>(lines + offsetOfAccum(thread, index));
      }
    }
    return bitCast<Vector<Output, 4>>(words);
  }

 private:
  // For stmatrix and ldmatrix, each of a warp's first 16 lanes gives the address of 8 rows of a
  // column.
  static GEMMTUNE_INLINE int offsetOfMatrixLine(unsigned thread) {
    return offsetOf(thread / kWarpSize * kMmaM + thread / 8 % 2 * 8, thread % 8);
  }

  static GEMMTUNE_INLINE int offsetOfAccum(unsigned thread, int index) {
    return offsetOf(thread / kWarpSize * kMmaM + rowOfAccum(thread, index),
                    columnOfAccum(thread, index));
  }
};

}  // namespace gemmtune
