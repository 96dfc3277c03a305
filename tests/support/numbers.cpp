#include "support/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "base/error.h"

namespace gemmtune::test {
namespace {

using enum DataType;

struct SmallFormat {
  int signBit, mantissaBits, bias;
  double largest;
  bool hasInfinity;
  bool hasNegativeZero;  // otherwise those bits are the NaN

  // The exponent of the last place, for a finite magnitude.
  int lastPlaceOf(double magnitude) const {
    return (magnitude == 0 ? 1 - bias : std::max(std::ilogb(magnitude), 1 - bias)) - mantissaBits;
  }
};

SmallFormat smallFormatOf(DataType type) {
  switch (type) {
    case F16:
      return {15, 10, 15, 65504, true, true};
    case BF16:
      return {15, 7, 127, 0x1.FEp127, true, true};
    case F8:
      return {7, 3, 7, 448, false, true};
    case BF8:
      return {7, 2, 15, 57344, true, true};
    case F8Fnuz:
      return {7, 3, 8, 240, false, false};
    case BF8Fnuz:
      return {7, 2, 16, 57344, false, false};
    default:
      throw Error("{} is not a small float", nameOf(type));
  }
}

double roundedTo(const SmallFormat& format, double value) {
  if (std::isnan(value)) return value;
  double magnitude = std::min(std::abs(value), 2 * format.largest);
  const int place = format.lastPlaceOf(magnitude);
  magnitude = std::ldexp(std::rint(std::ldexp(magnitude, -place)), place);
  if (magnitude > format.largest) magnitude = format.signBit == 7 ? format.largest : INFINITY;
  return magnitude == 0 && !format.hasNegativeZero ? 0 : std::copysign(magnitude, value);
}

double valueOfBits(const SmallFormat& format, unsigned bits) {
  const unsigned sign = 1U << format.signBit;
  const unsigned one = 1U << format.mantissaBits;
  if (bits == sign && !format.hasNegativeZero) return NAN;
  const auto exponent = static_cast<int>(bits % sign / one);
  double magnitude = std::ldexp(bits % one + (exponent > 0 ? one : 0),
                                std::max(exponent, 1) - format.bias - format.mantissaBits);
  if (magnitude > format.largest) {
    magnitude = format.hasInfinity && bits % one == 0 ? INFINITY : NAN;
  }
  return bits >= sign ? -magnitude : magnitude;
}

unsigned bitsOf(const SmallFormat& format, double value) {
  const unsigned sign = 1U << format.signBit;
  if (std::isnan(value)) return format.hasNegativeZero ? sign - 1 : sign;
  if (!std::isinf(value) || !format.hasInfinity) value = roundedTo(format, value);
  const double magnitude = std::min(std::abs(value), format.largest);
  const int place = format.lastPlaceOf(magnitude);
  // A normal number's leading one carries into the exponent, and infinity follows the largest.
  return (std::signbit(value) ? sign : 0) +
         ((place - format.lastPlaceOf(0)) << format.mantissaBits) +
         static_cast<unsigned>(std::ldexp(magnitude, -place)) + (std::isinf(value) ? 1 : 0);
}

template <typename T>
T read(const std::byte* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

template <typename T>
void write(std::byte* place, T value) {
  std::memcpy(place, &value, sizeof value);
}

}  // namespace

DataType partTypeOf(DataType type) {
  if (isComplex(type)) return type == ComplexF32 ? F32 : F64;
  return type == I8x4 ? I8 : type;
}

int partsOf(DataType type) { return bytesOf(type) / bytesOf(partTypeOf(type)); }

double rounded(DataType type, double value) {
  switch (type) {
    case F64:
      return value;
    case F32:
    case TF32x3:
      return static_cast<float>(value);
    case TF32:
      return std::bit_cast<float>(std::bit_cast<uint32_t>(static_cast<float>(value)) >> 13 << 13);
    case I8:
      return std::isnan(value) ? 0 : std::clamp<double>(std::rint(value), INT8_MIN, INT8_MAX);
    case I32:
      return std::isnan(value) ? 0 : std::clamp<double>(std::rint(value), INT32_MIN, INT32_MAX);
    default:
      return roundedTo(smallFormatOf(type), value);
  }
}

std::array<double, 2> neighboursOf(DataType type, double value) {
  const SmallFormat format = smallFormatOf(type);
  const double magnitude = std::min(std::abs(value), format.largest);
  const double spacing = std::ldexp(1.0, format.lastPlaceOf(magnitude));
  return {std::copysign(std::floor(magnitude / spacing) * spacing, value),
          std::copysign(std::ceil(magnitude / spacing) * spacing, value)};
}

double valueAt(DataType type, const std::byte* place) {
  switch (type) {
    case F64:
      return read<double>(place);
    case F32:
    case TF32x3:
    case TF32:
      return read<float>(place);
    case I8:
      return read<int8_t>(place);
    case I32:
      return read<int32_t>(place);
    case F16:
    case BF16:
      return valueOfBits(smallFormatOf(type), read<uint16_t>(place));
    default:
      return valueOfBits(smallFormatOf(type), read<uint8_t>(place));
  }
}

void storeAt(DataType type, std::byte* place, double value) {
  switch (type) {
    case F64:
      return write(place, value);
    case F32:
    case TF32x3:
    case TF32:
      return write(place, static_cast<float>(value));
    case I8:
      return write(place, static_cast<int8_t>(rounded(type, value)));
    case I32:
      return write(place, static_cast<int32_t>(rounded(type, value)));
    case F16:
    case BF16:
      return write(place, static_cast<uint16_t>(bitsOf(smallFormatOf(type), value)));
    default:
      return write(place, static_cast<uint8_t>(bitsOf(smallFormatOf(type), value)));
  }
}

}  // namespace gemmtune::test
