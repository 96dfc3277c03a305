#include "tune/output/destination.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "report/report.h"
#include "runtime/library_file.h"
#include "tune/kept/kept_kernels.h"
#include "tune/output/group_tables.h"
#include "tune/output/kept_results.h"
#include "tune/output/output_folder.h"
#include "tune/output/winners.h"
#include "tune/pack/verify.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

// This share of a budget is held back for writing the output files.
constexpr double kClosingShare = 0.04;
constexpr double kMostClosingSeconds = 20;
// Merging and rewriting earlier results at the end takes about this many times as long as reading
// them.
constexpr int kWritingsPerReading = 4;

std::string describeOtherDevice(const JoinedResults& joined, const fs::path& out) {
  return fmt::format(
      "{} holds results from {}, which cannot join this device's, and this run does not replace {} "
      "of them",
      out.string(), joined.otherDevice, joined.ofOtherDevices);
}

class Publisher {
 public:
  Publisher(std::vector<ProblemResult>& problems, const fs::path& out, const Config& config,
            WorkerClient& worker, Results& results, Observer& observer)
      : problems_(problems),
        out_(out),
        config_(config),
        worker_(worker),
        results_(results),
        observer_(observer),
        files_(out) {
    published_.logic.resize(problems.size());
  }

  Published run() {
    // Shards on other devices may end at the same time.
    const FileLock lock(out_);
    if (!config_.settings.timed) {
      writeTables();
    } else if (joinAll()) {
      writeResults();
    } else {
      return std::move(published_);
    }
    for (const auto& notice : {files_.noticeOfSuperseded(), files_.noticeOfOthers()}) {
      if (notice) published_.notices.push_back(*notice);
    }
    return std::move(published_);
  }

 private:
  // Joins each problem's results with the earlier ones. Returns false if writing would lose
  // results.
  bool joinAll() {
    earlier_ = {files_.tunedLogic(), results_.finishedRun()};
    bool isAnyWithdrawn = false;
    for (ProblemResult& problem : problems_) {
      joined_.push_back(joinWithEarlier(problem, earlier_, config_, worker_.info()));
      isAnyWithdrawn = isAnyWithdrawn || joined_.back().withdrawn > 0;
    }
    const bool hadResults =
        !earlier_.logic.empty() || (earlier_.run && !earlier_.run->winners.empty());
    if (hadResults && !isAnyWithdrawn && std::ranges::none_of(problems_, hasWinner)) {
      published_.notices.push_back(
          fmt::format("this run has no winner, so {} stays as it was", out_.string()));
      return false;
    }
    for (const JoinedResults& joined : joined_) {
      if (joined.ofOtherDevices == 0) continue;
      published_.shortfalls.push_back(describeOtherDevice(joined, out_) +
                                      ". They all stay, and only results.db has this run's "
                                      "measurements; finish every size, or use another folder");
      return false;
    }
    return true;
  }

  // Packing can fail or be interrupted, so it comes before any file is replaced. The library is
  // then written before the logic, so that it is never the older of the two.
  void writeResults() {
    std::vector<LogicFile> sources;
    std::map<fs::path, std::string> texts;
    for (size_t index = 0; index < problems_.size() && config_.logic; ++index) {
      const Logic& logic = joined_[index].logic;
      if (logic.rows.empty()) continue;
      keepKernelsOf(problems_[index], logic);
      const fs::path file = files_.logicFile(logic, *problems_[index].plan);
      const std::string& text = texts[file] = logicText(logic);
      if (config_.libraryClient) sources.push_back({file, readLogicText(file, text)});
      published_.logic[index] = file;
    }
    std::optional<std::string> library;
    if (!sources.empty())
      library = packTunedLogic(sources, worker_, observer_, published_.shortfalls);

    writeTables();
    const auto isStale = [&](const LogicFile& one) { return !texts.contains(one.file); };
    const auto changes = [](const auto& one) { return !OutputFiles::holds(one.first, one.second); };
    if (library) {
      published_.library = out_ / kLibraryFile;
      files_.replace(*published_.library, *library);
    } else if (isLibraryFile(out_ / kLibraryFile) &&
               (std::ranges::any_of(earlier_.logic, isStale) ||
                std::ranges::any_of(texts, changes))) {
      files_.setAside(out_ / kLibraryFile);
    }
    for (const auto& [file, text] : texts) files_.replace(file, text);
    for (const LogicFile& one : earlier_.logic) {
      if (isStale(one)) files_.setAside(one.file);
      files_.addKernelsToSuperseded(one);
    }
    noteRowsLeftOut();
    results_.setFinishedRun(finishedRun());
    published_.report = writeReport({storeIn(out_)}, out_ / kReportFile);
  }

