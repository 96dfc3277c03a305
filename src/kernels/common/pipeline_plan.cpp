#include "kernels/common/pipeline_plan.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/rounding.h"
#include "gemm/architecture.h"
#include "kernels/common/scheduling.h"

namespace gemmtune {
namespace {

constexpr int kMostRegistersPerThread = 255;
constexpr int kLeastCpAsyncBytes = 4;
constexpr int kPackedWordBytes = 4;
// Past this many copies, a kernel compiles for long and cannot be fast.
constexpr int kMostCopiesPerThread = 64;
// What repacking can add to a leading dimension.
constexpr int64_t kMostPadding = 128;
constexpr int kBoxAlignment = 128;  // in shared memory
constexpr int kSwizzledLines = 8;
constexpr int kBarrierBytes = 8;

SmemTile smemTileOf(const std::string& name, const OperandType& operand, int tile, int depth,
                    const ParameterReader& parameters, const Loading& loading, bool repacks,
                    bool inHalves = false) {
  if (isPacked(operand.stored)) {
    return {.name = name,
            .tile = tile,
            .elementBytes = kPackedWordBytes,
            .isKMajor = true,
            .isKMajorInSmem = true,
            .loadWidth = kVectorBytes / kPackedWordBytes,
            .smemStride = depth,
            .smemBytes = int64_t{tile} / kPackedRows * depth * kPackedWordBytes,
            .rowsPerLine = kPackedRows};
  }
  const bool tma = loading.tma;
  const bool isKMajor = operand.isKMajor && !repacks;
  SmemTile smem{name,
                tile,
                bytesOf(operand.stored),
                operand.isKMajor && repacks,
                isKMajor,
                isKMajor && (tma || loading.withScales || parameters.integer("TransposeLDS") != 0)};
  smem.loadWidth = tma ? smem.widest()
                       : smem.narrowed(parameters.firstSet({"GlobalLoadVectorWidth" + name,
                                                            "GlobalReadVectorWidth" + name,
                                                            "GlobalReadVectorWidth"}),
                                       smem.isKMajor ? depth : tile / (inHalves ? 2 : 1));
  return smem;
}

bool isInWholeVectors(const SmemTile& smem, int depth) {
  return (smem.isKMajor ? depth : smem.tile) % smem.widest() == 0;
}

std::array<int, 2> boxOf(const SmemTile& smem, int depth) {
  return {smem.smemStride, smem.isKMajor ? smem.tile : depth};
}

MatrixAccess accessOf(const SmemTile& smem, int depth, bool tma) {
  if (!smem.repacked && !tma) return {};
  return {smem.repacked ? Repacking::Always : Repacking::IfMisaligned, smem.elementBytes,
          smem.isKMajor, tma ? boxOf(smem, depth) : std::array{0, 0}, smem.swizzled};
}

// cp.async cannot scatter its elements.
int cpAsyncWidth(const SmemTile& smem) { return smem.transposes() ? 1 : smem.loadWidth; }

// A K tile's lines are found by 32-bit offsets, in elements.
int64_t largestLd(const SmemTile& smem, int depth) {
  return INT32_MAX / (smem.isKMajor ? smem.tile : depth) - kMostPadding;
}

}  // namespace

int registerFileOf(const Target& target) {
  const auto amd = amdArchitecture(target.architecture);
  const bool joined = amd && amd->simd.accumRegisters == AmdAccumRegisters::Unified;
  return (joined ? 2 : 1) * kRegistersPerUnit;
}

int SmemTile::narrowed(std::optional<int> asked, int length) const {
  const int most = std::clamp(asked.value_or(widest()), 1, widest());
  return std::gcd(static_cast<int>(std::bit_floor(static_cast<unsigned>(most))), length);
}

Loading loadingOf(const ParameterReader& parameters, const ProblemType& type,
                  const Target& target) {
  if (hasFeatures(type)) return {.withScales = type.a.blocks.exists() || type.b.blocks.exists()};
  const bool isOfOneType = type.b.stored == type.a.stored && type.a.multiplied == type.a.stored &&
                           type.b.multiplied == type.a.stored;
  if ((type.a.stored != DataType::F32 && type.a.stored != DataType::F64) || !isOfOneType ||
      type.grouping == Grouping::PointerBatch) {
    return {};
  }
  const std::string& repacked = parameters.word("RepackOperand");
  return {.tma = target.has(NvidiaFeature::Tma) && parameters.integer("BulkLoads") != 0,
          .repacksA = repacked == "A" || repacked == "AB",
          .repacksB = repacked == "B" || repacked == "AB"};
}

PipelinePlan::PipelinePlan(const ParameterReader& parameters, const ProblemType& type,
                           const Target& target, std::array<int, 3> tile, int blockThreads,
                           const Loading& loading)
    : a(smemTileOf("A", operandA(type), tile[0], tile[2], parameters, loading, loading.repacksA,
                   type.epilogue.gate == GateLayout::Halves)),
      b(smemTileOf("B", operandB(type), tile[1], tile[2], parameters, loading, loading.repacksB)),
      depth(tile[2]),
      threads(blockThreads),
      registerFile(registerFileOf(target)),
      stages(std::max(parameters.integer("PipelineStages"), loading.withScales ? 2 : 0)),
      readsAhead(parameters.integer("PrefetchLocalRead") > 0),
      tma(loading.tma),
      usesCpAsync(stages >= 2 && target.asynchronousCopies &&
                  cpAsyncWidth(a) * a.elementBytes >= kLeastCpAsyncBytes &&
                  cpAsyncWidth(b) * b.elementBytes >= kLeastCpAsyncBytes) {
  if (tma) {
    stages = std::max(stages, 2);
  } else if (usesCpAsync) {
    a.loadWidth = cpAsyncWidth(a);
    b.loadWidth = cpAsyncWidth(b);
  } else {
    // Padding takes up to a quarter as much again.
    const int64_t twoStages =
        int64_t{depth} * (a.tile * a.elementBytes + b.tile * b.elementBytes) * 5 / 2;
    const bool single = parameters.integer("1LDSBuffer") != 0 && twoStages > target.maxSharedBytes;
    stages = parameters.integer("PrefetchGlobalRead") > 0 && !single ? 2 : 1;
  }
}

void PipelinePlan::layOut(SmemTile& smem, const ParameterReader& parameters, int usualPad,
                          int readWidth) const {
  const int pad = parameters.firstSet({"LdsPad" + smem.name}).value_or(usualPad);
  const int alignment =
      std::max(readWidth, smem.transposes() ? 1 : std::min(smem.loadWidth, smem.widest()));
  smem.smemStride =
      static_cast<int>(roundUp((smem.isKMajorInSmem ? depth : smem.tile) + pad, alignment));
  smem.smemBytes = roundUp(
      int64_t{smem.smemStride} * (smem.isKMajorInSmem ? smem.tile : depth) * smem.elementBytes,
      tma ? kBoxAlignment : kVectorBytes);
}

void PipelinePlan::padInBlocks(SmemTile& smem, int lines) const {
  if (lines == 1 || smem.smemStride == depth) return;
  smem.linesPerPad = lines;
  smem.blockPad = smem.smemStride - depth;
  smem.smemStride = depth;
  smem.smemBytes =
      roundUp((int64_t{depth} * lines + smem.blockPad) * (smem.tile / lines) * smem.elementBytes,
              kVectorBytes);
}

bool PipelinePlan::maySwizzle(const SmemTile& smem, const ParameterReader& parameters) const {
  return tma && smem.isKMajor && depth * smem.elementBytes % kSwizzleBytes == 0 &&
         !parameters.firstSet({"LdsPad" + smem.name});
}

void PipelinePlan::swizzle(SmemTile& smem) {
  smem.swizzled = true;
  smem.smemStride = kSwizzleBytes / smem.elementBytes;
  smem.smemBytes = roundUp(smem.tile, kSwizzledLines) * depth * smem.elementBytes;
  for (SmemTile* each : {&a, &b}) {
    each->smemBytes = roundUp(each->smemBytes, kSwizzledLines * kSwizzleBytes);
  }
}

int PipelinePlan::registersPerThread(const ParameterReader& parameters) const {
  return std::min(kMostRegistersPerThread,
                  registerFile / (threads * parameters.integer("MinWorkGroupsPerCU")));
}

std::variant<Recipe, Rejection> PipelinePlan::recipeOf(KernelText& text,
                                                       std::string_view kernelTemplate,
                                                       int64_t stagingBytes,
                                                       const ParameterReader& parameters,
                                                       const Target& target) const {
  const auto [shortSide, longSide] = std::minmax(a.tile, b.tile);
  const int workgroups = parameters.integer("MinWorkGroupsPerCU");
  const int64_t barrierOffset = std::max(bytes(), stagingBytes);
  const int64_t sharedBytes = barrierOffset + (tma ? stages * kBarrierBytes : 0);
  const int longestBoxSide =
      std::max(std::ranges::max(boxOf(a, depth)), std::ranges::max(boxOf(b, depth)));
  const int64_t copies =
      int64_t{a.tile} / a.rowsPerLine * depth / a.loadWidth + int64_t{b.tile} * depth / b.loadWidth;
  const auto rejection = firstBroken({
      {threads % target.waveSize == 0, "the workgroup is not a whole number of waves"},
      {longSide >= shortSide * parameters.integer("MacroTileShapeMin") &&
           longSide <= shortSide * parameters.integer("MacroTileShapeMax"),
       "the tile's shape is outside MacroTileShapeMin and MacroTileShapeMax"},
      {sharedBytes <= target.maxSharedBytes, "it needs more LDS than a workgroup has"},
      {sharedBytes * workgroups <= target.maxSharedBytes &&
           threads * workgroups <= target.maxThreadsPerUnit,
       "MinWorkGroupsPerCU workgroups do not fit on a compute unit"},
      {tma || copies / threads <= kMostCopiesPerThread,
       "a thread would make more than 64 loads per K tile"},
      {!tma || (isInWholeVectors(a, depth) && isInWholeVectors(b, depth)),
       "with BulkLoads, the lines of a K tile are not a multiple of 16 bytes"},
      {!tma || longestBoxSide <= kLongestBox,
       "with BulkLoads, a side of a K tile is longer than 256"},
  });
  if (rejection) return *rejection;
  if (auto ofSplitting = checkSplitting(parameters, target)) return *ofSplitting;

  text.constants({{"kThreads", threads},
                  {"kTileK", depth},
                  {"kStages", stages},
                  {"kUsesCpAsync", usesCpAsync},
                  {"kReadAhead", readsAhead}});
  if (tma) text.constants({{"kBarrierOffset", static_cast<int>(barrierOffset)}});
  for (const SmemTile* smem : {&a, &b}) {
    text.constants({{"kTile", smem->tile},
                    {"kIsKMajor", smem->isKMajor},
                    {"kLoadWidth", smem->loadWidth},
                    {"kIsKMajorInSmem", smem->isKMajorInSmem},
                    {"kSmemStride", smem->smemStride},
                    {"kLinesPerPad", smem->linesPerPad},
                    {"kBlockPad", smem->blockPad},
                    {"kSwizzled", smem->swizzled},
                    {"kSmemBytes", static_cast<int>(smem->smemBytes)}},
                   "Smem" + smem->name);
  }
  describeSplitting(text, parameters);

  Recipe recipe{
      .preconditions = parameters.asserted(),
      .schedule = GpuSchedule{.localSplit = static_cast<int>(parameters.list("WorkGroup")[2]),
                              .a = accessOf(a, depth, tma),
                              .b = accessOf(b, depth, tma)},
      .passes = {{.kernel = text.instantiate(kernelTemplate, threads, workgroups,
                                             tma ? "GEMMTUNE_TMA_KERNEL" : "GEMMTUNE_KERNEL"),
                  .tile = {a.tile, b.tile, depth},
                  .threads = threads,
                  .sharedBytes = static_cast<int>(sharedBytes)}}};
  if (tma) {
    recipe.preconditions.maxExtent = kLongestMappedExtent;
    return recipe;
  }
  // A repacked operand's leading dimension is its M or N.
  if (a.repacked || b.repacked) recipe.preconditions.maxExtent = INT32_MAX / depth - kMostPadding;
  recipe.preconditions.unitElementStrides = true;
  recipe.preconditions.maxLdA = largestLd(a, depth);
  recipe.preconditions.maxLdB = largestLd(b, depth);
  return recipe;
}

std::vector<std::string_view> withPipelineParameters(std::vector<std::string_view> own) {
  own.insert(
      own.end(),
      {"WorkGroup", "ThreadTile", "MatrixInstruction", "WavefrontSize", "GlobalReadVectorWidth",
       "GlobalReadVectorWidthA", "GlobalReadVectorWidthB", "GlobalLoadVectorWidthA",
       "GlobalLoadVectorWidthB", "PrefetchGlobalRead", "PrefetchLocalRead", "TransposeLDS",
       "LdsPadA", "LdsPadB", "MacroTileShapeMin", "MacroTileShapeMax", "1LDSBuffer"});
  return withSharedParameters(std::move(own));
}

}  // namespace gemmtune
