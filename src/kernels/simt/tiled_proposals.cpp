// The tiled family's candidates for a size and a device.
#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <optional>
#include <string>
#include <tuple>

#include "base/rounding.h"
#include "kernels/amd/instructions.h"
#include "kernels/common/pipeline_plan.h"
#include "kernels/common/tile_features.h"
#include "kernels/common/tile_proposals.h"
#include "kernels/invariance.h"
#include "kernels/sm80/mma_family.h"

namespace gemmtune {
namespace {

// Multiply-adds take about this many elements in the time that one comes from the cache.
constexpr int kTiledLoadCost = 8;
constexpr int kStepsPerLocalSplit = 8;
constexpr int kMostBytesOfDepth = 1024;
constexpr int kMostAccumsOfFloats = 96;
constexpr int64_t kLongestUnsharedK = 128;
// A copy of an operand pays once this many tiles read it.
constexpr int64_t kLeastReadersToRepack = 4;

struct ThreadPlan {
  int rows, columns;  // of each thread
  int threadsM, threadsN, localSplit;

  int accums() const { return rows * columns; }
  int threads() const { return threadsM * threadsN * localSplit; }
  MacroTile tile() const { return {rows * threadsM, columns * threadsN}; }
  bool operator==(const ThreadPlan&) const = default;
};

bool isNarrow(const ProblemType& type) {
  return bytesOf(type.a.stored) < 4 || bytesOf(type.b.stored) < 4;
}

// Past these, a thread spills, or too few threads are left to hide their reads.
int mostAccumsOf(const ProblemType& type, const Target& target) {
  const int accumBytes = bytesOf(sumTypeOf(type));
  if (accumBytes > 4) return 256 / accumBytes;
  if (target.backend == Backend::Hip)
    return std::min(bytesOf(type.a.stored), bytesOf(type.b.stored)) == 1 ? 32 : 64;
  return isNarrow(type) ? 64 : kMostAccumsOfFloats;
}

// Estimates a thread's registers as NVRTC 13 allots them: accumulators, two steps of operands, and
// addresses. Narrow operands are read four deep, and widened.
int registersOf(const ThreadPlan& plan, const ProblemType& type) {
  const int words = bytesOf(sumTypeOf(type)) / 4;
  return words * (plan.accums() + (isNarrow(type) ? 6 : 2) * (plan.rows + plan.columns)) + 32;
}

// AMD's compilers read 4-byte operands further ahead.
int amdRegistersOf(const ThreadPlan& plan, int depth, const ProblemType& type) {
  const int words = bytesOf(sumTypeOf(type)) / 4;
  const int operands = (isNarrow(type) ? 6 : words == 1 ? 4 : 2) * (plan.rows + plan.columns);
  return words * (plan.accums() + operands) +
         amdLoadRegistersOf(type, plan.tile(), depth, plan.threads());
}

// These are a thread's rows and columns, those with the most accumulators first. Rows come in
// vectors of four.
constexpr std::array<std::array<int, 2>, 12> kThreadTiles{{{8, 12},
                                                           {12, 8},
                                                           {8, 10},
                                                           {8, 8},
                                                           {12, 4},
                                                           {4, 10},
                                                           {4, 8},
                                                           {8, 4},
                                                           {4, 5},
                                                           {4, 4},
                                                           {2, 4},
                                                           {2, 2}}};

// AMD's waves are too wide for a workgroup to do without its local split, as a fixed order demands.
bool forbidsSplits(const ProblemType& type, const Target& target) {
  return target.backend == Backend::Hip && hasFixedOrder(type);
}

// Threads that the tile has no room for share its K.
std::optional<ThreadPlan> planOf(MacroTile tile, int threads, int rows, int columns) {
  if (tile.rows % rows != 0 || tile.columns % columns != 0) return std::nullopt;
  const int cuts = tile.area() / (rows * columns);
  // A local split is reduced through LDS, which takes long if each thread has many accumulators.
  const int mostSplit = rows * columns > 32 ? 16 : 32;
  if (threads % cuts != 0 || threads / cuts > mostSplit) return std::nullopt;
  return ThreadPlan{rows, columns, tile.rows / rows, tile.columns / columns, threads / cuts};
}

// Returns the plan with the most accumulators per thread up to `mostAccums`, since it reads the
// least for each product.
std::optional<ThreadPlan> planThreads(MacroTile tile, int threads, int mostAccums,
                                      const ProblemType& type, const Target& target) {
  for (const auto [rows, columns] : kThreadTiles) {
    if (rows * columns > mostAccums || rows * bytesOf(sumTypeOf(type)) < kVectorBytes) continue;
    const auto plan = planOf(tile, threads, rows, columns);
    if (plan && (plan->localSplit == 1 || !forbidsSplits(type, target))) return plan;
  }
  return std::nullopt;
}

// From 33 to 40 rows, every other tile would pad a fifth or more. So two threads hold all the rows,
// by nine columns or five.
bool takesTwoThreads(int64_t rows, const ProblemType& type, const Target& target) {
  return rows > 32 && rows <= 40 && mostAccumsOf(type, target) == kMostAccumsOfFloats;
}

// Workgroups of 128 threads, and of 256 where a unit has too few tiles to keep several workgroups
// busy. A deep local split, or wide accumulators, also come with half as many accumulators per
// thread. A short K is not worth sharing, so there the threads also share the tile alone.
std::vector<ThreadPlan> threadPlansOf(const RankedTile& ranked, int64_t k, const ProblemType& type,
                                      const Target& target) {
  const MacroTile tile = ranked.tile;
  std::vector<ThreadPlan> plans;
  for (const int threads : {128, 256}) {
    if (!plans.empty() && ranked.perUnit > 4) break;
    const auto plan = takesTwoThreads(tile.rows, type, target)
                          ? planOf(tile, threads, tile.rows / 2, tile.columns % 9 == 0 ? 9 : 5)
                          : planThreads(tile, threads, mostAccumsOf(type, target), type, target);
    if (!plan) continue;
    plans.push_back(*plan);
    if (plan->localSplit > 1 && k <= kLongestUnsharedK) {
      const auto unshared = planThreads(tile, threads, tile.area() / threads, type, target);
      if (unshared) plans.push_back(*unshared);
    }
    if (plan->localSplit < 8 && bytesOf(sumTypeOf(type)) == 4) continue;
    if (const auto lighter = planThreads(tile, threads, plan->accums() / 2, type, target))
      plans.push_back(*lighter);
  }
  return plans;
}

// On AMD, workgroups of four waves of 64 and of two, whose threads share K only if each would
// otherwise have under 4 x 4 accumulators. Where tiles are few, they also come with as many
// accumulators as fit.
std::vector<ThreadPlan> amdThreadPlansOf(const RankedTile& ranked, const ProblemType& type,
                                         const Target& target) {
  const int most = mostAccumsOf(type, target);
  std::vector<ThreadPlan> plans;
  const auto add = [&](int threads, int accums) {
    const auto plan = planThreads(ranked.tile, threads, accums, type, target);
    if (plan && std::ranges::count(plans, *plan) == 0) plans.push_back(*plan);
  };
  for (const int threads : {256, 128})
    add(threads, std::clamp(ranked.tile.area() / threads, 16, most));
  if (ranked.perUnit <= 4) add(256, most);
  if (hasFixedOrder(type)) add(64, most);
  return plans;
}

std::vector<MacroTile> threadTilesFor(const ProblemType& type, const Shape& shape,
                                      const Target& target) {
  const int mostAccums = mostAccumsOf(type, target);
  const std::vector<int> allColumns =
      sidesFor(shape.n, {16, 32, 48, 64, 96, 128}, {4, 8, 20, 40, 80});
  std::vector<MacroTile> tiles;
  for (const int rows : sidesFor(shape.m, {16, 32, 64, 128, 256}, {24, 48})) {
    for (const int columns : allColumns) {
      const MacroTile tile{rows, columns};
      // A long tile loads more than a square one, and is only of use to a workgroup of 128 threads.
      if (planThreads(tile, 128, mostAccums, type, target) ||
          (forbidsSplits(type, target) && planThreads(tile, 64, mostAccums, type, target)) ||
          (rows <= 128 && tile.area() <= 128 * 128 &&
           planThreads(tile, 256, mostAccums, type, target))) {
        tiles.push_back(tile);
      }
    }
  }
  if (takesTwoThreads(shape.m, type, target)) {
    for (const int columns : {40, 72, 80}) {
      tiles.push_back({static_cast<int>(roundUp(shape.m, 4)), columns});
    }
  }
  return tiles;
}

// Returns the operands that have K contiguous and that many tiles read, as RepackOperand names
// them.
std::string operandsToRepack(MacroTile tile, const ProblemType& type, const Shape& shape,
                             const Target& target) {
  const Parameters both{{"RepackOperand", "AB"}};
  if (!loadingOf(ParameterReader(both), type, target).repacksA) return "";
  std::string operands;
  if (type.a.transposed && shape.n >= kLeastReadersToRepack * tile.columns) operands += 'A';
  if (!type.b.transposed && shape.m >= kLeastReadersToRepack * tile.rows) operands += 'B';
  return operands;
}

class TiledKernels {
 public:
  TiledKernels(const ThreadPlan& plan, const ProblemType& type, const Target& target)
      : plan_(plan), type_(type), target_(target) {}

