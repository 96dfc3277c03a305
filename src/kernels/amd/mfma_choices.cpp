#include "kernels/amd/mfma_choices.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/rounding.h"
#include "gemm/architecture.h"
#include "kernels/invariance.h"

namespace gemmtune {
namespace {

constexpr int kBytesOfAllBanks = 128;
constexpr int kWordBytes = 4;
constexpr int kTransposedReadBytes = 8;
constexpr int kMostDirectRegisters = 128;
constexpr int kPingPongWaves = 8;
constexpr int kSwizzledRows = 8;
constexpr const char* kIsUnpacked = "a 4-bit weight is unpacked on its way to LDS";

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

}  // namespace

bool hasScaledSums(const ProblemType& type) {
  return std::ranges::count(featuresOf(type), Feature::ScaledSums) > 0;
}

ProblemType asStagedInLds(ProblemType type) {
  if (isPacked(type.a.stored)) type.a.stored = type.a.multiplied;
  return type;
}

bool isCdna4(const Target& target) { return coresOf(target) == AmdMatrixCores::Cdna4; }

int chipletsOf(const Target& target) { return isFromCdna3(target) ? 8 : 1; }

MfmaChoices::MfmaChoices(const ParameterReader& parameters, const ProblemType& type,
                         const Target& target, const AmdInstruction& instruction, int depth)
    : pipeline(pipelineOf(parameters, type, target, depth)),
      localSplit(static_cast<int>(parameters.list("WorkGroup")[2])),
      prefetch(parameters.integer("PrefetchGlobalRead")),
      sourceSwap(parameters.integer("SourceSwap") != 0),
      overrides(parameters),
      parameters_(parameters),
      type_(type),
      target_(target),
      instruction_(instruction) {
  if (hasFixedOrder(type))
    sourceSwap = overrides.settle("SourceSwap", 0, "it might round otherwise") != 0;
  const auto [tile, waves] = parameters.waveLayout();
  const int blocksM = instruction.blocks == 1 ? 1 : static_cast<int>(parameters.blocksAlongM());
  for (const size_t side : {0, 1}) {
    const int rows = instruction.side * (side == 0 ? blocksM : instruction.blocks / blocksM);
    sides.at(side) = {static_cast<int>(waves.at(side)), static_cast<int>(tile.at(side) / rows),
                      rows};
    choosePath(side);
  }
  chooseUnroll();
  for (const size_t side : {0, 1}) chooseReads(side);
  noteUnusedReads();
  layOutBoth();
  for (const size_t side : {0, 1}) chooseLoads(side);
  chooseBuffers();
  chooseSchedule();
  chooseStores();
  chiplets = parameters.integer("WorkGroupMappingXCC");
  if (chiplets < 1) chiplets = chiplets < 0 ? chipletsOf(target) : 1;
  if (chiplets > 1) {
    chipletGroup = parameters.firstSet({"WorkGroupMappingXCCGroup"})
                       .value_or(amdArchitecture(target.architecture)->computeUnits);
    chipletGroup = overrides.settle("WorkGroupMappingXCCGroup", chipletGroup / chiplets * chiplets,
                                    "it must be a multiple of WorkGroupMappingXCC");
  }
}

void MfmaChoices::choosePath(size_t side) {
  SmemTile& smem = smemOf(side);
  if (isPackedWeight(side)) {
    // A thread's piece of a row is as deep as leaves every thread one.
    if (!smem.isKMajorInSmem && parameters_.has("TransposeLDS"))
      overrides.add("TransposeLDS for A to 1, as a 4-bit weight has K contiguous in LDS");
    smem.isKMajorInSmem = true;
    smem.loadWidth = std::clamp(powerOfTwoWithin(smem.tile * pipeline.depth / pipeline.threads),
                                kPackedWordDepth, std::min(pipeline.depth, kPackedDepth));
  }
  const std::string toVgpr = "DirectToVgpr" + smem.name;
  const int either = parameters_.integer("DirectToLds");
  const bool asksForLds = parameters_.integer("DirectToLds" + smem.name) != 0 || either == 1 ||
                          either == (side == 0 ? 2 : 3);
  if (parameters_.integer(toVgpr) != 0) {
    if (const char* reason = whyNotToVgpr(side)) {
      overrides.settle(toVgpr, 0, reason);
    } else {
      sides.at(side).path = OperandPath::DirectToVgpr;
      smem.isKMajorInSmem = smem.isKMajor;
    }
  }
  if (!asksForLds) return;
  if (const char* reason = whyNotToLds(side)) {
    overrides.add(fmt::format("DirectToLds for {} to 0, as {}", smem.name, reason));
  } else {
    sides.at(side).path = OperandPath::DirectToLds;
    smem.loadWidth = bytesPerLoadToLds(side) / smem.elementBytes;
  }
}

const char* MfmaChoices::whyNotToVgpr(size_t side) const {
  if (isPackedWeight(side)) return kIsUnpacked;
  const int bytes = sides.at(side).tiles * instruction_.perThread * smemOf(side).elementBytes *
                    (pipeline.depth / localSplit / instruction_.depth);
  return bytes > kMostDirectRegisters * kWordBytes
             ? "a wave's part of a K tile would take over 128 registers"
             : nullptr;
}

// Only gfx950 has loads of 16 bytes. Those of 4 serve where it cannot use them.
int MfmaChoices::bytesPerLoadToLds(size_t side) const {
  const SmemTile& smem = smemOf(side);
  const bool wide = isCdna4(target_) && smem.loadWidth == smem.widest() &&
                    smem.tile * pipeline.depth / smem.widest() % pipeline.threads == 0;
  return wide ? kVectorBytes : kWordBytes;
}

const char* MfmaChoices::whyNotToLds(size_t side) const {
  const SmemTile& smem = smemOf(side);
  const int bytes = bytesPerLoadToLds(side);
  const int lineBytes = (smem.isKMajor ? pipeline.depth : smem.tile) * smem.elementBytes;
  if (isPackedWeight(side)) return kIsUnpacked;
  if (sides.at(side).path == OperandPath::DirectToVgpr) return "DirectToVgpr takes no LDS";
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

// Enough instructions along K are read together to fill the widest read. That changes the order of
// summation, which a batch-invariant type cannot have.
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
    unroll = std::gcd(powerOfTwoWithin(asked), instructions);
  }
  const char* reason =
      "it is a power of two that divides a K tile's instructions, and fills a read";
  for (const InputOperand& input : {type_.a, type_.b}) {
    if (!input.blocks.exists() || isPacked(input.stored)) continue;
    const int64_t most = std::max<int64_t>(input.blocks.depth() / instruction_.depth, 1);
    if (unroll <= most) continue;
    unroll = static_cast<int>(most);
    reason = "a step has one scale";
  }
  // In Tensile too, wide reads serve several instructions at an InnerUnroll of 1.
  if (parameters_.integer("InnerUnroll") > 1) overrides.settle("InnerUnroll", unroll, reason);
  steps = instructions / unroll;
}

