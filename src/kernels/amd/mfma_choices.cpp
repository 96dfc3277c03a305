#include "kernels/amd/mfma_choices.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "gemm/architecture.h"
#include "kernels/invariance.h"

namespace gemmtune {
namespace {

constexpr int kBytesOfAllBanks = 128;
constexpr int kWordBytes = 4;
constexpr int kTransposedReadBytes = 8;
constexpr int kMostDirectRegisters = 128;
constexpr int kPingPongWaves = 8;
constexpr const char* kIsDequantized = "a 4-bit weight is dequantized on its way to LDS";

int powerOfTwoWithin(int value) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(value, 1))));
}

AmdMatrixCores coresOf(const Target& target) {
  return amdArchitecture(target.architecture).value().matrixCores;
}

bool isFromCdna3(const Target& target) {
  return coresOf(target) == AmdMatrixCores::Cdna3 || coresOf(target) == AmdMatrixCores::Cdna4;
}

PipelinePlan pipelineOf(const ParameterReader& parameters, const ProblemType& type,
                        const Target& target, int depth) {
  const auto [tile, waves] = parameters.waveLayout();
  return {
      parameters,
      asStagedInLds(type),
      target,
      {static_cast<int>(tile[0] * waves[0]), static_cast<int>(tile[1] * waves[1]), depth},
      static_cast<int>(waves[0] * waves[1] * parameters.list("WorkGroup")[2] * target.waveSize)};
}

// The first of these that is not -1, or else the last.
std::string nameSetAmong(const ParameterReader& parameters, std::vector<std::string> names) {
  const auto set =
      std::ranges::find_if(names, [&](const auto& name) { return parameters.integer(name) != -1; });
  return set != names.end() ? *set : names.back();
}

}  // namespace

bool hasScaledSums(const ProblemType& type) {
  return std::ranges::count(featuresOf(type), Feature::ScaledSums) > 0;
}

ProblemType asStagedInLds(ProblemType type) {
  if (isPacked(type.a.stored)) type.a.stored = type.a.multiplied;
  return type;
}

int chipletsOf(const Target& target) { return isFromCdna3(target) ? 8 : 1; }

MfmaChoices::MfmaChoices(const ParameterReader& parameters, const ProblemType& type,
                         const Target& target, const AmdInstruction& instruction, int depth)
    : pipeline(pipelineOf(parameters, type, target, depth)),
      localSplit(static_cast<int>(parameters.list("WorkGroup")[2])),
      prefetch(parameters.integer("PrefetchGlobalRead")),
      sourceSwap(parameters.integer("SourceSwap") != 0),
      parameters_(parameters),
      type_(type),
      target_(target),
      instruction_(instruction) {
  if (hasFixedOrder(type)) sourceSwap = lower("SourceSwap", 0, "it might round otherwise") != 0;
  const auto [tile, waves] = parameters.waveLayout();
  const int blocksM = instruction.blocks == 1 ? 1 : static_cast<int>(parameters.blocksAlongM());
  for (const size_t side : {0, 1}) {
    const int rows = instruction.side * (side == 0 ? blocksM : instruction.blocks / blocksM);
    sides.at(side) = {static_cast<int>(waves.at(side)), static_cast<int>(tile.at(side) / rows),
                      rows};
    choosePath(side);
  }
  chooseUnroll();
  for (const size_t side : {0, 1}) {
    chooseReads(side);
    layOut(side);
    chooseLoads(side);
  }
  chooseBuffers();
  chooseSchedule();
  chooseStores();
  chiplets = parameters.integer("WorkGroupMappingXCC");
  if (chiplets < 1) chiplets = chiplets < 0 ? chipletsOf(target) : 1;
  if (chiplets > 1) {
    chipletGroup = parameters.firstSet({"WorkGroupMappingXCCGroup"})
                       .value_or(amdArchitecture(target.architecture)->computeUnits);
  }
}

