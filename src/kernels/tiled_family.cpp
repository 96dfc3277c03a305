#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/rounding.h"
#include "kernels/family.h"
#include "kernels/kernel_text.h"
#include "kernels/parameter_reader.h"
#include "kernels/splitting.h"

namespace gemmtune {
namespace {

constexpr std::string_view kParameters[] = {"WorkGroup",
                                            "ThreadTile",
                                            "MatrixInstruction",
                                            "WavefrontSize",
                                            "DepthU",
                                            "VectorWidth",
                                            "VectorWidthA",
                                            "VectorWidthB",
                                            "GlobalReadVectorWidth",
                                            "GlobalReadVectorWidthA",
                                            "GlobalReadVectorWidthB",
                                            "GlobalLoadVectorWidthA",
                                            "GlobalLoadVectorWidthB",
                                            "LocalReadVectorWidth",
                                            "PrefetchGlobalRead",
                                            "PrefetchLocalRead",
                                            "PipelineStages",
                                            "TransposeLDS",
                                            "LdsPadA",
                                            "LdsPadB",
                                            "MinWorkGroupsPerCU",
                                            "GlobalSplitU",
                                            "GlobalSplitUAlgorithm",
                                            "WorkGroupMapping",
                                            "StaggerU",
                                            "StaggerUStride",
                                            "StaggerUMapping",
                                            "AssertFree0ElementMultiple",
                                            "AssertFree1ElementMultiple",
                                            "AssertSummationElementMultiple",
                                            "MacroTileShapeMin",
                                            "MacroTileShapeMax"};

constexpr int kVectorBytes = 16;
constexpr int kMostLanes = 1024;
constexpr int kRegistersPerUnit = 65536;
constexpr int kMostRegistersPerLane = 255;
// Past these, a kernel compiles for long and cannot be fast.
constexpr int kMostUnrolledMultiplies = 8192;
constexpr int kMostCopiesPerLane = 64;

// One operand's part in the kernel: along M for A, along N for B.
struct Side {
  int lanes = 0;
  int perLane = 0;
  bool depthContiguous = false;  // in global memory
  bool depthMajorLds = false;
  int vectorWidth = 1;
  int readDepth = 1;
  int loadWidth = 1;
  int ldsStride = 0;
  int ldsElements = 0;

  int tile() const { return lanes * perLane; }
};

struct Geometry {
  Side a, b;
  int localSplit = 1;
  int depth = 0;
  int stages = 0;
  bool asynchronous = false;
  int elementBytes = 0;

