#include "kernels/common/kernel_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <map>

#include "gemm/recipe.h"

namespace gemmtune {
namespace {

// Returns the type's name in kernels/common/numbers.cuh.
std::string_view typeName(DataType type) { return traitsOf(type).inKernels; }

std::string operandText(char name, const OperandType& operand, const InputOperand& input) {
  return fmt::format(R"(  struct {} {{
    using Stored = {};
    using Multiplied = {};
    static constexpr bool kIsKMajor = {};
    static constexpr bool kConjugate = {};
    static constexpr bool kScaledFirst = {};
  }};
)",
                     name, typeName(operand.stored), typeName(operand.multiplied), operand.isKMajor,
                     operand.conjugate && isComplex(operand.stored), input.isScaledFirst());
}

std::string problemText(const ProblemType& type) {
  const Epilogue& epilogue = type.epilogue;
  std::vector<std::string_view> biasTypes;
  std::ranges::transform(epilogue.biasTypes, std::back_inserter(biasTypes), typeName);
  return fmt::format(R"(struct Problem {{
{}{}  using Accum = {};
  using Compute = {};
  using Scalar = {};
  using Output = {};
  using OutputE = {};
  using BiasTypes = TypeList<{}>;
  static constexpr bool kPointerBatch = {};
  static constexpr bool kPlain = {};
  static constexpr bool kHasFeatures = {};
  static constexpr int kScaleAB = {};
  static constexpr bool kScaleCD = {};
  static constexpr int kAlphaVector = {};
  static constexpr int kBias = {};
  static constexpr bool kActivation = {};
  static constexpr bool kOutputE = {};
  static constexpr bool kAmax = {};
}};
)",
                     operandText('A', operandA(type), type.a),
                     operandText('B', operandB(type), type.b), typeName(sumTypeOf(type)),
                     typeName(type.compute == DataType::F16 ? DataType::F32 : type.compute),
                     typeName(type.compute), typeName(type.output), typeName(epilogue.typeE),
                     fmt::join(biasTypes, ", "), type.grouping == Grouping::PointerBatch,
                     isPlain(type), type.hasEpilogue(), static_cast<int>(type.a.scale),
                     epilogue.scaleCD, static_cast<int>(epilogue.alphaVector),
                     static_cast<int>(epilogue.bias), epilogue.activation, epilogue.outputE,
                     epilogue.amax);
}

// Returns the arguments of Blocks, in kernels/common/block_scales.cuh.
std::string blocksText(const InputOperand& input) {
  const BlockScaling& blocks = input.blocks;
  return fmt::format(
      "{}, {}, {}, ZeroPoint::{}{}", typeName(blocks.type), blocks.rows(),
      blocks.depth() == kAllOfK ? "kAllOfK" : std::to_string(blocks.depth()),
      std::array{"None", "Integer", "Offset"}.at(static_cast<size_t>(blocks.zeroPoint)),
      blocks.type == DataType::E8 && !isPacked(input.stored) ? ", 1" : "");
}

OperandType operandOf(const InputOperand& input, bool isKMajor) {
  // The families that support tf32x3 split the operands themselves, and the others multiply plain
  // fp32.
  const DataType multiplied =
      input.multiplied == DataType::TF32x3 ? DataType::F32 : input.multiplied;
  const bool sameBits = multiplied == DataType::TF32 && input.stored == DataType::F32;
  return {sameBits ? multiplied : input.stored, multiplied, isKMajor, input.conjugated};
}

}  // namespace

OperandType operandA(const ProblemType& type) { return operandOf(type.a, type.a.transposed); }

OperandType operandB(const ProblemType& type) { return operandOf(type.b, !type.b.transposed); }

bool hasOnlyUsualOps(const ProblemType& type) {
  const auto isUsual = [&](const EpilogueOp* op) {
    return (op == epilogueOp("scale_ab") && type.a.scale == ScaleKind::Scalar) ||
           (op == epilogueOp("bias") && type.epilogue.bias != VectorSide::N) ||
           op == kActivationOp || op == epilogueOp("scale_cd");
  };
  return !type.hasEpilogue() ||
         (sumTypeOf(type) == DataType::F32 && std::ranges::all_of(epilogueOpsOf(type), isUsual));
}

KernelText::KernelText(std::string_view header, const ProblemType& type)
    : text_(fmt::format(R"(#include "kernels/{}"

namespace gemmtune {{

{}
struct Config {{
)",
                        header, problemText(type))) {
  // Stored recipes are known by their text, so Problem gains no constant for a new op.
  for (const EpilogueOp* op : epilogueOpsOf(type)) {
    if (op->isInFormat1) continue;
    std::string name = fmt::format("GEMMTUNE_{}", op->word);
    std::ranges::transform(name, name.begin(),
                           [](unsigned char letter) { return std::toupper(letter); });
    macro(name, std::to_string(type.settingOf(*op)));
  }
  if (type.isGrouped()) {
    macro("GEMMTUNE_GROUPING",
          std::array{"RaggedM", "RaggedN", "RaggedK", "Masked"}.at(
              static_cast<size_t>(type.grouping) - static_cast<size_t>(Grouping::RaggedM)));
  }
  if (type.a.prepacked) macro("GEMMTUNE_PREPACKED", "1");
  if (type.a.blocks.exists()) macro("GEMMTUNE_BLOCKS_OF_A", blocksText(type.a));
  if (type.b.blocks.exists()) macro("GEMMTUNE_BLOCKS_OF_B", blocksText(type.b));
  if (type.batchInvariant) {
    text_.insert(0, fmt::format("{}#include \"kernels/common/invariant.cuh\"\n", kNoContraction));
  }
}

KernelText& KernelText::macro(std::string_view name, std::string_view value) {
  text_.insert(0, fmt::format("#define {} {}\n", name, value));
  return *this;
}

KernelText& KernelText::constants(std::initializer_list<Constant> constants,
                                  std::string_view within) {
  const auto out = std::back_inserter(text_);
  if (!within.empty()) fmt::format_to(out, "  struct {} {{\n", within);
  for (const Constant& constant : constants) {
    text_ += within.empty() ? "  static constexpr " : "    static constexpr ";
    // The text is appended piece by piece, since a large space comes here millions of times.
    text_.append(constant.isBool ? "bool " : "int ").append(constant.name).append(" = ");
    text_ += !constant.isBool      ? std::to_string(constant.value)
             : constant.value != 0 ? "true"
                                   : "false";
    text_ += ";\n";
  }
  if (!within.empty()) text_ += "  };\n";
  return *this;
}

std::string KernelText::instantiate(std::string_view kernelTemplate, int threads,
                                    int minBlocksPerSm, std::string_view entryMacro) const {
  return text_ + fmt::format(R"(}};

using Kernel = {}<Problem, Config>;
{}({}, KernelArguments, {}, {}, Kernel::run)

}}  // namespace gemmtune
)",
                             kernelTemplate, entryMacro, kKernelEntry, threads, minBlocksPerSm);
}

}  // namespace gemmtune
