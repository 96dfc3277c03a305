#include "formats/logs/bench_arguments.h"

#include <algorithm>
#include <string>
#include <utility>

#include "formats/logs/record.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

// Returns the stretches of the command between its redirections, up to a pipe, a comment or the
// next one.
std::vector<std::string_view> stretchesOf(std::string_view text, BenchArguments& arguments) {
  std::vector<std::string_view> stretches;
  while (true) {
    size_t end = text.find_first_of("|;&<>#");
    while (end != text.npos && text[end] == '#' &&
           (end == 0 || !holds(" \t", text.substr(end - 1, 1)))) {
      end = text.find_first_of("|;&<>#", end + 1);
    }
    stretches.push_back(text.substr(0, end));
    arguments.closed = end != text.npos || (arguments.closed && trimmed(text).empty());
    if (end == text.npos) return stretches;
    text.remove_prefix(end);
    arguments.brokenByComment = text.starts_with('#') && holds(cut(text, "\n").second, "-");
    const bool isTag = text.starts_with('<') && holds(cut(text, " ").first, ">");
    if (isTag || !(text.starts_with('<') || text.starts_with('>') || text.starts_with("&>"))) {
      return stretches;
    }
    if (std::string_view& last = stretches.back();
        text.starts_with('>') && (last.ends_with(" 1") || last.ends_with(" 2"))) {
      last.remove_suffix(1);
    }
    text.remove_prefix(std::min(text.find_first_not_of("<>& \t"), text.size()));
    const size_t quote =
        text.starts_with('"') || text.starts_with('\'') ? text.find(text[0], 1) : 0;
    text.remove_prefix(std::min(text.find_first_of(" \t\n|;&<>", quote), text.size()));
  }
}

// A placeholder is a variable of a shell, a batch file or a template, or an ellipsis.
bool isPlaceholder(std::string_view word) {
  return word.starts_with('$') || word == "..." || word == "\u2026" ||
         (word.size() > 1 && holds("%{*", word.substr(0, 1)) && isLetter(word[1]));
}

// Today's bench programs refuse -m55, but it can mean only one thing.
BenchOption optionOf(std::string_view word, std::string_view name) {
  const std::string_view letter = name.substr(0, 1);
  const std::string_view value = name.substr(1);
  const bool isJoined =
      word.size() == name.size() + 1 && !value.empty() && !isBenchOption(name) &&
      ((holds("mnkijv", letter) && (isDigit(value[0]) || value[0] == '$')) ||
       (letter == "r" && (value.size() == 1 || value.ends_with("_r") || value.ends_with("_c"))) ||
       (letter == "f" && value.starts_with("gemm")));
  return isJoined ? BenchOption{letter, value} : BenchOption{name};
}

bool isSwitch(std::string_view name) {
  static const std::vector<std::string_view> switches = wordsOf(
      "amaxD any_stride atomics_allowed atomics_not_allowed bias_vector c_equal_d flush gradient "
      "grouped_gemm log_function_name print_kernel_info scaleAlpha_vector scaleC scaleD swizzleA "
      "swizzleB use_e use_gpu_timer v verify",
      " ");
  return std::ranges::count(switches, name) > 0;
}

// Returns the options that every release of rocBLAS logs for the function, in their order.
std::vector<std::string_view> loggedByRocblas(std::string_view function) {
  const bool extended = holds(function, "_ex");
  std::vector<std::string_view> names = wordsOf(
      "f r transposeA transposeB m n k alpha a_type lda stride_a b_type ldb stride_b beta c_type "
      "ldc stride_c d_type ldd stride_d batch_count compute_type",
      " ");
  std::erase_if(names, [&](std::string_view name) {
    return (extended ? name == "r"
                     : name.ends_with("_type") || name == "ldd" || name == "stride_d") ||
           (name.starts_with("stride") && !holds(function, "strided")) ||
           (name == "batch_count" && !holds(function, "batched"));
  });
  return names;
}

// Returns the options' names, without those that only some lines have, and without debris from a
// cut or from another program's output.
std::vector<std::string_view> steadyOptionsOf(const BenchArguments& arguments) {
  std::vector<std::string_view> names;
  for (const auto& [name, value] : arguments.options) {
    const bool isPart = value.empty() && !isSwitch(name) && &name == &arguments.options.back().name;
    if (!isBenchOption(name) || isPart) continue;
    if (name != "api" && name != "alphai" && name != "betai" && name != "lde") {
      names.push_back(name == "batch" ? "batch_count" : name);
    }
  }
  return names;
}

