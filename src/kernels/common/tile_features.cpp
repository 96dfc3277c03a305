#include "kernels/common/tile_features.h"

#include <algorithm>
#include <numeric>

#include "base/rounding.h"
#include "kernels/common/scheduling.h"

namespace gemmtune {
namespace {

// GroupScheduler's scan fits in this much shared memory.
constexpr int kGroupScanBytes = 512;
// Kernels count a group's rows and K, and the tile that follows them, in an int.
constexpr int64_t kLongestWithFeatures = 1 << 30;
// The up projections are found by 32-bit offsets, even once a repacking has padded every row.
constexpr int64_t kLongestInHalves = 1 << 24;

bool isInHalves(const ProblemType& type) { return type.epilogue.gate == GateLayout::Halves; }

int groupAlignmentOf(const ProblemType& type, const TileAlignments& alignments) {
  if (type.grouping == Grouping::Masked) return 1;
  return alignments.ofGroups.at(static_cast<size_t>(type.grouping) -
                                static_cast<size_t>(Grouping::RaggedM));
}

void lowerBound(int64_t& bound, int64_t most) { bound = bound == 0 ? most : std::min(bound, most); }

}  // namespace

ScaleSharing scaleSharingOf(const ProblemType& type, size_t side, int tile, int waveRows,
                            int splitDepth) {
  const BlockScaling& blocks = (side == 0 ? type.a : type.b).blocks;
  const bool isRagged = type.grouping == (side == 0 ? Grouping::RaggedM : Grouping::RaggedN);
  const int unbroken = side == 0 && isInHalves(type) ? tile / 2 : tile;
  const bool shared = !isRagged && blocks.rows() % waveRows == 0 && unbroken % waveRows == 0;
  return {shared ? waveRows : 1, static_cast<int>(std::gcd(blocks.depth(), int64_t{splitDepth}))};
}

TileAlignments alignmentsOfLoads(const PipelinePlan& pipeline) {
  TileAlignments alignments;
  for (const size_t side : {0, 1}) {
    const SmemTile& smem = side == 0 ? pipeline.a : pipeline.b;
    int& alignment = alignments.ofGroups.at(smem.isKMajor ? 2 : side);
    alignment = std::max(alignment, smem.loadWidth);
  }
  alignments.ofHalves = alignments.ofGroups[0];
  return alignments;
}

std::optional<Rejection> checkFeatures(const ParameterReader& parameters, const ProblemType& type,
                                       const PipelinePlan& pipeline) {
  // A second reduction kernel would not know the groups, and Stream-K's shares would depend on
  // their lengths.
  return firstBroken(
      {{!type.isGrouped() || !maySplit(parameters) || finishesSplitsItself(parameters),
        "groups split K only by MultipleBufferSingleKernel or Cluster"},
       {!type.isGated() || pipeline.a.tile % 2 == 0, "a gate needs a tile with an even M"}});
}

void describeFeatures(KernelText& text, const ProblemType& type, const TileAlignments& alignments) {
  if (type.isGrouped()) text.constants({{"kGroupAlignment", groupAlignmentOf(type, alignments)}});
}

void addFeatures(Recipe& recipe, const ProblemType& type, const TileAlignments& alignments) {
  if (!hasFeatures(type)) return;
  Preconditions& needs = recipe.preconditions;
  lowerBound(needs.maxExtent, isInHalves(type) ? kLongestInHalves : kLongestWithFeatures);
  if (type.isGated()) {
    needs.multipleOfM = std::lcm(needs.multipleOfM, isInHalves(type) ? 2 * alignments.ofHalves : 2);
  }
  if (isInHalves(type) && type.a.transposed) lowerBound(needs.maxSpanOfA, INT32_MAX);
  if (!type.isGrouped()) return;

  Pass& pass = *std::ranges::find(recipe.passes, PassKind::Multiply, &Pass::kind);
  pass.sharedBytes = std::max(pass.sharedBytes, kGroupScanBytes);
  GpuSchedule& launch = recipe.gpu();
  if (type.grouping == Grouping::RaggedK) {
    launch.staggerCount = 0;
    return;
  }
  launch.slots = type.grouping;
  launch.slotAlignment = groupAlignmentOf(type, alignments);
  // A raster group is made of adjacent slots of one group.
  launch.rasterGroupSize =
      std::abs(launch.rasterGroupSize) * (type.grouping == Grouping::RaggedM ? -1 : 1);
}

std::vector<Parameters> proposeForGroups(
    const ProblemType& type, const Shape& shape,
    const std::function<std::vector<Parameters>(const Shape&)>& propose) {
  Shape typical = typicalBatchOf(type, shape);
  std::vector<Parameters> proposals = propose(typical);
  if (!type.isGrouped()) return proposals;
  // Many groups are longer than the mean, and a tile that is too short reads their weights twice.
  if (type.grouping != Grouping::RaggedK && typical.batch > 1) {
    (type.grouping == Grouping::RaggedM ? typical.m : typical.n) *= 2;
    typical.batch = ceilDiv(typical.batch, 2);
    std::ranges::move(propose(typical), std::back_inserter(proposals));
  }
  for (Parameters& proposal : proposals) {
    const ParameterReader reader(proposal);
    if (maySplit(reader) && !reducesInCluster(reader))
      proposal["GlobalSplitUAlgorithm"] = "MultipleBufferSingleKernel";
  }
  return proposals;
}

}  // namespace gemmtune
