// cuBLASLt's log, and hipBLASLt's trace log, which follows its form.
#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "formats/logs/vendors.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

struct MatrixDescriptor {
  std::string_view type, rows, cols, ld, batch, stride, batchMode;
  bool rowMajor = false;
};

// Returns the words of `name=[...]`.
std::vector<std::string_view> descriptorWords(std::string_view line, std::string_view name) {
  const std::string_view rest = cut(line, std::string(name) + "=[").second;
  if (!holds(rest, "]")) throw Unreadable("{} is missing", name);
  // Another program's output may bring brackets of its own.
  if (holds(cut(rest, "]").first, "[")) throw Unreadable("{} is cut short", name);
  return wordsOf(cut(rest, "]").first, " \t");
}

MatrixDescriptor readMatrix(std::string_view line, std::string_view name) {
  static const std::map<std::string_view, std::string_view MatrixDescriptor::*> members{
      {"type", &MatrixDescriptor::type},
      {"rows", &MatrixDescriptor::rows},
      {"cols", &MatrixDescriptor::cols},
      {"ld", &MatrixDescriptor::ld},
      {"batchCount", &MatrixDescriptor::batch},
      {"stridedBatchOffset", &MatrixDescriptor::stride},
      {"batchMode", &MatrixDescriptor::batchMode},
      {"batch_count", &MatrixDescriptor::batch},
      {"batch_stride", &MatrixDescriptor::stride}};
  MatrixDescriptor matrix;
  for (const std::string_view word : descriptorWords(line, name)) {
    const auto [key, value] = cut(word, "=");
    if (const auto member = members.find(key); member != members.end()) {
      matrix.*member->second = value;
    } else if (value == "ORDER_ROW" || value == "ORDER_COL") {
      matrix.rowMajor = value == "ORDER_ROW";
    } else {
      throw Unreadable("'{}' in {} is not supported", printable(word), name);
    }
  }
  // cuBLASLt leaves out a field at its default, and the batch stride's default is 0.
  if (matrix.stride.empty()) matrix.stride = "0";
  return matrix;
}

// EPILOGUE_GELU_AUX_BIAS gives "GELU+e+BIAS+".
std::string epilogueWords(std::string_view name) {
  // For ReLU, cuBLASLt's auxiliary output is a mask of bits. hipBLASLt's has its own prefix.
  if (!holds(name, "EPILOGUE_") || holds(name, "GRAD") || holds(name, "_DGELU") ||
      holds(name, "_DRELU") || name.starts_with("EPILOGUE_RELU_AUX")) {
    throw Unreadable("{} is not supported", printable(name));
  }
  std::string words;
  for (const std::string_view word : wordsOf(cut(name, "EPILOGUE_").second, "_")) {
    if (word != "DEFAULT" && word != "EXT") (words += word == "AUX" ? "e" : word) += '+';
  }
  return words;
}

void readComputeField(std::string_view word, Record& record, LineContent& content) {
  static const std::map<std::string_view, Field> operands{{"aScalePointer", Field::ScaleA},
                                                          {"bScalePointer", Field::ScaleB},
                                                          {"cScalePointer", Field::ScaleC},
                                                          {"dScalePointer", Field::ScaleD},
                                                          {"amaxDPointer", Field::Amax}};
  constexpr std::array<std::string_view, 6> kWithoutEffect{
      "biasPointer",        "smCountTarget", "fastAccumulationFlag",
      "epilogueAuxPointer", "epilogueAuxLd", "epilogueAuxBatchStride"};
  const auto [key, value] = cut(word, "=");
  if (const auto operand = operands.find(key); operand != operands.end()) {
    if (!record.has(operand->second)) record.set(operand->second, "true");
  } else if (key.ends_with("ScaleMode")) {
    if (holds(value, "OUTER_VEC")) {
      record.set(Field::ScaleA, "vector");
    } else if (!holds(value, "SCALAR")) {
      throw Unreadable("block scaling is not supported");
    }
  } else if (key == "pointerMode") {
    if (holds(value, "VECTOR")) record.set(Field::AlphaVector, "true");
  } else if (key == "epilogue") {
    record.set(Field::Epilogue, content.keep(epilogueWords(value)));
  } else if (!record.setNamed(key, value) && std::ranges::count(kWithoutEffect, key) == 0) {
    content.unknownFields.push_back(key);
  }
}

