#include "formats/config/keys.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include "formats/yaml/node.h"
#include "gemm/epilogue.h"
#include "kernels/parameters.h"

namespace gemmtune {
namespace {

// Names with a space between them, by the dialects that have them.
struct KeyLists {
  std::string_view common, classic, lite, lite5;
};

constexpr KeyLists kTopKeys{
    .common = "BenchmarkProblems GlobalParameters LibraryClient LibraryLogic TestParameters"};

constexpr KeyLists kTestKeys{.common = "marks"};

constexpr KeyLists kLogicKeys{
    .common = "ArchitectureName DeviceNames ScheduleName SolutionImportanceMin",
    .lite = "LibraryType"};

constexpr KeyLists kGroupKeys{
    .common =
        "BenchmarkCommonParameters BenchmarkFinalParameters BenchmarkForkParameters "
        "BenchmarkJoinParameters CustomKernels ForkParameters InitialSolutionParameters "
        "ProposeSolutions "
        "JoinParameters",
    .lite = "InternalSupportParams"};

constexpr KeyLists kFinalKeys{.common = "ProblemSizes",
                              .lite = "ActivationArgs BiasTypeArgs FactorDimArgs ICacheFlush",
                              .lite5 = "GateTypeArgs"};

constexpr KeyLists kSizeKeys{.common = "Exact MinStride Range", .classic = "Conv"};

constexpr KeyLists kExactKeys{.common = "beta count sizes stridesA stridesB stridesC stridesD",
                              .classic = "padEndA padEndB padStartA padStartB"};

constexpr KeyLists kTypeKeys{
    .common =
        "AllowNoFreeDims Batched BatchInvariant ComplexConjugateA ComplexConjugateB "
        "ComputeDataType DataType "
        "DestDataType F32XdlMathOp HighPrecisionAccumulate IndexAssignmentsA IndexAssignmentsB "
        "IndexAssignmentsLD MirrorDimsA MirrorDimsB NumIndicesC NumIndicesLD OperationType "
        "PrepackedA SetConstStrideA SetConstStrideB SilentHighPrecisionAccumulate "
        "StochasticRounding "
        "StridedBatched TileAwareSelection TransposeA TransposeB TripleTF32 UseBeta "
        "UseInitialStridesAB UseInitialStridesCD",
    .classic =
        "ConvolutionConfig Fp16AltImpl Fp16AltImplRound Fp32toFp8SWClip Fp8NoPackUpConversion "
        "ZeroPadA ZeroPadB",
    .lite =
        "ActivationComputeDataType ActivationNoGuard ActivationType BiasDataTypeList BiasSrc "
        "DataTypeA DataTypeAmaxD DataTypeB DataTypeE Gradient GroupedGemm Grouping "
        "MirrorDimsMetadata SetConstStrideBias Sparse SupportUserArgs",
    .lite5 =
        "DataTypeMXSA DataTypeMXSB FusedGemmA2A GateResidualDataTypeList Int4EncodingA MXBlockA "
        "MXBlockB MacDataTypeA MacDataTypeB MetadataLayout MirrorDimsMXSA MirrorDimsMXSB "
        "ScaleBlockSizeA ScaleZeroPointA SetConstStrideGate SwizzleTensorA SwizzleTensorB "
        "UseGateResidual",
};

// These are found in a ProblemType that was copied from a logic file.
constexpr KeyLists kDerivedTypeKeys{
    .common =
        "AssignedDerivedParameters BetaOnlyUseBias DataTypeMetadata Index0 Index01A Index01B "
        "Index01MXSA Index01MXSB Index01Metadata Index1 IndexAssignmentsMXSA IndexAssignmentsMXSB "
        "IndexAssignmentsMetadata IndexUnroll IndexUnrollA IndexUnrollB IndexUnrollM "
        "IndexUnrollMXSA IndexUnrollMXSB IndicesBatch IndicesFree IndicesSummation "
        "NumIndicesBatch NumIndicesFree NumIndicesSummation TLUA TLUB TLUMXSA TLUMXSB TLUMetadata "
        "Tensor0 Tensor1 TileA TileB TotalIndices UseInitialStrides isMixMode"};

constexpr KeyLists kGlobalKeys{
    .common =
        "Architecture AssemblerPath BenchmarkDataPath BenchmarkProblemsPath BoundsCheck "
        "BuiltinSolutions CCompiler CEqualD CMakeBuildType CMakeCFlags CMakeCXXFlags "
        "CSVExportWinner CSVMergeSameProblemID "
        "ClientArgs ClientBuildPath ClientExecutionLockPath ClientLogLevel CodeFromFiles "
        "CodeObjectVersion CpuThreads CurrentISA CustomKernelDirectory CxxCompiler DataInitTypeA "
        "DataInitTypeAB DataInitTypeAlpha DataInitTypeB DataInitTypeBeta DataInitTypeC "
        "DataInitTypeD DebugKernel Device DeviceLDS DumpTensors EmbedLibrary EnableAsserts "
        "EnableDebugA EnableDebugB EnableDebugC EnqueuesPerSync ExitOnFails ExpandRanges "
        "ExpectedValueC ForceCExpectedValue ForceGenerateKernel ForceRedoBenchmarkProblems "
        "ForceRedoLibraryClient ForceRedoLibraryLogic GemmtuneFormat GenerateManifestAndExit "
        "GenerateSourcesAndExit GranularityThreshold HardwareMonitor HipClangVersion IndexChars "
        "KeepBuildTmp KernelTime LazyLibraryLoading LibraryClientPath LibraryFormat "
        "LibraryLogicPath LibraryPrintDebug LibraryUpdateComment LibraryUpdateFile MaxFileName "
        "MaxLDS MaxWorkspaceSize MergeFiles MinimumRequiredVersion NewClient NumBenchmarks "
        "NumElementsToValidate NumMergedFiles NumWarmups PerfModelL2ReadBwMul PerfModelL2ReadHits "
        "PerfModelL2WriteHits PerfModelReadEfficiency PerformanceMetric PinClocks Platform "
        "PreciseKernelTime PrintIndexAssignments PrintLevel PrintSolutionRejectionReason "
        "PrintTensorA PrintTensorB PrintTensorC PrintTensorD PrintTensorRef PrintWinnersOnly "
        "PristineOnGPU ROCmSMIPath RuntimeLanguage ScriptPath SeparateArchitectures ShortNames "
        "ShowProgressBar SleepPercent SolutionSelectionAlg SortProblems SourcePath SupportedISA "
        "SyncsPerBenchmark UnrollLoopEfficiencyEnable ValidationMaxToPrint ValidationPrintValids "
        "TimeBackToBack WavefrontWidth WorkingPath",
    .classic =
        "BufferOffsetA BufferOffsetB BufferOffsetC BufferOffsetD ConvolutionVsContraction "
        "DebugSkipAtomic DebugSkipNonAtomic DictLibraryLogic ExperimentalLogicDir FlushCount "
        "FlushMemorySize IgnoreAsmCapCache MaxDepthU PrintConvolutionUsage "
        "ROCmAgentEnumeratorPath VerifyManifest",
    .lite =
        "AMDGPUArchPath AsmDebug BuildIdKind DataInitSeed DataInitTypeBias DataInitTypeE "
        "DataInitTypeScaleA DataInitTypeScaleAlphaVec DataInitTypeScaleB DataInitTypeScaleC "
        "DataInitTypeScaleD DataInitValueActivationArgs EnableHalf EnableMarker "
        "ExitAfterKernelGen LogicFormat MaxEnqueuesPerSync MinFlopsPerSync MinKForGSU "
        "PackageLibrary PrintCodeCommands PrintTensorAmaxD PrintTensorBias PrintTiming Profiler "
        "PruneSparseMode RotatingBufferSize RotatingMode SaveTemps SplitGSU UseUserArgs "
        "ValidateLibrary",
    .lite5 =
        "AMDSMIPath AsanBuild BatchMode CheckASMCodeSize CpuOnly CpuOnlyArch DataInitTypeGate "
        "DataInitTypeMXSA DataInitTypeMXSB DisableAsmComments DisableSTWaitCnt "
        "EmitMainloopTraceMarker ISA IcacheRotateCopies IcacheRotateSize MXScaleFormat "
        "NumElementsToValidateWinner ParallelGpuExecution PredictionThreshold PrintTensorGate "
        "PrintTensorScaleAlphaVec PythonProfile RocProfCounter SkipSlowSolutionRatio "
        "StinkyTofuCostOutputDir StinkyTofuDebugLevel StinkyTofuDebugPass StinkyTofuEnableRemarks "
        "StinkyTofuPassOrderSnapshotJson StinkyTofuPrintAfterPass StinkyTofuPrintBeforePass "
        "StreamKHybridMode TimingInstrumentation UseEffLike",
};

constexpr KeyLists kSolutionKeys{
    .common =
        "1LDSBuffer AssertAIGreaterThanEqual AssertAILessThanEqual AssertFree0ElementMultiple "
        "AssertFree1ElementMultiple AssertSummationElementMultiple BufferLoad BufferStore "
        "ClusterLocalRead CustomKernelName DebugStreamK DepthU DirectToVgprA DirectToVgprB "
        "ExpandPointerSwap ExtraLatencyForLR ExtraMiLatencyLeft GlobalReadPerMfma GlobalSplitU "
        "GlobalSplitUAlgorithm GlobalSplitUWorkGroupMappingRoundRobin GroupLoadStore Groups ISA "
        "InnerUnroll InterleaveAlpha KernelLanguage LdsBlockSizePerPad LdsBlockSizePerPadA "
        "LdsBlockSizePerPadB LdsPadA LdsPadB LocalReadVectorWidth LocalWritePerMfma MIArchVgpr "
        "MacroTile MagicDivAlg MatrixInstruction MaxOccupancy MaxVgprNumber MinVgprNumber "
        "NoReject NonTemporalA NonTemporalB NonTemporalC NonTemporalD NumElementsPerBatchStore "
        "NumLoadsCoalescedA NumLoadsCoalescedB OptNoLoadLoop PrefetchAcrossPersistent "
        "PrefetchGlobalRead PrefetchLocalRead ScheduleGlobalRead ScheduleIterAlg "
        "ScheduleLocalWrite SourceSwap StaggerU StaggerUMapping StaggerUStride StorePriorityOpt "
        "StoreRemapVectorWidth StoreSyncOpt StoreVectorWidth StreamK StreamKAtomic "
        "StreamKXCCMapping SuppressNoLoadLoop ThreadTile TransposeLDS Use64bShadowLimit "
        "UseInstOffsetForGRO UseSgprForGRO VectorStore VectorWidthB WaveSeparateGlobalReadA "
        "WaveSeparateGlobalReadB WavefrontSize WorkGroup WorkGroupMapping",
    .classic =
        "AggressivePerfMode AssertAlphaValue AssertBetaValue AssertCEqualsD AssertMinApproxSize "
        "AssertSizeEqual AssertSizeGreaterThan AssertSizeLessThan AssertSizeMultiple "
        "AssertStrideAEqual AssertStrideBEqual AssertStrideCEqual AssertStrideDEqual AtomicAddC "
        "CheckDimOverflow CheckTensorDimAsserts DelayRemainingArguments DepthULdsDivisor "
        "DirectToLdsA DirectToLdsB DisableAtomicFail DisableKernelPieces DisableVgprOverlapping "
        "EdgeType ForceStoreSC1 Fp16AltImpl Fp16AltImplRound FractionalLoad "
        "GlobalLoadVectorWidthA GlobalLoadVectorWidthB GlobalRead2A GlobalRead2B "
        "GlobalReadCoalesceGroupA GlobalReadCoalesceGroupB GlobalReadCoalesceVectorA "
        "GlobalReadCoalesceVectorB GlobalReadVectorWidth GlobalSplitUAtomicAdd "
        "GlobalSplitUSummationAssignmentRoundRobin LdcEqualsLdd LocalDotLayout LocalRead2A "
        "LocalRead2B LocalWrite2A LocalWrite2B LoopDoWhile LoopTail MACInstruction "
        "MacroTileShapeMax MacroTileShapeMin MemoryModifierFormat MinKForGSU OptPreLoopVmcnt "
        "PackBatchDims PackFreeDims PackGranularity PackSummationDims PerformanceSyncLocation "
        "PerformanceWaitCount PerformanceWaitLocation PersistentKernel PersistentKernelAlongBatch "
        "PrefetchAcrossPersistentMode PreloadKernelArguments ReplacementKernel StoreCInUnroll "
        "StoreCInUnrollExact StoreCInUnrollInterval StoreCInUnrollPostLoop "
        "ThreadSeparateGlobalReadA ThreadSeparateGlobalReadB UnrollIncIsDepthU UnrollMajorLDSA "
        "UnrollMajorLDSB UnrollMemFence VectorAtomicWidth VectorWidth VgprForLocalReadPacking "
        "WorkGroupMappingType",
    .lite =
        "ActivationAlt ActivationFuncCall ActivationFused ConvertAfterDS DirectToLds "
        "DirectToVgprSparseMetadata ForceDisableShadowInit GlobalReadVectorWidthA "
        "GlobalReadVectorWidthB GlobalSplitUCoalesced LdsBlockSizePerPadMetadata LdsPadMetadata "
        "LocalReadVectorWidthB NonTemporal NonTemporalE NonTemporalMetadata NonTemporalWS "
        "PreloadKernArgs Sparse TotalVgprNumber UnrollLoopSwapGlobalReadOrder VectorWidthA "
        "WaveSeparateGlobalReadMetadata WorkGroupMappingXCC WorkGroupMappingXCCGroup "
        "WorkGroupReduction",
    .lite5 =
        "AdaptiveGemm AdaptiveGemmGSUA AdaptiveGemmNTAB BAddrInterleave ClusterAIDMapping "
        "ClusterBarrier ClusterDim CompactLoopStore CustomKernel DebugPersistentKernelLoopForever "
        "DirectToLdsMetadata DirectToVgprMXSA DirectToVgprMXSB DtlPlusLdsBuf HalfPLR "
        "InitCIterWmma KRingShift LDSSegmentBRotate LDSSegmentInterleave LDSTrInst "
        "LDSTrStoreShuffle LdsBlockSizePerPadMXSA LdsBlockSizePerPadMXSB LdsPadMXSA LdsPadMXSB "
        "LocalReadVectorWidthA MXLoadInst MXScaleFormat MaxLDS MbskPrefetchMethod MinGRIncPerMfma "
        "NonTemporalGate NonTemporalMXSA NonTemporalMXSB NonVolatile NonVolatileA NonVolatileB "
        "NonVolatileC NonVolatileD NonVolatileE NonVolatileGate NonVolatileMXSA NonVolatileMXSB "
        "NonVolatileMetadata NonVolatileWS PersistentXCCMapping PostLoopStoreInNll PrefetchGL2 "
        "PrefetchGL2Inc64Bit PrefetchGL2SAddr PrefetchGlobalReadA PrefetchGlobalReadB "
        "ReuseAcrossPersistent SFCWGM ScheduleGROverBarrier SpaceFillingAlgo "
        "StinkyTofuRegisterAllocation StreamKFixupTreeReduction StreamKForceDPOnly "
        "StreamKWorkStealing SwInstructionPrefetch SwapGlobalReadOrder TDMFuse TDMInst "
        "TDMIterateMode TDMLoadWaveSync TDMPlusLdsBuf TDMSplit TDMStoreInst TailloopInNll "
        "TemporalHint TemporalHintA TemporalHintB TemporalHintC TemporalHintD TemporalHintE "
        "TemporalHintGate TemporalHintMXSA TemporalHintMXSB TemporalHintMetadata TemporalHintWS "
        "TileProcessingStrategy TransposeLDSMetadata Use64bShadowLimitMX "
        "UseCustomMainLoopSchedule UseDualFMAC UsePLRPack UseSubtileImpl WaveSplitK "
        "WorkAssignment WorkQueueStealing",
};

constexpr size_t kLongerThanAnyKey = 64;
constexpr size_t kMostTypos = 2;

using KeyTable = std::map<std::string_view, Origin>;

KeyTable tableOf(const KeyLists& lists) {
  KeyTable table;
  const auto add = [&](std::string_view names, Origin origin) {
    for (const auto name : std::views::split(names, ' ')) {
      table.emplace(std::string_view(name.begin(), name.end()), origin);
    }
  };
  add(lists.common, Origin::Common);
  add(lists.classic, Origin::Classic);
  add(lists.lite, Origin::Lite);
  add(lists.lite5, Origin::Lite5);
  return table;
}

KeyTable typeTable() {
  KeyTable table = tableOf(kTypeKeys);
  for (const EpilogueOp& op : kEpilogueOps) table.emplace(op.key, Origin::Lite);
  table.merge(tableOf(kDerivedTypeKeys));
  return table;
}

KeyTable solutionTable() {
  KeyTable table = tableOf(kSolutionKeys);
  for (const Parameter& parameter : parameterTable()) table.emplace(parameter.name, Origin::Common);
  return table;
}

const KeyTable& keysOf(Scope scope) {
  static const std::map<Scope, KeyTable> tables{{Scope::Top, tableOf(kTopKeys)},
                                                {Scope::Test, tableOf(kTestKeys)},
                                                {Scope::Global, tableOf(kGlobalKeys)},
                                                {Scope::Logic, tableOf(kLogicKeys)},
                                                {Scope::Type, typeTable()},
                                                {Scope::Group, tableOf(kGroupKeys)},
                                                {Scope::Solution, solutionTable()},
                                                {Scope::Final, tableOf(kFinalKeys)},
                                                {Scope::Size, tableOf(kSizeKeys)},
                                                {Scope::Exact, tableOf(kExactKeys)}};
  return tables.at(scope);
}

size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

std::string plainLettersOf(std::string_view key) {
  std::string typed = yaml::lowerCase(key.substr(0, kLongerThanAnyKey));
  std::erase_if(typed, [](char letter) { return letter == '_' || letter == ' ' || letter == '-'; });
  return typed;
}

// An abbreviation, such as transa for transposea, starts alike and has at least half of the
// letters, in their order.
bool abbreviates(std::string_view typed, std::string_view name) {
  if (typed.size() < 4 || 2 * typed.size() < name.size() || typed[0] != name[0]) return false;
  size_t found = 0;
  for (const char letter : name) found += found < typed.size() && typed[found] == letter ? 1 : 0;
  return found == typed.size();
}

}  // namespace

std::optional<Origin> originOf(Scope scope, std::string_view key) {
  const KeyTable& table = keysOf(scope);
  const auto found = table.find(key);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

bool isSpeltAs(std::string_view key, std::string_view name) {
  return plainLettersOf(key) == plainLettersOf(name);
}

std::string_view nearestKey(Scope scope, std::string_view key) {
  const std::string typed = plainLettersOf(key);
  // Typos come first, then abbreviations, and then whatever shares half of its letters.
  std::tuple<int, size_t, std::string_view> nearest{3, 0, {}};
  for (const auto& [name, origin] : keysOf(scope)) {
    const std::string lower = plainLettersOf(name);
    size_t distance = editDistance(typed, lower);
    // The right letters in the wrong order, such as two words exchanged, count as one typo.
    if (distance > 1 && std::ranges::is_permutation(typed, lower)) distance = 1;
    const int rank = distance <= kMostTypos ? 0 : abbreviates(typed, lower) ? 1 : 2;
    if (rank == 2 && 2 * distance > std::max(typed.size(), lower.size())) continue;
    nearest = std::min(nearest, {rank, distance, name});
  }
  return std::get<std::string_view>(nearest);
}

bool isMisspelt(Scope scope, std::string_view key) {
  const std::string_view nearest = nearestKey(scope, key);
  return !nearest.empty() &&
         editDistance(plainLettersOf(key), plainLettersOf(nearest)) <= kMostTypos;
}

std::string_view keyMeantBy(Scope scope, std::string_view key) {
  const std::string_view nearest = nearestKey(scope, key);
  const std::string typed = plainLettersOf(key);
  const std::string lower = plainLettersOf(nearest);
  const size_t typos = std::min<size_t>(lower.size() / 6, kMostTypos);
  return editDistance(typed, lower) <= typos || abbreviates(typed, lower) ? nearest : "";
}

}  // namespace gemmtune