void MfmaChoices::chooseReads(size_t side) {
  MfmaSide& own = sides.at(side);
  const SmemTile& smem = smemOf(side);
  const int perTransposedRead = kTransposedReadBytes / smem.elementBytes;
  if (parameters_.integer("LDSTrInst") != 0 && !smem.isKMajorInSmem &&
      own.path != OperandPath::DirectToVgpr) {
    own.transposesReads = isCdna4(target_) && smem.elementBytes <= 2 && instruction_.side >= 16 &&
                          perRead() % perTransposedRead == 0;
    overrides.settle("LDSTrInst", own.transposesReads ? 1 : 0,
                     "it needs gfx950, elements of 16 or 8 bits, and 8 bytes of K for each lane");
  }

  // By default the vector is widened where that widens the stores or the LDS reads, or makes up for
  // DirectToLds's sparse padding.
  const bool storesWide = side == 0 && sourceSwap;
  const std::string ofSide = "VectorWidth" + smem.name;
  const std::string name = storesWide ? overrides.nameSetAmong({ofSide, "VectorWidth"}) : ofSide;
  const bool widens = storesWide || !smem.isKMajorInSmem || own.path == OperandPath::DirectToLds;
  const int asked = parameters_.firstSet({name}).value_or(widens ? smem.widest() : 1);
  own.vectorWidth = own.transposesReads
                        ? overrides.settle(name, 1, "LDSTrInst gives a lane one row")
                        : overrides.settle(name, std::gcd(powerOfTwoWithin(asked), own.tiles),
                                           "it must be a power of two that divides a wave's tiles");

  own.readsAlongK = smem.isKMajorInSmem || own.transposesReads;
  if (own.transposesReads) {
    own.readWidth = perTransposedRead;
  } else if (smem.isKMajorInSmem) {
    own.readWidth =
        overrides.settle("LocalReadVectorWidth",
                         smem.narrowed(parameters_.firstSet({"LocalReadVectorWidth"}), perRead()),
                         "a read has at most 16 bytes, and a lane's share of one step");
  } else {
    own.readWidth = std::min(own.vectorWidth, smem.widest());
  }
}

