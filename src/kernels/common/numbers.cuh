// The element types, and conversions between them, for every family.
#pragma once

#include "kernels/common/basics.cuh"

namespace gemmtune {

// Which bit patterns of a small float are not numbers.
enum class Specials {
  Ieee,
  TopNan,   // only the largest magnitude; no infinities
  SignNan,  // only what would be -0; no infinities
};

template <typename Storage, int MantissaBits, int Bias, Specials Kind>
struct SmallFloat {
  static constexpr int kSignBit = 8 * sizeof(Storage) - 1;
  static constexpr unsigned kMagnitudes = (1U << kSignBit) - 1;
  static constexpr unsigned kInfinity = kMagnitudes >> MantissaBits << MantissaBits;
  static constexpr unsigned kLargest = Kind == Specials::Ieee     ? kInfinity - 1
                                       : Kind == Specials::TopNan ? kMagnitudes - 1
                                                                  : kMagnitudes;
  static constexpr unsigned kNan = Kind == Specials::SignNan ? 1U << kSignBit : kMagnitudes;
  // 8-bit floats saturate, and 16-bit ones overflow.
  static constexpr unsigned kCeiling = sizeof(Storage) == 1 ? kLargest : kInfinity;
  static constexpr int kShift = 23 - MantissaBits;
  static constexpr unsigned kRebias = (127U - Bias) << 23;
  static constexpr unsigned kLeastNormal = kRebias + (1U << 23);  // as fp32 bits

  Storage bits;

  GEMMTUNE_INLINE float value() const {
    const unsigned sign = static_cast<unsigned>(bits) >> kSignBit << 31;
    const unsigned magnitude = bits & kMagnitudes;
    const unsigned normal = (magnitude << kShift) + kRebias;
    const float denormal = bitCast<float>(normal + (1U << 23)) - bitCast<float>(kLeastNormal);
    unsigned result = magnitude >> MantissaBits != 0 ? normal : bitCast<unsigned>(denormal);
    if (magnitude > kLargest) result = magnitude << kShift | 0x7F800000;
    if (Kind == Specials::SignNan && bits == kNan) result = 0x7FC00000;
    return bitCast<float>(sign | result);
  }

  // Rounds to nearest, ties to even.
  static GEMMTUNE_INLINE SmallFloat of(float value) {
    const unsigned magnitude = bitCast<unsigned>(value) & 0x7FFFFFFF;
    // Adding this leaves a denormal's bits, rounded, at the end of the sum.
    constexpr unsigned kAligner = kLeastNormal + (kShift << 23);
    const unsigned denormal =
        bitCast<unsigned>(bitCast<float>(magnitude) + bitCast<float>(kAligner)) - kAligner;
    const unsigned normal =
        (magnitude - kRebias + (1U << (kShift - 1)) - 1 + (magnitude >> kShift & 1)) >> kShift;
    return signedAs(value, magnitude < kLeastNormal ? denormal : normal);
  }

  // Rounds away from zero with a chance that is the dropped fraction, if `random` is uniform.
  static GEMMTUNE_INLINE SmallFloat of(float value, unsigned random) {
    const unsigned magnitude = bitCast<unsigned>(value) & 0x7FFFFFFF;
    // `denormal` and `exact` hold the result's bits, followed by those of the dropped fraction.
    const auto denormal = static_cast<unsigned>(bitCast<float>(minOf(magnitude, kLeastNormal)) *
                                                bitCast<float>((127U + 22 + Bias) << 23));
    const unsigned exact = magnitude < kLeastNormal ? denormal : magnitude - kRebias;
    return signedAs(value, (exact + (random >> (32 - kShift))) >> kShift);
  }

  // Completes a conversion, given the bits of the rounded magnitude.
  static GEMMTUNE_INLINE SmallFloat signedAs(float value, unsigned rounded) {
    unsigned result = minOf(rounded, kCeiling);
    if (Kind != Specials::SignNan || result != 0) {
      result |= bitCast<unsigned>(value) >> 31 << kSignBit;
    }
    const bool isNan = (bitCast<unsigned>(value) & 0x7FFFFFFF) > 0x7F800000;
    return {static_cast<Storage>(isNan ? kNan : result)};
  }
};

using Half = SmallFloat<unsigned short, 10, 15, Specials::Ieee>;
using BFloat16 = SmallFloat<unsigned short, 7, 127, Specials::Ieee>;
using Float8 = SmallFloat<unsigned char, 3, 7, Specials::TopNan>;
using BFloat8 = SmallFloat<unsigned char, 2, 15, Specials::Ieee>;
using Float8Fnuz = SmallFloat<unsigned char, 3, 8, Specials::SignNan>;
using BFloat8Fnuz = SmallFloat<unsigned char, 2, 16, Specials::SignNan>;
using Int8 = signed char;
using Int8x4 = Vector<Int8, 4>;

// These two only name a packed weight's type. packed_weight.cuh finds and reads its elements.
struct Int4 {};
struct Float4 {};

// An OCP E8M0 scale.
struct PowerOfTwo {
  unsigned char bits;
};

// An fp32 whose last 13 bits do not count.
struct Tf32 {
  unsigned bits;
};

// Aligned as its parts are, like a caller's own complex type.
template <typename Real>
struct Complex {
  Real real, imaginary;

