#include "cli/compared_sizes.h"

#include <algorithm>

#include "base/error.h"
#include "select/chooser.h"
#include "select/ladders.h"
#include "tune/output/timing_method.h"
#include "tune/output/winners.h"
#include "tune/pack/verify.h"

namespace gemmtune {
namespace {

PackedLibrary libraryOfRun(const FinishedRun& run, const std::filesystem::path& out,
                           WorkerClient& worker, Observer& observer) {
  std::vector<LogicFile> sources;
  for (const std::filesystem::path& file : logicFilesIn(out)) {
    Logic logic = readLogicWithMethods(file);
    if (logic.deviceName == run.info.name) sources.push_back({file, std::move(logic)});
  }
  return packFor(worker, sources, observer);
}

Chooser chooserOfPacked(const PackedProblem& problem, const DeviceInfo& device) {
  return {
      problem.type, {problem.solutions.begin(), problem.solutions.end()}, problem.entries, device};
}

}  // namespace

std::vector<ComparedSize> tunedSizesOf(const FinishedRun& run, WorkerClient& worker) {
  const CompiledKernels kernels = compileWinners(run.winners, worker);
  std::vector<ComparedSize> sizes;
  sizes.reserve(run.winners.size());
  for (const Winner& winner : run.winners) {
    sizes.push_back({winner, contenderOf(winner.recipe, kernels)});
  }
  return sizes;
}

std::vector<ComparedSize> sizesBetweenRungs(const FinishedRun& run,
                                            const std::filesystem::path& out,
                                            const BetweenOptions& options,
                                            const std::filesystem::path& scratch,
                                            WorkerClient& worker, Observer& observer) {
  std::vector<ComparedSize> sizes;
  for (const PackedProblem& problem : libraryOfRun(run, out, worker, observer).problems) {
    const Chooser chooser = chooserOfPacked(problem, worker.info());
    std::vector<const Case*> tuned;
    std::vector<Shape> shapes;
    for (const Winner& winner : run.winners) {
      if (winner.subject.type != problem.type) continue;
      tuned.push_back(&winner.subject);
      shapes.push_back(winner.subject.shape);
    }
    for (const Ladder& ladder : laddersOf(shapes)) {
      // One seed for all, so that a model's weights meet the same counts.
      for (const int64_t n : ladder.drawBetween(options.counts, options.seed)) {
        Case subject = *tuned[ladder.rungs[ladder.rungAbove(n)].index];
        subject.shape = ladder.shapeAt(problem.type, n);
        const std::optional<Choice> choice = chooser.choose({subject.shape});
        if (!choice) throw Error("no solution serves {}", describe(subject.shape));
        // An earlier run into the folder may have tuned this count.
        if (choice->entry) continue;
        const PackedSolution& solution = problem.solutions[choice->offer];
        sizes.push_back({{solution.name, solution.recipe, subject, choice->microseconds},
                         unpacked(solution, scratch)});
      }
    }
  }
  if (sizes.empty()) {
    throw InputError(
        "{} has no ladder with untuned counts: three or more close sizes that differ only in N, "
        "as `gemmtune import --tokens` writes",
        out.string());
  }
  return sizes;
}

}  // namespace gemmtune
