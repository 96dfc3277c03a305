#include "formats/config/tensile_type.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "formats/config/feature_keys.h"

namespace gemmtune {
namespace {

using enum DataType;

constexpr int kAbsent = -1;

struct Spelling {
  TensileType type;
  std::string_view letters;
  std::array<std::string_view, 2> words;  // in lower case
  std::array<int, 3> numbers;             // in the order of Dialect
};

// F8 and B8 mean the FNUZ kinds in classic and lite, and the OCP kinds in lite5.
constexpr std::array kSpellings{
    Spelling{{F32}, "S", {"single", "float"}, {0, 0, 0}},
    Spelling{{F64}, "D", {"double"}, {1, 1, 1}},
    Spelling{{ComplexF32}, "C", {"complexsingle", "complexfloat"}, {2, 2, 2}},
    Spelling{{ComplexF64}, "Z", {"complexdouble"}, {3, 3, 3}},
    Spelling{{F16}, "H", {"half"}, {4, 4, 4}},
    Spelling{{I8x4}, "4xi8", {"int8x4"}, {5, 5, 5}},
    Spelling{{I32}, "I", {"int32"}, {6, 6, 6}},
    Spelling{{BF16}, "B", {"bfloat16"}, {7, 7, 7}},
    Spelling{{I8}, "I8", {"int8"}, {8, 8, 8}},
    Spelling{{I64}, "I64", {"int64"}, {kAbsent, 9, 9}},
    Spelling{{TF32}, "X", {"xfloat32"}, {9, 10, 10}},
    Spelling{{F8Fnuz}, "F8", {"float8"}, {10, 11, kAbsent}},
    Spelling{{BF8Fnuz}, "B8", {"bfloat8"}, {11, 12, kAbsent}},
    Spelling{{F8Fnuz, BF8Fnuz}, "F8B8", {"float8bfloat8"}, {12, 13, kAbsent}},
    Spelling{{BF8Fnuz, F8Fnuz}, "B8F8", {"bfloat8float8"}, {13, 14, kAbsent}},
    Spelling{{F8Fnuz}, "F8N", {"float8_fnuz"}, {kAbsent, kAbsent, 11}},
    Spelling{{BF8Fnuz}, "B8N", {"bfloat8_fnuz"}, {kAbsent, kAbsent, 12}},
    Spelling{{F8Fnuz, BF8Fnuz}, "F8B8N", {"float8bfloat8_fnuz"}, {kAbsent, kAbsent, 13}},
    Spelling{{BF8Fnuz, F8Fnuz}, "B8F8N", {"bfloat8float8_fnuz"}, {kAbsent, kAbsent, 14}},
    Spelling{{F8}, "F8", {"float8"}, {kAbsent, kAbsent, 15}},
    Spelling{{BF8}, "B8", {"bfloat8"}, {kAbsent, kAbsent, 16}},
    Spelling{{F8, BF8}, "F8B8", {"float8bfloat8"}, {kAbsent, kAbsent, 17}},
    Spelling{{BF8, F8}, "B8F8", {"bfloat8float8"}, {kAbsent, kAbsent, 18}},
};

std::vector<DataType> withEightBitFloats(std::vector<DataType> types) {
  for (const DataTypeTraits& row : dataTypes()) {
    if (isEightBitFloat(row.type)) types.push_back(row.type);
  }
  return types;
}

int numberIn(Dialect dialect, const Spelling& row) {
  return row.numbers.at(static_cast<size_t>(dialect));
}

const Spelling* findSpelled(std::string_view spelling, Dialect dialect) {
  constexpr std::string_view kPrefix = "tensiledatatype";
  std::string word = yaml::lowerCase(spelling);
  if (word.starts_with(kPrefix)) word.erase(0, kPrefix.size());
  if (word.empty()) return nullptr;
  for (const Spelling& row : kSpellings) {
    if (numberIn(dialect, row) == kAbsent) continue;
    if (word == yaml::lowerCase(row.letters) || std::ranges::count(row.words, word) > 0 ||
        word == std::to_string(numberIn(dialect, row))) {
      return &row;
    }
  }
  return nullptr;
}

const Spelling* findRow(TensileType type, Dialect dialect) {
  for (const Spelling& row : kSpellings) {
    if (row.type == type && numberIn(dialect, row) != kAbsent) return &row;
  }
  return nullptr;
}

const Spelling& rowOf(TensileType type, Dialect dialect) {
  if (const Spelling* row = findRow(type, dialect)) return *row;
  throw Error("the {} dialect has no type for {} times {}", nameOf(dialect), nameOf(type.a),
              nameOf(type.b));
}

std::string indexLetters(const ProblemType& type) {
  const auto letters = [&](Operand operand, bool conjugated) {
    std::string text;
    for (const int index : indicesOf(operand, type)) text += static_cast<char>('i' + index);
    return conjugated ? text + 'C' : text;
  };
  return fmt::format("C{}_A{}_B{}", type.grouping == Grouping::None ? "ij" : "ijk",
                     letters(Operand::A, type.a.conjugated),
                     letters(Operand::B, type.b.conjugated));
}

std::string typeLetters(const ProblemType& type, std::string_view narrowType, Dialect dialect) {
  const auto letters = [&](TensileType one) {
    return one == TensileType{F8Fnuz} && !narrowType.empty() ? narrowType : lettersOf(one, dialect);
  };
  const TensileType data = dataTypeOf(type);
  std::string text;
  if (type.a.stored != data.a || type.b.stored != data.b) {
    // An operand that is stored as it is multiplied has the DataType, even if that is a pair.
    text =
        fmt::format("_{}{}", letters(type.a.stored == data.a ? data : TensileType{type.a.stored}),
                    letters(type.b.stored == data.b ? data : TensileType{type.b.stored}));
  }
  text += fmt::format("_{}", letters(data));
  const std::string triple =
      fmt::format("{}/{}/{}", letters(data), letters({type.output}), letters({type.compute}));
  const bool allEqual = data == TensileType{type.output} && type.output == type.compute;
  const bool omitted = dialect != Dialect::Classic &&
                       (triple == "I8/I8/I" || triple == "B8/B/S" || triple == "B8F8/B/S");
  if (allEqual || omitted) return text;
  return fmt::format("{}{}{}_", text, letters({type.output}), letters({type.compute}));
}

std::string_view when(bool condition, std::string_view text) { return condition ? text : ""; }

std::string classicSuffix(const Problem& problem, const RefusedFeatures& refused) {
  std::string text(when(problem.type.useBeta, "B"));
  text += when(problem.details.highPrecisionAccumulate, "H");
  text += when(refused.fp16AltImpl, refused.fp16AltImplRound ? "RZ" : "R");
  text += when(problem.details.elementStridesAB, "I");
  text += when(problem.details.elementStridesCD, "Ic");
  text += when(problem.type.grouping == Grouping::PointerBatch, "_GB");
  text += when(problem.type.a.multiplied == TF32, "_MX");
  text += when(problem.type.a.multiplied == TF32x3, "_MX3");
  text += when(problem.type.epilogue.stochasticRounding, "_SR");
  return text;
}

std::string biasSuffix(const ProblemType& type, Dialect dialect) {
  if (type.epilogue.bias == VectorSide::None) return {};
  std::string text = "_Bias";
  if (type.epilogue.biasTypes != defaultBiasTypes(type, dialect)) {
    for (const DataType bias : type.epilogue.biasTypes) text += lettersOf({bias}, dialect);
  }
  if (!type.epilogue.gradient) return text;
  return text + "_BiasSrc" + "DAB"[static_cast<size_t>(type.epilogue.biasSource)];
}

std::string liteSuffix(const Problem& problem, const RefusedFeatures& refused, Dialect dialect) {
  const ProblemType& type = problem.type;
  const Epilogue& epilogue = type.epilogue;
  const TypeDetails& details = problem.details;
  std::string text(when(type.a.multiplied == TF32, "_MX_"));
  text += when(type.a.multiplied == TF32x3, "_MX3_");
  text += when(type.useBeta, "B");
  text += when(details.highPrecisionAccumulate, "H");
  text += when(details.elementStridesAB, "I");
  text += when(details.elementStridesCD, "Ic");
  text += biasSuffix(type, dialect);
  const VectorSide side = std::max(epilogue.bias, epilogue.alphaVector);
  text += when(side == VectorSide::N, "_FDN");
  text += when(side == VectorSide::Either, "_FDMN");
  if (epilogue.outputE) {
    text += epilogue.gradient ? "_Grad" : "_Aux";
    text += lettersOf({epilogue.typeE}, dialect);
  }
  text += when(epilogue.amax, "_AmaxD");
  text += when(refused.sparse != 0, refused.sparse == 2 ? "_SPB" : "_SPA");
  text += details.groupedGemm ? "_GG" : when(type.grouping == Grouping::PointerBatch, "_GB");
  if (epilogue.activation) {
    text += details.hipblasltActivations ? "_HA" : "_A";
    text += lettersOf({details.activationType.value_or(type.compute)}, dialect);
  }
  text += when(details.activationNoGuard, "NG");
  text += when(type.a.scale == ScaleKind::Scalar, "_SAB");
  text += when(type.a.scale == ScaleKind::Vector, "_SABV");
  text += when(epilogue.scaleCD, "_SCD");
  text += when(epilogue.alphaVector != VectorSide::None, "_SAV");
  for (const EpilogueOp* op : epilogueOpsOf(type)) {
    // TensileLite's names leave out stochastic rounding.
    const bool isTensiles = op->isInFormat1 || op == epilogueOp("gradient") ||
                            op == epilogueOp("bias_source") ||
                            op == epilogueOp("stochastic_rounding");
    if (!isTensiles) text += fmt::format("_{}{}", op->key, type.settingOf(*op));
  }
  text += featureSuffix(type, dialect);
  text += when(details.supportUserArgs, "_UserArgs");
  return text;
}

}  // namespace

TensileType readTensileType(const yaml::Node& node, std::string_view key, Dialect dialect) {
  if (const Spelling* row = findSpelled(node.text, dialect)) return row->type;
  std::vector<std::string_view> valid;
  for (const Spelling& row : kSpellings) {
    if (numberIn(dialect, row) != kAbsent) valid.push_back(row.letters);
  }
  node.mustBe(key, fmt::format("one of {}", fmt::join(valid, ", ")));
}

bool isLite5Spelling(std::string_view spelling) {
  return isBlockScaledSpelling(spelling) || (findSpelled(spelling, Dialect::Lite5) != nullptr &&
                                             findSpelled(spelling, Dialect::Lite) == nullptr);
}

bool isBlockScaledSpelling(std::string_view spelling) {
  const std::string word = yaml::lowerCase(spelling);
  // Logic has the numbers of Float6, BFloat6 and Float4.
  return word == "19" || word == "20" || word == "21" || word == "i4" || word == "int4" ||
         std::ranges::any_of(
             std::array{"f4", "f6", "b6", "float4", "float6"},
             [&](std::string_view part) { return word.starts_with(part) || word.ends_with(part); });
}

bool isNameable(TensileType type, Dialect dialect) { return findRow(type, dialect) != nullptr; }

std::string_view lettersOf(TensileType type, Dialect dialect) {
  // Few keys take these types, so they have no row in the table of spellings.
  if (isPacked(type.a) || type.a == E8) return type.a == I4 ? "I4" : type.a == F4 ? "F4" : "E8";
  return rowOf(type, dialect).letters;
}

int numberOf(TensileType type, Dialect dialect) { return numberIn(dialect, rowOf(type, dialect)); }

std::vector<DataType> outputsOf(DataType data, DataType compute) {
  if (data == compute &&
      std::ranges::count(std::array{F32, F64, ComplexF32, ComplexF64, F16}, data) > 0)
    return {data};
  if (compute == I32 && data == I8x4) return {I32};
  if (compute == I32 && data == I8) return {I32, I8};
  if (compute != F32) return {};
  if (data == F16) return withEightBitFloats({F16, F32});
  if (data == BF16) return {BF16, F32, F16};
  if (data == I8) return {I32, I8, F16, BF16, F32};
  if (isEightBitFloat(data)) return withEightBitFloats({F32, F16, BF16});
  return {};
}

TensileType dataTypeOf(const ProblemType& type) {
  return {storageOf(type.a.multiplied), storageOf(type.b.multiplied)};
}

std::variant<bool, int, const char*> valueOfKey(const EpilogueOp& op, const ProblemType& type) {
  const int setting = type.settingOf(op);
  if (op.form == EpilogueOp::Form::Flag) return setting != 0;
  if (op.form == EpilogueOp::Form::Side) return setting;
  if (setting == 0 && !op.usualChoice.empty()) return op.usualChoice.data();
  return setting == 0 ? "" : op.choices.at(setting - 1).data();
}

std::vector<int> indicesOf(Operand operand, const ProblemType& type) {
  const bool batched = type.grouping != Grouping::None;
  const int k = batched ? 3 : 2;
  std::vector<int> indices = operand == Operand::A ? std::vector{0, k} : std::vector{k, 1};
  if (operand == Operand::A ? type.a.transposed : type.b.transposed)
    std::swap(indices[0], indices[1]);
  if (batched) indices.push_back(2);
  return indices;
}

DataTypeList inTensilesOrder(std::vector<DataType> types, Dialect dialect) {
  std::ranges::sort(types, {}, [&](DataType one) { return numberOf({one}, dialect); });
  DataTypeList list;
  for (const DataType type : types) {
    if (std::ranges::count(list, type) == 0) list.add(type);
  }
  return list;
}

DataTypeList defaultBiasTypes(const ProblemType& type, Dialect dialect) {
  std::vector types{dataTypeOf(type).a, type.output, type.compute};
  std::erase(types, I8);
  return inTensilesOrder(types, dialect);
}

std::string operationName(const Problem& problem, const RefusedFeatures& refused, Dialect dialect) {
  return (refused.indices.empty() ? indexLetters(problem.type) : refused.indices) +
         typeLetters(problem.type, refused.narrowType, dialect) +
         (dialect == Dialect::Classic ? classicSuffix(problem, refused)
                                      : liteSuffix(problem, refused, dialect)) +
         std::string(when(problem.type.a.prepacked, "_PPA")) +
         std::string(when(problem.type.batchInvariant, "_BI"));
}

}  // namespace gemmtune
