// Whether a line goes on with the bench command before it, or is another command or other output.
#include <algorithm>

#include "formats/logs/bench_arguments.h"
#include "formats/logs/vendors.h"
#include "formats/logs/words.h"
#include "gemm/activation.h"

namespace gemmtune::logs {
namespace {

bool isDigits(std::string_view word) {
  return !word.empty() && word.find_first_not_of("-0123456789.") == word.npos;
}

bool isWholeValue(std::string_view word) {
  static const std::vector<std::string_view> values = wordsOf(
      "N T C s d h c z v all cpp default heuristic hpl index rand_int trig_float special norm_dist "
      "uniform_01 zero gemm gemm_ex",
      " ");
  return word.ends_with("_r") || word.ends_with("_c") || word.ends_with("batched") ||
         word.ends_with("_ex") || std::ranges::count(values, word) > 0 ||
         std::ranges::count(kActivationNames, word) > 0;
}

bool isLowerCaseWord(std::string_view word) {
  return word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == word.npos;
}

bool repeatsAnOption(const BenchArguments& rest, const BenchArguments& command) {
  return std::ranges::any_of(rest.options, [&](const BenchOption& option) {
    return !option.value.empty() && command.has(option.name);
  });
}

}  // namespace

std::optional<std::string> continuationOf(std::string_view command, std::string_view line,
                                          bool fillsLine) {
  constexpr size_t kNarrowTerminal = 60;
  // A shell prompts for the rest of a command with this.
  if (line.starts_with("> ")) line.remove_prefix(1);
  if (holds(command, " -m ") && holds(line, " -m ")) return std::nullopt;
  std::string apart = fmt::format("\n {}", line);
  if (trimmed(command).ends_with('\\')) return apart;

  // With no backslash, a line goes on only if it holds nothing but options, after the end of a
  // word.
  const std::string_view first = cut(trimmed(line), " ").first;
  const BenchArguments own = benchArgumentsOf(command);
  if (first.empty() || first.starts_with('#') || own.options.empty()) return std::nullopt;
  const std::string_view last = command.substr(command.find_last_of(" \n") + 1);
  const bool touches = !last.empty() && line.starts_with(first);
  const std::string joined = fmt::format("{}{}", last, first);
  const bool endsOption =
      touches && last.starts_with('-') && isBenchOption(optionNamedBy(cut(joined, "=").first));
  const bool startsOption = !endsOption && !optionNamedBy(first).empty();
  const std::string_view after = startsOption ? line : cut(trimmed(line), " ").second;
  const BenchArguments rest = benchArgumentsOf(after);
  const BenchForm form = formOf(own);
  const auto isStray = [](std::string_view word) { return word != "-" && word != "--"; };
  if (std::ranges::count_if(rest.strayWords, isStray) > (endsOption ? 1 : 0) ||
      (form != BenchForm::Typed && repeatsAnOption(rest, own))) {
    return std::nullopt;
  }
  if (endsOption) return std::string(line);
  const bool hasOptions = std::ranges::any_of(rest.options, isBenchOption, &BenchOption::name);
  if (startsOption) {
    return hasOptions || form == BenchForm::Cut ? std::optional(apart) : std::nullopt;
  }
  if (own.closed || (!hasOptions && !rest.options.empty() && form != BenchForm::Cut)) {
    return std::nullopt;
  }
  const auto& [name, value] = own.options.back();
  if (value.empty()) return takesValue(name) ? std::optional(apart) : std::nullopt;
  if (!touches || !last.ends_with(value)) return std::nullopt;
  // The command ends in a value, which a terminal may have wrapped onto this line.
  const bool isLong = command.size() >= kNarrowTerminal;
  if (isDigits(value)) {
    if (!isDigits(first) || (rest.options.empty() && !fillsLine)) return std::nullopt;
    // Unless the digits surely continue the value, they are kept apart and so refused, since they
    // may be other output.
    return isLong && !rest.options.empty() ? std::string(line) : apart;
  }
  if (!isLowerCaseWord(first) ||
      (isWholeValue(value) && !first.starts_with('_') && form != BenchForm::Cut)) {
    return std::nullopt;
  }
  const bool isWrapped = isWholeValue(fmt::format("{}{}", value, first)) ||
                         (isLong && hasOptions && !isWholeValue(value));
  return isWrapped ? std::optional(std::string(line)) : std::nullopt;
}

bool isUnnamedCommand(std::string_view line) {
  return holds(line, " -m ") && holds(line, " -n ") && holds(line, " -k ");
}

}  // namespace gemmtune::logs
