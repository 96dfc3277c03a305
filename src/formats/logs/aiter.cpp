#include "formats/logs/aiter.h"

#include <algorithm>

#include "formats/logs/logged_gemm.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

std::string_view baseNameOf(std::string_view file) { return file.substr(file.rfind('/') + 1); }

// Returns the bits of the activations and the weights, as in a8w8_tuned_gemm.csv, or nothing.
std::string_view widthsIn(std::string_view name) {
  for (const std::string_view word : wordsOf(name, "_-.")) {
    if (word.size() >= 4 && word[0] == 'a' && isDigit(word[1]) && holds(word, "w")) return word;
  }
  return holds(name, "bf16_") ? "a16w16" : "";
}

}  // namespace

bool isAiterTable(std::span<const std::string> columns, std::string_view file) {
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(columns,
                               [&](const std::string& column) { return folded(column) == name; });
  };
  // A table that speaks of its layout means what it says.
  for (const std::string& column : columns) {
    const std::optional<Field> field = fieldNamed(column);
    if (field == Field::TransA || field == Field::TransB || field == Field::Layout ||
        field == Field::Lda) {
      return false;
    }
  }
  // Anybody's table may have an out_dtype, but only AITER spells it as one word.
  const bool hasOutdtype = std::ranges::any_of(columns, [](const std::string& column) {
    return folded(column) == "outdtype" && std::ranges::all_of(column, isLetter);
  });
  const std::string_view name = baseNameOf(file);
  return hasOutdtype || has("qdtypew") || has("cunum") || has("bpreshuffle") ||
         (has("kernelid") && has("splitk")) ||
         (holds(name, "tuned_") && holds(name, "gemm") && !widthsIn(name).empty());
}

std::optional<Field> aiterFieldNamed(std::string_view column) {
  if (folded(column) == "dtype") return Field::Type;
  if (folded(column) == "qdtypew") return Field::Multiply;
  if (folded(column) == "bpreshuffle") return Field::SwizzleA;
  return std::nullopt;
}

bool isOfAiterTuner(std::string_view column) {
  return std::ranges::count(
             wordsOf(
                 "gfx cunum libtype solidx kernelid splitk kernelname tflops bw errratio soltimes",
                 " "),
             folded(column)) > 0;
}

void readAsAiter(Record& record, std::string_view file) {
  using enum Field;
  const std::string_view name = baseNameOf(file);
  const std::string_view widths = widthsIn(name);
  if (holds(name, "blockscale") || holds(name, "mxscale") || holds(name, "mxfp")) {
    throw Unreadable("block scaling is not supported");
  }
  if (holds(name, "preshuffle")) record.set(SwizzleA, "true");
  const std::string_view rows = record[M];
  record.set(M, record[N]);
  record.set(N, rows);
  record.set(Layout, "TN");
  record.set(Beta, "0");
  if (record.has(Multiply) || (widths == "a8w8" && !record.has(Type))) {
    // These kernels scale each row of x and of W, and write bf16 unless told otherwise.
    record.set(Type, record.has(Multiply) ? record[Multiply] : "int8");
    record.set(Multiply, {});
    record.set(ScaleA, "vector");
    record.set(Compute, "fp32");
    if (!record.has(TypeD)) record.set(TypeD, "bf16");
  } else if (widths == "a16w16" && !record.has(Type)) {
    record.set(Type, "bf16");
  } else if (!record.has(Type) && !widths.empty()) {
    throw Unreadable("AITER's {} GEMMs are not supported", printable(widths));
  } else if (!record.has(Type)) {
    throw Unreadable(
        "only its file's name gives this AITER table's types; keep a name such as "
        "a8w8_tuned_gemm.csv, or add a column dtype");
  }
}

}  // namespace gemmtune::logs
