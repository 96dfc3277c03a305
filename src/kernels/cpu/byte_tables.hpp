// How AVX2 dequantizes a 4-bit weight. A permute of words reaches only 8 of a block's 16 values,
// but a shuffle of bytes reaches all. So one shuffle looks up the low bytes of 32 values, and
// another their high bytes.
#pragma once

#include "kernels/cpu/transposition.hpp"
#include "kernels/cpu/weight_tables.hpp"

namespace gemmtune {

template <typename Stored, typename Multiplied>
class ByteLookup {
  using Scale = ScaleOf<Stored, Multiplied>;
  using Bytes = VecOf<unsigned char, 32>::Type;
  using Words = VecOf<unsigned, 32>::Type;
  using Floats = VecOf<float, 32>::Type;
  static constexpr int kLanes = 8;
  static constexpr int kBlockDepth = minOf<Index>(BlocksOfA::kBlockDepth, kPackedDepth);
  // A shuffle keeps within 16 bytes, so the codes there must be of one block. Blocks that are
  // shorter than a line take turns word by word, and the shortest also byte by byte.
  static constexpr bool kSortsWords = kBlockDepth < kPackedDepth;
  static constexpr bool kSortsBytes = kBlockDepth < kWordDepth;

 public:
  // A row's values of one packed tile, in the order of placeInK().
  using Line = Words[kPackedDepth / 16];

  // `scaleAt(k)` is the scale of the block that has that K.
  template <typename ScaleAt>
  static GEMMTUNE_INLINE void dequantize(Line& line, const unsigned* codes,
                                         const ScaleAt& scaleAt) {
    const Words stored[2] = {loadVec<Words>(codes), loadVec<Words>(codes + kLanes)};
    Words tables[kPackedDepth / kBlockDepth];
    GEMMTUNE_UNROLL
    for (int k = 0; k < kPackedDepth; k += kBlockDepth)
      tables[k / kBlockDepth] = tableOf(scaleAt(k));
    GEMMTUNE_UNROLL
    for (int part = 0; part < 4; ++part) {
      const Words words = shuffled(stored[0], stored[1], [&](int i) { return wordAt(part, i); });
      const Words places = placesIn(words, part % 2);
      const Words first = tables[placeInK(part * 32) / kBlockDepth];
      const Words second = tables[placeInK(part * 32 + kLanes) / kBlockDepth];
      const auto lookUp = [&](int side) __attribute__((always_inline)) {
        const Words table =
            shuffled(first, second, [&](int i) { return i / 4 * 8 + side * 4 + i % 4; });
        Bytes found;
        asm("vpshufb %2, %1, %0" : "=x"(found) : "x"(table), "x"(places));
        return found;
      };
      const Bytes low = lookUp(0), high = lookUp(1);
      line[2 * part] = reinterpret_cast<Words>(zipped<0>(low, high));
      line[2 * part + 1] = reinterpret_cast<Words>(zipped<1>(low, high));
    }
  }

  // For bf16, it is cheapest to put even and odd values in separate vectors.
  static GEMMTUNE_INLINE Floats vectorOf(const Line& line, int v) {
    if constexpr (kSame<Multiplied, BFloat16>) {
      return reinterpret_cast<Floats>(v % 2 == 0 ? line[v / 2] << 16 : line[v / 2] & 0xFFFF0000);
    } else {
      Floats floats;
      if (v % 2 == 0) {
        asm("vcvtph2ps %x1, %0" : "=x"(floats) : "x"(line[v / 2]));
      } else {
        asm("vextracti128 $1, %1, %x0\n\tvcvtph2ps %x0, %0" : "=x"(floats) : "x"(line[v / 2]));
      }
      return floats;
    }
  }

  // Gathers the elements of B that match the weight's vector `v`.
  static GEMMTUNE_INLINE Floats vectorOf(const Multiplied* b, int v) {
    Multiplied elements[kLanes];
    GEMMTUNE_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      elements[i] =
          b[placeInK(kSame<Multiplied, Half> ? v * kLanes + i : v / 2 * 16 + 2 * i + v % 2)];
    }
    return loadFloats<Floats>(elements);
  }

 private:
  // Which of the line's words a lane has. A part is 32 codes, and two parts share their words.
  static constexpr int wordAt(int part, int lane) {
    const int quarter = part / 2 * 2 + lane / 4;
    return kSortsWords ? lane % 4 * 4 + quarter : quarter * 4 + lane % 4;
  }

  // Half of the codes, one to a byte.
  static GEMMTUNE_INLINE Words placesIn(Words words, int half) {
    if constexpr (!kSortsBytes) return words >> 4 * half & 0x0F0F0F0F;
    return (words >> 8 * half & 0x000F000F) | ((half == 0 ? words << 4 : words >> 4) & 0x0F000F00);
  }

  // Returns the K of a line's value. It inverts packedWordOf() and packedNibbleOf().
  static constexpr int placeInK(int value) {
    const int part = value / 32;
    const int byte = value % 16 / 8 * 16 + value % 32 / 16 * 8 + value % 8;
    const int word = wordAt(part, byte / 4);
    const int nibble =
        kSortsBytes ? byte % 4 / 2 * 4 + part % 2 * 2 + byte % 2 : byte % 4 * 2 + part % 2;
    return word % 4 * kWordDepth + nibble % 4 * 8 + word / 4 * 2 + nibble / 4;
  }

  // Returns the low bytes of a block's values, and then their high bytes.
  static GEMMTUNE_INLINE Words workOutTable(const Scale* scale) {
    using Values = BlockValues<Stored, Multiplied, 32>;
    if constexpr (kSame<Multiplied, BFloat16>) {
      const auto values = Values::of(scale);
      const auto pairs = reinterpret_cast<Bytes>(values.parts[0] >> 16 | values.parts[1]);
      const auto fours = reinterpret_cast<Words>(shuffled(pairs, pairs, [](int i) {
        return i / 16 * 16 + i % 4 * 4 + i % 8 / 4 * 2 + i % 16 / 8;
      }));
      return shuffled(fours, fours, [](int i) { return i % 2 * 4 + i / 2; });
    } else {
      Bytes values;
      asm("vinserti128 $1, %2, %t1, %0"
          : "=x"(values)
          : "x"(Values::inHalves(scale, 0)), "x"(Values::inHalves(scale, 1)));
      const auto eights = reinterpret_cast<Words>(
          shuffled(values, values, [](int i) { return i / 16 * 16 + i % 8 * 2 + i % 16 / 8; }));
      return shuffled(eights, eights, [](int i) { return i % 4 / 2 * 4 + i / 4 * 2 + i % 2; });
    }
  }

  // fp4's scales are bytes, so all their tables are made as the kernel is loaded.
  struct AllTables {
    Words ofScale[256];

    AllTables() {
      for (unsigned byte = 0; byte < 256; ++byte) {
        const Scale scale{static_cast<unsigned char>(byte)};
        ofScale[byte] = workOutTable(&scale);
      }
    }
  };
  static inline const AllTables kAllTables;

  static GEMMTUNE_INLINE Words tableOf(const Scale* scale) {
    if constexpr (kSame<Stored, Int4>) {
      return workOutTable(scale);
    } else {
      return kAllTables.ofScale[scale->bits];
    }
  }
};

}  // namespace gemmtune