void MfmaChoices::noteUnusedReads() {
  const auto readsAcrossK = [&](size_t side) {
    return !smemOf(side).isKMajorInSmem && sides.at(side).path != OperandPath::DirectToVgpr;
  };
  if (!readsAcrossK(0) && !readsAcrossK(1))
    overrides.settle("LDSTrInst", 0, "no operand has M or N contiguous in LDS");
  if (!pipeline.a.isKMajorInSmem && !pipeline.b.isKMajorInSmem)
    overrides.ignore("LocalReadVectorWidth", "no operand has K contiguous in LDS");
  if (!sourceSwap && parameters_.integer("VectorWidth") > 1)
    overrides.ignore("VectorWidth", "without SourceSwap only VectorWidthA and VectorWidthB count");
}

// Default padding is dropped if only that keeps the buffers from fitting in LDS.
void MfmaChoices::layOutBoth() {
  for (const bool pads : {true, false}) {
    for (const size_t side : {0, 1}) layOut(side, pads);
    if (buffersFit(mayHaveOneBuffer() ? 1 : 2)) break;
  }
  for (const size_t side : {0, 1}) notePadding(side);
}

// The usual padding spreads a wave's reads over all banks. A load to LDS fills an unbroken run of
// bytes, so padding can only come between those.
void MfmaChoices::layOut(size_t side, bool pads) {
  const MfmaSide& own = sides.at(side);
  SmemTile& smem = smemOf(side);
  if (own.path == OperandPath::DirectToVgpr) return;
  if (isPackedWeight(side) && isMicroscaled(type_)) return layOutFp4(pads);
  smem.linesPerPad = 1;
  smem.blockPad = 0;
  const int length = smem.isKMajorInSmem ? pipeline.depth : smem.tile;
  const int mostLines = smem.isKMajorInSmem ? own.rows * own.vectorWidth : 1;
  int lines = 1;
  if (smem.isKMajorInSmem) {
    pipeline.layOut(smem, parameters_, pads ? own.readWidth : 0, own.readWidth);
    const int lineBytes = length * smem.elementBytes;
    const int blockBytes = parameters_.firstSet({"LdsBlockSizePerPad" + smem.name})
                               .value_or(std::max(kBytesOfAllBanks, lineBytes * own.vectorWidth));
    lines = std::min(powerOfTwoWithin(blockBytes / lineBytes), mostLines);
    // Each read and each wave's load must then lie within one pattern of LdsTile::swizzled().
    smem.swizzled = !pads && !parameters_.firstSet({"LdsPad" + smem.name}) &&
                    !isPackedWeight(side) && std::has_single_bit<unsigned>(lineBytes) &&
                    lineBytes >= kBytesOfAllBanks && own.rows % kSwizzledRows == 0 &&
                    smem.loadWidth * smem.elementBytes >= kWordBytes;
  } else {
    // Lanes that are 16 apart read different lines, which should start half of the banks apart. The
    // lines of a transposing read should start 16 elements apart.
    const int apart = own.rows < 32 ? kBytesOfAllBanks / 2 / smem.elementBytes / perRead() : 0;
    const int usual = own.transposesReads ? 16 : smem.transposes() ? smem.widest() : apart;
    pipeline.layOut(smem, parameters_, pads ? usual : 0, own.readWidth);
  }
  if (own.path == OperandPath::DirectToLds) {
    const int perLoad = smem.loadWidth * target_.waveSize;
    lines = std::max(lines, perLoad / std::gcd(perLoad, length));
    if (lines > mostLines) {
      smem.smemStride = length;
      smem.smemBytes = int64_t{smem.tile} * pipeline.depth * smem.elementBytes;
      return;
    }
  }
  pipeline.padInBlocks(smem, lines);
}