  // Proposes the kernels whose own threads load the K tiles. They also serve misaligned operands
  // without a copy.
  std::vector<Parameters> loadedByThreads(const std::string& repacked) const {
    // A small tile loads much for each product, so it must copy whole vectors along K. So must a
    // narrow type, whose elements are too small for cp.async.
    const bool transposeLds = isNarrow(type_) || plan_.localSplit >= 4 || plan_.threadsM <= 4;
    const int least = std::clamp(64 / bytesOf(type_.a.stored), 8, 32);
    const int depth = std::clamp(kStepsPerLocalSplit * plan_.localSplit, least,
                                 kMostBytesOfDepth / bytesOf(type_.a.stored));
    std::vector<Parameters> kernels = withRegisterChoices(depth, transposeLds);
    // A large tile has work enough to hide its loads, and two stages cost it fewer instructions.
    if (target_.backend == Backend::Cuda && plan_.localSplit == 1 && !kernels.empty() &&
        ParameterReader(kernels.front()).integer("PipelineStages") > 2) {
      kernels.emplace_back(Parameters(kernels.front()))["PipelineStages"] = 2;
    }
    // AMD's 64 KiB of LDS hold few workgroups with such K tiles, or none.
    if (target_.backend == Backend::Hip) {
      std::ranges::move(withRegisterChoices(depth / 2, transposeLds), std::back_inserter(kernels));
    }
    addRepacking(kernels, repacked);
    if (!transposeLds && gainsByRegisterLoads()) addRegisterLoads(kernels);
    return kernels;
  }

