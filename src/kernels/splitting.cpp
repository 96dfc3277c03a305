#include "kernels/splitting.h"

#include <algorithm>
#include <bit>

#include "base/rounding.h"
#include "kernels/kernel_text.h"

namespace gemmtune {
namespace {

constexpr int kCombineLanes = 128;
constexpr int kStaggerOff = 4;

Pass combinePass(PassKind kind, const ProblemType& type) {
  const int width = kPartialColumnBytes / bytesOf(type.compute);
  return {.kind = kind,
          .kernel = KernelText("combine.h", type)
                        .constants({{"kLanes", kCombineLanes}, {"kWidth", width}})
                        .instantiate("Combine", kCombineLanes),
          .grid = GridRule::LaneLoop,
          .tile = {width, 1, 1},
          .lanes = kCombineLanes};
}

}  // namespace

void addOrderAndSplitting(Recipe& recipe, const ParameterReader& parameters,
                          const ProblemType& type) {
  LaunchValues& launch = recipe.launch;
  const int band = parameters.integer("WorkGroupMapping");
  launch.tileBand = std::abs(band) <= 1 ? 1 : band;

  const int mapping = parameters.integer("StaggerUMapping");
  if (parameters.integer("StaggerU") > 1 && mapping != kStaggerOff) {
    const int64_t slices = ceilDiv(std::max(parameters.integer("StaggerUStride"), 1),
                                   recipe.multiply().tile[2] * bytesOf(type.multiplyA));
    launch.staggerCount = parameters.integer("StaggerU");
    launch.staggerSlices = static_cast<int>(std::bit_ceil(static_cast<uint64_t>(slices)));
    launch.staggerMapping = mapping;
  }

  launch.splits = std::max(parameters.integer("GlobalSplitU"), 1);
  if (launch.splits == 1) return;
  if (parameters.word("GlobalSplitUAlgorithm") == "SingleBuffer") {
    recipe.passes.insert(recipe.passes.begin(), combinePass(PassKind::Zero, type));
  } else {
    recipe.workspace = {.elementBytes = bytesOf(type.compute), .partialSums = true};
    recipe.passes.push_back(combinePass(PassKind::Reduce, type));
  }
}

}  // namespace gemmtune
