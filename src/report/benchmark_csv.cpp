#include "report/benchmark_csv.h"
#include "gemm/speed.h"

#include <fmt/format.h>

#include <set>

namespace gemmtune {
namespace {

// Each cell with its heading, so that the two cannot drift apart.
using Cells = std::vector<std::pair<std::string, std::string>>;

std::string speedOf(const ProblemType& type, const Shape& shape, double microseconds) {
  return fmt::format("{:.6g}", microseconds > 0 ? gflopsOf(type, shape, microseconds) : 0);
}

void addWinner(Cells& cells, const ProblemType& type, const Shape& shape, const SizeTimes& size,
               const BenchmarkTable& table) {
  const auto& winner = size.winner;
  cells.emplace_back("WinnerGFlops", winner ? speedOf(type, shape, size.times.at(*winner)) : "-1");
  cells.emplace_back("WinnerTimeUS", winner ? fmt::format("{:.3f}", size.times.at(*winner)) : "-1");
  cells.emplace_back("WinnerIdx", winner ? std::to_string(*winner) : "-1");
  cells.emplace_back("WinnerName", winner ? table.solutionNames[*winner] : "");
}

// Tensile's columns for clocks, power, temperature and granularity are kept, and left empty.
Cells cellsOf(const Config& config, const Problem& problem, size_t index, const Shape& shape,
              const BenchmarkTable& table) {
  Cells cells{{"GFlops", std::to_string(index)}};
  std::vector<int64_t> sides{shape.m, shape.n, shape.batch, shape.k};
  if (problem.type.batchMode == BatchMode::None) sides.erase(sides.begin() + 2);
  for (size_t side = 0; side < sides.size(); ++side) {
    cells.emplace_back(fmt::format("Size{}", "IJKL"[side]), std::to_string(sides[side]));
  }
  cells.insert(cells.end(), {{"LDD", std::to_string(shape.d.ld)},
                             {"LDC", std::to_string(shape.c.ld)},
                             {"LDA", std::to_string(shape.a.ld)},
                             {"LDB", std::to_string(shape.b.ld)}});

  const auto measured = table.sizes.find(shape);
  const SizeTimes size = measured != table.sizes.end() ? measured->second : SizeTimes{};
  const Cells::value_type flops{"TotalFlops", fmt::format("{:.0f}", flopsOf(shape))};
  if (config.dialect == Dialect::Classic) {
    cells.emplace_back("WinnerFreq", "");
    if (config.settings.csvExportWinner) addWinner(cells, problem.type, shape, size, table);
    cells.insert(cells.end(), {flops, {"WinnerPower", ""}, {"WinnerTemperature", ""}});
  } else {
    cells.push_back(flops);
    if (config.settings.csvExportWinner) {
      cells.insert(cells.end(), {{"TilesPerCu", ""}, {"TotalGranularity", ""}});
      addWinner(cells, problem.type, shape, size, table);
    }
  }
  for (size_t solution = 0; solution < table.solutionNames.size(); ++solution) {
    const auto time = size.times.find(solution);
    cells.emplace_back(
        table.solutionNames[solution],
        time != size.times.end() ? speedOf(problem.type, shape, time->second) : "-1");
  }
  return cells;
}

std::string lineOf(const Cells& cells, std::string Cells::value_type::* part) {
  std::string line;
  for (const auto& cell : cells) line += (&cell == cells.data() ? "" : ", ") + cell.*part;
  return line + '\n';
}

}  // namespace

std::string benchmarkCsv(const Config& config, const Problem& problem, const Group& group,
                         const BenchmarkTable& table) {
  std::string text = lineOf(cellsOf(config, problem, 0, {}, table), &Cells::value_type::first);
  std::set<Shape> written;
  for (size_t index = 0; index < group.sizes.size(); ++index) {
    const Shape& shape = group.sizes[index];
    if (!written.insert(shape).second && config.settings.csvMergeRepeats) continue;
    text += lineOf(cellsOf(config, problem, index, shape, table), &Cells::value_type::second);
  }
  return text;
}

}  // namespace gemmtune
