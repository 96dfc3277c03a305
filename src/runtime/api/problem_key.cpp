#include "runtime/api/problem_key.h"

#include <fmt/format.h>

#include <algorithm>

#include "gemm/features.h"

namespace gemmtune {
namespace {

// Scales are ignored here, since they are compared with the epilogue.
bool servesOperand(InputOperand has, const InputOperand& needed) {
  has.conjugated = has.conjugated && isComplex(has.stored);
  has.scale = needed.scale;
  return has == needed;
}

bool servesOp(const EpilogueOp& op, int has, int needed) {
  if (needed == 0) return has == 0 || (has == 1 && op.canDoNothing);
  return has == needed ||
         (op.form == EpilogueOp::Form::Side && has == static_cast<int>(VectorSide::Either));
}

bool servesEpilogue(const ProblemType& has, const ProblemType& needed) {
  // One choice per call places all the vectors that may run along either side.
  int chosenSide = 0;
  for (const EpilogueOp& op : kEpilogueOps) {
    const int setting = needed.settingOf(op);
    if (!servesOp(op, has.settingOf(op), setting)) return false;
    if (op.form != EpilogueOp::Form::Side || has.settingOf(op) == setting) continue;
    if (chosenSide != 0 && chosenSide != setting) return false;
    chosenSide = setting;
  }
  return std::ranges::all_of(kEpilogueOperands, [&](const EpilogueOperand& operand) {
    return !needed.has(*operand.op) ||
           std::ranges::count(typesOf(operand, has), typesOf(operand, needed).at(0)) > 0;
  });
}

std::string wordsFor(const InputOperand& operand) {
  if (operand.stored == operand.multiplied) return std::string(nameOf(operand.stored));
  return fmt::format("{} as {}", nameOf(operand.stored), nameOf(operand.multiplied));
}

std::string lettersFor(const InputOperand& operand) {
  return operand.letter() == 'R' ? "N*" : std::string(1, operand.letter());
}

}  // namespace

bool serves(const ProblemType& type, const ProblemKey& problemKey) {
  const ProblemType& needed = problemKey.type;
  return servesOperand(type.a, needed.a) && servesOperand(type.b, needed.b) &&
         type.output == needed.output && type.compute == needed.compute &&
         (type.useBeta || !problemKey.readsC) &&
         (type.grouping == Grouping::PointerBatch) == problemKey.byPointers() &&
         (type.grouping == needed.grouping || (!type.isGrouped() && !needed.isGrouped())) &&
         (type.grouping != Grouping::None || !problemKey.batched) &&
         (type.batchInvariant || problemKey.invariance != Invariance::Required) &&
         servesEpilogue(type, needed);
}

ProblemType typeFor(const ProblemKey& problemKey) {
  ProblemType type = problemKey.type;
  type.batchInvariant = problemKey.invariance == Invariance::Required;
  return type;
}

std::string describe(const ProblemType& type) {
  std::vector<std::string> features;
  if (!type.useBeta) features.emplace_back("beta 0");
  if (type.grouping == Grouping::None) features.emplace_back("no batches");
  if (type.grouping == Grouping::PointerBatch) features.emplace_back("batches by pointers");
  for (std::string& phrase : featurePhrases(type)) features.push_back(std::move(phrase));
  for (std::string& phrase : epiloguePhrases(type)) features.push_back(std::move(phrase));
  if (type.batchInvariant) features.emplace_back("batch invariance");
  return fmt::format("{}{} {} x {} to {} in {}{}{}", lettersFor(type.a), lettersFor(type.b),
                     wordsFor(type.a), wordsFor(type.b), nameOf(type.output), nameOf(type.compute),
                     features.empty() ? "" : " with ", fmt::join(features, ", "));
}

}  // namespace gemmtune