  // 128 bytes of K can be swizzled. A large workgroup that has its unit to itself gains by twice
  // that.
  std::vector<Parameters> loadedByTma(const std::string& repacked) const {
    const int depth = std::max(kStepsPerLocalSplit * plan_.localSplit,
                               plan_.threads() == 128 && plan_.localSplit == 1 ? 16 : 32);
    std::vector<Parameters> kernels = withRegisterChoices(depth, true);
    addRepacking(kernels, repacked);
    if (plan_.threads() == 256 && plan_.localSplit > 1 && 2 * depth <= kLongestBox) {
      if (const auto deeper = kernelOf(2 * depth, true, 1)) kernels.push_back(*deeper);
    }
    for (Parameters& kernel : kernels) kernel.insert({{"BulkLoads", 1}, {"StageVectors", 1}});
    return kernels;
  }

 private:
  bool gainsByRegisterLoads() const {
    return target_.asynchronousCopies && type_.a.stored == DataType::F32 && plan_.localSplit == 1 &&
           plan_.accums() >= 64 && (type_.a.transposed || !type_.b.transposed);
  }

  // cp.async transposes an operand one element at a time. Whole vectors that pass through registers
  // take fewer instructions, if the K tile is so shallow that they leave room for the accumulators.
  void addRegisterLoads(std::vector<Parameters>& kernels) const {
    const auto add = [&](const ThreadPlan& plan) {
      auto kernel =
          TiledKernels(plan, type_, target_).kernelOf(kStepsPerLocalSplit, false, INT32_MAX);
      if (!kernel) return;
      (*kernel)["PipelineStages"] = 0;
      kernels.emplace_back(*kernel).insert({{"FenceSteps", 1}, {"StageVectors", 1}});
    };
    add(plan_);
    if (plan_.accums() == 64 && plan_.threads() == 256) {
      add({2 * plan_.rows, plan_.columns, plan_.threadsM / 2, plan_.threadsN, 1});
    }
  }

  // The kernel has as many workgroups per unit as fit, up to `mostWorkgroups`.
  std::optional<Parameters> kernelOf(int depth, bool transposeLds, int mostWorkgroups) const {
    const int stageBytes = stageBytesOf(type_, plan_.tile(), depth, transposeLds);
    const int registers =
        target_.backend == Backend::Hip
            ? amdRegistersOf(plan_, depth, type_)
            : registersOf(plan_, type_) + prefetchRegistersOf(stageBytes, plan_.threads(), target_);
    const int workgroups = std::min(
        workgroupsThatFit(plan_.threads(), registers, 2 * stageBytes, target_), mostWorkgroups);
    if (workgroups == 0) return std::nullopt;
    return Parameters{
        {"ThreadTile", IntList{plan_.rows, plan_.columns}},
        {"WorkGroup", IntList{plan_.threadsM, plan_.threadsN, plan_.localSplit}},
        {"DepthU", depth},
        {"PipelineStages", target_.backend == Backend::Hip
                               ? 0
                               : std::min(stagesThatFit(stageBytes, workgroups, target_), 3)},
        {"MinWorkGroupsPerCU", workgroups},
        {"TransposeLDS", transposeLds ? 1 : 0}};
  }

