#include "tune/builtin_spaces.h"

#include <fmt/core.h>

#include "formats/config/read_config.h"

namespace gemmtune {
namespace {

Group readSpace(const std::string& path) {
  const std::string text = fmt::format(
      "BenchmarkProblems:\n  -\n    - {{OperationType: GEMM, DataType: s}}\n{}"
      "          - Exact: [1, 1, 1]\n",
      embeddedSpaces().at(path));
  return readConfigText(path, text).problems.front().groups.front();
}

// Every combination of the axes' choices.
Axis flatten(const std::vector<Axis>& axes) {
  Axis all(1);
  for (const Axis& axis : axes) {
    Axis longer;
    for (const Parameters& earlier : all) {
      for (const Parameters& choice : axis) {
        longer.push_back(choice);
        longer.back().insert(earlier.begin(), earlier.end());
      }
    }
    all = std::move(longer);
  }
  return all;
}

}  // namespace

void useBuiltinSpaces(Config& config, Backend backend, std::string_view level) {
  Axis choices;
  for (const char* kind : {"large", "skinny"}) {
    const Axis space = flatten(readSpace(fmt::format("{}/sgemm_{}_{}{}.yml", nameOf(backend), kind,
                                                     level == "quick" ? "" : "explore_", level))
                                   .axes);
    choices.insert(choices.end(), space.begin(), space.end());
  }
  for (Problem& problem : config.problems) {
    for (Group& group : problem.groups) {
      group.axes = {choices};
      group.permutations = choices.size();
      group.defaults.clear();
      group.parameterNames.clear();
    }
  }
}

}  // namespace gemmtune