  int lanes() const { return a.lanes * b.lanes * localSplit; }
  int steps() const { return depth / localSplit; }
  int sums() const { return a.perLane * b.perLane; }
  int widest() const { return kVectorBytes / elementBytes; }
  int pipelineElements() const { return stages * (a.ldsElements + b.ldsElements); }
  // The columns that each lane passes through LDS at a time: as many as fit where the slices were.
  int columnsPerRound() const {
    int columns = std::clamp(pipelineElements() / (lanes() * a.perLane), 1, b.perLane);
    while (b.perLane % columns != 0) --columns;
    return columns;
  }
  int sharedBytes() const {
    return std::max(pipelineElements(), lanes() * a.perLane * columnsPerRound()) * elementBytes;
  }
};

// Spreads the macro tile over the lanes. A matrix instruction's tile has no such layout of its
// own, and gets the squarest that divides it.
std::optional<Rejection> arrangeLanes(Geometry& geometry, const ParameterReader& parameters) {
  const auto [tileM, tileN] = parameters.macroTile();
  const int64_t lanes = parameters.threadsPerSplit();
  if (tileM == 0 || tileN == 0) return Rejection{"MatrixInstruction gives an empty tile"};
  if (lanes * geometry.localSplit > kMostLanes) {
    return Rejection{fmt::format("the workgroup has more than {} threads", kMostLanes)};
  }
  if (tileM * tileN > lanes * kMostRegistersPerLane) {
    return Rejection{"a thread's tile does not fit in its registers"};
  }

  int64_t lanesM = parameters.list("WorkGroup")[0];
  if (!parameters.list("MatrixInstruction").empty()) {
    const auto reads = [&, m = tileM, n = tileN](int64_t alongM) {
      return m / alongM + n / (lanes / alongM);
    };
    lanesM = 0;
    for (int64_t alongM = 1; alongM <= lanes; ++alongM) {
      if (lanes % alongM != 0 || tileM % alongM != 0 || tileN % (lanes / alongM) != 0) continue;
      if (lanesM == 0 || reads(alongM) < reads(lanesM)) lanesM = alongM;
    }
    if (lanesM == 0)
      return Rejection{"the tile of MatrixInstruction does not divide among threads"};
  }
  geometry.a.lanes = static_cast<int>(lanesM);
  geometry.b.lanes = static_cast<int>(lanes / lanesM);
  geometry.a.perLane = static_cast<int>(tileM / geometry.a.lanes);
  geometry.b.perLane = static_cast<int>(tileN / geometry.b.lanes);
  return std::nullopt;
}

// `name` is "A" or "B".
void chooseWidths(Side& side, const std::string& name, const Geometry& geometry,
                  const ParameterReader& parameters) {
  const auto narrowed = [&](std::optional<int> asked, int divides) {
    const int most = std::clamp(asked.value_or(geometry.widest()), 1, geometry.widest());
    return std::gcd(static_cast<int>(std::bit_floor(static_cast<unsigned>(most))), divides);
  };
  side.depthMajorLds = side.depthContiguous && parameters.integer("TransposeLDS") != 0;
  if (side.depthMajorLds) {
    side.readDepth = narrowed(parameters.firstSet({"LocalReadVectorWidth"}), geometry.steps());
  } else {
    side.vectorWidth =
        narrowed(parameters.firstSet({"VectorWidth" + name, "VectorWidth"}), side.perLane);
  }

  // An asynchronous copy cannot scatter its elements.
  const bool transposes = side.depthContiguous && !side.depthMajorLds;
  if (!(transposes && geometry.asynchronous)) {
    side.loadWidth =
        narrowed(parameters.firstSet({"GlobalLoadVectorWidth" + name,
                                      "GlobalReadVectorWidth" + name, "GlobalReadVectorWidth"}),
                 side.depthContiguous ? geometry.depth : side.tile());
  }

  // Padding is rounded up to keep every vector in LDS aligned.
  const int pad =
      parameters.firstSet({"LdsPad" + name}).value_or(side.depthContiguous ? geometry.widest() : 0);
  const int alignment =
      std::max({side.vectorWidth, side.readDepth, transposes ? 1 : side.loadWidth});
  const int line = side.depthMajorLds ? geometry.depth : side.tile();
  side.ldsStride = static_cast<int>(roundUp(line + pad, alignment));
  side.ldsElements = static_cast<int>(roundUp(
      side.ldsStride * (side.depthMajorLds ? side.tile() : geometry.depth), geometry.widest()));
}

std::optional<Rejection> checkRules(const Geometry& geometry, const ParameterReader& parameters,
                                    const Target& target) {
  const auto [shortSide, longSide] = std::minmax({geometry.a.tile(), geometry.b.tile()});
  const int groups = parameters.integer("MinWorkGroupsPerCU");
  const int registers =
      std::min(kMostRegistersPerLane, kRegistersPerUnit / (geometry.lanes() * groups));
  const int copies =
      (geometry.a.tile() / geometry.a.loadWidth + geometry.b.tile() / geometry.b.loadWidth) *
      geometry.depth / geometry.lanes();
  const std::pair<bool, const char*> rules[] = {
      {geometry.lanes() % target.waveSize == 0, "the workgroup is not a whole number of waves"},
      {longSide >= shortSide * parameters.integer("MacroTileShapeMin") &&
           longSide <= shortSide * parameters.integer("MacroTileShapeMax"),
       "the tile's shape is outside MacroTileShapeMin and MacroTileShapeMax"},
      {geometry.sums() + geometry.a.perLane + geometry.b.perLane < registers,
       "a thread's tile does not fit in its registers"},
      {geometry.sharedBytes() <= target.maxSharedBytes, "it needs more LDS than a workgroup has"},
      {geometry.sharedBytes() * groups <= target.maxSharedBytes &&
           geometry.lanes() * groups <= target.maxThreadsPerUnit,
       "MinWorkGroupsPerCU workgroups do not fit on a compute unit"},
      {geometry.sums() * geometry.steps() <= kMostUnrolledMultiplies,
       "DepthU unrolls into more than 8192 multiplications per thread"},
      {copies <= kMostCopiesPerLane, "a thread would make more than 64 loads per slice"},
  };
  for (const auto& [holds, otherwise] : rules) {
    if (!holds) return Rejection{otherwise};
  }
  return std::nullopt;
}

std::string kernelOf(const Geometry& geometry, const ParameterReader& parameters,
                     const ProblemType& type) {
  KernelText text("tiled.h", type);
  text.constants({{"kLanes", geometry.lanes()},
                  {"kLocalSplit", geometry.localSplit},
                  {"kDepth", geometry.depth},
                  {"kStages", geometry.stages},
                  {"kAsynchronous", geometry.asynchronous},
                  {"kReadAhead", parameters.integer("PrefetchLocalRead") > 0},
                  {"kColumnsPerRound", geometry.columnsPerRound()}});
  for (const auto& [name, side] : {std::pair{"A", geometry.a}, std::pair{"B", geometry.b}}) {
    text.constants({{"kTile", side.tile()},
                    {"kLanes", side.lanes},
                    {"kPerLane", side.perLane},
                    {"kDepthContiguous", side.depthContiguous},
                    {"kLoadWidth", side.loadWidth},
                    {"kDepthMajorLds", side.depthMajorLds},
                    {"kLdsStride", side.ldsStride},
                    {"kLdsElements", side.ldsElements},
                    {"kVectorWidth", side.vectorWidth},
                    {"kReadDepth", side.readDepth}},
                   name);
  }
  return text.instantiate("Tiled", geometry.lanes(), parameters.integer("MinWorkGroupsPerCU"));
}

// A slice's lines are found by 32-bit offsets, in elements.
int64_t largestLd(const Side& side, int depth) {
  return INT32_MAX / (side.depthContiguous ? side.tile() : depth);
}

std::variant<Recipe, Rejection> build(const Parameters& given, const ProblemType& type,
                                      const Target& target) {
  const ParameterReader parameters(given);
  Geometry geometry{.a = {.depthContiguous = type.transposeA},
                    .b = {.depthContiguous = !type.transposeB},
                    .localSplit = static_cast<int>(parameters.list("WorkGroup")[2]),
                    .depth = parameters.integer("DepthU") > 0 ? parameters.integer("DepthU") : 16,
                    .stages = parameters.integer("PipelineStages"),
                    .elementBytes = bytesOf(type.compute)};
  geometry.asynchronous = geometry.stages >= 2 && target.asynchronousCopies;
  if (!geometry.asynchronous) {
    geometry.stages = parameters.integer("PrefetchGlobalRead") > 0 ? 2 : 1;
  }
  if (geometry.depth % geometry.localSplit != 0) {
    return Rejection{"DepthU is not a multiple of the local split"};
  }
  if (auto rejection = arrangeLanes(geometry, parameters)) return *rejection;
  chooseWidths(geometry.a, "A", geometry, parameters);
  chooseWidths(geometry.b, "B", geometry, parameters);
  if (int64_t{geometry.a.ldsElements} + geometry.b.ldsElements > target.maxSharedBytes) {
    return Rejection{"it needs more LDS than a workgroup has"};
  }
  if (auto rejection = checkRules(geometry, parameters, target)) return *rejection;

  Recipe recipe{.preconditions = parameters.asserted(),
                .passes = {{.kernel = kernelOf(geometry, parameters, type),
                            .tile = {geometry.a.tile(), geometry.b.tile(), geometry.depth},
                            .lanes = geometry.lanes(),
                            .sharedBytes = geometry.sharedBytes()}}};
  recipe.preconditions.unitElementStrides = true;
  recipe.preconditions.maxLdA = largestLd(geometry.a, geometry.depth);
  recipe.preconditions.maxLdB = largestLd(geometry.b, geometry.depth);
  addOrderAndSplitting(recipe, parameters, type);
  return recipe;
}

}  // namespace

const Family& tiledFamily() {
  static const Family family{"tiled", kParameters, build};
  return family;
}

}  // namespace gemmtune
