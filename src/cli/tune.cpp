#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/interrupt.h"
#include "cli/common.h"
#include "cli/outputs.h"
#include "gemm/speed.h"
#include "report/table.h"
#include "tune/builtin_spaces.h"
#include "tune/winners.h"

namespace gemmtune {
namespace {

using Json = nlohmann::ordered_json;

void printWinners(const ProblemResult& result) {
  const ProblemPlan& plan = *result.plan;
  Table table({"M", "N", "batch", "K", "us", "spread", "GFLOP/s", "<solution"});
  for (const auto& [subject, standings, skipped] : result.sizes) {
    const Shape& shape = subject.shape;
    std::vector<std::string> row{std::to_string(shape.m), std::to_string(shape.n),
                                 std::to_string(shape.batch), std::to_string(shape.k)};
    if (standings.winner) {
      const Measurement& time = standings.times.at(*standings.winner);
      const std::string& name = plan.candidates[*standings.winner].name;
      row.insert(row.end(),
                 {fmt::format("{:.1f}", time.median()), fmt::format("{:.1f}%", 100 * time.spread()),
                  fmt::format("{:.1f}", gflopsOf(subject.type, shape, time.median())),
                  name.substr(plan.problem->operation.size() + 1)});
    } else {
      row.insert(row.end(), {"-", "-", "-",
                             skipped.empty() ? fmt::format("{} checked", standings.checked.size())
                                             : "skipped: " + skipped});
    }
    table.add(std::move(row));
  }
  fmt::print("\n{}\n{}", plan.label, table.text());
}

Json toJson(const ProblemResult& result) {
  Json rows = Json::array();
  for (const auto& [subject, standings, skipped] : result.sizes) {
    const Shape& shape = subject.shape;
    Json& row = rows.emplace_back(Json{{"size", {shape.m, shape.n, shape.batch, shape.k}}});
    row["checked"] = standings.checked.size();
    if (!skipped.empty()) row["skipped"] = skipped;
    if (!standings.winner) continue;
    row["solution"] = result.plan->candidates[*standings.winner].name;
    row["us"] = standings.times.at(*standings.winner).median();
  }
  return {{"operation", result.plan->label}, {"failures", result.failures.size()}, {"rows", rows}};
}

// Why the run counts as failed, though it came to its end.
std::vector<std::string> shortfallsOf(const Plan& plan, const Settings& settings,
                                      const std::vector<ProblemResult>& problems) {
  size_t wrong = 0;
  size_t skipped = 0;
  for (const ProblemResult& problem : problems) {
    wrong += std::ranges::count_if(problem.failures,
                                   [](const auto& entry) { return failedACheck(entry.second); });
    skipped += std::ranges::count_if(problem.sizes,
                                     [](const SizeResult& size) { return !size.skipped.empty(); });
  }
  std::vector<std::string> shortfalls;
  if (wrong > 0 && settings.exitOnFails > 0) {
    shortfalls.push_back(fmt::format("{} candidate(s) failed, and none of them won", wrong));
  }
  if (skipped > 0) shortfalls.push_back(fmt::format("{} size(s) were skipped", skipped));
  if (!plan.refusals.empty()) {
    shortfalls.push_back(fmt::format("{} group(s) are not supported", plan.refusals.size()));
  }
  return shortfalls;
}

void tune(const TuneOptions& options, Console& console) {
  Config config = readConfig(options.config, options.reading);
  console.notices(config.notices);
  LabOptions labbing = labOptions();
  labbing.patience = Seconds(options.patienceSeconds);
  Lab lab = openLab(options.device, config.settings.device, labbing);
  const DeviceInfo& device = lab.info();
  if (options.builtinLevel) useBuiltinSpaces(config, device.target.backend, *options.builtinLevel);

  const Plan plan = makePlan(config, device.target);
  if (plan.problems.empty()) throw Error("{}", fmt::join(plan.refusals, "\n"));
  noteWhatIsIgnored(config, device.target, console);
  console.notices(plan.refusals);
  console.notices(plan.notices);
  if (const auto notice = footerNotice(config, device)) console.notice(*notice);

  makeOutputFolder(options.output);
  Results results(options.output / "results.db");
  const Descriptor lock = waitForDevice(lab, console);
  const auto problems = sweep(plan, config.settings, options.fresh, lab, results, console);
  console.clear();

  FinishedRun run{lab.device(), device, config.settings.timing};
  Json reports = Json::array();
  OutputFiles files(options.output);
  if (!options.json) fmt::print("{}\n", describe(lab.device(), device));
  for (const ProblemResult& problem : problems) {
    std::ranges::move(winnersOf(problem), std::back_inserter(run.winners));
    const auto logic = files.write(config, device, problem);
    Json& report = reports.emplace_back(toJson(problem));
    if (logic) report["logic"] = logic->string();
    if (options.json) continue;
    printWinners(problem);
    if (logic) fmt::print("logic: {}\n", logic->string());
  }
  if (config.settings.timed) results.setFinishedRun(run);
  if (options.json) {
    const Json report{{"device", device.name}, {"problems", reports}};
    fmt::print("{}\n", report.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  if (const auto notice = files.noticeOfOthers()) console.notice(*notice);
  if (!config.logic && config.settings.timed) {
    console.notice("the config has no LibraryLogic section, so no logic was written");
  }
  if (const auto shortfalls = shortfallsOf(plan, config.settings, problems); !shortfalls.empty()) {
    throw Error("{}", fmt::join(shortfalls, "; "));
  }
}

}  // namespace

int tuneCommand(const TuneOptions& options) {
  catchInterrupts();
  Console console;
  try {
    tune(options, console);
  } catch (const Interrupted&) {
    console.notice(
        fmt::format("stopped. What was measured is kept in {}; to resume, run the same "
                    "command again{}",
                    (options.output / "results.db").string(),
                    options.fresh ? ", without --fresh or FRESH=1" : ""));
    throw;
  }
  return 0;
}

}  // namespace gemmtune
