// The profile logs of rocBLAS and hipBLASLt, and rocBLAS's trace log.
#include <algorithm>

#include "formats/logs/vendors.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

// Lists the arguments in the order of the function's parameters. A dash stands for alpha or an
// address.
std::vector<std::string_view> traceArguments(std::string_view function) {
  std::vector<std::string_view> names = wordsOf(
      "transa transb m n k - - a_type lda stride_a - b_type ldb stride_b beta - c_type ldc "
      "stride_c - d_type ldd stride_d batch compute_type",
      " ");
  const bool extended = holds(function, "_ex");
  if (!extended) names.erase(std::ranges::find(names, "d_type") - 1, names.end() - 2);
  std::erase_if(names, [&](std::string_view name) {
    return (name.ends_with("_type") && !extended) ||
           (name.starts_with("stride") && !holds(function, "strided")) ||
           (name == "batch" && !holds(function, "batched"));
  });
  return names;
}

}  // namespace

// hipBLASLt's only function is matmul. Those of rocBLAS run from gemm, with its type apart, to
// rocblas_sgemm_strided_batched and rocblas_gemm_ex.
bool readRocmFunction(Record& record) {
  const std::string_view function = record[Field::Function];
  record.ofHipblasLt = function == "matmul";
  if (record.ofHipblasLt) return true;
  const auto [prefix, variant] = cut(function, "gemm");
  if (!holds(function, "gemm") || variant.starts_with('t')) return false;
  // These are queries, or steps within a call that is logged too.
  if (holds(variant, "_get_") || holds(variant, "_name") || holds(variant, "_backend"))
    return false;
  if (holds(variant, "ex3")) throw Unreadable("gemm_ex3 is not supported");
  if (holds(variant, "grouped")) throw Unreadable("grouped GEMMs are not supported");
  if (!holds(variant, "_ex")) {
    const std::string_view letter = cut(prefix, "rocblas_").second;
    setBlasType(letter.empty() ? record[Field::Type] : letter, record);
  }
  if (!holds(variant, "batched")) {
    record.set(Field::Batch, {});
  } else if (!holds(variant, "strided")) {
    record.set(Field::BatchMode, "pointers");
  }
  return true;
}

// This avoids a YAML parser, which would refuse the stray colons that some releases print.
LineContent readProfileItem(const Piece& piece) {
  LineContent content;
  Record record;
  for (const std::string_view entry : wordsOf(cut(cut(piece.text, "{").second, "}").first, ",")) {
    const std::vector<std::string_view> words = wordsOf(entry, ": \t\"'");
    for (size_t i = 0; i + 1 < words.size(); i += 2) {
      if (!record.setNamed(words[i], words[i + 1]) && !isWithoutEffect(words[i])) {
        content.unknownFields.push_back(words[i]);
      }
    }
  }
  if (!piece.text.starts_with('{')) throw Unreadable("an item must stand in braces, on one line");
  if (!readRocmFunction(record)) return {};
  // Another program's output may bring braces of its own.
  if (!holds(piece.text, "}") || holds(cut(piece.text.substr(1), "}").first, "{"))
    throw Unreadable("the closing brace is missing");
  // The same items are the bench programs' input, where people leave out what has a default.
  record.require({Field::TransA, Field::TransB});
  if (!record.has(Field::Type))
    record.require({Field::TypeA, Field::TypeB, Field::TypeC, Field::Compute});
  content.records.push_back(record);
  return content;
}

LineContent readRocblasTraceLine(const Piece& piece) {
  std::string_view text = piece.text;
  if (text.ends_with("./")) text.remove_suffix(2);
  const std::vector<std::string_view> values = commaParts(text);
  Record record;
  record.set(Field::Function, values.front());
  if (!readRocmFunction(record)) return {};
  const std::vector<std::string_view> names = traceArguments(values.front());
  if (values.size() <= names.size()) {
    throw Unreadable("{} must have {} arguments or more", printable(values.front()), names.size());
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (values[i + 1].empty()) throw Unreadable("argument {} is missing", i + 1);
    record.setNamed(names[i], values[i + 1]);
  }
  if (const std::string_view beta = record[Field::Beta]; beta.starts_with('(')) {
    const auto [real, imaginary] = cut(cut(beta.substr(1), ")").first, ",");
    record.set(Field::Beta, real);
    record.set(Field::BetaImaginary, trimmed(imaginary));
  }
  // A scalar at a null address is logged as not a number.
  if (holds(record[Field::Beta], "nan")) record.set(Field::Beta, {});
  LineContent content{{record}};
  content.mayBeCut = values.size() == names.size() + 1;
  if (content.mayBeCut) content.ending = Ending::Early;
  if (values.back().starts_with("atomics")) content.ending = Ending::Full;
  return content;
}

std::optional<bool> xf32SetBy(const Piece& piece) {
  if (!piece.text.starts_with("rocblas_set_math_mode,") || holds(piece.text, "not supported")) {
    return std::nullopt;
  }
  const std::string_view mode = commaParts(piece.text).at(1);
  return mode == "1" || holds(mode, "xf32");
}

}  // namespace gemmtune::logs