  GEMMTUNE_INLINE Complex operator+(Complex other) const {
    return {real + other.real, imaginary + other.imaginary};
  }
  GEMMTUNE_INLINE Complex operator*(Complex other) const {
    return {real * other.real - imaginary * other.imaginary,
            real * other.imaginary + imaginary * other.real};
  }
};

template <typename T>
constexpr bool kIsComplex = kSame<T, Complex<float>> || kSame<T, Complex<double>>;

template <typename T>
constexpr bool kIsEightBitFloat =
    kSame<T, Float8> || kSame<T, BFloat8> || kSame<T, Float8Fnuz> || kSame<T, BFloat8Fnuz>;

// Returns an element as a type that has arithmetic. Nothing is lost.
template <typename T>
GEMMTUNE_INLINE T widen(T value) {
  return value;
}
template <typename Storage, int MantissaBits, int Bias, Specials Kind>
GEMMTUNE_INLINE float widen(SmallFloat<Storage, MantissaBits, Bias, Kind> small) {
  return small.value();
}
GEMMTUNE_INLINE float widen(BFloat16 small) {
  return bitCast<float>(static_cast<unsigned>(small.bits) << 16);
}
GEMMTUNE_INLINE float widen(Tf32 value) { return bitCast<float>(value.bits & 0xFFFFE000); }
GEMMTUNE_INLINE float widen(PowerOfTwo scale) {
  // Code 0 is the fp32 denormal 2^-127, and code 255 is NaN.
  return bitCast<float>(scale.bits << 23 | (scale.bits == 0 || scale.bits == 255 ? 1 << 22 : 0));
}
GEMMTUNE_INLINE int widen(Int8 value) { return value; }
#ifdef GEMMTUNE_CONVERTS_HALVES
GEMMTUNE_INLINE float widen(Half small) { return halfToFloat(small.bits); }
#endif

// Integers round half to even, and saturate.
template <typename Integer, typename From>
GEMMTUNE_INLINE Integer toInteger(From value) {
  constexpr int kMost = sizeof(Integer) == 1 ? 127 : 0x7FFFFFFF;
  if (value >= static_cast<From>(kMost)) return kMost;
  if (value <= static_cast<From>(-kMost - 1)) return -kMost - 1;
  if constexpr (kSame<From, int>) {
    return static_cast<Integer>(value);
  } else {
    return value == value ? static_cast<Integer>(roundToNearest(value)) : 0;
  }
}

template <typename To, typename From>
GEMMTUNE_INLINE To convert(From from) {
  [[maybe_unused]] const auto value = widen(from);
  if constexpr (kSame<To, From>) {
    return from;
  } else if constexpr (kSame<To, float> || kSame<To, double>) {
    return static_cast<To>(value);
  } else if constexpr (kSame<To, int> || kSame<To, Int8>) {
    return toInteger<To>(value);
  } else if constexpr (kSame<To, Tf32>) {
    return {bitCast<unsigned>(static_cast<float>(value))};
#ifdef GEMMTUNE_CONVERTS_HALVES
  } else if constexpr (kSame<To, Half>) {
    return {static_cast<unsigned short>(packHalf2(value, 0))};
  } else if constexpr (kSame<To, BFloat16>) {
    return {static_cast<unsigned short>(packBFloat2(value, 0))};
#elif defined(GEMMTUNE_ROUNDS_TO_BFLOAT)
  } else if constexpr (kSame<To, BFloat16>) {
    return {roundToBFloat(static_cast<float>(value))};
#endif
  } else {
    return To::of(static_cast<float>(value));
  }
}

template <typename T>
GEMMTUNE_INLINE void multiplyAdd(T& sum, T a, T b) {
  sum += a * b;
}

template <typename Real>
GEMMTUNE_INLINE void multiplyAdd(Complex<Real>& sum, Complex<Real> a, Complex<Real> b) {
  sum.real = sum.real + a.real * b.real - a.imaginary * b.imaginary;
  sum.imaginary = sum.imaginary + a.real * b.imaginary + a.imaginary * b.real;
}

GEMMTUNE_INLINE void multiplyAdd(int& sum, Int8x4 a, Int8x4 b) {
#if __CUDA_ARCH__ >= 610
  sum = __dp4a(bitCast<int>(a), bitCast<int>(b), sum);
#else
  for (int i = 0; i < 4; ++i) sum += a.at[i] * b.at[i];
#endif
}

template <typename Real>
GEMMTUNE_INLINE void atomicAddTo(Complex<Real>* sum, Complex<Real> value) {
  atomicAddTo(&sum->real, value.real);
  atomicAddTo(&sum->imaginary, value.imaginary);
}

}  // namespace gemmtune
