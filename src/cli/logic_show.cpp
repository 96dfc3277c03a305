#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "cli/logic.h"
#include "formats/logic/tensile_keys.h"
#include "report/table.h"
#include "tune/kept/timing_method.h"

namespace gemmtune {
namespace {

struct LogicShowOptions {
  std::vector<std::filesystem::path> logic;
  bool parameters = false;
  bool json = false;
};

std::vector<size_t> rowsPerSolution(const Logic& logic) {
  std::vector<size_t> counts(logic.solutions.size());
  for (const LogicRow& row : logic.rows) ++counts[row.solution];
  return counts;
}

Json logicJson(const std::filesystem::path& file, const Logic& logic) {
  const std::vector<size_t> counts = rowsPerSolution(logic);
  Json solutions = Json::array();
  for (const LogicSolution& named : logic.solutions) {
    Json parameters = Json::object();
    for (const auto& parameter : named.parameters) {
      std::visit([&](const auto& value) { parameters[parameter.first] = value; }, parameter.second);
    }
    const std::string& family = named.family;
    solutions.push_back({{"name", named.name},
                         {"family", family.empty() ? Json() : Json(family)},
                         {"method", named.method.empty() ? Json() : Json(named.method)},
                         {"rows", counts[solutions.size()]},
                         {"parameters", parameters}});
  }
  Json rows = Json::array();
  for (const LogicRow& row : logic.rows) rows.push_back(rowJson(logic, row));
  return {{"file", file.string()},
          {"operation", logic.problem.operation},
          {"dialect", nameOf(logic.dialect)},
          {"kernels", logic.fromTensile ? "tensile" : "gemmtune"},
          {"device", logic.deviceName},
          {"architecture", logic.architecture},
          {"units", logic.units},
          {"unsupported", logic.unsupported},
          {"unknown_keys", logic.unknownTypeKeys},
          {"solutions", solutions},
          {"rows", rows}};
}

void printSolutions(const Logic& logic, bool withParameters) {
  const std::vector<size_t> counts = rowsPerSolution(logic);
  Table table({"solution", "rows", "<family", "<name"});
  for (size_t i = 0; i < logic.solutions.size(); ++i) {
    const Solution& solution = logic.solutions[i];
    table.add({std::to_string(i), std::to_string(counts[i]),
               solution.family.empty() ? "Tensile's" : solution.family, logic.solutions[i].name});
    if (withParameters) table.add({"", "", "", parameterKeys(solution.parameters).text()});
  }
  fmt::print("\n{}", table.text());
}

void printRows(const Logic& logic) {
  Table table({"M", "N", "batch", "K", "<ldd ldc lda ldb", "us", "spread", "GFLOP/s", "solution"});
  bool otherUnits = false;
  for (const LogicRow& row : logic.rows) {
    const bool timed = speedIsGflops(logic, row);
    otherUnits = otherUnits || !timed;
    std::vector<std::string> cells = sizeCells(row.shape, logic.problem.type);
    cells.insert(cells.end(), {timed ? fmt::format("{:.1f}", microsecondsOf(logic, row)) : "-",
                               row.spread ? fmt::format("{:.1f}%", 100 * *row.spread) : "-",
                               speedCell(logic, row), std::to_string(row.solution)});
    table.add(std::move(cells));
  }
  fmt::print("\n{}{}", table.text(),
             otherUnits
                 ? "A speed in brackets is unknown, a percentage, or per compute unit or MHz.\n"
                 : "");
}

void printLogic(const std::filesystem::path& file, const Logic& logic, bool withParameters) {
  fmt::print("{}\n{} on {}; {} dialect, {} solution(s), {} row(s)\n", escapeControls(file.string()),
             logic.problem.operation, describeDevice(logic), nameOf(logic.dialect),
             logic.solutions.size(), logic.rows.size());
  if (logic.fromTensile) fmt::print("Its speeds are those of Tensile's kernels.\n");
  if (hasRanges(logic))
    fmt::print("Its table is of ranges of sizes, which gemmtune does not use.\n");
  const auto printList = [](std::string_view title, const auto& items) {
    if (items.empty()) return;
    fmt::print("{}: {}\n", title, escapeControls(fmt::to_string(fmt::join(items, "; "))));
  };
  std::set<std::string> methods;
  for (const LogicSolution& named : logic.solutions) methods.insert(named.method);
  methods.erase("");
  printList("Timed with", methods);
  printList("Not supported", logic.unsupported);
  printList("Unknown in its ProblemType, and switched off", logic.unknownTypeKeys);
  if (!logic.solutions.empty()) printSolutions(logic, withParameters);
  if (!logic.rows.empty()) printRows(logic);
}

int logicShowCommand(const LogicShowOptions& options) {
  Json files = Json::array();
  const char* separator = "";
  for (const std::filesystem::path& path : options.logic) {
    for (const std::filesystem::path& file : logicFilesIn(path)) {
      const Logic logic = readLogicWithMethods(file);
      if (options.json) {
        files.push_back(logicJson(file, logic));
      } else {
        fmt::print("{}", std::exchange(separator, "\n"));
        printLogic(file, logic, options.parameters);
      }
    }
  }
  if (options.json) printJson({{"files", files}});
  return 0;
}

}  // namespace

void addLogicShow(CLI::App& logic, Action& action) {
  const auto [show, showing] =
      addCommand(logic, action, "show", "List the solutions and rows", logicShowCommand);
  show->add_option("LOGIC", showing->logic, kLogicHelp)->required();
  show->add_flag("--parameters", showing->parameters, "List each solution's parameters too");
  show->add_flag("--json", showing->json, "Report in JSON");
}

}  // namespace gemmtune
