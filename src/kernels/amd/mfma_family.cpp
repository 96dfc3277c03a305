// The geometry and rules of the family that multiplies with AMD's MFMA and WMMA instructions.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <span>

#include "base/rounding.h"
#include "kernels/amd/mfma_choices.h"
#include "kernels/common/scheduling.h"
#include "kernels/common/tile_features.h"
#include "kernels/invariance.h"

namespace gemmtune {
namespace {

constexpr int kMostMfmaThreads = 1024;
constexpr int kSimdsPerUnit = 4;
constexpr int kAddressableRegisters = 256;
constexpr int kFewAccumRegisters = 96;
constexpr int kVgprsBesideAccum = 32;
constexpr int kRegistersBesideData = 48;  // as clang 22 compiles WMMA kernels
// Past this many unrolled instructions, a kernel compiles for long and cannot be fast.
constexpr int kMostUnrolledInstructions = 1024;

// The waves on a SIMD share its registers.
bool accumsFit(int64_t accumRegisters, int64_t wavesPerUnit, const AmdInstruction& instruction,
               const Target& target) {
  const int64_t sharers = ceilDiv(wavesPerUnit, kSimdsPerUnit);
  if (amdArchitecture(target.architecture).value().simd.accumRegisters ==
      AmdAccumRegisters::Separate) {
    return accumRegisters <= kAddressableRegisters / sharers;
  }
  const int64_t registers = instruction.isWmma()
                                ? std::min<int64_t>(kAddressableRegisters, 1024 / sharers)
                                : 2 * int64_t{kAddressableRegisters} / sharers;
  return accumRegisters <= kAddressableRegisters && accumRegisters + kVgprsBesideAccum <= registers;
}

// WMMA's operands share one file of registers with the accumulators, and so does the next K tile.
bool wmmaOperandsFit(const MfmaChoices& choices, int64_t accumRegisters) {
  const PipelinePlan& pipeline = choices.pipeline;
  int64_t bytes = 0;
  for (const size_t side : {0, 1}) {
    const SmemTile& smem = choices.smemOf(side);
    const int64_t perStep =
        int64_t{choices.sides.at(side).tiles} * choices.perRead() * smem.elementBytes;
    bytes += choices.sides.at(side).path == OperandPath::DirectToVgpr
                 ? perStep * choices.steps
                 : perStep * (pipeline.readsAhead ? 2 : 1) +
                       int64_t{pipeline.depth} * smem.tile * smem.elementBytes / pipeline.threads;
  }
  return accumRegisters + bytes / 4 + kRegistersBesideData <= kAddressableRegisters;
}

// Swapping gives a different instruction only if A and B are different kinds of 8-bit float.
AmdInstruction withOperandsSwapped(const AmdInstruction& given, const Target& target) {
  return *std::ranges::find_if(amdInstructionsOf(target), [&](const AmdInstruction& one) {
    return one.a == given.b && one.b == given.a && one.side == given.side &&
           one.depth == given.depth && one.blocks == given.blocks;
  });
}

int depthOf(const ParameterReader& parameters, const ProblemType& type,
            const AmdInstruction& instruction) {
  const auto depth =
      static_cast<int>(roundUp(parameters.integer("DepthU") > 0 ? parameters.integer("DepthU") : 16,
                               instruction.depth * parameters.list("WorkGroup")[2]));
  return isPacked(type.a.stored) ? std::max(depth, kPackedWordDepth) : depth;
}

// Describes the scales of sums. Buffer loads take any alignment, so only scales constrain where a
// group's tiles start.
TileAlignments describeScales(KernelText& text, const ProblemType& type,
                              const MfmaChoices& choices) {
  const int depth = choices.pipeline.depth;
  TileAlignments alignments;
  if (!choices.pipeline.a.isKMajor) {
    alignments.ofHalves = std::max(choices.pipeline.a.loadWidth, choices.sides[0].readWidth);
  }
  if (isMicroscaled(type)) {
    for (const char* name : {"ScalesA", "ScalesB"})
      text.constants({{"kRows", 1}, {"kDepth", depth / choices.localSplit / choices.steps}}, name);
    alignments.ofGroups[2] = static_cast<int>(type.b.blocks.depth());
  }
  if (isPacked(type.a.stored)) alignments.ofGroups[2] = depth;
  for (const size_t side : {0, 1}) {
    if (!hasScaledSums(type) || !(side == 0 ? type.a : type.b).blocks.exists()) continue;
    const MfmaSide& own = choices.sides.at(side);
    const SmemTile& smem = choices.smemOf(side);
    const ScaleSharing sharing =
        scaleSharingOf(type, side, smem.tile, own.rows * own.tiles, depth / choices.localSplit);
    text.constants({{"kRows", sharing.rows}, {"kDepth", sharing.depth}}, "Scales" + smem.name);
    if (side == 0) alignments.ofHalves = std::max(alignments.ofHalves, sharing.rows);
    alignments.ofGroups[2] = std::max(alignments.ofGroups[2], sharing.depth);
  }
  return alignments;
}

// Only gfx950's instructions that take or convert 8-bit and 4-bit formats need this.
void describeFormats(KernelText& text, const ProblemType& type, const AmdInstruction& instruction,
                     bool swapped, const Target& target) {
  const auto formatOf = [](const InputOperand& input) {
    return std::to_string(input.stored == DataType::F4        ? 4
                          : input.multiplied == DataType::BF8 ? 1
                                                              : 0);
  };
  if (instruction.takesFormats()) {
    text.macro("GEMMTUNE_FORMATS",
               formatOf(swapped ? type.b : type.a) + ", " + formatOf(swapped ? type.a : type.b));
  }
  if (isCdna4(target) && std::min(type.a.bits(), type.b.bits()) < bitsOf(instruction.a))
    text.macro("GEMMTUNE_WIDENS_PAIRS", "true");
}

void describe(KernelText& text, const AmdInstruction& instruction, const Target& target) {
  text.macro("GEMMTUNE_BUILTIN", "__builtin_amdgcn_" + instruction.builtin)
      .macro("GEMMTUNE_WORD", instruction.word)
      .constants({{"kWmma", instruction.isWmma()},
                  {"kWave", target.waveSize},
                  {"kSide", instruction.side},
                  {"kTileK", instruction.depth},
                  {"kBlocks", instruction.blocks},
                  {"kPerThread", instruction.perThread},
                  {"kAccumRun", instruction.accumRun}},
                 "Instruction");
}

void describe(KernelText& text, const MfmaChoices& choices, const ParameterReader& parameters) {
  for (const size_t side : {0, 1}) {
    const MfmaSide& own = choices.sides.at(side);
    text.constants({{"kWaves", own.waves},
                    {"kTiles", own.tiles},
                    {"kRows", own.rows},
                    {"kPath", static_cast<int>(own.path)},
                    {"kVectorWidth", own.vectorWidth},
                    {"kReadWidth", own.readWidth},
                    {"kReadsAlongK", own.readsAlongK},
                    {"kTransposesReads", own.transposesReads},
                    {"kLoaders", own.loaders},
                    {"kRun", own.run},
                    {"kCachePolicy", own.cachePolicy}},
                   choices.smemOf(side).name);
  }
  text.constants({{"kRemaps", choices.stores.remaps},
                  {"kWidth", choices.stores.width},
                  {"kBatch", choices.stores.batch},
                  {"kCachePolicyC", choices.stores.cachePolicyC},
                  {"kCachePolicyD", choices.stores.cachePolicyD}},
                 "Store");
  text.constants({{"kLocalSplit", choices.localSplit},
                  {"kUnroll", choices.unroll},
                  {"kSteps", choices.steps},
                  {"kPrefetch", choices.prefetch},
                  {"kAlgorithm", choices.algorithm},
                  {"kPingPong", choices.pingPong},
                  {"kSourceSwap", choices.sourceSwap},
                  {"kStorePriority", parameters.integer("StorePriorityOpt") != 0},
                  {"kChiplets", choices.chiplets},
                  {"kChipletGroup", choices.chipletGroup}});
}

std::variant<Recipe, Rejection> buildMfma(const Parameters& given, const ProblemType& type,
                                          const Target& target) {
  const ParameterReader parameters(given);
  const auto instruction = amdInstructionFor(parameters, type, target);
  if (!instruction)
    return Rejection{"no MFMA or WMMA instruction multiplies this type in this tile"};
  const auto [tile, waves] = parameters.waveLayout();
  const auto localSplit = static_cast<int>(parameters.list("WorkGroup")[2]);
  const int64_t allWaves = waves[0] * waves[1] * localSplit;
  const int accumBytes = bytesOf(sumTypeOf(type));
  const int depth = depthOf(parameters, type, *instruction);
  const int alongK = depth / instruction->depth / localSplit;
  const int64_t accumRegisters = tile[0] * tile[1] / target.waveSize * accumBytes / 4;
  const int accumsPerInstruction = instruction->side * instruction->side * instruction->blocks;
  if (auto rejection = firstBroken(
          {{allWaves * target.waveSize <= kMostMfmaThreads,
            "the workgroup has more than 1024 threads"},
           {accumsFit(accumRegisters, allWaves * parameters.integer("MinWorkGroupsPerCU"),
                      *instruction, target),
            "a wave's tile does not fit in its registers"},
           {tile[0] * tile[1] / accumsPerInstruction * alongK <= kMostUnrolledInstructions,
            "DepthU unrolls into more than 1024 matrix instructions per wave"},
           {!isPacked(type.a.stored) || std::has_single_bit<unsigned>(depth),
            "a 4-bit weight needs a DepthU that is a power of two"},
           {!hasScaledSums(type) || instruction->blocks == 1,
            "block scales need a matrix instruction with one block"},
           {!hasScaledSums(type) || accumRegisters <= kMostScaledAccumRegisters,
            "a wave's tile does not fit in its registers"}})) {
    return *rejection;
  }

  const MfmaChoices choices(parameters, type, target, *instruction, depth);
  const PipelinePlan& pipeline = choices.pipeline;
  if (instruction->isWmma() && !wmmaOperandsFit(choices, accumRegisters)) {
    return Rejection{"a wave's tile does not fit in its registers"};
  }
  if (auto rejection = checkFeatures(parameters, type, pipeline)) return *rejection;
  KernelText text("amd/mfma.cuh", type);
  const TileAlignments alignments = describeScales(text, type, choices);
  describeFeatures(text, type, alignments);
  describeFormats(text, type, *instruction, choices.sourceSwap, target);
  describe(text, choices.sourceSwap ? withOperandsSwapped(*instruction, target) : *instruction,
           target);
  describe(text, choices, parameters);
  // Only a wave that has its SIMD to itself has more registers than instructions can address.
  const bool isAlone = allWaves * parameters.integer("MinWorkGroupsPerCU") <= kSimdsPerUnit;
  text.constants(
      {{"kAccumsInAgprs", !instruction->isWmma() && isAlone &&
                              accumRegisters > kFewAccumRegisters && !hasScaledSums(type)}});
  // Each wave passes as many columns through LDS at a time as fit where the K tiles were.
  const int stagingStride = pipeline.a.tile + kVectorBytes / accumBytes;
  const int64_t columnBytes = waves[1] * localSplit * stagingStride * accumBytes;
  int64_t columns = std::clamp<int64_t>(pipeline.bytes() / columnBytes, 4, tile[1]);
  while (tile[1] % columns != 0) --columns;
  text.constants(
      {{"kColumnsPerRound", static_cast<int>(columns)}, {"kStagingStride", stagingStride}});

  auto built = pipeline.recipeOf(text, "Mfma", columns * columnBytes, parameters, target);
  if (auto* recipe = std::get_if<Recipe>(&built)) {
    // Offsets in a buffer count bytes.
    recipe->preconditions.maxLdA /= pipeline.a.elementBytes;
    recipe->preconditions.maxLdB /= pipeline.b.elementBytes;
    addOrderAndSplitting(*recipe, parameters, type, target);
    addFeatures(*recipe, type, alignments);
    int64_t& span = recipe->preconditions.maxSpanOfA;
    span = isPacked(type.a.stored) ? INT32_MAX : span / pipeline.a.elementBytes;
  }
  return built;
}

std::vector<std::string> overriddenInMfma(const Parameters& given, const Recipe& recipe,
                                          const ProblemType& type, const Target& target) {
  const Parameters kept = withFixedOrder(given, type);
  const ParameterReader parameters(kept);
  const AmdInstruction instruction = amdInstructionFor(parameters, type, target).value();
  const int depth = recipe.multiply().tile[2];
  Overrides overrides = MfmaChoices(parameters, type, target, instruction, depth).overrides;
  const IntList& asked = parameters.list("MatrixInstruction");
  const IntList used{instruction.side, instruction.side, instruction.depth, instruction.blocks};
  if (!std::equal(used.begin(), used.end(), asked.begin())) {
    overrides.add(fmt::format(
        "MatrixInstruction [{}] to {}, as {}", fmt::join(std::span(asked).first(4), ", "), used,
        hasFixedOrder(type) ? "the type is batch-invariant"
                            : "this GPU has none nearer for the type and tile"));
  }
  if (parameters.integer("DepthU") > 0) {
    overrides.settle("DepthU", depth,
                     "a K tile has whole instructions, and whole words of a weight");
  }
  for (const std::string& line : sharedOverridesOf(given, recipe, type, target))
    overrides.add(line);
  return overrides.lines();
}

}  // namespace

const Family& mfmaFamily() {
  // clang-format off
  static const Family family{"mfma", withPipelineParameters({
      "LocalReadVectorWidth", "InnerUnroll", "LdsBlockSizePerPadA", "LdsBlockSizePerPadB",
      "VectorWidth", "VectorWidthA", "VectorWidthB", "ScheduleIterAlg", "PingPong", "LDSTrInst",
      "DirectToLds", "DirectToLdsA", "DirectToLdsB", "DirectToVgprA", "DirectToVgprB",
      "WaveSeparateGlobalReadA", "WaveSeparateGlobalReadB", "SourceSwap", "StoreVectorWidth",
      "StoreRemapVectorWidth", "NumElementsPerBatchStore", "StorePriorityOpt", "NonTemporal",
      "NonTemporalA", "NonTemporalB", "NonTemporalC", "NonTemporalD", "WorkGroupMappingXCC",
      "WorkGroupMappingXCCGroup"}), buildMfma, overriddenInMfma,
      {Feature::Groups, Feature::ScaledSums, Feature::PackedWeight, Feature::Gate,
       Feature::Microscaling}};
  // clang-format on
  return family;
}

}  // namespace gemmtune
