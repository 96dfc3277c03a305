// Small configs, and ways to look at what they are read as.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "base/error.h"
#include "formats/config/read_config.h"
#include "kernels/parameters.h"

namespace gemmtune::test {

// The parts of a config with one problem and one group, each in flow style without its brackets.
// They stand on lines 1, 3, 4, 6 and 7.
struct Parts {
  std::string globals;
  std::string type = "DataType: s, Batched: True, TransposeB: False";
  std::string fork;
  std::string sizes = "Exact: [8, 8, 1, 8]";
  std::string rest;

  std::string text() const {
    return fmt::format(
        "GlobalParameters: {{{}}}\n"
        "BenchmarkProblems:\n"
        "- - {{{}}}\n"
        "  - ForkParameters: [{}]\n"
        "    BenchmarkFinalParameters:\n"
        "    - ProblemSizes: [{}]\n"
        "{}",
        globals, type, fork, sizes, rest);
  }
};

inline Config read(std::string_view text, const ReadOptions& options = {}) {
  return readConfigText("c.yaml", text, options);
}

inline Config read(const Parts& parts, const ReadOptions& options = {}) {
  return read(parts.text(), options);
}

inline Group groupOf(const Parts& parts) { return read(parts).problems.at(0).groups.at(0); }

inline std::string errorOf(std::string_view text, const ReadOptions& options = {}) {
  try {
    read(text, options);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

inline std::string firstLineOf(const std::string& text) { return text.substr(0, text.find('\n')); }

inline std::string textOf(const std::vector<Axis>& axes) {
  std::string text;
  for (const Axis& axis : axes) {
    for (const Parameters& choice : axis) {
      text += '(';
      for (const auto& [name, value] : choice) text += fmt::format("{}={};", name, toText(value));
      text += ')';
    }
    text += ' ';
  }
  return text;
}

// What a config asks for, without the places that it says it in.
inline std::string planOf(const Config& config) {
  std::string plan =
      fmt::format("{} beta {} logic {}\n", nameOf(config.dialect), config.settings.inputs.beta,
                  config.logic ? config.logic->scheduleName.value_or("") : "none");
  for (const Problem& problem : config.problems) {
    for (const Group& group : problem.groups) {
      plan += fmt::format("{} {} {}", problem.operation, group.permutations, textOf(group.axes));
      for (const Shape& shape : group.sizes) plan += describe(shape) + ' ';
      plan += '\n';
    }
  }
  return plan;
}

}  // namespace gemmtune::test
