#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "formats/config/parts.h"
#include "formats/logic/logic.h"
#include "formats/logic/read_solution.h"
#include "formats/logic/tensile_keys.h"
#include "formats/logic/tensile_solution.h"
#include "formats/yaml/parse.h"

namespace gemmtune {
namespace {

using yaml::FlowMap;
using yaml::Node;

constexpr size_t kMaxLogicBytes = 64 << 20;
constexpr size_t kMaxLogicNodes = 8'000'000;
constexpr size_t kLeastElements = 9;

// The parts of a file, in either of its two forms. The last three may be absent.
struct LogicParts {
  const Node *header, *schedule, *architecture, *devices, *type, *solutions, *rows;
  const Node* metric = nullptr;
  const Node* kind = nullptr;
  const Node* defaults = nullptr;
};

LogicParts partsOfList(const Node& root) {
  const std::vector<Node>& items = root.items;
  if (items.empty() || items[0].find("MinimumRequiredVersion") == nullptr ||
      (items.size() > 1 && items[1].isMap())) {
    root.at.fail(
        "this is not library logic, which is a list that starts with MinimumRequiredVersion and "
        "a schedule's name");
  }
  if (items.size() < kLeastElements) {
    items.back().at.fail("logic has at least {} elements, and this has {}; was the file cut short?",
                         kLeastElements, items.size());
  }
  const auto at = [&](size_t i) {
    for (const auto& [position, key] : kWithheldElements) {
      if (const Node* withheld = items[0].find(key); position == i && withheld != nullptr)
        return withheld;
    }
    return i < items.size() ? &items[i] : nullptr;
  };
  return {at(0), at(1), at(2), at(3), at(4), at(5), at(7), at(10), at(11), at(12)};
}

LogicParts partsOfMap(const Node& root) {
  if (root.find("BenchmarkProblems") != nullptr) {
    root.at.fail("this is a config, not library logic; `gemmtune tune` makes logic of it");
  }
  const auto need = [](const Node& map, std::string_view key) {
    const Node* value = map.find(key);
    if (value == nullptr) map.at.fail("this is not library logic: it has no {}", key);
    return value;
  };
  // TensileLite's map has the list's elements under names; classic Tensile's has a Library.
  const bool isLite = root.find("Library") == nullptr;
  return {&root,
          need(root, "ScheduleName"),
          need(root, "ArchitectureName"),
          need(root, "DeviceNames"),
          need(root, "ProblemType"),
          need(root, "Solutions"),
          isLite ? need(root, "ExactLogic") : need(*root.find("Library"), "table"),
          root.find("PerfMetric"),
          isLite ? root.find("LibraryType") : nullptr,
          root.find("DefaultSolution")};
}

void refuseNewer(const Node& header) {
  const Node* format = header.find("GemmtuneFormat");
  if (format != nullptr && format->asInteger("GemmtuneFormat", 1, INT32_MAX) > kLogicFormat) {
    format->at.fail(
        "this logic is in format {}, and this gemmtune reads formats up to {}; it needs a newer "
        "release",
        format->text, kLogicFormat);
  }
}

Dialect dialectOf(const LogicParts& parts) {
  if (const Node* name = parts.header->find("GemmtuneDialect")) {
    for (const Dialect dialect : {Dialect::Classic, Dialect::Lite, Dialect::Lite5}) {
      if (name->text == nameOf(dialect)) return dialect;
    }
    name->mustBe("GemmtuneDialect", "classic, lite or lite5");
  }
  const Dialect byKeys = inferDialect(*parts.type, *parts.header);
  const bool hasLibraryType =
      parts.kind != nullptr && parts.kind->isScalar() && !parts.kind->text.starts_with("Fp16Alt");
  return byKeys == Dialect::Classic && hasLibraryType ? Dialect::Lite : byKeys;
}

void readDevice(const LogicParts& parts, Logic& logic) {
  const Node* architecture = parts.architecture;
  for (const Node* other :
       {parts.architecture->find("Architecture"), parts.header->find("GemmtuneArchitecture")}) {
    if (other != nullptr) architecture = other;
  }
  logic.architecture = architecture->asText("the architecture");
  for (const Node* units : {parts.architecture->find("CUCount"), parts.header->find("CUCount"),
                            parts.header->find("GemmtuneUnits")}) {
    if (units == nullptr || units->isNull()) continue;
    logic.units = static_cast<int>(units->asInteger("the count of units", 0, 1 << 20));
  }
  const Node& devices = *parts.devices;
  std::vector<std::string>& names = logic.otherDeviceNames;
  for (const Node& name : devices.isScalar() ? std::span(&devices, 1) : devices.asList("devices")) {
    names.push_back(name.asText("a device's name"));
  }
  if (names.empty()) return;
  logic.deviceName = names.front();
  names.erase(names.begin());
}

void readProblem(const LogicParts& parts, Logic& logic) {
  Reading reading{.dialect = logic.dialect, .isLogic = true};
  ProblemHead head = readProblemType(*parts.type, reading);
  if (!head.isGemm) parts.type->at.fail("this logic is for a {}", head.unsupported.front());
  logic.problem = std::move(head.problem);
  logic.unsupported = std::move(head.unsupported);
  logic.unknownTypeKeys = std::move(head.unknownKeys);
  logic.kept.problemType = FlowMap(*parts.type);
  if (parts.metric != nullptr && parts.metric->isScalar()) logic.metric = parts.metric->text;
  if (parts.kind == nullptr || !parts.kind->isScalar()) return;
  if (logic.dialect != Dialect::Classic) {
    logic.libraryType = parts.kind->text;
  } else if (logic.unsupported.empty()) {
    logic.unsupported.push_back(parts.kind->text);
  }
}

void readSolutions(const LogicParts& parts, Logic& logic) {
  const std::span<const Node> nodes = parts.solutions->asList("the solutions");
  if (parts.defaults == nullptr || !parts.defaults->isMap() || logic.dialect == Dialect::Classic) {
    for (const Node& node : nodes) logic.solutions.push_back(readSolution(node, logic));
    return;
  }
  constexpr size_t kBytesOfNode = 8;
  const FlowMap& defaults = logic.kept.defaults.emplace(*parts.defaults);
  if (nodes.size() * (defaults.text().size() / kBytesOfNode) > kMaxLogicNodes) {
    parts.defaults->at.fail(
        "more than the limit of {} keys and values, counting DefaultSolution for each solution",
        kMaxLogicNodes);
  }
  for (Node node : nodes) {
    std::set<std::string> own;
    for (const yaml::Entry& entry : node.entries) own.insert(entry.name());
    for (const yaml::Entry& entry : parts.defaults->entries) {
      if (!own.contains(entry.name())) node.entries.push_back(entry);
    }
    logic.solutions.push_back(readSolution(node, logic));
  }
}

// Tensile divides by a time that may round to 0.
double readSpeed(const Node& node) {
  const std::string text = yaml::lowerCase(node.text);
  if (text == ".inf" || text == "+.inf" || text == "inf" || text == "infinity") return INFINITY;
  if (text == "-.inf") return -INFINITY;
  return text == ".nan" ? NAN : readReal(node, "a row's speed");
}

LogicRow readRow(const Node& node, const Logic& logic) {
  const size_t indices = logic.problem.type.grouping == Grouping::None ? 3 : 4;
  if (node.items.size() != 2 || node.items[1].items.size() != 2 ||
      (node.items[0].items.size() != indices && node.items[0].items.size() != indices + 4)) {
    node.mustBe("a row", fmt::format("[[M, N, {}K], [solution, speed]], perhaps with ldd, ldc, "
                                     "lda and ldb after K",
                                     indices == 4 ? "batch, " : ""));
  }
  const Node& solution = node.items[1].items[0];
  const auto position = static_cast<size_t>(solution.asInteger("a row's solution", 0, INT32_MAX));
  if (position >= logic.solutions.size()) {
    solution.at.fail("this row names solution {}, but the file has only {}, counted from 0",
                     position, logic.solutions.size());
  }
  Reading reading;
  LogicRow row{readExactSize(node.items[0], logic.problem, reading), position,
               readSpeed(node.items[1].items[1])};
  for (const Node& number : node.items[0].items) row.key.push_back(*number.integer());
  return row;
}

void readRowDetails(const Node& header, std::vector<LogicRow>& rows) {
  // Spreads are matched by position, so they are dropped once rows were added or removed by hand.
  if (const Node* spreads = header.find("GemmtuneSpreads");
      spreads != nullptr && spreads->items.size() == rows.size()) {
    for (size_t i = 0; i < rows.size(); ++i) {
      if (!spreads->items[i].isNull()) rows[i].spread = readReal(spreads->items[i], "a spread");
    }
  }
  const Node* strides = header.find("GemmtuneStrides");
  if (strides == nullptr) return;
  if (strides->items.size() != rows.size()) {
    strides->mustBe("GemmtuneStrides",
                    fmt::format("a list with an item for each of the {} rows", rows.size()));
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::span<const Node> numbers = strides->items[i].asList("a row's strides");
    if (numbers.empty()) continue;
    if (numbers.size() != 12) strides->items[i].mustBe("a row's strides", "12 numbers or none");
    size_t next = 0;
    const auto take = [&] { return numbers[next++].asInteger("a stride", 0, INT64_MAX); };
    for (const auto& operand : kKeyOrder) rows[i].shape.*operand.second = {take(), take(), take()};
  }
}

void keepTheRest(const Node& root, Logic& logic) {
  KeptParts& kept = logic.kept;
  const auto isRewritten = [&](size_t position, const Node& part) {
    return position == 4 || position == 5 || (position == 12 && kept.defaults) ||
           (position == 7 && !part.isNull() && !hasRanges(logic));
  };
  if (root.isMap()) {
    kept.isMap = true;
    kept.header = FlowMap(root);
    for (const char* key : {"ProblemType", "Solutions", "ExactLogic", "Library"}) {
      if (root.find(key) != nullptr) kept.header.putText(key, "null");  // it keeps its place
    }
    if (const Node* library = root.find("Library")) kept.library.emplace(*library).erase("table");
    size_t position = 7;
    for (const char* key : {"ExactLogic", "RangeLogic", "TileSelectionIndices"}) {
      const Node* part = root.find(key);
      if (part != nullptr && !isRewritten(position, *part))
        kept.elements[position] = flowText(*part);
      ++position;
    }
    return;
  }
  kept.header = FlowMap(root.items[0]);
  for (const char* key : {"GemmtuneUnits", "GemmtuneSpreads", "GemmtuneStrides"}) {
    kept.header.erase(key);
  }
  for (const auto& [position, key] : kWithheldElements) kept.header.erase(key);
  for (size_t i = 2; i < root.items.size(); ++i) {
    if (isRewritten(i, root.items[i]) || (!logic.fromTensile && i < 7)) continue;
    kept.elements[i] = flowText(root.items[i]);
  }
}

// The keys for Tensile are derived again at every writing. Only those that somebody changed need to
// be kept.
void forgetKeysForTensile(Logic& logic) {
  const std::vector<FlowMap> derived = tensileKeysOf(logic);
  for (size_t i = 0; i < derived.size(); ++i) logic.solutions[i].kept.eraseEqual(derived[i]);
}

Logic logicIn(const yaml::Source& source) {
  // The limit on nodes is in proportion to the text, so that aliases cannot blow up a small file.
  const Node root = yaml::parse(
      source, {}, std::clamp(source.text().size() / 2, yaml::kMaxNodes, kMaxLogicNodes));
  refuseNewer(root.items.empty() ? root : root.items[0]);
  const LogicParts parts = root.isMap() ? partsOfMap(root) : partsOfList(root);
  Logic logic{.dialect = dialectOf(parts),
              .scheduleName = parts.schedule->asText("the schedule's name"),
              .fromTensile = parts.header->find("GemmtuneFormat") == nullptr};
  readDevice(parts, logic);
  readProblem(parts, logic);
  readSolutions(parts, logic);
  for (const Node& node : parts.rows->asList("the rows")) {
    if (!hasRanges(logic)) logic.rows.push_back(readRow(node, logic));
  }
  readRowDetails(*parts.header, logic.rows);
  keepTheRest(root, logic);
  forgetKeysForTensile(logic);
  return logic;
}

}  // namespace

Logic readLogic(const std::filesystem::path& file) {
  yaml::Source source(kMaxLogicBytes);
  source.appendFile(file);
  return logicIn(source);
}

Logic readLogicText(const std::string& name, std::string_view text) {
  yaml::Source source(kMaxLogicBytes);
  source.append(name, text);
  return logicIn(source);
}

}  // namespace gemmtune
