#include "formats/logs/record.h"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "formats/logs/logged_gemm.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

struct FieldNames {
  Field field;
  std::string_view names;  // ours first
};

constexpr std::array kFieldNames{
    FieldNames{Field::M, "m sizem"},
    FieldNames{Field::N, "n sizen"},
    FieldNames{Field::K, "k sizek"},
    FieldNames{Field::Batch, "batch batches batch_count batch_size"},
    FieldNames{Field::Lda, "lda"},
    FieldNames{Field::Ldb, "ldb"},
    FieldNames{Field::Ldc, "ldc"},
    FieldNames{Field::Ldd, "ldd"},
    FieldNames{Field::StrideA, "stride_a"},
    FieldNames{Field::StrideB, "stride_b"},
    FieldNames{Field::StrideC, "stride_c"},
    FieldNames{Field::StrideD, "stride_d"},
    FieldNames{Field::Count, "count calls call_count"},
    FieldNames{Field::Format, "gemmtune_format"},
    FieldNames{Field::Beta, "beta"},
    FieldNames{Field::BetaImaginary, "betai"},
    FieldNames{Field::Microseconds, "us time_us avg_us latency_us hipblaslt-us rocblas-us"},
    FieldNames{Field::Milliseconds, "ms time_ms avg_ms latency_ms"},
    FieldNames{Field::Device, "device_kind"},
    FieldNames{Field::BatchMode, "batch_mode"},
    FieldNames{Field::TransA, "trans_a transpose_a a_transpose a_t op_a ta transA_option"},
    FieldNames{Field::TransB, "trans_b transpose_b b_transpose b_t op_b tb transB_option"},
    FieldNames{Field::Layout, "layout trans"},
    FieldNames{Field::Order, "order major storage_order"},
    FieldNames{Field::Type, "type data_type precision input_type in_dtype input_dtype"},
    FieldNames{Field::TypeA, "a_type type_a a_dtype"},
    FieldNames{Field::TypeB, "b_type type_b b_dtype"},
    FieldNames{Field::TypeC, "c_type type_c"},
    FieldNames{Field::TypeD, "d_type type_d output_type out_dtype output_dtype"},
    FieldNames{Field::Multiply, "multiply_type"},
    FieldNames{Field::MultiplyA, "multiply_a_type compute_input_typeA"},
    FieldNames{Field::MultiplyB, "multiply_b_type compute_input_typeB"},
    FieldNames{Field::Compute, "compute_type"},
    FieldNames{Field::ScaleType, "scale_type"},
    FieldNames{Field::MathMode, "math_mode"},
    FieldNames{Field::Epilogue, "epilogue"},
    FieldNames{Field::Activation, "activation activation_type"},
    FieldNames{Field::Bias, "bias bias_vector"},
    FieldNames{Field::BiasType, "bias_type biasDataType"},
    FieldNames{Field::AlphaVector, "alpha_vector scaleAlpha_vector"},
    FieldNames{Field::ScaleA, "scale_a scaleAB"},
    FieldNames{Field::ScaleB, "scale_b"},
    FieldNames{Field::ScaleC, "scale_c"},
    FieldNames{Field::ScaleD, "scale_d"},
    FieldNames{Field::UseE, "use_e"},
    FieldNames{Field::TypeE, "e_type aux_type epilogueAuxDataType"},
    FieldNames{Field::Amax, "amax amaxD"},
    FieldNames{Field::Gradient, "gradient"},
    FieldNames{Field::BiasSource, "bias_source"},
    FieldNames{Field::Grouped, "grouped_gemm"},
    FieldNames{Field::SwizzleA, "swizzle_a"},
    FieldNames{Field::SwizzleB, "swizzle_b"},
    FieldNames{Field::Function, "function rocblas_function"},
};

}  // namespace

std::optional<Field> fieldNamed(std::string_view name) {
  static const auto fields = [] {
    std::unordered_map<std::string, Field> byName;
    for (const auto& [field, names] : kFieldNames) {
      for (const std::string_view one : wordsOf(names, " ")) byName.emplace(folded(one), field);
    }
    return byName;
  }();
  const auto found = fields.find(folded(name));
  return found == fields.end() ? std::nullopt : std::optional(found->second);
}

bool isWithoutEffect(std::string_view name) {
  static const auto names = [] {
    std::unordered_set<std::string> all;
    for (const std::string_view one : wordsOf(
             "algo algo_method alpha alphai any_stride api api_method activation_arg1 "
             "activation_arg2 atomics_allowed atomics_mode atomics_not_allowed "
             "bias_stride c_equal_d cold_iters device device_scalar_alpha flags flush "
             "flush_batch_count flush_memory_size i initialization iters j kernel_name lde "
             "log_function_name print_kernel_info requested_solution rotating "
             "skip_slow_solution_ratio solution_index solution_name splitk stride_e use_gpu_timer "
             "use_hipblaslt v verify wgm workspace",
             " ")) {
      all.insert(folded(one));
    }
    return all;
  }();
  return names.contains(folded(name));
}

std::string_view nameOf(Field field) {
  return cut(std::ranges::find(kFieldNames, field, &FieldNames::field)->names, " ").first;
}

std::string_view Record::firstOf(std::initializer_list<Field> fields) const {
  for (const Field field : fields) {
    if (has(field)) return (*this)[field];
  }
  return {};
}

bool Record::isOn(Field field) const {
  if (!has(field)) return false;
  const std::string word = folded((*this)[field]);
  if (word == "1" || word == "true" || word == "yes" || word == "y") return true;
  if (word == "0" || word == "false" || word == "no" || word == "n" || word == "none") return false;
  mustBe(field, "true or false");
}

bool Record::setNamed(std::string_view name, std::string_view value) {
  const std::optional<Field> field = fieldNamed(name);
  if (!field) return false;
  if (has(*field) && !repeated_) repeated_ = field;
  set(*field, value);
  return true;
}

void Record::require(std::initializer_list<Field> fields) const {
  for (const Field field : fields) {
    if (!has(field)) throw Unreadable("{} is missing", nameOf(field));
  }
}

void Record::refuseRepeats() const {
  if (repeated_) throw Unreadable("{} is given twice", nameOf(*repeated_));
}

void Record::mustBe(Field field, std::string_view valid) const {
  throw Unreadable("{} must be {}, not '{}'", nameOf(field), valid, printable((*this)[field]));
}

}  // namespace gemmtune::logs
