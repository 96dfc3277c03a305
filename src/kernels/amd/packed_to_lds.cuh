// The path of a 4-bit weight. Its words are laid out for another vendor's lanes, so it is
// dequantized on its way to LDS, from where it is read as any K-major operand of B's type is:
//
//     global memory -> registers, 4 bits -> LDS, 16 bits -> fragments
//
// Beside MXFP8 it stays 4 bits, and its codes are only put in the order of K.
#pragma once

#include "kernels/amd/operand_paths.cuh"
#include "kernels/common/packed_weight.cuh"

namespace gemmtune {

// Takes the four words that hold 32 of a row's K, and returns their codes in the order of K.
GEMMTUNE_INLINE Vector<unsigned, 4> codesInOrder(const Vector<unsigned, 4>& words) {
  // A word's lower bytes have the even K, and its upper ones the odd. These gather one byte of
  // each.
  unsigned transposed[4];
  GEMMTUNE_UNROLL
  for (int odd = 0; odd < 2; ++odd) {
    const unsigned picks = 0x05010400 + odd * 0x02020202;
    const unsigned first = pickBytes(words.at[1], words.at[0], picks);
    const unsigned last = pickBytes(words.at[3], words.at[2], picks);
    transposed[2 * odd] = pickBytes(last, first, 0x05040100);
    transposed[2 * odd + 1] = pickBytes(last, first, 0x07060302);
  }
  Vector<unsigned, 4> codes;
  GEMMTUNE_UNROLL
  for (int i = 0; i < 4; ++i)
    codes.at[i] =
        nibblesOf(transposed[i / 2] >> i % 2 * 4, transposed[i / 2 + 2] << (4 - i % 2 * 4));
  return codes;
}

// Dequantizes nibbles i and i + 4 of a word, which are adjacent along K, to the bits that
// dequantized() gives. `scale` has any zero point or offset in its upper half.
template <typename Stored, typename Multiplied, typename Scale = BlocksOfA::Scale>
GEMMTUNE_INLINE unsigned dequantizedPair(unsigned word, int i, unsigned scale) {
  constexpr ZeroPoint kZero = BlocksOfA::kZeroPoint;
  constexpr bool kIsHalf = kSame<Multiplied, Half>;
  float values[2];
  if constexpr (kWidensPairs<Stored, Multiplied> && kSame<Scale, PowerOfTwo>) {
    // The two bytes are the pairs i % 2 and i % 2 + 2.
    const unsigned pairs = nibblesOf(word >> i % 2 * 4, word >> (12 + i % 2 * 4));
    const float power = bitCast<float>(scale << 23);
    return i < 2 ? widenedPair<kFormatOf<Stored>, kIsHalf, 0>(pairs, power)
                 : widenedPair<kFormatOf<Stored>, kIsHalf, 1>(pairs, power);
  } else if constexpr (kSame<Stored, Float4>) {
    const float factor = widen(Scale{static_cast<unsigned char>(scale)});
    GEMMTUNE_UNROLL
    for (int half = 0; half < 2; ++half) {
      // At the end of fp32's exponent, E2M1's magnitude is its value times 2^-126.
      const int spread = static_cast<int>(word << (28 - 4 * i - 16 * half)) >> 6;
      values[half] = bitCast<float>(spread & 0x81C00000) * 0x1p126F * factor;
    }
  } else if constexpr (kIsHalf) {
    // A code in the last bits of 1024 is added to that number.
    constexpr unsigned kBoth = 0x10001, kOne = 0x3C00 * kBoth, kSigns = 0x8000 * kBoth;
    constexpr unsigned kBase = 0x6400 * kBoth;
    const unsigned second = (scale >> 16) * kBoth;
    const unsigned minusZero = kZero == ZeroPoint::Integer
                                   ? fmaPair<Multiplied>(second, kOne | kSigns, kBase | kSigns)
                                   : kBase | kSigns | 8 * kBoth;
    return fmaPair<Multiplied>(
        fmaPair<Multiplied>((word >> 4 * i & 0xF * kBoth) | kBase, kOne, minusZero),
        (scale & 0xFFFF) * kBoth, kZero == ZeroPoint::Offset ? second : kSigns);
  } else {
    const float second = bitCast<float>(scale & 0xFFFF0000);
    // One instruction converts a whole byte, if the compiler cannot see that it is a nibble.
    const unsigned bytes = opaque(static_cast<int>(word >> i % 2 * 4 & 0x0F0F0F0F));
    GEMMTUNE_UNROLL
    for (int half = 0; half < 2; ++half) {
      const auto code = static_cast<float>(bytes >> (i / 2 * 8 + 16 * half) & 0xFF);
      values[half] =
          (code - (kZero == ZeroPoint::Integer ? second : 8)) * bitCast<float>(scale << 16);
      if constexpr (kZero == ZeroPoint::Offset)
        values[half] = sumRoundedToOdd(values[half], second);
    }
  }
  if constexpr (kIsHalf) return packHalf2(values[0], values[1]);
  // bf16 holds every scaled E2M1. A NaN came from 16 bits, so rounding cannot carry out of it.
  const auto rounded = [](float value) GEMMTUNE_LAMBDA {
    const auto bits = bitCast<unsigned>(value);
    return kSame<Stored, Float4> ? bits : bits + 0x7FFF + (bits >> 16 & 1);
  };
  return rounded(values[0]) >> 16 | (rounded(values[1]) & 0xFFFF0000);
}

// A thread takes pieces of rows. Each 32 of a piece's K are in four words, and make four copies of
// 8 elements, or one of 32 codes. A piece is loaded with its last copy, which frees its registers.
template <typename Problem, typename Config, typename Of>
class PackedToLds : public LdsTile<Of> {
  using Lds = LdsTile<Of>;
  using Scale = BlocksOfA::Scale;
  static constexpr int kRows = Of::Smem::kTile;
  static constexpr int kWordDepth = 32;
  static constexpr int kWords = Of::Smem::kLoadWidth / kWordDepth;  // of one load
  static constexpr int kPiecesPerRow = Config::kTileK / (kWords * kWordDepth);
  static constexpr int kAllPieces = kRows * kPiecesPerRow;
  static constexpr int kPieces = (kAllPieces + Config::kThreads - 1) / Config::kThreads;
  static constexpr int kCopiesPerPiece = (kIsMicroscaled ? 1 : 4) * kWords;
  // A word of codes needs a scale with any zero point, or else one or two one-byte scales.
  static constexpr int kScaleBytes =
      sizeof(Scale) *
      (BlocksOfA::kZeroPoint != ZeroPoint::None || BlocksOfA::kBlockDepth < kWordDepth ? 2 : 1);
  using ScaleBits = Conditional<kScaleBytes == 1, unsigned char,
                                Conditional<kScaleBytes == 2, unsigned short, unsigned>>;
  static constexpr int kWordsPerScale =
      minOf<Index>(ceilDiv<Index>(BlocksOfA::kBlockDepth, kWordDepth), kWords);
  using Buffer = RawBuffer<Of::Side::kCachePolicy>;

