// Kernels that prepare operands and judge results, on the device that holds them. They share no
// arithmetic with the kernels that they check. `kProbeLanes` is generated.
#pragma once

#include "measure/source/probe_arguments.h"

namespace gemmtune {

constexpr Index kChunk = 8192;

GEMMTUNE_INLINE Index offsetOf(const MatrixView& matrix, Index row, Index column, Index batch) {
  return row * matrix.rowStride + column * matrix.columnStride + batch * matrix.batchStride;
}

GEMMTUNE_INLINE double elementOf(const MatrixView& matrix, Index row, Index column, Index batch) {
  return matrix.data[offsetOf(matrix, row, column, batch)];
}

GEMMTUNE_INLINE double magnitude(double value) { return value < 0 ? -value : value; }

GEMMTUNE_INLINE float floatWithBits(unsigned bits) {
  union {
    unsigned bits;
    float number;
  } both{bits};
  return both.number;
}

// SplitMix64's output function: random bits that depend only on the element's place.
GEMMTUNE_INLINE unsigned long long scramble(unsigned long long seed, Index offset) {
  unsigned long long bits = seed + (offset + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
  return bits ^ bits >> 31;
}

GEMMTUNE_INLINE float contentAt(const FillArguments& what, Index row, Index column, Index batch) {
  if (what.poison) return floatWithBits(kPoisonByte * 0x01010101U);
  const unsigned long long bits = scramble(what.seed, offsetOf(what.matrix, row, column, batch));
  const auto serial = [&] {
    return static_cast<double>(row + what.matrix.rows * (column + what.matrix.columns * batch));
  };
  const double quarterTurn = 1.5707963267948966;
  switch (what.fill) {
    case Fill::Random:
      return static_cast<float>(static_cast<int>(bits)) * 0x1p-31F;
    case Fill::Constant:
      return static_cast<float>(what.value);
    case Fill::Integers: {
      const auto most = static_cast<Index>(what.value);
      return static_cast<float>((static_cast<Index>(bits >> 32) * (2 * most + 1) >> 32) - most);
    }
    case Fill::Serial:
      return static_cast<float>(serial());
    case Fill::Sine:
      return static_cast<float>(sine(serial()));
    case Fill::Cosine:
      return static_cast<float>(sine(serial() + quarterTurn));
    case Fill::AbsSine:
      return static_cast<float>(magnitude(sine(serial())));
    case Fill::AbsCosine:
      return static_cast<float>(magnitude(sine(serial() + quarterTurn)));
    case Fill::Row:
      return static_cast<float>(row);
    case Fill::Column:
      return static_cast<float>(column);
    case Fill::Identity:
      return row == column ? 1.0F : 0.0F;
    case Fill::WideRange:
      return floatWithBits(
          static_cast<unsigned>((bits & 0x807FFFFF) | (127 - (bits >> 32) % 101) << 23));
  }
  return 0;
}

GEMMTUNE_INLINE void fill(const FillArguments& arguments, Place place) {
  const FillArguments what = arguments;
  const MatrixView& matrix = what.matrix;
  const Index chunks = (matrix.rows + kChunk - 1) / kChunk;
  const Index perCopy = chunks * matrix.columns * matrix.batches;
  for (Index item = place.group; item < perCopy * what.copies; item += place.groups) {
    const Index first = item % chunks * kChunk;
    const Index end = first + kChunk < matrix.rows ? first + kChunk : matrix.rows;
    const Index column = item / chunks % matrix.columns;
    const Index batch = item % perCopy / chunks / matrix.columns;
    float* const copy = matrix.data + item / perCopy * what.copyStride;
    for (Index row = first + place.lane; row < end; row += kProbeLanes) {
      copy[offsetOf(matrix, row, column, batch)] = contentAt(what, row, column, batch);
    }
  }
}

GEMMTUNE_INLINE void report(Finding* finding, Index row, Index column, Index batch, double found,
                            double expected) {
  if (finding->count != 0 || atomicIncrement(&finding->count) != 0) return;
  finding->row = row;
  finding->column = column;
  finding->batch = batch;
  finding->found = found;
  finding->expected = expected;
}

GEMMTUNE_INLINE void scan(const ScanArguments& what, Place place) {
  for (Index first = place.group * kChunk; first < what.count; first += place.groups * kChunk) {
    const Index end = first + kChunk < what.count ? first + kChunk : what.count;
    for (Index offset = first + place.lane; offset < end; offset += kProbeLanes) {
      if (what.bytes[offset] != kPoisonByte) report(what.finding, offset, 0, 0, 0, 0);
    }
  }
}

// Lane 0 gets the sum.
template <int Lanes>
GEMMTUNE_INLINE double sumOverLanes(double value, int lane) {
  if constexpr (Lanes > 1) {
    double* const values = reinterpret_cast<double*>(sharedMemory());
    for (int half = Lanes / 2; half > 0; half /= 2) {
      values[lane] = value;
      barrier();
      if (lane < half) value += values[lane + half];
      barrier();
    }
  }
  return value;
}

GEMMTUNE_INLINE void weigh(const WeighArguments& what, Place place) {
  const MatrixView& matrix = what.matrix;
  for (Index item = place.group; item < matrix.columns * matrix.batches; item += place.groups) {
    const Index column = item % matrix.columns;
    const Index batch = item / matrix.columns;
    const double* const weights = what.weights + batch * what.weightsPerBatch;
    double sum = 0;
    for (Index row = place.lane; row < matrix.rows; row += kProbeLanes) {
      sum += weights[row] * elementOf(matrix, row, column, batch);
    }
    sum = sumOverLanes<kProbeLanes>(sum, place.lane);
    if (place.lane == 0) what.sums[item] = sum;
  }
}

// The reference product, in fp64.
GEMMTUNE_INLINE void compare(const CompareArguments& what, Place place) {
  const MatrixView& d = what.d;
  for (Index index = place.group * kProbeLanes + place.lane; index < d.rows * d.columns * d.batches;
       index += place.groups * kProbeLanes) {
    const Index row = index % d.rows;
    const Index column = index / d.rows % d.columns;
    const Index batch = index / d.rows / d.columns;
    double sum = 0;
    for (Index k = 0; what.alpha != 0 && k < what.a.columns; ++k) {
      sum += elementOf(what.a, row, k, batch) * elementOf(what.b, k, column, batch);
    }
    double expected = what.alpha * sum;
    if (what.beta != 0) expected += what.beta * elementOf(what.c, row, column, batch);
    const double found = elementOf(d, row, column, batch);
    if (!(magnitude(found - expected) <= what.tolerance)) {
      report(what.finding, row, column, batch, found, expected);
    }
  }
}

GEMMTUNE_KERNEL(probe_fill, FillArguments, kProbeLanes, 1, fill)
GEMMTUNE_KERNEL(probe_scan, ScanArguments, kProbeLanes, 1, scan)
GEMMTUNE_KERNEL(probe_weigh, WeighArguments, kProbeLanes, 1, weigh)
GEMMTUNE_KERNEL(probe_compare, CompareArguments, kProbeLanes, 1, compare)

}  // namespace gemmtune
