// The one description of a problem, which configs, logs, calls and library files are all read into.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "gemm/data_type.h"
#include "gemm/epilogue.h"

namespace gemmtune {

// A vector has a value for each row of op(A), or each column of op(B).
enum class ScaleKind : uint8_t { None, Scalar, Vector };

// A scale for each block of an operand. A packed weight is dequantized with it, and rounded once to
// the type that is multiplied. Of any other operand, it multiplies each block's sums.
struct BlockScaling {
  uint8_t log2Rows = 0;   // along M for A, and along N for B
  uint8_t log2Depth = 0;  // along K; 0 if there are no such scales
  DataType type = DataType::F32;
  ZeroPoint zeroPoint = ZeroPoint::None;

  // A block's rows and depth must be powers of two, as kAllOfK is.
  static BlockScaling of(int64_t rows, int64_t depth, DataType type = DataType::F32,
                         ZeroPoint zeroPoint = ZeroPoint::None) {
    return {static_cast<uint8_t>(std::countr_zero<uint64_t>(rows)),
            static_cast<uint8_t>(std::countr_zero<uint64_t>(depth)), type, zeroPoint};
  }
  static constexpr int64_t kLongestSide = 1 << 20;
  static bool isSide(int64_t side) {
    return side > 0 && side <= kLongestSide && std::has_single_bit<uint64_t>(side);
  }
  bool exists() const { return log2Depth != 0; }
  int64_t rows() const { return int64_t{1} << log2Rows; }
  int64_t depth() const { return int64_t{1} << log2Depth; }

  bool operator==(const BlockScaling&) const = default;
};

// Describes A or B.
struct InputOperand {
  DataType stored = DataType::F32;
  DataType multiplied = DataType::F32;
  bool transposed = false;
  bool conjugated = false;
  ScaleKind scale = ScaleKind::None;
  BlockScaling blocks;
  bool prepacked = false;  // once, into the layout of gemm/prepacking.h

  int bits() const { return bitsOf(stored); }
  // An operand that is converted to a narrower type takes its scalar scale before the conversion.
  bool isScaledFirst() const { return scale == ScaleKind::Scalar && bits() > bitsOf(multiplied); }
  bool isNarrowedToEightBitFloat() const {
    return isEightBitFloat(multiplied) && bits() > bitsOf(multiplied);
  }
  // Returns N or T as in BLAS, or R or C for a conjugated operand.
  char letter() const { return "NTRC"[(transposed ? 1 : 0) + (conjugated ? 2 : 0)]; }

  bool operator==(const InputOperand&) const = default;
};

// Everything that a kernel is compiled for. It is made of single bytes, so that a call's can be
// built without allocating, and hashed as it lies.
struct ProblemType {
  InputOperand a, b;
  DataType output = DataType::F32;   // of C and D
  DataType compute = DataType::F32;  // of alpha, beta and the epilogue
  bool useBeta = true;
  Grouping grouping = Grouping::StridedBatch;
  Epilogue epilogue;
  bool batchInvariant = false;  // a column of D has the same bits whatever N is

  // Returns an op's flag, VectorSide or ScaleKind as a number, which is 0 if the problem lacks the
  // op.
  int settingOf(const EpilogueOp& op) const {
    if (op.form == EpilogueOp::Form::OperandScales) return static_cast<int>(a.scale);
    return reinterpret_cast<const uint8_t*>(&epilogue)[op.field];
  }
  void set(const EpilogueOp& op, int setting) {
    if (op.form == EpilogueOp::Form::OperandScales) {
      setScales(static_cast<ScaleKind>(setting));
    } else {
      reinterpret_cast<uint8_t*>(&epilogue)[op.field] = setting;
    }
  }
  // No kernel scales A in one way and B in another.
  void setScales(ScaleKind kind) { a.scale = b.scale = kind; }
  bool has(const EpilogueOp& op) const { return settingOf(op) != 0; }
  bool hasEpilogue() const { return a.scale != ScaleKind::None || epilogue != Epilogue{}; }
  bool isGrouped() const { return grouping >= Grouping::RaggedM; }
  bool isGated() const { return epilogue.gate != GateLayout::None; }
  bool hasBiasGradient() const { return epilogue.gradient && epilogue.bias != VectorSide::None; }
  bool isRoundedAtRandom(const InputOperand& input) const {
    return epilogue.stochasticRounding && input.isNarrowedToEightBitFloat();
  }
  // Returns whether stochastic rounding has anything to do.
  bool convertsToEightBitFloats() const {
    return isEightBitFloat(output) || a.isNarrowedToEightBitFloat() ||
           b.isNarrowedToEightBitFloat();
  }

  bool operator==(const ProblemType&) const = default;
};

// Returns the problem's epilogue ops, in the order in which they are applied.
std::vector<const EpilogueOp*> epilogueOpsOf(const ProblemType& type);

// Returns the types that a call may give the operand in.
DataTypeList typesOf(const EpilogueOperand& operand, const ProblemType& type);

// In a gradient, E is read and the bias is written.
EpilogueOperand::Role roleOf(const EpilogueOperand& operand, const ProblemType& type);

// Returns the side that the bias runs along. A sum of A or B over K has its own, whatever the type
// says.
VectorSide biasSideOf(const Epilogue& epilogue);

// Returns the word for a setting, such as "bias_n".
std::string wordFor(const EpilogueOp& op, int setting);

// Returns text such as "scale_ab+bias_n+gelu+batch_invariant", which is empty if the type has no
// features.
std::string featureWords(const ProblemType& type, Activation activation);

// Returns a phrase for each epilogue op of the type, such as "fp16 or fp32 bias along M".
std::vector<std::string> epiloguePhrases(const ProblemType& type);

// Returns the accumulators' type. It is never narrower than 32 bits, whatever the compute type.
DataType sumTypeOf(const ProblemType& type);

// Returns whether D is alpha times the sums plus beta C, all in one type, so that D can hold
// partial sums.
bool isPlain(const ProblemType& type);

}  // namespace gemmtune