 public:
  static constexpr int kPath = kThroughRegisters;
  static constexpr int kCopies = kPieces * kCopiesPerPiece;

  GEMMTUNE_INLINE PackedToLds(const KernelArguments& arguments, const OperandTile& tile,
                              unsigned thread)
      : scales_(arguments.blockScalesA),
        weight_(wordsOfWeight<Problem>(arguments, tile.batch)),
        batch_(tile.batch),
        firstK_(tile.work.firstK()),
        thread_(thread) {
    const GroupRange range = tile.work.rowsToLoad<true, kRows, true>(arguments);
    const TileRows<kRows, kIsInHalves<true>> rows(range);
    GEMMTUNE_UNROLL
    for (int piece = 0; piece < kPieces; ++piece) {
      const RowAndK place = placeOf(piece);
      const Index row = range.first + rows.placeOf(place.row, rows.count - 1);
      wordOffsets_[piece] = packedWordOf(row, place.k, arguments.stridesA.ld) * sizeof(unsigned);
      scaleOffsets_[piece] = bytesToScale(row, place.k);
    }
  }

  static GEMMTUNE_INLINE constexpr int inSmem(RowAndK place) {
    return Lds::inSmem({place.row, kIsMicroscaled ? place.k >> 1 : place.k});
  }

  GEMMTUNE_INLINE int wholeTiles(Index k) const { return k / Config::kTileK; }
  GEMMTUNE_INLINE void start(KTiles tiles) { tiles_ = tiles; }

