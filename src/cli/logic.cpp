#include "cli/logic.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/logic/tensile_keys.h"
#include "tune/kept/timing_method.h"

namespace gemmtune {

Json rowJson(const Logic& logic, const LogicRow& row) {
  const Shape& shape = row.shape;
  Json json{{"size", {shape.m, shape.n, shape.batch, shape.k}},
            {"ld", {shape.d.ld, shape.c.ld, shape.a.ld, shape.b.ld}},
            {"solution", row.solution},
            {"name", logic.solutions[row.solution].name},
            {"speed", row.gflops}};
  if (speedIsGflops(logic, row)) {
    json["gflops"] = row.gflops;
    json["us"] = microsecondsOf(logic, row);
  }
  if (row.spread) json["spread"] = *row.spread;
  return json;
}

std::vector<std::string> sizeCells(const Shape& shape, const ProblemType& type) {
  const std::string strides =
      fmt::format("{} {} {} {}{}", shape.d.ld, shape.c.ld, shape.a.ld, shape.b.ld,
                  keyTellsStrides(shape, type) ? "" : " (other strides)");
  return {std::to_string(shape.m), std::to_string(shape.n), std::to_string(shape.batch),
          std::to_string(shape.k), isDense(shape, type) ? "" : strides};
}

std::string speedCell(const Logic& logic, const LogicRow& row) {
  if (!speedIsGflops(logic, row)) return fmt::format("({:g})", row.gflops);
  return fmt::format("{:.{}f}", row.gflops, row.gflops < 10 ? 3 : 1);
}

std::vector<Logic> readAllLogic(const std::filesystem::path& path) {
  const auto files = logicFilesIn(path);
  std::vector<Logic> logics(files.size());
  std::ranges::transform(files, logics.begin(), readLogicWithMethods);
  return logics;
}

void addLogicCommands(CLI::App& app, Action& action) {
  CLI::App& logic = *app.add_subcommand("logic", "Show, search, merge and retune library logic");
  logic.require_subcommand(1);
  addLogicShow(logic, action);
  addLogicLookup(logic, action);
  addLogicMergeAndDiff(logic, action);
  addLogicRetuneAndToConfig(logic, action);
}

}  // namespace gemmtune
