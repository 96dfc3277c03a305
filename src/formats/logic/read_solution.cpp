#include "formats/logic/read_solution.h"

#include <charconv>
#include <cmath>

#include "formats/config/limits.h"
#include "formats/config/parts.h"
#include "formats/logic/tensile_solution.h"

namespace gemmtune {
namespace {

using yaml::Entry;
using yaml::Node;

// Tensile's files hold 4 elements, and the other five under keys of their own.
void completeInstruction(const Node& node, Parameters& parameters) {
  const auto given = parameters.find("MatrixInstruction");
  if (given == parameters.end() || std::get<IntList>(given->second).size() != 4) return;
  IntList whole = std::get<IntList>(given->second);
  const auto append = [&](std::string_view key, size_t position) {
    const Node* list = node.find(key);
    const bool present = list != nullptr && position < list->items.size();
    whole.push_back(present ? list->items[position].integer().value_or(0) : 0);
  };
  append("MIBlock", 4);
  for (const char* key : {"MIWaveTile", "MIWaveGroup"}) {
    append(key, 0);
    append(key, 1);
  }
  if (isValid(*findParameter("MatrixInstruction"), whole)) given->second = whole;
}

// A value that our table lacks can only steer Tensile's kernel, so it is left at our default.
Parameters tensileParameters(const Node& node, Dialect dialect,
                             std::vector<std::string>& outOfRange) {
  Parameters parameters = defaultsOf(dialect);
  for (const Parameter& parameter : parameterTable()) {
    const Node* given = node.find(parameter.name);
    if (given == nullptr && parameter.name.starts_with("LdsBlockSizePerPad")) {
      given = node.find("LdsBlockSizePerPad");
    }
    if (given == nullptr) continue;
    if (auto value = valueOf(parameter, *given)) {
      parameters[std::string(parameter.name)] = std::move(*value);
    } else if (!given->isNull()) {
      outOfRange.push_back(fmt::format("{} {}", parameter.name, yaml::flowText(*given)));
    }
  }
  if (const Node* strategy = node.find("TileProcessingStrategy")) {
    if (const auto mode = streamKOf(*strategy)) parameters["StreamK"] = *mode;
  }
  completeInstruction(node, parameters);
  return parameters;
}

Parameters ownParameters(const Node& map) {
  if (!map.isMap()) map.mustBe("GemmtuneParameters", "a map such as {DepthU: 16}");
  Parameters parameters;
  for (const Entry& entry : map.entries) {
    const Parameter* parameter = findParameter(entry.name());
    if (parameter == nullptr) {
      entry.value.at.fail("this gemmtune has no parameter {}; the logic may need a newer release",
                          entry.name());
    }
    parameters[entry.name()] = readValue(*parameter, entry.value);
  }
  return parameters;
}

Timing readTiming(const Node& item) {
  if (item.items.size() != 5) item.mustBe("a timing", "[M, N, batch, K, microseconds]");
  const auto size = [&](size_t i) { return item.items[i].asInteger("a size", 0, kMaxExtent); };
  const double microseconds = readReal(item.items[4], "a time");
  if (microseconds <= 0) item.items[4].mustBe("a time", "above 0");
  return {size(0), size(1), size(2), size(3), microseconds};
}

}  // namespace

LogicSolution readSolution(const Node& node, const Logic& logic) {
  if (!node.isMap()) node.mustBe("a solution", "a map of `Key: value` lines");
  LogicSolution named;
  named.kept = yaml::FlowMap(node);
  const auto take = [&](std::string_view key) {
    named.kept.erase(key);
    const Node* value = node.find(key);
    return value != nullptr && !value->isNull() ? value : nullptr;
  };
  take("SolutionIndex");  // rows go by position
  const Node* name = take("SolutionNameMin");
  named.name = name != nullptr
                   ? name->asText("SolutionNameMin")
                   : fmt::format("{}_{}", logic.problem.operation, logic.solutions.size());
  if (const Node* type = node.find("ProblemType");
      type != nullptr && yaml::FlowMap(*type) == logic.kept.problemType) {
    take("ProblemType");
  }
  if (const Node* fingerprint = take("GemmtuneFingerprint")) {
    named.fingerprint = fingerprint->asText("GemmtuneFingerprint");
  }
  if (const Node* method = take("GemmtuneMethod")) named.method = method->asText("GemmtuneMethod");
  if (const Node* timings = take("GemmtuneTimings")) {
    for (const Node& item : timings->asList("GemmtuneTimings")) {
      named.timings.push_back(readTiming(item));
    }
  }

  const Node* family = take("GemmtuneFamily");
  if (family == nullptr) {
    named.parameters = tensileParameters(node, logic.dialect, named.outOfRange);
    return named;
  }
  named.family = family->asText("GemmtuneFamily");
  if (const Node* own = take("GemmtuneParameters")) {
    named.parameters = ownParameters(*own);
    // Written for another device, they would stand where Tensile's do.
    for (const Parameter& parameter : parameterTable()) {
      if (!isForAmd(logic)) named.kept.erase(parameter.name);
    }
    return named;
  }
  for (const char* key : {"KernelLanguage", "CustomKernelName"}) take(key);
  // The first release derived these from the parameters.
  for (const char* key : {"MIBlock", "MIWaveTile", "MIWaveGroup"}) take(key);
  for (const Entry& entry : node.entries) {
    if (const Parameter* parameter = findParameter(entry.name())) {
      named.parameters[entry.name()] = readValue(*parameter, entry.value);
      named.kept.erase(entry.name());
    }
  }
  return named;
}

double readReal(const Node& node, std::string_view name) {
  const char* const last = node.text.data() + node.text.size();
  double number = 0;
  const auto [end, error] = std::from_chars(node.text.data(), last, number);
  if (error != std::errc() || end != last || !std::isfinite(number)) node.mustBe(name, "a number");
  return number;
}

}  // namespace gemmtune
