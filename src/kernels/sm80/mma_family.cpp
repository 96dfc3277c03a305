// The geometry and rules of the family that multiplies with NVIDIA's mma.sync.
#include "kernels/sm80/mma_family.h"

#include <algorithm>

#include "base/rounding.h"
#include "kernels/common/pipeline_plan.h"
#include "kernels/common/scheduling.h"
#include "kernels/common/tile_features.h"

namespace gemmtune {
namespace {

constexpr int kBlock = 16;
constexpr int kWarp = 32;
constexpr int kMostWarps = 32;
constexpr int kMostAccumRegisters = 192;
constexpr int kRegistersBesideAccum = 24;
// Past this many unrolled blocks, a kernel compiles for long and cannot be fast.
constexpr int kMostUnrolledBlocks = 512;

// A wave of 64 threads becomes two warps where one would have too many accumulators.
WaveLayout warpsOf(const ParameterReader& parameters, int accumBytes) {
  WaveLayout warps = parameters.waveLayout();
  const bool crowded = warps.tile[0] * warps.tile[1] * accumBytes > 128 * 4 * kWarp;
  if (parameters.waveSize() == kWarp || !crowded) return warps;
  const size_t longer = warps.tile[0] >= warps.tile[1] ? 0 : 1;
  for (const size_t side : {longer, 1 - longer}) {
    if (warps.tile[side] % (2 * kBlock) != 0) continue;
    warps.tile[side] /= 2;
    warps.waves[side] *= 2;
    break;
  }
  return warps;
}

// Returns whether ldmatrix can read the K tile. Other K tiles are read element by element.
bool takesLdmatrix(const SmemTile& smem, const OperandType& operand) {
  return operand.stored == operand.multiplied &&
         (smem.isKMajorInSmem ? smem.elementBytes <= 4 : smem.elementBytes == 2);
}

void realign(MatrixAccess& access, const SmemTile& smem, const OperandType& operand) {
  if (access.repacking != Repacking::Never || operand.stored != operand.multiplied) return;
  access = {Repacking::IfMisaligned, smem.elementBytes, smem.isKMajor};
}

// Puts an operand's scales behind it in each stage, as common/scale_loader.cuh has them.
void addScales(KernelText& text, PipelinePlan& pipeline, TileAlignments& alignments,
               const ProblemType& type, size_t side, int warpRows, int splitDepth) {
  const InputOperand& input = side == 0 ? type.a : type.b;
  SmemTile& smem = side == 0 ? pipeline.a : pipeline.b;
  auto [rows, depth] = scaleSharingOf(type, side, smem.tile, warpRows, splitDepth);
  int entryBytes = sizeof(float);
  if (isPacked(input.stored)) {
    // A row has a word of four scales that are bytes, or else one scale with any zero point.
    const bool inBytes = bytesOf(input.blocks.type) == 1;
    entryBytes = kVectorBytes;
    rows = kVectorBytes / (inBytes || input.blocks.zeroPoint != ZeroPoint::None ? 4 : 2);
    if (inBytes) depth *= 4;
    alignments.ofGroups[0] = alignments.ofHalves = kPackedRows;
    alignments.ofGroups[2] = kPackedDepth;
  }
  if (side == 0) alignments.ofHalves = std::max(alignments.ofHalves, rows);
  alignments.ofGroups[2] = std::max(alignments.ofGroups[2], depth);
  text.constants(
      {{"kOffset", static_cast<int>(smem.smemBytes)}, {"kRows", rows}, {"kDepth", depth}},
      "Scales" + smem.name);
  smem.smemBytes +=
      roundUp(int64_t{pipeline.depth} / depth * (smem.tile / rows) * entryBytes, kVectorBytes);
}

std::variant<Recipe, Rejection> buildMma(const Parameters& given, const ProblemType& type,
                                         const Target& target) {
  const ParameterReader parameters(given);
  if (!hasMmaInstruction(type, target) || !suitsMma(parameters)) {
    return Rejection{"mma.sync cannot multiply this type in this tile"};
  }
  const int accumBytes = bytesOf(sumTypeOf(type));
  const auto [tile, waves] = warpsOf(parameters, accumBytes);
  const int64_t localSplit = parameters.list("WorkGroup")[2];
  const bool tf32x3 = type.a.multiplied == DataType::TF32x3;
  const int64_t accumRegisters = tile[0] * tile[1] / kWarp * accumBytes / 4 * (tf32x3 ? 2 : 1);
  if (auto rejection = firstBroken({{waves[0] * waves[1] * localSplit <= kMostWarps,
                                     "the workgroup has more than 1024 threads"},
                                    {accumRegisters <= kMostAccumRegisters,
                                     "a wave's tile does not fit in its registers"}})) {
    return *rejection;
  }

  const int stepDepth = std::max(32 / bytesOf(type.a.multiplied), 8);
  const auto depth =
      static_cast<int>(roundUp(parameters.integer("DepthU") > 0 ? parameters.integer("DepthU") : 16,
                               (isPacked(type.a.stored) ? kPackedDepth : stepDepth) * localSplit));
  PipelinePlan pipeline(
      parameters, type, target,
      {static_cast<int>(tile[0] * waves[0]), static_cast<int>(tile[1] * waves[1]), depth},
      static_cast<int>(waves[0] * waves[1] * localSplit * kWarp),
      loadingOf(parameters, type, target));
  const int64_t blocks = tile[0] * tile[1] / (kBlock * kBlock);
  if (auto rejection = firstBroken(
          {{accumRegisters + kRegistersBesideAccum <= pipeline.registersPerThread(parameters),
            "a wave's tile does not fit in its registers"},
           {blocks * depth / stepDepth / localSplit <= kMostUnrolledBlocks,
            "DepthU unrolls into more than 512 blocks per wave"},
           {pipeline.usesCpAsync || !loadingOf(parameters, type, target).withScales,
            "block scales need cp.async, so sm_80 and loads of 4 bytes or more"}})) {
    return *rejection;
  }
  if (auto rejection = checkFeatures(parameters, type, pipeline)) return *rejection;

  TileAlignments alignments = alignmentsOfLoads(pipeline);
  KernelText text(pipeline.tma ? "sm80/mma_tma.cuh" : "sm80/mma.cuh", type);
  for (const size_t side : {0, 1}) {
    SmemTile& smem = side == 0 ? pipeline.a : pipeline.b;
    const bool whole = takesLdmatrix(smem, side == 0 ? operandA(type) : operandB(type));
    // These spread a warp's reads over all banks.
    const int padBytes = whole || smem.elementBytes < 4 ? kVectorBytes : 2 * kVectorBytes;
    if (smem.rowsPerLine == 1)
      pipeline.layOut(smem, parameters, padBytes / smem.elementBytes, whole ? smem.widest() : 1);
    text.constants({{"kWarps", static_cast<int>(waves[side])},
                    {"kBlocks", static_cast<int>(tile[side] / kBlock)},
                    {"kUsesLdmatrix", whole}},
                   smem.name);
    if ((side == 0 ? type.a : type.b).blocks.exists()) {
      addScales(text, pipeline, alignments, type, side, static_cast<int>(tile[side]),
                static_cast<int>(depth / localSplit));
    }
  }
  describeFeatures(text, type, alignments);
  // Each warp passes as many columns through LDS at a time as fit where the K tiles were.
  const int stagingStride = pipeline.a.tile + kVectorBytes / accumBytes;
  const int64_t columnBytes = waves[1] * localSplit * stagingStride * accumBytes;
  int64_t columns = std::clamp<int64_t>(pipeline.bytes() / columnBytes / 8 * 8, 8, tile[1]);
  while (tile[1] % columns != 0) columns -= 8;
  // Other kernels keep the source that they have in stored recipes, whose kept binaries then match.
  if (!target.has(NvidiaFeature::AmpereMma) || type.a.multiplied == DataType::F8 ||
      type.a.multiplied == DataType::BF8) {
    text.macro("GEMMTUNE_MMA_CAPABILITY", std::to_string(target.computeCapability));
  }
  text.constants({{"kTf32x3", tf32x3},
                  {"kLocalSplit", static_cast<int>(localSplit)},
                  {"kColumnsPerRound", static_cast<int>(columns)},
                  {"kStagingStride", stagingStride}});

  auto built = pipeline.recipeOf(text, pipeline.tma ? "MmaTma" : "Mma", columns * columnBytes,
                                 parameters, target);
  if (auto* recipe = std::get_if<Recipe>(&built)) {
    if (parameters.integer("RepackMisaligned") != 0 && type.grouping != Grouping::PointerBatch &&
        !isPacked(type.a.stored)) {
      realign(recipe->gpu().a, pipeline.a, operandA(type));
      realign(recipe->gpu().b, pipeline.b, operandB(type));
    }
    addOrderAndSplitting(*recipe, parameters, type, target);
    addFeatures(*recipe, type, alignments);
  }
  return built;
}

}  // namespace

bool hasMmaInstruction(const ProblemType& type, const Target& target) {
  using enum DataType;
  const DataType a = type.a.multiplied;
  const DataType b = type.b.multiplied;
  if (!target.has(NvidiaFeature::Mma)) return false;
  // Before sm_89 the kernel widens these to fp16.
  if (a == F8 || a == BF8) return b == F8 || b == BF8;
  if (a != b) return false;
  return a == F16 || a == I8 ||
         (target.has(NvidiaFeature::AmpereMma) &&
          (a == BF16 || a == TF32 || a == TF32x3 || a == F64));
}

bool suitsMma(const ParameterReader& parameters) {
  if (parameters.list("MatrixInstruction").empty()) return false;
  return std::ranges::all_of(parameters.waveLayout().tile,
                             [](int64_t side) { return side > 0 && side % kBlock == 0; });
}

const Family& mmaFamily() {
  static const Family family{
      .name = "mma",
      .parameters = withPipelineParameters({"RepackMisaligned", "BulkLoads", "RepackOperand"}),
      .buildAsGiven = buildMma,
      .features = {Feature::Groups, Feature::ScaledSums, Feature::PackedWeight, Feature::Gate}};
  return family;
}

}  // namespace gemmtune
