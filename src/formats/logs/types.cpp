// The libraries' names for data types and for kinds of arithmetic.
#include <algorithm>
#include <string>
#include <unordered_map>

#include "formats/logs/meaning.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

using enum DataType;

struct Arithmetic {
  DataType compute;
  std::optional<DataType> narrowed;  // what operands are multiplied as
};

std::string_view withoutPrefix(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

Arithmetic arithmeticNamed(std::string_view name, AmdFloats& amd) {
  static const std::unordered_map<std::string_view, Arithmetic> known{
      {"compute16f", {F16}},
      {"compute32f", {F32}},
      {"compute64f", {F64}},
      {"compute32i", {I32}},
      {"compute32ffast16f", {F32, F16}},
      {"compute32ffast16bf", {F32, BF16}},
      {"compute32ffasttf32", {F32, TF32}},
      {"compute32xf", {F32, TF32}},
      {"compute32f16f", {F32, F16}},
      {"compute32f16bf", {F32, BF16}},
      {"compute32f8ffnuz", {F32, F8Fnuz}},
      {"f32f8r", {F32, F8}},
      {"f32f8fnuzr", {F32, F8Fnuz}},
      {"f32f16r", {F32, F16}},
      {"f32fastf16r", {F32, F16}},
      {"f32bf16r", {F32, BF16}},
      {"f32fastbf16r", {F32, BF16}}};
  name = withoutPrefix(withoutPrefix(name, "CUBLAS_"), "c_");
  // These suffixes say only how the vendor reaches the precision, so they are dropped.
  name = cut(cut(name, "_PEDANTIC").first, "_EMULATED").first;
  if (const auto found = known.find(folded(name)); found != known.end()) return found->second;
  const DataType type = typeNamed(name, amd);
  return storageOf(type) != type ? Arithmetic{F32, type} : Arithmetic{type};
}

Arithmetic arithmeticOf(const Record& record, DataType operand, AmdFloats& amd) {
  Arithmetic arithmetic{isInteger(operand) ? I32 : F32};
  if (operand == F64 || operand == ComplexF64) arithmetic.compute = F64;
  if (record.has(Field::Compute)) arithmetic = arithmeticNamed(record[Field::Compute], amd);
  if (isComplex(operand) && !isComplex(arithmetic.compute)) {
    return {arithmetic.compute == F64 ? ComplexF64 : ComplexF32};
  }
  // rocBLAS gives its xf32 mode as a number.
  const std::string mode = folded(record[Field::MathMode]);
  if (!arithmetic.narrowed && (mode == "1" || holds(mode, "tf32") || holds(mode, "xf32"))) {
    arithmetic.narrowed = TF32;
  }
  if (record.ofHipblasLt && arithmetic.compute == F16) arithmetic.compute = F32;
  // Sums of integers may be scaled as floats.
  if (arithmetic.compute == I32 && record.has(Field::ScaleType)) {
    arithmetic.compute = typeNamed(record[Field::ScaleType], amd);
  }
  return arithmetic;
}

// Returns what A and B are multiplied as.
std::pair<DataType, DataType> multipliedTypes(DataType a, DataType b, const Arithmetic& arithmetic,
                                              bool ofHipblasLt) {
  // hipBLASLt converts to the type that the compute type names, and otherwise to the narrower.
  if (ofHipblasLt && arithmetic.narrowed.value_or(TF32) != TF32) {
    return {*arithmetic.narrowed, *arithmetic.narrowed};
  }
  DataType common = bytesOf(b) > bytesOf(a) ? b : a;
  if (ofHipblasLt) common = bytesOf(b) < bytesOf(a) ? b : a;
  if (common == F32) common = arithmetic.narrowed.value_or(F32);
  // Only 8-bit floats of two kinds are multiplied as they are.
  return {common, bytesOf(a) == bytesOf(b) && common == a ? b : common};
}

}  // namespace

DataType typeNamed(std::string_view name, AmdFloats& amd) {
  static const auto types = [] {
    std::unordered_map<std::string, DataType> byName;
    for (const DataTypeTraits& row : dataTypes()) {
      if (row.aliases.empty()) continue;
      byName.emplace(folded(row.name), row.type);
      for (const std::string_view one : wordsOf(row.aliases, " "))
        byName.emplace(folded(one), row.type);
    }
    return byName;
  }();
  const std::string word = folded(withoutPrefix(withoutPrefix(name, "CUDA_"), "torch."));
  const auto found = types.find(word);
  if (found == types.end()) throw Unreadable("the type '{}' is not supported", printable(name));
  if (word == "f8r" || word == "bf8r") {
    amd.seen = true;
    if (amd.fnuz) return found->second == F8 ? F8Fnuz : BF8Fnuz;
  }
  return found->second;
}

void readTypes(const Record& record, AmdFloats& amd, ProblemType& type) {
  const auto typeIn = [&](std::initializer_list<Field> fields, DataType absent) {
    const std::string_view name = record.firstOf(fields);
    return name.empty() ? absent : typeNamed(name, amd);
  };
  // A table's only type may stand in a column "dtype", which reads as d_type.
  const DataType a = typeIn({Field::TypeA, Field::Type, Field::TypeB, Field::TypeD}, F32);
  const DataType b = typeIn({Field::TypeB, Field::Type}, a);
  type.a.stored = storageOf(a);
  type.b.stored = storageOf(b);

  const Arithmetic arithmetic = arithmeticOf(record, type.a.stored, amd);
  type.compute = arithmetic.compute;
  const auto [asA, asB] = multipliedTypes(a, b, arithmetic, record.ofHipblasLt);
  type.a.multiplied = typeIn({Field::MultiplyA, Field::Multiply}, asA);
  type.b.multiplied = typeIn({Field::MultiplyB, Field::Multiply}, asB);

  const DataType wide = bytesOf(a) >= bytesOf(b) ? type.a.stored : type.b.stored;
  const DataType usual = isInteger(wide) ? I32 : bytesOf(wide) == 1 ? F32 : wide;
  type.output = storageOf(typeIn({Field::TypeD, Field::TypeC}, usual));
}

}  // namespace gemmtune::logs
