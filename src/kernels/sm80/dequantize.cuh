// Dequantizes a 4-bit weight in registers, two elements at a time. The results have the bits of
// dequantized() in packed_weight.cuh.
//
// A packed word is 32 of a row's K, as one lane needs them. Its pair i is the elements
// 8 i + 2 (lane % 4) and the next, so pairs 2 s and 2 s + 1 are the lane's two registers of that
// row in step s of a 16-bit mma.sync or wgmma.
#pragma once

#include "kernels/common/packed_weight.cuh"
#include "kernels/sm80/float_pairs.cuh"

namespace gemmtune {

// A Dequantizer holds the factors of one block of one row.
template <typename Stored, typename Multiplied>
class Dequantizer;

// A code that is put in the last bits of 1024 as fp16, or of 128 as bf16, is added to that number.
template <typename Multiplied>
class Dequantizer<Int4, Multiplied> {
  static constexpr bool kIsHalf = kSame<Multiplied, Half>;
  static constexpr unsigned kBase = bothHalves(kIsHalf ? 0x6400 : 0x4300);
  static constexpr unsigned kOne = bothHalves(kIsHalf ? 0x3C00 : 0x3F80);
  static constexpr unsigned kSigns = bothHalves(0x8000);

 public:
  Dequantizer() = default;

  // `bits` are the scale's, with any zero point or offset in the upper half.
  GEMMTUNE_INLINE explicit Dequantizer(unsigned bits) : scale_(bothHalves(bits & 0xFFFF)) {
    if constexpr (BlocksOfA::kZeroPoint == ZeroPoint::Integer) {
      minusZero_ = fmaPair<Multiplied>(bothHalves(bits >> 16), kOne | kSigns, kBase | kSigns);
    } else if constexpr (BlocksOfA::kZeroPoint == ZeroPoint::Offset) {
      offset_ = bothHalves(bits >> 16);
    }
  }

  GEMMTUNE_INLINE unsigned pair(unsigned word, int i) const {
    const unsigned withBase = maskAndSet(word >> 4 * i, bothHalves(0xF), kBase);
    return fmaPair<Multiplied>(fmaPair<Multiplied>(withBase, kOne, minusZero_), scale_, offset_);
  }

 private:
  unsigned scale_ = 0;
  unsigned minusZero_ = kBase | kSigns | bothHalves(8);
  unsigned offset_ = kSigns;
};

// E2M1's three bits of magnitude, put at the end of a wider float's exponent, are its value times a
// power of two. That holds for its denormal too.
template <typename Multiplied>
class Dequantizer<Float4, Multiplied> {
  static constexpr bool kIsHalf = kSame<Multiplied, Half>;
  static constexpr bool kByPowerOfTwo = kSame<BlocksOfA::Scale, PowerOfTwo>;
  // E8M0 has scales that fp16 lacks.
  static constexpr bool kScalesInFloat = kIsHalf && kByPowerOfTwo;
  using Pair = Conditional<kScalesInFloat, BFloat16, Multiplied>;
  static constexpr int kMagnitudeBit = kSame<Pair, Half> ? 9 : 6;
  static constexpr unsigned kPower = bothHalves(kSame<Pair, Half> ? 0x7400 : 0x7E80);

 public:
  Dequantizer() = default;

  // `bits` are the scale's byte.
  GEMMTUNE_INLINE explicit Dequantizer(unsigned bits) {
    if constexpr (kScalesInFloat) {
      scale_ = bitCast<unsigned>(widen(PowerOfTwo{static_cast<unsigned char>(bits)}));
    } else if constexpr (kByPowerOfTwo) {
      // The least scale is a denormal. The last is NaN, which infinity times 0 gives.
      const unsigned power = maxOf(bothHalves(bits << 7), bothHalves(0x40));
      scale_ = fmaPair<BFloat16>(power, 0, power);
    } else {
      scale_ = widenPair<Multiplied, Float8>(bits * 0x101);
    }
  }

  GEMMTUNE_INLINE unsigned pair(unsigned word, int i) const {
    // Multiplying copies each code to both places, for its sign and for its magnitude. It also
    // spares the integer unit a shift.
    const int shift = i % 2 * 4;
    const unsigned codes = word >> i / 2 * 8 & bothHalves(0xF << shift);
    const unsigned copies = (1 << 12 | 1 << kMagnitudeBit) >> shift;
    constexpr unsigned kKept = bothHalves(0x8000 | 7 << kMagnitudeBit);
    unsigned small = codes * copies;
    // In fp16 the copies overlap, so the sign is moved apart.
    if constexpr (kSame<Pair, Half>) {
      small = maskAndSet(codes << (12 - shift), bothHalves(0x8000), codes << (9 - shift));
    }
    const unsigned values = multiplyPair<Pair>(small & kKept, kPower);
    if constexpr (kScalesInFloat) {
      const float scale = bitCast<float>(scale_);
      return packHalf2(bitCast<float>(values << 16) * scale,
                       bitCast<float>(values & 0xFFFF0000) * scale);
    } else {
      return multiplyPair<Pair>(values, scale_);
    }
  }

 private:
  unsigned scale_ = 0;
};

}  // namespace gemmtune
