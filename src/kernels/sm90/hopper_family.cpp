// The Hopper family's rules: from parameters to the constants of hopper.cuh, or to a rejection.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/rounding.h"
#include "kernels/common/scheduling.h"
#include "kernels/sm90/hopper_features.h"

namespace gemmtune {
namespace {

using enum DataType;

constexpr int kWarpGroupSize = 128;
constexpr int kWgmmaM = 64;
constexpr int kWgmmaKBytes = 32;
constexpr int kAtomBytes = 8 * kSwizzleBytes;
constexpr int kBarrierBytes = 1024;
constexpr int kMostStages = 32;
constexpr int kStagingStrideBytes = (kWgmmaM + 4) * 4;
constexpr int kRegistersBesideAccum = 26;
constexpr int kRegistersOfFeatures = 6;
constexpr int kRegistersToDefer = 6;  // beside the deferred subtiles themselves

// Returns wgmma's name for the type, which is empty if it has none.
std::string_view spellingOf(DataType type) {
  static const std::map<DataType, std::string_view> spellings{
      {F16, "f16"}, {BF16, "bf16"}, {TF32, "tf32"}, {TF32x3, "tf32"},
      {I8, "s8"},   {F8, "e4m3"},   {BF8, "e5m2"}};
  const auto found = spellings.find(type);
  return found == spellings.end() ? "" : found->second;
}

// Gives an element's bytes in shared memory. For tf32x3 it has both its parts there, unless it is
// split in registers.
int elementBytesOf(const ProblemType& type, bool inRegisters) {
  return bytesOf(type.a.multiplied) * (type.a.multiplied == TF32x3 && !inRegisters ? 2 : 1);
}

int stepDepthOf(const ProblemType& type) { return kWgmmaKBytes / bytesOf(type.a.multiplied); }

// wgmma can read an MN-major operand only if it is 16-bit and in whole boxes of 64. Any other is
// repacked K-major, unless it comes through registers. So is one whose boxes may start `atAnyRow`,
// since TMA needs them aligned along a line.
HopperAccess accessOf(const OperandType& operand, const ProblemType& type, int perWarpGroup,
                      int warpGroups, int multicast, bool inRegisters, bool shrinksAlongK,
                      bool atAnyRow) {
  const int tile = perWarpGroup * warpGroups;
  const int bytes = elementBytesOf(type, inRegisters);
  const bool inParts = type.a.multiplied == TF32x3 && !inRegisters;
  const bool isKMajor =
      operand.isKMajor || atAnyRow || (bytes != 2 && !inRegisters) || perWarpGroup % kWgmmaM != 0;
  const bool byPointers = type.grouping == Grouping::PointerBatch;
  const bool usable = !inParts && isKMajor == operand.isKMajor &&
                      operand.stored == (inRegisters ? F32 : operand.multiplied) && !byPointers;
  // The blocks that share a K tile each load a part of it. TMA is slow with many small boxes, so
  // the last one may overlap the one before it.
  const int64_t boxes = roundUp(ceilDiv(tile, kLongestBox), multicast);
  const int rows =
      isKMajor ? static_cast<int>(roundUp(ceilDiv(tile, boxes), 8)) : kSwizzleBytes / bytes;
  // An MN-major box has a fixed width. If such boxes do not go round, each is sliced along K.
  const bool sliced = !isKMajor && bytes == 2 && tile / rows % multicast != 0 && 8 % multicast == 0;
  const int shrinkStep = isKMajor                   ? (boxes == 1 ? 1 : 0)
                         : shrinksAlongK && !sliced ? stepDepthOf(type)
                                                    : 0;
  return {{usable ? Repacking::IfMisaligned : Repacking::Always,
           bytes,
           isKMajor,
           {kSwizzleBytes / bytes, sliced ? rows / multicast : rows},
           true},
          {inParts ? stepDepthOf(type) : 1, byPointers, shrinkStep}};
}

// Gives the largest multiple of 8 that divides `columns` and is no more than `most`.
int widestDivisorOf(int columns, int most) {
  int subtile = std::clamp(most / 8 * 8, 8, columns);
  while (columns % subtile != 0) subtile -= 8;
  return subtile;
}

// Each subtile costs a barrier. So a narrower last one is better than many that are all alike.
int subtileColumnsOf(int columns, int most) {
  const int even = widestDivisorOf(columns, most);
  const int widest = std::max(most / 16 * 16, 8);
  return columns / even <= ceilDiv(columns, widest) + 1 ? even : widest;
}

struct Geometry {
  Geometry(const ParameterReader& parameters, const ProblemType& type)
      : rows(static_cast<int>(parameters.list("WarpGroupTile")[0])),
        columns(static_cast<int>(parameters.list("WarpGroupTile")[1])),
        warpGroupsM(static_cast<int>(parameters.list("WarpGroups")[0])),
        warpGroupsN(static_cast<int>(parameters.list("WarpGroups")[1])),
        teams(1 + parameters.integer("PingPong")),
        cluster{static_cast<int>(parameters.list("Cluster")[0]),
                static_cast<int>(parameters.list("Cluster")[1])},
        aInRegisters(type.a.multiplied == TF32x3 && parameters.word("RegisterOperand") == "A"),
        bInRegisters(type.a.multiplied == TF32x3 && parameters.word("RegisterOperand") == "B"),
        widens(widensWeight(parameters, type)),
        swapsAB(hasRegisterOperand()
                    ? bInRegisters
                    : rows % kWgmmaM != 0 || (scalesBestWhenSwapped(type) &&
                                              columns % kWgmmaM == 0 && rows >= columns)),
        atomDepth(kSwizzleBytes / bytesOf(type.a.multiplied)),
        atomsK(static_cast<int>(roundUp(
            ceilDiv(std::max(parameters.integer("DepthU"), 1), atomDepth), widens ? 2 : 1))),
        weightBits(widens ? type.a.bits() : 0),
        scaleBytes(stagedScaleBytes(parameters, type, tileK())),
        producesByWarp(type.isGrouped() || scaleBytes > 0),
        promotesWeight(weightBits == 8 && type.a.blocks.exists() &&
                       type.a.blocks.depth() != kAllOfK),
        blocksPerSm(parameters.integer("MinWorkGroupsPerCU")),
        outputBytes(bytesOf(type.output)),
        promotes(type.a.multiplied == F8 || type.a.multiplied == BF8),
        mayUseSubtiles(outputBytes > 1 && !swapsAB && type.grouping != Grouping::PointerBatch &&
                       !reducesInCluster(parameters) && !type.isGated()),
        defers(mayUseSubtiles && parameters.integer("DeferStores") != 0 && hasOnlyUsualOps(type) &&
               !promotes && !hasRegisterOperand() && !widens) {}

