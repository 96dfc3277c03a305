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
                                  alongN) GEMMTUNE_ADDED(gate, lengths)
                    GEMMTUNE_ADDED_AS(transposedBlockScales, "turnedBlockScales"))
GEMMTUNE_ENCODE(Case, GEMMTUNE_ORIGINAL(type, shape, inputs))
GEMMTUNE_ENCODE(TimingDemands,
                GEMMTUNE_ORIGINAL(warmups, samples, launchesPerSample, flopsPerSample,
                                  rotationBytes, rotationCopies) GEMMTUNE_ADDED(betweenKernels))
GEMMTUNE_ENCODE(Target, GEMMTUNE_ORIGINAL(backend, architecture, vectorBytes, vectorRegisters,
                                          waveSize, maxSharedBytes, maxThreadsPerUnit,
                                          asynchronousCopies, computeCapability, extensions))
GEMMTUNE_ENCODE(DeviceInfo, GEMMTUNE_ORIGINAL(target, name, driver, units, lastLevelCacheBytes,
                                              memoryBytes, uniqueId))
// A solution's name and recipe are stored separately.
GEMMTUNE_ENCODE(Solution, GEMMTUNE_ORIGINAL(family, parameters))
GEMMTUNE_ENCODE(Preconditions,
                GEMMTUNE_ORIGINAL(multipleOfM, multipleOfN, multipleOfK, unitElementStrides, maxLdA,
                                  maxLdB, maxExtent, extension) GEMMTUNE_ADDED(maxSpanOfA))

// Format 1 keeps a few fields of the schedules with the pass that multiplies.
struct StoredPass : Pass {
  std::array<int, 2> cluster{1, 1};
  int localSplit = 1;
  bool isHopper = false;
};

struct StoredAccess : MatrixAccess, HopperOperand {};

// A stored recipe has the fields of every schedule, at their defaults for those that it lacks.
struct StoredRecipe : Recipe, GpuSchedule, CpuSchedule, DirectSchedule, HopperSchedule {
  StoredAccess storedA, storedB, storedD;
  std::vector<StoredPass> storedPasses;
  bool loadsDirectly = false;
};

template <typename Fields>
void visitLaunch(Fields& fields, StoredRecipe& recipe) {
  const auto visit = [&](auto field, std::string_view key, Stored when, auto...) {
    if (when == Stored::Always) return fields.original(key, recipe.*field);
    fields.added(key, recipe.*field, StoredRecipe{}.*field);
  };
  GpuSchedule::forEachField(visit);
  CpuSchedule::forEachField(visit);
  DirectSchedule::forEachField(visit);
  HopperSchedule::forEachField(visit);
  fields.added("loadsDirectly", recipe.loadsDirectly, false);
}

template <typename Fields>
void visitWorkspace(Fields& fields, StoredRecipe& value) {
  GEMMTUNE_ORIGINAL(countersPerTile, packedA, packedB, sums, packedBytes);
  GEMMTUNE_STORED_AS(accumulatorBytes, "elementBytes");
}

// clang-format off
GEMMTUNE_ENCODE(StoredAccess,
                GEMMTUNE_ORIGINAL(repacking, elementBytes, box, swizzled, byPointers)
                GEMMTUNE_STORED_AS(isKMajor, "depthContiguous")
                GEMMTUNE_STORED_AS(interleave, "run")
                GEMMTUNE_ADDED(shrinkStep, isPacked))
GEMMTUNE_ENCODE(RoundedCopy, GEMMTUNE_ORIGINAL(exists, isKMajor, takesScale))
GEMMTUNE_ENCODE(StoredPass,
                GEMMTUNE_ORIGINAL(kind, grid, tile, sharedBytes, cluster, localSplit)
                GEMMTUNE_STORED_AS(isHopper, "inWarpGroups")
                GEMMTUNE_STORED_AS(threads, "lanes")
                GEMMTUNE_SOURCE(kernel))
GEMMTUNE_ENCODE(StoredRecipe,
                GEMMTUNE_ORIGINAL(preconditions)
                GEMMTUNE_STORED_AS(storedA, "a")
                GEMMTUNE_STORED_AS(storedB, "b")
                GEMMTUNE_STORED_AS(storedD, "d")
                GEMMTUNE_NESTED(visitLaunch, "launch")
                GEMMTUNE_NESTED(visitWorkspace, "workspace")
                GEMMTUNE_STORED_AS(storedPasses, "passes")
                GEMMTUNE_ADDED(summation, roundedA, roundedB, unroundedBytes))
// clang-format on

template <typename Schedule, typename Variant>
Schedule heldOrDefault(const Variant& variant) {
  const auto* const held = std::get_if<Schedule>(&variant);
  return held != nullptr ? *held : Schedule{};
}

void to_json(Encoded& out, const Recipe& recipe) {
  auto gpu = heldOrDefault<GpuSchedule>(recipe.schedule);
  gpu.splits = recipe.splits();
  gpu.reduction = recipe.reduction();
  const auto hopper = heldOrDefault<HopperSchedule>(gpu.family);
  StoredRecipe stored{recipe, gpu, heldOrDefault<CpuSchedule>(recipe.schedule),
                      heldOrDefault<DirectSchedule>(gpu.family), hopper};
  stored.storedA = {gpu.a, hopper.a};
  stored.storedB = {gpu.b, hopper.b};
  stored.storedD = {hopper.d};
  stored.loadsDirectly = gpu.isDirect();
  for (const Pass& pass : recipe.passes) {
    stored.storedPasses.push_back(
        pass.kind == PassKind::Multiply
            ? StoredPass{pass, hopper.cluster, gpu.localSplit, gpu.hopper() != nullptr}
            : StoredPass{pass});
  }
  out = stored;
}

void from_json(const Encoded& in, Recipe& recipe) {
  auto stored = in.get<StoredRecipe>();
  const std::vector<StoredPass>& passes = stored.storedPasses;
  recipe = static_cast<const Recipe&>(stored);
  recipe.passes.assign(passes.begin(), passes.end());
  const auto multiply = std::ranges::find(passes, PassKind::Multiply, &Pass::kind);
  if (multiply == passes.end()) return;
  if (multiply->grid == GridRule::CpuTasks) {
    stored.threadSplitK = stored.GpuSchedule::splits;
    recipe.schedule.emplace<CpuSchedule>(stored);
    return;
  }
  auto& gpu = recipe.schedule.emplace<GpuSchedule>(stored);
  gpu.localSplit = multiply->localSplit;
  gpu.a = static_cast<const MatrixAccess&>(stored.storedA);
  gpu.b = static_cast<const MatrixAccess&>(stored.storedB);
  if (stored.loadsDirectly) gpu.family.emplace<DirectSchedule>(stored);
  if (!multiply->isHopper) return;
  auto& hopper = gpu.family.emplace<HopperSchedule>(stored);
  hopper.cluster = multiply->cluster;
  hopper.a = static_cast<const HopperOperand&>(stored.storedA);
  hopper.b = static_cast<const HopperOperand&>(stored.storedB);
  hopper.d = static_cast<const MatrixAccess&>(stored.storedD);
}

// Stored kernels read KernelArguments by offset, and these structs lie in its middle, so they
// cannot grow. New fields go at the end of KernelArguments.
static_assert(sizeof(TileOrder) == 104 && sizeof(EpilogueOperands) == 120 &&
              sizeof(GroupOperands) == 40 && sizeof(BlockScales) == 32 &&
              sizeof(GivenOperand) == 40 && sizeof(CpuBlocking) == 56 &&
              sizeof(HopperArguments) == 8);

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
