#include "tune/plan/builtin_spaces.h"

#include <fmt/core.h>

#include <utility>

#include "formats/config/read_config.h"
#include "tune/plan/proposals.h"
#include "tune/plan/space_files.h"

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

// The large and the skinny space as one group, with no sizes.
Group builtinGroup(const ProblemType& type, Backend backend, const std::string& level) {
  Group group{.axes = {{}}};
  Axis& choices = group.axes.front();
  SpaceFolders shipped{{fmt::format("{}/", nameOf(backend))},
                       [](const std::string& path) { return embeddedSpaces().contains(path); }};
  for (const char* kind : {"large", "skinny"}) {
    const Group space =
        readSpace(shipped.findAtLevel(typesWithSpacesFor(type), kind, level).value());
    if (space.proposalLevel) group.proposalLevel = space.proposalLevel;
    if (space.parameterNames.empty()) continue;
    const Axis listed = flatten(space.axes);
    choices.insert(choices.end(), listed.begin(), listed.end());
  }
  return group;
}

void replaceSpace(Group& group, const Group& builtin) {
  group.axes = builtin.axes;
  group.permutations = builtin.axes.front().size();
  group.proposalLevel = builtin.proposalLevel;
  group.defaults.clear();
  group.parameterNames.clear();
}

}  // namespace

void resolveSpaces(Config& config, const DeviceInfo& device,
                   const std::optional<std::string>& level) {
  const Backend backend = device.target.backend;
  for (Problem& problem : config.problems) {
    std::map<std::string, Group> builtins;
    const auto builtinAt = [&](const std::string& chosen) -> const Group& {
      if (!builtins.contains(chosen))
        builtins[chosen] = builtinGroup(problem.type, backend, chosen);
      return builtins.at(chosen);
    };
    for (Group& group : problem.groups) {
      const bool hasOwn = !group.parameterNames.empty();
      if (level) {
        replaceSpace(group, builtinAt(*level));
      } else if (!group.proposalLevel && !hasOwn && config.settings.builtinLevel) {
        replaceSpace(group, builtinAt(*config.settings.builtinLevel));
      }
    }
  }
  addProposals(config, device);
}

}  // namespace gemmtune
