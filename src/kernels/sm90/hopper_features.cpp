#include "kernels/sm90/hopper_features.h"

#include <algorithm>
#include <numeric>

#include "base/rounding.h"
#include "kernels/common/scheduling.h"

namespace gemmtune {
namespace {

constexpr int kRowsOfWgmma = 64;
constexpr int kScaleChunkK = 128;

bool hasGateInHalves(const ProblemType& type) { return type.epilogue.gate == GateLayout::Halves; }

bool groupsLimitN(const ProblemType& type) {
  return type.grouping == Grouping::RaggedN || type.grouping == Grouping::Masked;
}

// A warp's 16 rows then have one scale.
bool sharesScales(const InputOperand& input) { return input.blocks.rows() >= 16; }

}  // namespace

bool canWidenWeight(const ProblemType& type) {
  const InputOperand& a = type.a;
  return (isPacked(a.stored) || isEightBitFloat(a.stored)) && bytesOf(a.multiplied) == 2 &&
         a.transposed && !a.isScaledFirst() && type.grouping != Grouping::PointerBatch &&
         !type.batchInvariant;
}

bool widensWeight(const ParameterReader& parameters, const ProblemType& type) {
  if (!canWidenWeight(type)) return false;
  const int slabs = static_cast<int>(ceilDiv(std::max(parameters.integer("DepthU"), 1), 64));
  return type.a.blocks.exists() ||
         (slabs % 2 == 0 && parameters.word("RegisterOperand") == "A" &&
          parameters.list("WarpGroupTile")[0] % kRowsOfWgmma == 0 &&
          parameters.integer("PingPong") == 0 && parameters.list("Cluster")[1] == 1 &&
          type.grouping != Grouping::RaggedK);
}

bool scalesBestWhenSwapped(const ProblemType& type) {
  return bytesOf(type.a.multiplied) == 1 && sharesScales(type.a) && type.b.blocks.exists() &&
         !sharesScales(type.b) && !type.hasEpilogue();
}

HopperAccess accessOfWidenedWeight(const ProblemType& type, int tileM) {
  const int rows = hasGateInHalves(type) ? kRowsOfGateBox
                   : tileM > kLongestBox ? kRowsOfWgmma
                                         : tileM;
  if (isPacked(type.a.stored)) {
    return {{.elementBytes = 4, .isKMajor = true, .box = {kPackedDepth, rows / kPackedRows}},
            {.isPacked = true}};
  }
  return {{Repacking::IfMisaligned, 1, true, {kScaleChunkK, rows}, true}};
}

int stagedScaleBytes(const ParameterReader& parameters, const ProblemType& type, int tileK) {
  const IntList& part = parameters.list("WarpGroupTile");
  const IntList& parts = parameters.list("WarpGroups");
  if (isPacked(type.a.stored)) {
    const BlockScaling& blocks = type.a.blocks;
    const bool inBytes = bytesOf(blocks.type) == 1;
    const int64_t entryDepth = std::min<int64_t>(blocks.depth() * (inBytes ? 4 : 1), kScaleChunkK);
    const int entryBytes = inBytes || blocks.zeroPoint != ZeroPoint::None ? 4 : 2;
    return static_cast<int>(tileK / entryDepth * part[0] * parts[0] * entryBytes);
  }
  int64_t scales = 0;
  for (const size_t side : {0, 1}) {
    const InputOperand& input = side == 0 ? type.a : type.b;
    const int64_t shared =
        !sharesScales(input) || (side == 1 && groupsLimitN(type))
            ? 1
            : std::gcd(part[side], side == 0 && hasGateInHalves(type) ? 16 : input.blocks.rows());
    if (input.blocks.exists()) scales += parts[side] * roundUp(part[side] / shared, 16);
  }
  return static_cast<int>(tileK / kScaleChunkK * scales * bytesOf(DataType::F32));
}

std::optional<Rejection> checkHopperFeatures(const ParameterReader& parameters,
                                             const ProblemType& type) {
  const IntList& part = parameters.list("WarpGroupTile");
  const bool widens = widensWeight(parameters, type);
  const bool alongK = type.grouping == Grouping::RaggedK;
  const bool inEightBits = bytesOf(type.a.multiplied) == 1;
  const auto isDeep = [](const InputOperand& input) {
    return !scalesSums(input) || input.blocks.depth() >= kScaleChunkK;
  };
  return firstBroken({
      {type.grouping != Grouping::RaggedM, "warp groups take no groups along M"},
      {!type.isGrouped() || !maySplit(parameters), "warp groups do not split the K of groups"},
      {!groupsLimitN(type) || parameters.list("Cluster")[1] == 1,
       "with groups along N, a cluster lies along M"},
      {!alongK || (bytesOf(type.a.multiplied) == 2 && !type.a.transposed && type.b.transposed &&
                   !hasGateInHalves(type)),
       "warp groups take groups along K only of 16-bit NT types, with no gate in halves"},
      {!alongK || parameters.integer("PingPong") == 0, "PingPong is not for groups along K"},
      {!type.a.blocks.exists() || inEightBits || widens,
       "warp groups widen only a transposed weight, in a strided batch"},
      {!type.b.blocks.exists() || inEightBits, "warp groups do not widen a B with block scales"},
      {isDeep(type.a) && isDeep(type.b), "warp groups need fp8's blocks to be 128 deep or more"},
      {!(widens || alongK || hasGateInHalves(type)) || part[0] % kRowsOfWgmma == 0,
       "this type needs a WarpGroupTile with a multiple of 64 rows"},
      {!widens || (parameters.list("Cluster")[1] == 1 && parameters.integer("PingPong") == 0),
       "a weight that is widened takes neither PingPong nor a cluster along N"},
      {!type.isGated() || type.a.multiplied != DataType::TF32x3, "warp groups do not gate s3gemm"},
  });
}

void addHopperFeatures(Recipe& recipe, const ProblemType& type) {
  if (type.isGated()) {
    // The up projections must start with a line of a packed weight, and with a warp's scale.
    const int64_t rows = !hasGateInHalves(type)    ? 1
                         : isPacked(type.a.stored) ? kPackedRows
                         : sharesScales(type.a)    ? 16
                                                   : 1;
    recipe.preconditions.multipleOfM = std::lcm(recipe.preconditions.multipleOfM, 2 * rows);
  }
  if (!type.isGrouped()) return;
  GpuSchedule& launch = recipe.gpu();
  launch.staggerCount = 0;
  if (!groupsLimitN(type)) return;
  launch.slots = type.grouping;
  launch.rasterGroupSize = std::abs(launch.rasterGroupSize);
}

}  // namespace gemmtune
