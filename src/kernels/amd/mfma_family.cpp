// The geometry and rules of the family that multiplies with AMD's MFMA and WMMA instructions.
#include <algorithm>
#include <bit>
#include <numeric>

#include "base/rounding.h"
#include "kernels/amd/instructions.h"
#include "kernels/common/pipeline_plan.h"
#include "kernels/common/scheduling.h"
#include "kernels/invariance.h"

namespace gemmtune {
namespace {

constexpr int kMostThreads = 1024;
constexpr int kSimdsPerUnit = 4;
constexpr int kAddressableRegisters = 256;
constexpr int kRegistersBesideAccum = 32;
constexpr int kRegistersBesideData = 48;  // as clang 22 compiles WMMA kernels
constexpr int kBytesOfAllBanks = 128;
// Past this, a kernel compiles for long and cannot be fast.
constexpr int kMostUnrolledInstructions = 1024;

int powerOfTwoWithin(int value) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(value, 1))));
}

// The waves on a SIMD share its registers. CDNA has a second file for accumulators, which only
// gfx908 cannot lend to anything else.
bool accumsFit(int64_t accumRegisters, int64_t wavesPerUnit, const AmdInstruction& instruction,
               const Target& target) {
  const int64_t sharers = ceilDiv(wavesPerUnit, kSimdsPerUnit);
  if (target.architecture == "gfx908") return accumRegisters <= kAddressableRegisters / sharers;
  const int64_t registers = instruction.isWmma()
                                ? std::min<int64_t>(kAddressableRegisters, 1024 / sharers)
                                : 2 * int64_t{kAddressableRegisters} / sharers;
  return accumRegisters <= kAddressableRegisters &&
         accumRegisters + kRegistersBesideAccum <= registers;
}

int widestRead(const SmemTile& smem, const ParameterReader& parameters) {
  if (!smem.isKMajorInSmem) return 1;
  return smem.narrowed(parameters.firstSet({"LocalReadVectorWidth"}), smem.widest());
}

// The instructions along K whose operands are read together: enough to fill the widest read.
int unrollOf(const PipelinePlan& pipeline, const AmdInstruction& instruction, int steps,
             const ParameterReader& parameters) {
  const int widest =
      std::max(widestRead(pipeline.a, parameters), widestRead(pipeline.b, parameters));
  return std::gcd(
      powerOfTwoWithin(std::max(parameters.integer("InnerUnroll"), widest / instruction.perThread)),
      steps);
}

// `rows` are those of one instruction. The usual padding spreads a wave's reads over all banks.
void layOut(const PipelinePlan& pipeline, SmemTile& smem, int rows, int perRead, int readWidth,
            const ParameterReader& parameters) {
  if (!smem.isKMajorInSmem) {
    // Lanes that are 16 apart read different lines, which should start half of the banks apart.
    const int apart = rows < 32 ? kBytesOfAllBanks / 2 / smem.elementBytes / perRead : 0;
    return pipeline.layOut(smem, parameters, smem.transposes() ? smem.widest() : apart, 1);
  }
  pipeline.layOut(smem, parameters, readWidth, readWidth);
  const int blockBytes =
      parameters.firstSet({"LdsBlockSizePerPad" + smem.name}).value_or(kBytesOfAllBanks);
  pipeline.padInBlocks(
      smem, std::min(powerOfTwoWithin(blockBytes / (pipeline.depth * smem.elementBytes)), rows));
}

void describe(KernelText& text, const AmdInstruction& instruction, int unroll,
              const Target& target) {
  text.macro("GEMMTUNE_BUILTIN", "__builtin_amdgcn_" + instruction.builtin)
      .macro("GEMMTUNE_WORD", instruction.word)
      .constants({{"kWmma", instruction.isWmma()},
                  {"kWave", target.waveSize},
                  {"kSide", instruction.side},
                  {"kTileK", instruction.depth},
                  {"kBlocks", instruction.blocks},
                  {"kPerThread", instruction.perThread},
                  {"kAccumRun", instruction.accumRun}},
                 "Instruction")
      .constants({{"kUnroll", unroll}});
}

