#include "select/cost_model.h"

#include <algorithm>
#include <cmath>

#include "base/rounding.h"
#include "gemm/extensions.h"
#include "select/cpu_tasks.h"
#include "select/launch_plan.h"
#include "select/matrix_access.h"
#include "select/tile_schedule.h"

namespace gemmtune {
namespace {

// Rates are per microsecond, and those of a GPU are fitted to an H100.
constexpr double kGpuLaunch = 2.8;
constexpr double kGpuMemoryBytes = 3.5e6;
constexpr double kGpuCacheBytesPerUnit = 1.7e5;
constexpr double kGpuOutputBytesPerUnit = 2e5;
constexpr double kGpuPartialBytes = 1.5e6;
constexpr double kStageLatency = 0.09;
constexpr double kTileLatency = 0.2;
// This is the factor by which a compiler's count of registers may differ from the estimate.
constexpr double kRegisterDoubt = 1.2;
// Adding in one more part of a local split takes as long as this many stores of the tile.
constexpr double kLocalSplitOutputs = 12;
constexpr double kCpuLaunch = 2;
constexpr double kCpuVectorProducts = 6e3;
// AMX's rate is for one step of K, and is set in proportion to the vector unit's as measured on
// Emerald Rapids.
constexpr double kAmxSumsPerMicrosecond = 1.2e4;
constexpr double kCpuCacheBytes = 1.5e4;
constexpr double kCpuMemoryBytesPerThread = 1e4;
// The general kernel stages nothing.
constexpr double kGeneralSlowness = 8;

double residentBlocksOf(const Recipe& recipe, const Target& target, double wantedRegisters) {
  if (recipe.gpu().blocksPerSm > 0) return recipe.gpu().blocksPerSm;
  const Pass& pass = recipe.multiply();
  const double registers =
      std::min({wantedRegisters, 255.0,
                1.0 * kRegistersPerUnit / pass.threads / recipe.gpu().minBlocksPerSm});
  return std::max(std::floor(std::min({1.0 * (target.maxSharedBytes + kReservedSharedBytes) /
                                           (pass.sharedBytes + kReservedSharedBytes),
                                       1.0 * target.maxThreadsPerUnit / pass.threads,
                                       kRegistersPerUnit / (pass.threads * registers)})),
                  1.0);
}

double repackingTimeOf(const Recipe& recipe, const Shape& shape) {
  const auto placed = [&](const Strides& strides, int64_t rows) {
    return PlacedMatrix{
        nullptr, {strides.element, strides.ld, strides.batch}, rows, shape.k, shape.batch};
  };
  const auto [a, b] = repackingOf(recipe.gpu(), placed(shape.a, shape.m), placed(shape.b, shape.n));
  const double copied = static_cast<double>(a.bytes) + static_cast<double>(b.bytes);
  return copied == 0 ? 0 : 2 + 2.5 * copied / kGpuMemoryBytes;
}

// A direct kernel waits for each K tile in turn, and fetches each of its instructions once. The
// rates are fitted to 3,000 times at 80 sizes, between kernels on an H100 and an H200.
Cost directCostOf(const ProblemType& type, const Recipe& recipe, const Shape& shape,
                  const DeviceInfo& device) {
  const Pass& pass = recipe.multiply();
  const double rows = pass.tile[0], columns = pass.tile[1];
  const double warps = pass.threads / 32.0, warpsK = recipe.gpu().localSplit;
  const double perWarp = rows * columns * warpsK / warps;
  const int splits = scheduleTiles(recipe, shape, device.units).splits;
  const double share = tileCountOf(recipe, shape) * splits / device.units;
  const double depth = 1.0 * shape.k / splits;
  const bool isF32 = type.a.stored == DataType::F32;
  const bool inVectors = recipe.gpu().a.repacking != Repacking::Never;

  Cost cost;
  cost.tiles = std::ceil(share);
  cost.evenness = share / cost.tiles;
  cost.tilesK = ceilDiv(tilesKOf(recipe, shape.k), splits);
  const double registers = isF32 ? perWarp / 4 + 70 : perWarp / 8 + 40;
  cost.waves = std::ceil(cost.tiles * pass.threads * registers / kRegistersPerUnit);
  cost.threadsAtOnce = cost.tiles / cost.waves * pass.threads;
  const double sides = std::min<double>(rows, shape.m) + std::min<double>(columns, shape.n);
  cost.cacheTraffic = cost.tiles * sides * depth * bytesOf(type.a.stored) * (inVectors ? 1 : 4) *
                      std::pow(warps / warpsK, 0.25) / 5.6e4;
  cost.arithmetic = 2 * cost.tiles * rows * columns * depth / gpuFlopsPerUnit(type.a.multiplied);
  // Multiply-adds wait for the L1 cache, from which every lane reads all of its warp's columns.
  if (isF32)
    cost.arithmetic *= (1.5 + 30 / std::sqrt(perWarp)) * cost.tilesK * pass.tile[2] / depth;
  if (splits > 1) cost.reduction = 1.2;
  cost.latency = 0.63 * cost.waves * cost.tilesK;
  cost.output =
      cost.tiles * (0.04 + (warpsK > 1 ? 0.02 * warpsK : 0) +
                    rows * columns * bytesOf(type.output) * (1 + 9 / std::sqrt(perWarp)) / 6e4);
  cost.repacking = repackingTimeOf(recipe, shape);
  cost.fixed = 1 + cost.repacking +
               perWarp * (1 + pass.tile[2] / warpsK / 64) / (isF32 || !inVectors ? 2200 : 4300);
  return cost;
}

Cost gpuCostOf(const ProblemType& type, const Recipe& recipe, const Shape& shape,
               const DeviceInfo& device) {
  if (recipe.gpu().isDirect()) return directCostOf(type, recipe, shape, device);
  const Pass& pass = recipe.multiply();
  const double rows = pass.tile[0], columns = pass.tile[1];
  const double accumsPerThread = rows * columns * recipe.gpu().localSplit / pass.threads;
  const double registers = accumsPerThread * 1.5 + 70;
  const TileSchedule schedule = scheduleTiles(recipe, shape, device.units);
  const double share =
      tileCountOf(recipe, shape) * recipe.gpu().clusterSize() * schedule.splits / device.units;
  const double resident = residentBlocksOf(recipe, device.target, registers);
  const bool streams = schedule.streamKTiles > 0;

  Cost cost;
  cost.tiles = streams ? share : std::ceil(share);
  cost.evenness = share / cost.tiles;
  cost.tilesK = ceilDiv(tilesKOf(recipe, shape.k), schedule.splits);
  cost.threadsAtOnce = std::clamp(cost.tiles, 1.0, resident) * pass.threads;
  const double waves = streams ? cost.tiles / resident : std::ceil(cost.tiles / resident);
  const double depth = cost.tiles * cost.tilesK * pass.tile[2];
  // A thread with few accumulators reads more for each, and few threads cannot hide their reads.
  cost.arithmetic = 2 * rows * columns * depth / gpuFlopsPerUnit(type.a.multiplied) *
                    (1 + 3.85 / std::sqrt(accumsPerThread)) * (1 + 28.5 / cost.threadsAtOnce);
  // The rates were fitted with A's width for both, which is too far off beside a packed weight.
  const double widthOfB = bytesOf(isPacked(type.a.stored) ? type.b.stored : type.a.stored);
  cost.cacheTraffic = (std::min<double>(rows, shape.m) * type.a.bits() / 8 +
                       std::min<double>(columns, shape.n) * widthOfB) *
                      depth / kGpuCacheBytesPerUnit;
  cost.latency = waves * cost.tilesK * kStageLatency;
  cost.output = cost.tiles * rows * columns * 4 / kGpuOutputBytesPerUnit *
                    (1 + kLocalSplitOutputs * (recipe.gpu().localSplit - 1)) +
                waves * kTileLatency;
  if (schedule.reduction == SplitKReduction::Cluster) {
    cost.reduction = 1.2;
  } else if (schedule.reduction != SplitKReduction::None) {
    const double shared =
        streams ? schedule.blocks * rows * columns : 1.0 * shape.m * shape.n * shape.batch;
    cost.reduction = 2.5 + shared * std::max(schedule.splits, 2) * 4 / kGpuPartialBytes;
  }
  cost.repacking = repackingTimeOf(recipe, shape);
  cost.fixed = kGpuLaunch + cost.repacking;
  if (recipe.gpu().blocksPerSm == 0) {
    const double places = recipe.gpu().minBlocksPerSm > 1 ? recipe.gpu().minBlocksPerSm : resident;
    cost.waves = std::ceil(share / places);
    if (2 * share > places && recipe.gpu().sharedBytesToSpread == 0) {
      cost.extraTiles = cost.waves * places - cost.tiles;
    }
    const auto takesOneWave = [&](double factor) {
      return cost.tiles <= residentBlocksOf(recipe, device.target, registers * factor);
    };
    cost.dependsOnRegisters = recipe.gpu().minBlocksPerSm == 1 &&
                              takesOneWave(kRegisterDoubt) != takesOneWave(1 / kRegisterDoubt);
  }
  return cost;
}

Cost cpuCostOf(const ProblemType& type, const Recipe& recipe, const Shape& shape,
               const DeviceInfo& device) {
  const Pass& pass = recipe.multiply();
  const CpuSchedule schedule = recipe.hasCpuTasks() ? recipe.cpu() : CpuSchedule{};
  const CpuTasks tasks = recipe.hasCpuTasks()
                             ? planCpuTasks(recipe, shape, device.units)
                             : CpuTasks{{pass.tile[0], pass.tile[1], pass.tile[0], shape.k}};
  const int threads = schedule.threadsOf(device.units);
  const double rows = tasks.taskM, columns = tasks.taskN, depth = 1.0 * shape.k / tasks.splits;
  const double share = 1.0 * ceilDiv(shape.m, tasks.taskM) * ceilDiv(shape.n, tasks.taskN) *
                       shape.batch * tasks.splits / threads;
  const double width = std::max(1.0 * device.target.vectorBytes / bytesOf(sumTypeOf(type)), 1.0);
  const double vectors = std::max(pass.tile[0] / width, 1.0);

  Cost cost;
  cost.tiles = std::ceil(share);
  cost.evenness = share / cost.tiles;
  cost.tilesK = ceilDiv(shape.k, tasks.blockK * tasks.splits);
  cost.arithmetic = cost.tiles * rows * columns * depth / width / kCpuVectorProducts *
                    (1 + 0.3 / vectors + 0.3 / pass.tile[1]) * (isComplex(type.a.stored) ? 2 : 1);
  // When A is streamed, each of its panels reads all of the task's B.
  const bool streamsA = !schedule.packedA;
  const bool transposesA = type.a.transposed && schedule.packedBytes[0] != 0;
  const double readsOfA = type.a.prepacked ? 0.5 : !streamsA ? 2 : transposesA ? 1 : 0.5;
  const double readsOfB = (schedule.packedB ? 2 : 0.5 * rows / tasks.blockM) +
                          (streamsA ? 0.25 * rows / pass.tile[0] : 0);
  cost.cacheTraffic = cost.tiles * (rows * readsOfA + columns * readsOfB) * depth * type.a.bits() /
                      8 / kCpuCacheBytes;
  cost.output = cost.tiles * rows * columns * cost.tilesK * 4 / kCpuCacheBytes;
  if (isAmx(recipe.preconditions.extension)) {
    // It multiplies no less than half a tile. Split fp32 takes six products of three parts.
    const double padded = 1.0 * roundUp(std::min<int64_t>(tasks.taskM, shape.m), pass.tile[0] / 2) *
                          roundUp(std::min<int64_t>(tasks.taskN, shape.n), pass.tile[1] / 2);
    const double products = type.a.multiplied == DataType::TF32x3 ? 6 : 1;
    cost.arithmetic =
        cost.tiles * padded * depth / pass.tile[2] * products / kAmxSumsPerMicrosecond;
    const auto reads = [](bool packed, int64_t length) { return (packed ? 1.25 : 1) * length; };
    cost.cacheTraffic = cost.tiles * depth * bytesOf(type.a.stored) / kCpuCacheBytes *
                        (reads(schedule.packedA, std::min<int64_t>(tasks.taskM, shape.m)) +
                         reads(schedule.packedB, std::min<int64_t>(tasks.taskN, shape.n)));
    cost.output = cost.tiles * padded * cost.tilesK * 4 / kCpuCacheBytes;
  }
  cost.fixed = kCpuLaunch;
  return cost;
}

}  // namespace

double gpuFlopsPerUnit(DataType type) {
  if (isComplex(type)) return 1.5e5;
  if (type == DataType::TF32) return 3.6e6;
  if (type == DataType::TF32x3) return 1.2e6;
  return bytesOf(type) >= 4 ? 6e5 : 1.44e7 / bytesOf(type);
}

double operandBytesOf(const ProblemType& type, const Shape& shape) {
  return bytesTouched(Operand::A, type, shape) + bytesTouched(Operand::B, type, shape) +
         bytesTouched(Operand::D, type, shape);
}

double Cost::microseconds() const {
  return std::sqrt(arithmetic * arithmetic + cacheTraffic * cacheTraffic +
                   memoryTraffic * memoryTraffic + latency * latency) +
         output + reduction + fixed;
}

Cost costOf(const ProblemType& type, const Recipe& recipe, const Shape& shape,
            const DeviceInfo& device) {
  const bool cpu = device.target.backend == Backend::Cpu;
  if (flopsOf(shape) == 0) return {.fixed = cpu ? kCpuLaunch : kGpuLaunch};
  Cost cost = (cpu ? cpuCostOf : gpuCostOf)(type, recipe, typicalBatchOf(type, shape), device);
  const int threads = recipe.hasCpuTasks() ? recipe.cpu().threadsOf(device.units) : device.units;
  cost.memoryTraffic =
      operandBytesOf(type, shape) / (cpu ? kCpuMemoryBytesPerThread * threads : kGpuMemoryBytes);
  if (isGeneralKernel(recipe)) cost.arithmetic *= kGeneralSlowness;
  return cost;
}

}  // namespace gemmtune
