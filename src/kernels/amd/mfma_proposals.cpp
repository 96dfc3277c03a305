// The mfma family's candidates for a size and a device. No AMD GPU has timed them, so they keep to
// the kinds of tile that win in Tensile's published logic, and vary more than NVIDIA's do.
#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "kernels/amd/mfma_choices.h"
#include "kernels/common/tile_features.h"
#include "kernels/common/tile_proposals.h"
#include "kernels/invariance.h"

namespace gemmtune {
namespace {

// Matrix units multiply about this many elements in the time that one comes from the cache.
constexpr int kMfmaLoadCost = 32;
// Up to this area a tile is bound by the latency of its loads, and its waves may share K.
constexpr int kSmallMfmaTile = 64 * 48;
// From this area on, there is enough for eight waves. Up to it, several workgroups fit on a unit.
constexpr int kMiddleMfmaTile = 128 * 128;
// A K tile has from 64 to 256 bytes of K, and within that up to this many bytes of A and B.
constexpr int kUsualStageBytes = 12 << 10;
// With more registers of accumulators, clang 22 spills.
constexpr int kMostMfmaAccums = 224;
constexpr int kBankBytes = 128;

// The choices from which the rest of a kernel's parameters follow.
struct MfmaPlan {
  MacroTile tile;
  WavePlan waves;
  int depth;
  int side = kBlockSide;  // of the instruction
  int stages = 2;
  bool readsAhead = true;
  int bytesPerPad = kBankBytes;
  bool directToLds = false;
  bool pingPong = false;
};

class MfmaKernels {
 public:
  MfmaKernels(const ProblemType& type, const Target& target, const AmdInstruction& instruction)
      : type_(asStagedInLds(type)),
        isPacked_(isPacked(type.a.stored)),
        scalesSums_(hasScaledSums(type)),
        keepsFp4_(isPacked_ && isMicroscaled(type)),
        target_(target),
        instruction_(instruction),
        wideInstruction_(hasFixedOrder(type) ? std::nullopt
                                             : deepestAmdInstruction(type, target, 32)),
        isCdna4_(isCdna4(target)) {}

  // Every tile gets a plan with a wave for each of the four SIMDs. A large tile also gets one with
  // eight, and so does a middling one in waves of 32. A small tile also gets fewer waves, and four
  // of which two share K.
  std::vector<WavePlan> wavePlansOf(MacroTile tile) const {
    const bool small = tile.area() <= kSmallMfmaTile;
    std::vector<WavePlan> plans;
    const auto add = [&](int waves, int mostCuts) {
      WavePlan plan = planWaves(tile, target_.waveSize, waves, mostCuts);
      if (!small || hasFixedOrder(type_)) plan.localSplit = 1;
      if (std::ranges::count(plans, plan) == 0) plans.push_back(plan);
    };
    add(4, 4);
    if (small) {
      add(2, 2);
      add(4, 2);
      if (tile.area() == kBlockSide * kBlockSide) add(1, 1);
    } else if (tile.area() * 64 >= kMiddleMfmaTile * target_.waveSize) {
      add(8, 8);
    }
    return plans;
  }

  bool fits(MacroTile tile) const {
    return std::ranges::any_of(wavePlansOf(tile), [&](const WavePlan& waves) {
      return fitted({tile, waves, usualDepthOf(tile, waves)}).has_value();
    });
  }

  // Proposes the usual depth with either instruction, and twice that depth, or half of it where
  // WMMA has no room. One more kernel has a single stage, if the workgroups that then fit hide each
  // other's waits. On gfx950, one uses DirectToLds, and one with eight waves uses PingPong.
  std::vector<Parameters> kernelsOf(MacroTile tile, const WavePlan& waves) const {
    const int depth = usualDepthOf(tile, waves);
    std::vector<Parameters> kernels;
    const auto add = [&](const MfmaPlan& plan) {
      const auto fitting = fitted(plan);
      if (fitting) kernels.push_back(parametersOf(*fitting));
      return fitting.has_value();
    };
    add({tile, waves, depth});
    if (wideInstruction_ && waves.blocksM % 2 == 0 && waves.blocksN % 2 == 0) {
      add({tile, waves, depth, wideInstruction_->side});
    }
    const bool halves =
        instruction_.isWmma() && !isPacked_ && depth / 2 >= instruction_.depth * waves.localSplit;
    if (!add({tile, waves, 2 * depth}) && halves) {
      add({tile, waves, depth / 2});
    }
    if (isCdna4_) {
      MfmaPlan direct{.tile = tile, .waves = waves, .depth = 2 * depth, .directToLds = true};
      if (loadsDirectly(direct)) add(direct);
      direct.directToLds = loadsDirectly(direct);
      direct.pingPong = true;
      direct.readsAhead = false;
      if (waves.threads() == 8 * target_.waveSize) add(direct);
    }
    for (const int each : {2 * depth, depth}) {
      const MfmaPlan single{tile, waves, each, kBlockSide, 1};
      if (workgroupsOf(single) <= std::max(workgroupsOf({tile, waves, each}), 1)) continue;
      add(single);
      break;
    }
    return kernels;
  }