  bool hasRegisterOperand() const { return aInRegisters || bInRegisters; }
  // Returns a warp group's tile as wgmma sees it: a multiple of m64, by n.
  int height() const { return swapsAB ? columns : rows; }
  int width() const { return swapsAB ? rows : columns; }
  int layersOfA() const { return widens ? 0 : bInRegisters ? 2 : 1; }
  int layersOfB() const { return aInRegisters ? 2 : 1; }
  int consumers() const { return teams * warpGroupsM * warpGroupsN; }
  int tileM() const { return rows * warpGroupsM; }
  int tileN() const { return columns * warpGroupsN; }
  int tileK() const { return atomsK * atomDepth; }
  int stageBytes() const {
    return (tileM() * layersOfA() + tileN() * layersOfB()) * kSwizzleBytes * atomsK +
           tileM() * tileK() * weightBits / 8;
  }
  // fp8 keeps a second partial sum in flight if a K tile has several, and there is room.
  int partialSums() const {
    const int needed = (height() + 2 * kWgmmaM) * width() / kWarpGroupSize + registersBeside();
    return promotes && atomsK * height() > kWgmmaM &&
                   needed + 8 <= std::min(consumerRegisters(), 255)
               ? 2
               : 1;
  }
  // A widened weight has two slabs of fragments, and its words and scales as they were read.
  int registersBeside() const {
    return kRegistersBesideAccum + (producesByWarp ? kRegistersOfFeatures : 0) +
           (widens ? height() * 11 / 16 : 0);
  }
  int registers() const {
    const int promotedRows = hasRegisterOperand() || promotesWeight ? height()
                             : promotes                             ? kWgmmaM * partialSums()
                                                                    : 0;
    const int operands = hasRegisterOperand() ? 2 * height() * atomDepth : 0;
    return ((height() + promotedRows) * width() + operands) / kWarpGroupSize + registersBeside();
  }
  // Returns the registers that each thread gets at launch. An SM has four files of 512 registers
  // per lane, and a warp group has a warp in each.
  int launchRegisters() const {
    return std::min(512 / ((consumers() + 1) * blocksPerSm) / 8 * 8, 255);
  }
  int producerRegisters() const { return producesByWarp ? 56 : consumers() > 2 ? 32 : 40; }
  // Returns a consumer's registers after setmaxnreg, with what the producer's warp group gives up.
  int consumerRegisters() const {
    return (launchRegisters() * (consumers() + 1) - producerRegisters()) / consumers() / 8 * 8;
  }
  int registersOfOutput(int elements) const { return elements * outputBytes / 4 / kWarpGroupSize; }
  bool usesSetmaxnreg() const {
    const int deferred = defers ? registersOfOutput(rows * columns) : 0;
    return registers() + deferred + 16 > launchRegisters() && launchRegisters() < 255;
  }
  // So many subtiles of a finished tile fit in the registers that the next tile's accumulators
  // leave.
  int deferredSubtiles(int subtileColumns) const {
    if (!defers) return 0;
    const int spare = (usesSetmaxnreg() ? consumerRegisters() : launchRegisters()) - registers() -
                      kRegistersToDefer;
    return std::clamp(spare / registersOfOutput(kWgmmaM * subtileColumns), 0,
                      rows / kWgmmaM * static_cast<int>(ceilDiv(columns, subtileColumns)));
  }
  int threads() const {
    return consumers() * kWarpGroupSize + (usesSetmaxnreg() ? kWarpGroupSize
                                           : scaleBytes > 0 ? 64
                                                            : 32);
  }

