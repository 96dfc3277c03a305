// The direct family: its rules for direct.cuh, and its candidates for a size.
#include <algorithm>
#include <bit>
#include <numeric>

#include "base/rounding.h"
#include "kernels/common/scheduling.h"
#include "kernels/proposals.h"

namespace gemmtune {
namespace {

constexpr int64_t kDirectWarpSize = 32;
constexpr int64_t kDirectChunkK = 32;
constexpr int64_t kMostDirectWarps = 16;
constexpr int64_t kMostRegistersOfLane = 200;

bool suitsDirectKernel(const ProblemType& type, const Target& target) {
  const auto isAsA = [&](const InputOperand& input) {
    return input.stored == type.a.stored && input.multiplied == type.a.stored &&
           !input.isScaledFirst();
  };
  return target.computeCapability >= 80 && sumTypeOf(type) == DataType::F32 &&
         (type.a.stored == DataType::F16 || type.a.stored == DataType::BF16) && isAsA(type.a) &&
         isAsA(type.b) && type.grouping != Grouping::PointerBatch;
}

// A lane's accumulators and fragments, and a guess at the rest.
bool fitsDirectRegisters(const IntList& tile, int64_t warps, int64_t chunks) {
  const int64_t registers = tile[0] * tile[1] / kDirectWarpSize + chunks * (tile[0] + tile[1]) / 2;
  return registers + 32 <= std::min(kMostRegistersOfLane, 2048 / roundUp(warps, 4));
}

std::variant<Recipe, Rejection> buildDirect(const Parameters& given, const ProblemType& type,
                                            const Target& target) {
  const ParameterReader parameters(given);
  const IntList& tile = parameters.list("DirectTile");
  if (tile.empty()) return Rejection{"there is no DirectTile"};
  const IntList& warps = parameters.list("DirectWarps");
  const int64_t allWarps = warps[0] * warps[1] * warps[2];
  const int64_t chunks =
      ceilDiv(std::max(parameters.integer("DepthU"), 1), warps[2] * kDirectChunkK);
  const std::array operands{operandA(type), operandB(type)};
  const int64_t sharedBytes = allWarps * tile[0] * tile[1] * bytesOf(DataType::F32);
  if (auto rejection = firstBroken(
          {{suitsDirectKernel(type, target),
            "DirectTile needs sm_80 or later, and fp16 or bf16 in a strided batch"},
           {std::has_single_bit<uint64_t>(tile[0]) && std::has_single_bit<uint64_t>(tile[1]) &&
                tile[0] >= 16 && tile[1] >= (operands[1].isKMajor ? 8 : 16),
            "DirectTile is not powers of two from 16 x 8, or from 16 x 16 with a transposed B"},
           {allWarps <= kMostDirectWarps, "there are more than 16 DirectWarps"},
           {fitsDirectRegisters(tile, allWarps, chunks),
            "a warp's tile does not fit in its registers"},
           {sharedBytes <= target.maxSharedBytes, "it needs more LDS than a workgroup has"}})) {
    return *rejection;
  }

  // Every load is a whole vector: 8 of K, or a lane's rows.
  Recipe recipe{.preconditions = parameters.asserted()};
  Preconditions& needs = recipe.preconditions;
  needs.maxExtent = needs.maxLdA = needs.maxLdB = kLongestMappedExtent;
  needs.multipleOfK = std::lcm(needs.multipleOfK, 8);
  if (!operands[0].isKMajor) needs.multipleOfM = std::lcm(needs.multipleOfM, tile[0] / 8);
  if (!operands[1].isKMajor) needs.multipleOfN = std::lcm(needs.multipleOfN, tile[1] / 8);
  recipe.gpu() = {.localSplit = static_cast<int>(warps[2]),
                  .loadsDirectly = true,
                  .a = {Repacking::IfMisaligned, 2, operands[0].isKMajor},
                  .b = {Repacking::IfMisaligned, 2, operands[1].isKMajor}};

  const auto narrow = [](int64_t value) { return static_cast<int>(value); };
  const int threads = narrow(allWarps * kDirectWarpSize);
  recipe.passes = {{.kernel = KernelText("sm80/direct.cuh", type)
                                  .constants({{"kWarpM", narrow(tile[0])},
                                              {"kWarpN", narrow(tile[1])},
                                              {"kWarpsM", narrow(warps[0])},
                                              {"kWarpsN", narrow(warps[1])},
                                              {"kWarpsK", narrow(warps[2])},
                                              {"kChunks", narrow(chunks)},
                                              {"kHasOnlyUsualOps", hasOnlyUsualOps(type)}})
                                  .instantiate("Direct", threads),
                    .tile = {narrow(tile[0] * warps[0]), narrow(tile[1] * warps[1]),
                             narrow(chunks * warps[2] * kDirectChunkK)},
                    .threads = threads,
                    .sharedBytes = narrow(sharedBytes)}};
  // The kernel numbers its tiles along M, and neither splits K among blocks nor staggers it.
  const Parameters launching{{"OverlapLaunch", parameters.integer("OverlapLaunch")},
                             {"WorkGroupMapping", 1},
                             {"StaggerU", 0}};
  addOrderAndSplitting(recipe, ParameterReader(launching), type, target);
  return recipe;
}

}  // namespace

const Family& directFamily() {
  static const Family family{
      .name = "direct",
      .parameters = {"DirectTile", "DirectWarps", "DepthU", "OverlapLaunch",
                     "AssertFree0ElementMultiple", "AssertFree1ElementMultiple",
                     "AssertSummationElementMultiple"},
      .buildAsGiven = buildDirect};
  return family;
}

std::vector<Parameters> proposeDirect(const ProblemType& type, const Shape& shape,
                                      const DeviceInfo& device) {
  // Beyond this many products for each unit, operands must be shared through shared memory.
  constexpr double kMostProductsPerUnit = 4e6;
  constexpr int64_t kMostChunks = 4;
  constexpr int64_t kDeepest = 1024;  // DepthU
  if (!suitsDirectKernel(type, device.target) ||
      flopsOf(shape) / 2 > kMostProductsPerUnit * device.units) {
    return {};
  }
  const int64_t chunksK = ceilDiv(std::max<int64_t>(shape.k, 1), kDirectChunkK);
  const IntList layouts[] = {{1, 1, 1}, {2, 1, 1}, {2, 2, 1}, {4, 2, 1}, {1, 1, 2}, {2, 1, 2},
                             {2, 2, 2}, {1, 1, 4}, {2, 1, 4}, {1, 1, 8}, {1, 1, 16}};
  std::vector<Parameters> proposals;
  for (const int64_t rows : {16, 32, 64}) {
    for (const int64_t columns : {8, 16, 32}) {
      for (const IntList& warps : layouts) {
        const IntList tile{rows, columns};
        const bool isTooLarge = (rows * warps[0] > 16 && rows * warps[0] >= 2 * shape.m) ||
                                (columns * warps[1] > 16 && columns * warps[1] >= 2 * shape.n) ||
                                warps[2] >= 2 * chunksK;
        if (isTooLarge) continue;
        // A warp loads all its K at once, or as much as it has registers for.
        int64_t chunks = std::min(
            {ceilDiv(chunksK, warps[2]), kMostChunks, kDeepest / kDirectChunkK / warps[2]});
        while (chunks > 1 && !fitsDirectRegisters(tile, warps[0] * warps[1] * warps[2], chunks))
          --chunks;
        proposals.push_back({{"DirectTile", tile},
                             {"DirectWarps", warps},
                             {"DepthU", chunks * warps[2] * kDirectChunkK}});
      }
    }
  }
  return proposals;
}

}  // namespace gemmtune
