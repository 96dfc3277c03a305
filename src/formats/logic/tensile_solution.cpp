#include "formats/logic/tensile_solution.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/rounding.h"
#include "formats/config/tensile_type.h"
#include "formats/logic/tensile_generator.h"
#include "gemm/features.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {
namespace {

using yaml::FlowMap;

// TensileLite's least K for each split.
constexpr int64_t kLeastKPerSplit = 32;

int64_t powerOfTwoUpTo(int64_t value) {
  return static_cast<int64_t>(std::bit_floor<uint64_t>(std::max<int64_t>(value, 1)));
}

// Returns the larger number over the smaller, in sixteenths.
int64_t ratioOf(int64_t one, int64_t other) {
  return 16 * std::max(one, other) / std::min(one, other);
}

// Returns our kernel in Tensile's terms, whether or not Tensile could build it.
TensileKernel askedKernel(const Solution& solution, const ProblemType& type,
                          const TensileGenerator& tensile) {
  constexpr int64_t kLongestTensileSide = 1024;
  const ParameterReader parameters(solution.parameters);
  const int64_t widest = std::max(16 / bytesOf(type.a.multiplied), 1);
  TensileKernel kernel{
      .instruction = solution.family == "mfma"
                         ? amdInstructionFor(parameters, type, tensile.target())
                         : std::nullopt,
      .localSplit = parameters.list("WorkGroup")[2],
      .prefetchGlobal = parameters.integer("PrefetchGlobalRead"),
      .prefetchLocal = parameters.integer("PrefetchLocalRead") > 0,
      .transposeLds = parameters.integer("TransposeLDS") != 0,
      .singleBuffer = parameters.integer("1LDSBuffer") == 1,
      .sourceSwap = solution.family == "mfma" && parameters.integer("SourceSwap") != 0,
      .vectorWidth = powerOfTwoUpTo(parameters.firstSet({"VectorWidthA", "VectorWidth"})
                                        .value_or(std::min<int64_t>(widest, 4))),
      .multipleOfM = parameters.integer("AssertFree0ElementMultiple")};
  const auto& instruction = kernel.instruction;
  kernel.depth = roundUp(parameters.integer("DepthU") > 0 ? parameters.integer("DepthU") : 16,
                         kernel.localSplit * (instruction ? instruction->depth : 1));
  for (const size_t side : {0, 1}) {
    const std::string name = side == 0 ? "A" : "B";
    const auto width = parameters.firstSet(
        {"GlobalLoadVectorWidth" + name, "GlobalReadVectorWidth" + name, "GlobalReadVectorWidth"});
    kernel.operands.at(side) = {
        .tile = std::clamp<int64_t>(parameters.macroTile().at(side), 1, kLongestTensileSide),
        .wavesOrThreads = instruction ? parameters.waveLayout().waves.at(side)
                                      : parameters.list("WorkGroup").at(side),
        .loadWidth = powerOfTwoUpTo(width.value_or(widest)),
        .pad = parameters.firstSet({"LdsPad" + name}),
        .bytesPerPad = parameters.firstSet({"LdsBlockSizePerPad" + name}).value_or(128)};
  }
  if (instruction && instruction->blocks > 1) {
    kernel.operands[0].blocks = parameters.blocksAlongM();
    kernel.operands[1].blocks = instruction->blocks / parameters.blocksAlongM();
  }
  return kernel;
}

// Returns the asked tile first, and then those of powers of two by their distance from it.
std::vector<std::array<int64_t, 2>> tilesNear(const TensileKernel& asked) {
  const auto sidesNear = [](int64_t side) {
    return std::set<int64_t>{side, 4, 8, 16, 32, 64, 128, 256};
  };
  const int64_t rows = asked.operands[0].tile;
  const int64_t columns = asked.operands[1].tile;
  std::vector<std::array<int64_t, 2>> tiles;
  for (const int64_t m : sidesNear(rows)) {
    for (const int64_t n : sidesNear(columns)) tiles.push_back({m, n});
  }
  std::ranges::stable_sort(tiles, {}, [&](const auto& tile) {
    return ratioOf(tile[0], rows) * ratioOf(tile[1], columns);
  });
  return tiles;
}

// Returns the ways of sharing out a tile: the asked one first, and then those with the nearest
// count of threads and the squarest shares.
std::vector<TensileKernel> arrangementsOf(const TensileKernel& kind, std::array<int64_t, 2> tile,
                                          const TensileKernel& asked,
                                          const TensileGenerator& tensile) {
  const auto ownersFor = [&](size_t side) {
    std::set<int64_t> counts{asked.operands.at(side).wavesOrThreads};
    for (int64_t count = 1; count <= (kind.instruction ? 8 : 256); count *= 2) counts.insert(count);
    std::erase_if(counts, [&](int64_t count) { return tile.at(side) % count != 0; });
    return counts;
  };
  const int64_t blocks = kind.instruction ? kind.instruction->blocks : 1;
  std::vector<TensileKernel> kernels;
  TensileKernel kernel = kind;
  auto& [a, b] = kernel.operands;
  std::tie(a.tile, b.tile) = std::tuple_cat(tile);
  for (const int64_t localSplit : std::set<int64_t>{1, asked.localSplit}) {
    kernel.localSplit = localSplit;
    for (a.blocks = 1; a.blocks <= blocks; a.blocks *= 2) {
      b.blocks = blocks / a.blocks;
      for (const int64_t alongM : ownersFor(0)) {
        for (const int64_t alongN : ownersFor(1)) {
          std::tie(a.wavesOrThreads, b.wavesOrThreads) = std::pair(alongM, alongN);
          const int64_t threads = tensile.threadsOf(kernel);
          if (threads >= tensile.waveOf(kernel) && threads <= 1024) kernels.push_back(kernel);
        }
      }
    }
  }
  std::ranges::stable_sort(kernels, {}, [&](const TensileKernel& one) {
    const auto& [m, n] = one.operands;
    return std::tuple{ratioOf(tensile.threadsOf(one), tensile.threadsOf(asked)),
                      one.localSplit != asked.localSplit,
                      m.wavesOrThreads != asked.operands[0].wavesOrThreads ||
                          m.blocks != asked.operands[0].blocks,
                      m.tile / m.wavesOrThreads + n.tile / n.wavesOrThreads};
  });
  return kernels;
}

std::vector<int64_t> depthsNear(int64_t depth) {
  std::vector<int64_t> depths{256, 128, 64, 32, 16, 8, 4, 2};
  if (std::ranges::count(depths, depth) == 0) depths.push_back(depth);
  std::ranges::stable_sort(depths, {}, [&](int64_t one) { return ratioOf(one, depth); });
  return depths;
}

// Returns the asked kernel in each language and with each instruction to try, the most faithful
// first.
std::vector<TensileKernel> kindsOf(const TensileKernel& asked, const TensileGenerator& tensile) {
  const auto kind = [&](bool isAssembly, const std::optional<AmdInstruction>& instruction) {
    TensileKernel kernel = asked;
    kernel.isAssembly = isAssembly;
    kernel.instruction = instruction;
    for (TensileOperand& operand : kernel.operands) operand.blocks = 1;
    return kernel;
  };
  std::vector<TensileKernel> kinds;
  // TensileLite's kernels without matrix instructions load single elements.
  if (asked.instruction || tensile.isClassic()) kinds.push_back(asked);
  kinds.insert(kinds.end(), {kind(true, tensile.usualInstruction()), kind(true, std::nullopt),
                             kind(false, std::nullopt)});
  std::erase_if(kinds, [&](const TensileKernel& one) { return !tensile.writes(one); });
  return kinds;
}

// It keeps the instruction above all, then the tile, then the threads, and then the depth.
TensileKernel nearestKernel(const TensileKernel& asked, const TensileGenerator& tensile) {
  const std::vector<int64_t> depths = depthsNear(asked.depth);
  for (const TensileKernel& kind : kindsOf(asked, tensile)) {
    // Most kernels fit as they were asked for, and need no search.
    const bool isAsked = kind.instruction.has_value() == asked.instruction.has_value();
    if (auto same = isAsked ? tensile.fitted(kind) : std::nullopt) return *same;
    for (const auto& tile : tilesNear(asked)) {
      for (TensileKernel& kernel : arrangementsOf(kind, tile, asked, tensile)) {
        for (const int64_t depth : depths) {
          kernel.depth = depth;
          if (auto fitted = tensile.fitted(kernel)) return *fitted;
        }
      }
    }
  }
  throw Error("Tensile has no kernel for this problem type");
}

// Tensile's own logic has the 4-element form, and all that it derives from the 9-element one.
void putInstruction(FlowMap& keys, const TensileKernel& kernel, const TensileGenerator& tensile) {
  const AmdInstruction& instruction = *kernel.instruction;
  const auto& [a, b] = kernel.operands;
  const int64_t side = instruction.side;
  const int64_t threadsM = side * a.blocks * a.wavesOrThreads;
  keys.put("MatrixInstruction", IntList{side, side, instruction.depth, instruction.blocks});
  keys.put("WorkGroup", IntList{threadsM, tensile.threadsOf(kernel) / kernel.localSplit / threadsM,
                                kernel.localSplit});
  keys.put("ThreadTile", IntList{kernel.waveOrThreadTile(0), kernel.waveOrThreadTile(1) * side});
  keys.put("MIBlock",
           IntList{side, side, instruction.depth, instruction.blocks, a.blocks, b.blocks});
  keys.put("MIWaveTile", IntList{kernel.waveOrThreadTile(0), kernel.waveOrThreadTile(1)});
  keys.put("MIWaveGroup", IntList{a.wavesOrThreads, b.wavesOrThreads});
  keys.put("MIInputPerThread", instruction.perThread);
  keys.put("MFMA_BF16_1K", instruction.builtin.ends_with("bf16_1k"));
  keys.put("SourceSwap", kernel.swapsOperands());
  if (kernel.swapsOperands()) keys.put("StoreVectorWidth", kernel.vectorWidth);
  keys.put("LocalReadVectorWidth", tensile.readWidthOf(kernel));
}

void putKernel(FlowMap& keys, const TensileKernel& kernel, const TensileGenerator& tensile) {
  const auto& [a, b] = kernel.operands;
  const bool classic = tensile.isClassic();
  keys.put("KernelLanguage", kernel.isAssembly ? "Assembly" : "Source");
  if (!classic) {
    keys.put("CustomKernelName", "");
    // TensileLite 5 reads this from logic, where 4 derives it.
    keys.put("EnableMatrixInstruction", kernel.instruction.has_value());
  }
  keys.put("WavefrontSize", tensile.waveOf(kernel));
  if (kernel.instruction) {
    putInstruction(keys, kernel, tensile);
  } else {
    keys.put("WorkGroup", IntList{a.wavesOrThreads, b.wavesOrThreads, kernel.localSplit});
    keys.put("ThreadTile", IntList{kernel.waveOrThreadTile(0), kernel.waveOrThreadTile(1)});
  }
  keys.put("DepthU", kernel.depth);
  keys.put("EdgeType", "ShiftPtr");
  keys.put("ScheduleIterAlg", kernel.instruction ? 3 : 1);
  keys.put("PrefetchGlobalRead", kernel.prefetchGlobal);
  keys.put("1LDSBuffer", kernel.singleBuffer ? 1 : 0);
  // Each dialect has its own way of asking for a whole K tile's operands in registers.
  const bool wide = kernel.readsAtOnce > 1;
  keys.put("PrefetchLocalRead",
           (kernel.prefetchLocal ? 1 : 0) + (wide && classic ? kernel.steps() : 0));
  if (!classic) keys.put("ClusterLocalRead", wide ? 1 : 0);
  keys.put("TransposeLDS", kernel.transposeLds ? 1 : 0);
  keys.put(classic ? "VectorWidth" : "VectorWidthA", kernel.vectorWidth);
  keys.put("VectorWidthB", kernel.instruction ? 1 : kernel.vectorWidth);
  for (const auto& [name, operand] : {std::pair{"A", a}, {"B", b}}) {
    keys.put(std::string(classic ? "GlobalLoadVectorWidth" : "GlobalReadVectorWidth") + name,
             operand.loadWidth);
    keys.put(std::string("LdsPad") + name, operand.pad.value_or(0));
    keys.put(std::string("LdsBlockSizePerPad") + name, operand.bytesPerPad);
  }
}

// Tensile has one count for all sizes, so it is the least that any of the solution's rows has.
int64_t splitsOf(int64_t asked, const TensileKernel& kernel, const std::vector<Shape>& sizes,
                 int units) {
  constexpr int64_t kTilesKPerFillingSplit = 4;
  int64_t splits = asked >= 0 || sizes.empty() ? asked : 128;
  for (const Shape& size : sizes) {
    splits = std::min(splits, size.k / kLeastKPerSplit);
    if (asked >= 0) continue;
    int64_t filling = -asked * units;
    for (const int64_t tiles : {ceilDiv(size.m, kernel.operands[0].tile),
                                ceilDiv(size.n, kernel.operands[1].tile), size.batch}) {
      filling /= std::max<int64_t>(tiles, 1);
    }
    splits = std::min({splits, filling, ceilDiv(size.k, kernel.depth) / kTilesKPerFillingSplit});
  }
  return std::max<int64_t>(splits, 1);
}

void putSplitting(FlowMap& keys, const TensileKernel& kernel, const ParameterReader& parameters,
                  const Logic& logic, const std::vector<Shape>& sizes) {
  using enum DataType;
  const ProblemType& type = logic.problem.type;
  const auto& [a, b] = kernel.operands;
  const bool classic = logic.dialect == Dialect::Classic;
  if (const int mode = parameters.integer("StreamK"); mode != 0) {
    if (!kernel.instruction || kernel.instruction->isWmma() ||
        a.wavesOrThreads * b.wavesOrThreads != 4 || kernel.localSplit > 1 ||
        type.grouping == Grouping::PointerBatch || logic.problem.details.groupedGemm) {
      return;
    }
    keys.put("StreamK", std::min(mode, 3));
    keys.put("StreamKAtomic",
             isPlain(type) && type.a.stored == F32 ? parameters.integer("StreamKAtomic") : 0);
    return;
  }
  const int64_t splits = splitsOf(parameters.integer("GlobalSplitU"), kernel, sizes, logic.units);
  if (splits == 1 || (!classic && bytesOf(type.output) == 1 && !isInteger(type.output))) return;
  const std::string& asked = parameters.word("GlobalSplitUAlgorithm");
  const bool adds = asked == "SingleBuffer" && classic && isPlain(type) &&
                    (type.a.stored == F32 || type.output == I32);
  const bool lastSums = asked == "MultipleBufferSingleKernel" && !classic && kernel.instruction &&
                        type.compute == F32 && !type.epilogue.scaleCD && !type.epilogue.outputE &&
                        type.epilogue.biasSource == BiasSource::D;
  keys.put("GlobalSplitU", splits);
  keys.put("GlobalSplitUAlgorithm", adds || lastSums ? asked : "MultipleBuffer");
  if (classic) keys.put("MinKForGSU", kLeastKPerSplit);
}

void putLaunch(FlowMap& keys, const TensileKernel& kernel, const ParameterReader& parameters,
               const ProblemType& type) {
  for (const char* key :
       {"WorkGroupMapping", "StaggerU", "StaggerUMapping", "AssertFree0ElementMultiple",
        "AssertFree1ElementMultiple", "AssertSummationElementMultiple"}) {
    keys.put(key, parameters.integer(key));
  }
  const int64_t tileKBytes = kernel.depth * bytesOf(type.a.multiplied);
  keys.put("StaggerUStride", std::bit_ceil<uint64_t>(std::max<int64_t>(
                                 parameters.integer("StaggerUStride"), tileKBytes)));
}

// These change no rule of Tensile's, so they go to it as they were given.
void putHints(FlowMap& keys, const ParameterReader& parameters, bool classic) {
  for (const char* key : {"NonTemporalA", "NonTemporalB", "NonTemporalC", "NonTemporalD"}) {
    if (const int bits = *parameters.firstSet({"NonTemporal", key}); bits != 0) keys.put(key, bits);
  }
  if (parameters.integer("StorePriorityOpt") != 0) keys.put("StorePriorityOpt", true);
  const int chiplets = parameters.integer("WorkGroupMappingXCC");
  if (classic || chiplets <= 1) return;
  keys.put("WorkGroupMappingXCC", powerOfTwoUpTo(chiplets));
  const int group = parameters.integer("WorkGroupMappingXCCGroup");
  keys.put("WorkGroupMappingXCCGroup",
           group > 0 ? group - group % powerOfTwoUpTo(chiplets) : group);
}

TensileGenerator generatorFor(const Logic& logic) {
  return {logic.dialect, logic.architecture.substr(0, logic.architecture.find(':')), logic.problem};
}

bool classicHasTriple(const ProblemType& type) {
  using enum DataType;
  if (type.a.multiplied == I8) return type.output == I32 && type.compute == I32;
  if (type.output == F32 || type.output == type.compute || type.a.multiplied == I8x4) return true;
  if (bytesOf(type.a.multiplied) > 1) return type.output == type.a.multiplied;
  const bool onlyFp8 = type.a.multiplied == F8Fnuz && type.b.multiplied == F8Fnuz;
  return type.output == F16 || type.output == (onlyFp8 ? F8Fnuz : BF8Fnuz);
}

// TensileLite multiplies 8-bit floats only by matrix instructions, and stops at a kernel that has
// none. On gfx12 its version 4 would also take FNUZ for OCP.
bool isOnlyForClassic(const Logic& logic) {
  const ProblemType& type = logic.problem.type;
  const TensileType data = dataTypeOf(type);
  ProblemType unrounded = type;
  unrounded.epilogue.stochasticRounding = false;
  return isEightBitFloat(data.a) && isNameable(data, Dialect::Classic) &&
         data == TensileType{type.a.stored, type.b.stored} && classicHasTriple(type) &&
         !unrounded.hasEpilogue() && !hasFeatures(type) && !logic.problem.details.groupedGemm &&
         !generatorFor(logic).usualInstruction();
}

}  // namespace

