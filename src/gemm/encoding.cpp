#include "gemm/encoding.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "gemm/activation.h"
#include "gemm/case.h"
#include "gemm/device_info.h"
#include "gemm/recipe.h"
#include "gemm/solution.h"

namespace gemmtune {

// A JSON type of this file's own: specialising adl_serializer would change nlohmann::json for the
// whole program.
template <typename Type, typename = void>
struct Encoder : nlohmann::adl_serializer<Type> {};

using Encoded = nlohmann::basic_json<std::map, std::vector, std::string, bool, int64_t, uint64_t,
                                     double, std::allocator, Encoder>;

// As text, because JSON's numbers cannot be NaN or infinite.
template <>
struct Encoder<double> {
  static void to_json(Encoded& out, double value) { out = fmt::format("{}", value); }
  static void from_json(const Encoded& in, double& value) {
    value = std::strtod(in.get<std::string>().c_str(), nullptr);
  }
};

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

// NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE serves only nlohmann::json. The names are those that it uses.
#define GEMMTUNE_ENCODE(Type, ...)                                             \
  void to_json(Encoded& nlohmann_json_j, const Type& nlohmann_json_t) {        \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))   \
  }                                                                            \
  void from_json(const Encoded& nlohmann_json_j, Type& nlohmann_json_t) {      \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__)) \
  }

void to_json(Encoded& out, DataType type) { out = nameOf(type); }
void from_json(const Encoded& in, DataType& type) { type = dataTypeNamed(in.get<std::string>()); }

void to_json(Encoded& out, Activation activation) {
  out = kActivationNames.at(static_cast<size_t>(activation));
}
void from_json(const Encoded& in, Activation& activation) {
  activation = activationNamed(in.get<std::string>());
}

// NOLINTBEGIN(performance-unnecessary-value-param, bugprone-branch-clone)
NLOHMANN_JSON_SERIALIZE_ENUM(Backend, {{Backend::Cpu, "cpu"},
                                       {Backend::Cuda, "cuda"},
                                       {Backend::Hip, "hip"}})
NLOHMANN_JSON_SERIALIZE_ENUM(BatchMode, {{BatchMode::None, "none"},
                                         {BatchMode::Strided, "strided"},
                                         {BatchMode::Pointers, "pointers"}})
NLOHMANN_JSON_SERIALIZE_ENUM(VectorSide, {{VectorSide::None, "none"},
                                          {VectorSide::M, "m"},
                                          {VectorSide::N, "n"},
                                          {VectorSide::Either, "either"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ScaleKind, {{ScaleKind::None, "none"},
                                         {ScaleKind::Scalar, "scalar"},
                                         {ScaleKind::Vector, "vector"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Fill, {{Fill::Random, "random"},
                                    {Fill::Constant, "constant"},
                                    {Fill::Integers, "integers"},
                                    {Fill::Serial, "serial"},
                                    {Fill::Sine, "sine"},
                                    {Fill::Cosine, "cosine"},
                                    {Fill::AbsSine, "abs sine"},
                                    {Fill::AbsCosine, "abs cosine"},
                                    {Fill::Row, "row"},
                                    {Fill::Column, "column"},
                                    {Fill::Identity, "identity"},
                                    {Fill::WideRange, "wide range"}})
NLOHMANN_JSON_SERIALIZE_ENUM(PassKind, {{PassKind::Zero, "zero"},
                                        {PassKind::Repack, "repack"},
                                        {PassKind::Multiply, "multiply"},
                                        {PassKind::Reduce, "reduce"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Meeting, {{Meeting::None, "none"},
                                       {Meeting::AddToD, "add to d"},
                                       {Meeting::AddInWorkspace, "add in workspace"},
                                       {Meeting::SecondKernel, "second kernel"},
                                       {Meeting::LastArrival, "last arrival"},
                                       {Meeting::Cluster, "cluster"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Repacking, {{Repacking::Never, "never"},
                                         {Repacking::IfMisaligned, "if misaligned"},
                                         {Repacking::Always, "always"}})
NLOHMANN_JSON_SERIALIZE_ENUM(GridRule, {{GridRule::Tiles, "tiles"},
                                        {GridRule::TileLoop, "tile loop"},
                                        {GridRule::LaneLoop, "lane loop"},
                                        {GridRule::CpuTasks, "cpu tasks"}})
// NOLINTEND(performance-unnecessary-value-param, bugprone-branch-clone)

GEMMTUNE_ENCODE(Epilogue, scaleAB, scaleCD, alphaVector, bias, biasTypes, activation, outputE,
                typeE, amax)
GEMMTUNE_ENCODE(ProblemType, a, b, multiplyA, multiplyB, output, compute, transposeA, transposeB,
                conjugateA, conjugateB, useBeta, batchMode, epilogue)
GEMMTUNE_ENCODE(Strides, element, ld, batch)
GEMMTUNE_ENCODE(Shape, m, n, batch, k, a, b, c, d)
GEMMTUNE_ENCODE(Content, fill, value)
GEMMTUNE_ENCODE(Inputs, a, b, c, alpha, beta, inPlace, offsets, seed, alphaImaginary, betaImaginary,
                activation, activationP, activationQ, biasType, alongN)
GEMMTUNE_ENCODE(Case, type, shape, inputs)
GEMMTUNE_ENCODE(TimingDemands, warmups, samples, launchesPerSample, flopsPerSample, rotationBytes,
                rotationCopies)
GEMMTUNE_ENCODE(Target, backend, architecture, vectorBytes, vectorRegisters, waveSize,
                maxSharedBytes, maxThreadsPerUnit, asynchronousCopies, computeCapability,
                extensions)
GEMMTUNE_ENCODE(DeviceInfo, target, name, driver, units, lastLevelCacheBytes, memoryBytes, uniqueId)
GEMMTUNE_ENCODE(Solution, family, parameters)
GEMMTUNE_ENCODE(Preconditions, multipleOfM, multipleOfN, multipleOfK, unitElementStrides, maxLdA,
                maxLdB, maxExtent, extension)
GEMMTUNE_ENCODE(LaunchValues, splits, splitsToFill, meeting, adaptive, streamK, groupsPerUnit,
                leastResident, overlaps, sharedBytesToSpread, earlyPrefetchBytes, tileBand,
                staggerCount, staggerSlices, staggerMapping, cacheBlock, threadSplit)
GEMMTUNE_ENCODE(WorkspaceLayout, elementBytes, countersPerTile, packedA, packedB, sums, packedBytes)
GEMMTUNE_ENCODE(MatrixAccess, repacking, elementBytes, depthContiguous, box, swizzled, run,
                byPointers)
GEMMTUNE_ENCODE(Pass, kind, kernel, grid, tile, lanes, sharedBytes, cluster, localSplit,
                inWarpGroups)
GEMMTUNE_ENCODE(Recipe, preconditions, launch, workspace, passes, a, b, d)

template <typename Type>
std::string encode(const Type& value) {
  return Encoded(value).dump();
}

template <typename Type>
Type decode(std::string_view text) {
  return Encoded::parse(text).get<Type>();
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
