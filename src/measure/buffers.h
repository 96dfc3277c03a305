// The memory that a case's call points to: what each buffer looks like, and what it holds.
#pragma once

#include <array>

#include "gemm/case.h"
#include "measure/source/probe_arguments.h"

namespace gemmtune {

inline constexpr auto kBuffers = [] {
  std::array<Buffer, static_cast<size_t>(Buffer::E) + kEpilogueOperands.size()> buffers{};
  for (size_t index = 0; index < buffers.size(); ++index)
    buffers[index] = static_cast<Buffer>(index);
  return buffers;
}();

inline bool isBlockScales(Buffer buffer) {
  return buffer == Buffer::BlockScalesA || buffer == Buffer::BlockScalesB;
}

inline bool isMatrix(Buffer buffer) {
  if (isBlockScales(buffer)) return false;
  return buffer < Buffer::E ||
         kEpilogueOperands.at(positionInEpilogue(buffer)).extent == EpilogueOperand::Extent::Matrix;
}

struct BufferPlan {
  bool present = false;
  MatrixLayout layout;  // a vector's has strides of 0 along the sides that it does not run along
  NumberFormat format{};
  int64_t offset = 0;  // in elements, from an aligned address
  Filling filling = Filling::Poison;
  Content content;
  ZeroPoint zeroPoint = ZeroPoint::None;
};

BufferPlan planOf(Buffer buffer, const Case& subject);

// Returns the value of the scale of A, B, C or D, if the type has it as one scalar for all groups,
// and otherwise 1. They are powers of two, so that they round nothing.
double scalarScaleOf(Buffer scale, const ProblemType& type);

// It is not 0, so that a kernel cannot do without it.
inline uint64_t roundingSeedOf(const Inputs& inputs) { return ~inputs.seed; }

// Returns the largest magnitude of an operand's random block scales, or 1 if it has none.
double largestBlockScaleOf(const InputOperand& input);

DataType typeOf(Operand operand, const ProblemType& type);
DataType typeOf(const EpilogueOperand& operand, const Case& subject);

// Returns the type that the epilogue is computed in.
inline DataType arithmeticOf(const ProblemType& type) {
  return type.compute == DataType::F16 ? DataType::F32 : type.compute;
}

// TF32 does not count as converted, since its operands are generated without the bits that it would
// drop.
inline bool isConverted(DataType stored, DataType multiplied) {
  return stored != multiplied && stored != storageOf(multiplied);
}

inline bool readsAB(const Inputs& inputs) {
  return inputs.alpha != 0 || inputs.alphaImaginary != 0;
}

inline bool readsC(const Inputs& inputs) { return inputs.beta != 0 || inputs.betaImaginary != 0; }

}  // namespace gemmtune
