#include "gemm/encoding.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "gemm/activation.h"
#include "gemm/case.h"
#include "gemm/device_info.h"
#include "gemm/recipe.h"
#include "gemm/solution.h"

// As text, because JSON's numbers cannot be NaN or infinite.
template <>
struct nlohmann::adl_serializer<double> {
  static void to_json(json& out, double value) { out = fmt::format("{}", value); }
  static void from_json(const json& in, double& value) {
    value = std::strtod(in.get<std::string>().c_str(), nullptr);
  }
};

template <>
struct nlohmann::adl_serializer<gemmtune::Value> {
  static void to_json(json& out, const gemmtune::Value& value) {
    std::visit([&](const auto& held) { out = held; }, value);
  }
  static void from_json(const json& in, gemmtune::Value& value) {
    if (in.is_string()) {
      value = in.get<std::string>();
    } else if (in.is_array()) {
      value = in.get<gemmtune::IntList>();
    } else {
      value = in.get<int64_t>();
    }
  }
};

namespace gemmtune {

using nlohmann::json;

void to_json(json& out, DataType type) { out = nameOf(type); }
void from_json(const json& in, DataType& type) { type = dataTypeNamed(in.get<std::string>()); }

void to_json(json& out, Activation activation) {
  out = kActivationNames.at(static_cast<size_t>(activation));
}
void from_json(const json& in, Activation& activation) {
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

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Epilogue, scaleAB, scaleCD, alphaVector, bias, biasTypes,
                                   activation, outputE, typeE, amax)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProblemType, a, b, multiplyA, multiplyB, output, compute,
                                   transposeA, transposeB, conjugateA, conjugateB, useBeta,
                                   batchMode, epilogue)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Strides, element, ld, batch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shape, m, n, batch, k, a, b, c, d)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Content, fill, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inputs, a, b, c, alpha, beta, inPlace, offsets, seed,
                                   alphaImaginary, betaImaginary, activation, activationP,
                                   activationQ, biasType, alongN)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Case, type, shape, inputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimingDemands, warmups, samples, launchesPerSample,
                                   flopsPerSample, rotationBytes, rotationCopies)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, backend, architecture, vectorBytes, vectorRegisters,
                                   waveSize, maxSharedBytes, maxThreadsPerUnit, asynchronousCopies,
                                   computeCapability, extensions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, target, name, driver, units, lastLevelCacheBytes,
                                   memoryBytes, uniqueId)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Solution, family, parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Preconditions, multipleOfM, multipleOfN, multipleOfK,
                                   unitElementStrides, maxLdA, maxLdB, maxExtent, extension)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchValues, splits, splitsToFill, meeting, adaptive, streamK,
                                   groupsPerUnit, overlaps, tileBand, staggerCount, staggerSlices,
                                   staggerMapping, cacheBlock, threadSplit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkspaceLayout, elementBytes, countersPerTile, packedA, packedB,
                                   sums, packedBytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MatrixAccess, repacking, elementBytes, depthContiguous, box)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pass, kind, kernel, grid, tile, lanes, sharedBytes, cluster)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recipe, preconditions, launch, workspace, passes, a, b, d)

template <typename Type>
std::string encode(const Type& value) {
  return json(value).dump();
}

template <typename Type>
Type decode(std::string_view text) {
  return json::parse(text).get<Type>();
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
