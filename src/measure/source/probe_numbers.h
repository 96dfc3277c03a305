// Numbers of any format, for the probes. It is all arithmetic on doubles, where the kernels work
// on bits, so that the two are unlikely to share a mistake.
#pragma once

#include "measure/source/probe_arguments.h"

namespace gemmtune {

union DoubleBits {
  long long bits;
  double number;
};

GEMMTUNE_INLINE double doubleWithBits(long long bits) { return DoubleBits{bits}.number; }

GEMMTUNE_INLINE long long bitsOf(double number) {
  DoubleBits both;
  both.number = number;
  return both.bits;
}

GEMMTUNE_INLINE double infinity() { return doubleWithBits(0x7FFLL << 52); }
GEMMTUNE_INLINE double notANumber() { return doubleWithBits(0xFFFLL << 51); }
GEMMTUNE_INLINE double twoToThe(int power) { return doubleWithBits((1023LL + power) << 52); }
GEMMTUNE_INLINE double magnitude(double value) {
  return doubleWithBits(bitsOf(value) & ~0ULL >> 1);
}

template <typename T>
GEMMTUNE_INLINE T smaller(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
GEMMTUNE_INLINE T larger(T a, T b) {
  return a < b ? b : a;
}

GEMMTUNE_INLINE Index piecesOf(Index length, Index piece) { return (length + piece - 1) / piece; }

// Denormals have the least normal exponent.
GEMMTUNE_INLINE int exponentIn(const NumberFormat& format, double size) {
  return larger(static_cast<int>(bitsOf(size) >> 52) - 1023, 1 - format.bias);
}

// Rounds to the nearest number of the format, with ties to even.
GEMMTUNE_INLINE double rounded(const NumberFormat& format, double value) {
  const bool integer = format.kind == NumberKind::Integer;
  if (value != value) return integer ? 0 : value;
  if (format.mantissaBits == 52) return value;
  const double largest = format.largest + (integer && value < 0 ? 1 : 0);
  double size = smaller(magnitude(value), 0x1p900);
  // Adding this power of two rounds away every bit below the format's spacing.
  const double lift = twoToThe(52 + (integer ? 0 : exponentIn(format, size) - format.mantissaBits));
  size = (size + lift) - lift;
  if (size > largest) size = format.saturates ? largest : infinity();
  return value < 0 ? -size : size;
}

// SplitMix64's output function: random bits that depend only on the element's place.
GEMMTUNE_INLINE unsigned long long scramble(unsigned long long seed, Index offset) {
  unsigned long long bits = seed + (offset + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
  return bits ^ bits >> 31;
}

// Rounds to the neighbour in an 8-bit format that the element's random fraction chooses. That
// fraction has as many bits as fp32 has beyond the format's.
GEMMTUNE_INLINE double roundedAtRandom(const NumberFormat& format, double value,
                                       const RandomRounding& rounding, Index serial) {
  if (value != value) return value;
  const int dropped = 23 - format.mantissaBits;
  const unsigned long long bits = scramble(rounding.seed, 3 * serial + rounding.turn);
  const double fraction = static_cast<int>(bits >> (64 - dropped)) * twoToThe(-dropped);
  const double size = smaller(magnitude(value), format.largest);
  const int power = exponentIn(format, size) - format.mantissaBits;
  const double result = static_cast<int>(size * twoToThe(-power) + fraction) * twoToThe(power);
  return value < 0 ? -result : result;
}

GEMMTUNE_INLINE double numberAt(const NumberFormat& format, const unsigned char* at) {
  if (format.kind == NumberKind::Integer) {
    return format.bytes == 1 ? static_cast<signed char>(*at) : *reinterpret_cast<const int*>(at);
  }
  if (format.kind == NumberKind::Exponent)
    return *at == 0xFF ? notANumber() : twoToThe(*at - format.bias);
  if (format.bytes == 4) return *reinterpret_cast<const float*>(at);
  if (format.bytes == 8) return *reinterpret_cast<const double*>(at);

  const int code = format.bytes == 1 ? *at : *reinterpret_cast<const unsigned short*>(at);
  const int sign = 1 << (8 * format.bytes - 1);
  const int rest = code & (sign - 1);
  const int exponent = larger(rest >> format.mantissaBits, 1);
  const int steps = rest - ((exponent - 1) << format.mantissaBits);
  double size = steps * twoToThe(exponent - format.bias - format.mantissaBits);
  if (size > format.largest) size = steps == 1 << format.mantissaBits ? infinity() : notANumber();
  if (format.kind == NumberKind::NanAtMinusZero && code == sign) return notANumber();
  return doubleWithBits(bitsOf(size) | (code < sign ? 0 : 1ULL << 63));
}

// The value must be one that the format has.
GEMMTUNE_INLINE int smallFloatCode(const NumberFormat& format, double value) {
  const int sign = 1 << (8 * format.bytes - 1);
  if (value != value) return format.kind == NumberKind::NanAtMinusZero ? sign : sign - 1;
  const double size = smaller(magnitude(value), format.largest);
  const int exponent = exponentIn(format, size);
  const int steps = static_cast<int>(size * twoToThe(format.mantissaBits - exponent));
  const int code = ((exponent + format.bias - 1) << format.mantissaBits) + steps;
  // Infinity follows the largest number.
  return code + (magnitude(value) > size ? 1 : 0) + (value < 0 ? sign : 0);
}

GEMMTUNE_INLINE void storeRounded(const NumberFormat& format, unsigned char* at, double value) {
  value = rounded(format, value);
  if (format.kind == NumberKind::Exponent) {
    *at =
        value == value ? static_cast<unsigned char>(exponentIn(format, value) + format.bias) : 0xFF;
  } else if (format.bytes == 8) {
    *reinterpret_cast<double*>(at) = value;
  } else if (format.kind == NumberKind::Integer) {
    if (format.bytes == 1) *at = static_cast<unsigned char>(static_cast<int>(value));
    if (format.bytes == 4) *reinterpret_cast<int*>(at) = static_cast<int>(value);
  } else if (format.bytes == 4) {
    *reinterpret_cast<float*>(at) = static_cast<float>(value);
  } else if (format.bytes == 2) {
    *reinterpret_cast<unsigned short*>(at) =
        static_cast<unsigned short>(smallFloatCode(format, value));
  } else {
    *at = static_cast<unsigned char>(smallFloatCode(format, value));
  }
}

// The commonest format has loops of its own.
GEMMTUNE_INLINE bool isFp32(const NumberFormat& format) {
  return format.mantissaBits == 23 && format.parts == 1;
}

GEMMTUNE_INLINE Index offsetOf(const MatrixView& matrix, Index row, Index column, Index batch) {
  return row * matrix.rowStride + column * matrix.columnStride + batch * matrix.batchStride;
}

GEMMTUNE_INLINE double elementOf(const MatrixView& matrix, Index row, Index column, Index batch,
                                 int part = 0) {
  const NumberFormat& format = matrix.format;
  const Index number = offsetOf(matrix, row, column, batch) * format.parts + part;
  return numberAt(format, matrix.data + number * format.bytes);
}

}  // namespace gemmtune
