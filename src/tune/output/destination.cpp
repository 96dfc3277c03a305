#include "tune/output/destination.h"

#include <algorithm>

#include "base/files.h"
#include "tune/output/kept_results.h"
#include "tune/output/output_folder.h"
#include "tune/output/winners.h"
#include "tune/pack/verify.h"

namespace gemmtune {
namespace {

// Of a budget, for writing the files.
constexpr double kClosingShare = 0.04;
constexpr double kMostClosingSeconds = 20;
// Earlier results are read and written again at the end, in about this many times a first reading.
constexpr int kWritingsPerReading = 4;

// How long the reading takes tells how much of the budget to keep for writing them again.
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

double FolderDestination::closingSeconds(double budgetSeconds) const {
  return std::min(kClosingShare * budgetSeconds, kMostClosingSeconds);
}

Results& FolderDestination::open(const Plan& plan, const Config& config, const DeviceInfo& device) {
  makeOutputFolder(folder_);
  OutputFiles(folder_).requireRoomFor(plan, config, device);
  return results_.emplace(folder_ / "results.db");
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
  return publishInFolder(problems, folder_, config, worker, results_.value(), observer);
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
  // No kernels are kept beside this logic, so those of the cache are packed, if they are the same.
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
