// What a kernel can do to its result beyond alpha and beta, and the one table of those ops.
#pragma once

#include <gemmtune/gemmtune.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "gemm/data_type.h"
#include "gemm/kernel_arguments.h"

namespace gemmtune {

// The side of D that a vector operand runs along. Either is chosen per call.
enum class VectorSide : uint8_t { None, M, N, Either };

// Which rows of the product are the gate, and which the up projection. D has half as many.
enum class GateLayout : uint8_t {
  None,
  Halves,       // i and M / 2 + i
  Interleaved,  // 2 i and 2 i + 1
};

// What the bias's gradient is the sum of: D over its other side, or A or B over K.
enum class BiasSource : uint8_t { D, A, B };

// Each op has a field of one byte, its setting, which is 0 where a problem lacks the op.
struct Epilogue {
  bool scaleCD = false;
  VectorSide alphaVector = VectorSide::None;
  VectorSide bias = VectorSide::None;
  DataTypeList biasTypes;
  bool activation = false;
  bool outputE = false;
  DataType typeE = DataType::F32;
  bool amax = false;
  GateLayout gate = GateLayout::None;
  bool gradient = false;  // E is read, and the bias is written.
  BiasSource biasSource = BiasSource::D;
  bool stochasticRounding = false;  // of whatever of A, B and D is converted to an 8-bit float

  bool operator==(const Epilogue&) const = default;
};

struct EpilogueOp {
  // The form says what an op's setting means. For OperandScales it is the ScaleKind that A and B
  // hold themselves.
  enum class Form { Flag, Side, Choice, OperandScales };

  std::string_view word;    // in tables of calls
  std::string_view key;     // in configs and logic
  std::string_view stored;  // in our own files
  std::string_view phrase;  // in messages
  size_t field = 0;         // of its setting, in Epilogue
  Form form = Form::Flag;
  std::array<std::string_view, 2> choices{};  // the values of its key for settings 1 and 2
  std::string_view usualChoice{};             // and for 0, if that is a choice too
  bool canDoNothing = false;  // With setting 1, its kernels also serve calls that leave it out.
  bool needsRealNumbers = false;
  // Format 1 gives these a fixed place in names, stored text and kernels' source. Any other op
  // appears only in those of problems that have it.
  bool isInFormat1 = false;
};

// These are in the order in which kernels/common/epilogue.cuh applies them.
// clang-format off
inline constexpr auto kEpilogueOps = std::to_array<EpilogueOp>({
    {.word = "scale_ab", .key = "UseScaleAB", .stored = "scaleAB", .phrase = "scales of A and B",
     .form = EpilogueOp::Form::OperandScales, .choices = {"Scalar", "Vector"}, .canDoNothing = true,
     .isInFormat1 = true},
    {.word = "alpha_vector", .key = "UseScaleAlphaVec", .stored = "alphaVector", .phrase = "alpha",
     .field = offsetof(Epilogue, alphaVector), .form = EpilogueOp::Form::Side, .isInFormat1 = true},
    {.word = "bias", .key = "UseBias", .stored = "bias", .phrase = "bias",
     .field = offsetof(Epilogue, bias), .form = EpilogueOp::Form::Side, .isInFormat1 = true},
    {.word = "gate", .key = "Gated", .stored = "gate", .phrase = "gate",
     .field = offsetof(Epilogue, gate), .form = EpilogueOp::Form::Choice,
     .choices = {"Halves", "Interleaved"}, .needsRealNumbers = true},
    {.word = "e", .key = "UseE", .stored = "outputE", .phrase = "E",
     .field = offsetof(Epilogue, outputE), .isInFormat1 = true},
    {.word = "activation", .key = "Activation", .stored = "activation", .phrase = "activation",
     .field = offsetof(Epilogue, activation), .canDoNothing = true, .needsRealNumbers = true,
     .isInFormat1 = true},
    {.word = "gradient", .key = "Gradient", .stored = "gradient", .phrase = "gradient",
     .field = offsetof(Epilogue, gradient), .needsRealNumbers = true},
    {.word = "amax", .key = "OutputAmaxD", .stored = "amax", .phrase = "amax",
     .field = offsetof(Epilogue, amax), .needsRealNumbers = true, .isInFormat1 = true},
    {.word = "scale_cd", .key = "UseScaleCD", .stored = "scaleCD", .phrase = "scales of C and D",
     .field = offsetof(Epilogue, scaleCD), .canDoNothing = true, .isInFormat1 = true},
    {.word = "bias_source", .key = "BiasSrc", .stored = "biasSource", .phrase = "bias source",
     .field = offsetof(Epilogue, biasSource), .form = EpilogueOp::Form::Choice,
     .choices = {"A", "B"}, .usualChoice = "D"},
    {.word = "stochastic_rounding", .key = "StochasticRounding", .stored = "stochasticRounding",
     .phrase = "stochastic rounding", .field = offsetof(Epilogue, stochasticRounding)},
});
// clang-format on

consteval const EpilogueOp* epilogueOp(std::string_view word) {
  return &kEpilogueOps.at(std::ranges::find(kEpilogueOps, word, &EpilogueOp::word) -
                          kEpilogueOps.begin());
}

// Unlike the other ops, it is configured by several keys, and a call chooses its function.
inline constexpr const EpilogueOp* kActivationOp = epilogueOp("activation");

// Memory that an op reads or writes.
struct EpilogueOperand {
  enum class Role { Factor, Addend, Argument, Result };
  enum class Extent {
    One,
    Rows,     // a value for each, if A's scale is a vector, and otherwise one
    Columns,  // likewise for B
    Side,     // a vector along the side that its op's setting names
    Matrix,   // like D, with D's strides unless it is E
  };
  enum class Element { Compute, Output, Bias, E };

