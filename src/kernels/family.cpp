#include "kernels/family.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/amd/instructions.h"
#include "kernels/common/training_passes.h"
#include "kernels/invariance.h"
#include "kernels/parameter_reader.h"
#include "kernels/sm80/mma_family.h"

namespace gemmtune {

std::optional<Rejection> firstBroken(std::initializer_list<Rule> rules) {
  for (const auto& [holds, otherwise] : rules) {
    if (!holds) return Rejection{otherwise};
  }
  return std::nullopt;
}

std::variant<Recipe, Rejection> Family::build(const Parameters& given, const ProblemType& type,
                                              const Target& target) const {
  if (const auto feature = lacks(type)) {
    const bool alongOthers = groupsOnlyColumns && feature == Feature::Groups;
    return Rejection{fmt::format("the {} family has no kernels for {}{}", name, nameOf(*feature),
                                 alongOthers ? " along M or K" : "")};
  }
  if ((type.epilogue.gradient || type.epilogue.stochasticRounding) && this != &generalFamily()) {
    if (type.grouping == Grouping::PointerBatch &&
        (type.isRoundedAtRandom(type.a) || type.isRoundedAtRandom(type.b))) {
      return Rejection{"only the general kernel rounds batches that come by pointers"};
    }
    auto built = buildAsGiven(given, productTypeOf(type), target);
    if (auto* recipe = std::get_if<Recipe>(&built)) addTrainingPasses(*recipe, type, target);
    return built;
  }
  if (!type.batchInvariant) return buildAsGiven(given, type, target);
  const auto summation = summationOf(*this, given, type, target);
  if (const auto* rejection = std::get_if<Rejection>(&summation)) return *rejection;
  auto built = buildAsGiven(withFixedOrder(given, type), type, target);
  if (auto* recipe = std::get_if<Recipe>(&built))
    recipe->summation = std::get<Summation>(summation);
  return built;
}

std::optional<Feature> Family::lacks(const ProblemType& type) const {
  for (const Feature feature : featuresOf(type)) {
    if (std::ranges::count(features, feature) == 0) return feature;
  }
  if (groupsOnlyColumns &&
      (type.grouping == Grouping::RaggedM || type.grouping == Grouping::RaggedK))
    return Feature::Groups;
  return std::nullopt;
}

bool Family::reads(std::string_view parameter) const {
  return std::ranges::find(parameters, parameter) != parameters.end();
}

const Family& familyFor(const Parameters& parameters, const ProblemType& type,
                        const Target& target) {
  const ParameterReader reader(parameters);
  if (target.backend == Backend::Cpu) {
    if (reader.word("AmxInterleave") != "None") return amxFamily();
    return reader.list("DotTile").empty() ? blockedFamily() : dotFamily();
  }
  if (!reader.list("WarpGroupTile").empty()) return hopperFamily();
  if (!reader.list("DirectTile").empty()) return directFamily();
  if (amdInstructionFor(reader, type, target)) return mfmaFamily();
  return hasMmaInstruction(type, target) && suitsMma(reader) ? mmaFamily() : tiledFamily();
}

std::optional<std::string> whyUnsupported(const ProblemType& type) {
  using enum DataType;
  if (auto clash = whyFeaturesClash(type)) return clash;
  const bool complex = isComplex(type.compute);
  const auto isOneNumber = [](DataType one) { return traitsOf(one).parts == 1 && one != I64; };
  for (const InputOperand& input : {type.a, type.b}) {
    if (input.stored != input.multiplied &&
        !(isOneNumber(input.stored) && isOneNumber(input.multiplied))) {
      return fmt::format("{} data multiplied as {}", nameOf(input.stored),
                         nameOf(input.multiplied));
    }
  }
  for (const EpilogueOperand& operand : kEpilogueOperands) {
    if (!type.has(*operand.op)) continue;
    for (const DataType other : typesOf(operand, type)) {
      if (other != type.compute && (complex || !isOneNumber(other))) {
        return fmt::format("{} in {} with {} arithmetic", operand.name, nameOf(other),
                           nameOf(type.compute));
      }
    }
  }
  for (const EpilogueOp* op : epilogueOpsOf(type)) {
    if (complex && op->needsRealNumbers)
      return fmt::format("the {} of complex numbers", op->phrase);
  }
  if (type.epilogue.amax && type.compute == F16) return "the amax output in fp16";
  return std::nullopt;
}

}  // namespace gemmtune