  void noteRowsLeftOut() {
    for (const JoinedResults& joined : joined_) {
      std::set<Shape> leftOut;
      for (const auto& [file, logic] : earlier_.logic) {
        if (logic.problem.type != joined.logic.problem.type) continue;
        for (const LogicRow& row : logic.rows) leftOut.insert(row.shape);
      }
      for (const LogicRow& row : joined.logic.rows) leftOut.erase(row.shape);
      if (leftOut.empty()) continue;
      published_.notices.push_back(fmt::format(
          "{}: {} earlier row(s) are left out of the logic, as {}", joined.logic.problem.operation,
          leftOut.size(),
          joined.withdrawn > 0 ? "their kernels are wrong" : "the config lacks their sizes"));
    }
  }

  void keepKernelsOf(const ProblemResult& problem, const Logic& logic) {
    for (const auto& [id, implementation] : problem.implementations)
      keepKernels(implementation, out_);
    std::set<const LogicFile*> sources;
    for (const auto& [shape, incumbent] : problem.plan->incumbents)
      sources.insert(incumbent.source);
    for (const LogicFile* source : sources) {
      if (source != nullptr) copyKeptKernels(logic, outFolderOf(source->file), out_);
    }
  }

  void writeTables() {
    for (const ProblemResult& problem : problems_) {
      const ProblemPlan& plan = *problem.plan;
      const std::vector<GroupTable> tables = tablesOf(problem);
      for (size_t index = 0; index < tables.size(); ++index) {
        const auto& [group, table, solutions] = tables[index];
        if (group.sizes.empty() && !plan.groups[index].otherShards.empty()) continue;
        const std::string stem = files_.dataStem(config_, plan, index);
        files_.replace(stem + ".csv", benchmarkCsv(config_, *plan.problem, group, table));
        files_.replace(stem + ".yaml",
                       benchmarkDataText(config_.dialect, *plan.problem, group, solutions));
      }
    }
  }

  FinishedRun finishedRun() {
    FinishedRun run{worker_.device(), worker_.info(), config_.settings.timing};
    for (size_t index = 0; index < problems_.size(); ++index) {
      const ProblemPlan& plan = *problems_[index].plan;
      run.spaces.push_back({plan.problem->type, plan.general(), plan.rejections});
      std::set<Shape> won;
      for (Winner& winner : joined_[index].winners) {
        won.insert(winner.subject.shape);
        run.winners.push_back(std::move(winner));
      }
      addUntuned(problems_[index], won, run);
    }
    return run;
  }

  std::vector<ProblemResult>& problems_;
  const fs::path& out_;
  const Config& config_;
  WorkerClient& worker_;
  Results& results_;
  Observer& observer_;
  OutputFiles files_;
  EarlierOutputs earlier_;
  std::vector<JoinedResults> joined_;  // by problem
  Published published_;
};

// Throws InputError if the Publisher would refuse this shard whatever it finds, so that no time is
// spent tuning it.
void requireRoomForShard(const Plan& plan, const fs::path& out, const Config& config,
                         const DeviceInfo& device, Results& results) {
  const EarlierOutputs earlier{OutputFiles(out).tunedLogic(), results.finishedRun()};
  for (const ProblemPlan& problem : plan.problems) {
    ProblemResult untried{&problem};
    const JoinedResults joined = joinWithEarlier(untried, earlier, config, device);
    if (joined.ofOtherDevices == 0) continue;
    throw InputError("{}, which belong to other shards; use another folder",
                     describeOtherDevice(joined, out));
  }
}