int MfmaChoices::lower(const std::string& name, int used, std::string_view reason) {
  if (const int asked = parameters_.integer(name); parameters_.has(name) && asked > used) {
    const std::string line = fmt::format("{} {} to {}, as {}", name, asked, used, reason);
    if (std::ranges::count(lowered, line) == 0) lowered.push_back(line);
  }
  return used;
}

void MfmaChoices::choosePath(size_t side) {
  SmemTile& smem = smemOf(side);
  if (isDequantized(side)) {
    // A thread's piece of a row is as deep as leaves every thread one.
    smem.isKMajorInSmem = true;
    smem.loadWidth = std::clamp(powerOfTwoWithin(smem.tile * pipeline.depth / pipeline.threads),
                                kPackedWordDepth, std::min(pipeline.depth, kPackedDepth));
  }
  const std::string toVgpr = "DirectToVgpr" + smem.name;
  const std::string toLds = "DirectToLds" + smem.name;
  if (parameters_.integer(toVgpr) != 0) {
    if (const char* reason = whyNotToVgpr(side)) {
      lower(toVgpr, 0, reason);
    } else {
      sides.at(side).path = OperandPath::DirectToVgpr;
      smem.isKMajorInSmem = smem.isKMajor;
      return;
    }
  }
  const int either = parameters_.integer("DirectToLds");
  if (parameters_.integer(toLds) == 0 && either != 1 && either != (side == 0 ? 2 : 3)) return;
  if (const char* reason = whyNotToLds(side)) {
    lowered.push_back(fmt::format("DirectToLds for {} to 0, as {}", smem.name, reason));
  } else {
    sides.at(side).path = OperandPath::DirectToLds;
    smem.loadWidth = bytesPerLoadToLds(side) / smem.elementBytes;
  }
}

const char* MfmaChoices::whyNotToVgpr(size_t side) const {
  if (isDequantized(side)) return kIsDequantized;
  const int bytes = sides.at(side).tiles * instruction_.perThread * smemOf(side).elementBytes *
                    (pipeline.depth / localSplit / instruction_.depth);
  return bytes > kMostDirectRegisters * kWordBytes
             ? "a wave's part of a K tile would take over 128 registers"
             : nullptr;
}

// Only gfx950 has loads of 16 bytes. Those of 4 serve where it cannot use them.
int MfmaChoices::bytesPerLoadToLds(size_t side) const {
  const SmemTile& smem = smemOf(side);
  const bool wide = coresOf(target_) == AmdMatrixCores::Cdna4 && smem.loadWidth == smem.widest() &&
                    smem.tile * pipeline.depth / smem.widest() % pipeline.threads == 0;
  return wide ? kVectorBytes : kWordBytes;
}

const char* MfmaChoices::whyNotToLds(size_t side) const {
  const SmemTile& smem = smemOf(side);
  const int bytes = bytesPerLoadToLds(side);
  const int lineBytes = (smem.isKMajor ? pipeline.depth : smem.tile) * smem.elementBytes;
  if (isDequantized(side)) return kIsDequantized;
  if (instruction_.isWmma()) return "this GPU has no loads to LDS";
  if (smem.transposes()) return "it cannot transpose: K-major operands need TransposeLDS";
  if (prefetch > 0 && parameters_.integer("1LDSBuffer") == 1) return "it needs 1LDSBuffer 0";
  if (smem.elementBytes > bytes) return "an element is wider than a load to LDS";
  // No load may straddle the gates and their up projections.
  const int parts =
      side == 0 && !smem.isKMajor && type_.epilogue.gate == GateLayout::Halves ? 2 : 1;
  if (lineBytes % (parts * bytes) != 0 ||
      smem.tile * pipeline.depth * smem.elementBytes / bytes % pipeline.threads != 0) {
    return "the threads cannot share a K tile evenly";
  }
  return nullptr;
}