 private:
  int usualDepthOf(MacroTile tile, const WavePlan& waves) const {
    const unsigned bytes = std::clamp(kUsualStageBytes / (tile.rows + tile.columns), 64, 256);
    return std::max(static_cast<int>(std::bit_floor(bytes)) / bytesOf(type_.a.multiplied),
                    instruction_.depth * waves.localSplit);
  }

  // Returns whether every thread has whole loads of 16 bytes.
  bool loadsDirectly(const MfmaPlan& plan) const {
    const auto isWhole = [&](DataType stored, int side) {
      return side * plan.depth * bytesOf(stored) % (kVectorBytes * plan.waves.threads()) == 0;
    };
    return (isPacked_ || isWhole(type_.a.stored, plan.tile.rows)) &&
           isWhole(type_.b.stored, plan.tile.columns);
  }

  bool transposesReads(const OperandType& operand) const {
    return isCdna4_ && !operand.isKMajor && bytesOf(operand.stored) <= 2;
  }

  // Returns the most adjacent rows that a lane can hold.
  int vectorWidthOf(const OperandType& operand, int blocks, const MfmaPlan& plan) const {
    if (transposesReads(operand)) return 1;
    return std::gcd(blocks * kBlockSide / plan.side, kVectorBytes / bytesOf(operand.stored));
  }

  // A kernel that does not fit saves LDS by padding half as often, and registers by not reading a
  // step ahead.
  std::optional<MfmaPlan> fitted(MfmaPlan plan) const {
    if (plan.stages * stageBytesIn(plan) > target_.maxSharedBytes) plan.bytesPerPad *= 2;
    if (workgroupsOf(plan) == 0) plan.readsAhead = false;
    return workgroupsOf(plan) > 0 ? std::optional(plan) : std::nullopt;
  }

  // The family pads less than stageBytesOf() allows for, which decides whether large tiles fit.
  int stageBytesIn(const MfmaPlan& plan) const {
    const auto bytesOfTile = [&](const OperandType& operand, int side) {
      const int element = bytesOf(operand.stored);
      const int bytes = side * plan.depth * element;
      if (operand.isKMajor) return bytes + std::min(side, bytes / plan.bytesPerPad) * kVectorBytes;
      if (transposesReads(operand)) return bytes + plan.depth * kBlockSide * element;
      return bytes + plan.depth * std::max(kBankBytes / 2 / instruction_.perThread, kVectorBytes);
    };
    return (keepsFp4_ ? plan.tile.rows * (plan.depth / 2 + kVectorBytes)
                      : bytesOfTile(operandA(type_), plan.tile.rows)) +
           bytesOfTile(operandB(type_), plan.tile.columns);
  }

  int registersBesideAccum(const MfmaPlan& plan) const {
    const int fragment =
        std::max(instruction_.perThread * bytesOf(type_.a.multiplied), kVectorBytes) / 4;
    const int blocks = plan.waves.blocksM + plan.waves.blocksN;
    const int fragments = fragment * blocks - (keepsFp4_ ? fragment / 2 * plan.waves.blocksM : 0);
    // Each instruction tile needs a register for its MX scale's offset, and the scales of two K
    // tiles.
    const int scales =
        isMicroscaled(type_)
            ? blocks + 2 * blocks * plan.depth / plan.waves.localSplit / instruction_.depth
            : 0;
    // An operand that has K across its lines is read in pieces, which are then packed. A piece
    // takes a whole register, however narrow it is.
    const auto unpacked = [&](const OperandType& operand, int count) {
      if (operand.isKMajor || transposesReads(operand) || bytesOf(operand.stored) >= 4) return 0;
      const int piece = std::min(vectorWidthOf(operand, count, plan) * bytesOf(operand.stored), 4);
      return count * fragment * (4 / piece - (plan.readsAhead ? 1 : 0)) + fragment;
    };
    return (plan.readsAhead ? 2 : 1) * fragments + scales +
           unpacked(operandA(type_), plan.waves.blocksM) +
           unpacked(operandB(type_), plan.waves.blocksN) + loadRegistersOf(plan);
  }