// An fp4 tile's stride counts bytes, each of which holds two elements.
void MfmaChoices::layOutFp4(bool pads) {
  SmemTile& smem = pipeline.a;
  const int pad = parameters_.firstSet({"LdsPadA"}).value_or(pads ? 2 * kVectorBytes : 0);
  smem.smemStride = static_cast<int>(roundUp(pipeline.depth + pad, 2 * kVectorBytes) / 2);
  smem.smemBytes = int64_t{smem.tile} * smem.smemStride;
}

void MfmaChoices::notePadding(size_t side) {
  SmemTile smem = smemOf(side);
  const OperandPath path = sides.at(side).path;
  const std::string pad = "LdsPad" + smem.name, block = "LdsBlockSizePerPad" + smem.name;
  if (path == OperandPath::DirectToVgpr) {
    for (const std::string& name : {pad, block}) {
      if (parameters_.integer(name) > 0) overrides.ignore(name, "DirectToVgpr takes no LDS");
    }
    return;
  }
  const int length = smem.isKMajorInSmem ? pipeline.depth : smem.tile;
  const int lineBytes =
      isPackedWeight(side) && isMicroscaled(type_) ? length / 2 : length * smem.elementBytes;
  if (lineBytes < length) smem.smemStride *= 2;
  if (smem.smemStride + smem.blockPad == length) {
    overrides.settle(pad, 0, "one load to LDS fills several lines");
    return;
  }
  overrides.settlePadding(smem, pipeline.depth);
  // 0 asks for padding after every line.
  if (parameters_.integer(block) != 0 || smem.linesPerPad > 1) {
    overrides.settle(
        block, smem.linesPerPad * lineBytes,
        "padding follows a power of two of K-major rows, whole loads to LDS, or else every line");
  }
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
  const std::string separate = "WaveSeparateGlobalRead" + smem.name;
  if (own.path == OperandPath::DirectToVgpr || isPackedWeight(side)) {
    const char* const reason = isPackedWeight(side) ? kIsUnpacked : "DirectToVgpr loads fragments";
    overrides.settle(overrides.nameOfLoadWidth(smem),
                     isPackedWeight(side) ? smem.loadWidth / 4 : own.readWidth, reason);
    overrides.settle(separate, 0, reason);
    return;
  }
  if (own.path == OperandPath::DirectToLds) {
    overrides.settle(overrides.nameOfLoadWidth(smem), smem.loadWidth,
                     "a load to LDS has 4 bytes, or 16 on gfx950");
  } else {
    overrides.settleLoadWidth(smem);
  }
  if (parameters_.integer(separate) != 0) {
    if (runOf(side, target_.waveSize) > 0) {
      own.loaders = target_.waveSize;
      overrides.settle(separate, 1, "a wave's lines are always adjacent");
    } else {
      overrides.settle(separate, 0, "the waves cannot share the lines evenly");
    }
  }
  own.run = runOf(side, own.loaders);
}

bool MfmaChoices::loadsToLds() const {
  return std::ranges::count(sides, OperandPath::DirectToLds, &MfmaSide::path) > 0;
}

bool MfmaChoices::buffersFit(int buffers) const {
  return buffers * (pipeline.a.smemBytes + pipeline.b.smemBytes) *
             parameters_.integer("MinWorkGroupsPerCU") <=
         target_.maxSharedBytes;
}

bool MfmaChoices::mayHaveOneBuffer() const {
  const int single = parameters_.integer("1LDSBuffer");
  return prefetch == 0 || single == 1 || (single == -1 && !loadsToLds());
}

void MfmaChoices::chooseBuffers() {
  int& buffers = pipeline.stages;
  const bool hasChoice = prefetch > 0 && parameters_.integer("1LDSBuffer") == -1;
  buffers = mayHaveOneBuffer() && !(hasChoice && buffersFit(2)) ? 1 : 2;
  if (parameters_.integer("PingPong") != 0) {
    pingPong = buffers > 1 && pipeline.threads == kPingPongWaves * target_.waveSize;
    overrides.settle("PingPong", pingPong ? 1 : 0, "it needs eight waves and two buffers in LDS");
  }
  if (!loadsToLds()) {
    prefetch =
        overrides.settle("PrefetchGlobalRead", std::min(prefetch, 2), "more needs DirectToLds");
    return;
  }
  // Each K tile that is on its way to LDS has a buffer. Waves that take turns need one to spare.
  const int spare = pingPong ? 1 : 0;
  while (prefetch + spare > 2 && !buffersFit(prefetch + spare)) --prefetch;
  overrides.settle("PrefetchGlobalRead", prefetch, "LDS has no room for more buffers");
  buffers = std::max(buffers, prefetch + spare);
}

