#include "tune/plan/built_logic.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "tune/plan/plan.h"

namespace gemmtune {
namespace {

// Strips target features such as :xnack-.
std::string plainArchitecture(const std::string& name) { return name.substr(0, name.find(':')); }

}  // namespace

std::variant<Solution, Rejection> candidateOf(const LogicSolution& named, const ProblemType& type,
                                              const Target& target) {
  if (const auto feature = whyUnsupported(type)) return Rejection{*feature + " is not supported"};
  if (isHandWritten(named)) return Rejection{"it is one of Tensile's hand-written kernels"};
  std::optional<Solution> candidate;
  if (named.family == generalFamily().name) {
    candidate = generalCandidate(type, target);
  } else if (named.family == tiledFamily().name && target.backend == Backend::Cuda) {
    // The solution was measured in the tiled family, so it stays there even if its
    // MatrixInstruction would now select tensor cores.
    auto built = tiledFamily().build(named.parameters, type, target);
    if (const auto* rejection = std::get_if<Rejection>(&built)) return *rejection;
    candidate = Solution{named.family, named.parameters, std::get<Recipe>(std::move(built))};
  } else {
    const Expansion expansion = expand(Group{.defaults = named.parameters}, type, target,
                                       [&](Solution only) { candidate = std::move(only); });
    if (!candidate) return Rejection{expansion.rejections.begin()->first};
  }
  candidate->name = named.name;
  return std::move(*candidate);
}

BuiltLogic buildLogic(const Logic& logic, const Target& target) {
  const Problem& problem = logic.problem;
  if (const auto features = unsupportedFeatures(problem, Group{.unsupported = logic.unsupported});
      !features.empty()) {
    throw Error("{} is not supported: {}", problem.operation, fmt::join(features, ", "));
  }
  const bool timesHold = !logic.fromTensile && plainArchitecture(logic.architecture) ==
                                                   plainArchitecture(target.architecture);
  BuiltLogic result;
  const auto add = [&](Solution candidate, std::optional<size_t> solution) {
    if (solution && timesHold) candidate.timings = logic.solutions[*solution].timings;
    result.solutions.push_back(std::move(candidate));
    result.positions.push_back(solution);
  };

  std::map<size_t, size_t> builtFrom;
  std::map<std::string, uint64_t> rejections;
  for (size_t i = 0; i < logic.solutions.size(); ++i) {
    auto built = candidateOf(logic.solutions[i], problem.type, target);
    if (const auto* rejection = std::get_if<Rejection>(&built)) {
      ++rejections[rejection->reason];
    } else {
      builtFrom[i] = result.solutions.size();
      add(std::get<Solution>(std::move(built)), i);
    }
  }
  if (std::ranges::none_of(result.solutions, [](const Solution& candidate) {
        return candidate.family == generalFamily().name;
      })) {
    std::vector general{generalCandidate(problem.type, target)};
    nameCandidates(general, problem.operation);
    add(std::move(general.front()), std::nullopt);
  }

  for (size_t i = 0; i < logic.rows.size(); ++i) {
    const LogicRow& row = logic.rows[i];
    const auto built = builtFrom.find(row.solution);
    if (built == builtFrom.end()) continue;
    result.entries.push_back(
        {row.shape, built->second, timesHold ? microsecondsOf(logic, row) : 0});
    result.rows.push_back(i);
  }
  if (!rejections.empty()) {
    result.notices.push_back(
        fmt::format("{}: {} of {} solutions, with {} of {} rows, cannot be built for {} ({})",
                    problem.operation, logic.solutions.size() - builtFrom.size(),
                    logic.solutions.size(), logic.rows.size() - result.rows.size(),
                    logic.rows.size(), target.architecture, describeCounts(rejections)));
  }
  return result;
}

Target targetOf(const Logic& logic) { return Target::named(plainArchitecture(logic.architecture)); }

}  // namespace gemmtune
