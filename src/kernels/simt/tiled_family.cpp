// The portable GPU family's geometry and rules.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "kernels/amd/overrides.h"
#include "kernels/common/pipeline_plan.h"
#include "kernels/common/scheduling.h"
#include "kernels/common/tile_features.h"
#include "kernels/invariance.h"

namespace gemmtune {
namespace {

constexpr int kMostThreads = 1024;
constexpr int kBanks = 32;
constexpr int kMostAccumsPerThread = 255;
// Multiply-adds cannot use accumulation registers, and the rest of the kernel needs the others.
constexpr int kMostAccumRegistersOnAmd = 128;
// Past this many unrolled multiply-adds, a kernel compiles for long and cannot be fast.
constexpr int kMostUnrolledMultiplies = 8192;

// How the threads share one side of the tile.
struct Side {
  int threads = 0;
  int perThread = 0;
  int vectorWidth = 1;
  int readDepth = 1;
};

// Spreads the macro tile over the threads. A matrix instruction's tile has no such layout of its
// own, and gets the squarest that divides it.
std::optional<Rejection> arrangeThreads(Side& a, Side& b, const ParameterReader& parameters) {
  const auto [tileM, tileN] = parameters.macroTile();
  const int64_t threads = parameters.threadsPerSplit();
  if (auto rejection =
          firstBroken({{tileM != 0 && tileN != 0, "MatrixInstruction gives an empty tile"},
                       {threads * parameters.list("WorkGroup")[2] <= kMostThreads,
                        "the workgroup has more than 1024 threads"},
                       {tileM * tileN <= threads * kMostAccumsPerThread,
                        "a thread's tile does not fit in its registers"}})) {
    return rejection;
  }

  int64_t threadsM = parameters.list("WorkGroup")[0];
  if (!parameters.list("MatrixInstruction").empty()) {
    const auto reads = [&, m = tileM, n = tileN](int64_t alongM) {
      return m / alongM + n / (threads / alongM);
    };
    threadsM = 0;
    for (int64_t alongM = 1; alongM <= threads; ++alongM) {
      if (threads % alongM != 0 || tileM % alongM != 0 || tileN % (threads / alongM) != 0) continue;
      if (threadsM == 0 || reads(alongM) < reads(threadsM)) threadsM = alongM;
    }
    if (threadsM == 0) {
      return Rejection{"the tile of MatrixInstruction does not divide among threads"};
    }
  }
  a = {static_cast<int>(threadsM), static_cast<int>(tileM / threadsM)};
  b = {static_cast<int>(threads / threadsM), static_cast<int>(tileN / (threads / threadsM))};
  return std::nullopt;
}

void chooseReads(Side& side, const SmemTile& smem, int steps, const ParameterReader& parameters) {
  if (smem.isKMajorInSmem) {
    // Narrow elements are widened as they are read, and so take more registers than bytes.
    side.readDepth =
        std::min(smem.narrowed(parameters.firstSet({"LocalReadVectorWidth"}), steps), 4);
  } else {
    side.vectorWidth =
        std::min(smem.narrowed(parameters.firstSet({"VectorWidth" + smem.name, "VectorWidth"}),
                               side.perThread),
                 4);
  }
}

// A thread finds its place in a swizzled line by one XOR, with a number that it works out once.
bool readsSwizzled(const Side& side, const SmemTile& smem, int steps) {
  return (side.threads % 8 == 0 || std::has_single_bit<unsigned>(side.threads)) &&
         std::has_single_bit<unsigned>(steps) && steps >= smem.widest();
}

// The arrangement of a warp's threads in the tile.
struct LaneLayout {
  int alongM, alongN;
  // Two neighbours then share their elements of A, and NVIDIA's LDS serves them as one.
  bool pairs;
};

LaneLayout laneLayoutOf(const Side& a, const Side& b, const PipelinePlan& pipeline,
                        const Target& target) {
  // Pairs cost a large tile 1% unless it is read along K.
  const bool readsMuch =
      a.perThread * b.perThread < 64 || pipeline.a.isKMajorInSmem || pipeline.b.isKMajorInSmem;
  const bool pairs = target.backend == Backend::Cuda && b.threads % 2 == 0 && readsMuch;
  // Each read of 8 x 4 threads is at most 128 bytes.
  if (a.threads % 8 == 0 && b.threads % 4 == 0) return {8, 4, pairs};
  return {a.threads, b.threads, pairs};
}

// Pads a staged column of 4-byte accumulators, so that one store of `width` of them spreads over
// the most banks.
int stagedStrideOf(const Side& a, const LaneLayout& laneLayout, int width) {
  const int rows = a.threads * a.perThread;
  const int pair = laneLayout.pairs ? 2 : 1;
  const auto conflicts = [&](int pad) {
    std::array<int, kBanks> uses{};
    for (int lane = 0; lane < kBanks / width; ++lane) {
      const int column = lane / pair / laneLayout.alongM * pair + lane % pair;
      ++uses[(lane / pair % laneLayout.alongM * a.vectorWidth + column * (rows + pad)) % kBanks];
    }
    return std::ranges::max(uses);
  };
  return rows + std::ranges::min({0, 4, 8, 16}, {}, conflicts);
}

std::variant<Recipe, Rejection> buildTiled(const Parameters& given, const ProblemType& type,
                                           const Target& target) {
  const ParameterReader parameters(given);
  const auto localSplit = static_cast<int>(parameters.list("WorkGroup")[2]);
  const int depth = parameters.integer("DepthU") > 0 ? parameters.integer("DepthU") : 16;
  if (depth % localSplit != 0) return Rejection{"DepthU is not a multiple of the local split"};
  Side a;
  Side b;
  if (auto rejection = arrangeThreads(a, b, parameters)) return *rejection;

  const int steps = depth / localSplit;
  const int accums = a.perThread * b.perThread;
  const int accumBytes = bytesOf(sumTypeOf(type));
  PipelinePlan pipeline(parameters, type, target,
                        {a.threads * a.perThread, b.threads * b.perThread, depth},
                        a.threads * b.threads * localSplit, loadingOf(parameters, type, target));
  if (auto rejection = firstBroken(
          {{(accums + a.perThread + b.perThread) * accumBytes / 4 <
                pipeline.registersPerThread(parameters),
            "a thread's tile does not fit in its registers"},
           {target.backend != Backend::Hip || accums * accumBytes / 4 <= kMostAccumRegistersOnAmd,
            "a thread's tile does not fit in its registers"},
           {accums * steps * (isComplex(type.compute) ? 4 : 1) <= kMostUnrolledMultiplies,
            "DepthU unrolls into more than 8192 multiplications per thread"}})) {
    return *rejection;
  }

  if (auto rejection = checkFeatures(parameters, type, pipeline)) return *rejection;

  KernelText text(pipeline.tma ? "simt/tiled_tma.cuh" : "simt/tiled.cuh", type);
  for (const auto& [side, smem] : {std::pair{&a, &pipeline.a}, std::pair{&b, &pipeline.b}}) {
    chooseReads(*side, *smem, steps, parameters);
    pipeline.layOut(*smem, parameters, smem->isKMajor ? smem->widest() : 0,
                    side->vectorWidth * side->readDepth);
    text.constants({{"kThreads", side->threads},
                    {"kPerThread", side->perThread},
                    {"kVectorWidth", side->vectorWidth},
                    {"kReadDepth", side->readDepth}},
                   smem->name);
  }
  for (const auto& [side, smem] : {std::pair{&a, &pipeline.a}, std::pair{&b, &pipeline.b}}) {
    if (pipeline.maySwizzle(*smem, parameters) && readsSwizzled(*side, *smem, steps)) {
      pipeline.swizzle(*smem);
    }
  }
  const LaneLayout laneLayout = laneLayoutOf(a, b, pipeline, target);
  // The pairs of rows that it swaps would be parted by a gate, or by groups along M.
  const bool stagesVectors = parameters.integer("StageVectors") != 0 && accumBytes == 4 &&
                             a.vectorWidth > 1 && !type.isGated() &&
                             type.grouping != Grouping::RaggedM;
  const int stagedStride = accumBytes == 4 && target.backend == Backend::Cuda
                               ? stagedStrideOf(a, laneLayout, stagesVectors ? a.vectorWidth : 1)
                               : pipeline.a.tile;
  // Each thread passes as many columns through LDS at a time as fit where the K tiles were.
  const int64_t columnBytes = int64_t{b.threads} * localSplit * stagedStride * accumBytes;
  auto columns =
      static_cast<int>(std::clamp<int64_t>(pipeline.bytes() / columnBytes, 1, b.perThread));
  while (b.perThread % columns != 0) --columns;
  text.constants(
      {{"kLocalSplit", localSplit},
       {"kFencesSteps", target.backend == Backend::Cuda && parameters.integer("FenceSteps") != 0},
       {"kLaneLayoutM", laneLayout.alongM},
       {"kLaneLayoutN", laneLayout.alongN},
       {"kPairsThreads", laneLayout.pairs},
       {"kStagesVectors", stagesVectors},
       {"kStagedStride", stagedStride},
       {"kColumnsPerRound", columns}});
  const TileAlignments alignments = alignmentsOfLoads(pipeline);
  describeFeatures(text, type, alignments);

  auto built = pipeline.recipeOf(text, pipeline.tma ? "TiledTma" : "Tiled", columns * columnBytes,
                                 parameters, target);
  if (auto* recipe = std::get_if<Recipe>(&built)) {
    addOrderAndSplitting(*recipe, parameters, type, target);
    addFeatures(*recipe, type, alignments);
  }
  return built;
}

// A config for Tensile on AMD's GPUs expects every value to count.
std::vector<std::string> overriddenInTiled(const Parameters& given, const Recipe& recipe,
                                           const ProblemType& type, const Target& target) {
  if (target.backend != Backend::Hip) return {};
  const Parameters kept = withFixedOrder(given, type);
  const ParameterReader parameters(kept);
  Overrides overrides(parameters);
  for (const std::string& line : sharedOverridesOf(given, recipe, type, target))
    overrides.add(line);
  if (!parameters.list("MatrixInstruction").empty())
    overrides.add("MatrixInstruction to multiply-adds, as this GPU has none for the type and tile");
  for (const char* name : {"PrefetchGlobalRead", "PrefetchLocalRead"}) {
    overrides.settle(name, std::min(parameters.integer(name), 1),
                     "tiled kernels go no further ahead");
  }
  Side a;
  Side b;
  arrangeThreads(a, b, parameters);
  const Pass& pass = recipe.multiply();
  PipelinePlan pipeline(parameters, type, target, pass.tile, pass.threads,
                        loadingOf(parameters, type, target));
  if (pipeline.stages > 1) overrides.settle("1LDSBuffer", 0, "tiled kernels take two that fit");
  for (const auto& [side, smem] : {std::pair{&a, &pipeline.a}, std::pair{&b, &pipeline.b}}) {
    chooseReads(*side, *smem, pipeline.depth / recipe.gpu().localSplit, parameters);
    pipeline.layOut(*smem, parameters, 0, side->vectorWidth * side->readDepth);
    const char* const reason = "a read has at most 4 elements or 16 bytes, adjacent in LDS";
    overrides.settle(overrides.nameSetAmong({"VectorWidth" + smem->name, "VectorWidth"}),
                     side->vectorWidth, reason);
    if (smem->isKMajorInSmem) overrides.settle("LocalReadVectorWidth", side->readDepth, reason);
    overrides.settleLoadWidth(*smem);
    overrides.settlePadding(*smem, pipeline.depth);
  }
  if (!pipeline.a.isKMajorInSmem && !pipeline.b.isKMajorInSmem)
    overrides.ignore("LocalReadVectorWidth", "no operand has K contiguous in LDS");
  return overrides.lines();
}

}  // namespace

const Family& tiledFamily() {
  static const Family family{
      "tiled",
      withPipelineParameters({"VectorWidth", "VectorWidthA", "VectorWidthB", "LocalReadVectorWidth",
                              "BulkLoads", "RepackOperand", "StageVectors", "FenceSteps"}),
      buildTiled,
      overriddenInTiled,
      {Feature::Groups, Feature::Gate}};
  return family;
}

}  // namespace gemmtune
