// oneMKL's log: a routine's name and its arguments, in order.
#include <algorithm>

#include "formats/logs/vendors.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

// A dash stands for an address or the number of groups.
constexpr std::string_view kPlainArguments = "transa transb m n k - - lda - ldb - - ldc";
constexpr std::string_view kGroupArguments = "transa transb m n k - - lda - ldb - - ldc - batch";
constexpr std::string_view kStridedArguments =
    "transa transb m n k - - lda stridea - ldb strideb - - ldc stridec batch";

// Each has one value, or in braces a value for each group.
std::vector<std::vector<std::string_view>> mklArguments(std::string_view text) {
  std::vector<std::vector<std::string_view>> arguments;
  bool inBraces = false;
  for (const std::string_view word : wordsOf(text, ",")) {
    if (!inBraces) arguments.emplace_back();
    inBraces = (inBraces || word.starts_with('{')) && !word.ends_with('}');
    std::ranges::copy(wordsOf(word, "{}"), std::back_inserter(arguments.back()));
  }
  return arguments;
}

// Sets the types, and returns the rest of the name: nothing, _BATCH or _BATCH_STRIDED.
std::string_view readRoutine(std::string_view name, Record& record) {
  auto [letter, variant] = cut(name, "GEMM");
  if (variant.ends_with("_64")) variant.remove_suffix(3);
  if (variant.starts_with("3M")) variant.remove_prefix(2);
  if (letter.empty() && (variant == "_BF16BF16F32" || variant == "_F16F16F32")) {
    record.set(Field::Type, variant.starts_with("_B") ? "bf16" : "fp16");
    record.set(Field::TypeD, "fp32");
    return {};
  }
  if (letter.size() != 1 ||
      !(variant.empty() || variant == "_BATCH" || variant == "_BATCH_STRIDED")) {
    throw Unreadable("{} is not supported", printable(name));
  }
  setBlasType(letter, record);
  return variant;
}

// The time follows the arguments, as in 21.40us.
std::optional<double> mklMicroseconds(std::string_view tail) {
  const std::string_view word = cut(trimmed(tail), " ").first;
  for (const auto& [unit, scale] : {std::pair{"ns", 1e-3}, {"us", 1.0}, {"ms", 1e3}, {"s", 1e6}}) {
    if (!word.ends_with(unit)) continue;
    const std::optional<double> time = realIn(cut(word, unit).first);
    return time ? std::optional(*time * scale) : time;
  }
  return std::nullopt;
}

// The groups of one call share its time by their work.
void shareTime(double microseconds, LineContent& content) {
  const auto workOf = [](const Record& record) {
    double work = 1;
    for (const Field field : {Field::M, Field::N, Field::K, Field::Batch}) {
      work *= realIn(record[field]).value_or(1);
    }
    return work;
  };
  double total = 0;
  for (const Record& record : content.records) total += workOf(record);
  if (total == 0) return;
  for (Record& record : content.records) {
    record.set(Field::Microseconds, content.keep(microseconds * workOf(record) / total));
  }
}

}  // namespace

LineContent readMklLine(const Piece& piece) {
  const auto [head, rest] = cut(cut(piece.text, "MKL_VERBOSE").second, "(");
  const std::string_view name = trimmed(head);
  if (holds(name, "::gemm")) throw Unreadable("oneMKL's SYCL routines are not supported");
  if (!holds(name, "GEMM") || holds(name, "GEMMT") || holds(name, "PACK")) return {};
  Record common;
  common.set(Field::Device, "cpu");
  const std::string_view variant = readRoutine(name, common);
  const bool grouped = variant == "_BATCH";
  if (grouped) common.set(Field::BatchMode, "pointers");
  const std::vector<std::string_view> names = wordsOf(variant.empty() ? kPlainArguments
                                                      : grouped       ? kGroupArguments
                                                                      : kStridedArguments,
                                                      " ");
  const auto arguments = mklArguments(cut(rest, ")").first);
  if (arguments.size() != names.size() || !holds(rest, ")")) {
    throw Unreadable("{} must have {} arguments, in brackets", printable(name), names.size());
  }
  const size_t groups = grouped ? std::max<size_t>(arguments.back().size(), 1) : 1;
  // oneMKL logs only a call's first few groups, and then an ellipsis.
  const bool elided = groups > 1 && arguments.back().back() == "...";
  LineContent content{std::vector(groups - (elided ? 1 : 0), common)};
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == "-") continue;
    if (arguments[i].size() != groups) {
      throw Unreadable("{} must have a value for each of {} groups", names[i], groups);
    }
    for (size_t group = 0; group < content.records.size(); ++group) {
      content.records[group].setNamed(names[i], arguments[i][group]);
    }
  }
  if (elided) {
    content.loss =
        fmt::format("the groups after the first {}, which oneMKL does not log", groups - 1);
  } else if (const std::optional<double> time = mklMicroseconds(cut(rest, ")").second)) {
    shareTime(*time, content);
  }
  return content;
}

}  // namespace gemmtune::logs
