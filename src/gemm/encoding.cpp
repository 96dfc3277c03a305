#include "gemm/encoding.h"

#include "gemm/activation.h"
#include "gemm/case.h"
#include "gemm/device_info.h"
#include "gemm/json_fields.h"
#include "gemm/recipe.h"
#include "gemm/solution.h"

namespace gemmtune {

template <>
struct Encoder<Value> {
  static void to_json(Encoded& out, const Value& value) {
    std::visit([&](const auto& held) { out = held; }, value);
  }
  static void from_json(const Encoded& in, Value& value) {
    if (in.is_string()) {
      value = in.get<std::string>();
    } else if (in.is_array()) {
      value = in.get<IntList>();
    } else {
      value = in.get<int64_t>();
    }
  }
};

void to_json(Encoded& out, DataType type) { out = nameOf(type); }
void from_json(const Encoded& in, DataType& type) { type = dataTypeNamed(in.get<std::string>()); }

void to_json(Encoded& out, Activation activation) {
  out = kActivationNames.at(static_cast<size_t>(activation));
}
void from_json(const Encoded& in, Activation& activation) {
  activation = activationNamed(in.get<std::string>());
}

GEMMTUNE_ENCODE_ENUM(Backend, "cpu", "cuda", "hip")
GEMMTUNE_ENCODE_ENUM(Grouping, "none", "strided", "pointers", "ragged m", "ragged n", "ragged k",
                     "masked")
GEMMTUNE_ENCODE_ENUM(ZeroPoint, "none", "integer", "offset")
GEMMTUNE_ENCODE_ENUM(GateLayout, "none", "halves", "interleaved")
GEMMTUNE_ENCODE_ENUM(BiasSource, "d", "a", "b")
GEMMTUNE_ENCODE_ENUM(GateFunction, "swiglu", "geglu", "gpt-oss")
GEMMTUNE_ENCODE_ENUM(GroupLengths, "in turn", "even", "skewed", "sparse", "invalid")
GEMMTUNE_ENCODE_ENUM(VectorSide, "none", "m", "n", "either")
GEMMTUNE_ENCODE_ENUM(ScaleKind, "none", "scalar", "vector")
GEMMTUNE_ENCODE_ENUM(Fill, "random", "constant", "integers", "serial", "sine", "cosine", "abs sine",
                     "abs cosine", "row", "column", "identity", "wide range")
GEMMTUNE_ENCODE_ENUM(PassKind, "zero", "repack", "multiply", "reduce", "round", "sum bias")
GEMMTUNE_ENCODE_ENUM(SplitKReduction, "none", "add to d", "add in workspace", "second kernel",
                     "last arrival", "cluster")
GEMMTUNE_ENCODE_ENUM(Repacking, "never", "if misaligned", "always")
GEMMTUNE_ENCODE_ENUM(GridRule, "tiles", "tile loop", "lane loop", "cpu tasks")
GEMMTUNE_ENCODE_ENUM(Summation, "any", "exact", "multiply-adds", "wgmma", "mma.sync", "mfma")

void to_json(Encoded& out, const DataTypeList& types) {
  out = std::vector(types.begin(), types.end());
}
void from_json(const Encoded& in, DataTypeList& types) {
  types = {};
  for (const DataType type : in.get<std::vector<DataType>>()) types.add(type);
}

// A stored epilogue has the settings of the type's ops, the scales of A and B among them.
template <typename Fields>
void visitEpilogue(Fields& fields, ProblemType& type) {
  for (const EpilogueOp& op : kEpilogueOps) {
    const auto visitAs = [&]<typename Setting>(Setting absent) {
      auto setting = static_cast<Setting>(type.settingOf(op));
      if (op.isInFormat1) {
        fields.original(op.stored, setting);
      } else {
        fields.added(op.stored, setting, absent);
      }
      type.set(op, static_cast<int>(setting));
    };
    if (op.form == EpilogueOp::Form::Flag) visitAs(false);
    if (op.form == EpilogueOp::Form::Side) visitAs(VectorSide::None);
    if (&op == epilogueOp("gate")) visitAs(GateLayout::None);
    if (&op == epilogueOp("bias_source")) visitAs(BiasSource::D);
    if (op.form == EpilogueOp::Form::OperandScales) visitAs(ScaleKind::None);
  }
  fields.original("biasTypes", type.epilogue.biasTypes);
  fields.original("typeE", type.epilogue.typeE);
}

GEMMTUNE_ENCODE(BlockScaling, GEMMTUNE_ORIGINAL(log2Rows, log2Depth, type, zeroPoint))
// clang-format off
GEMMTUNE_ENCODE(ProblemType,
                GEMMTUNE_ORIGINAL(output, compute, useBeta)
                GEMMTUNE_STORED_AS(a.stored, "a")
                GEMMTUNE_STORED_AS(b.stored, "b")
                GEMMTUNE_STORED_AS(a.multiplied, "multiplyA")
                GEMMTUNE_STORED_AS(b.multiplied, "multiplyB")
                GEMMTUNE_STORED_AS(a.transposed, "transposeA")
                GEMMTUNE_STORED_AS(b.transposed, "transposeB")
                GEMMTUNE_STORED_AS(a.conjugated, "conjugateA")
                GEMMTUNE_STORED_AS(b.conjugated, "conjugateB")
                GEMMTUNE_STORED_AS(grouping, "batchMode")
                GEMMTUNE_NESTED(visitEpilogue, "epilogue")
                GEMMTUNE_ADDED(batchInvariant)
                GEMMTUNE_ADDED_AS(a.prepacked, "prepackedA")
                GEMMTUNE_ADDED_AS(a.blocks, "blockScalesA")
                GEMMTUNE_ADDED_AS(b.blocks, "blockScalesB"))
// clang-format on
GEMMTUNE_ENCODE(Strides, GEMMTUNE_ORIGINAL(element, ld, batch))
GEMMTUNE_ENCODE(Shape, GEMMTUNE_ORIGINAL(m, n, batch, k, a, b, c, d))
GEMMTUNE_ENCODE(Content, GEMMTUNE_ORIGINAL(fill, value))
GEMMTUNE_ENCODE(Inputs,
                GEMMTUNE_ORIGINAL(a, b, c, alpha, beta, inPlace, offsets, seed, alphaImaginary,
                                  betaImaginary, activation, activationP, activationQ, biasType,
                                  alongN) GEMMTUNE_ADDED(gate, lengths, turnedBlockScales))
GEMMTUNE_ENCODE(Case, GEMMTUNE_ORIGINAL(type, shape, inputs))
GEMMTUNE_ENCODE(TimingDemands,
                GEMMTUNE_ORIGINAL(warmups, samples, launchesPerSample, flopsPerSample,
                                  rotationBytes, rotationCopies) GEMMTUNE_ADDED(betweenKernels))
GEMMTUNE_ENCODE(Target, GEMMTUNE_ORIGINAL(backend, architecture, vectorBytes, vectorRegisters,
                                          waveSize, maxSharedBytes, maxThreadsPerUnit,
                                          asynchronousCopies, computeCapability, extensions))
GEMMTUNE_ENCODE(DeviceInfo, GEMMTUNE_ORIGINAL(target, name, driver, units, lastLevelCacheBytes,
                                              memoryBytes, uniqueId))
// Its name and its recipe are stored beside this.
GEMMTUNE_ENCODE(Solution, GEMMTUNE_ORIGINAL(family, parameters))
GEMMTUNE_ENCODE(Preconditions,
                GEMMTUNE_ORIGINAL(multipleOfM, multipleOfN, multipleOfK, unitElementStrides, maxLdA,
                                  maxLdB, maxExtent, extension) GEMMTUNE_ADDED(maxSpanOfA))

// A stored recipe has the fields of both kinds of schedule, with the other kind's at their
// defaults. A field that either schedule gains goes in "launch".
struct StoredLaunch : GpuSchedule, CpuSchedule {};

struct StoredWorkspace {
  int elementBytes, countersPerTile;
  bool packedA, packedB, sums;
  std::array<int, 2> packedBytes;
};

struct StoredPass : Pass {
  std::array<int, 2> cluster{1, 1};
  int localSplit = 1;
  bool inWarpGroups = false;
};

struct StoredRecipe {
  Preconditions preconditions;
  StoredLaunch launch;
  StoredWorkspace workspace;
  std::vector<StoredPass> passes;
  MatrixAccess a, b, d;
  Summation summation;
  RoundedCopy roundedA, roundedB;
  int unroundedBytes;
};

// clang-format off
GEMMTUNE_ENCODE(StoredLaunch,
                GEMMTUNE_ORIGINAL(splits, splitsToFill, adaptive, streamK, sharedBytesToSpread,
                                  earlyPrefetchBytes, staggerCount, staggerMapping, cacheBlock,
                                  threadSplit)
                GEMMTUNE_STORED_AS(reduction, "meeting")
                GEMMTUNE_STORED_AS(blocksPerSm, "groupsPerUnit")
                GEMMTUNE_STORED_AS(minBlocksPerSm, "leastResident")
                GEMMTUNE_STORED_AS(usePdl, "overlaps")
                GEMMTUNE_STORED_AS(rasterGroupSize, "tileBand")
                GEMMTUNE_STORED_AS(staggerStride, "staggerSlices")
                GEMMTUNE_ADDED(threadLimit, firstPassWaits, pingPong, stages)
                GEMMTUNE_ADDED(sharedA, sharedB, walksGroups, finishesLast)
                GEMMTUNE_ADDED(slots, slotAlignment, loadsDirectly))
GEMMTUNE_ENCODE(StoredWorkspace, GEMMTUNE_ORIGINAL(elementBytes, countersPerTile, packedA, packedB,
                                                   sums, packedBytes))
GEMMTUNE_ENCODE(MatrixAccess,
                GEMMTUNE_ORIGINAL(repacking, elementBytes, box, swizzled, byPointers)
                GEMMTUNE_STORED_AS(isKMajor, "depthContiguous")
                GEMMTUNE_STORED_AS(interleave, "run")
                GEMMTUNE_ADDED(shrinkStep, isPacked))
GEMMTUNE_ENCODE(RoundedCopy, GEMMTUNE_ORIGINAL(exists, isKMajor, takesScale))
GEMMTUNE_ENCODE(StoredPass,
                GEMMTUNE_ORIGINAL(kind, grid, tile, sharedBytes, cluster, localSplit, inWarpGroups)
                GEMMTUNE_STORED_AS(threads, "lanes")
                GEMMTUNE_SOURCE(kernel))
GEMMTUNE_ENCODE(StoredRecipe,
                GEMMTUNE_ORIGINAL(preconditions, launch, workspace, passes, a, b, d)
                GEMMTUNE_ADDED(summation, roundedA, roundedB, unroundedBytes))
// clang-format on

void to_json(Encoded& out, const Recipe& recipe) {
  GpuSchedule gpu = recipe.hasCpuTasks() ? GpuSchedule{} : recipe.gpu();
  const CpuSchedule cpu = recipe.hasCpuTasks() ? recipe.cpu() : CpuSchedule{};
  gpu.splits = recipe.splits();
  gpu.reduction = recipe.reduction();
  std::vector<StoredPass> passes;
  passes.reserve(recipe.passes.size());
  for (const Pass& pass : recipe.passes) {
    passes.push_back(pass.kind == PassKind::Multiply
                         ? StoredPass{pass, gpu.cluster, gpu.localSplit, gpu.warpSpecialised}
                         : StoredPass{pass});
  }
  const StoredWorkspace workspace{
      recipe.accumulatorBytes, gpu.countersPerTile, cpu.packedA, cpu.packedB, cpu.sums,
      cpu.packedBytes};
  out = StoredRecipe{recipe.preconditions,
                     {gpu, cpu},
                     workspace,
                     std::move(passes),
                     gpu.a,
                     gpu.b,
                     gpu.d,
                     recipe.summation,
                     recipe.roundedA,
                     recipe.roundedB,
                     recipe.unroundedBytes};
}

void from_json(const Encoded& in, Recipe& recipe) {
  auto [preconditions, launch, workspace, passes, a, b, d, summation, roundedA, roundedB,
        unroundedBytes] = in.get<StoredRecipe>();
  launch.threadSplitK = launch.splits;
  launch.countersPerTile = workspace.countersPerTile;
  launch.packedA = workspace.packedA;
  launch.packedB = workspace.packedB;
  launch.sums = workspace.sums;
  launch.packedBytes = workspace.packedBytes;
  launch.a = a;
  launch.b = b;
  launch.d = d;
  recipe = {
      preconditions, {},       workspace.elementBytes, {passes.begin(), passes.end()}, summation,
      roundedA,      roundedB, unroundedBytes};
  const auto multiply = std::ranges::find(passes, PassKind::Multiply, &Pass::kind);
  if (multiply == passes.end()) return;
  launch.cluster = multiply->cluster;
  launch.localSplit = multiply->localSplit;
  launch.warpSpecialised = multiply->inWarpGroups;
  if (multiply->grid == GridRule::CpuTasks) {
    recipe.schedule.emplace<CpuSchedule>(launch);
  } else {
    recipe.schedule.emplace<GpuSchedule>(launch);
  }
}

// Stored kernels read KernelArguments by offset, and these lie in its middle. What they come
// to need goes at its end.
static_assert(sizeof(TileOrder) == 104 && sizeof(EpilogueOperands) == 120 &&
              sizeof(GroupOperands) == 40 && sizeof(BlockScales) == 32 &&
              sizeof(GivenOperand) == 40);

template <typename Type>
std::string encode(const Type& value) {
  return Encoded(value).dump();
}

template <typename Type>
Type decode(std::string_view text) {
  return Encoded::parse(text).get<Type>();
}

// Added fields are written only where they are used.
bool needsSecondFormat(const ProblemType& type) {
  const Encoded given = type;
  const Encoded plain = ProblemType{};
  return type.isGrouped() || given.size() != plain.size() ||
         given.at("epilogue").size() != plain.at("epilogue").size();
}

template std::string encode(const Case&);
template std::string encode(const DeviceInfo&);
template std::string encode(const Recipe&);
template std::string encode(const Solution&);
template std::string encode(const TimingDemands&);
template Case decode(std::string_view);
template DeviceInfo decode(std::string_view);
template Recipe decode(std::string_view);
template Solution decode(std::string_view);
template TimingDemands decode(std::string_view);

}  // namespace gemmtune
