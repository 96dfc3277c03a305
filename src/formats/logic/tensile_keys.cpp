#include "formats/logic/tensile_keys.h"

#include <algorithm>
#include <array>

#include "formats/config/feature_keys.h"
#include "formats/config/tensile_type.h"

namespace gemmtune {
namespace {

using yaml::FlowMap;

void putLiteKeys(FlowMap& out, const Problem& problem, Dialect dialect) {
  const ProblemType& type = problem.type;
  const Epilogue& epilogue = type.epilogue;
  const TypeDetails& details = problem.details;
  const TensileType data = dataTypeOf(type);
  if (!isPacked(type.a.stored)) {
    out.put("DataTypeA",
            numberOf(type.a.stored == data.a ? data : TensileType{type.a.stored}, dialect));
  }
  out.put("DataTypeB",
          numberOf(type.b.stored == data.b ? data : TensileType{type.b.stored}, dialect));
  out.put("DataTypeE", numberOf({epilogue.outputE ? epilogue.typeE : type.output}, dialect));
  for (const EpilogueOp& op : kEpilogueOps) {
    if (!op.isInFormat1 && !type.has(op)) continue;
    std::visit([&](auto value) { out.put(op.key, value); }, valueOfKey(op, type));
  }
  out.put("BiasDataTypeList", numbersOf(epilogue.biasTypes, dialect));
  const char* activations = details.hipblasltActivations ? "hipblaslt_all" : "all";
  out.put("ActivationType", epilogue.activation ? activations : "none");
  out.put("ActivationComputeDataType",
          numberOf({details.activationType.value_or(type.compute)}, dialect));
  out.put("ActivationNoGuard", details.activationNoGuard);
  out.put("SupportUserArgs", details.supportUserArgs);
  if (details.groupedGemm) out.put("GroupedGemm", true);
  for (const auto& [key, text] : featureKeysOf(type, dialect)) out.putText(key, text);
}

}  // namespace

FlowMap parameterKeys(const Parameters& parameters) {
  FlowMap out;
  for (const auto& parameter : parameters) {
    std::visit([&](const auto& value) { out.put(parameter.first, value); }, parameter.second);
  }
  return out;
}

FlowMap problemTypeKeys(const Problem& problem, Dialect dialect) {
  const ProblemType& type = problem.type;
  const bool batched = type.grouping != Grouping::None;
  FlowMap out;
  out.put("OperationType", "GEMM");
  out.put("DataType", numberOf(dataTypeOf(type), dialect));
  out.put("DestDataType", numberOf({type.output}, dialect));
  out.put("ComputeDataType", numberOf({type.compute}, dialect));
  out.put("HighPrecisionAccumulate", problem.details.highPrecisionAccumulate);
  out.put("F32XdlMathOp",
          type.a.multiplied == DataType::TF32 ? numberOf({type.a.multiplied}, dialect) : 0);
  if (type.a.multiplied == DataType::TF32x3) out.put("TripleTF32", true);
  if (type.batchInvariant) out.put("BatchInvariant", true);
  if (type.a.prepacked) out.put("PrepackedA", true);
  out.put("TransposeA", type.a.transposed);
  out.put("TransposeB", type.b.transposed);
  out.put("ComplexConjugateA", type.a.conjugated);
  out.put("ComplexConjugateB", type.b.conjugated);
  out.put("UseBeta", type.useBeta);
  out.put("Batched", batched);
  out.put("StridedBatched", type.grouping != Grouping::PointerBatch);
  out.put("UseInitialStridesAB", problem.details.elementStridesAB);
  out.put("UseInitialStridesCD", problem.details.elementStridesCD);
  out.put("SetConstStrideA", problem.details.fixedStridesA);
  out.put("SetConstStrideB", problem.details.fixedStridesB);
  if (dialect != Dialect::Classic) {
    putLiteKeys(out, problem, dialect);
  } else if (type.epilogue.stochasticRounding) {
    out.put("StochasticRounding", true);
  }
  return out;
}

FlowMap derivedTypeKeys(const ProblemType& type) {
  const bool batched = type.grouping != Grouping::None;
  FlowMap out;
  out.put("TotalIndices", batched ? 4 : 3);
  out.put("NumIndicesC", batched ? 3 : 2);
  out.put("IndicesFree", IntList{0, 1});
  out.put("IndicesBatch", batched ? IntList{2} : IntList{});
  out.put("IndicesSummation", IntList{batched ? 3 : 2});
  out.put("IndexAssignmentsA", indicesOf(Operand::A, type));
  out.put("IndexAssignmentsB", indicesOf(Operand::B, type));
  return out;
}

std::vector<int> numbersOf(std::span<const DataType> types, Dialect dialect) {
  std::vector<int> numbers;
  numbers.reserve(types.size());
  for (const DataType type : types) numbers.push_back(numberOf({type}, dialect));
  return numbers;
}

IntList keyOf(const Shape& shape, const ProblemType& type) {
  IntList key{shape.m,    shape.n,    shape.batch, shape.k,
              shape.d.ld, shape.c.ld, shape.a.ld,  shape.b.ld};
  if (type.grouping == Grouping::None) key.erase(key.begin() + 2);
  return key;
}

bool keyTellsStrides(const Shape& shape, const ProblemType& type) {
  return std::ranges::all_of(kKeyOrder, [&](const auto& operand) {
    const MatrixLayout layout = layoutOf(operand.first, type, shape);
    const auto [element, ld, batch] = layout.strides;
    const int64_t dense = layout.denseBatchStride();
    return element == 1 && ld >= layout.rows && (dense == INT64_MAX || batch == dense);
  });
}

bool isDense(const Shape& shape, const ProblemType& type) {
  return keyTellsStrides(shape, type) && std::ranges::all_of(kKeyOrder, [&](const auto& operand) {
           return (shape.*operand.second).ld == layoutOf(operand.first, type, shape).rows;
         });
}

}  // namespace gemmtune
