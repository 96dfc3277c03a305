// Packing for AMX. A tile is 16 rows of an operand by one step of K, which is 16 words. In a plain
// tile each of those rows is a line of 64 bytes. An interleaved tile is the transpose of that.
//
// A panel is 32 rows. It is packed step after step, each as its two halves, and each half as its
// parts: one, or the three bf16 that an fp32 is split into.
#pragma once

#include "kernels/cpu/amx_instructions.hpp"
#include "kernels/cpu/task.hpp"
#include "kernels/cpu/transposition.hpp"
#include "kernels/cpu/widening.hpp"

namespace gemmtune {

constexpr int kPanelRows = 2 * kTileRows;

using TileLine = VecOf<unsigned, kTileRowBytes>::Type;

struct alignas(kTileRowBytes) PackedTile {
  TileLine lines[kTileRows];
};

// Transposes 16 x 16 words, which may be in place.
__attribute__((noinline)) inline void transposeWords(void* to, Index toStride, const void* from,
                                                     Index fromStride) {
  TileLine lines[kTileRows];
  GEMMTUNE_UNROLL
  for (int i = 0; i < kTileRows; ++i) {
    lines[i] = loadVec<TileLine>(static_cast<const char*>(from) + i * fromStride);
  }
#if defined(__AVX512F__)
  transposeSquare(lines);
#else
  // For a narrower vector unit, those shuffles would take seconds to compile.
  for (int i = 0; i < kTileRows; ++i) {
    for (int j = 0; j < i; ++j) {
      const unsigned word = lines[i][j];
      lines[i][j] = lines[j][i];
      lines[j][i] = word;
    }
  }
#endif
  GEMMTUNE_UNROLL
  for (int i = 0; i < kTileRows; ++i) storeVec(static_cast<char*>(to) + i * toStride, lines[i]);
}

// One batch of A or B, as tiles.
template <typename Problem, typename Traits, bool Interleaved, int Parts>
class TileSource : public MatrixView<Problem, Traits> {
  using View = MatrixView<Problem, Traits>;
  using Element = typename Traits::Multiplied;
  static constexpr bool kIsKMajor = Traits::kIsKMajor;
  static constexpr bool kVerbatim = kSame<typename Traits::Stored, Element>;
  static constexpr bool kTransposes = kIsKMajor == Interleaved;
  static constexpr int kPerWord = Parts > 1 ? 2 : sizeof(unsigned) / sizeof(Element);

 public:
  static constexpr int kStep = kTileRows * kPerWord;
  static constexpr int kTilesPerStep = 2 * Parts;
  // This is true if memory already holds the tiles.
  static constexpr bool kIsTiled = kVerbatim && kIsKMajor && !Interleaved && Parts == 1;

  using View::View;

  // Goes along the adjacent side, 16 rows or one step at a time. A `cold` block was not prefetched.
  __attribute__((noinline)) void pack(PackedTile* panels, const CacheBlock& block,
                                      bool cold) const {
    const Index halves = ceilDiv<Index>(block.rows, kTileRows);
    const Index steps = ceilDiv<Index>(block.depth, kStep);
    const Index strips = kIsKMajor ? halves : steps;
    const Index tiles = kIsKMajor ? steps : halves;
    for (Index strip = 0; strip < strips; ++strip) {
      Prefetcher ahead(
          kIsKMajor
              ? this->region(block.row + (strip + 1) * kTileRows, block.k, kTileRows, block.depth)
              : this->region(block.row, block.k + (strip + 1) * kStep, block.rows, kStep),
          tiles);
      for (Index tile = 0; tile < tiles; ++tile) {
        if (cold && strip + 1 < strips) ahead.fetch();
        const Index half = kIsKMajor ? strip : tile;
        const Index step = kIsKMajor ? tile : strip;
        packTile(panels + (half / 2 * steps + step) * kTilesPerStep + half % 2 * Parts, block, half,
                 step);
      }
    }
  }

  // What lies past the block's edges is zero.
  GEMMTUNE_INLINE void packTile(PackedTile* parts, const CacheBlock& block, Index half,
                                Index step) const {
    const int rows = minOf<Index>(kTileRows, block.rows - half * kTileRows);
    const int depth = minOf<Index>(kStep, block.depth - step * kStep);
    const auto* const first = this->at(block.row + half * kTileRows, block.k + step * kStep);
    if constexpr (kVerbatim) {
      if (rows == kTileRows && depth == kStep) return arrange(parts, first, this->ld());
    }
    arrangeCopy(parts, first, kIsKMajor ? rows : depth, kIsKMajor ? depth : rows);
  }

 private:
  __attribute__((noinline)) void arrangeCopy(PackedTile* parts,
                                             const typename Traits::Stored* first, int runs,
                                             int length) const {
    constexpr int kLength = kIsKMajor ? kStep : kTileRows;
    const auto operand = this->operand_;
    const Index ld = this->ld();
    alignas(kTileRowBytes) Element copy[kTileRows * kStep] = {};
    for (int run = 0; run < runs; ++run) {
      Element* const to = copy + run * kLength;
      const auto* const from = first + run * ld;
      if constexpr (!kVerbatim) {
        GEMMTUNE_VECTORISED
        for (int i = 0; i < length; ++i) to[i] = operand.multiplied(from[i]);
      } else if (length == kLength) {
        __builtin_memcpy(to, from, kLength * sizeof(Element));
      } else {
        copyFew<128>(to, from, length * sizeof(Element));
      }
    }
    arrange(parts, copy, kLength);
  }

  static GEMMTUNE_INLINE void arrange(PackedTile* parts, const Element* from, Index ld) {
    if constexpr (Parts == 1 && kIsKMajor && kTransposes) {
      return transposeWords(parts, kTileRowBytes, from, ld * sizeof(Element));
    }
    _Pragma("GCC unroll 4") for (int i = 0; i < kTileRows; ++i) {
      if constexpr (Parts > 1) {
        // Both operands pair each element with the one that is 16 further on, which needs no
        // shuffle.
        split(parts, i, from + i * ld, from + i * ld + kTileRows * (kIsKMajor ? 1 : ld));
      } else if constexpr (kIsKMajor || kPerWord == 1) {
        parts->lines[i] = loadVec<TileLine>(from + i * ld);
      } else {
        using Subword = Conditional<kPerWord == 2, unsigned short, unsigned char>;
        parts->lines[i] = loadInterleaved<kTileRowBytes, Subword>(from + i * kPerWord * ld, ld);
      }
    }
    for (int part = 0; kTransposes && part < Parts; ++part) {
      transposeWords(parts + part, kTileRowBytes, parts + part, kTileRowBytes);
    }
  }

  // Each part is what the earlier ones leave, rounded to bf16. The last is exact.
  static GEMMTUNE_INLINE void split(PackedTile* parts, int line, const Element* low,
                                    const Element* high) {
    using Floats = VecOf<float, kTileRowBytes>::Type;
    Floats rest[2] = {loadVec<Floats>(low), loadVec<Floats>(high)};
    GEMMTUNE_UNROLL
    for (int part = 0; part < Parts; ++part) {
      TileLine rounded[2];
      GEMMTUNE_UNROLL
      for (int i = 0; i < 2; ++i) {
        const unsigned half = part + 1 < Parts ? 0x8000 : 0;
        rounded[i] = (reinterpret_cast<TileLine>(rest[i]) + half) & 0xFFFF0000;
        rest[i] -= reinterpret_cast<Floats>(rounded[i]);
      }
      parts[part].lines[line] = rounded[0] >> 16 | rounded[1];
    }
  }
};

}  // namespace gemmtune