  int rows, columns;  // of a warp group
  int warpGroupsM, warpGroupsN;
  int teams;  // which take tiles in turn
  std::array<int, 2> cluster;
  bool aInRegisters, bInRegisters;
  bool widens;    // A is a narrow weight, which is widened in registers.
  bool swapsAB;   // wgmma's rows are D's columns.
  int atomDepth;  // the elements of K in a swizzle atom
  int atomsK;     // the swizzle atoms along a K tile
  int weightBits;
  int scaleBytes;  // of a stage
  bool producesByWarp;
  bool promotesWeight;
  int blocksPerSm;
  int outputBytes;
  bool promotes;
  bool mayUseSubtiles;  // They are used if the staging area holds two.
  bool defers;
};

std::optional<Rejection> checkRules(const Geometry& geometry, const ParameterReader& parameters,
                                    const ProblemType& type, const Target& target) {
  const int clusterSize = geometry.cluster[0] * geometry.cluster[1];
  const bool wideB = type.b.transposed && bytesOf(type.b.multiplied) == 2;
  return firstBroken({
      {target.has(NvidiaFeature::Wgmma), "warp groups need sm_90"},
      {!spellingOf(type.a.multiplied).empty() && !spellingOf(type.b.multiplied).empty(),
       "warp groups cannot multiply this type"},
      {geometry.height() % kWgmmaM == 0 && geometry.width() % 8 == 0,
       !geometry.hasRegisterOperand() ? "WarpGroupTile is not a multiple of 64 x 8 or of 8 x 64"
       : geometry.bInRegisters ? "with B in registers, WarpGroupTile is not a multiple of 8 x 64"
                               : "with A in registers, WarpGroupTile is not a multiple of 64 x 8"},
      {type.a.multiplied != I8 || geometry.width() <= 32 || geometry.width() % 16 == 0,
       "with int8, a side of WarpGroupTile that is over 32 needs a multiple of 16"},
      {!wideB || geometry.columns % kWgmmaM == 0,
       "with a transposed 16-bit B, WarpGroupTile needs a multiple of 64 columns"},
      {geometry.consumers() <= 4, "there are more than 4 consumer warp groups"},
      {geometry.teams == 1 || !maySplit(parameters), "PingPong needs a K that is not split"},
      {geometry.teams == 1 || (!geometry.promotes && !geometry.hasRegisterOperand()),
       "PingPong is not for fp8 or s3gemm"},
      {geometry.launchRegisters() >= geometry.producerRegisters() &&
           geometry.registers() <= std::min(geometry.consumerRegisters(), 255),
       "a warp group's tile does not fit in its registers"},
      // ptxas checks each single instruction against the registers that a thread has at launch.
      {geometry.width() / 2 + kRegistersBesideAccum + (geometry.widens ? 4 : 0) <=
           geometry.launchRegisters(),
       "a warp group's tile does not fit in its registers"},
      {clusterSize <= 8, "the cluster has more than 8 workgroups"},
      {clusterSize == 1 || !reducesInCluster(parameters),
       "a cluster cannot both share tiles and split K"},
  });
}

// Shared memory holds the stages, each consumer's staging area, the mbarriers, and any scales.
// hopper.cuh has a drawing.
struct SharedLayout {
  int stages;
  int stagingBytes;  // per warp group
  int stagingOffset;
  int barrierOffset;
};

SharedLayout layOut(const Geometry& geometry, const ParameterReader& parameters,
                    const Target& target) {
  const int room = (target.maxSharedBytes + kReservedSharedBytes) / geometry.blocksPerSm -
                   kReservedSharedBytes - kBarrierBytes;
  const auto staging = [&](int columns) {
    return static_cast<int>(roundUp(int64_t{columns} * kStagingStrideBytes, kAtomBytes));
  };
  // A block that has only one tile stages it where the K tiles were.
  const bool reuses = reducesInCluster(parameters);
  // Scales take their room from the staging areas, and not from a stage.
  const int enough = (geometry.scaleBytes > 0 ? 12 : 16) << 10;
  const int least = reuses ? 0 : std::min(staging(geometry.width()), enough);
  int stages = parameters.integer("PipelineStages");
  if (stages < 2) {
    stages = std::clamp(
        (room - least * geometry.consumers()) / (geometry.stageBytes() + geometry.scaleBytes), 2,
        kMostStages);
  }
  const int stageArea = stages * geometry.stageBytes();
  const int spare =
      (reuses ? stageArea : room - stageArea - stages * geometry.scaleBytes) / geometry.consumers();
  const int bytes = std::clamp(spare / kAtomBytes * kAtomBytes, staging(8),
                               staging(geometry.width()) * (geometry.height() / kWgmmaM));
  const int offset = reuses ? 0 : stageArea;
  return {stages, bytes, offset, std::max(stageArea, offset + bytes * geometry.consumers())};
}

void describeInstruction(KernelText& text, const GpuSchedule& schedule, const Geometry& geometry,
                         const ProblemType& type) {
  const bool integers = type.a.multiplied == I8;
  std::array spellings{spellingOf(type.a.multiplied), spellingOf(type.b.multiplied)};
  std::array transposed{!schedule.a.isKMajor, !schedule.b.isKMajor};
  if (geometry.swapsAB) {
    std::ranges::reverse(spellings);
    std::ranges::reverse(transposed);
  }
  std::string modes = integers ? "" : ", 1, 1";
  if (geometry.widens) {
    modes += fmt::format(", {:d}", transposed[1]);
  } else if (schedule.a.elementBytes == 2) {
    modes += fmt::format(", {:d}, {:d}", transposed[0], transposed[1]);
  }
  // The asm operands of A's registers follow those of the accumulators.
  const int first = 3 + geometry.width() / 2;
  text.macro("GEMMTUNE_WGMMA",
             fmt::format("\"m64n{}k{}.{}.{}.{}\"", geometry.width(), stepDepthOf(type),
                         integers ? "s32" : "f32", spellings[0], spellings[1]))
      .macro("GEMMTUNE_WGMMA_MODES", '"' + modes + '"')
      .macro("GEMMTUNE_WGMMA_A_REGISTERS",
             fmt::format("\"{{%{}, %{}, %{}, %{}}}\"", first, first + 1, first + 2, first + 3))
      .macro("GEMMTUNE_WGMMA_CONSTRAINT", integers ? "\"+r\"" : "\"+f\"")
      .macro("GEMMTUNE_WGMMA_ACCUM", fmt::format("GEMMTUNE_ACCUM_{}", geometry.width()));
}

std::variant<Recipe, Rejection> build(const Parameters& given, const ProblemType& type,
                                      const Target& target) {
  const ParameterReader parameters(given);
  if (parameters.list("WarpGroupTile").empty()) return Rejection{"there is no WarpGroupTile"};
  const Geometry geometry(parameters, type);
  if (auto rejection = checkRules(geometry, parameters, type, target)) return *rejection;
  if (auto rejection = checkHopperFeatures(parameters, type)) return *rejection;
  if (auto rejection = checkSplitting(parameters, target)) return *rejection;
  const SharedLayout shared = layOut(geometry, parameters, target);
  const int scalesOffset = shared.barrierOffset + kBarrierBytes;
  const int sharedBytes = scalesOffset + shared.stages * geometry.scaleBytes;
  if ((sharedBytes + kReservedSharedBytes) * geometry.blocksPerSm >
      target.maxSharedBytes + kReservedSharedBytes) {
    return Rejection{"it needs more LDS than a workgroup has"};
  }
  // A small tile would save less by a shorter last K tile than fetching the code for it takes.
  const bool hasTail = !maySplit(parameters) && !geometry.promotes &&
                       !geometry.hasRegisterOperand() && !geometry.widens &&
                       type.grouping != Grouping::RaggedK &&
                       geometry.height() * geometry.width() > kWgmmaM * kWgmmaM;
  const bool shrinksAlongK = hasTail && geometry.atomsK == 1;

  const bool inHalves = type.epilogue.gate == GateLayout::Halves;

  HopperAccess a = accessOf(operandA(type), type, geometry.rows, geometry.warpGroupsM,
                            geometry.cluster[1], geometry.aInRegisters, shrinksAlongK, inHalves);
  const HopperAccess b =
      accessOf(operandB(type), type, geometry.columns, geometry.warpGroupsN, geometry.cluster[0],
               geometry.bInRegisters, shrinksAlongK, type.grouping == Grouping::RaggedN);
  if (geometry.widens) {
    a = accessOfWidenedWeight(type, geometry.tileM());
  } else if (inHalves) {
    a.box[1] = kRowsOfGateBox;
    a.shrinkStep = 0;
  }
  Recipe recipe{.preconditions = parameters.asserted(), .schedule = GpuSchedule{.a = a, .b = b}};
  GpuSchedule& schedule = recipe.gpu();
  auto& hopper = schedule.family.emplace<HopperSchedule>(HopperSchedule{
      .cluster = geometry.cluster,
      .countersPerTile = geometry.consumers() * geometry.cluster[0] * geometry.cluster[1],
      .stages = shared.stages,
      .pingPong = geometry.teams > 1,
      .a = a,
      .b = b});
  recipe.preconditions.maxExtent = kLongestMappedExtent;
  // D leaves through at least two slots, each for a subtile of 64 rows by some columns.
  const int outputBytes = geometry.outputBytes;
  const int columnBytes = kWgmmaM * outputBytes;
  const int subtileColumns =
      subtileColumnsOf(geometry.columns, std::min(shared.stagingBytes / 2, 8 << 10) / columnBytes);
  const int boxColumns = std::gcd(geometry.columns, subtileColumns);
  const int stagedSubtiles = shared.stagingBytes / (subtileColumns * columnBytes);
  const bool usesSubtiles = geometry.mayUseSubtiles && stagedSubtiles >= 2;
  if (usesSubtiles) {
    hopper.d = {.elementBytes = outputBytes,
                .box = {kSwizzleBytes / outputBytes, boxColumns},
                .swizzled = true};
  }
  // Each staged column has 4 accumulators of padding.
  const int mostPerRound = geometry.swapsAB ? shared.stagingBytes / (kWgmmaM * 4) - 4
                                            : shared.stagingBytes / kStagingStrideBytes;

  KernelText text("sm90/hopper.cuh", type);
  describeInstruction(text, schedule, geometry, type);
  text.constants(
      {{"kAtomsK", geometry.atomsK},
       {"kTileK", geometry.tileK()},
       {"kStages", shared.stages},
       {"kTeams", geometry.teams},
       {"kMaySplit", maySplit(parameters)},
       {"kHasTail", hasTail},
       {"kPromotesAccum", geometry.promotes},
       {"kPartialSums", geometry.partialSums()},
       {"kOperandInRegisters", geometry.hasRegisterOperand()},
       {"kSwapAB", geometry.swapsAB},
       {"kProducerRegisters", geometry.usesSetmaxnreg() ? geometry.producerRegisters() : 0},
       {"kConsumerRegisters", std::min(geometry.consumerRegisters(), 256)},
       {"kStagingOffset", shared.stagingOffset},
       {"kStagingBytes", shared.stagingBytes},
       {"kBarrierOffset", shared.barrierOffset},
       {"kColumnsPerRound", widestDivisorOf(geometry.width(), mostPerRound)},
       {"kUsesSubtiles", usesSubtiles},
       {"kPacks", hasOnlyUsualOps(type)},
       {"kDeferredSubtiles", usesSubtiles ? geometry.deferredSubtiles(subtileColumns) : 0},
       {"kSubtileColumns", subtileColumns},
       {"kBoxColumns", boxColumns},
       {"kStagedSubtiles", stagedSubtiles}});
  if (geometry.widens) text.constants({{"kWeightBits", geometry.weightBits}});
  if (geometry.scaleBytes > 0)
    text.constants({{"kScalesOffset", scalesOffset}, {"kScaleBytes", geometry.scaleBytes}});
  const auto describeSide = [&](std::string_view name, const HopperAccess& access, int perWarpGroup,
                                int warpGroups, int clusterSize, int layers) {
    text.constants(
        {{"kPerWarpGroup", perWarpGroup},
         {"kWarpGroups", warpGroups},
         {"kTile", perWarpGroup * warpGroups},
         {"kClusterSize", clusterSize},
         {"kLayers", layers},
         {"kIsKMajor", access.isKMajor},
         {"kBoxRows", access.box[access.isKMajor ? 1 : 0] * (access.isPacked ? kPackedRows : 1)},
         {"kSlices", access.isKMajor ? 1 : access.box[0] / access.box[1]},
         {"kShrinks", access.shrinkStep != 0}},
        name);
  };
  describeSide("A", a, geometry.rows, geometry.warpGroupsM, geometry.cluster[0],
               geometry.layersOfA());
  describeSide("B", b, geometry.columns, geometry.warpGroupsN, geometry.cluster[1],
               geometry.layersOfB());
  describeSplitting(text, parameters);

  recipe.passes = {{.kernel = text.instantiate("Hopper", geometry.threads(), geometry.blocksPerSm,
                                               "GEMMTUNE_TMA_KERNEL"),
                    .tile = {geometry.tileM(), geometry.tileN(), geometry.tileK()},
                    .threads = geometry.threads(),
                    .sharedBytes = sharedBytes}};
  const int persistent = parameters.integer("PersistentKernel");
  schedule.blocksPerSm = persistent < 0 ? geometry.blocksPerSm : persistent;
  // The repack pass only aligns an 8-bit weight that is widened later, and leaves a packed one.
  ProblemType asStaged = type;
  if (geometry.widens) asStaged.a.multiplied = a.isPacked ? type.b.stored : type.a.stored;
  if (a.isPacked) asStaged.a.stored = type.b.stored;
  addOrderAndSplitting(recipe, parameters, asStaged, target);
  addHopperFeatures(recipe, type);
  return recipe;
}

}  // namespace

const Family& hopperFamily() {
  static const Family family{
      .name = "hopper",
      .parameters =
          withSharedParameters({"WarpGroupTile", "WarpGroups", "Cluster", "PersistentKernel",
                                "DeferStores", "PingPong", "RegisterOperand"}),
      .buildAsGiven = build,
      .features = {Feature::Groups, Feature::ScaledSums, Feature::PackedWeight, Feature::Gate}};
  return family;
}

}  // namespace gemmtune
