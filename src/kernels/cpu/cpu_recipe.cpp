#include "kernels/cpu/cpu_recipe.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/common/passes.h"

namespace gemmtune {

std::vector<std::string_view> withCpuParameters(std::vector<std::string_view> own) {
  own.insert(own.end(), {"CacheBlock", "PrefetchA", "ThreadSplit", "ThreadSplitK", "ThreadLimit",
                         "AssertFree0ElementMultiple", "AssertFree1ElementMultiple",
                         "AssertSummationElementMultiple"});
  return own;
}

bool hasExtension(const Target& target, std::string_view extension) {
  return std::ranges::count(target.extensions, extension) > 0;
}

std::variant<Recipe, Rejection> cpuRecipeOf(CpuKernelPlan plan, const ParameterReader& parameters,
                                            const ProblemType& type, const Target& target) {
  CpuSchedule& schedule = plan.schedule;
  if (const IntList& block = parameters.list("CacheBlock"); !block.empty()) {
    schedule.cacheBlock = {block[0], block[1], block[2]};
  }
  schedule.threadSplit = parameters.integer("ThreadSplit");
  schedule.threadSplitK = parameters.integer("ThreadSplitK");
  schedule.threadLimit = parameters.integer("ThreadLimit");
  const int sharing = parameters.integer("SharedPacking");
  schedule.sharedA = schedule.sharedA && (sharing & 1) != 0;
  schedule.sharedB = schedule.sharedB && (sharing & 2) != 0;
  schedule.walksGroups = type.isGrouped();
  schedule.finishesLast = type.epilogue.gate == GateLayout::Halves;
  const int shared = (schedule.sharedA ? 1 : 0) + (schedule.sharedB ? 2 : 0);
  if (const auto rejection = firstBroken(
          {{schedule.threadSplitK == 1 || (!schedule.walksGroups && !schedule.finishesLast),
            "groups and a gate in halves need ThreadSplitK: 1"},
           {shared == 0 || (!schedule.walksGroups && !schedule.finishesLast),
            "groups and a gate in halves need SharedPacking: 0"}})) {
    return *rejection;
  }
  // A task has as many panels of gates as of their up projections.
  if (schedule.finishesLast) plan.tile[0] *= 2;
  if (!schedule.packedA && parameters.integer("PrefetchA") == 0)
    plan.text.macro("GEMMTUNE_PREFETCH_A", "0");
  if (shared != 0) plan.text.macro("GEMMTUNE_SHARED_PACKING", std::to_string(shared));
  const auto passOf = [&](PassKind kind, std::string_view kernel) {
    return Pass{kind, plan.text.instantiate(kernel, 1), GridRule::CpuTasks, plan.tile};
  };
  Recipe recipe{.preconditions = parameters.asserted(),
                .schedule = schedule,
                .accumulatorBytes = plan.accumulatorBytes};
  if (shared != 0) recipe.passes.push_back(passOf(PassKind::Repack, "SharedPacking"));
  recipe.passes.push_back(passOf(PassKind::Multiply, plan.kernel));
  Preconditions& needs = recipe.preconditions;
  needs.unitElementStrides = true;
  needs.extension = plan.extension;
  if (type.isGated()) {
    // Up projections that are a half of their own must start with a strip, or a packed tile.
    const int unit = type.a.prepacked ? kStripRows : isPacked(type.a.stored) ? kPackedRows : 1;
    const int rows = schedule.finishesLast ? 2 * unit : 2;
    needs.multipleOfM = std::lcm(needs.multipleOfM, rows);
  }
  addPasses(recipe, type, target);
  return recipe;
}

}  // namespace gemmtune