BenchForm rocblasFormOf(const BenchArguments& arguments,
                        const std::vector<std::string_view>& given) {
  const auto function = std::ranges::find(arguments.options, "f", &BenchOption::name);
  const std::vector<std::string_view> logged = loggedByRocblas(function->value);
  const auto [own, missing] = std::ranges::mismatch(given, logged);
  if (!holds(function->value, "gemm")) return BenchForm::Typed;
  if (missing == logged.end()) return BenchForm::Whole;
  if (own != given.end()) return BenchForm::Typed;
  // A command that ends at the sizes may have been typed, since people give the same options up to
  // there.
  const bool endsInSizes = !arguments.has("k") ||
                           (given.back() == "k" &&
                            !std::string_view("alpha").starts_with(arguments.options.back().name));
  return endsInSizes ? BenchForm::Short : BenchForm::Cut;
}

BenchForm hipblasLtFormOf(const BenchArguments& arguments,
                          const std::vector<std::string_view>& given) {
  static const std::vector<std::string_view> head =
      wordsOf("api_method m n k lda ldb ldc ldd", " ");
  const auto [own, missing] = std::ranges::mismatch(given, head);
  if (own == given.end()) return BenchForm::Cut;
  if (missing != head.end() || (*own != "stride_a" && *own != "alpha") || arguments.has("r") ||
      arguments.has("precision")) {
    return BenchForm::Typed;
  }
  if (std::ranges::count(given, "compute_type") == 0) return BenchForm::Cut;
  if (std::ranges::count(given, "activation_type") > 0) return BenchForm::Whole;
  const auto& [last, value] = arguments.options.back();
  if (value.empty() && std::string_view("activation_type").starts_with(last)) return BenchForm::Cut;
  const bool endsEarly = given.back() == "compute_type" || given.back() == "algo_method" ||
                         given.back() == "solution_index";
  if (!endsEarly || !arguments.has("stride_d") || !arguments.has("scale_type")) {
    return BenchForm::Typed;
  }
  // Releases that log a scale's mode as a number always log the activation too, so a line without
  // it was cut.
  return arguments.numbersScales() ? BenchForm::Cut : BenchForm::Short;
}

}  // namespace

bool BenchArguments::has(std::string_view name) const {
  return std::ranges::count(options, name, &BenchOption::name) > 0;
}

bool BenchArguments::numbersScales() const {
  const auto scale = std::ranges::find(options, "scaleA", &BenchOption::name);
  return scale != options.end() && integerIn(scale->value);
}

// Web pages turn hyphens into dashes and minus signs.
std::string_view optionNamedBy(std::string_view word) {
  const size_t length = word.size();
  for (const std::string_view dash : {"-", "\u2013", "\u2014", "\u2212"}) {
    while (word.starts_with(dash)) word.remove_prefix(dash.size());
  }
  return word.size() < length && !word.empty() && isLetter(word.front()) ? word : "";
}

std::string_view longNameOf(std::string_view option) {
  return option == "f" ? "function" : option == "r" ? "precision" : option;
}

bool isBenchOption(std::string_view name) {
  return fieldNamed(longNameOf(name)) || isWithoutEffect(name);
}

bool takesValue(std::string_view name) { return !isSwitch(name) && isBenchOption(name); }

BenchArguments benchArgumentsOf(std::string_view command) {
  BenchArguments arguments;
  std::vector<BenchOption>& options = arguments.options;
  if (command.ends_with("./")) command.remove_suffix(2);
  bool afterValue = false;
  for (const std::string_view stretch : stretchesOf(command, arguments)) {
    // A command that is quoted in Markdown has a closing backquote first.
    const size_t backquote = stretch.find('`');
    if (backquote != stretch.npos && backquote == stretch.find(" `") + 1 && backquote > 0 &&
        backquote + 1 < stretch.size() && isLetter(stretch[backquote + 1])) {
      arguments.placeholder = cut(stretch.substr(backquote), " ").first;
    }
    // Brackets and commas come with a command that is quoted as a list, or in a sentence.
    for (std::string_view word : wordsOf(stretch, " \t\n=\"'`\\^()[]")) {
      if (word.ends_with(',')) word.remove_suffix(1);
      if (word.empty()) continue;
      const bool followsValue = std::exchange(afterValue, false);
      if (const std::string_view name = optionNamedBy(word); !name.empty()) {
        options.push_back(optionOf(word, name));
        afterValue = !options.back().value.empty();
        continue;
      }
      const bool isValue = !options.empty() && options.back().value.empty();
      if (isPlaceholder(word) && !(isValue && takesValue(options.back().name))) {
        arguments.placeholder = word;
      } else if (isValue) {
        options.back().value = word;
        afterValue = true;
      } else {
        arguments.strayWords.push_back(word);
        if (followsValue && integerIn(word)) arguments.strayNumber = word;
      }
    }
  }
  return arguments;
}

BenchForm formOf(const BenchArguments& arguments) {
  const std::vector<std::string_view> given = steadyOptionsOf(arguments);
  if (given.empty()) return BenchForm::Typed;
  if (given.front() == "f") return rocblasFormOf(arguments, given);
  return given.front() == "api_method" ? hipblasLtFormOf(arguments, given) : BenchForm::Typed;
}

}  // namespace gemmtune::logs
