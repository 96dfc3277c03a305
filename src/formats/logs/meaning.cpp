#include "formats/logs/meaning.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "formats/config/limits.h"
#include "formats/logs/words.h"
#include "gemm/features.h"

namespace gemmtune::logs {
namespace {

struct OperandFields {
  Operand operand;
  Strides Shape::* strides;
  Field ld, stride;
};
constexpr std::array kOperandFields{
    OperandFields{Operand::A, &Shape::a, Field::Lda, Field::StrideA},
    OperandFields{Operand::B, &Shape::b, Field::Ldb, Field::StrideB},
    OperandFields{Operand::C, &Shape::c, Field::Ldc, Field::StrideC},
    OperandFields{Operand::D, &Shape::d, Field::Ldd, Field::StrideD}};

int64_t extentIn(const Record& record, Field field, int64_t absent) {
  if (!record.has(field)) return absent;
  const int64_t value = integerIn(record[field]).value_or(-1);
  if (value < 0 || value > kMaxExtent) record.mustBe(field, "a whole number from 0 to 2^40");
  return value;
}

// Returns the letter as BLAS writes it: n, t, c, or r for conjugated and not transposed.
char operationIn(const Record& record, Field field) {
  std::string word = folded(record[field]);
  if (const size_t prefix = word.find("op"); prefix != word.npos) word.erase(0, prefix + 2);
  if (word == "conjg") return 'r';
  // These are the values of CBLAS's enumeration, which rocBLAS shares.
  if (word == "111" || word == "112" || word == "113") return "ntc"[word.back() - '1'];
  if (word.size() == 1 && holds("ntcr", word)) return word[0];
  if (!record.has(field) || word == "0" || word == "false" || word == "no") return 'n';
  if (word == "1" || word == "true" || word == "yes" || word == "y") return 't';
  record.mustBe(field, "N, T, C or R");
}

void readLayout(const Record& record, ProblemType& type) {
  if (folded(record[Field::Order]).starts_with("row")) {
    throw Unreadable(
        "sizes must be column-major; for a row-major product, swap M with N and A with B");
  }
  std::string letters{operationIn(record, Field::TransA), operationIn(record, Field::TransB)};
  if (record.has(Field::Layout)) {
    const std::string both = folded(record[Field::Layout]);
    if (both.size() != 2 || both.find_first_not_of("ntcr") != both.npos) {
      record.mustBe(Field::Layout, "the transposes of a column-major call, such as TN");
    }
    if ((record.has(Field::TransA) || record.has(Field::TransB)) && both != letters) {
      record.mustBe(Field::Layout, "what trans_a and trans_b say");
    }
    letters = both;
  }
  type.a.transposed = letters[0] == 't' || letters[0] == 'c';
  type.b.transposed = letters[1] == 't' || letters[1] == 'c';
  type.a.conjugated = isComplex(type.a.stored) && (letters[0] == 'c' || letters[0] == 'r');
  type.b.conjugated = isComplex(type.b.stored) && (letters[1] == 'c' || letters[1] == 'r');
}

Grouping batchModeIn(const Record& record) {
  const std::string word = folded(record[Field::BatchMode]);
  // The numbers are those of hipblasLtBatchMode_t.
  if (word.empty() || word == "0" || word.ends_with("strided")) return Grouping::StridedBatch;
  if (word == "1" || holds(word, "pointer")) return Grouping::PointerBatch;
  if (word == "2") throw Unreadable("grouped GEMMs are not supported");
  if (word != "none") record.mustBe(Field::BatchMode, "strided, pointers or none");
  if (extentIn(record, Field::Batch, 1) > 1) record.mustBe(Field::Batch, "1 with batch_mode none");
  return Grouping::None;
}

void readStrides(const Record& record, LoggedGemm& gemm) {
  const ProblemType& type = gemm.kind.type;
  Shape& shape = gemm.shape;
  for (const auto& [operand, member, ldField, strideField] : kOperandFields) {
    const MatrixLayout layout = layoutOf(operand, type, shape);
    Strides& strides = shape.*member;
    const bool followsC = operand == Operand::D && !record.has(Field::Ldd);
    strides.ld = extentIn(record, ldField, followsC ? shape.c.ld : 0);
    if (strides.ld != 0 && strides.ld < layout.rows && layout.columns > 1) {
      if (!record.raisesStrides) {
        record.mustBe(ldField, fmt::format("at least {} (matrices are column-major)", layout.rows));
      }
      gemm.raised = true;
    }
    strides.ld = std::max(strides.ld, layout.rows);
    if (strides.ld > kMaxExtent / layout.columns) {
      throw Unreadable("a matrix spans more than the limit of 2^40 elements");
    }
    strides.batch = layout.isDivided ? 0 : strides.ld * layout.columns;
    // Logs hold any stride where none is used, and those calls are all one size.
    if (shape.batch == 1 || type.grouping != Grouping::StridedBatch) continue;
    const bool likeC = operand == Operand::D && strides.ld == shape.c.ld && shape.c.batch != 0;
    strides.batch = extentIn(record, strideField, likeC ? shape.c.batch : strides.batch);
    // C is the output too, where there is no D.
    const bool isWritten =
        operand == Operand::D || (operand == Operand::C && !record.has(Field::StrideD));
    if (record.raisesStrides && isWritten && layoutOf(operand, type, shape).overlaps()) {
      strides.batch = strides.ld * layout.columns;
      gemm.raised = true;
    }
  }
}

std::optional<bool> isNonzero(const Record& record, Field field) {
  // cuBLASLt may log a question mark or an address instead of the value.
  if (!record.has(field) || record[field] == "?" || holds(record[field], "0x")) return std::nullopt;
  const std::optional<double> value = realIn(record[field]);
  if (!value || !std::isfinite(*value)) record.mustBe(field, "a number");
  return *value != 0;
}

// A time that is not one, such as a tuner's -1 for a failure, costs only the time.
std::optional<double> microsecondsIn(const Record& record) {
  constexpr double kLongest = 1e15;
  const double time = realIn(record[Field::Microseconds])
                          .value_or(1000 * realIn(record[Field::Milliseconds]).value_or(0));
  return time > 0 && time < kLongest ? std::optional(time) : std::nullopt;
}

}  // namespace

LoggedGemm gemmOf(const Record& record, AmdFloats& amd) {
  if (record.isOn(Field::Grouped)) throw Unreadable("grouped GEMMs are not supported");
  if (record.isOn(Field::SwizzleA) || record.isOn(Field::SwizzleB)) {
    throw Unreadable("swizzled operands are not supported");
  }
  record.refuseRepeats();
  record.require({Field::M, Field::N, Field::K});

  LoggedGemm gemm;
  ProblemType& type = gemm.kind.type;
  readTypes(record, amd, type);
  readLayout(record, type);
  type.grouping = batchModeIn(record);
  readEpilogue(record, amd, gemm.kind);
  gemm.shape = {extentIn(record, Field::M, 0), extentIn(record, Field::N, 0),
                extentIn(record, Field::Batch, 1), extentIn(record, Field::K, 0)};
  if (flopsOf(gemm.shape) > 0) readStrides(record, gemm);
  if (const auto clash = whyShapeClashes(type, gemm.shape)) throw Unreadable("{}", *clash);
  gemm.readsC = isNonzero(record, Field::Beta);
  if (isNonzero(record, Field::BetaImaginary).value_or(false)) gemm.readsC = true;
  if (gemm.readsC.value_or(false) && record.has(Field::TypeC) && record.has(Field::TypeD) &&
      typeNamed(record[Field::TypeC], amd) != type.output) {
    throw Unreadable("C and D of different types are not supported, unless beta is 0");
  }
  gemm.calls = static_cast<double>(extentIn(record, Field::Count, 1));
  gemm.microseconds = microsecondsIn(record);
  gemm.onCpu = folded(record[Field::Device]) == "cpu";
  return gemm;
}

}  // namespace gemmtune::logs
