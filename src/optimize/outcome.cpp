#include "optimize/outcome.h"

#include <algorithm>

#include "runtime/expected_times.h"
#include "select/launch_plan.h"

namespace gemmtune {
namespace {

// Estimates the times of the kernel that a shim would run between two rungs that won.
std::optional<SamplePair> timesBetweenGpuWins(std::span<const Verdict* const> rungs,
                                              const Shape& shape, const PackedLibrary& library,
                                              const DeviceInfo& device) {
  for (const Verdict* rung : {rungs.back(), rungs.front()}) {
    const PackedProblem& problem = library.problems.at(rung->problem);
    const Recipe& recipe = problem.solutions.at(rung->solution).recipe;
    if (whyNotServed(recipe, shape, device)) continue;
    return timesOfGpuKernel(rungs, *rung, problem.type, recipe, shape, device);
  }
  return std::nullopt;
}

}  // namespace

std::vector<const Verdict*> verdictsOn(const ProgramCall& call, const PackedLibrary& library) {
  const auto ofKind = library.verdicts.find(call.key);
  if (ofKind == library.verdicts.end()) return {};
  return verdictsOn(call.subject.type, call.subject.shape, ofKind->second, call.onGpu());
}

bool usesTf32x3(const Verdict& verdict, const PackedLibrary& library) {
  return library.problems.at(verdict.problem).type.a.multiplied == DataType::TF32x3;
}

bool isKeptInvariant(const ProgramCall& call, const PackedLibrary& library) {
  const ProblemKey problemKey = translate(call.recorded.sample.call).problemKey;
  const Shape& shape = call.subject.shape;
  return std::ranges::any_of(library.problems, [&](const PackedProblem& problem) {
    return problem.type.batchInvariant && serves(problem.type, problemKey) &&
           std::ranges::any_of(problem.entries, [&](const TunedSize& entry) {
             return entry.shape.m == shape.m && entry.shape.k == shape.k;
           });
  });
}

CallOutcome outcomeOf(const ProgramCall& call, const PackedLibrary& library,
                      const DeviceInfo& device) {
  const std::vector<const Verdict*> verdicts = verdictsOn(call, library);
  CallOutcome outcome{.call = &call, .betweenRungs = verdicts.size() > 1};
  if (!verdicts.empty()) {
    const Verdict& below = *verdicts.front();
    const Verdict& above = *verdicts.back();
    outcome.served = below.wins != 0 && above.wins != 0;
    SamplePair times = interpolatedTimes(verdicts, call.subject.shape);
    const bool isBetweenGpuWins = outcome.served && outcome.betweenRungs && call.onGpu();
    if (isBetweenGpuWins) {
      const auto expected = timesBetweenGpuWins(verdicts, call.subject.shape, library, device);
      outcome.served = expected && winsOnGpu(*expected);
      times = expected.value_or(times);
    }
    if (below.microseconds > 0 && above.microseconds > 0) {
      outcome.vendorMicroseconds = times.vendor;
      outcome.microseconds = times.ours;
    }
    if (outcome.served) {
      outcome.remark = usesTf32x3(above, library) ? "as tf32x3" : "";
    } else if (isBetweenGpuWins) {
      outcome.remark = kFitsTilesPoorly;
    } else if (!outcome.microseconds) {
      outcome.remark = "we have no fast kernel for it";
    } else if (outcome.betweenRungs) {
      outcome.remark = "a rung beside it is no win";
    } else {
      outcome.remark = *outcome.microseconds < *outcome.vendorMicroseconds
                           ? "ours is not surely faster"
                           : "ours is no faster";
    }
  }
  if (isKeptInvariant(call, library)) {
    outcome.served = true;
    outcome.remark = kKeptInvariant;
  }
  return outcome;
}

}  // namespace gemmtune