// Enough instructions along K are read together to fill the widest read. They then share out their
// K in another order, which a batch-invariant type cannot have.
void MfmaChoices::chooseUnroll() {
  const int instructions = pipeline.depth / instruction_.depth / localSplit;
  int widest = 1;
  for (const SmemTile* smem : {&pipeline.a, &pipeline.b}) {
    if (!smem->isKMajorInSmem) continue;
    widest = std::max(
        widest, smem->narrowed(parameters_.firstSet({"LocalReadVectorWidth"}), smem->widest()));
  }
  if (!hasFixedOrder(type_)) {
    const int asked = std::max(parameters_.integer("InnerUnroll"), widest / instruction_.perThread);
    unroll = lower("InnerUnroll", std::gcd(powerOfTwoWithin(asked), instructions),
                   "it must be a power of two that divides a K tile's instructions");
  }
  for (const InputOperand& input : {type_.a, type_.b}) {
    if (!input.blocks.exists() || isPacked(input.stored)) continue;
    const int64_t most = input.blocks.depth() / instruction_.depth;
    if (unroll > most)
      unroll = lower("InnerUnroll", static_cast<int>(most), "a step has one scale");
  }
  steps = instructions / unroll;
}

void MfmaChoices::chooseReads(size_t side) {
  MfmaSide& own = sides.at(side);
  const SmemTile& smem = smemOf(side);
  const int perTransposedRead = kTransposedReadBytes / smem.elementBytes;
  if (parameters_.integer("LDSTrInst") != 0 && !smem.isKMajorInSmem &&
      own.path != OperandPath::DirectToVgpr) {
    own.transposesReads = coresOf(target_) == AmdMatrixCores::Cdna4 && smem.elementBytes <= 2 &&
                          instruction_.side >= 16 && perRead() % perTransposedRead == 0;
    lower("LDSTrInst", own.transposesReads ? 1 : 0,
          "it needs gfx950, elements of 16 or 8 bits, and 8 bytes of K for each lane");
  }

  // By default it is widened where that widens the stores or the reads, or makes up for little
  // padding.
  const bool storesWide = side == 0 && sourceSwap;
  const std::string ofSide = "VectorWidth" + smem.name;
  const std::string name = storesWide ? nameSetAmong(parameters_, {ofSide, "VectorWidth"}) : ofSide;
  const bool widens = storesWide || !smem.isKMajorInSmem || own.path == OperandPath::DirectToLds;
  const int asked = parameters_.firstSet({name}).value_or(widens ? smem.widest() : 1);
  own.vectorWidth = own.transposesReads
                        ? lower(name, 1, "LDSTrInst gives a lane one row")
                        : lower(name, std::gcd(powerOfTwoWithin(asked), own.tiles),
                                "it must be a power of two that divides a wave's tiles");

  own.readsAlongK = smem.isKMajorInSmem || own.transposesReads;
  if (own.transposesReads) {
    own.readWidth = perTransposedRead;
  } else if (smem.isKMajorInSmem) {
    own.readWidth = lower("LocalReadVectorWidth",
                          smem.narrowed(parameters_.firstSet({"LocalReadVectorWidth"}), perRead()),
                          "a read has at most 16 bytes, and a lane's share of one step");
  } else {
    own.readWidth = std::min(own.vectorWidth, smem.widest());
  }
}

