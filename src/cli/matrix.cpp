#include "tune/plan/matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/interrupt.h"
#include "cli/commands.h"
#include "report/table.h"

namespace gemmtune {
namespace {

struct MatrixOptions {
  DeviceChoice device;
  std::string level = "sample";
  uint64_t seed = 0;
  bool json = false;
};

// A grid entry shows the greatest among its cells.
enum class CellVerdict { Unsupported, Pass, Fail };
constexpr std::array kVerdictNames{"unsupported", "pass", "fail"};
constexpr std::array kVerdictMarks{"-", "pass", "FAIL"};

// Enough to keep every core compiling.
constexpr size_t kCellsPerBatch = 512;

struct CellOutcome {
  CellVerdict verdict;
  std::string reason;
};

CellOutcome checkCell(const MatrixCell& cell, const Recipe& recipe, const CompiledKernels& kernels,
                      WorkerClient& worker) {
  if (const auto failure = whyNotCompiled(recipe, kernels)) return {CellVerdict::Fail, *failure};
  const Implementation implementation = implementationOf(recipe, kernels);
  for (const Case& subject : casesOf(cell)) {
    const Measurement result = worker.check(implementation, subject);
    if (result.ok()) continue;
    return {CellVerdict::Fail, fmt::format("{} at {}: {}", nameOf(result.status),
                                           describe(subject.shape), result.reason)};
  }
  return {CellVerdict::Pass};
}

std::vector<CellOutcome> checkCells(std::span<const MatrixCell> cells, WorkerClient& worker,
                                    Console& console) {
  std::vector<CellOutcome> outcomes;
  TimeLeft timeLeft(2 * static_cast<double>(cells.size()));
  while (outcomes.size() < cells.size()) {
    const auto batch =
        cells.subspan(outcomes.size(), std::min(kCellsPerBatch, cells.size() - outcomes.size()));
    std::vector<std::variant<Recipe, Rejection>> built;
    std::set<std::string> sources;
    for (const MatrixCell& cell : batch) {
      if (const auto* recipe =
              std::get_if<Recipe>(&built.emplace_back(recipeOf(cell, worker.info().target)))) {
        for (const Pass& pass : recipe->passes) sources.insert(pass.kernel);
      }
    }
    const CompiledKernels kernels = worker.cache().compile(
        sources,
        [&](size_t done, size_t missing) { console.compiling(done, missing, timeLeft.seconds()); });
    timeLeft.advance(static_cast<double>(batch.size()));

    for (size_t index = 0; index < batch.size(); ++index) {
      throwIfInterrupted();
      console.working(fmt::format("cell {} of {}", outcomes.size() + 1, cells.size()),
                      timeLeft.seconds());
      const auto* recipe = std::get_if<Recipe>(&built[index]);
      const CellOutcome& outcome = outcomes.emplace_back(
          recipe != nullptr
              ? checkCell(batch[index], *recipe, kernels, worker)
              : CellOutcome{CellVerdict::Unsupported, std::get<Rejection>(built[index]).reason});
      if (outcome.verdict == CellVerdict::Fail) {
        console.notice(fmt::format("{}: {}", describe(batch[index]), outcome.reason));
      }
      timeLeft.advance(1);
    }
  }
  console.clear();
  return outcomes;
}

// Returns a column per type, and a row per value of each other factor.
std::string gridOf(const std::vector<MatrixCell>& cells, const std::vector<CellOutcome>& outcomes) {
  const std::vector<MatrixFactor>& factors = matrixFactors();
  std::vector<std::string> headings = factors.front().values;
  headings.insert(headings.begin(), "<input, output, compute");
  Table table(headings);
  for (size_t factor = 1; factor < factors.size(); ++factor) {
    for (size_t value = 0; value < factors[factor].values.size(); ++value) {
      std::vector<CellVerdict> verdicts(headings.size() - 1);
      for (size_t index = 0; index < cells.size(); ++index) {
        CellVerdict& verdict = verdicts[cells[index].front()];
        if (cells[index][factor] == value) verdict = std::max(verdict, outcomes[index].verdict);
      }
      std::vector row{factors[factor].name + " " + factors[factor].values[value]};
      for (const CellVerdict verdict : verdicts)
        row.emplace_back(kVerdictMarks[static_cast<size_t>(verdict)]);
      table.add(std::move(row));
    }
  }
  return table.text();
}

int matrixCommand(const MatrixOptions& options) {
  catchInterrupts();
  Console console;
  WorkerClient worker = openWorker(options.device, 0, console);
  const Descriptor lock = waitForDevice(worker, console);
  const std::vector<MatrixCell> cells =
      options.level == "full" ? allCells() : sampleCells(worker.info().target, options.seed);
  const std::vector<CellOutcome> outcomes = checkCells(cells, worker, console);
  const auto count = [&](CellVerdict verdict) {
    return std::ranges::count(outcomes, verdict, &CellOutcome::verdict);
  };

  if (options.json) {
    Json report{{"device", worker.info().name}, {"cells", Json::array()}};
    for (size_t index = 0; index < cells.size(); ++index) {
      report["cells"].push_back(
          {{"cell", describe(cells[index])},
           {"verdict", kVerdictNames[static_cast<size_t>(outcomes[index].verdict)]},
           {"reason", outcomes[index].reason}});
    }
    printJson(report);
  } else {
    fmt::print("{}\n\n{}\n{} cells pass, {} fail, {} are unsupported (-)\n",
               describe(worker.device(), worker.info()), gridOf(cells, outcomes),
               count(CellVerdict::Pass), count(CellVerdict::Fail), count(CellVerdict::Unsupported));
  }
  return count(CellVerdict::Fail) == 0 ? 0 : kFailed;
}

}  // namespace

void addMatrixCommand(CLI::App& app, Action& action) {
  const auto [matrix, crossing] = addCommand(
      app, action, "matrix", "Check types, layouts and matrix-instruction shapes", matrixCommand);
  addDevice(*matrix, crossing->device);
  matrix->add_option("--level", crossing->level, "A sample in which all pairs meet, or every cell")
      ->check(CLI::IsMember({"sample", "full"}))
      ->capture_default_str();
  matrix->add_option("--seed", crossing->seed, "For another sample");
  matrix->add_flag("--json", crossing->json, "Report in JSON");
}

}  // namespace gemmtune