  // How the compiler assigns registers gains or loses 10%, and cannot be foreseen. So a kernel
  // comes as it is, with its steps fenced, and with one workgroup fewer, which frees registers and
  // LDS.
  std::vector<Parameters> withRegisterChoices(int depth, bool transposeLds) const {
    const auto crowded = kernelOf(depth, transposeLds, INT32_MAX);
    if (!crowded) return {};
    std::vector<Parameters> kernels{*crowded};
    if (target_.backend == Backend::Cuda) {
      kernels.emplace_back(*crowded).insert({{"FenceSteps", 1}, {"StageVectors", 1}});
    }
    const int workgroups = ParameterReader(*crowded).integer("MinWorkGroupsPerCU");
    if (const auto roomy = kernelOf(depth, transposeLds, workgroups - 1)) kernels.push_back(*roomy);
    return kernels;
  }

  // Only a tile that is bound by multiplying gains enough to pay for the copy.
  void addRepacking(std::vector<Parameters>& kernels, const std::string& repacked) const {
    if (repacked.empty() || plan_.localSplit > 2) return;
    const size_t count = std::min<size_t>(kernels.size(), 2);
    for (size_t i = 0; i < count; ++i) {
      kernels.emplace_back(Parameters(kernels[i])).emplace("RepackOperand", repacked);
    }
  }

  ThreadPlan plan_;
  const ProblemType& type_;
  const Target& target_;
};

// Lines that are aligned to a part of a vector would otherwise be read element by element.
void narrowLoads(std::vector<Parameters>& kernels, const ProblemType& type, const Shape& shape) {
  Parameters narrower;
  for (const auto& [name, input, ld] : {std::tuple{"GlobalReadVectorWidthA", type.a, shape.a.ld},
                                        {"GlobalReadVectorWidthB", type.b, shape.b.ld}}) {
    const int64_t widest = std::max(kVectorBytes / bytesOf(input.stored), 1);
    if (const int64_t width = std::gcd(ld, widest); width > 1 && width < widest)
      narrower[name] = width;
  }
  if (narrower.empty()) return;
  for (Parameters& kernel : kernels) kernel.insert(narrower.begin(), narrower.end());
}

std::vector<Parameters> tiledProposalsFor(const ProblemType& type, const Shape& shape,
                                          const DeviceInfo& device) {
  const Target& target = device.target;
  // An operand with K contiguous must be transposed, or else read along K, and so costs double.
  const LoadCosts costs{kTiledLoadCost * (type.a.transposed ? 2 : 1),
                        kTiledLoadCost * (type.b.transposed ? 1 : 2)};
  const bool tma = gainsByTma(type, target);
  std::vector<Parameters> proposals;
  for (RankedTile ranked : bestTilesOf(threadTilesFor(type, shape, target), costs, shape, device)) {
    if (forbidsSplits(type, target)) ranked = ranked.unsplit();
    const std::string repacked = operandsToRepack(ranked.tile, type, shape, target);
    for (const ThreadPlan& plan : target.backend == Backend::Hip
                                      ? amdThreadPlansOf(ranked, type, target)
                                      : threadPlansOf(ranked, shape.k, type, target)) {
      const TiledKernels kernels(plan, type, target);
      std::vector<Parameters> byLanes = kernels.loadedByThreads(repacked);
      std::vector<Parameters> inBulk =
          tma ? kernels.loadedByTma(repacked) : std::vector<Parameters>{};
      if (target.backend == Backend::Cuda) narrowLoads(byLanes, type, shape);
      // TMA wins with a deep local split, unless an operand is misaligned.
      if (!inBulk.empty() && plan.localSplit >= 4 && byLanes.size() > 1) byLanes.resize(1);
      // The first kernel of the better kind leads.
      for (Parameters& kernel : byLanes) {
        const bool first = inBulk.empty() && &kernel == byLanes.data();
        addLaunchesOf(std::move(kernel), ranked, first, shape.k, target, proposals);
      }
      for (Parameters& kernel : inBulk) {
        const bool first = &kernel == inBulk.data();
        addLaunchesOf(std::move(kernel), ranked, first, shape.k, target, proposals);
      }
    }
  }
  return proposals;
}

}  // namespace

std::vector<Parameters> proposeTiled(const ProblemType& type, const Shape& shape,
                                     const DeviceInfo& device) {
  const Target& target = device.target;
  if (target.backend == Backend::Cpu || hasMmaInstruction(type, target) ||
      deepestAmdInstruction(type, target)) {
    return {};
  }
  return proposeForGroups(
      type, shape, [&](const Shape& batch) { return tiledProposalsFor(type, batch, device); });
}

}  // namespace gemmtune
