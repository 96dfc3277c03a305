#include "tune/search/search_cost.h"

#include <algorithm>
#include <cmath>

#include "gemm/group_lengths.h"
#include "select/tile_schedule.h"

namespace gemmtune {
namespace {

double bytesPerElement(const MatrixAccess& access, const HopperOperand& operand) {
  return operand.isPacked ? 0.5 : access.elementBytes;
}

// Returns the bytes of an operand's tile that a block requests from L2. Lines that are not aligned
// to 128 bytes take more requests.
double requestedBytesOf(const MatrixAccess& access, double width, const Strides& strides,
                        double rows, double depth) {
  constexpr double kMisaligned = 4.5;
  const bool inPlace = access.repacking != Repacking::Always &&
                       strides.ld * access.elementBytes % kAlignedBytes == 0;
  const bool offLines = inPlace && strides.ld * access.elementBytes % 128 != 0;
  return rows * depth * width * (offLines ? kMisaligned : 1);
}

// This is Hopper's cost model. Its rates are fitted to 17,000 times of 16-bit kernels at 283 sizes,
// taken between other kernels on an H200.
void costWarpGroups(Cost& cost, const ProblemType& type, const Recipe& recipe, const Shape& given,
                    const DeviceInfo& device) {
  // This one rate is not fitted, but derived from the instructions that widen an element.
  constexpr double kWidenedPerUnit = 1e5;
  constexpr double kSharedBytesPerUnit = 2.3e5;
  constexpr double kL2Bytes = 3.3e7;
  constexpr double kMemoryBytes = 4.7e6;
  const Pass& pass = recipe.multiply();
  const GpuSchedule& gpu = recipe.gpu();
  const HopperSchedule& hopper = *gpu.hopper();
  const double widthA = bytesPerElement(gpu.a, hopper.a), widthB = bytesPerElement(gpu.b, hopper.b);
  Shape shape = typicalBatchOf(type, given);
  // With groups, each tile along N of each group is modelled as one batch.
  if (gpu.slots != Grouping::None) {
    shape.n = std::min<int64_t>(given.n, pass.tile[1]);
    shape.batch = std::llround(expectedTilesAlongN(type, given, pass.tile[1]));
  }
  const TileSchedule schedule = scheduleTiles(recipe, shape, device.units);
  const double rows = pass.tile[0], columns = pass.tile[1];
  const double blocks = tileCountOf(recipe, shape) * gpu.clusterSize() * schedule.splits;
  const int resident = gpu.minBlocksPerSm;
  if (gpu.slots != Grouping::None) cost.tiles = std::max(blocks / device.units + 0.5, 1.0);
  if (schedule.cluster > 2 && resident == 1 && schedule.streamKTiles == 0) {
    cost.tiles = std::ceil(blocks / unitsInClusters(device.units, schedule.cluster));
  }
  const double waves = std::ceil(cost.tiles / resident);
  const double depth = cost.tilesK * pass.tile[2];
  // A narrow wgmma waits for its operands in shared memory.
  const double width = std::min(pass.tile[0] % 64 != 0 ? rows : columns, 64.0);
  cost.arithmetic = cost.tiles * 2 * rows * columns * depth / gpuFlopsPerUnit(type.a.multiplied) *
                    (64 + width) / (2 * width);
  // A scale for each of wgmma's columns slows the promotion. Only unswapped operands have subtiles.
  if (type.b.blocks.exists() && hopper.d.box[1] != 0) cost.arithmetic *= 1.3;
  const double consumers = std::max(std::ceil(pass.threads / 128.0) - 1, 1.0);
  if (widthA < bytesOf(type.a.multiplied)) {
    const double warpGroups = consumers * std::min<double>(resident, cost.tiles);
    cost.arithmetic = std::hypot(
        cost.arithmetic, cost.tiles * rows * depth / kWidenedPerUnit * (1 + 1 / warpGroups));
  }
  const double read = std::min<double>(depth, shape.k);
  const double ofA =
      blocks * requestedBytesOf(gpu.a, widthA, shape.a, std::min<double>(rows, shape.m), read) /
      hopper.cluster[1];
  const double ofB =
      blocks * requestedBytesOf(gpu.b, widthB, shape.b, std::min<double>(columns, shape.n), read) /
      hopper.cluster[0];
  const double staged = depth * (rows * widthA + columns * gpu.b.elementBytes);
  cost.cacheTraffic = std::hypot(cost.tiles * staged / kSharedBytesPerUnit, (ofA + ofB) / kL2Bytes);
  cost.memoryTraffic = operandBytesOf(type, given) / kMemoryBytes;
  // Few stages leave few loads in flight.
  cost.latency = waves * cost.tilesK * std::max(0.095, 0.54 / std::max(hopper.stages - 1, 1));
  // Requests for the same few lines of a small operand queue at the same few slices of L2.
  const double inFlight = std::min<double>(read, hopper.stages * pass.tile[2]) * schedule.splits;
  const auto queueing = [&](double requested, double side, double elementBytes) {
    return 0.0012 * requested / (side * inFlight * elementBytes + 2048);
  };

  // D leaves by TMA a subtile at a time, each behind a barrier, or else from registers.
  const double bytes = rows * columns * bytesOf(type.output);
  const double perConsumer = bytes / consumers * (hopper.pingPong ? 2 : 1);
  const bool bySubtiles = hopper.d.box[1] != 0;
  double epilogue = 0.25 + (bySubtiles ? perConsumer / 3.7e4 : 0);
  if (!bySubtiles && schedule.reduction != SplitKReduction::Cluster) {
    epilogue += cost.tiles / waves * bytes / 2.3e4;
  }
  if (type.epilogue.activation || type.isGated())
    epilogue += cost.tiles / waves * rows * columns / 2e4;
  // With PingPong, all but the last epilogue run beside the other consumer's main loop.
  cost.output = (hopper.pingPong ? 1.2 : waves) * epilogue;
  if (hopper.pingPong) cost.latency = std::hypot(cost.latency, 0.75 * (waves - 1) * epilogue);
  if (schedule.reduction == SplitKReduction::Cluster) {
    cost.reduction = 0.14 + cost.tiles * rows * columns / 3800;
  } else if (schedule.reduction != SplitKReduction::None) {
    cost.reduction -= 1.1;
  }
  cost.fixed = 2.1 + cost.repacking + (schedule.cluster > 1 ? 0.24 : 0) +
               queueing(ofA, std::min<double>(shape.m, rows * device.units), widthA) +
               queueing(ofB, std::min<double>(shape.n, columns * device.units), widthB);
}

}  // namespace

Cost searchCostOf(const ProblemType& type, const Recipe& recipe, const Shape& shape,
                  const DeviceInfo& device) {
  constexpr double kMmaOverWgmma = 0.6;
  Cost cost = costOf(type, recipe, shape, device);
  if (flopsOf(shape) == 0 || !device.target.has(NvidiaFeature::Wgmma)) return cost;
  if (recipe.gpu().hopper()) {
    costWarpGroups(cost, type, recipe, shape, device);
  } else if (gpuFlopsPerUnit(type.a.multiplied) > gpuFlopsPerUnit(DataType::F32)) {
    cost.arithmetic /= kMmaOverWgmma;
  } else if (type.a.stored == DataType::F32 && !recipe.gpu().isDirect()) {
    // Multiply-adds run slower on an operand that has K contiguous, which a repacking avoids.
    constexpr double kKMajorA = 1.09, kKMajorB = 1.055;
    const GpuSchedule& gpu = recipe.gpu();
    if (type.a.transposed && gpu.a.repacking == Repacking::Always) cost.arithmetic /= kKMajorA;
    if (!type.b.transposed && gpu.b.repacking == Repacking::Always) cost.arithmetic /= kKMajorB;
  }
  return cost;
}

}  // namespace gemmtune
