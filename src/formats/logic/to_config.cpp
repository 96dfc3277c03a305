#include "formats/logic/to_config.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "formats/config/limits.h"
#include "formats/config/parts.h"
#include "formats/config/read_config.h"
#include "formats/logic/tensile_keys.h"
#include "formats/yaml/parse.h"
#include "kernels/family.h"

namespace gemmtune {
namespace {

using yaml::blockEntry;
using yaml::blockList;
using yaml::FlowMap;
using yaml::flowText;

constexpr int64_t kDefaultWorkspace = 32 << 20;  // the least of the dialects'

std::string sizeText(const Shape& shape, const ProblemType& type) {
  const bool batched = type.grouping != Grouping::None;
  IntList key = keyOf(shape, type);
  if (keyTellsStrides(shape, type)) {
    if (isDense(shape, type)) key.resize(key.size() - kKeyOrder.size());
    return "Exact: " + flowText(key);
  }
  FlowMap fields;
  fields.put("sizes", key);
  for (size_t i = 0; i < kKeyOrder.size(); ++i) {
    const auto [element, ld, batch] = shape.*kKeyOrder.at(i).second;
    fields.put(fmt::format("strides{}", "DCAB"[i]),
               batched ? IntList{element, ld, batch} : IntList{element, ld});
  }
  return "Exact: " + fields.text();
}

std::vector<std::string> sizesOf(const Logic& logic, const ConfigRequest& request) {
  Group group;
  if (request.sizes) {
    yaml::Source source;
    source.appendFile(*request.sizes);
    Reading reading;
    readSizes(yaml::parse(source), logic.problem, group, reading);
  } else {
    for (const LogicRow& row : logic.rows) {
      if (request.solution.value_or(row.solution) == row.solution) group.sizes.push_back(row.shape);
    }
  }
  std::vector<std::string> sizes;
  std::set<Shape> seen;
  for (const Shape& shape : group.sizes) {
    if (seen.insert(shape).second) sizes.push_back(sizeText(shape, logic.problem.type));
  }
  return sizes;
}

// Returns a choice for each solution that parameters can describe.
std::vector<std::string> choicesOf(const Logic& logic, const ConfigRequest& request,
                                   Dialect dialect) {
  std::vector<std::string> choices;
  std::set<Parameters> seen;
  for (size_t i = 0; i < logic.solutions.size(); ++i) {
    const LogicSolution& named = logic.solutions[i];
    if (request.solution.value_or(i) != i || isHandWritten(named) ||
        named.family == generalFamily().name) {
      continue;
    }
    // What a solution leaves out has the table's default, which may not be the config's.
    Parameters parameters = named.parameters;
    for (const auto& entry : defaultsOf(dialect)) {
      parameters.emplace(entry.first, findParameter(entry.first)->defaultValue);
    }
    if (seen.insert(parameters).second) choices.push_back(parameterKeys(parameters).text());
  }
  return choices;
}

std::set<std::string> valuesOutOfRange(const Logic& logic, const ConfigRequest& request) {
  std::set<std::string> values;
  for (size_t i = 0; i < logic.solutions.size(); ++i) {
    const LogicSolution& named = logic.solutions[i];
    if (request.solution.value_or(i) != i || isHandWritten(named)) continue;
    values.insert(named.outOfRange.begin(), named.outOfRange.end());
  }
  return values;
}

std::string problemText(const Logic& logic, Dialect dialect,
                        const std::vector<std::string>& choices,
                        const std::vector<std::string>& sizes) {
  FlowMap group;
  if (!choices.empty()) {
    group.putText("ForkParameters",
                  blockList({blockEntry("Groups", blockList({blockList(choices)}))}));
  }
  group.putText("BenchmarkFinalParameters",
                blockList({blockEntry("ProblemSizes", blockList(sizes))}));
  // Tuning would report these as having no effect.
  FlowMap type = problemTypeKeys(logic.problem, dialect);
  const Epilogue& epilogue = logic.problem.type.epilogue;
  if (!epilogue.outputE) type.erase("DataTypeE");
  if (epilogue.bias == VectorSide::None) type.erase("BiasDataTypeList");
  if (!epilogue.activation) {
    type.erase("ActivationComputeDataType");
    type.erase("ActivationNoGuard");
  }
  return blockList({type.blockText(), group.blockText()});
}

// The footer names no device, so that the config suits any.
std::string footerOf(const std::vector<Logic>& logics) {
  const Logic& first = logics.front();
  const auto allAgree = [&](std::string Logic::* field) {
    return std::ranges::count(logics, first.*field, field) == std::ssize(logics);
  };
  FlowMap footer;
  if (!first.fromTensile && first.scheduleName != first.architecture &&
      allAgree(&Logic::scheduleName)) {
    footer.put("ScheduleName", first.scheduleName);
  }
  if (first.libraryType == "Equality" && allAgree(&Logic::libraryType)) {
    footer.put("LibraryType", first.libraryType);
  }
  return footer.text();
}

}  // namespace

LogicAsConfig configOf(const std::vector<Logic>& logics, const ConfigRequest& request) {
  // A later dialect can say all that an earlier one can.
  Dialect dialect = Dialect::Classic;
  for (const Logic& logic : logics) dialect = std::max(dialect, logic.dialect);

  LogicAsConfig config;
  std::vector<std::string> problems;
  for (const Logic& logic : logics) {
    const auto notice = [&](std::string_view text) {
      config.notices.push_back(fmt::format("{} {}", logic.problem.operation, text));
    };
    if (request.solution && *request.solution >= logic.solutions.size()) {
      throw InputError("there is no solution {}: the logic has {}, counted from 0",
                       *request.solution, logic.solutions.size());
    }
    if (!logic.unsupported.empty()) {
      notice(fmt::format("is left out, as it is not supported: {}",
                         fmt::join(logic.unsupported, ", ")));
      continue;
    }
    const std::vector<std::string> sizes = sizesOf(logic, request);
    if (sizes.empty()) {
      notice("is left out, as it has no sizes to tune; --sizes FILE gives it some");
      continue;
    }
    if (const auto count = std::ranges::count_if(logic.solutions, isHandWritten); count > 0) {
      notice(fmt::format("has {} of Tensile's hand-written kernels, which are left out", count));
    }
    if (const auto values = valuesOutOfRange(logic, request); !values.empty()) {
      notice(fmt::format("has values outside gemmtune's range, which are left at the default: {}",
                         fmt::join(values, ", ")));
    }
    problems.push_back(problemText(logic, dialect, choicesOf(logic, request, dialect), sizes));
  }
  if (problems.empty()) throw InputError("{}", fmt::join(config.notices, "\n"));

  FlowMap globals;
  globals.putText("MinimumRequiredVersion", tensileVersionOf(dialect));
  globals.put("GemmtuneFormat", kConfigFormat);
  if (request.workspaceBytes > kDefaultWorkspace) {
    globals.put("MaxWorkspaceSize", request.workspaceBytes);
  }
  FlowMap top;
  top.putText("GlobalParameters", globals.blockText());
  top.putText("BenchmarkProblems", blockList(problems));
  top.putText("LibraryLogic", footerOf(logics));
  config.text = top.blockText() + '\n';
  readConfigText("the config for this logic", config.text);  // it may pass a config's limits
  return config;
}

}  // namespace gemmtune
