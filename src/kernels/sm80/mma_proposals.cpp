// The mma family's candidates for a size and a device.
#include <algorithm>
#include <array>
#include <optional>

#include "kernels/common/pipeline_plan.h"
#include "kernels/common/tile_features.h"
#include "kernels/common/tile_proposals.h"
#include "kernels/sm80/mma_family.h"

namespace gemmtune {
namespace {

constexpr int kLanesPerWarp = 32;
// Tensor cores multiply about this many elements in the time that one comes from the cache.
constexpr int kMmaLoadCost = 32;
// A tile this small is bound by the latency of its loads, and not by multiplying.
constexpr int kSmallMmaTile = 64 * 64;
// Dequantizing a block of a packed weight takes as long as reading this many blocks of B.
constexpr int kDequantizingCost = 4;

// Returns how a warp shares the scales of A and of B, or nothing for an operand that has none.
std::array<std::optional<ScaleSharing>, 2> scalesOf(const WavePlan& plan, int depth,
                                                    const ProblemType& type) {
  std::array<std::optional<ScaleSharing>, 2> scales;
  for (const size_t side : {0, 1}) {
    if (!(side == 0 ? type.a : type.b).blocks.exists()) continue;
    const int rows = kBlockSide * (side == 0 ? plan.blocksM : plan.blocksN);
    scales.at(side) = scaleSharingOf(type, side, rows * (side == 0 ? plan.wavesM : plan.wavesN),
                                     rows, depth / plan.localSplit);
  }
  return scales;
}

// No scale takes more than a word.
int stageBytesOf(MacroTile tile, const WavePlan& plan, int depth, const ProblemType& type) {
  const auto [a, b] = scalesOf(plan, depth, type);
  const int perWord = a && bytesOf(type.a.blocks.type) == 1 ? 4 : 1;
  return stageBytesOf(type, tile, depth, true) +
         (a ? depth / (a->depth * perWord) * tile.rows / a->rows * 4 + kVectorBytes : 0) +
         (b ? depth / b->depth * tile.columns / b->rows * 4 + kVectorBytes : 0);
}

// A lane holds a packed weight's words and factors, or else its accumulators' scales.
int scaleRegistersOf(const WavePlan& plan, const ProblemType& type) {
  if (isPacked(type.a.stored)) return 14 * plan.blocksM + 8;
  const auto [a, b] = scalesOf(plan, kPackedDepth, type);
  const bool widens = type.a.stored != type.a.multiplied || type.b.stored != type.b.multiplied;
  return (a && a->rows == 1 ? 4 * plan.blocksM + 8 : 0) +
         (b && b->rows == 1 ? 6 * plan.blocksN + 16 : 0) + ((a || b) && widens ? 48 : 0);
}

// Estimates a thread's registers as NVRTC 13 allots them: accumulators, two steps of fragments, and
// addresses.
int registersOf(const WavePlan& plan, int stageBytes, const ProblemType& type,
                const Target& target) {
  using enum DataType;
  const int accums = 8 * plan.blocksM * plan.blocksN;
  const int fragments = 4 * (plan.blocksM + plan.blocksN);
  if (type.a.multiplied == TF32x3) return 2 * accums + 3 * fragments + 64;
  // K tiles of fp64 are large, and a thread keeps an offset for each of its copies.
  if (type.a.multiplied == F64) {
    return 2 * accums + 2 * fragments + 48 + stageBytes / kVectorBytes / plan.threads();
  }
  // Products of 8-bit floats wait to be added, and before sm_89 the fragments are widened.
  if (type.a.multiplied == F8 || type.a.multiplied == BF8) {
    // Their loads through registers were seen to take twice the usual number.
    return accums + (target.has(NvidiaFeature::Fp8Mma) ? 2 : 4) * fragments + 80 +
           prefetchRegistersOf(stageBytes, plan.threads(), target);
  }
  return accums + 2 * fragments + 56;
}

// One plan has four warps, one for each tensor core. The other has eight, which in a small tile
// split K instead.
std::array<WavePlan, 2> warpPlansOf(MacroTile tile, const ProblemType& type) {
  const int costOfA = isPacked(type.a.stored) ? kDequantizingCost : 1;
  return {planWaves(tile, kLanesPerWarp, 4, 4, costOfA),
          planWaves(tile, kLanesPerWarp, 8, tile.area() <= kSmallMmaTile ? 4 : 8, costOfA)};
}

// This assumes two stages, the fewest that overlap loading with multiplying.
int mostWorkgroupsOf(const WavePlan& plan, int stageBytes, const ProblemType& type,
                     const Target& target) {
  const int registers = registersOf(plan, stageBytes, type, target) + scaleRegistersOf(plan, type) +
                        prefetchRegistersOf(stageBytes, plan.threads(), target);
  return workgroupsThatFit(plan.threads(), registers, 2 * stageBytes, target);
}

// Returns the kernels of one plan and depth: with as many workgroups per unit as fit, which hide
// each other's barriers and epilogues, and with half as many, which have more stages and registers.
std::vector<Parameters> mmaKernelsOf(MacroTile tile, const WavePlan& plan, int depth,
                                     const ProblemType& type, const Target& target) {
  const int stageBytes = stageBytesOf(tile, plan, depth, type);
  const int most = mostWorkgroupsOf(plan, stageBytes, type, target);
  const int mostStages = !target.asynchronousCopies ? 2 : tile.area() <= kSmallMmaTile ? 6 : 4;
  std::vector<Parameters> kernels;
  for (const int workgroups : {most, most / 2}) {
    if (workgroups == 0) continue;
    kernels.push_back(
        {{"MatrixInstruction", IntList{kBlockSide, kBlockSide, kBlockSide, 1, 1, plan.blocksM,
                                       plan.blocksN, plan.wavesM, plan.wavesN}},
         {"WavefrontSize", kLanesPerWarp},
         {"WorkGroup", IntList{16, 16, plan.localSplit}},
         {"DepthU", depth},
         {"PipelineStages", std::min(stagesThatFit(stageBytes, workgroups, target), mostStages)},
         {"MinWorkGroupsPerCU", workgroups},
         {"TransposeLDS", 1},
         {"RepackMisaligned", 1}});
  }
  if (kernels.empty()) return kernels;
  if (gainsByTma(type, target) && std::max(tile.rows, tile.columns) < kLongestBox &&
      depth < kLongestBox) {
    kernels.emplace_back(Parameters(kernels.back())).emplace("BulkLoads", 1);
  }
  // Where K tiles wait in registers, a single stage lets more workgroups share the little LDS there
  // is.
  if (!target.asynchronousCopies) {
    kernels.emplace_back(Parameters(kernels.front())).emplace("PrefetchGlobalRead", 0);
  }
  return kernels;
}

// A K tile has two steps for each warp that shares it, or four in a small tile, or twice that. One
// that waits in registers starts from a single step for each warp. A packed weight's is in whole
// tiles of its own.
std::array<int, 2> depthsOf(MacroTile tile, const WavePlan& plan, const ProblemType& type,
                            const Target& target) {
  if (isPacked(type.a.stored))
    return {kPackedDepth * plan.localSplit, 2 * kPackedDepth * plan.localSplit};
  const int step = std::max(32 / bytesOf(type.a.multiplied), 8);
  const int shared = (target.asynchronousCopies ? 2 : 1) * plan.localSplit;
  const int depth = step * std::max(shared, tile.area() <= kSmallMmaTile ? 4 : 2);
  return {depth, 2 * depth};
}

std::vector<MacroTile> mmaTilesFor(const ProblemType& type, const Shape& shape,
                                   const Target& target) {
  const std::vector<int> usual{16, 32, 64, 96, 128, 192, 256};
  const std::vector<int> allColumns = sidesFor(shape.n, usual, {48});
  std::vector<MacroTile> tiles;
  for (const int rows : sidesFor(shape.m, usual, {48})) {
    for (const int columns : allColumns) {
      const MacroTile tile{rows, columns};
      const auto fits = [&](const WavePlan& plan) {
        const int stageBytes =
            stageBytesOf(tile, plan, depthsOf(tile, plan, type, target)[0], type);
        return mostWorkgroupsOf(plan, stageBytes, type, target) > 0;
      };
      if (std::ranges::any_of(warpPlansOf(tile, type), fits)) tiles.push_back(tile);
    }
  }
  return tiles;
}

std::vector<Parameters> mmaProposalsFor(const ProblemType& type, const Shape& shape,
                                        const DeviceInfo& device) {
  const Target& target = device.target;
  std::vector<Parameters> proposals;
  for (const RankedTile& ranked :
       bestTilesOf(mmaTilesFor(type, shape, target), {kMmaLoadCost, kMmaLoadCost}, shape, device)) {
    for (const WavePlan& plan : warpPlansOf(ranked.tile, type)) {
      for (const int depth : depthsOf(ranked.tile, plan, type, target)) {
        std::vector<Parameters> kernels = mmaKernelsOf(ranked.tile, plan, depth, type, target);
        for (Parameters& kernel : kernels) {
          // The last kernel has the deepest pipeline, and leads. fp64 has no faster family, and
          // its tiles take so long that Stream-K's reduction is cheap beside an idle SM.
          const bool isFp64 = type.a.multiplied == DataType::F64;
          const bool leads = &kernel == &kernels.back() || isFp64;
          if (isFp64 && ranked.streams) {
            proposals.emplace_back(kernel).insert({{"StreamK", 3}, {"StaggerU", 0}});
          }
          addLaunchesOf(std::move(kernel), ranked, leads, shape.k, target, proposals);
        }
      }
    }
  }
  return proposals;
}

}  // namespace

std::vector<Parameters> proposeMma(const ProblemType& type, const Shape& shape,
                                   const DeviceInfo& device) {
  const bool hasScales = type.a.blocks.exists() || type.b.blocks.exists();
  if (!hasMmaInstruction(type, device.target) || (hasScales && !device.target.asynchronousCopies))
    return {};
  return proposeForGroups(type, shape,
                          [&](const Shape& batch) { return mmaProposalsFor(type, batch, device); });
}

}  // namespace gemmtune
