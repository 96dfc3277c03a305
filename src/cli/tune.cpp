#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cli/commands.h"
#include "report/table.h"

namespace gemmtune {
namespace {

struct TuneCommandOptions : TuneOptions {
  bool json = false;
};

// Returns the time, its spread, the speed and the solution.
std::array<std::string, 4> outcomeCells(const ResultRow& row, const std::string& operation) {
  const std::string time = fmt::format("{:.1f}", row.time.microseconds);
  const std::string speed = fmt::format("{:.1f}", row.gflops);
  if (row.won) {
    return {time, fmt::format("{:.1f}%", 100 * row.time.spread), speed,
            row.solution.substr(operation.size() + 1)};
  }
  if (row.kept && row.skipped.empty()) return {time, "-", speed, "kept: " + row.solution};
  if (!row.finished) return {"-", "-", "-", "unfinished"};
  return {"-", "-", "-",
          row.skipped.empty() ? fmt::format("{} checked", row.checked) : "skipped: " + row.skipped};
}

void printWinners(const ProblemSummary& problem) {
  std::vector<std::string> headings{"M", "N", "batch", "K", "us", "spread", "GFLOP/s", "<solution"};
  const bool namesDevices = !problem.rows.front().device.empty();
  if (namesDevices) headings.insert(headings.end() - 1, "device");
  Table table(headings);
  for (const ResultRow& row : problem.rows) {
    std::vector<std::string> cells;
    cells.reserve(headings.size());
    for (const int64_t extent : row.size()) cells.push_back(std::to_string(extent));
    std::ranges::move(outcomeCells(row, problem.operation), std::back_inserter(cells));
    if (namesDevices) cells.insert(cells.end() - 1, row.device);
    table.add(std::move(cells));
  }
  fmt::print("\n{}\n{}", problem.label, table.text());
  if (problem.screened < problem.trials) {
    fmt::print("{} of {} candidates by sizes were timed\n", problem.screened, problem.trials);
  }
  if (problem.logicFile) fmt::print("logic: {}\n", *problem.logicFile);
}

void printTuneResult(const TuneResult& result) {
  for (const std::string& device : result.devices) fmt::print("{}\n", device);
  for (const ProblemSummary& problem : result.problems) printWinners(problem);
  if (result.libraryFile) fmt::print("library: {}\n", *result.libraryFile);
  if (result.reportFile) fmt::print("report: {}\n", *result.reportFile);
}

Json incumbentJson(const IncumbentRow& incumbent) {
  Json json{{"solution", incumbent.solution}, {"kept", incumbent.kept}};
  if (incumbent.time) {
    json["us"] = incumbent.time->microseconds;
    json["spread"] = incumbent.time->spread;
  }
  if (incumbent.earlierTime) {
    json["earlier_us"] = incumbent.earlierTime->microseconds;
    json["earlier_spread"] = incumbent.earlierTime->spread;
  }
  return json;
}

Json resultRowJson(const ResultRow& row) {
  Json json{{"size", row.size()}, {"checked", row.checked}};
  if (!row.skipped.empty()) json["skipped"] = row.skipped;
  if (!row.finished) json["unfinished"] = true;
  if (row.kept) json["kept"] = true;
  if (row.won) {
    json["solution"] = row.solution;
    json["us"] = row.time.microseconds;
    json["spread"] = row.time.spread;
  }
  if (row.incumbent) json["incumbent"] = incumbentJson(*row.incumbent);
  if (!row.device.empty()) json["device"] = row.device;
  return json;
}

Json tuneResultJson(const TuneResult& result) {
  Json json{{"device", result.deviceName}, {"problems", Json::array()}};
  for (const ProblemSummary& problem : result.problems) {
    Json& part =
        json["problems"].emplace_back(Json{{"operation", problem.label},
                                           {"search", problem.guided ? "guided" : "exhaustive"},
                                           {"trials", problem.trials},
                                           {"screened", problem.screened},
                                           {"failures", problem.failedCandidates},
                                           {"wrong_incumbents", problem.wrongIncumbents}});
    for (const ResultRow& row : problem.rows) part["rows"].push_back(resultRowJson(row));
    if (problem.logicFile) part["logic"] = *problem.logicFile;
  }
  if (result.libraryFile) json["library"] = *result.libraryFile;
  if (result.reportFile) json["report"] = *result.reportFile;
  return json;
}

int tuneCommand(const TuneCommandOptions& options) { return tuneAndPrint(options, options.json); }

}  // namespace

int tuneAndPrint(const TuneOptions& options, bool json) {
  catchInterrupts();
  Console console;
  const TuneResult result = tune(options, console);
  console.clear();
  if (json) {
    printJson(tuneResultJson(result));
  } else {
    printTuneResult(result);
  }
  // A notice must not land inside the report, where the two streams share a pipe.
  std::fflush(stdout);
  console.notices(result.notices);
  if (const auto noise = result.noiseNotice()) console.notice(*noise);
  if (result.isBadInput) throw InputError("{}", fmt::join(result.failures, "; "));
  if (!result.failures.empty()) throw Error("{}", fmt::join(result.failures, "; "));
  return 0;
}

void addTuneCommand(CLI::App& app, Action& action) {
  const auto [tune, tuning] =
      addCommand(app, action, "tune", "Tune a config; the same command resumes", tuneCommand);
  addFiles(*tune, tuning->config, tuning->reading, &tuning->output);
  addDevice(*tune, tuning->device);
  addReading(*tune, tuning->reading);
  addBuiltin(*tune, tuning->builtinLevel);
  TuneOptions* options = tuning;
  tune->add_option("--search", tuning->search, "auto is guided if the space is large")
      ->check(CLI::IsMember({"auto", "exhaustive", "guided"}))
      ->capture_default_str();
  tune->add_option("--seed", tuning->seed, "For another course of the guided search");
  tune->add_option_function<std::string>(
      "--budget",
      [options](const std::string& text) { options->budgetSeconds = parseDuration(text); },
      "The longest that the whole run may take, such as 30s, 10m or 8h");
  tune->add_option_function<std::string>(
      "--shard", [options](const std::string& text) { options->shard = Shard::parse(text); },
      "I/N: only the Ith of N parts of the sizes");
  tune->add_option("--from", tuning->earlierLogic, "Logic that gives the incumbents")
      ->allow_extra_args(false);
  tune->add_option("--after", tuning->earlierRuns,
                   "An earlier OUT, whose search this one continues")
      ->allow_extra_args(false);
  tune->add_flag("--fresh", tuning->fresh, "Discard this device's measurements first");
  tune->add_option("--timeout", tuning->patienceSeconds,
                   "Seconds before a small launch counts as hung; large ones get more")
      ->check(CLI::Range(0.1, 86400.0))
      ->check([](const std::string& text) {
        return std::isnan(std::strtod(text.c_str(), nullptr)) ? text + " is not a number" : "";
      })
      ->capture_default_str();
  tune->add_flag("--json", tuning->json, "Report in JSON");
}

}  // namespace gemmtune
