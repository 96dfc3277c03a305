#include "gemm/problem_type.h"

#include <fmt/format.h>

#include <cctype>

#include "gemm/activation.h"
#include "gemm/features.h"

namespace gemmtune {

std::vector<const EpilogueOp*> epilogueOpsOf(const ProblemType& type) {
  std::vector<const EpilogueOp*> ops;
  for (const EpilogueOp& op : kEpilogueOps) {
    if (type.has(op)) ops.push_back(&op);
  }
  return ops;
}

DataTypeList typesOf(const EpilogueOperand& operand, const ProblemType& type) {
  using enum EpilogueOperand::Element;
  if (operand.element == Bias) return type.epilogue.biasTypes;
  if (operand.element == E) return {type.epilogue.typeE};
  return {operand.element == Output ? type.output : type.compute};
}

EpilogueOperand::Role roleOf(const EpilogueOperand& operand, const ProblemType& type) {
  if (type.epilogue.gradient && operand.buffer == Buffer::E) return EpilogueOperand::Role::Argument;
  if (type.epilogue.gradient && operand.buffer == Buffer::Bias)
    return EpilogueOperand::Role::Result;
  return operand.role;
}

VectorSide biasSideOf(const Epilogue& epilogue) {
  if (epilogue.bias == VectorSide::None || epilogue.biasSource == BiasSource::D)
    return epilogue.bias;
  return epilogue.biasSource == BiasSource::A ? VectorSide::M : VectorSide::N;
}

std::string wordFor(const EpilogueOp& op, int setting) {
  if (setting == 1 && op.usualChoice.empty()) return std::string(op.word);
  std::string choice(op.form == EpilogueOp::Form::Side ? "N" : op.choices.at(setting - 1));
  choice[0] = static_cast<char>(std::tolower(choice[0]));
  return fmt::format("{}_{}", op.word, choice);
}

std::string featureWords(const ProblemType& type, Activation activation) {
  std::vector<std::string> words;
  for (const EpilogueOp* op : epilogueOpsOf(type)) {
    if (op != kActivationOp) {
      words.push_back(wordFor(*op, type.settingOf(*op)));
    } else if (activation != Activation::None) {
      words.emplace_back(kActivationNames.at(static_cast<size_t>(activation)));
    }
  }
  if (type.isGrouped()) {
    words.emplace_back(std::array{"ragged_m", "ragged_n", "ragged_k", "masked"}.at(
        static_cast<size_t>(type.grouping) - static_cast<size_t>(Grouping::RaggedM)));
  }
  for (const auto& [side, blocks] : {std::pair{'a', type.a.blocks}, {'b', type.b.blocks}}) {
    if (!blocks.exists() || isMicroscaled(type)) continue;
    words.push_back(fmt::format("blocks_{}_{}x{}", side, blocks.rows(),
                                blocks.depth() == kAllOfK ? "k" : std::to_string(blocks.depth())));
    if (blocks.zeroPoint == ZeroPoint::Integer) words.emplace_back("zero_point");
    if (blocks.zeroPoint == ZeroPoint::Offset) words.emplace_back("zero_offset");
  }
  if (isMicroscaled(type)) words.emplace_back("mx");
  if (type.a.prepacked) words.emplace_back("prepacked");
  if (type.batchInvariant) words.emplace_back("batch_invariant");
  return fmt::format("{}", fmt::join(words, "+"));
}

std::vector<std::string> epiloguePhrases(const ProblemType& type) {
  using Form = EpilogueOp::Form;
  std::vector<std::string> phrases;
  for (const EpilogueOp* op : epilogueOpsOf(type)) {
    const int setting = type.settingOf(*op);
    std::string& phrase = phrases.emplace_back();
    if (op->form == Form::OperandScales) phrase = setting == 1 ? "scalar " : "vector ";
    for (const EpilogueOperand& operand : kEpilogueOperands) {
      if (operand.op != op || operand.element == EpilogueOperand::Element::Compute) continue;
      std::vector<std::string_view> names;
      for (const DataType one : typesOf(operand, type)) names.push_back(nameOf(one));
      phrase += fmt::format("{} ", fmt::join(names, " or "));
    }
    phrase += op->phrase;
    if (op->form == Form::Choice) phrase += fmt::format(" ({})", op->choices.at(setting - 1));
    if (op->form == Form::Side) {
      const int side =
          op == epilogueOp("bias") ? static_cast<int>(biasSideOf(type.epilogue)) : setting;
      phrase += std::array{" along M", " along N", " along M or N"}.at(side - 1);
    }
  }
  return phrases;
}

DataType sumTypeOf(const ProblemType& type) {
  if (isInteger(type.a.multiplied)) return DataType::I32;
  return bytesOf(type.a.multiplied) > 4 ? type.a.multiplied : DataType::F32;
}

bool isPlain(const ProblemType& type) {
  return type.output == sumTypeOf(type) && type.compute == type.output && !type.hasEpilogue();
}

}  // namespace gemmtune
