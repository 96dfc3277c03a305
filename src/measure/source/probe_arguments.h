// What the host and the probe kernels agree on.
#pragma once

#include "gemm/fill.h"
#include "gemm/kernel_arguments.h"

namespace gemmtune {

// Memory that a kernel must not read or write holds this in every byte. As a number it is NaN,
// except that it is -1 as an integer and the most negative value of an FNUZ type.
constexpr unsigned char kPoisonByte = 0xFF;

enum class NumberKind {
  Integer,
  Ieee,
  NanAtTop,        // no infinities, and only the largest magnitude is NaN
  NanAtMinusZero,  // no infinities
  Finite,          // of a packed weight
  Unsigned,        // likewise
  Exponent,        // no sign, mantissa or zero
};

// A data type, as data.
struct NumberFormat {
  NumberKind kind;
  int bytes;  // of a part
  int parts;  // 2 for a complex number, and 4 for packed integers
  int mantissaBits, bias;
  bool saturates;
  double largest;
};

// A batch of matrices as a probe sees it, transposed or not. A vector has one stride of 0.
struct MatrixView {
  unsigned char* data;  // null for an operand that the problem type lacks
  NumberFormat format;
  Index rows, columns, batches;
  Index rowStride, columnStride, batchStride;
};

enum class Filling {
  Content,
  Poison,
  Scales,       // random powers of two, of either sign
  BlockScales,  // up to the value: powers of two beside Fill::Integers, and otherwise any
};

struct FillArguments {
  MatrixView matrix;
  Index copies, copyBytes;
  Filling filling;
  Fill fill;
  double value;
  unsigned long long seed;
  ZeroPoint zeroPoint;  // If there is one, it follows each block's scale.
};

// The ordinary kernel that stands between timed launches has a thread for each number.
constexpr int kSpacerBlocks = 32;
struct SpacerArguments {
  float* numbers;
};

// The first fault that a probe reports. It starts as zeros.
struct Finding {
  int count;
  bool inE;
  bool pastEnds;             // It is in no group, and was written.
  Index row, column, batch;  // a scan gives the byte's offset as the row
  int part;
  double found, least, most;
  // These bound amax, whether or not there is a fault. They hold the bits of doubles.
  long long leastAmax, mostAmax;
};

struct ScanArguments {
  const unsigned char* bytes;
  Index count;
  Finding* finding;
};

// sums[batch][column] = the sum over rows of weights[batch][row] matrix[batch][row][column].
struct WeighArguments {
  MatrixView matrix;
  const double* weights;
  Index weightsPerBatch;  // 0 if all batches share them
  double* sums;
};

// The reference multiplies real matrices. So each part of an element is a step of their depth, and
// a complex column of B or D is two columns.
struct IndexRange {
  Index first, count;
};

// How a block of the reference's threads covers a tile.
struct ReferenceTiling {
  int threadsPerSide;
  int rows, columns;
  int depthPerItem;
};

constexpr ReferenceTiling kCpuTiling{1, 8, 6, 1 << 30};
constexpr ReferenceTiling kGpuTiling{16, 128, 128, 512};
constexpr int kDepthStep = 4;  // panels are padded to it
constexpr int kStepsDecodedTogether = 64;

// The scales of an operand's blocks. Those of a packed weight are one column, in their fixed order.
struct BlockScaleView {
  MatrixView matrix;  // with no data if the operand has none
  int log2Rows, log2Depth;
  ZeroPoint zeroPoint;
  Index paddedRows;  // of a packed weight, and otherwise 0
};

// A matrix that is rounded stochastically takes every third number of the seed's sequence.
struct RandomRounding {
  bool applies;
  int turn;  // 0 for A, 1 for B and 2 for D
  unsigned long long seed;
};

// The sums over the elements that make one value of the bias's gradient.
struct LineSums {
  double least, most, squares;
};

// A block of A or of B's transpose, to panel[batch][tile][depth][row] with zeros as padding.
struct DecodeArguments {
  MatrixView matrix;
  bool isB;
  bool conjugate;
  bool converted;  // scaled, and rounded to `multiplied`
  double scale;
  NumberFormat multiplied;
  RandomRounding rounding;
  BlockScaleView scales;
  Index upperHalf;  // If not 0, odd rows come from here on, so that each follows its gate.
  IndexRange rows, depth, batches;
  double* panel;
};

// Adds the product of two panels to sums[batch][column][row].
struct MultiplyArguments {
  const double* a;
  const double* b;
  Index rows, columns, depth, batches;
  double* sums;
};

}  // namespace gemmtune