// Returns the operation on the transpose of the matrix.
std::string_view flipped(std::string_view operation) {
  if (operation == "OP_C") return "R";
  return operation == "OP_T" ? "N" : "T";
}

}  // namespace

LineContent readLtTraceLine(const Piece& piece) {
  const auto [function, arguments] = cut(cut(piece.text, "[Trace][").second, "]");
  if (!function.ends_with("Matmul") && function != "rocblaslt_matmul") return {};
  LineContent content;
  Record& record = content.records.emplace_back();
  record.ofHipblasLt = function == "rocblaslt_matmul";
  MatrixDescriptor a = readMatrix(arguments, "Adesc");
  MatrixDescriptor b = readMatrix(arguments, "Bdesc");
  const MatrixDescriptor c = readMatrix(arguments, "Cdesc");
  MatrixDescriptor d = readMatrix(arguments, "Ddesc");
  for (const std::string_view word : descriptorWords(arguments, "computeDesc")) {
    readComputeField(word, record, content);
  }
  std::string_view opA = record.has(Field::TransA) ? record[Field::TransA] : "OP_N";
  std::string_view opB = record.has(Field::TransB) ? record[Field::TransB] : "OP_N";
  record.set(Field::K, opA == "OP_N" ? a.cols : a.rows);
  // Two processes' lines may be spliced into one.
  if ((opA == "OP_N" ? a.rows : a.cols) != d.rows || (opB == "OP_N" ? b.cols : b.rows) != d.cols ||
      (opB == "OP_N" ? b.rows : b.cols) != record[Field::K]) {
    throw Unreadable("the sizes of A, B and D do not fit together");
  }
  if (c.rowMajor != d.rowMajor || (d.rowMajor && record.has(Field::Epilogue))) {
    throw Unreadable("a row-major C or D is supported only if both are, and with no epilogue");
  }
  // A row-major D is the column-major result of the transposed product.
  if (a.rowMajor != d.rowMajor) opA = flipped(opA);
  if (b.rowMajor != d.rowMajor) opB = flipped(opB);
  if (d.rowMajor) {
    std::swap(a, b);
    std::swap(opA, opB);
    std::swap(d.rows, d.cols);
  }
  using enum Field;
  const std::string_view beta = cut(cut(arguments, " beta=").second, " ").first;
  for (const auto& [field, value] : {std::pair{M, d.rows},
                                     {N, d.cols},
                                     {Batch, d.batch},
                                     {BatchMode, d.batchMode},
                                     {TransA, opA},
                                     {TypeA, a.type},
                                     {Lda, a.ld},
                                     {StrideA, a.stride},
                                     {TransB, opB},
                                     {TypeB, b.type},
                                     {Ldb, b.ld},
                                     {StrideB, b.stride},
                                     {TypeC, c.type},
                                     {Ldc, c.ld},
                                     {StrideC, c.stride},
                                     {TypeD, d.type},
                                     {Ldd, d.ld},
                                     {StrideD, d.stride}}) {
    record.set(field, value);
  }
  if (realIn(beta)) record.set(Beta, beta);
  requireLayout(record);
  record.require({TypeA, TypeB, TypeD, Compute});
  if (record.ofHipblasLt) return content;
  // With an 8-bit D, the bias has C's type.
  if (!record.has(BiasType) && d.type.starts_with("R_8F")) record.set(BiasType, c.type);
  if (!record.has(BiasType) && a.type == "R_8I") record.set(BiasType, record[ScaleType]);
  if (!record.has(BiasType) && a.type.starts_with("R_8F") && d.type == "R_32F") {
    record.set(BiasType, "R_16BF");
  }
  return content;
}

}  // namespace gemmtune::logs
