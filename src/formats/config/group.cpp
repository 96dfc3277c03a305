// Reads a group: a search space and the sizes that it is measured on.
#include <fmt/format.h>

#include <algorithm>

#include "formats/config/parts.h"
#include "formats/config/tensile_type.h"
#include "gemm/activation.h"

namespace gemmtune {
namespace {

using yaml::Entry;
using yaml::Node;

// Reads an item of ActivationArgs, such as [{Enum: relu}].
std::string readActivation(const Node& item) {
  const Node* name = (item.items.empty() ? item : item.items.front()).find("Enum");
  if (name == nullptr) item.mustBe("an item of ActivationArgs", "a list such as [Enum: relu]");
  std::string lower = yaml::lowerCase(name->text);
  if (std::ranges::count(kActivationNames, lower) == 0) {
    name->mustBe("an activation", fmt::format("one of {}", fmt::join(kActivationNames, ", ")));
  }
  return lower;
}

// The keys of a feature that the problem lacks are left untaken, and so reported.
EpilogueCases readEpilogueCases(Section& final, const Epilogue& epilogue, Dialect dialect) {
  const auto itemsOf = [&](bool wanted, std::string_view key) {
    const Node* list = wanted ? final.take(key) : nullptr;
    return list != nullptr ? list->asList(key) : std::span<const Node>();
  };
  EpilogueCases cases;
  for (const Node& item : itemsOf(epilogue.bias != VectorSide::None, "BiasTypeArgs")) {
    cases.biasTypes.push_back(readTensileType(item, "a bias type", dialect).a);
  }
  if (cases.biasTypes.empty())
    cases.biasTypes.assign(epilogue.biasTypes.begin(), epilogue.biasTypes.end());

  for (const Node& item : itemsOf(epilogue.activation, "ActivationArgs")) {
    cases.activations.push_back(readActivation(item));
  }
  if (cases.activations.empty() && epilogue.activation) cases.activations = {"none"};

  const VectorSide side = std::max(epilogue.bias, epilogue.alphaVector);
  for (const Node& item : itemsOf(side == VectorSide::Either, "FactorDimArgs")) {
    const bool alongN = item.asInteger("an item of FactorDimArgs", 0, 1) == 1;
    cases.vectorSides.push_back(alongN ? VectorSide::N : VectorSide::M);
  }
  if (cases.vectorSides.empty() && side != VectorSide::None) {
    cases.vectorSides = {side == VectorSide::N ? VectorSide::N : VectorSide::M};
  }
  return cases;
}

// Returns the entries of all the maps in BenchmarkFinalParameters, which may be null.
Section::Entries finalEntries(const Node* list, Findings& findings) {
  Section::Entries entries;
  if (list == nullptr) return entries;
  bool sizesFound = false;
  for (const Node& item : list->asList("BenchmarkFinalParameters")) {
    for (const Entry& entry : item.asMap("an item of BenchmarkFinalParameters")) {
      if (sizesFound && entry.name() == "ProblemSizes") {
        refuseSwallowed(entry.name(), entry.value);
        if (!entry.value.items.empty()) {
          entry.key.at.fail("a group has one ProblemSizes; join these sizes to the first");
        }
        findings.notice(entry.key.at, "ignored: only a group's first ProblemSizes counts");
      } else {
        entries.push_back(&entry);
      }
    }
    sizesFound = sizesFound || item.find("ProblemSizes") != nullptr;
  }
  return entries;
}

void dropWhatCannotRun(Section& keys, Findings& findings) {
  const auto holdsSomething = [](const Node* value) {
    return value != nullptr && (value->isScalar() || value->isMap() || !value->items.empty());
  };
  for (const char* retired : {"InitialSolutionParameters", "BenchmarkForkParameters",
                              "JoinParameters", "BenchmarkJoinParameters"}) {
    if (const Node* value = keys.take(retired); holdsSomething(value)) {
      refuseSwallowed(retired, *value);
      findings.notice(value->at, fmt::format("{} is retired, and is dropped", retired));
    }
  }
  if (const Node* value = keys.take("CustomKernels"); holdsSomething(value)) {
    findings.notice(value->at, "CustomKernels are Tensile's own assembly, and are left out");
  }
}

// A dash too many ends the problem's type early, and leaves the rest of it in a group.
void refuseStrayTypeKeys(const Node& group, const Node& type, Section& keys) {
  for (const Entry& entry : group.entries) {
    if (!originOf(Scope::Type, entry.name()) || entry.value.isNull()) continue;
    if (const Node* stated = type.find(entry.name()); stated == nullptr || *stated != entry.value) {
      entry.key.at.failWith(describeUnknown(Scope::Group, entry.key), kIndentationAdvice);
    }
    keys.ignore(entry.name());
  }
}

// Early configs measured each step on sizes of its own, and Tensile's still hold such steps.
void refuseEarlySizes(const Node& group, Findings& findings) {
  for (const Entry& entry : group.entries) {
    for (const Node& item : entry.value.items) {
      if (const Node* sizes = item.find("ProblemSizes"); sizes == nullptr || sizes->isNull())
        continue;
      if (entry.name() == "ForkParameters" || entry.name() == "BenchmarkCommonParameters") {
        item.at.fail("ProblemSizes belongs in BenchmarkFinalParameters, not in {}", entry.name());
      }
      findings.notice(item.at,
                      "these sizes are dropped with their step; without BenchmarkFinalParameters "
                      "the group has the default sizes");
    }
  }
}

}  // namespace

Group readGroup(const Node& node, const Node* sizes, const ProblemHead& head, Reading& reading) {
  if (node.isList()) {
    node.at.failWith("a group is a map, and this is a list; check its indentation",
                     kIndentationAdvice);
  }
  Group group{.where = node.at.where(), .unsupported = head.unsupported};
  Section keys(Scope::Group, pointersTo(node.asMap("a group")), reading.findings);
  refuseStrayTypeKeys(node, *head.node, keys);
  dropWhatCannotRun(keys, reading.findings);
  const Node* common = keys.take("BenchmarkCommonParameters");
  readSearchSpace(common, keys.take("ForkParameters"), group, reading);
  group.proposalLevel = takeLevel(keys, "ProposeSolutions");

  const Node* finalList = keys.take("BenchmarkFinalParameters");
  Section final(Scope::Final, finalEntries(finalList, reading.findings), reading.findings);
  if (finalList != nullptr) {
    sizes = final.take("ProblemSizes");
    if (sizes == nullptr) finalList->mustBe("BenchmarkFinalParameters", "a list with ProblemSizes");
  }
  group.epilogueCases = readEpilogueCases(final, head.problem.type.epilogue, reading.dialect);
  final.finish();
  keys.finish();

  if (!head.isGemm && !head.contraction) return group;
  if (sizes != nullptr && head.contraction) {
    readContractionSizes(*sizes, head, group, reading);
    if (!group.unsupported.empty()) return group;
  } else if (sizes != nullptr) {
    readSizes(*sizes, head.problem, group, reading);
  } else {
    refuseEarlySizes(node, reading.findings);
    group.sizes = defaultSizes(node.at, head.problem, reading);
  }
  if (group.sizes.empty()) reading.findings.notice(node.at, "this group has no sizes");
  return group;
}

}  // namespace gemmtune