  GEMMTUNE_INLINE void nextTile() {
    seek(tiles_.next, tiles_.left > 0);
    tiles_.advance();
  }

  GEMMTUNE_INLINE void load(int copy, int /*buffer*/) {
    if (copy % kCopiesPerPiece == kCopiesPerPiece - 1) loadPiece(copy / kCopiesPerPiece, true);
  }

  GEMMTUNE_INLINE void write(int copy, int buffer) const {
    const int inPiece = copy % kCopiesPerPiece;
    auto* const to = Lds::smemOf(buffer) + inSmem(placeOf(copy / kCopiesPerPiece));
    storeVector(reinterpret_cast<unsigned*>(to) + 4 * inPiece,
                contentOf(pieces_[copy / kCopiesPerPiece], inPiece));
  }

  // Pieces past `depth` become zeros. The weight's padding completes the one before, and meets B's
  // zeros.
  GEMMTUNE_INLINE void copyGuarded(int tileK, int depth) {
    seek(tileK, true);
    GEMMTUNE_UNROLL
    for (int piece = 0; piece < kPieces; ++piece) loadPiece(piece, placeOf(piece).k < depth);
    GEMMTUNE_UNROLL
    for (int copy = 0; copy < kCopies; ++copy) write(copy, 0);
  }

 private:
  struct Piece {
    Vector<unsigned, kWords> words[4];
    ScaleBits scales[kWords / kWordsPerScale];
  };

  static GEMMTUNE_INLINE Vector<unsigned, 4> contentOf(const Piece& piece, int copy) {
    const int word = copy * kWords / kCopiesPerPiece;
    Vector<unsigned, 4> words;
    GEMMTUNE_UNROLL
    for (int pair = 0; pair < 4; ++pair) words.at[pair] = piece.words[pair].at[word];
    if constexpr (kIsMicroscaled) {
      return codesInOrder(words);
    } else {
      const unsigned scale =
          piece.scales[word / kWordsPerScale] >> copy % 4 * 8 / BlocksOfA::kBlockDepth * 8;
      GEMMTUNE_UNROLL
      for (unsigned& pair : words.at) {
        pair = dequantizedPair<typename Problem::A::Stored, typename Problem::A::Multiplied>(
            pair, copy % 4, scale);
      }
      return words;
    }
  }

  // Threads that are left without a piece repeat the last.
  GEMMTUNE_INLINE RowAndK placeOf(int piece) const {
    const unsigned index = minOf<unsigned>(thread_ + piece * Config::kThreads, kAllPieces - 1);
    return {static_cast<int>(index / kPiecesPerRow),
            static_cast<int>(index % kPiecesPerRow * kWords * kWordDepth)};
  }

  // K tiles, pieces and blocks are all powers of two, so the offsets of their K can be added.
  GEMMTUNE_INLINE unsigned bytesToScale(Index row, unsigned k) const {
    return BlocksOfA::offsetOf(scales_, row, k, 0) * sizeof(Scale);
  }

  GEMMTUNE_INLINE void seek(int tileK, bool exists) {
    const unsigned k = firstK_ + tileK * Config::kTileK;
    words_ = {weight_ + packedWordOf(0, k, 0), exists};
    factors_ = {BlocksOfA::scaleAt(scales_, 0, k, batch_), exists};
  }

  GEMMTUNE_INLINE void loadPiece(int index, bool inside) {
    Piece& piece = pieces_[index];
    GEMMTUNE_UNROLL
    for (int pair = 0; pair < 4; ++pair) {
      piece.words[pair] = words_.template load<Vector<unsigned, kWords>>(
          inside ? wordOffsets_[index] + 16 * pair : kOutsideBuffer);
    }
    if constexpr (kIsMicroscaled) return;
    GEMMTUNE_UNROLL
    for (int word = 0; word < kWords; word += kWordsPerScale) {
      piece.scales[word / kWordsPerScale] = factors_.template load<ScaleBits>(
          inside ? scaleOffsets_[index] : kOutsideBuffer, bytesToScale(0, word * kWordDepth));
    }
  }

  const BlockScales& scales_;
  const unsigned* weight_;
  unsigned batch_, firstK_, thread_;
  KTiles tiles_;
  Buffer words_, factors_;
  unsigned wordOffsets_[kPieces], scaleOffsets_[kPieces];
  Piece pieces_[kPieces];
};

}  // namespace gemmtune