  // Bytes that have K contiguous stay in whole words, as wider elements do.
  int loadRegistersOf(const MfmaPlan& plan) const {
    const bool inWords = operandA(type_).isKMajor && operandB(type_).isKMajor &&
                         type_.a.bits() == 8 && type_.b.bits() == 8;
    ProblemType type = type_;
    if (inWords) type.a.stored = type.b.stored = DataType::F16;
    return amdLoadRegistersOf(type, plan.tile, plan.depth / (inWords ? 2 : 1),
                              plan.waves.threads());
  }

  // Counts two tiles of partial sums and, for each scale, its offset, its values for two K tiles,
  // and a product.
  int scaleRegistersOf(const MfmaPlan& plan) const {
    const int perTile = plan.side * plan.side / target_.waveSize;
    int registers = 2 * perTile;
    for (const size_t side : {0, 1}) {
      if (!(side == 0 ? type_.a : type_.b).blocks.exists()) continue;
      const int rows = kBlockSide * (side == 0 ? plan.waves.blocksM : plan.waves.blocksN);
      const int splitDepth = plan.depth / plan.waves.localSplit;
      const ScaleSharing sharing = scaleSharingOf(
          type_, side, side == 0 ? plan.tile.rows : plan.tile.columns, rows, splitDepth);
      const int count = sharing.rows > 1 ? 1 : rows / plan.side * (side == 0 ? perTile : 1);
      registers += count * (3 + 2 * splitDepth / sharing.depth);
    }
    return registers;
  }

  int workgroupsOf(const MfmaPlan& plan) const {
    const int threads = plan.waves.threads();
    const int accums =
        plan.tile.area() * plan.waves.localSplit / threads * bytesOf(sumTypeOf(type_)) / 4;
    const int others = registersBesideAccum(plan);
    const int sharedBytes = plan.stages * stageBytesIn(plan);
    if (accums > kMostMfmaAccums) return 0;
    if (scalesSums_) {
      if (accums > kMostScaledAccumRegisters) return 0;
      return workgroupsThatFit(threads, accums + others + scaleRegistersOf(plan), sharedBytes,
                               target_);
    }
    if (instruction_.isWmma())
      return workgroupsThatFit(threads, accums + others, sharedBytes, target_);
    return workgroupsThatFit(threads, others, sharedBytes, target_, accums);
  }

  Parameters parametersOf(const MfmaPlan& plan) const {
    const WavePlan& waves = plan.waves;
    const int depth = plan.side == kBlockSide ? instruction_.depth : wideInstruction_->depth;
    const int blocks = plan.side / kBlockSide;
    Parameters parameters{
        {"MatrixInstruction", IntList{plan.side, plan.side, depth, 1, 1, waves.blocksM / blocks,
                                      waves.blocksN / blocks, waves.wavesM, waves.wavesN}},
        {"WavefrontSize", waves.waveSize},
        {"WorkGroup", IntList{16, 16, waves.localSplit}},
        {"DepthU", plan.depth},
        {"PrefetchGlobalRead", plan.pingPong && plan.directToLds ? 1 : 2},
        {"1LDSBuffer", plan.stages == 1 ? 1 : 0},
        {"PrefetchLocalRead", plan.readsAhead ? 1 : 0},
        {"MinWorkGroupsPerCU", workgroupsOf(plan)},
        {"TransposeLDS", 1}};
    // Lanes lie along M where each then stores at least as many adjacent rows as it would without.
    // With block scales they lie along N, so that each has few tokens' scales.
    const int width = vectorWidthOf(operandA(type_), waves.blocksM, plan);
    const bool swaps = !hasFixedOrder(type_) && !scalesSums_ && waves.localSplit == 1 &&
                       width >= instruction_.accumRun;
    parameters["SourceSwap"] = swaps ? 1 : 0;
    if (!swaps && instruction_.accumRun == 1) parameters["StoreRemapVectorWidth"] = -1;
    if (plan.bytesPerPad != kBankBytes) {
      const int interleavedBytes = swaps ? width * plan.depth * bytesOf(type_.a.stored) : 0;
      parameters["LdsBlockSizePerPadA"] = std::max(plan.bytesPerPad, interleavedBytes);
      parameters["LdsBlockSizePerPadB"] = plan.bytesPerPad;
    }
    if (plan.directToLds) parameters[isPacked_ ? "DirectToLdsB" : "DirectToLds"] = 1;
    if (plan.pingPong) parameters["PingPong"] = 1;
    if (transposesReads(operandA(type_)) || transposesReads(operandB(type_)))
      parameters["LDSTrInst"] = 1;
    return parameters;
  }

