// The words of a bench command, as a shell and the bench programs take them.
#pragma once

#include <string_view>
#include <vector>

namespace gemmtune::logs {

struct BenchOption {
  std::string_view name;  // without its dashes
  std::string_view value;
};

struct BenchArguments {
  std::vector<BenchOption> options;
  std::vector<std::string_view> strayWords;  // which are no option's value
  std::string_view strayNumber;              // right after a value
  std::string_view placeholder;              // such as $FLAGS, where options may stand
  bool closed = false;                       // by the shell's syntax, so that nothing was cut off
  bool brokenByComment = false;              // which ends it, though options follow on later lines

  bool has(std::string_view name) const;
  // Returns whether scale modes are given as numbers, as later releases of hipBLASLt log them.
  bool numbersScales() const;
};

// The text that it points into must outlive it.
BenchArguments benchArgumentsOf(std::string_view command);

// The result is empty unless the word is an option.
std::string_view optionNamedBy(std::string_view word);
std::string_view longNameOf(std::string_view option);
// Returns whether the bench programs have an option of this name.
bool isBenchOption(std::string_view name);
// Returns whether the bench programs have such an option, and a value must follow it.
bool takesValue(std::string_view name);

enum class BenchForm {
  Typed,
  Whole,  // as the library logs it
  Cut,    // the start of a logged line
  Short,  // the same, unless a person typed it or an earlier release logged it
};

BenchForm formOf(const BenchArguments& arguments);

}  // namespace gemmtune::logs