// This also moves the deadline forward, by the time that rewriting these results is likely to take.
void readEarlierWinners(Plan& plan, Results& results, const DeviceInfo& device,
                        std::optional<Moment>& deadline) {
  const Moment beforeReading = Moment::clock::now();
  if (const auto run = results.finishedRun()) addEarlierWinners(plan, *run, device);
  if (!deadline) return;
  const Moment now = Moment::clock::now();
  const auto left = std::max(*deadline, now) - now;
  *deadline -= std::min(kWritingsPerReading * (now - beforeReading), left / 2);
}

void takeOverChecks(PackedLibrary& library, const PackedLibrary& known) {
  for (PackedProblem& problem : library.problems) {
    const auto same = std::ranges::find(known.problems, problem.type, &PackedProblem::type);
    if (same == known.problems.end()) continue;
    for (PackedSolution& solution : problem.solutions) {
      const auto passed = [&](const PackedSolution& had) {
        return had.verified && had.hasKernelsOf(solution);
      };
      solution.verified = solution.verified || std::ranges::any_of(same->solutions, passed);
    }
  }
}

}  // namespace

std::string packTunedLogic(const std::vector<LogicFile>& sources, WorkerClient& worker,
                           Observer& observer, std::vector<std::string>& failures) {
  PackedLibrary library = packFor(worker, sources, observer, Evidence::StoredVerdict);
  std::ranges::move(verifyLibrary(library, VerifyScope::Unverified, worker, observer),
                    std::back_inserter(failures));
  return libraryBytes(library);
}

double FolderDestination::closingSeconds(double budgetSeconds) const {
  return std::min(kClosingShare * budgetSeconds, kMostClosingSeconds);
}

Results& FolderDestination::open(const Plan& plan, const Config& config, const DeviceInfo& device) {
  makeOutputFolder(folder_);
  OutputFiles(folder_).requireRoomFor(plan, config, device);
  return results_.emplace(storeIn(folder_));
}

void FolderDestination::prepare(Plan& plan, const Config& config, const DeviceInfo& device,
                                SweepOptions& sweeping) {
  sweeping.needsGeneralKernels = config.libraryClient;
  sweeping.probes = config.logic.has_value();
  if (sweeping.isShard && config.settings.timed) {
    requireRoomForShard(plan, folder_, config, device, results_.value());
  }
  readEarlierWinners(plan, results_.value(), device, sweeping.deadline);
}

Published FolderDestination::publish(std::vector<ProblemResult>& problems, const Config& config,
                                     WorkerClient& worker, Observer& observer) {
  return Publisher(problems, folder_, config, worker, results_.value(), observer).run();
}

Results& LibraryDestination::open(const Plan& /*plan*/, const Config& /*config*/,
                                  const DeviceInfo& /*device*/) {
  return results_;
}

void LibraryDestination::prepare(Plan& /*plan*/, const Config& /*config*/,
                                 const DeviceInfo& /*device*/, SweepOptions& sweeping) {
  sweeping.needsGeneralKernels = true;
}

Published LibraryDestination::publish(std::vector<ProblemResult>& problems, const Config& config,
                                      WorkerClient& worker, Observer& observer) {
  // This logic has no 4_Kernels/ folder, so the binaries come from the kernel cache. They count as
  // verified if their fingerprints match.
  const TemporaryFolder nowhere;
  std::vector<LogicFile> sources;
  for (const ProblemResult& problem : problems) {
    if (!hasWinner(problem)) continue;
    sources.push_back(
        {nowhere.path() / "logic/calls.yaml", logicOf(problem, config, worker.info())});
  }
  library_ = packFor(worker, sources, observer);
  takeOverChecks(library_, known_);
  observer.notices(verifyLibrary(library_, VerifyScope::Unverified, worker, observer));
  Published published;
  published.logic.resize(problems.size());
  return published;
}

}  // namespace gemmtune
