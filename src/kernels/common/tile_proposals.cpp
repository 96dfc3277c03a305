#include "kernels/common/tile_proposals.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/rounding.h"
#include "kernels/common/pipeline_plan.h"

namespace gemmtune {
namespace {

constexpr size_t kWholeTiles = 8;
constexpr size_t kSplitTiles = 3;
constexpr int kMostProposedWorkgroups = 4;
constexpr int kThreadsOfFourWaves = 4 * 64;
constexpr int kRegisterGranule = 8;
// A split must have a few K tiles to pay for its reduction.
constexpr int kLeastTilesPerSplit = 2;
constexpr int kLeastDepthToSplit = 128;
constexpr double kLeastRoundingToStream = 1.02;

// The count is a float, since it can exceed 2^64.
double tilesOver(const Shape& shape, MacroTile tile) {
  const auto along = [](int64_t extent, int side) {
    return std::max(std::ceil(static_cast<double>(extent) / side), 1.0);
  };
  return along(shape.m, tile.rows) * along(shape.n, tile.columns) * along(shape.batch, 1);
}

int reservedBytesOf(const Target& target) {
  return target.backend == Backend::Cuda ? kReservedSharedBytes : 0;
}

}  // namespace

WavePlan planWaves(MacroTile tile, int waveSize, int waves, int mostCuts, int costOfA) {
  const int blocksM = tile.rows / kBlockSide;
  const int blocksN = tile.columns / kBlockSide;
  const auto readsOf = [&](const WavePlan& plan) { return costOfA * plan.blocksM + plan.blocksN; };
  std::optional<WavePlan> best;
  for (int cuts = mostCuts; cuts > 1 && !best; cuts /= 2) {
    for (int alongM = 1; alongM <= cuts; alongM *= 2) {
      const int alongN = cuts / alongM;
      if (blocksM % alongM != 0 || blocksN % alongN != 0) continue;
      const WavePlan plan{blocksM / alongM, blocksN / alongN, alongM,
                          alongN,           waves / cuts,     waveSize};
      if (!best || readsOf(plan) < readsOf(*best)) best = plan;
    }
  }
  return best.value_or(WavePlan{blocksM, blocksN, 1, 1, waves, waveSize});
}

std::vector<RankedTile> bestTilesOf(std::span<const MacroTile> tiles, LoadCosts costs,
                                    const Shape& shape, const DeviceInfo& device) {
  std::vector<RankedTile> ranked;
  ranked.reserve(tiles.size());
  for (const MacroTile tile : tiles) {
    ranked.push_back({tile, tilesOver(shape, tile) / std::max(device.units, 1)});
  }
  const auto workOf = [&](MacroTile tile) {
    return tile.area() + costs.row * tile.rows + costs.column * tile.columns;
  };
  std::ranges::stable_sort(
      ranked, {}, [&](const RankedTile& one) { return std::ceil(one.perUnit) * workOf(one.tile); });
  for (size_t i = 0; i < std::min(kWholeTiles, ranked.size()); ++i) ranked[i].whole = true;

  // Splitting K evens out the units' shares, which matters while each has only a tile or two.
  std::ranges::stable_sort(ranked, {},
                           [&](const RankedTile& one) { return one.perUnit * workOf(one.tile); });
  for (size_t i = 0; i < ranked.size() && shape.k >= kLeastDepthToSplit; ++i) {
    RankedTile& one = ranked[i];
    one.split = i < kSplitTiles ? one.perUnit <= 2 : one.whole && one.perUnit <= 0.5;
    one.streams = i < kSplitTiles && one.perUnit > 1 &&
                  std::ceil(one.perUnit) > kLeastRoundingToStream * one.perUnit;
  }
  std::erase_if(ranked,
                [](const RankedTile& one) { return !one.whole && !one.split && !one.streams; });
  return ranked;
}

std::vector<int> sidesFor(int64_t extent, std::vector<int> usual,
                          std::initializer_list<int> finer) {
  for (const int64_t side : finer) {
    if (extent <= 4 * side) usual.push_back(static_cast<int>(side));
  }
  std::ranges::sort(usual);
  const auto covering = std::ranges::lower_bound(usual, extent);
  if (covering != usual.end()) usual.erase(covering + 1, usual.end());
  return usual;
}

int stageBytesOf(const ProblemType& type, MacroTile tile, int depth, bool transposeLds) {
  const auto bytesOfTile = [&](const OperandType& operand, int side) {
    if (isPacked(operand.stored)) return side * depth / 2;
    const int bytes = bytesOf(operand.stored);
    const int padding = operand.isKMajor && transposeLds
                            ? side * (bytes <= 4 ? kVectorBytes : 2 * kVectorBytes)
                            : depth * (bytes < 4 ? kVectorBytes : 2 * kVectorBytes);
    return side * depth * bytes + padding;
  };
  return bytesOfTile(operandA(type), tile.rows) + bytesOfTile(operandB(type), tile.columns);
}

int prefetchRegistersOf(int stageBytes, int threads, const Target& target) {
  return target.asynchronousCopies ? 0 : stageBytes / threads / 2;
}

int amdLoadRegistersOf(const ProblemType& type, MacroTile tile, int depth, int threads) {
  constexpr int kAddressRegisters = 48;
  const auto registersFor = [&](DataType stored, int side) {
    const auto vectors =
        static_cast<int>(ceilDiv(side * depth * bytesOf(stored), kVectorBytes * threads));
    // At an edge a vector is loaded by elements, and each byte then takes a whole register.
    return vectors * (bytesOf(stored) == 1 ? 20 : 8);
  };
  return registersFor(type.a.stored, tile.rows) + registersFor(type.b.stored, tile.columns) +
         kAddressRegisters;
}

int workgroupsThatFit(int threads, int registers, int sharedBytes, const Target& target,
                      int accumulators) {
  registers = std::max(registers, accumulators);
  if (registers > 255) return 0;
  // Accumulators have a file of their own, or else the compiler may give them half of the one.
  const int file = accumulators > 0 ? kRegistersPerUnit : registerFileOf(target);
  const int granules = (registers + kRegisterGranule - 1) / kRegisterGranule;
  int fileThreads = file / (granules * kRegisterGranule);
  // AMD's compiler allots registers as if every SIMD had as many waves as the fullest.
  if (target.backend == Backend::Hip) fileThreads -= fileThreads % kThreadsOfFourWaves;
  const int reserved = reservedBytesOf(target);
  return std::min({kMostProposedWorkgroups, fileThreads / threads,
                   target.maxThreadsPerUnit / threads,
                   (target.maxSharedBytes + reserved) / (sharedBytes + reserved)});
}

int stagesThatFit(int stageBytes, int workgroups, const Target& target) {
  const int reserved = reservedBytesOf(target);
  return ((target.maxSharedBytes + reserved) / workgroups - reserved) / stageBytes;
}

bool gainsByTma(const ProblemType& type, const Target& target) {
  const Parameters tma{{"BulkLoads", 1}};
  return !target.has(NvidiaFeature::TmaByCall) && loadingOf(ParameterReader(tma), type, target).tma;
}

void addLaunchesOf(Parameters kernel, const RankedTile& ranked, bool leads, int64_t k,
                   const Target& target, std::vector<Parameters>& proposals) {
  const ParameterReader reader(kernel);
  const int workgroups = reader.integer("MinWorkGroupsPerCU");
  // On AMD, blocks that all start at the same K crowd the same memory channels.
  if (target.backend == Backend::Cuda) kernel.emplace("StaggerU", 0);
  const auto addSplit = [&](int fills, const char* algorithm) {
    Parameters& split = proposals.emplace_back(kernel);
    split.emplace("GlobalSplitU", -fills);
    split.emplace("GlobalSplitUAlgorithm", algorithm);
  };
  // A negative split fills the device so many times, and so also suits sizes that were not tuned.
  if (ranked.split && k / reader.integer("DepthU") / 2 >= kLeastTilesPerSplit) {
    if (leads && ranked.perUnit <= 0.5 && workgroups > 1) addSplit(1, "MultipleBuffer");
    if (2 * ranked.perUnit <= workgroups) {
      addSplit(workgroups, "MultipleBuffer");
      if (leads && target.has(NvidiaFeature::Clusters)) addSplit(workgroups, "Cluster");
    }
  }
  if (!ranked.whole) return;
  kernel.emplace("GlobalSplitUAlgorithm", "MultipleBuffer");
  // With several rounds of tiles, their order decides what stays in the cache.
  if (ranked.perUnit > 2 * workgroups)
    proposals.emplace_back(kernel).emplace("WorkGroupMapping", -8);
  proposals.push_back(std::move(kernel));
}

}  // namespace gemmtune
