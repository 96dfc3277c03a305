#include "support/parameter_values.h"

#include <map>

#include "base/error.h"

namespace gemmtune::test {
namespace {

using Values = std::vector<Value>;

Values lists(const std::vector<IntList>& items) { return {items.begin(), items.end()}; }

const Values& usualValuesOf(std::string_view name) {
  static const Values widths{-1, -1, 1, 2, 4};
  static const Values loads{-2, -1, -1, -1, 1, 2, 3, 4, 8};
  static const Values pads{-1, 0, 1, 2, 4, 8};
  static const Values padBlocks{-1, 0, 128, 384, 1024, 8192};
  static const Values seldom{0, 0, 0, 1};
  static const Values cacheBits{0, 1, 2, 3, 4, 7};
  static const Values multiples{1, 1, 1, 1, 1, 1, 1, 2, 8};
  static const std::map<std::string_view, Values> values{
      {"WorkGroup", lists({{16, 16, 1},
                           {16, 8, 1},
                           {8, 8, 1},
                           {32, 4, 1},
                           {4, 16, 1},
                           {32, 1, 1},
                           {12, 16, 1},
                           {8, 24, 1},
                           {32, 16, 1},
                           {8, 8, 2},
                           {16, 4, 4},
                           {4, 4, 8},
                           {8, 8, 3},
                           {2, 2, 16}})},
      {"ThreadTile", lists({{1, 1},
                            {2, 2},
                            {4, 4},
                            {8, 8},
                            {8, 4},
                            {4, 8},
                            {5, 8},
                            {10, 6},
                            {3, 3},
                            {6, 1},
                            {1, 7},
                            {12, 2},
                            {2, 32}})},
      {"MatrixInstruction", lists({{},
                                   {},
                                   {},
                                   {},
                                   {},
                                   {},
                                   {},
                                   {},
                                   {32, 32, 1, 2},
                                   {16, 16, 4, 1},
                                   {16, 16, 4, 1, 1, 3, 2, 2, 2},
                                   {32, 32, 2, 1, 1, 1, 2, 2, 1},
                                   {16, 16, 1, 4, 2, 1, 1, 1, 2}})},
      {"WavefrontSize", {-1, 32, 64}},
      {"DepthU", {-1, 1, 2, 4, 6, 8, 8, 12, 16, 16, 24, 32, 64}},
      {"VectorWidth", widths},
      {"VectorWidthA", widths},
      {"VectorWidthB", widths},
      {"GlobalReadVectorWidth", loads},
      {"GlobalReadVectorWidthA", loads},
      {"GlobalReadVectorWidthB", loads},
      {"GlobalLoadVectorWidthA", loads},
      {"GlobalLoadVectorWidthB", loads},
      {"LocalReadVectorWidth", widths},
      {"PrefetchGlobalRead", {0, 1, 2}},
      {"1LDSBuffer", {-1, 0, 0, 1}},
      {"ScheduleIterAlg", {0, 1, 2, 3, 3}},
      {"PingPong", {0, 1}},
      {"DirectToLds", {0, 0, 0, 1, 2, 3}},
      {"DirectToLdsA", seldom},
      {"DirectToLdsB", seldom},
      {"DirectToVgprA", seldom},
      {"DirectToVgprB", seldom},
      {"WaveSeparateGlobalReadA", {0, 0, 1, 2}},
      {"WaveSeparateGlobalReadB", {0, 0, 1, 2}},
      {"LDSTrInst", {0, 1}},
      {"SourceSwap", {0, 1}},
      {"StoreVectorWidth", widths},
      {"StoreRemapVectorWidth", {-1, 0, 0, 0, 0, 1, 4, 8}},
      {"NumElementsPerBatchStore", {0, 1, 3, 16}},
      {"StorePriorityOpt", {0, 1}},
      {"NonTemporal", {-1, -1, -1, 4}},
      {"NonTemporalA", cacheBits},
      {"NonTemporalB", cacheBits},
      {"NonTemporalC", cacheBits},
      {"NonTemporalD", cacheBits},
      {"WorkGroupMappingXCC", {-1, 1, 2, 2, 3, 8}},
      {"WorkGroupMappingXCCGroup", {-1, 0, 4, 7}},
      {"PrefetchLocalRead", {0, 1, 3}},
      {"PipelineStages", {0, 0, 1, 2, 3, 4, 6}},
      {"TransposeLDS", {0, 1}},
      {"LdsPadA", pads},
      {"LdsPadB", pads},
      {"LdsBlockSizePerPadA", padBlocks},
      {"LdsBlockSizePerPadB", padBlocks},
      {"InnerUnroll", {1, 1, 2, 3, 4}},
      {"MinWorkGroupsPerCU", {1, 2, 4}},
      {"GlobalSplitU", {-1, -3, 1, 1, 1, 2, 3, 4, 5, 8, 9, 16, 17}},
      {"GlobalSplitUAlgorithm",
       {"SingleBuffer", "MultipleBuffer", "MultipleBufferSingleKernel", "Cluster"}},
      {"AdaptiveGemmGSUA", {0, 1}},
      {"StreamK", {0, 0, 0, 0, 0, 1, 2, 3}},
      {"StreamKAtomic", {0, 1}},
      {"RepackMisaligned", {0, 1}},
      {"RegisterOperand", {"A", "B"}},
      {"SpreadGroups", {0, 1}},
      {"EarlyPrefetch", {0, 1, 64}},
      {"FenceSteps", {0, 1}},
      {"StageVectors", {0, 1}},
      {"BulkLoads", {0, 1}},
      {"RepackOperand", {"None", "None", "A", "B", "AB"}},
      {"DeferStores", {0, 1, 1}},
      {"PersistentKernel", {-1, -1, 0, 1, 2}},
      {"WarpGroupTile", lists({{64, 8},
                               {64, 24},
                               {64, 32},
                               {64, 64},
                               {64, 64},
                               {64, 80},
                               {64, 128},
                               {64, 192},
                               {64, 256},
                               {128, 16},
                               {128, 64},
                               {128, 128},
                               {192, 40},
                               {256, 64},
                               {40, 64},
                               {160, 128}})},
      {"WarpGroups", lists({{1, 1}, {1, 1}, {2, 1}, {2, 1}, {1, 2}, {2, 2}, {3, 1}, {4, 1}})},
      {"Cluster", lists({{1, 1}, {1, 1}, {1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 3}})},
      {"OverlapLaunch", {0, 1, 2}},
      {"WorkGroupMapping", {-8, -3, -2, 0, 1, 2, 3, 8, 64}},
      {"StaggerU", {0, 2, 3, 4, 32}},
      {"StaggerUStride", {-1, 0, 16, 64, 256}},
      {"StaggerUMapping", {0, 1, 2, 3, 4}},
      {"AssertFree0ElementMultiple", multiples},
      {"AssertFree1ElementMultiple", multiples},
      {"AssertSummationElementMultiple", multiples},
      {"MacroTileShapeMin", {1, 1, 1, 2}},
      {"MacroTileShapeMax", {4, 64, 1024}},
      {"RegisterTile", lists({{},
                              {1, 1},
                              {1, 12},
                              {2, 4},
                              {2, 5},
                              {2, 6},
                              {3, 4},
                              {4, 2},
                              {4, 6},
                              {3, 8},
                              {2, 14},
                              {6, 1}})},
      {"UnrollK", {1, 2, 3, 4, 8}},
      {"PackA", {0, 1}},
      {"PackB", {0, 1}},
      {"PrefetchA", {0, 1, 1}},
      {"SharedPacking", {0, 0, 1, 2, 3}},
      {"DotProduct", {0, 1, 1}},
      {"CacheBlock",
       lists({{}, {1, 1, 1}, {16, 12, 8}, {50, 7, 33}, {24, 1000, 5}, {1000, 20, 64}})},
      {"ThreadSplit", {-1, 0, 1, 2, 3}},
      {"ThreadLimit", {0, 0, 0, 1}},
      {"ThreadSplitK", {1, 1, 1, 2, 3}},
  };
  const auto found = values.find(name);
  if (found == values.end())
    throw Error("tests/support/parameter_values.cpp has no values for {}", name);
  return found->second;
}

const Values& valuesOf(std::string_view name, const Family& family) {
  static const std::map<std::pair<std::string_view, std::string_view>, Values> own{
      {{"mma", "MatrixInstruction"},
       lists({{16, 16, 16, 1},
              {32, 32, 8, 1},
              {16, 16, 16, 1, 1, 1, 1, 1, 1},
              {16, 16, 16, 1, 1, 2, 2, 2, 2},
              {16, 16, 4, 1, 1, 3, 2, 2, 1},
              {16, 16, 16, 1, 1, 1, 5, 4, 1},
              {16, 16, 16, 1, 1, 4, 4, 2, 2},
              {16, 16, 16, 1, 1, 8, 1, 1, 3},
              {16, 16, 16, 1, 1, 1, 2, 2, 4},
              {32, 32, 8, 1, 1, 1, 1, 1, 2},
              {32, 32, 8, 1, 1, 4, 2, 1, 1},
              {16, 16, 1, 4, 2, 1, 1, 1, 2}})},
      {{"mma", "WorkGroup"},
       lists({{16, 16, 1}, {32, 4, 1}, {64, 2, 1}, {16, 4, 1}, {16, 4, 2}, {32, 2, 3}})},
      {{"mma", "ThreadTile"}, lists({{1, 16}, {2, 32}, {1, 64}, {3, 32}})},
      {{"mma", "DepthU"}, {-1, 16, 32, 32, 48, 64, 128, 256}},
      {{"mfma", "MatrixInstruction"},
       lists({{16, 16, 16, 1},
              {32, 32, 1, 2},
              {16, 16, 4, 4},
              {16, 16, 16, 1, 1, 2, 2, 2, 2},
              {16, 16, 4, 1, 1, 3, 2, 2, 1},
              {16, 16, 32, 1, 1, 1, 5, 1, 3},
              {16, 16, 16, 1, 1, 4, 2, 2, 4},
              {32, 32, 8, 1, 1, 1, 1, 1, 2},
              {32, 32, 4, 2, 1, 1, 1, 2, 1},
              {4, 4, 4, 16, 8, 1, 3, 2, 1},
              {16, 16, 1, 4, 2, 1, 1, 1, 2}})},
      {{"mfma", "WorkGroup"}, lists({{16, 16, 1}, {32, 4, 1}, {64, 2, 1}, {16, 4, 2}, {32, 2, 3}})},
      {{"mfma", "ThreadTile"}, lists({{1, 16}, {1, 32}, {2, 32}})},
      {{"mfma", "DepthU"}, {-1, 8, 16, 32, 48, 64}},
      {{"mfma", "PrefetchGlobalRead"}, {0, 1, 2, 2, 3}},
      {{"mfma", "LocalReadVectorWidth"}, {-1, -1, 1, 2, 8}},
      {{"hopper", "DepthU"}, {-1, -1, 64, 128, 256}},
      {{"hopper", "MinWorkGroupsPerCU"}, {1, 1, 2, 3}},
  };
  const auto found = own.find({family.name, name});
  return found != own.end() ? found->second : usualValuesOf(name);
}

}  // namespace

Parameters withDrawn(Parameters parameters, Binding binding, const Family& family, Dice& dice) {
  for (const std::string_view name : family.parameters) {
    if (findParameter(name)->binding != binding) continue;
    const Value value = dice.oneOf(valuesOf(name, family));
    if (!dice.oneIn(5)) parameters.emplace(name, value);
  }
  return parameters;
}

}  // namespace gemmtune::test
