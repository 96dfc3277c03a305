#include "report/benchmark_csv.h"

#include <fmt/format.h>

#include <set>

#include "gemm/speed.h"

namespace gemmtune {
namespace {

// Each cell with its heading, so that the two cannot drift apart.
using Cells = std::vector<std::pair<std::string, std::string>>;

// Writes six digits, and never an exponent.
std::string speedOf(const ProblemType& type, const Shape& shape, double microseconds) {
  const double gflops = microseconds > 0 ? gflopsOf(type, shape, microseconds) : 0;
  std::string text = fmt::format("{:.6g}", gflops);
  if (text.find('e') == std::string::npos) return text;
  return fmt::format("{:.{}f}", gflops, gflops < 1 ? 12 : 0);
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
              const SizeTimes& size, const BenchmarkTable& table) {
  Cells cells{{"GFlops", std::to_string(index)}};
  std::vector<int64_t> sides{shape.m, shape.n, shape.batch, shape.k};
  if (problem.type.grouping == Grouping::None) sides.erase(sides.begin() + 2);
  for (size_t side = 0; side < sides.size(); ++side) {
    cells.emplace_back(fmt::format("Size{}", "IJKL"[side]), std::to_string(sides[side]));
  }
  cells.insert(cells.end(), {{"LDD", std::to_string(shape.d.ld)},
                             {"LDC", std::to_string(shape.c.ld)},
                             {"LDA", std::to_string(shape.a.ld)},
                             {"LDB", std::to_string(shape.b.ld)}});

  const Cells::value_type flops{"TotalFlops", fmt::format("{:.0f}", flopsOf(problem.type, shape))};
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
  return cells;
}

std::string joined(const Cells& cells, std::string Cells::value_type::* part) {
  std::string line;
  for (const auto& cell : cells) line += (&cell == cells.data() ? "" : ", ") + cell.*part;
  return line;
}

// A loser's speed is unchecked, and may be of one sample. Its exponent tells it from the winner's,
// and it is left out if a reader who takes a row's best would take it for the winner's.
std::string speedIn(const SizeTimes& size, size_t solution, const ProblemType& type,
                    const Shape& shape) {
  const auto time = size.times.find(solution);
  if (time == size.times.end()) return "-1";
  if (!size.winner || size.winner == solution) return speedOf(type, shape, time->second);
  const double gflops = gflopsOf(type, shape, time->second);
  const std::string text = fmt::format("{:.5e}", gflops);
  const bool isSlower =
      std::stod(text) < std::stod(speedOf(type, shape, size.times.at(*size.winner)));
  return isSlower ? text : "-1";
}

}  // namespace

std::string benchmarkCsv(const Config& config, const Problem& problem, const Group& group,
                         const BenchmarkTable& table) {
  std::string text = joined(cellsOf(config, problem, 0, {}, {}, table), &Cells::value_type::first);
  for (const std::string& name : table.solutionNames) text += ", " + name;
  text += '\n';
  const SizeTimes untimed;
  std::set<Shape> written;
  for (size_t index = 0; index < group.sizes.size(); ++index) {
    const Shape& shape = group.sizes[index];
    if (config.settings.csvMergeRepeats && !written.insert(shape).second) continue;
    const auto measured = table.sizes.find(shape);
    const SizeTimes& size = measured != table.sizes.end() ? measured->second : untimed;
    text += joined(cellsOf(config, problem, index, shape, size, table), &Cells::value_type::second);
    for (size_t solution = 0; solution < table.solutionNames.size(); ++solution) {
      text.append(", ").append(speedIn(size, solution, problem.type, shape));
    }
    text += '\n';
  }
  return text;
}

}  // namespace gemmtune
