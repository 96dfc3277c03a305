#include "kernels/parameters.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

namespace gemmtune {
namespace {

using Name = std::string_view;
using enum Binding;

Parameter integer(Name name, Name shortName, Binding binding, int64_t value, int64_t least,
                  int64_t most, Name help) {
  return {name, shortName, binding, value, least, most, {}, {}, help};
}

Parameter list(Name name, Name shortName, Binding binding, IntList value,
               std::vector<size_t> lengths, int64_t least, int64_t most, Name help) {
  return {name, shortName, binding, std::move(value), least, most, std::move(lengths), {}, help};
}

Parameter word(Name name, Name shortName, Binding binding, std::vector<Name> words, Name help) {
  const std::string first(words.front());
  return {name, shortName, binding, first, 0, 0, {}, std::move(words), help};
}

std::vector<Parameter> makeTable() {
  return {
      list("WorkGroup", "WG", Compile, {16, 16, 1}, {3}, 1, 1024,
           "Threads along M, along N, and the local split: sub-groups that divide each K tile"),
      list("ThreadTile", "TT", Compile, {4, 4}, {2}, 1, 1024,
           "Elements of D per thread, along M and N"),
      list("MatrixInstruction", "MI", Compile, {}, {0, 4, 9}, 1, 1024,
           "Tensile's 4- or 9-element form. Its tiles are kept, and computed with the problem's "
           "own arithmetic, on tensor cores or matrix units where they have it"),
      list("WarpGroupTile", "WGT", Compile, {}, {0, 2}, 8, 256,
           "Elements of D per warp group of 128 threads, along M and N: multiples of 64 and 8, in "
           "either order. It selects the Hopper family"),
      list("WarpGroups", "WGS", Compile, {1, 1}, {2}, 1, 4, "Consumer warp groups along M and N"),
      list("Cluster", "CL", Compile, {1, 1}, {2}, 1, 8,
           "Workgroups along M and N that take adjacent tiles, and multicast the parts of A and B "
           "that they share"),
      list(
          "DirectTile", "DRT", Compile, {}, {0, 2}, 8, 64,
          "Elements of D per warp, along M and N: powers of two from 16 x 8. It selects the direct "
          "family"),
      list("DirectWarps", "DRW", Compile, {1, 1, 1}, {3}, 1, 16,
           "Warps along M, along N, and along K, where they divide each K tile"),
      word("RegisterOperand", "RO", Compile, {"A", "B"},
           "For `s3gemm`: the operand that is split in registers. The other is split into "
           "workspace. With B, `WarpGroupTile` is a multiple of 8 x 64. For an 8-bit weight under "
           "16 bits, B has it repacked instead of widened in registers"),
      integer("DeferStores", "DS", Compile, 0, 0, 1,
              "1: a warp group keeps as much of a finished tile in registers as they allow, and "
              "stores that while it multiplies the next"),
      integer("PingPong", "PP", Compile, 0, 0, 1,
              "1: two teams take turns to multiply. On Hopper each is `WarpGroups`, and the other "
              "runs its epilogue. On AMD each has a wave on every SIMD, and the other accesses "
              "memory, which needs eight waves and two buffers"),
      integer("WavefrontSize", "WS", Compile, 64, -1, 64,
              "The wave that `MatrixInstruction` counts threads by"),
      integer("DepthU", "DU", Compile, -1, -16, 1024,
              "K per pass of the main loop. Negative: 16. Tensor cores round it up to their step, "
              "which for warp groups is 128 bytes"),
      integer("VectorWidth", "VW", Compile, -1, -1, 16,
              "Adjacent elements per thread, narrowed to what divides the thread tile. -1: 16 "
              "bytes"),
      integer("VectorWidthA", "VWA", Compile, -1, -1, 16,
              "The same along M. In `mfma`, a lane's adjacent rows of A. -1: `VectorWidth`"),
      integer("VectorWidthB", "VWB", Compile, -1, -1, 16, "The same along N. -1: `VectorWidth`"),
      integer("GlobalReadVectorWidth", "GRVW", Compile, -1, -2, 32,
              "Elements per global load, narrowed to 16 bytes and to what divides the tile. "
              "Misaligned operands are read element by element. -1: 16 bytes; -2: 1"),
      integer("GlobalReadVectorWidthA", "GRVWA", Compile, -1, -2, 32,
              "The same for A. -1: `GlobalReadVectorWidth`"),
      integer("GlobalReadVectorWidthB", "GRVWB", Compile, -1, -2, 32,
              "The same for B. -1: `GlobalReadVectorWidth`"),
      integer("GlobalLoadVectorWidthA", "GLVWA", Compile, -1, -2, 32,
              "Classic Tensile's name for `GlobalReadVectorWidthA`"),
      integer("GlobalLoadVectorWidthB", "GLVWB", Compile, -1, -2, 32,
              "Classic Tensile's name for `GlobalReadVectorWidthB`"),
      integer("LocalReadVectorWidth", "LRVW", Compile, -1, -1, 32,
              "Elements per LDS read of an operand that has K contiguous in LDS. -1: 16 bytes"),
      integer("PrefetchGlobalRead", "PGR", Compile, 1, 0, 16,
              "0: load a K tile, then multiply it. 1: load the next meanwhile. 2: in `mfma`, load "
              "the one after it too. More needs `DirectToLds`"),
      integer("1LDSBuffer", "1LDSB", Compile, 0, -1, 1,
              "1: `mfma` prefetches with one buffer in LDS, and a second barrier. -1, and 1 in "
              "other families: one buffer if two would not fit"),
      integer("ScheduleIterAlg", "SIA", Compile, 3, 0, 4,
              "Accesses to memory are kept together (0), spread over the steps of a K tile (1), "
              "also with priority for the matrix instructions (2), or spread between those (3)"),
      integer("DirectToLds", "DTL", Compile, 0, 0, 3,
              "Global loads write to LDS, and not to registers: those of both operands (1), of A "
              "(2) or of B (3)"),
      integer("DirectToLdsA", "DTLA", Compile, 0, 0, 1, "1: the same for A"),
      integer("DirectToLdsB", "DTLB", Compile, 0, 0, 1, "1: the same for B"),
      integer("DirectToVgprA", "DTVA", Compile, 0, 0, 1,
              "1: each wave loads its own rows of A into registers, and A takes no LDS"),
      integer("DirectToVgprB", "DTVB", Compile, 0, 0, 1, "The same for B"),
      integer("WaveSeparateGlobalReadA", "WSGRA", Compile, 0, 0, 2,
              "1: each wave loads its own block of the lines of A's K tile"),
      integer("WaveSeparateGlobalReadB", "WSGRB", Compile, 0, 0, 2, "The same for B"),
      integer("LDSTrInst", "LDSTI", Compile, 0, 0, 1,
              "1: on gfx950, an operand of 16 or 8 bits that has M or N contiguous in LDS is "
              "transposed as it is read"),
      integer("SourceSwap", "SS", Compile, 0, 0, 1,
              "1: the matrix instruction takes B first, so that adjacent lanes hold adjacent rows "
              "of D"),
      integer("StoreVectorWidth", "SVW", Compile, -1, -1, 16,
              "Elements of D per store from registers. -1: as many as a lane holds adjacent, "
              "within 16 bytes"),
      integer("StoreRemapVectorWidth", "SRVW", Compile, 0, -1, 16,
              "Above 0: D goes through LDS, and is stored along M in vectors of this many "
              "elements. -1: of 8 bytes"),
      integer("NumElementsPerBatchStore", "NEPBS", Compile, 0, -1, 256,
              "Vectors of D whose loads of C are in flight together. 0 or -1: 8, or 4 through LDS"),
      integer("StorePriorityOpt", "SPO", Compile, 0, 0, 1,
              "1: waves in the main loop have priority over those that store"),
      integer("NonTemporalA", "NTA", Compile, 0, 0, 7,
              "Cache bits of A's loads: the sum of 1 (`sc0` or `glc`), 2 (`sc1` or `slc`) and 4 "
              "(`nt`)"),
      integer("NonTemporalB", "NTB", Compile, 0, 0, 7, "The same for B"),
      integer("NonTemporalC", "NTC", Compile, 0, 0, 7, "The same for C"),
      integer("NonTemporalD", "NTD", Compile, 0, 0, 7, "The same for D's stores"),
      integer("NonTemporal", "NT", Compile, -1, -1, 7, "0 or more: it replaces those four"),
      integer("PrefetchLocalRead", "PLR", Compile, 1, 0, 128,
              "0: read LDS for a step, then multiply. More: read one step ahead"),
      integer("PipelineStages", "PS", Compile, 0, 0, 32,
              "2 or more: stages in LDS, filled by `cp.async` or TMA. Otherwise, and on targets "
              "without such copies, `PrefetchGlobalRead` decides; warp groups then take as many as "
              "fit"),
      integer("BulkLoads", "BL", Compile, 0, 0, 1,
              "1: from sm_90, TMA loads fp32 and fp64 K tiles, into at least 2 stages, as with "
              "`TransposeLDS: 1`. A misaligned operand is first copied into workspace"),
      word("RepackOperand", "RPO", Compile, {"None", "A", "B", "AB"},
           "An fp32 or fp64 operand that, if it has K contiguous, is first transposed into "
           "workspace"),
      integer(
          "FenceSteps", "FS", Compile, 0, 0, 1,
          "1: NVIDIA's compiler may not mix the steps of the main loop, so that more "
          "multiply-adds share an operand with the one before. It costs an instruction per step"),
      integer("StageVectors", "SV", Compile, 0, 0, 1,
              "1: 4-byte accumulators that leave through LDS, as those of a local split do, are "
              "written in "
              "vectors. That is quicker, but ties the compiler's choice of registers. It needs a "
              "vector width above 1 along M"),
      integer("TransposeLDS", "TLDS", Compile, 0, -1, 2,
              "0: M or N is contiguous in LDS. Otherwise an operand with K contiguous in memory "
              "stays so"),
      integer("LdsPadA", "LPA", Compile, -1, -1, 128,
              "Padding elements per LDS row of A. -1: what avoids bank conflicts"),
      integer("LdsPadB", "LPB", Compile, -1, -1, 128, "The same for B"),
      integer("LdsBlockSizePerPadA", "LBSPPA", Compile, -1, -1, 65536,
              "Where A has K contiguous in LDS, it is padded once in this many bytes, rounded down "
              "to a power of two of rows. 0: every row. -1: 128"),
      integer("LdsBlockSizePerPadB", "LBSPPB", Compile, -1, -1, 65536, "The same for B"),
      integer(
          "InnerUnroll", "IU", Compile, 1, 1, 64,
          "Matrix instructions along K whose operands are read from LDS together, narrowed to a "
          "power of two that divides the K tile. Wide reads can raise it"),
      integer("MinWorkGroupsPerCU", "MWG", Compile, 1, 1, 32,
              "Workgroups that must fit on one compute unit; the compiler limits registers to "
              "suit"),
      integer(
          "GlobalSplitU", "GSU", Launch, 1, -16, 4096,
          "Workgroups that share one tile's K. -n: as many as fill the device n times, up to 132"),
      word("GlobalSplitUAlgorithm", "GSUA", Compile,
           {"SingleBuffer", "MultipleBuffer", "MultipleBufferSingleKernel", "Cluster"},
           "How the splits are reduced: by atomic additions; in workspace, summed by a second "
           "kernel; "
           "in workspace, summed by the last to arrive; or in the shared memory of a cluster of up "
           "to 8, from sm_90"),
      integer("AdaptiveGemmGSUA", "AGGSUA", Launch, 0, 0, 1,
              "1: a second kernel replaces the last to arrive at over 8 splits, and at up to 4 "
              "tiles with a K of 2048 or more"),
      integer("StreamK", "SK", Compile, 0, 0, 8,
              "`MinWorkGroupsPerCU` workgroups per compute unit divide all K tiles evenly (1), "
              "or those of the last two waves of tiles, before (2) or after (3 or more) the other "
              "tiles. It overrides `GlobalSplitU`"),
      integer("StreamKAtomic", "SKA", Compile, 0, 0, 1,
              "1: those workgroups reduce by atomic additions, not in workspace"),
      integer("PersistentKernel", "PK", Launch, -1, -1, 512,
              "Workgroups per compute unit, which loop over the tiles. 0: one per tile. -1: "
              "`MinWorkGroupsPerCU`"),
      integer("RepackMisaligned", "RM", Launch, 0, 0, 1,
              "1: an operand that is not aligned to 16 bytes is first copied into workspace. Warp "
              "groups always do so"),
      integer("OverlapLaunch", "OL", Launch, 1, 0, 2,
              "1: from sm_90, with PDL, a kernel starts while the one before it ends, and waits "
              "for that one "
              "before it loads or stores anything. 2: only after a kernel of the same call"),
      integer("SpreadGroups", "SG", Launch, 0, 0, 1,
              "1: where launches overlap, each workgroup reserves so much shared memory that no "
              "compute unit takes more than its share of them"),
      integer("EarlyPrefetch", "EP", Launch, 0, 0, 1024,
              "Where launches overlap and TMA loads the K tiles, the KiB of each operand that "
              "a workgroup brings into L2 while it waits"),
      integer("WorkGroupMapping", "WGM", Launch, 8, -1024, 1024,
              "Tiles are taken in raster groups this many wide along N; negative: along M"),
      integer("WorkGroupMappingXCC", "WGMXCC", Compile, 1, -1, 32,
              "The chiplets that workgroups are dealt out to in turn. They are renumbered so that "
              "each chiplet's tiles are adjacent. -1: 8 on gfx942 and gfx950"),
      integer("WorkGroupMappingXCCGroup", "WGMXCCG", Compile, -1, -1, 1024,
              "Workgroups that are renumbered together. 0: all. -1: the compute units of the "
              "architecture's usual model"),
      integer("StaggerU", "SU", Launch, 32, 0, 1024,
              "Workgroups start their K loop at up to this many different places"),
      integer("StaggerUStride", "SUS", Launch, 256, -1, 65536,
              "Bytes of K between those places. 0 or -1: one K tile"),
      integer("StaggerUMapping", "SUM", Launch, 0, 0, 4,
              "What picks the place: the M tile (0), N tile (1), batch (2) or serial number (3). "
              "4: no stagger"),
      integer("AssertFree0ElementMultiple", "AF0EM", Launch, 1, 1, 1024,
              "The solution serves only sizes whose M is a multiple of this"),
      integer("AssertFree1ElementMultiple", "AF1EM", Launch, 1, 1, 1024, "The same for N"),
      integer("AssertSummationElementMultiple", "ASEM", Launch, 1, 1, 1024, "The same for K"),
      integer("MacroTileShapeMin", "MTSMIN", Compile, 1, 1, 1024,
              "Rejects a tile whose long side over its short side is less"),
      integer("MacroTileShapeMax", "MTSMAX", Compile, 64, 1, 1024,
              "Rejects a tile whose long side over its short side is more"),
      list("RegisterTile", "RT", Compile, {}, {0, 2}, 1, 32,
           "Vectors along M and columns along N that the CPU's micro-kernel keeps in registers. "
           "Empty: to suit the vector unit"),
      integer("UnrollK", "UK", Compile, 4, 1, 16, "Steps of K per pass of the micro-kernel's loop"),
      integer("PackA", "PA", Compile, 1, 0, 1,
              "Copy whole blocks of A into contiguous panels. 0: stream A a panel at a time, which "
              "suits few columns"),
      integer("PackB", "PB", Compile, 1, 0, 1,
              "Copy blocks of B into contiguous panels. A converted B always is"),
      integer("PrefetchA", "PFA", Compile, 1, 0, 1,
              "Fetch the next block of a streamed A into L2 meanwhile. 0: leave that to the "
              "hardware, which suits several long runs at once"),
      integer("SharedPacking", "SP", Compile, 0, 0, 3,
              "CPU threads pack all of A (1), of B (2) or of both (3) together, before they "
              "multiply. 0: each packs what it needs"),
      integer("DotProduct", "DP", Compile, 1, 0, 1,
              "Multiply int8 and bf16 with the CPU's dot-product instructions, if it has them"),
      list(
          "DotTile", "DT", Compile, {}, {0, 2}, 1, 32,
          "Rows and columns of D that a CPU keeps in registers as dot products along K. It selects "
          "the `dot` family"),
      word("AmxInterleave", "AI", Compile, {"None", "A", "B"},
           "The operand that is interleaved along K for AMX. A or B selects the `amx` family"),
      integer("AmxStreamB", "ASB", Compile, 1, 0, 1,
              "Load B's tiles past L1, so that a panel of A stays there"),
      list("CacheBlock", "CB", Launch, {}, {0, 3}, 1, 1 << 20,
           "M, N and K of the block that a CPU thread works through. Empty: the macro tile, if "
           "`WorkGroup`, `ThreadTile` or `MatrixInstruction` gives one, else 192, 3072, 256"),
      integer("ThreadSplit", "TS", Launch, 0, -1, 4096,
              "Parts that CPU threads cut M into; N is cut to make up the thread count. 0: "
              "whatever packs least; -1: as many as there are threads"),
      integer("ThreadLimit", "TL", Launch, 0, 0, 4096,
              "The most CPU threads that a call uses. 0: all"),
      integer("ThreadSplitK", "TSK", Launch, 1, 1, 4096,
              "The most parts that CPU threads cut K into, before M and N. `blocked` needs "
              "`PackA: 0` for it"),
  };
}

}  // namespace

std::span<const Parameter> parameterTable() {
  static const std::vector<Parameter> table = makeTable();
  return table;
}

const Parameter* findParameter(std::string_view name) {
  static const auto rows = [] {
    std::unordered_map<Name, const Parameter*> byName;
    for (const Parameter& row : parameterTable()) byName[row.name] = &row;
    return byName;
  }();
  const auto row = rows.find(name);
  return row == rows.end() ? nullptr : row->second;
}

std::string describeValidValues(const Parameter& parameter) {
  if (!parameter.words.empty()) return fmt::format("one of {}", fmt::join(parameter.words, ", "));
  const std::string bounds = fmt::format("from {} to {}", parameter.least, parameter.most);
  if (parameter.lengths.empty()) return "an integer " + bounds;
  return fmt::format("a list of {} integers {}", fmt::join(parameter.lengths, " or "), bounds);
}

bool isValid(const Parameter& parameter, const Value& value) {
  if (value.index() != parameter.defaultValue.index()) return false;
  const auto inBounds = [&](int64_t item) {
    return item >= parameter.least && item <= parameter.most;
  };
  if (const auto* number = std::get_if<int64_t>(&value)) return inBounds(*number);
  if (const auto* items = std::get_if<IntList>(&value)) {
    return std::ranges::count(parameter.lengths, items->size()) > 0 &&
           std::ranges::all_of(*items, inBounds);
  }
  return std::ranges::count(parameter.words, std::get<std::string>(value)) > 0;
}

std::string toText(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

}  // namespace gemmtune