void MfmaChoices::chooseSchedule() {
  const int algorithmAsked = parameters_.integer("ScheduleIterAlg");
  const int stepsAhead = parameters_.integer("PrefetchLocalRead");
  if (pingPong) {
    algorithm = overrides.settle("ScheduleIterAlg", 1, "PingPong takes turns by steps");
    pipeline.readsAhead = overrides.settle("PrefetchLocalRead", 0, "PingPong hides the reads") > 0;
  } else {
    algorithm =
        overrides.settle("ScheduleIterAlg", std::min(algorithmAsked, 3), "there is no other");
    pipeline.readsAhead = overrides.settle("PrefetchLocalRead", std::min(stepsAhead, 1),
                                           "LDS is read one step ahead") > 0;
  }
}

void MfmaChoices::chooseStores() {
  if (type_.isGated()) {
    for (const char* name : {"StoreVectorWidth", "StoreRemapVectorWidth",
                             "NumElementsPerBatchStore", "NonTemporalC", "NonTemporalD"}) {
      overrides.ignore(name, "a gate has stores of its own");
    }
    stores = {};
    stores.width = stores.batch = 1;
    return;
  }
  const int outputBytes = bytesOf(type_.output);
  const int widest = kVectorBytes / outputBytes;
  const int remapWidth = parameters_.integer("StoreRemapVectorWidth");
  const std::string name = remapWidth != 0 ? "StoreRemapVectorWidth" : "StoreVectorWidth";
  const int asked = remapWidth < 0 ? kVectorBytes / 2 / outputBytes
                                   : parameters_.firstSet({name}).value_or(widest);
  // A local split is reduced through LDS in any case.
  stores.remaps = remapWidth != 0 || localSplit > 1;
  const int adjacent = stores.remaps
                           ? pipeline.a.tile
                           : sides[0].vectorWidth * (sourceSwap ? 1 : instruction_.accumRun);
  stores.width =
      overrides.settle(name, std::gcd(powerOfTwoWithin(std::min(asked, widest)), adjacent),
                       stores.remaps ? "a store has at most 16 bytes, and must divide the tile"
                                     : "a store has at most 16 bytes, of a lane's adjacent rows");
  if (remapWidth != 0) {
    overrides.settle("StoreVectorWidth", stores.width, "StoreRemapVectorWidth decides");
  } else if (stores.remaps) {
    overrides.settle("StoreRemapVectorWidth", stores.width, "a local split's sums meet in LDS");
  }
  const int batch = parameters_.integer("NumElementsPerBatchStore");
  stores.batch = type_.hasEpilogue() ? 1 : batch > 0 ? std::min(batch, 16) : stores.remaps ? 4 : 8;
  if (batch > 0) {
    overrides.settle(
        "NumElementsPerBatchStore", stores.batch,
        type_.hasEpilogue() ? "an epilogue takes a vector at a time" : "more would spill");
  }
  stores.cachePolicyC = cachePolicyOf("C");
  stores.cachePolicyD = cachePolicyOf("D");
}

// Translates Tensile's cache bits to LLVM's.
int MfmaChoices::cachePolicyOf(const std::string& operand) {
  const std::string name = overrides.nameSetAmong({"NonTemporal", "NonTemporal" + operand});
  const int bits = parameters_.integer(name);
  if (name == "NonTemporal" && parameters_.integer(name + operand) != 0)
    overrides.settle(name + operand, bits, "NonTemporal replaces it");
  if (isFromCdna3(target_)) return (bits & 1) | (bits & 2) << 3 | (bits & 4) >> 1;
  if (coresOf(target_) == AmdMatrixCores::Rdna4) {
    return overrides.settle(name, bits & 4, "this GPU has only the hint nt") / 4;
  }
  return overrides.settle(name, bits & 3, "this GPU has no bit nt");
}

}  // namespace gemmtune
