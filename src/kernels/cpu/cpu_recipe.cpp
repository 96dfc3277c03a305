#include "kernels/cpu/cpu_recipe.h"

#include <utility>

#include "kernels/common/passes.h"

namespace gemmtune {

std::vector<std::string_view> withCpuParameters(std::vector<std::string_view> own) {
  own.insert(own.end(), {"CacheBlock", "ThreadSplit", "ThreadSplitK", "ThreadLimit",
                         "AssertFree0ElementMultiple", "AssertFree1ElementMultiple",
                         "AssertSummationElementMultiple"});
  return own;
}

Recipe cpuRecipeOf(CpuKernelPlan plan, const ParameterReader& parameters, const ProblemType& type,
                   const Target& target) {
  CpuSchedule& schedule = plan.schedule;
  if (const IntList& block = parameters.list("CacheBlock"); !block.empty()) {
    schedule.cacheBlock = {block[0], block[1], block[2]};
  }
  schedule.threadSplit = parameters.integer("ThreadSplit");
  schedule.threadSplitK = parameters.integer("ThreadSplitK");
  schedule.threadLimit = parameters.integer("ThreadLimit");
  Recipe recipe{
      .preconditions = parameters.asserted(),
      .schedule = schedule,
      .accumulatorBytes = plan.accumulatorBytes,
      .passes = {
          {.kernel = std::move(plan.source), .grid = GridRule::CpuTasks, .tile = plan.tile}}};
  recipe.preconditions.unitElementStrides = true;
  recipe.preconditions.extension = plan.extension;
  addPasses(recipe, type, target);
  return recipe;
}

}  // namespace gemmtune