  Buffer buffer;
  const EpilogueOp* op;
  std::string_view name;  // in messages
  Role role;              // in a forward epilogue; see roleOf()
  Extent extent;
  Element element;
  size_t inCall;       // the offset of its pointer in gemmtune_call
  size_t inArguments;  // and in KernelArguments
};

// These are in the order of Buffer.
// clang-format off
inline constexpr auto kEpilogueOperands = [] {
  using enum EpilogueOperand::Role;
  using enum EpilogueOperand::Extent;
  using Of = EpilogueOperand::Element;
  return std::to_array<EpilogueOperand>({
      {Buffer::E, epilogueOp("e"), "E", Result, Matrix, Of::E,
       offsetof(gemmtune_call, e.data), offsetof(KernelArguments, epilogue.e)},
      {Buffer::ScaleA, epilogueOp("scale_ab"), "A's scale", Factor, Rows, Of::Compute,
       offsetof(gemmtune_call, scale_a), offsetof(KernelArguments, epilogue.scaleA)},
      {Buffer::ScaleB, epilogueOp("scale_ab"), "B's scale", Factor, Columns, Of::Compute,
       offsetof(gemmtune_call, scale_b), offsetof(KernelArguments, epilogue.scaleB)},
      {Buffer::AlphaVector, epilogueOp("alpha_vector"), "alpha", Factor, Side, Of::Compute,
       offsetof(gemmtune_call, alpha_vector), offsetof(KernelArguments, epilogue.alphaVector)},
      {Buffer::Bias, epilogueOp("bias"), "the bias", Addend, Side, Of::Bias,
       offsetof(gemmtune_call, bias), offsetof(KernelArguments, epilogue.bias)},
      {Buffer::ScaleC, epilogueOp("scale_cd"), "C's scale", Factor, One, Of::Compute,
       offsetof(gemmtune_call, scale_c), offsetof(KernelArguments, epilogue.scaleC)},
      {Buffer::ScaleD, epilogueOp("scale_cd"), "D's scale", Factor, One, Of::Compute,
       offsetof(gemmtune_call, scale_d), offsetof(KernelArguments, epilogue.scaleD)},
      {Buffer::Amax, epilogueOp("amax"), "amax", Result, One, Of::Compute,
       offsetof(gemmtune_call, amax), offsetof(KernelArguments, epilogue.amax)},
  });
}();
// clang-format on

// The buffer must be one of an epilogue's.
constexpr size_t positionInEpilogue(Buffer buffer) {
  return static_cast<size_t>(buffer) - static_cast<size_t>(Buffer::E);
}

static_assert(std::ranges::all_of(kEpilogueOperands, [](const EpilogueOperand& row) {
  return &row == &kEpilogueOperands.at(positionInEpilogue(row.buffer));
}));

}  // namespace gemmtune
