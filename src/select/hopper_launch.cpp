#include "select/hopper_launch.h"

#include <algorithm>

#include "base/rounding.h"
#include "select/matrix_access.h"

namespace gemmtune {
namespace {

// TMA takes several times as long over a line outside a matrix as over one inside. So the last
// tiles of K-major operands move back to end with D, if two blocks may then store the same values
// to the same place.
HopperArguments lastTileStartsOf(const Recipe& recipe, const KernelArguments& arguments) {
  using enum SplitKReduction;
  constexpr Index kAlignedElements = 8;
  const SplitKReduction reduction = arguments.reduction;
  const bool repeatable = arguments.c == nullptr && arguments.order.staggerCount.value == 1 &&
                          (reduction == None || reduction == Cluster || reduction == SecondKernel);
  const auto lastOf = [&](Index side, int tile, bool allowed) {
    const bool moves = repeatable && allowed && side >= tile;
    return static_cast<int>(moves ? std::min<Index>(side - tile, INT32_MAX) : INT32_MAX);
  };
  const auto& tile = recipe.multiply().tile;
  const bool staysAligned = arguments.m % kAlignedElements == 0;
  return {lastOf(arguments.m, tile[0], recipe.gpu().a.isKMajor && staysAligned),
          lastOf(arguments.n, tile[1], recipe.gpu().b.isKMajor)};
}

TensorMap operandMapOf(const MatrixAccess& access, const HopperOperand& operand,
                       PlacedMatrix matrix, int tileK) {
  if (operand.isPacked) {
    matrix.rows = ceilDiv(matrix.rows, kPackedRows);
    matrix.depth = roundUp(matrix.depth, kPackedDepth);
    // Its strides count 4-bit elements, of which a word has 8.
    matrix.strides.batch /= 8;
  }
  TensorMap map = mapOf(access, matrix, tileK);
  const auto [length, lines, batches] = map.extents;
  if (lines == 0) return map;
  map.extents[0] = roundUp(length, operand.interleave);
  if (operand.shrinkStep != 0) {
    map.box[1] =
        static_cast<int>(std::min<int64_t>(map.box[1], roundUp(lines, operand.shrinkStep)));
  }
  return map;
}

}  // namespace

void planHopperStores(const Recipe& recipe, KernelArguments& arguments) {
  const HopperSchedule* const hopper = recipe.gpu().hopper();
  // A TMA store is not trusted to stop at an edge that lies within a 16-byte vector.
  arguments.tmaStoresD = hopper != nullptr && hopper->d.box[0] != 0 &&
                         isAligned(hopper->d, placedD(arguments)) &&
                         arguments.m * hopper->d.elementBytes % kAlignedBytes == 0;
  arguments.hopper = lastTileStartsOf(recipe, arguments);
}

std::array<TensorMap, 3> hopperMapsOf(const GpuSchedule& schedule, const KernelArguments& arguments,
                                      int tileK) {
  const auto& hopper = std::get<HopperSchedule>(schedule.family);
  return {operandMapOf(schedule.a, hopper.a, placedA(arguments), tileK),
          operandMapOf(schedule.b, hopper.b, placedB(arguments), tileK),
          arguments.tmaStoresD ? mapOf(hopper.d, placedD(arguments), tileK) : TensorMap{}};
}

}  // namespace gemmtune
