#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "formats/logic/logic.h"
#include "formats/logic/tensile_keys.h"
#include "formats/logic/tensile_solution.h"
#include "gemm/encoding.h"

namespace gemmtune {
namespace {

using yaml::blockEntry;
using yaml::blockList;
using yaml::flowList;
using yaml::FlowMap;
using yaml::flowText;

constexpr double kSixDigits = 5e-6;

// This writes no exponent, which YAML 1.1 takes only in some spellings.
std::string realText(double number, double relativeError) {
  std::string text;
  for (int decimals = 3; decimals <= 30; ++decimals) {
    text = fmt::format("{:.{}f}", number, decimals);
    if (std::abs(std::stod(text) - number) <= relativeError * number) break;
  }
  return text;
}

FlowMap typeKeysOf(const Problem& problem, Dialect dialect) {
  FlowMap keys = problemTypeKeys(problem, dialect);
  keys.addMissing(derivedTypeKeys(problem.type));
  return keys;
}

std::string timingsText(const std::vector<Timing>& timings) {
  std::vector<std::string> items;
  items.reserve(timings.size());
  for (const auto& [m, n, batch, k, microseconds] : timings) {
    items.push_back(
        fmt::format("[{}, {}, {}, {}, {}]", m, n, batch, k, realText(microseconds, kSixDigits)));
  }
  return flowList(items);
}

// `type` is the ProblemType's text, or empty where solutions do not repeat it. With keys for
// Tensile, our own parameters stand apart.
FlowMap solutionKeys(const LogicSolution& named, size_t index, const std::string& type,
                     Dialect dialect, const FlowMap& forTensile = {}) {
  FlowMap keys;
  keys.put("SolutionIndex", index);
  keys.put("SolutionNameMin", named.name);
  if (!named.family.empty()) keys.put("GemmtuneFamily", named.family);
  if (!forTensile.empty()) {
    keys.putText("GemmtuneParameters", parameterKeys(named.parameters).text());
    for (const auto& [key, text] : forTensile.entries()) {
      const std::string* edited = named.kept.find(key);
      keys.putText(key, edited != nullptr ? *edited : text);
    }
  } else if (!named.family.empty()) {
    keys.put("KernelLanguage", "Source");
    if (dialect != Dialect::Classic) keys.put("CustomKernelName", "");
    keys.addMissing(parameterKeys(named.parameters));
  }
  if (!named.fingerprint.empty()) keys.put("GemmtuneFingerprint", named.fingerprint);
  if (!named.method.empty()) keys.put("GemmtuneMethod", named.method);
  if (!named.timings.empty()) keys.putText("GemmtuneTimings", timingsText(named.timings));
  keys.addMissing(named.kept);
  if (!type.empty() && keys.find("ProblemType") == nullptr) keys.putText("ProblemType", type);
  return keys;
}

FlowMap versionKeys(Dialect dialect, const ProblemType& type) {
  FlowMap keys;
  keys.putText("MinimumRequiredVersion", tensileVersionOf(dialect));
  keys.put("GemmtuneFormat", needsSecondFormat(type) ? 2 : 1);
  keys.put("GemmtuneDialect", nameOf(dialect));
  return keys;
}

// What Tensile's rows have no room for, in lists with an item per row.
void putRowDetails(FlowMap& header, const Logic& logic) {
  std::vector<std::string> spreads;
  std::vector<IntList> strides;
  for (const LogicRow& row : logic.rows) {
    const bool known = row.spread && std::isfinite(*row.spread);
    spreads.push_back(known ? fmt::format("{:.4f}", *row.spread) : "null");
    IntList& all = strides.emplace_back();
    if (keyTellsStrides(row.shape, logic.problem.type)) continue;
    for (const auto& operand : kKeyOrder) {
      const auto [element, ld, batch] = row.shape.*operand.second;
      all.insert(all.end(), {element, ld, batch});
    }
  }
  if (std::ranges::count(spreads, "null") < std::ssize(spreads)) {
    header.putText("GemmtuneSpreads", flowList(spreads));
  }
  if (!std::ranges::all_of(strides, &IntList::empty)) header.put("GemmtuneStrides", strides);
}

FlowMap headerOf(const Logic& logic) {
  if (logic.fromTensile) return logic.kept.header;
  FlowMap header = versionKeys(logic.dialect, logic.problem.type);
  // The first release would take the parameters that are for Tensile for ours.
  if (isForAmd(logic)) header.put("GemmtuneFormat", 2);
  header.put("GemmtuneArchitecture", logic.architecture);
  if (logic.units > 0) header.put("GemmtuneUnits", logic.units);
  header.addMissing(logic.kept.header);
  putRowDetails(header, logic);
  return header;
}

std::string speedText(const LogicRow& row) {
  if (std::isnan(row.gflops)) return ".nan";
  if (std::isinf(row.gflops)) return row.gflops > 0 ? ".inf" : "-.inf";
  return realText(row.gflops, row.key.empty() ? kSixDigits : 0);
}

std::string rowsText(const Logic& logic) {
  std::vector<std::string> rows;
  for (const LogicRow& row : logic.rows) {
    const bool wasRead = !row.key.empty();
    if (row.solution >= logic.solutions.size() || (!wasRead && !std::isfinite(row.gflops))) {
      throw Error("the logic for {} lacks a solution or a speed", describe(row.shape));
    }
    rows.push_back(fmt::format("[{}, [{}, {}]]",
                               flowText(wasRead ? row.key : keyOf(row.shape, logic.problem.type)),
                               row.solution, speedText(row)));
  }
  return blockList(rows);
}

// Moves the type, the solutions and the rows into the header. Tensile finds plain fp32, which every
// release of it has, and no rows. It also finds one kernel for that type, since it cannot merge
// lazily loaded libraries if one has none.
void withhold(std::vector<std::string>& elements, FlowMap header, const Logic& logic) {
  for (const auto& [position, key] : kWithheldElements) {
    header.putText(key, std::exchange(elements.at(position), "[]"));
  }
  Logic plain{.dialect = logic.dialect, .architecture = logic.architecture};
  if (logic.problem.type.grouping == Grouping::None) plain.problem.type.grouping = Grouping::None;
  plain.solutions.push_back({{.family = "general", .name = "placeholder"}});
  elements[0] = header.blockText();
  elements[4] = typeKeysOf(plain.problem, plain.dialect).text();
  elements[5] = flowList(
      {solutionKeys(plain.solutions[0], 0, elements[4], plain.dialect, tensileKeysOf(plain)[0])
           .text()});
}

}  // namespace

std::string logicText(const Logic& logic) {
  const bool amd = isForAmd(logic);
  const std::vector<FlowMap> forTensile = tensileKeysOf(logic);
  const KeptParts& kept = logic.kept;
  const FlowMap type =
      kept.problemType.empty() ? typeKeysOf(logic.problem, logic.dialect) : kept.problemType;
  const std::string typeText = type.text();
  const bool withheld = isWithheldFromTensile(logic) && !kept.isMap;
  std::vector<std::string> solutions;
  solutions.reserve(logic.solutions.size());
  for (const LogicSolution& named : logic.solutions) {
    FlowMap keys = solutionKeys(named, solutions.size(),
                                withheld || (kept.isMap && !kept.library) ? "" : typeText,
                                logic.dialect, forTensile[solutions.size()]);
    if (kept.defaults) keys.eraseEqual(*kept.defaults);
    solutions.push_back(keys.blockText());
  }

  FlowMap header = headerOf(logic);
  if (kept.isMap) {
    const std::string rows = kept.elements.contains(7) ? kept.elements.at(7) : rowsText(logic);
    header.putText("ProblemType", typeText);
    header.putText("Solutions", blockList(solutions));
    if (kept.defaults) header.putText("DefaultSolution", kept.defaults->blockText());
    if (header.find("ExactLogic") != nullptr) header.putText("ExactLogic", rows);
    if (kept.library) {
      FlowMap library = *kept.library;
      library.putText("table", rowsText(logic));
      header.putText("Library", library.blockText());
    }
    return header.blockText() + '\n';
  }

  std::vector<std::string> elements{
      header.text(),
      flowText(logic.scheduleName),
      flowText(amd ? logic.architecture.substr(0, logic.architecture.find(':')) : "fallback"),
      flowList({flowText(logic.deviceName)}),
      type.blockText(),
      blockList(solutions),
      logic.problem.type.grouping == Grouping::None ? "[2, 0, 1]" : "[2, 3, 0, 1]",
      rowsText(logic),
      "null"};  // no range logic
  if (!logic.fromTensile) {
    elements.insert(elements.end(), {"null", flowText(logic.metric)});  // no tile selection
    if (logic.dialect != Dialect::Classic) elements.push_back(flowText(logic.libraryType));
  }
  if (withheld) withhold(elements, header, logic);
  for (const auto& [position, text] : kept.elements) {
    if (position >= elements.size()) elements.resize(position + 1, "null");
    elements[position] = text;
  }
  if (kept.defaults) {
    elements.resize(std::max<size_t>(elements.size(), 13), "null");
    elements[12] = kept.defaults->blockText();
  }
  return blockList(elements) + '\n';
}

std::string benchmarkDataText(Dialect dialect, const Problem& problem, const Group& group,
                              const std::vector<LogicSolution>& solutions) {
  std::vector<std::string> sizes;
  sizes.reserve(group.sizes.size());
  for (const Shape& shape : group.sizes) {
    sizes.push_back(blockEntry("Exact", flowText(keyOf(shape, problem.type))));
  }
  std::vector elements{versionKeys(dialect, problem.type).text(),
                       blockEntry("ProblemSizes", blockList(sizes))};
  if (dialect != Dialect::Classic) {
    const EpilogueCases& cases = group.epilogueCases;
    std::vector<std::string> activations;
    activations.reserve(cases.activations.size());
    for (const std::string& name : cases.activations) {
      activations.push_back(fmt::format("[{{Enum: {}}}]", flowText(name)));
    }
    elements.push_back(blockEntry("BiasTypeArgs", flowText(numbersOf(cases.biasTypes, dialect))));
    elements.push_back(blockEntry("ActivationArgs", flowList(activations)));
  }
  const std::string type = typeKeysOf(problem, dialect).text();
  for (size_t i = 0; i < solutions.size(); ++i) {
    elements.push_back(solutionKeys(solutions[i], i, type, dialect).blockText());
  }
  return blockList(elements) + '\n';
}

}  // namespace gemmtune
