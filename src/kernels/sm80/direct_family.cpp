// The direct family: its rules for direct.cuh, and its candidates for a size.
#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "base/rounding.h"
#include "kernels/common/scheduling.h"
#include "kernels/proposals.h"

namespace gemmtune {
namespace {

constexpr int64_t kDirectWarpSize = 32;
constexpr int64_t kDirectChunkBytes = 64;
constexpr int64_t kMostDirectSplits = 8;
constexpr int64_t kMostDirectWarps = 16;
constexpr int64_t kMostRegistersOfLane = 200;

bool suitsDirectKernel(const ProblemType& type, const Target& target) {
  using enum DataType;
  const auto isAsA = [&](const InputOperand& input) {
    return input.stored == type.a.stored && input.multiplied == type.a.stored &&
           !input.isScaledFirst();
  };
  return target.has(NvidiaFeature::AmpereMma) && sumTypeOf(type) == F32 &&
         (type.a.stored == F16 || type.a.stored == BF16 || type.a.stored == F32) && isAsA(type.a) &&
         isAsA(type.b) && type.grouping != Grouping::PointerBatch;
}

int64_t directChunkKOf(const ProblemType& type) {
  return kDirectChunkBytes / bytesOf(type.a.stored);
}

// Counts a lane's accumulators and fragments, and a guess at the rest. An element that is loaded
// alone takes a whole register.
bool fitsDirectRegisters(const ProblemType& type, const IntList& tile, const IntList& warps,
                         int64_t chunks, bool inVectors) {
  const bool isF32 = type.a.stored == DataType::F32;
  const int64_t rowsOfA = tile[0] / 8, rowsOfB = isF32 ? tile[1] : tile[1] / 8;
  const int64_t registers = rowsOfA * (isF32 ? tile[1] : tile[1] / 4) +
                            chunks * (rowsOfA + rowsOfB) * (inVectors || isF32 ? 4 : 8);
  return registers + 32 <=
         std::min(kMostRegistersOfLane, 2048 / roundUp(warps[0] * warps[1] * warps[2], 4));
}

std::variant<Recipe, Rejection> buildDirect(const Parameters& given, const ProblemType& type,
                                            const Target& target) {
  const ParameterReader parameters(given);
  const IntList& tile = parameters.list("DirectTile");
  if (tile.empty()) return Rejection{"there is no DirectTile"};
  const IntList& warps = parameters.list("DirectWarps");
  const int64_t allWarps = warps[0] * warps[1] * warps[2];
  const int64_t chunkK = directChunkKOf(type);
  const int64_t chunks = ceilDiv(std::max(parameters.integer("DepthU"), 1), warps[2] * chunkK);
  const int width = parameters.integer("GlobalReadVectorWidth");
  const bool inVectors = width != 1 && width != -2;
  const int splits = parameters.integer("GlobalSplitU");
  const bool inCluster = splits < 0 || splits > 1;
  const std::array operands{operandA(type), operandB(type)};
  const int64_t sharedBytes = allWarps * tile[0] * tile[1] * bytesOf(DataType::F32);
  if (auto rejection = firstBroken(
          {{suitsDirectKernel(type, target),
            "DirectTile needs sm_80 or later, and fp16, bf16 or fp32 in a strided batch"},
           {std::has_single_bit<uint64_t>(tile[0]) && std::has_single_bit<uint64_t>(tile[1]) &&
                tile[0] >= 16 &&
                tile[1] >= (operands[1].isKMajor || type.a.stored == DataType::F32 ? 8 : 16),
            "DirectTile is not powers of two from 16 x 8, or from 16 x 16 with a transposed 16-bit "
            "B"},
           {allWarps <= kMostDirectWarps, "there are more than 16 DirectWarps"},
           {fitsDirectRegisters(type, tile, warps, chunks, inVectors),
            "a warp's tile does not fit in its registers"},
           {!inCluster || reducesInCluster(parameters),
            "DirectTile splits K only with GlobalSplitUAlgorithm: Cluster"},
           {sharedBytes <= target.maxSharedBytes, "it needs more LDS than a workgroup has"}})) {
    return *rejection;
  }
  if (auto rejection = inCluster ? checkSplitting(parameters, target) : std::nullopt)
    return *rejection;

  const int bytes = bytesOf(type.a.stored);
  Recipe recipe{.preconditions = parameters.asserted()};
  Preconditions& needs = recipe.preconditions;
  needs.maxExtent = needs.maxLdA = needs.maxLdB = kLongestMappedExtent / (bytes / 2);
  needs.unitElementStrides = !inVectors;
  // A vector is 16 bytes of K, or a lane's rows.
  if (inVectors) {
    needs.multipleOfK = std::lcm(needs.multipleOfK, chunkK / 4);
    if (!operands[0].isKMajor) needs.multipleOfM = std::lcm(needs.multipleOfM, tile[0] / 8);
    if (!operands[1].isKMajor)
      needs.multipleOfN = std::lcm(needs.multipleOfN, bytes == 4 ? tile[1] : tile[1] / 8);
  }
  const Repacking repacking = inVectors ? Repacking::IfMisaligned : Repacking::Never;
  recipe.gpu() = {.localSplit = static_cast<int>(warps[2]),
                  .a = {repacking, bytes, operands[0].isKMajor},
                  .b = {repacking, bytes, operands[1].isKMajor},
                  .family = DirectSchedule{}};

  const auto narrow = [](int64_t value) { return static_cast<int>(value); };
  const int threads = narrow(allWarps * kDirectWarpSize);
  recipe.passes = {{.kernel = KernelText("sm80/direct.cuh", type)
                                  .constants({{"kWarpM", narrow(tile[0])},
                                              {"kWarpN", narrow(tile[1])},
                                              {"kWarpsM", narrow(warps[0])},
                                              {"kWarpsN", narrow(warps[1])},
                                              {"kWarpsK", narrow(warps[2])},
                                              {"kChunks", narrow(chunks)},
                                              {"kLoadsVectors", inVectors},
                                              {"kInCluster", inCluster},
                                              {"kHasOnlyUsualOps", hasOnlyUsualOps(type)}})
                                  .instantiate("Direct", threads),
                    .tile = {narrow(tile[0] * warps[0]), narrow(tile[1] * warps[1]),
                             narrow(chunks * warps[2] * chunkK)},
                    .threads = threads,
                    .sharedBytes = narrow(sharedBytes)}};
  // The kernel numbers its tiles along M, and does not stagger K.
  Parameters launching{{"OverlapLaunch", parameters.integer("OverlapLaunch")},
                       {"WorkGroupMapping", 1},
                       {"StaggerU", 0}};
  if (inCluster) launching.insert({{"GlobalSplitU", splits}, {"GlobalSplitUAlgorithm", "Cluster"}});
  addOrderAndSplitting(recipe, ParameterReader(launching), type, target);
  return recipe;
}

}  // namespace

const Family& directFamily() {
  static const Family family{
      .name = "direct",
      .parameters = {"DirectTile", "DirectWarps", "DepthU", "GlobalReadVectorWidth", "GlobalSplitU",
                     "GlobalSplitUAlgorithm", "OverlapLaunch", "AssertFree0ElementMultiple",
                     "AssertFree1ElementMultiple", "AssertSummationElementMultiple"},
      .buildAsGiven = buildDirect};
  return family;
}

std::vector<Parameters> proposeDirect(const ProblemType& type, const Shape& shape,
                                      const DeviceInfo& device) {
  // Beyond this many products for each unit, operands must be shared through shared memory.
  const double mostProductsPerUnit = type.a.stored == DataType::F32 ? 1.5e6 : 4e6;
  constexpr int64_t kMostChunks = 4;
  constexpr int64_t kDeepest = 1024;  // DepthU
  constexpr int64_t kLeastWarpsToSplit = 4;
  if (!suitsDirectKernel(type, device.target) ||
      flopsOf(shape) / 2 > mostProductsPerUnit * device.units) {
    return {};
  }
  const int64_t chunkK = directChunkKOf(type);
  const int64_t chunksK = ceilDiv(std::max<int64_t>(shape.k, 1), chunkK);
  const bool isMisaligned = std::ranges::any_of(std::array{shape.a.ld, shape.b.ld, shape.k},
                                                [&](int64_t side) { return side % (chunkK / 4); });
  std::vector<Parameters> proposals;
  const auto add = [&](const IntList& tile, const IntList& warps, int64_t splits, bool inVectors) {
    // A warp loads all its K at once, or as much as it has registers for.
    int64_t chunks =
        std::min({ceilDiv(chunksK, warps[2] * splits), kMostChunks, kDeepest / chunkK / warps[2]});
    while (chunks > 1 && !fitsDirectRegisters(type, tile, warps, chunks, inVectors)) --chunks;
    Parameters& parameters = proposals.emplace_back(Parameters{
        {"DirectTile", tile}, {"DirectWarps", warps}, {"DepthU", chunks * warps[2] * chunkK}});
    if (!inVectors) parameters["GlobalReadVectorWidth"] = 1;
    if (splits > 1)
      parameters.insert({{"GlobalSplitU", splits}, {"GlobalSplitUAlgorithm", "Cluster"}});
  };
  const IntList layouts[] = {{1, 1, 1}, {2, 1, 1}, {2, 2, 1}, {4, 2, 1}, {1, 1, 2},
                             {2, 1, 2}, {2, 2, 2}, {1, 1, 4}, {2, 1, 4}, {1, 2, 4},
                             {2, 2, 4}, {1, 1, 8}, {1, 2, 8}, {1, 1, 16}};
  for (const int64_t rows : {16, 32, 64}) {
    for (const int64_t columns : {8, 16, 32}) {
      for (const IntList& warps : layouts) {
        const int64_t tileM = rows * warps[0], tileN = columns * warps[1];
        if ((tileM > 16 && tileM >= 2 * shape.m) || (tileN > 16 && tileN >= 2 * shape.n) ||
            warps[2] >= 2 * chunksK) {
          continue;
        }
        // A split fills the units that the tiles leave idle. Two small blocks fit on each.
        const int64_t tiles = ceilDiv(shape.m, tileM) * ceilDiv(shape.n, tileN) * shape.batch;
        std::set<int64_t> allSplits{1};
        if (warps[2] >= kLeastWarpsToSplit && device.target.has(NvidiaFeature::Clusters)) {
          for (const int64_t resident : {1, warps[0] * warps[1] * warps[2] <= 4 ? 2 : 1}) {
            const int64_t filling = resident * device.units / std::max<int64_t>(tiles, 1);
            allSplits.insert(
                std::clamp<int64_t>(std::min(filling, chunksK / warps[2]), 1, kMostDirectSplits));
          }
        }
        for (const int64_t splits : allSplits) {
          add({rows, columns}, warps, splits, true);
          if (isMisaligned) add({rows, columns}, warps, splits, false);
        }
      }
    }
  }
  return proposals;
}

}  // namespace gemmtune
