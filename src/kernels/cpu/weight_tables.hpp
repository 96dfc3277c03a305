// A block of a 4-bit weight has 16 values. So the CPU dequantizes those once, into a table that it
// keeps in registers, and then looks the codes up with permutes.
#pragma once

#include "kernels/common/packed_weight.cuh"
#include "kernels/cpu/prefetcher.hpp"
#include "kernels/cpu/widening.hpp"

namespace gemmtune {

// The codes of a packed word lie within so much of K.
constexpr int kWordDepth = 32;

// 16 words, in vectors of that many bytes.
template <int Bytes>
struct WordTable {
  using Words = typename VecOf<unsigned, Bytes>::Type;
  static constexpr int kLanes = Bytes / sizeof(unsigned);
  static constexpr int kParts = 16 / kLanes;

  Words parts[kParts];

  static GEMMTUNE_INLINE WordTable at(const void* from) {
    WordTable table;
    GEMMTUNE_UNROLL
    for (int part = 0; part < kParts; ++part) {
      table.parts[part] = loadVec<Words>(static_cast<const char*>(from) + part * Bytes);
    }
    return table;
  }

  // Only the low four bits of each place count.
  GEMMTUNE_INLINE Words lookUp(Words places) const {
    Words found;
    if constexpr (Bytes == 64 && Bytes <= kX86Bytes) {
      asm("vpermd %2, %1, %0" : "=v"(found) : "v"(places), "v"(parts[0]));
    } else {
      unsigned words[16], lanes[kLanes];
      __builtin_memcpy(words, parts, sizeof words);
      for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = words[places[lane] % 16];
      found = loadVec<Words>(lanes);
    }
    return found;
  }
};

template <typename Stored, typename Multiplied>
using ScaleOf = Conditional<kSame<Stored, Int4>, Multiplied, BlocksOfA::Scale>;

// The values of a block's codes, as dequantized() gives them, in fp32.
template <typename Stored, typename Multiplied, int Bytes>
class BlockValues {
  using Table = WordTable<Bytes>;
  using Words = typename Table::Words;
  using Floats = typename VecOf<float, Bytes>::Type;
  using Scale = ScaleOf<Stored, Multiplied>;

 public:
  static GEMMTUNE_INLINE Table of(const Scale* scale) {
    Table table;
    GEMMTUNE_UNROLL
    for (int part = 0; part < Table::kParts; ++part)
      table.parts[part] = rounded(exact(scale, part));
    return table;
  }

  // Returns one part of the table in fp16, for a CPU with F16C.
  static GEMMTUNE_INLINE auto inHalves(const Scale* scale, int part) {
    return narrowed(exact(scale, part));
  }

  // Returns one part of the table before it is rounded. Where fp32 cannot hold it, it is rounded to
  // odd.
  static GEMMTUNE_INLINE Floats exact(const Scale* scale, int part) {
    static constexpr float kE2M1[]{0, .5, 1, 1.5, 2, 3, 4, 6, -0., -.5, -1, -1.5, -2, -3, -4, -6};
    static constexpr float kLessEight[]{-8, -7, -6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7};
    const auto codes =
        loadVec<Floats>((kSame<Stored, Float4> ? kE2M1 : kLessEight) + part * Table::kLanes);
    if constexpr (BlocksOfA::kZeroPoint == ZeroPoint::None) {
      return codes * broadcast(scale);
    } else if constexpr (BlocksOfA::kZeroPoint == ZeroPoint::Integer) {
      return (codes + 8 - broadcast(scale + 1)) * broadcast(scale);
    } else {
      return sumsRoundedToOdd(codes * broadcast(scale), broadcast(scale + 1));
    }
  }

 private:
  static GEMMTUNE_INLINE Floats broadcast(const Scale* scale) {
    if constexpr (kSame<Scale, BFloat16>) {
      const auto halves = typename VecOf<unsigned short, Bytes>::Type{} + scale->bits;
      return reinterpret_cast<Floats>(reinterpret_cast<Words>(halves) << 16);
    } else if constexpr (kSame<Scale, Half> && kConvertsHalves) {
      return widened(Halves{} + scale->bits);
    } else {
      return widen(*scale) - Floats{};
    }
  }

  // This is sumRoundedToOdd() for vectors. The products are exact, so fusing them with the sums
  // changes nothing.
  static GEMMTUNE_INLINE Floats sumsRoundedToOdd(Floats a, Floats b) {
    using Signed = typename VecOf<int, Bytes>::Type;
    const Floats sum = a + b;
    const Floats partOfB = sum - a;
    const Floats error = (a - (sum - partOfB)) + (b - partOfB);
    const auto bits = reinterpret_cast<Signed>(sum);
    const Signed truncated = bits + ((bits ^ reinterpret_cast<Signed>(error)) >> 31);
    return reinterpret_cast<Floats>(((error < 0) | (error > 0)) ? truncated | 1 : bits);
  }

  static GEMMTUNE_INLINE Words rounded(Floats values) {
    if constexpr (kSame<Multiplied, BFloat16>) {
      // A NaN here has no low bits, so it stays one.
      const auto bits = reinterpret_cast<Words>(values);
      return (bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000;
    } else if constexpr (kConvertsHalves) {
      return reinterpret_cast<Words>(widened(narrowed(values)));
    } else {
      for (int i = 0; i < Table::kLanes; ++i) values[i] = widen(convert<Half>(values[i]));
      return reinterpret_cast<Words>(values);
    }
  }

  // Every CPU with AVX2 has F16C.
  static constexpr bool kConvertsHalves = Bytes >= 32 && Bytes <= kX86Bytes;
  using Halves = typename VecOf<unsigned short, Bytes / 2>::Type;

  static GEMMTUNE_INLINE Halves narrowed(Floats floats) {
    Halves halves;
    asm("vcvtps2ph $0, %1, %0" : "=v"(halves) : "v"(floats));
    return halves;
  }

  static GEMMTUNE_INLINE Floats widened(Halves halves) {
    Floats floats;
    asm("vcvtph2ps %1, %0" : "=v"(floats) : "v"(halves));
    return floats;
  }
};

// fp4's scales are bytes, so all their tables are made as the kernel is loaded. An `Entry` is the
// upper part of an fp32.
template <typename Multiplied, typename Entry, int Bytes>
struct TablesOfBytes {
  alignas(kLineBytes) Entry entries[256][16];

  TablesOfBytes() {
    for (unsigned byte = 0; byte < 256; ++byte) {
      const ScaleOf<Float4, Multiplied> scale{static_cast<unsigned char>(byte)};
      const auto table = BlockValues<Float4, Multiplied, Bytes>::of(&scale);
      unsigned words[16];
      __builtin_memcpy(words, &table, sizeof words);
      for (int code = 0; code < 16; ++code)
        entries[byte][code] = words[code] >> (32 - 8 * sizeof(Entry));
    }
  }
};

template <typename Multiplied, typename Entry, int Bytes>
static const TablesOfBytes<Multiplied, Entry, Bytes> kTablesOfBytes;

}  // namespace gemmtune