// The usual padding spreads a wave's reads over all banks. A load to LDS fills an unbroken run of
// bytes, so padding can only come between those.
void MfmaChoices::layOut(size_t side) {
  const MfmaSide& own = sides.at(side);
  SmemTile& smem = smemOf(side);
  if (own.path == OperandPath::DirectToVgpr) return;
  const int length = smem.isKMajorInSmem ? pipeline.depth : smem.tile;
  const int mostLines = smem.isKMajorInSmem ? own.rows * own.vectorWidth : 1;
  int lines = 1;
  if (smem.isKMajorInSmem) {
    pipeline.layOut(smem, parameters_, own.readWidth, own.readWidth);
    const int lineBytes = length * smem.elementBytes;
    const int blockBytes = parameters_.firstSet({"LdsBlockSizePerPad" + smem.name})
                               .value_or(std::max(kBytesOfAllBanks, lineBytes * own.vectorWidth));
    lines = std::min(powerOfTwoWithin(blockBytes / lineBytes), mostLines);
  } else {
    // Lanes that are 16 apart read different lines, which should start half of the banks apart. The
    // lines of a transposing read should start 16 elements apart.
    const int apart = own.rows < 32 ? kBytesOfAllBanks / 2 / smem.elementBytes / perRead() : 0;
    const int usual = own.transposesReads ? 16 : smem.transposes() ? smem.widest() : apart;
    pipeline.layOut(smem, parameters_, usual, own.readWidth);
  }
  if (own.path == OperandPath::DirectToLds) {
    const int perLoad = smem.loadWidth * target_.waveSize;
    lines = std::max(lines, perLoad / std::gcd(perLoad, length));
    if (lines > mostLines) {
      lower("LdsPad" + smem.name, 0, "one load to LDS fills several lines");
      smem.smemStride = length;
      smem.smemBytes = int64_t{smem.tile} * pipeline.depth * smem.elementBytes;
      return;
    }
  }
  pipeline.padInBlocks(smem, lines);
}

// Gives the width, in vectors, of a rectangle with which the threads tile their lines, or 0.
int MfmaChoices::runOf(size_t side, int loaders) const {
  const SmemTile& smem = smemOf(side);
  const int vectors = (smem.isKMajor ? pipeline.depth : smem.tile) / smem.loadWidth;
  const int lines = smem.isKMajor ? smem.tile : pipeline.depth;
  const int groups = pipeline.threads / loaders;
  const auto tiles = [&](int run) {
    const int down = loaders / run;
    // Offsets in LDS are added, which must not carry into another block of padding.
    const bool adds = (down % smem.linesPerPad == 0 || smem.linesPerPad % down == 0) &&
                      lines / groups % smem.linesPerPad == 0;
    const bool unbroken = run == vectors || run % target_.waveSize == 0;
    return lines % (groups * down) == 0 && adds &&
           (unbroken || sides.at(side).path != OperandPath::DirectToLds);
  };
  const int widest = std::gcd(vectors, loaders);
  // When transposing, runs of 32 bytes fill a memory sector and still spread the writes over banks.
  const int sector = std::gcd(widest, 32 / smem.elementBytes / smem.loadWidth);
  if (smem.transposes() && tiles(sector)) return sector;
  return tiles(widest) ? widest : 0;
}

void MfmaChoices::chooseLoads(size_t side) {
  MfmaSide& own = sides.at(side);
  const SmemTile& smem = smemOf(side);
  own.cachePolicy = cachePolicyOf(smem.name);
  own.loaders = pipeline.threads;
  if (own.path == OperandPath::DirectToVgpr || isDequantized(side)) return;
  lower(nameSetAmong(parameters_, {"GlobalLoadVectorWidth" + smem.name,
                                   "GlobalReadVectorWidth" + smem.name, "GlobalReadVectorWidth"}),
        smem.loadWidth,
        own.path == OperandPath::DirectToLds
            ? "a load to LDS has 4 bytes, or 16 on gfx950"
            : "a load has at most 16 bytes, and must divide the tile's lines");
  if (const std::string name = "WaveSeparateGlobalRead" + smem.name;
      parameters_.integer(name) != 0) {
    if (runOf(side, target_.waveSize) > 0) {
      own.loaders = target_.waveSize;
      lower(name, 1, "a wave's lines are always adjacent");
    } else {
      lower(name, 0, "the waves cannot share the lines evenly");
    }
  }
  own.run = runOf(side, own.loaders);
}

