#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "cli/commands.h"
#include "gemm/speed.h"
#include "measure/comparison.h"
#include "measure/cpu_load.h"
#include "measure/cpu_peaks.h"
#include "measure/peer.h"
#include "report/figures.h"
#include "report/report.h"
#include "report/table.h"
#include "select/chooser.h"
#include "select/ladders.h"
#include "store/results.h"
#include "tune/output/winners.h"
#include "tune/pack/verify.h"
#include "tune/plan/incumbents.h"

namespace gemmtune {
namespace {

struct CompareOptions {
  std::filesystem::path output;
  std::vector<std::string> peers;
  std::optional<std::string> device;
  size_t between = 0;  // untuned counts on each ladder, instead of the tuned sizes
  uint64_t seed = 1;
  bool noPeaks = false;
  bool json = false;
};

struct ComparedSize {
  Winner winner;
  Implementation implementation;
};

struct Row {
  Case subject;
  Comparison comparison;
  std::optional<double> ofRoofline;

  double ratio() const { return comparison.best->median() / comparison.ours.median(); }
};

FinishedRun finishedRunIn(const std::filesystem::path& folder) {
  const auto file = storeIn(folder);
  const auto run = exists(file) ? Results(file, Access::Read).finishedRun() : std::nullopt;
  if (!run || run->winners.empty()) {
    throw InputError(
        "{} has no winners to compare: run gemmtune tune to its end first, on a config that times "
        "its candidates and does not only check them",
        folder.string());
  }
  return *run;
}

std::vector<ComparedSize> tunedSizesOf(const FinishedRun& run, WorkerClient& worker) {
  const CompiledKernels kernels = compileWinners(run.winners, worker);
  std::vector<ComparedSize> sizes;
  sizes.reserve(run.winners.size());
  for (const Winner& winner : run.winners) {
    sizes.push_back({winner, implementationOf(winner.recipe, kernels)});
  }
  return sizes;
}

// Returns the library's choices at untuned counts. Their kernels are unpacked into `scratch`.
std::vector<ComparedSize> sizesBetweenRungs(const FinishedRun& run, const CompareOptions& options,
                                            const std::filesystem::path& scratch,
                                            WorkerClient& worker, Observer& observer) {
  std::vector<LogicFile> sources = readLogicFiles({options.output});
  std::erase_if(sources,
                [&](const LogicFile& one) { return one.logic.deviceName != run.info.name; });
  std::vector<ComparedSize> sizes;
  for (const PackedProblem& problem : packFor(worker, sources, observer).problems) {
    const Chooser chooser(problem.type, {problem.solutions.begin(), problem.solutions.end()},
                          problem.entries, worker.info());
    std::vector<const Case*> tuned;
    std::vector<Shape> shapes;
    for (const Winner& winner : run.winners) {
      if (winner.subject.type != problem.type) continue;
      tuned.push_back(&winner.subject);
      shapes.push_back(winner.subject.shape);
    }
    for (const Ladder& ladder : laddersOf(shapes)) {
      // All ladders share one seed, so that a model's weights are timed at the same token counts.
      for (const int64_t n : ladder.drawBetween(options.between, options.seed)) {
        Case subject = *tuned[ladder.rungs[ladder.rungAbove(n)].index];
        subject.shape = ladder.shapeAt(problem.type, n);
        const std::optional<Choice> choice = chooser.choose({subject.shape});
        if (!choice) throw Error("no solution serves {}", describe(subject.shape));
        // An earlier run into the folder may have tuned this count.
        if (choice->entry) continue;
        const PackedSolution& solution = problem.solutions[choice->solution];
        sizes.push_back({{solution, subject, choice->microseconds}, unpacked(solution, scratch)});
      }
    }
  }
  if (sizes.empty()) {
    throw InputError(
        "{} has no ladder with untuned counts: three or more close sizes that differ only in N, "
        "as `gemmtune import --tokens` writes",
        options.output.string());
  }
  return sizes;
}

// This weighs a size for the estimate of the time left. Whatever the size, checks and samples take
// about this long for each launch.
double workOf(const Winner& winner) {
  constexpr double kMicrosecondsAroundLaunch = 20000;
  return winner.microseconds + kMicrosecondsAroundLaunch;
}

// Opens the store that keeps the times for the report. They are worth printing even if they cannot
// be kept.
std::optional<Results> storeFor(const std::filesystem::path& folder, const FinishedRun& run,
                                const DeviceInfo& device, Console& console) {
  if (modelOf(device) != modelOf(run.info)) {
    console.notice(fmt::format("these winners were tuned on {}, so these times are not stored",
                               describe(run.device, run.info)));
    return std::nullopt;
  }
  try {
    return Results(storeIn(folder));
  } catch (const Error& error) {
    console.notice(fmt::format("these times are not stored: {}", error.what()));
    return std::nullopt;
  }
}

std::optional<MeasuredPeaks> measureCpuPeaks(const DeviceInfo& device) {
  if (device.target.backend != Backend::Cpu) return std::nullopt;
  const auto gflops = measurePeakGflops(device);
  if (!gflops) return std::nullopt;
  return MeasuredPeaks{*gflops, measureReadBandwidth(device)};
}

std::vector<Row> compareAll(const std::vector<ComparedSize>& sizes, const TimingDemands& timing,
                            const std::vector<std::string>& peers, WorkerClient& worker,
                            std::optional<Results>& store, Console& console) {
  double work = 0;
  for (const ComparedSize& size : sizes) work += workOf(size.winner);
  const char* label = worker.device().backend == Backend::Cpu ? labelOfBusyCores() : "";
  std::vector<Row> rows;
  TimeLeft timeLeft(work);
  size_t position = 0;
  for (const auto& [winner, implementation] : sizes) {
    const Shape& shape = winner.subject.shape;
    const auto status =
        fmt::format("comparing size {} of {}, {}", ++position, sizes.size(), describe(shape));
    console.working(status, timeLeft.seconds());
    Row row{winner.subject, compareWithPeers(worker, implementation, winner.microseconds,
                                             winner.subject, timing, peers)};
    row.comparison.bestPeer += label;
    for (std::string& peer : row.comparison.peers) peer += label;
    timeLeft.advance(workOf(winner));
    console.notices(row.comparison.notices);
    if (!row.comparison.best) {
      console.notice(
          fmt::format("no peer computes {}, so it is not in the ratio", describe(shape)));
      continue;
    }
    console.finished(fmt::format("{}: ratio {:.3f}{}", status, row.ratio(),
                                 ratioLabel(differsFromPeers(row.subject.type))));
    rows.push_back(row);
    const Comparison& times = row.comparison;
    if (store) store->addComparison(winner, {times.bestPeer, times.ours, *times.best});
  }
  console.clear();
  if (rows.empty()) {
    throw Error("no peer computed any of the sizes{}",
                worker.device().backend == Backend::Cpu
                    ? ". For 16-bit floats, int8, a bias or an activation, name oneDNN with --peer"
                    : "");
  }
  return rows;
}

void placeUnderRoofline(std::vector<Row>& rows, const DeviceInfo& device,
                        const std::optional<MeasuredPeaks>& peaks) {
  std::vector<ProblemType> types;
  for (const Row& row : rows) {
    const ProblemType& type = row.subject.type;
    if (std::ranges::count(types, type) == 0) types.push_back(type);
  }
  for (const ProblemType& type : types) {
    auto roofline = rooflineOf(device, peaks, type);
    if (!roofline) continue;
    for (const auto& [subject, times, reached] : rows) {
      if (subject.type != type) continue;
      roofline->raiseTo(subject, std::min(times.ours.median(), times.best->median()));
    }
    for (auto& [subject, times, reached] : rows) {
      if (subject.type != type || flopsOf(subject.shape) == 0) continue;
      reached = roofline->reachedBy(subject, times.ours.median());
    }
  }
}

double ratioOf(const std::vector<Row>& rows) {
  GeometricMean mean;
  for (const Row& row : rows) mean.add(row.ratio());
  return mean.value();
}

std::optional<double> meanOfRoofline(const std::vector<Row>& rows) {
  GeometricMean mean;
  for (const Row& row : rows) mean.add(row.ofRoofline.value_or(0));
  return mean.count() > 0 ? std::optional(mean.value()) : std::nullopt;
}

std::string percentText(std::optional<double> fraction) {
  return fraction ? fmt::format("{:.0f}%", 100 * *fraction) : "-";
}

bool arithmeticDiffers(const std::vector<Row>& rows) {
  return std::ranges::any_of(rows,
                             [](const Row& row) { return differsFromPeers(row.subject.type); });
}

std::string peerNamesOf(const std::vector<Row>& rows) {
  std::set<std::string> names;
  for (const Row& row : rows)
    names.insert(row.comparison.peers.begin(), row.comparison.peers.end());
  return fmt::format("{}", fmt::join(names, "; "));
}

void printComparisonJson(const std::vector<Row>& rows, const DeviceInfo& device) {
  Json list = Json::array();
  for (const auto& [subject, times, reached] : rows) {
    const Shape& shape = subject.shape;
    Json& row = list.emplace_back(Json{{"size", {shape.m, shape.n, shape.batch, shape.k}},
                                       {"us", times.ours.median()},
                                       {"peer_us", times.best->median()},
                                       {"peer", times.bestPeer}});
    if (times.firstChoice) row["peer_first_us"] = times.firstChoice->median();
    if (reached) row["of_roofline"] = *reached;
  }
  Json report{{"device", device.name},
              {"peer", peerNamesOf(rows)},
              {"ratio", ratioOf(rows)},
              {"different_arithmetic", arithmeticDiffers(rows)},
              {"rows", list}};
  if (const auto reached = meanOfRoofline(rows)) report["of_roofline"] = *reached;
  printJson(report);
}

void printTable(const std::vector<Row>& rows, const WorkerClient& worker) {
  Table table({"M", "N", "batch", "K", "us", "spread", "GFLOP/s", "of roofline", "peer us",
               "spread", "first choice us", "ratio"});
  for (const Row& row : rows) {
    const auto& [subject, times, reached] = row;
    const Shape& shape = subject.shape;
    table.add({std::to_string(shape.m), std::to_string(shape.n), std::to_string(shape.batch),
               std::to_string(shape.k), fmt::format("{:.1f}", times.ours.median()),
               fmt::format("{:.1f}%", 100 * times.ours.spread()),
               fmt::format("{:.1f}", gflopsOf(subject.type, shape, times.ours.median())),
               percentText(reached), fmt::format("{:.1f}", times.best->median()),
               fmt::format("{:.1f}%", 100 * times.best->spread()),
               times.firstChoice ? fmt::format("{:.1f}", times.firstChoice->median()) : "-",
               fmt::format("{:.3f}", row.ratio())});
  }
  fmt::print(
      "{}\npeer: {}\n\n{}\nratio: {:.3f} (the peer's time over ours; geometric mean of {}){}\n",
      describe(worker.device(), worker.info()), peerNamesOf(rows), table.text(), ratioOf(rows),
      rows.size(), ratioLabel(arithmeticDiffers(rows)));
  if (const auto reached = meanOfRoofline(rows))
    fmt::print("of the roofline: {}\n", percentText(reached));
}

int compareCommand(const CompareOptions& options) {
  catchInterrupts();
  const FinishedRun run = finishedRunIn(options.output);
  WorkerClient worker(options.device ? DeviceId::parse(*options.device) : run.device,
                      workerOptions());
  if (worker.info().target.architecture != run.info.target.architecture) {
    throw InputError("{} was tuned on {}, and cannot be compared on {}", options.output.string(),
                     describe(run.device, run.info), describe(worker.device(), worker.info()));
  }
  Console console;
  // The report shows only tuned sizes.
  std::optional<Results> store =
      options.between > 0 ? std::nullopt : storeFor(options.output, run, worker.info(), console);
  const Descriptor lock = waitForDevice(worker, console);
  const auto peaks = options.noPeaks ? std::nullopt : measureCpuPeaks(worker.info());
  if (store && peaks) store->setPeaks(*peaks);
  if (const auto hidden = variablesHiddenFromPeers(worker.info().target);
      worker.device().backend == Backend::Cpu && !hidden.empty()) {
    console.notice(
        fmt::format("the peer runs without {} from your environment, so that it is not slowed down",
                    fmt::join(hidden, ", ")));
  }
  const auto peers = options.peers.empty() ? std::vector<std::string>{""} : options.peers;
  std::optional<TemporaryFolder> scratch;
  const std::vector<ComparedSize> sizes =
      options.between > 0
          ? sizesBetweenRungs(run, options,
                              scratch.emplace(std::filesystem::temp_directory_path()).path(),
                              worker, console)
          : tunedSizesOf(run, worker);
  std::vector<Row> rows = compareAll(sizes, run.timing, peers, worker, store, console);
  placeUnderRoofline(rows, worker.info(), peaks);
  if (options.json) {
    printComparisonJson(rows, worker.info());
  } else {
    printTable(rows, worker);
  }
  if (store) {
    const auto page = writeReport({storeIn(options.output)}, options.output / kReportFile);
    console.relay("report: " + page.string());
  }
  return 0;
}

}  // namespace

void addCompareCommand(CLI::App& app, Action& action) {
  const auto [compare, comparing] = addCommand(
      app, action, "compare", "Time the winners beside the vendor's library", compareCommand);
  compare->add_option("out", comparing->output, "The folder that tune wrote")->required();
  compare
      ->add_option("--peer", comparing->peers, "A library's path; of several, the fastest counts")
      ->allow_extra_args(false);
  compare->add_option("--device", comparing->device, "Instead of the device that was tuned");
  CLI::Option* between =
      compare
          ->add_option("--between", comparing->between,
                       "Instead, the library at so many untuned N on each ladder")
          ->check(CLI::Range(1, 1000));
  compare->add_option("--seed", comparing->seed, "For other untuned N")->needs(between);
  compare->add_flag("--no-peaks", comparing->noPeaks, "Do not measure a CPU's roofline");
  compare->add_flag("--json", comparing->json, "Report in JSON");
}

}  // namespace gemmtune