std::variant<Recipe, Rejection> build(const Parameters& given, const ProblemType& type,
                                      const Target& target) {
  const ParameterReader parameters(given);
  const auto instruction = amdInstructionFor(parameters, type, target);
  if (!instruction)
    return Rejection{"no MFMA or WMMA instruction multiplies this type in this tile"};
  const auto [tile, waves] = parameters.waveLayout();
  const auto localSplit = static_cast<int>(parameters.list("WorkGroup")[2]);
  const int64_t allWaves = waves[0] * waves[1] * localSplit;
  const int accumBytes = bytesOf(sumTypeOf(type));
  const int depth =
      static_cast<int>(roundUp(parameters.integer("DepthU") > 0 ? parameters.integer("DepthU") : 16,
                               int64_t{instruction->depth} * localSplit));
  const int steps = depth / instruction->depth / localSplit;
  const int64_t accumRegisters = tile[0] * tile[1] / target.waveSize * accumBytes / 4;
  const int accumsPerInstruction = instruction->side * instruction->side * instruction->blocks;
  if (auto rejection = firstBroken(
          {{allWaves * target.waveSize <= kMostThreads, "the workgroup has more than 1024 threads"},
           {accumsFit(accumRegisters, allWaves * parameters.integer("MinWorkGroupsPerCU"),
                      *instruction, target),
            "a wave's tile does not fit in its registers"},
           {tile[0] * tile[1] / accumsPerInstruction * steps <= kMostUnrolledInstructions,
            "DepthU unrolls into more than 1024 matrix instructions per wave"}})) {
    return *rejection;
  }

  PipelinePlan pipeline(
      parameters, type, target,
      {static_cast<int>(tile[0] * waves[0]), static_cast<int>(tile[1] * waves[1]), depth},
      static_cast<int>(allWaves * target.waveSize));
  // Instructions whose operands are read together share out their K in another order.
  const int unroll = hasFixedOrder(type) ? 1 : unrollOf(pipeline, *instruction, steps, parameters);
  const int perRead = instruction->perThread * unroll;
  // WMMA's operands share one file of registers with the accumulators, and so does the next K tile.
  const int64_t operandBytes = (tile[0] + tile[1]) / instruction->side * perRead *
                               bytesOf(type.a.multiplied) *
                               (parameters.integer("PrefetchLocalRead") > 0 ? 2 : 1);
  const int64_t stageBytes =
      int64_t{depth} *
      (pipeline.a.tile * pipeline.a.elementBytes + pipeline.b.tile * pipeline.b.elementBytes) /
      pipeline.threads;
  if (instruction->isWmma() &&
      accumRegisters + (operandBytes + stageBytes) / 4 + kRegistersBesideData >
          kAddressableRegisters) {
    return Rejection{"a wave's tile does not fit in its registers"};
  }
  const int blocksM = instruction->blocks == 1 ? 1 : static_cast<int>(parameters.blocksAlongM());
  KernelText text("amd/mfma.cuh", type);
  describe(text, *instruction, unroll, target);
  for (const size_t side : {0, 1}) {
    SmemTile& smem = side == 0 ? pipeline.a : pipeline.b;
    const int rows = instruction->side * (side == 0 ? blocksM : instruction->blocks / blocksM);
    const int readWidth = std::min(widestRead(smem, parameters), perRead);
    layOut(pipeline, smem, rows, perRead, readWidth, parameters);
    text.constants({{"kWaves", static_cast<int>(waves[side])},
                    {"kTiles", static_cast<int>(tile[side] / rows)},
                    {"kRows", rows},
                    {"kReadWidth", readWidth}},
                   smem.name);
  }
  // Each wave passes as many columns through LDS at a time as fit where the K tiles were.
  const int stagingStride = pipeline.a.tile + kVectorBytes / accumBytes;
  const int64_t columnBytes = waves[1] * localSplit * stagingStride * accumBytes;
  int64_t columns = std::clamp<int64_t>(pipeline.bytes() / columnBytes, 4, tile[1]);
  while (tile[1] % columns != 0) --columns;
  text.constants({{"kLocalSplit", localSplit},
                  {"kColumnsPerRound", static_cast<int>(columns)},
                  {"kStagingStride", stagingStride}});

  auto built = pipeline.recipeOf(text, "Mfma", columns * columnBytes, parameters, target);
  if (auto* recipe = std::get_if<Recipe>(&built)) {
    addOrderAndSplitting(*recipe, parameters, type, target);
  }
  return built;
}

}  // namespace

const Family& mfmaFamily() {
  static const Family family{"mfma",
                             withPipelineParameters({"LocalReadVectorWidth", "InnerUnroll",
                                                     "LdsBlockSizePerPadA", "LdsBlockSizePerPadB"}),
                             build};
  return family;
}

}  // namespace gemmtune