void MfmaChoices::chooseBuffers() {
  const bool direct = std::ranges::count(sides, OperandPath::DirectToLds, &MfmaSide::path) > 0;
  const auto fit = [&](int buffers) {
    return buffers * (pipeline.a.smemBytes + pipeline.b.smemBytes) *
               parameters_.integer("MinWorkGroupsPerCU") <=
           target_.maxSharedBytes;
  };
  const int single = parameters_.integer("1LDSBuffer");
  int& buffers = pipeline.stages;
  buffers = prefetch == 0 || single == 1 || (single == -1 && !fit(2) && !direct) ? 1 : 2;
  if (parameters_.integer("PingPong") != 0) {
    pingPong = buffers > 1 && pipeline.threads == kPingPongWaves * target_.waveSize;
    lower("PingPong", pingPong ? 1 : 0, "it needs eight waves and two buffers in LDS");
  }
  if (!direct) {
    prefetch = lower("PrefetchGlobalRead", std::min(prefetch, 2), "more needs DirectToLds");
    return;
  }
  // Each K tile that is on its way to LDS has a buffer. Waves that take turns need one to spare.
  const int spare = pingPong ? 1 : 0;
  while (prefetch + spare > 2 && !fit(prefetch + spare)) --prefetch;
  lower("PrefetchGlobalRead", prefetch, "LDS has no room for more buffers");
  buffers = std::max(buffers, prefetch + spare);
}

void MfmaChoices::chooseSchedule() {
  const int algorithmAsked = parameters_.integer("ScheduleIterAlg");
  const int stepsAhead = parameters_.integer("PrefetchLocalRead");
  if (pingPong) {
    algorithm = lower("ScheduleIterAlg", 1, "PingPong takes turns by steps");
    pipeline.readsAhead = lower("PrefetchLocalRead", 0, "PingPong hides the reads") > 0;
  } else {
    algorithm = lower("ScheduleIterAlg", std::min(algorithmAsked, 3), "there is no other");
    pipeline.readsAhead =
        lower("PrefetchLocalRead", std::min(stepsAhead, 1), "LDS is read one step ahead") > 0;
  }
}

void MfmaChoices::chooseStores() {
  const int outputBytes = bytesOf(type_.output);
  const int widest = kVectorBytes / outputBytes;
  const int remapWidth = parameters_.integer("StoreRemapVectorWidth");
  const std::string name = remapWidth != 0 ? "StoreRemapVectorWidth" : "StoreVectorWidth";
  const int asked = remapWidth < 0 ? kVectorBytes / 2 / outputBytes
                                   : parameters_.firstSet({name}).value_or(widest);
  // A local split's sums meet in LDS in any case.
  stores.remaps = remapWidth != 0 || localSplit > 1;
  const int adjacent = stores.remaps
                           ? pipeline.a.tile
                           : sides[0].vectorWidth * (sourceSwap ? 1 : instruction_.accumRun);
  stores.width = lower(name, std::gcd(powerOfTwoWithin(std::min(asked, widest)), adjacent),
                       stores.remaps ? "a store has at most 16 bytes, and must divide the tile"
                                     : "a store has at most 16 bytes, of a lane's adjacent rows");
  if (remapWidth != 0) lower("StoreVectorWidth", stores.width, "StoreRemapVectorWidth decides");
  const int batch = parameters_.integer("NumElementsPerBatchStore");
  stores.batch = type_.hasEpilogue()
                     ? lower("NumElementsPerBatchStore", 1, "an epilogue takes a vector at a time")
                 : batch > 0
                     ? lower("NumElementsPerBatchStore", std::min(batch, 16), "more would spill")
                     : (stores.remaps ? 4 : 8);
  stores.cachePolicyC = cachePolicyOf("C");
  stores.cachePolicyD = cachePolicyOf("D");
}

// From Tensile's bits to LLVM's.
int MfmaChoices::cachePolicyOf(const std::string& operand) {
  const std::string name = nameSetAmong(parameters_, {"NonTemporal", "NonTemporal" + operand});
  const int bits = parameters_.integer(name);
  if (isFromCdna3(target_)) return (bits & 1) | (bits & 2) << 3 | (bits & 4) >> 1;
  if (coresOf(target_) == AmdMatrixCores::Rdna4) {
    return lower(name, bits & 4, "this GPU has only the hint nt") / 4;
  }
  return lower(name, bits & 3, "this GPU has no bit nt");
}

}  // namespace gemmtune