bool isWithheldFromTensile(const Logic& logic) {
  const ProblemType& type = logic.problem.type;
  return isForAmd(logic) && !logic.fromTensile && (hasFeatures(type) || type.batchInvariant);
}

std::vector<FlowMap> tensileKeysOf(const Logic& logic) {
  std::vector<FlowMap> all(logic.solutions.size());
  if (!isForAmd(logic) || hasFeatures(logic.problem.type) || isWithheldFromTensile(logic))
    return all;
  std::vector<std::vector<Shape>> sizes(all.size());
  for (const LogicRow& row : logic.rows) {
    if (row.solution < sizes.size()) sizes[row.solution].push_back(row.shape);
  }
  const TensileGenerator tensile = generatorFor(logic);
  for (size_t i = 0; i < all.size(); ++i) {
    const Solution& solution = logic.solutions[i];
    if (solution.family.empty()) continue;
    const ParameterReader parameters(solution.parameters);
    const TensileKernel kernel =
        nearestKernel(askedKernel(solution, logic.problem.type, tensile), tensile);
    putKernel(all[i], kernel, tensile);
    putSplitting(all[i], kernel, parameters, logic, sizes[i]);
    putLaunch(all[i], kernel, parameters, logic.problem.type);
    if (kernel.instruction) putHints(all[i], parameters, tensile.isClassic());
  }
  return all;
}

void respellForTensile(Logic& logic) {
  if (!isForAmd(logic)) return;
  Problem& problem = logic.problem;
  // Our sums are never narrower than the compute type, whatever the config says.
  if (bytesOf(problem.type.a.multiplied) < bytesOf(problem.type.compute)) {
    problem.details.highPrecisionAccumulate = true;
  }
  if (logic.dialect == Dialect::Classic && !classicHasTriple(problem.type)) {
    logic.dialect = Dialect::Lite;
  }
  if (isOnlyForClassic(logic)) logic.dialect = Dialect::Classic;
  problem.operation = operationName(problem, {}, logic.dialect);
}

}  // namespace gemmtune
