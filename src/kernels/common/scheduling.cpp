#include "kernels/common/scheduling.h"

#include <algorithm>
#include <bit>

#include "base/rounding.h"
#include "kernels/common/passes.h"

namespace gemmtune {
namespace {

constexpr int kStaggerOff = 4;
constexpr int kLargestCluster = 8;
constexpr int kMostAutomaticSplits = 132;

int streamModeOf(const ParameterReader& parameters) {
  return std::min(parameters.integer("StreamK"), 3);
}

// Atomic additions are AtomicToD here, whatever the problem type.
SplitKReduction askedReduction(const ParameterReader& parameters) {
  if (streamModeOf(parameters) != 0) {
    return parameters.integer("StreamKAtomic") != 0 ? SplitKReduction::AtomicToD
                                                    : SplitKReduction::LastArrival;
  }
  const std::string& algorithm = parameters.word("GlobalSplitUAlgorithm");
  if (algorithm == "SingleBuffer") return SplitKReduction::AtomicToD;
  if (algorithm == "MultipleBuffer") return SplitKReduction::SecondKernel;
  return algorithm == "Cluster" ? SplitKReduction::Cluster : SplitKReduction::LastArrival;
}

void addStagger(Recipe& recipe, const ParameterReader& parameters, const ProblemType& type) {
  const int mapping = parameters.integer("StaggerUMapping");
  if (parameters.integer("StaggerU") <= 1 || mapping == kStaggerOff) return;
  if (streamModeOf(parameters) != 0) return;
  const int64_t tilesK = ceilDiv(std::max(parameters.integer("StaggerUStride"), 1),
                                 recipe.multiply().tile[2] * bytesOf(type.a.multiplied));
  recipe.gpu().staggerCount = parameters.integer("StaggerU");
  recipe.gpu().staggerStride = static_cast<int>(std::bit_ceil(static_cast<uint64_t>(tilesK)));
  recipe.gpu().staggerMapping = mapping;
}

}  // namespace

std::vector<std::string_view> withSharedParameters(std::vector<std::string_view> own) {
  own.insert(own.end(),
             {"DepthU", "PipelineStages", "MinWorkGroupsPerCU", "GlobalSplitU",
              "GlobalSplitUAlgorithm", "AdaptiveGemmGSUA", "StreamK", "StreamKAtomic",
              "WorkGroupMapping", "StaggerU", "StaggerUStride", "StaggerUMapping", "OverlapLaunch",
              "SpreadGroups", "EarlyPrefetch", "AssertFree0ElementMultiple",
              "AssertFree1ElementMultiple", "AssertSummationElementMultiple"});
  return own;
}

bool reducesInCluster(const ParameterReader& parameters) {
  return askedReduction(parameters) == SplitKReduction::Cluster;
}

bool maySplit(const ParameterReader& parameters) {
  const int splits = parameters.integer("GlobalSplitU");
  return splits < 0 || splits > 1 || streamModeOf(parameters) != 0 || reducesInCluster(parameters);
}

bool finishesSplitsItself(const ParameterReader& parameters) {
  return reducesInCluster(parameters) ||
         (askedReduction(parameters) == SplitKReduction::LastArrival &&
          streamModeOf(parameters) == 0 && parameters.integer("AdaptiveGemmGSUA") == 0);
}

std::optional<Rejection> checkSplitting(const ParameterReader& parameters, const Target& target) {
  if (!reducesInCluster(parameters)) return std::nullopt;
  return firstBroken({{target.has(NvidiaFeature::Clusters), "clusters need sm_90 or later"},
                      {parameters.integer("GlobalSplitU") <= kLargestCluster,
                       "a cluster holds at most 8 splits"}});
}

void describeSplitting(KernelText& text, const ParameterReader& parameters) {
  text.constants({{"kStreamK", streamModeOf(parameters) != 0},
                  {"kLastArrival", askedReduction(parameters) == SplitKReduction::LastArrival},
                  {"kInCluster", reducesInCluster(parameters)}},
                 "Split");
}

void addOrderAndSplitting(Recipe& recipe, const ParameterReader& parameters,
                          const ProblemType& type, const Target& target) {
  GpuSchedule& launch = recipe.gpu();
  const int groupSize = parameters.integer("WorkGroupMapping");
  launch.rasterGroupSize = std::abs(groupSize) <= 1 ? 1 : groupSize;
  launch.usePdl = target.has(NvidiaFeature::Pdl) && parameters.integer("OverlapLaunch") != 0;
  launch.firstPassWaits = launch.usePdl && parameters.integer("OverlapLaunch") == 2;
  if (launch.usePdl && parameters.integer("SpreadGroups") != 0) {
    launch.sharedBytesToSpread = target.maxSharedBytes + kReservedSharedBytes;
  }
  if (launch.usePdl && !launch.firstPassWaits && recipe.gpu().a.box[0] != 0) {
    launch.earlyPrefetchBytes = parameters.integer("EarlyPrefetch") << 10;
  }
  launch.minBlocksPerSm = parameters.integer("MinWorkGroupsPerCU");

  const SplitKReduction reduction = askedReduction(parameters);
  launch.streamK = streamModeOf(parameters);
  launch.splitsToFill = launch.streamK == 0 ? std::max(-parameters.integer("GlobalSplitU"), 0) : 0;
  if (launch.streamK != 0) {
    launch.blocksPerSm = launch.minBlocksPerSm;
  } else if (launch.splitsToFill > 0) {
    launch.splits = reduction == SplitKReduction::Cluster ? kLargestCluster : kMostAutomaticSplits;
  } else {
    launch.splits = std::max(parameters.integer("GlobalSplitU"), 1);
  }
  // A kernel that reduces in a cluster takes one tile, split or not.
  if (maySplit(parameters)) {
    launch.reduction = reduction == SplitKReduction::AtomicToD && !isPlain(type)
                           ? SplitKReduction::AtomicToWorkspace
                           : reduction;
    launch.adaptive = launch.splits > 1 && reduction == SplitKReduction::LastArrival &&
                      parameters.integer("AdaptiveGemmGSUA") != 0;
    recipe.accumulatorBytes = bytesOf(sumTypeOf(type));
  }
  addStagger(recipe, parameters, type);
  addPasses(recipe, type, target);
}

}  // namespace gemmtune
