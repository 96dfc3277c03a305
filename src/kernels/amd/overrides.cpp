#include "kernels/amd/overrides.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/invariance.h"
#include "kernels/parameters.h"

namespace gemmtune {
namespace {

void noteScheduler(Overrides& overrides, const Recipe& recipe, const ProblemType& type) {
  const GpuSchedule& launch = recipe.gpu();
  overrides.settle("StreamK", launch.streamK, "there is no other");
  if (launch.streamK != 0) overrides.ignore("GlobalSplitU", "StreamK divides K");
  if (launch.streamK != 0 || type.grouping == Grouping::RaggedK) {
    overrides.settle("StaggerU", 0, "StreamK and groups along K are not staggered");
  }
  if (launch.staggerCount > 1) {
    overrides.settle("StaggerUStride",
                     launch.staggerStride * recipe.multiply().tile[2] * bytesOf(type.a.multiplied),
                     "it must be a power of two of K tiles");
  }
  if (type.isGrouped() && std::abs(launch.rasterGroupSize) > 1) {
    overrides.settle("WorkGroupMapping", launch.rasterGroupSize, "the groups decide its direction");
  }
}

}  // namespace

int Overrides::settle(const std::string& name, int used, std::string_view reason) {
  if (const int asked = parameters_.integer(name);
      parameters_.has(name) && asked != -1 && asked != used) {
    add(fmt::format("{} {} to {}, as {}", name, asked, used, reason));
  }
  return used;
}

void Overrides::ignore(const std::string& name, std::string_view reason) {
  if (const Value& asked = parameters_.valueOf(name); asked != findParameter(name)->defaultValue)
    add(fmt::format("{} {} is ignored, as {}", name, toText(asked), reason));
}

void Overrides::add(std::string line) {
  if (std::ranges::count(lines_, line) == 0) lines_.push_back(std::move(line));
}

std::string Overrides::nameSetAmong(std::vector<std::string> names) const {
  const auto set = std::ranges::find_if(
      names, [&](const auto& name) { return parameters_.integer(name) != -1; });
  return set != names.end() ? *set : names.back();
}

std::string Overrides::nameOfLoadWidth(const SmemTile& smem) const {
  return nameSetAmong({"GlobalLoadVectorWidth" + smem.name, "GlobalReadVectorWidth" + smem.name,
                       "GlobalReadVectorWidth"});
}

void Overrides::settleLoadWidth(const SmemTile& smem) {
  // A width of -2 is Tensile's other way of saying 1.
  if (parameters_.integer(nameOfLoadWidth(smem)) == -2) return;
  settle(nameOfLoadWidth(smem), smem.loadWidth,
         "a load has at most 16 bytes, and must divide the tile's lines");
}

void Overrides::settlePadding(const SmemTile& smem, int depth) {
  settle("LdsPad" + smem.name,
         smem.smemStride + smem.blockPad - (smem.isKMajorInSmem ? depth : smem.tile),
         "accesses to LDS must stay aligned");
}

std::vector<std::string> sharedOverridesOf(const Parameters& given, const Recipe& recipe,
                                           const ProblemType& type, const Target& target) {
  const Parameters kept = withFixedOrder(given, type);
  const ParameterReader parameters(kept);
  Overrides overrides(parameters);
  for (const auto& [name, value] : given) {
    // Without splits, the way of reducing them says nothing.
    if (parameters.valueOf(name) == value || name == "GlobalSplitUAlgorithm") continue;
    overrides.add(fmt::format("{} {} to {}, as the type is batch-invariant", name, toText(value),
                              toText(parameters.valueOf(name))));
  }
  overrides.settle("WavefrontSize", target.waveSize, "kernels have no other on this GPU");
  if (parameters.integer("TransposeLDS") > 1)
    overrides.settle("TransposeLDS", 1, "an operand with M or N contiguous stays so");
  for (const char* name : {"PipelineStages", "OverlapLaunch", "SpreadGroups", "EarlyPrefetch",
                           "BulkLoads", "FenceSteps"}) {
    overrides.ignore(name, "it is for NVIDIA's GPUs");
  }
  noteScheduler(overrides, recipe, type);
  return overrides.lines();
}

}  // namespace gemmtune
