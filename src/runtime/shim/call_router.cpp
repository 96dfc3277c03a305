#include "runtime/shim/call_router.h"

#include <algorithm>

#include "runtime/api/refusal.h"
#include "runtime/expected_times.h"
#include "runtime/shim/settings.h"
#include "select/launch_plan.h"

namespace gemmtune {

CallRouter::CallRouter(std::unique_ptr<OpenLibrary> library, DeviceInfo device, Serve serve)
    : library_(std::move(library)), device_(std::move(device)), serve_(serve) {
  if (!library_) return;
  const LibraryFile& file = library_->file();
  verdicts_ = file.verdicts();
  for (const auto& [key, verdicts] : verdicts_) sides_.admitWins(verdicts);
  for (size_t problem = 0; problem < file.types().size(); ++problem) {
    const bool invariant = file.types()[problem].batchInvariant;
    if (!verdicts_.empty() && !invariant) continue;
    if (verdicts_.empty() && invariant) sides_.admitAll();
    for (const TunedSize& entry : file.entries(problem)) {
      const Shape& shape = entry.shape;
      invariant ? sides_.admitWithAnyN(shape.m, shape.k) : sides_.admit(shape.m, shape.n, shape.k);
    }
  }
  if (serve_ == Serve::All || library_->logsUntuned()) sides_.admitAll();
}

const char* CallRouter::whyNoVerdict(const Shape& shape) const {
  for (const auto& [key, verdicts] : verdicts_) {
    for (const Verdict& verdict : verdicts) {
      if (std::ranges::all_of(kSides,
                              [&](Side side) { return verdict.shape.*side == shape.*side; })) {
        return "it was timed with other types, strides, threads or vendor library";
      }
    }
  }
  return "it was not optimized";
}

Routing CallRouter::byVerdicts(const Translation& translation, const CallKind& kind,
                               int64_t workspaceLimit) {
  const Shape& shape = translation.call.shape;
  const auto ofKind = verdicts_.find(verdictKeyOf(kind, device_.name, device_.units));
  if (ofKind == verdicts_.end()) return {.reason = whyNoVerdict(shape)};
  const bool onGpu = device_.target.backend != Backend::Cpu;
  const auto verdicts = verdictsOn(typeFor(translation.problemKey), shape, ofKind->second, onGpu);
  if (verdicts.empty()) return {.reason = whyNoVerdict(shape)};
  if (std::ranges::any_of(verdicts, [](const Verdict* one) { return one->wins == 0; })) {
    return {.reason = "ours was not measured to be faster"};
  }
  // Only a solution that was timed runs, whatever has been tuned since. That of the rung above
  // comes first, since it takes no longer at a smaller size.
  for (const Verdict* verdict : {verdicts.back(), verdicts.front()}) {
    const KernelTable& kernelTable = library_->kernelTable(verdict->problem);
    const auto solution = kernelTable.solutionAt(verdict->solution);
    if (!solution || whyNotServed(kernelTable.recipeOf(*solution), shape, device_)) continue;
    const Recipe& recipe = kernelTable.recipeOf(*solution);
    const ProblemType& type = library_->file().types().at(verdict->problem);
    const int64_t bytes = workspaceBytes(recipe, translation.call, device_.units);
    const bool mayBorrow = type.a.multiplied == DataType::TF32x3;
    if (bytes > workspaceLimit && !(mayBorrow && bytes <= lessAllowance(kMostBorrowedBytes))) {
      continue;
    }
    if (onGpu && verdicts.size() > 1 &&
        !winsOnGpu(timesOfGpuKernel(verdicts, *verdict, type, recipe, shape, device_))) {
      return {.reason = kFitsTilesPoorly};
    }
    return {&kernelTable, *solution, bytes, serve_ != Serve::All};
  }
  return {.reason = "the kernel that won nearby cannot run it"};
}

Routing CallRouter::routeAnew(const Translation& translation, const CallKind& kind) {
  try {
    checkStrides(translation);
  } catch (const Refusal&) {
    return {.reason = "its strides are invalid"};
  }
  const int64_t limit = lessAllowance(kind.workspaceBytes);
  Translation asked = translation;
  asked.problemKey.invariance = Invariance::Preferred;
  asked.tunedOnly = serve_ != Serve::All;
  if (!verdicts_.empty() && !library_->hasInvariantWeight(asked)) {
    const Routing routing = byVerdicts(translation, kind, limit);
    if (routing.kernelTable != nullptr || serve_ != Serve::All) return routing;
  }
  const Decision decision = library_->decide(asked, limit);
  if (decision.kernelTable == nullptr) {
    return {.reason = decision.status == GEMMTUNE_NOT_INVARIANT
                          ? "no batch-invariant kernel takes its strides within its workspace"
                          : "the library has no kernel that was tuned for it"};
  }
  if (serve_ != Serve::All &&
      !repeatsItsBits(decision.kernelTable->recipeOf(decision.choice.solution))) {
    return {.reason = "its kernel adds atomically, so results would not repeat"};
  }
  return {decision.kernelTable, decision.choice.solution, decision.choice.workspaceBytes,
          serve_ != Serve::All && !decision.batchInvariant};
}

Routing CallRouter::route(const Translation& translation, const CallKind& kind) {
  const MemoKey memoKey{kind, translation.call.shape};
  if (const Routing* known = routings_.find(memoKey)) return *known;
  const Routing routing = routeAnew(translation, kind);
  routings_.add(memoKey, routing);
  return routing;
}

}  // namespace gemmtune
