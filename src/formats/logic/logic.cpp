#include "formats/logic/logic.h"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/stlemitter.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "base/error.h"
#include "formats/config/tensile_type.h"
#include "formats/yaml/node.h"

namespace gemmtune {
namespace {

using YAML::BeginMap;
using YAML::BeginSeq;
using YAML::Emitter;
using YAML::EndMap;
using YAML::EndSeq;
using YAML::Flow;

constexpr int kLogicFormat = 1;

// The emitter quotes what would break the syntax, but not what would be read as another type.
void emit(Emitter& out, const std::string& text) {
  const bool isWord = std::isalpha(static_cast<unsigned char>(text[0])) != 0;
  const bool isAscii =
      std::ranges::all_of(text, [](unsigned char letter) { return letter <= '~'; });
  if (!isWord || !isAscii || yaml::booleanNamed(text)) out << YAML::DoubleQuoted;
  out << text;
}

template <typename Number>
void emit(Emitter& out, const std::vector<Number>& numbers) {
  out << Flow << numbers;
}

void emit(Emitter& out, std::integral auto number) { out << number; }

template <typename Value>
void put(Emitter& out, const std::string& key, const Value& value) {
  out << YAML::Key << key << YAML::Value;
  emit(out, value);
}

bool isBatched(const Problem& problem) { return problem.type.batchMode != BatchMode::None; }

void putFixedStrides(Emitter& out, const char* key, const TypeDetails::FixedStrides& strides) {
  out << YAML::Key << key << YAML::Value << Flow << BeginSeq;
  for (const auto& [index, stride] : strides) emit(out, IntList{index, stride});
  out << EndSeq;
}

std::vector<int> numbersOf(const std::vector<DataType>& types, Dialect dialect) {
  std::vector<int> numbers;
  numbers.reserve(types.size());
  for (const DataType type : types) numbers.push_back(numberOf({type}, dialect));
  return numbers;
}

void putLiteKeys(Emitter& out, const Problem& problem, Dialect dialect) {
  const ProblemType& type = problem.type;
  const Epilogue& epilogue = type.epilogue;
  const TypeDetails& details = problem.details;
  const TensileType data = dataTypeOf(type);
  put(out, "DataTypeA", numberOf(type.a == data.a ? data : TensileType{type.a}, dialect));
  put(out, "DataTypeB", numberOf(type.b == data.b ? data : TensileType{type.b}, dialect));
  put(out, "DataTypeE", numberOf({epilogue.outputE ? epilogue.typeE : type.output}, dialect));
  put(out, "UseE", epilogue.outputE);
  put(out, "UseBias", numberOf(epilogue.bias));
  put(out, "BiasDataTypeList", numbersOf(epilogue.biasTypes, dialect));
  put(out, "UseScaleAB",
      std::array{"", "Scalar", "Vector"}.at(static_cast<size_t>(epilogue.scaleAB)));
  put(out, "UseScaleCD", epilogue.scaleCD);
  put(out, "UseScaleAlphaVec", numberOf(epilogue.alphaVector));
  put(out, "Activation", epilogue.activation);
  const char* activations = details.hipblasltActivations ? "hipblaslt_all" : "all";
  put(out, "ActivationType", epilogue.activation ? activations : "none");
  put(out, "ActivationComputeDataType",
      numberOf({details.activationType.value_or(type.compute)}, dialect));
  put(out, "ActivationNoGuard", details.activationNoGuard);
  put(out, "OutputAmaxD", epilogue.amax);
  put(out, "SupportUserArgs", details.supportUserArgs);
}

void emitProblemType(Emitter& out, const Problem& problem, Dialect dialect) {
  const ProblemType& type = problem.type;
  const bool batched = isBatched(problem);
  out << BeginMap;
  put(out, "OperationType", "GEMM");
  put(out, "DataType", numberOf(dataTypeOf(type), dialect));
  put(out, "DestDataType", numberOf({type.output}, dialect));
  put(out, "ComputeDataType", numberOf({type.compute}, dialect));
  put(out, "HighPrecisionAccumulate", problem.details.highPrecisionAccumulate);
  put(out, "F32XdlMathOp",
      type.multiplyA == DataType::TF32 ? numberOf({type.multiplyA}, dialect) : 0);
  put(out, "TransposeA", type.transposeA);
  put(out, "TransposeB", type.transposeB);
  put(out, "ComplexConjugateA", type.conjugateA);
  put(out, "ComplexConjugateB", type.conjugateB);
  put(out, "UseBeta", type.useBeta);
  put(out, "Batched", batched);
  put(out, "StridedBatched", type.batchMode != BatchMode::Pointers);
  put(out, "UseInitialStridesAB", problem.details.elementStridesAB);
  put(out, "UseInitialStridesCD", problem.details.elementStridesCD);
  putFixedStrides(out, "SetConstStrideA", problem.details.fixedStridesA);
  putFixedStrides(out, "SetConstStrideB", problem.details.fixedStridesB);
  if (dialect != Dialect::Classic) putLiteKeys(out, problem, dialect);
  // Derived from the keys above, but Tensile's parser wants them.
  put(out, "TotalIndices", batched ? 4 : 3);
  put(out, "NumIndicesC", batched ? 3 : 2);
  put(out, "IndicesFree", IntList{0, 1});
  put(out, "IndicesBatch", batched ? IntList{2} : IntList{});
  put(out, "IndicesSummation", IntList{batched ? 3 : 2});
  put(out, "IndexAssignmentsA", indicesOf(Operand::A, type));
  put(out, "IndexAssignmentsB", indicesOf(Operand::B, type));
  out << EndMap;
}

void emitSolution(Emitter& out, const NamedSolution& named, size_t index, const Problem& problem,
                  Dialect dialect, const char* language) {
  out << BeginMap;
  put(out, "SolutionIndex", index);
  put(out, "SolutionNameMin", named.name);
  put(out, "GemmtuneFamily", named.solution.family);
  put(out, "KernelLanguage", language);
  if (dialect != Dialect::Classic) put(out, "CustomKernelName", "");
  for (const auto& parameter : named.solution.parameters) {
    std::visit([&](const auto& value) { put(out, parameter.first, value); }, parameter.second);
  }
  out << YAML::Key << "ProblemType" << YAML::Value << Flow;
  emitProblemType(out, problem, dialect);
  out << EndMap;
}

void putVersions(Emitter& out, Dialect dialect) {
  out << YAML::Key << "MinimumRequiredVersion" << YAML::Value
      << (dialect == Dialect::Lite5 ? "5.0.0" : "4.33.0");
  put(out, "GemmtuneFormat", kLogicFormat);
  put(out, "GemmtuneDialect", std::string(nameOf(dialect)));
}

// As the long form of Exact writes a size.
IntList keyOf(const Shape& shape, const Problem& problem) {
  IntList key{shape.m,    shape.n,    shape.batch, shape.k,
              shape.d.ld, shape.c.ld, shape.a.ld,  shape.b.ld};
  if (!isBatched(problem)) key.erase(key.begin() + 2);
  return key;
}

void emitRows(Emitter& out, const Logic& logic) {
  out << BeginSeq;
  for (const LogicRow& row : logic.rows) {
    if (row.solution >= logic.solutions.size() || !std::isfinite(row.gflops)) {
      throw Error("the logic for {} lacks a solution or a speed", describe(row.shape));
    }
    out << Flow << BeginSeq;
    emit(out, keyOf(row.shape, logic.problem));
    out << Flow << BeginSeq << row.solution << fmt::format("{:.3f}", row.gflops) << EndSeq
        << EndSeq;
  }
  out << EndSeq;
}

void emitEpilogueCases(Emitter& out, const EpilogueCases& cases, Dialect dialect) {
  out << BeginMap;
  put(out, "BiasTypeArgs", numbersOf(cases.biasTypes, dialect));
  out << EndMap << BeginMap << YAML::Key << "ActivationArgs" << YAML::Value << Flow << BeginSeq;
  for (const std::string& activation : cases.activations) {
    out << BeginSeq << BeginMap;
    put(out, "Enum", activation);
    out << EndMap << EndSeq;
  }
  out << EndSeq << EndMap;
}

std::string textOf(const Emitter& out) { return std::string(out.c_str()) + '\n'; }

}  // namespace

std::string logicText(const Logic& logic) {
  // Tensile's parser takes no architecture but AMD's and "fallback".
  const bool amd = logic.architecture.starts_with("gfx");
  Emitter out;
  out << BeginSeq << Flow << BeginMap;
  putVersions(out, logic.dialect);
  put(out, "GemmtuneArchitecture", logic.architecture);
  out << EndMap;
  emit(out, logic.scheduleName);
  emit(out, amd ? logic.architecture.substr(0, logic.architecture.find(':')) : "fallback");
  out << Flow << BeginSeq << YAML::DoubleQuoted << logic.deviceName << EndSeq;
  emitProblemType(out, logic.problem, logic.dialect);
  out << BeginSeq;
  for (size_t i = 0; i < logic.solutions.size(); ++i) {
    emitSolution(out, logic.solutions[i], i, logic.problem, logic.dialect,
                 amd ? "Assembly" : "Source");
  }
  out << EndSeq;
  emit(out, isBatched(logic.problem) ? IntList{2, 3, 0, 1} : IntList{2, 0, 1});
  emitRows(out, logic);
  out << YAML::Null << YAML::Null << "DeviceEfficiency";  // no range logic, no tile selection
  if (logic.dialect != Dialect::Classic) emit(out, logic.libraryType);
  out << EndSeq;
  return textOf(out);
}

std::string benchmarkDataText(Dialect dialect, const Problem& problem, const Group& group,
                              const std::vector<NamedSolution>& solutions) {
  Emitter out;
  out << BeginSeq << Flow << BeginMap;
  putVersions(out, dialect);
  out << EndMap << BeginMap << YAML::Key << "ProblemSizes" << YAML::Value << BeginSeq;
  for (const Shape& shape : group.sizes) {
    out << BeginMap;
    put(out, "Exact", keyOf(shape, problem));
    out << EndMap;
  }
  out << EndSeq << EndMap;
  if (dialect != Dialect::Classic) emitEpilogueCases(out, group.epilogueCases, dialect);
  for (size_t i = 0; i < solutions.size(); ++i) {
    emitSolution(out, solutions[i], i, problem, dialect, "Source");
  }
  out << EndSeq;
  return textOf(out);
}

}  // namespace gemmtune
