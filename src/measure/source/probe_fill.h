// Gives operands their content.
#pragma once

#include "measure/source/probe_numbers.h"

namespace gemmtune {

constexpr Index kChunk = 8192;

GEMMTUNE_INLINE double contentAt(const FillArguments& what, unsigned long long bits, Index row,
                                 Index column, Index batch) {
  const auto serial = [&] {
    return static_cast<double>(row + what.matrix.rows * (column + what.matrix.columns * batch));
  };
  const double quarterTurn = 1.5707963267948966;
  switch (what.fill) {
    case Fill::Random:
      return static_cast<double>(static_cast<long long>(bits)) * 0x1p-63;
    case Fill::Constant:
      return what.value;
    case Fill::Integers: {
      const auto most = static_cast<Index>(what.value);
      return static_cast<double>((static_cast<Index>(bits >> 32) * (2 * most + 1) >> 32) - most);
    }
    case Fill::Serial:
      return serial();
    case Fill::Sine:
      return sine(serial());
    case Fill::Cosine:
      return sine(serial() + quarterTurn);
    case Fill::AbsSine:
      return magnitude(sine(serial()));
    case Fill::AbsCosine:
      return magnitude(sine(serial() + quarterTurn));
    case Fill::Row:
      return static_cast<double>(row);
    case Fill::Column:
      return static_cast<double>(column);
    case Fill::Identity:
      return row == column ? 1 : 0;
    case Fill::WideRange:
      return doubleWithBits((bits & 0x800FFFFFFFFFFFFF) | (1023 - (bits >> 32) % 101) << 52);
  }
  return 0;
}

// With Fill::Integers, the scales keep every product and sum exact.
GEMMTUNE_INLINE double blockScaleAt(const FillArguments& what, unsigned long long bits,
                                    Index number) {
  const bool exact = what.fill == Fill::Integers;
  const double fraction = static_cast<double>(bits >> 11) * 0x1p-53;
  if (what.zeroPoint != ZeroPoint::None && number % 2 == 1) {
    if (what.zeroPoint == ZeroPoint::Integer) return static_cast<double>(bits % 16);
    return exact ? static_cast<double>(bits % 7) - 3 : (2 * fraction - 1) * what.value;
  }
  const double size = twoToThe(-static_cast<int>(bits % 3)) * (exact ? 1 : (1 + fraction) / 2);
  // Only int4 has checkpoints with negative scales.
  return what.matrix.format.bytes == 2 && (bits & 1024) != 0 ? -size * what.value
                                                             : size * what.value;
}

GEMMTUNE_INLINE void fillElement(const FillArguments& what, unsigned char* copy, Index row,
                                 Index column, Index batch) {
  const NumberFormat& format = what.matrix.format;
  const bool integer = format.kind == NumberKind::Integer;
  for (int part = 0; part < format.parts; ++part) {
    const Index number = offsetOf(what.matrix, row, column, batch) * format.parts + part;
    const unsigned long long bits = scramble(what.seed, number);
    unsigned char* const at = copy + number * format.bytes;
    if (what.filling == Filling::Poison) {
      for (int byte = 0; byte < format.bytes; ++byte) at[byte] = kPoisonByte;
      continue;
    }
    double value = contentAt(what, bits, row, column, batch);
    if (what.filling == Filling::Scales) {
      value = twoToThe(1 - static_cast<int>(bits % (integer ? 2 : 3))) * (bits >> 63 != 0 ? -1 : 1);
    } else if (what.filling == Filling::BlockScales) {
      value = blockScaleAt(what, bits, number);
    } else if (integer && what.fill == Fill::Random) {
      value = static_cast<signed char>(bits);
    } else if (format.parts == 2 && part == 1 && what.fill == Fill::Constant) {
      value = 0;
    } else if (what.fill == Fill::Random && format.bytes <= 2 && magnitude(value) < 0x1p-14) {
      value = 0;  // a denormal in fp16, which gfx90a's matrix instructions take as zero
    }
    storeRounded(format, at, value);
  }
}

GEMMTUNE_INLINE void fill(const FillArguments& arguments, ThreadId id) {
  const FillArguments what = arguments;
  const MatrixView& matrix = what.matrix;
  const Index chunks = piecesOf(matrix.rows, kChunk);
  const Index perCopy = chunks * matrix.columns * matrix.batches;
  for (Index item = id.block; item < perCopy * what.copies; item += id.blocks) {
    const Index first = item % chunks * kChunk;
    const Index end = smaller(first + kChunk, matrix.rows);
    const Index column = item / chunks % matrix.columns;
    const Index batch = item % perCopy / chunks / matrix.columns;
    unsigned char* const copy = matrix.data + item / perCopy * what.copyBytes;
    if (isFp32(matrix.format) && what.filling == Filling::Content) {
      for (Index row = first + id.thread; row < end; row += kProbeThreads) {
        const Index offset = offsetOf(matrix, row, column, batch);
        reinterpret_cast<float*>(copy)[offset] =
            static_cast<float>(contentAt(what, scramble(what.seed, offset), row, column, batch));
      }
    } else {
      for (Index row = first + id.thread; row < end; row += kProbeThreads) {
        fillElement(what, copy, row, column, batch);
      }
    }
  }
}

}  // namespace gemmtune
