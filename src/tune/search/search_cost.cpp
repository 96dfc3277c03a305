#include "tune/search/search_cost.h"

#include <algorithm>
#include <cmath>

#include "select/tile_schedule.h"

namespace gemmtune {
namespace {

// The bytes of an operand's tile that a workgroup asks L2 for. Lines that start off its 128 bytes
// take more requests.
double requestedBytesOf(const MatrixAccess& access, const Strides& strides, double rows,
                        double depth) {
  constexpr double kMisaligned = 2.5;
  const bool inPlace = access.repacking != Repacking::Always &&
                       strides.ld * access.elementBytes % kAlignedBytes == 0;
  const bool offLines = inPlace && strides.ld * access.elementBytes % 128 != 0;
  return rows * depth * access.elementBytes * (offLines ? kMisaligned : 1);
}

// Its rates are fitted to 5,000 times of 16-bit kernels at 45 sizes, between kernels on an H200.
void costWarpGroups(Cost& cost, const ProblemType& type, const Recipe& recipe, const Shape& shape,
                    const DeviceInfo& device) {
  constexpr double kSharedBytesPerUnit = 1.67e5;
  constexpr double kL2Bytes = 2.4e7;
  constexpr double kMemoryBytes = 5.7e6;
  const Pass& pass = recipe.multiply();
  const TileSchedule schedule = scheduleTiles(recipe, shape, device.units);
  const double rows = pass.tile[0], columns = pass.tile[1];
  const double blocks = tileCountOf(recipe, shape) * recipe.gpu().clusterSize() * schedule.splits;
  const int resident = recipe.gpu().minBlocksPerSm;
  // A cluster of over two must lie in one GPC, which leaves about a tenth of the SMs unused.
  if (schedule.cluster > 2 && resident == 1 && schedule.streamKTiles == 0) {
    cost.tiles = std::ceil(blocks / (0.9 * device.units));
  }
  const double rounds = std::ceil(cost.tiles / resident);
  const double depth = cost.tilesK * pass.tile[2];
  // A narrow wgmma waits for its operands in shared memory.
  const double width = std::min(pass.tile[0] % 64 != 0 ? rows : columns, 64.0);
  cost.arithmetic = cost.tiles * 2 * rows * columns * depth / gpuFlopsPerUnit(type.a.multiplied) *
                    (64 + width) / (2 * width);
  const double read = std::min<double>(depth, shape.k);
  const double requested =
      requestedBytesOf(recipe.gpu().a, shape.a, std::min<double>(rows, shape.m), read) /
          recipe.gpu().cluster[1] +
      requestedBytesOf(recipe.gpu().b, shape.b, std::min<double>(columns, shape.n), read) /
          recipe.gpu().cluster[0];
  const double staged =
      depth * (rows * recipe.gpu().a.elementBytes + columns * recipe.gpu().b.elementBytes);
  cost.cacheTraffic =
      std::hypot(cost.tiles * staged / kSharedBytesPerUnit, blocks * requested / kL2Bytes);
  cost.memoryTraffic = operandBytesOf(type, shape) / kMemoryBytes;
  cost.latency = rounds * cost.tilesK * 0.09;

  // D leaves by TMA a subtile at a time, each behind a barrier, or else from registers.
  const double consumers = std::max(std::ceil(pass.threads / 128.0) - 1, 1.0);
  const double subtiles =
      recipe.gpu().d.box[1] == 0 ? 0 : rows * columns / consumers / 64 / recipe.gpu().d.box[1];
  const bool fromRegisters =
      recipe.gpu().d.box[1] == 0 && schedule.reduction != SplitKReduction::Cluster;
  cost.output = rounds * (0.23 + 0.25 * subtiles) +
                (fromRegisters ? cost.tiles * rows * columns * bytesOf(type.output) / 2.4e4 : 0);
  if (schedule.reduction == SplitKReduction::Cluster) {
    cost.reduction = 0.35 + cost.tiles * rows * columns / 4400;
  } else if (schedule.reduction != SplitKReduction::None) {
    cost.reduction -= 1.1;
  }
  cost.fixed = 2.2 + cost.repacking + (schedule.cluster > 1 ? 0.14 : 0);
}

}  // namespace

Cost searchCostOf(const ProblemType& type, const Recipe& recipe, const Shape& shape,
                  const DeviceInfo& device) {
  constexpr double kMmaOverWgmma = 0.6;
  Cost cost = costOf(type, recipe, shape, device);
  if (flopsOf(shape) == 0 || device.target.computeCapability != 90) return cost;
  if (recipe.gpu().warpSpecialised) {
    costWarpGroups(cost, type, recipe, shape, device);
  } else if (gpuFlopsPerUnit(type.a.multiplied) > gpuFlopsPerUnit(DataType::F32)) {
    cost.arithmetic /= kMmaOverWgmma;
  }
  return cost;
}

}  // namespace gemmtune
