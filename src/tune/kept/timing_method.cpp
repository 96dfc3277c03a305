#include "tune/kept/timing_method.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "base/error.h"
#include "gemm/activation.h"
#include "measure/bench.h"
#include "store/results.h"

namespace gemmtune {
namespace {

// Logic that records no method is from release 0.1, which had only this one.
constexpr int kUnrecordedMethodVersion = 1;

std::string contentClause(char operand, const Content& content) {
  constexpr std::array kFillNames{"random",  "constant", "integers", "serial", "sin",      "cos",
                                  "abs sin", "abs cos",  "row",      "column", "identity", "wide"};
  if (content.fill == Fill::Random) return "";
  const bool hasValue = content.fill == Fill::Constant || content.fill == Fill::Integers;
  return fmt::format(", {} {}{}", operand, kFillNames.at(static_cast<size_t>(content.fill)),
                     hasValue ? fmt::format(" {}", content.value) : "");
}

// The counts of samples and warm-ups and the seed are left out, since they do not bias a time.
std::string methodText(int version, const Inputs& inputs, const TimingDemands& demands) {
  std::string text = fmt::format("method {}, beta {}", version, inputs.beta);
  if (inputs.betaImaginary != 0) text += fmt::format("{:+}i", inputs.betaImaginary);
  if (inputs.alpha == 0 && inputs.alphaImaginary == 0) text += ", alpha 0";
  if (inputs.inPlace) text += ", in place";
  text += contentClause('A', inputs.a) + contentClause('B', inputs.b);
  if (inputs.beta != 0 || inputs.betaImaginary != 0) text += contentClause('C', inputs.c);
  if (const auto& [a, b, c, d] = inputs.offsets; a != 0 || b != 0 || c != 0 || d != 0) {
    text += fmt::format(", offsets {} {} {} {}", a, b, c, d);
  }
  if (inputs.activation != Activation::None) {
    text += fmt::format(", {}", kActivationNames.at(static_cast<size_t>(inputs.activation)));
  }
  if (inputs.biasType != 0) text += fmt::format(", bias type {}", inputs.biasType);
  if (inputs.alongN) text += ", vectors along N";
  if (demands.betweenKernels) text += ", between kernels";
  if (demands.rotationCopies > 1) text += fmt::format(", {} copies", demands.rotationCopies);
  if (demands.rotationBytes > 0) text += fmt::format(", {} bytes rotated", demands.rotationBytes);
  return text;
}

}  // namespace

std::optional<Results> storeBesideLogic(const std::filesystem::path& file) {
  std::error_code absent;
  const auto path = storeIn(canonical(file, absent).parent_path().parent_path());
  if (absent || !exists(path, absent)) return std::nullopt;
  try {
    Results store(path, Access::Read);
    store.finishedRun();
    return store;
  } catch (const Error&) {
    return std::nullopt;  // The logic is usable without the store.
  }
}

std::string timingMethodOf(const Inputs& inputs, const TimingDemands& demands) {
  return methodText(kMethodVersion, inputs, demands);
}

Logic readLogicWithMethods(const std::filesystem::path& file) {
  constexpr double kRoundingOfSpeeds = 2e-5;
  Logic logic = readLogic(file);
  const auto lacksMethod = [](const LogicSolution& named) { return named.method.empty(); };
  if (logic.fromTensile || std::ranges::none_of(logic.solutions, lacksMethod)) return logic;
  std::optional<Results> store = storeBesideLogic(file);
  const std::optional<FinishedRun> run = store ? store->finishedRun() : std::nullopt;
  if (!run) return logic;

  std::map<Shape, const Winner*> winners;
  for (const Winner& winner : run->winners) {
    if (winner.subject.type == logic.problem.type) winners[winner.subject.shape] = &winner;
  }
  std::map<size_t, std::set<std::string>> methods;
  for (const LogicRow& row : logic.rows) {
    const auto found = winners.find(row.shape);
    const bool isThatTime = found != winners.end() &&
                            std::abs((microsecondsOf(logic, row) / found->second->microseconds) -
                                     1) < kRoundingOfSpeeds;
    methods[row.solution].insert(isThatTime ? methodText(kUnrecordedMethodVersion,
                                                         found->second->subject.inputs, run->timing)
                                            : "");
  }
  for (const auto& [solution, found] : methods) {
    LogicSolution& named = logic.solutions[solution];
    if (lacksMethod(named) && found.size() == 1) named.method = *found.begin();
  }
  return logic;
}

}  // namespace gemmtune