  ProblemType type_;
  bool isPacked_, scalesSums_, keepsFp4_;
  const Target& target_;
  const AmdInstruction& instruction_;
  std::optional<AmdInstruction> wideInstruction_;
  bool isCdna4_;
};

// Returns the best of all tiles, and the best of the plain ones. Large tiles load the least, but
// leave a unit a single workgroup, and only timing can tell which counts for more.
std::vector<RankedTile> mfmaTilesFor(const MfmaKernels& kernels, const Shape& shape,
                                     const DeviceInfo& device) {
  const std::vector<int> usual{16, 32, 64, 96, 128, 160, 192, 224, 256};
  const std::vector<int> allColumns = sidesFor(shape.n, usual, {48});
  std::vector<MacroTile> tiles;
  for (const int rows : sidesFor(shape.m, usual, {48})) {
    for (const int columns : allColumns) {
      if (kernels.fits({rows, columns})) tiles.push_back({rows, columns});
    }
  }
  constexpr LoadCosts kCosts{kMfmaLoadCost, kMfmaLoadCost};
  std::vector<RankedTile> best = bestTilesOf(tiles, kCosts, shape, device);
  std::erase_if(tiles, [](MacroTile tile) {
    return !std::has_single_bit<unsigned>(tile.area()) || tile.area() > kMiddleMfmaTile;
  });
  for (const RankedTile& plain : bestTilesOf(tiles, kCosts, shape, device)) {
    const auto same = std::ranges::find(best, plain.tile, &RankedTile::tile);
    if (same == best.end()) {
      best.push_back(plain);
    } else {
      same->whole |= plain.whole;
      same->split |= plain.split;
    }
  }
  return best;
}

std::vector<Parameters> mfmaProposalsWith(const AmdInstruction& instruction,
                                          const ProblemType& type, const Shape& shape,
                                          const DeviceInfo& device) {
  const Target& target = device.target;
  const MfmaKernels maker(type, target, instruction);
  const int chiplets = chipletsOf(target);
  std::vector<Parameters> proposals;
  for (RankedTile ranked : mfmaTilesFor(maker, shape, device)) {
    if (hasFixedOrder(type)) ranked = ranked.unsplit();
    for (const WavePlan& waves : maker.wavePlansOf(ranked.tile)) {
      std::vector<Parameters> kernels = maker.kernelsOf(ranked.tile, waves);
      for (Parameters& kernel : kernels) {
        const bool first = &kernel == kernels.data();
        if (chiplets > 1) kernel.emplace("WorkGroupMappingXCC", chiplets);
        addLaunchesOf(std::move(kernel), ranked, first, shape.k, target, proposals);
      }
    }
  }
  return proposals;
}

std::vector<Parameters> mfmaProposalsFor(const ProblemType& type, const Shape& shape,
                                         const DeviceInfo& device) {
  const auto deepest = deepestAmdInstruction(type, device.target);
  if (!deepest) return {};
  std::vector<Parameters> proposals = mfmaProposalsWith(*deepest, type, shape, device);
  if (!deepest->takesFormats() || hasFixedOrder(type) || isMicroscaled(type)) return proposals;
  // A large tile has no registers for 128 of K. It comes with the instruction that has 32, and so
  // also with the one of 32 x 32 x 64.
  const auto shallow =
      std::ranges::find_if(amdInstructionsOf(device.target), [&](const AmdInstruction& one) {
        return one.a == deepest->a && one.b == deepest->b && one.side == deepest->side &&
               !one.takesFormats();
      });
  std::ranges::move(mfmaProposalsWith(*shallow, type, shape, device),
                    std::back_inserter(proposals));
  return proposals;
}

}  // namespace

std::vector<Parameters> proposeMfma(const ProblemType& type, const Shape& shape,
                                    const DeviceInfo& device) {
  std::vector<Parameters> proposals = proposeForGroups(
      type, shape, [&](const Shape& batch) { return mfmaProposalsFor(type, batch, device); });
  if (!type.isGrouped() || type.grouping == Grouping::RaggedK) return proposals;
  // The groups decide the direction of a raster group.
  for (Parameters& proposal : proposals) {
    const int width = std::abs(ParameterReader(proposal).integer("WorkGroupMapping"));
    proposal["WorkGroupMapping"] = type.grouping == Grouping::RaggedM ? -width : width;
  }
  return proposals;
}

}  // namespace gemmtune
