// What groups, gates and block scales ask of a kernel of the tiled, mma or mfma family.
#pragma once

#include <functional>

#include "kernels/common/pipeline_plan.h"

namespace gemmtune {

// How a wave finds the scales of an operand that is not packed.
struct ScaleSharing {
  int rows = 1;   // that have one scale: all of the wave's, or else 1
  int depth = 0;  // within which no scale changes. It divides the wave's part of a K tile.
};

// `side` is 0 for A and 1 for B, which must have block scales.
ScaleSharing scaleSharingOf(const ProblemType& type, size_t side, int tile, int waveRows,
                            int splitDepth);

// The multiples at which a tile's first row or K must start.
struct TileAlignments {
  // These keep a group's loads aligned along M, N and K. Its tiles then start before it, where need
  // be.
  std::array<int, 3> ofGroups{1, 1, 1};
  // This aligns the first row of the up projections, under a gate in halves.
  int ofHalves = 1;
};

// Returns the alignments that the pipeline's vector loads need.
TileAlignments alignmentsOfLoads(const PipelinePlan& pipeline);

std::optional<Rejection> checkFeatures(const ParameterReader& parameters, const ProblemType& type,
                                       const PipelinePlan& pipeline);

// Neither of these changes anything for a type that has no features.
void describeFeatures(KernelText& text, const ProblemType& type, const TileAlignments& alignments);
// The recipe must have its order of tiles.
void addFeatures(Recipe& recipe, const ProblemType& type, const TileAlignments& alignments);

// Calls `propose` for the batches of equal products that the shape's groups are like, and gives
// the proposals the splits of K that groups can have.
std::vector<Parameters> proposeForGroups(
    const ProblemType& type, const Shape& shape,
    const std::function<std::vector<Parameters>(const Shape&)>& propose);

}  // namespace gemmtune
