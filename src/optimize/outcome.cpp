#include "optimize/outcome.h"

#include <algorithm>
#include <cmath>

namespace gemmtune {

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

CallOutcome outcomeOf(const ProgramCall& call, const PackedLibrary& library) {
  const std::vector<const Verdict*> verdicts = verdictsOn(call, library);
  CallOutcome outcome{.call = &call, .betweenRungs = verdicts.size() > 1};
  if (!verdicts.empty()) {
    const Verdict& below = *verdicts.front();
    const Verdict& above = *verdicts.back();
    outcome.served = below.wins != 0 && above.wins != 0;
    if (below.microseconds > 0 && above.microseconds > 0) {
      const double gap = flopsOf(above.shape) - flopsOf(below.shape);
      const double part = gap > 0 ? (flopsOf(call.subject.shape) - flopsOf(below.shape)) / gap : 0;
      outcome.vendorMicroseconds =
          std::lerp(below.vendorMicroseconds, above.vendorMicroseconds, part);
      outcome.microseconds = std::lerp(below.microseconds, above.microseconds, part);
    }
    if (outcome.served) {
      outcome.remark = usesTf32x3(above, library) ? "as tf32x3" : "";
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
