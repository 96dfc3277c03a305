#include "tune/output/winners.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "formats/logic/merge.h"
#include "formats/logic/tensile_solution.h"
#include "formats/yaml/node.h"
#include "gemm/architecture.h"
#include "gemm/speed.h"
#include "tune/kept/kept_kernels.h"
#include "tune/kept/timing_method.h"
#include "tune/plan/incumbents.h"

namespace gemmtune {
namespace {

// Tensile uses these names to mean any device.
bool isWildcard(const std::string& name) {
  return name == "fallback" || name == "gfx000" || name == "Device 0000";
}

std::optional<std::string> architectureOfSchedule(std::string_view name) {
  const std::string schedule = yaml::lowerCase(name);
  if (auto architecture = architectureWithCodeName(schedule)) return architecture;
  try {
    return Target::named(schedule).architecture;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// Returns the device that LibraryLogic names, if that is not this one. The most specific key
// decides.
std::optional<std::string> otherDeviceOf(const LogicRequest& request, const DeviceInfo& device) {
  const std::string& here = device.target.architecture;
  if (request.architectureName && !isWildcard(*request.architectureName)) {
    return request.architectureName == here ? std::nullopt : request.architectureName;
  }
  if (const auto architecture = architectureOfSchedule(request.scheduleName.value_or(""))) {
    return architecture == here ? std::nullopt : request.scheduleName;
  }
  const auto& names = request.deviceNames;
  if (names.empty() || std::ranges::any_of(names, [&](const std::string& name) {
        return isWildcard(name) || name == device.name;
      })) {
    return std::nullopt;
  }
  return names.front();
}

void carryForward(const ProblemResult& result, const SizeResult& size, const Config& config,
                  Logic& logic) {
  const ProblemPlan& plan = *result.plan;
  const auto incumbent = plan.incumbents.find(size.subject.shape);
  if (incumbent == plan.incumbents.end() || incumbent->second.source == nullptr) return;
  const auto failure = result.failures.find(incumbent->second.candidate);
  if (failure != result.failures.end() && failedACheck(failure->second)) return;
  LogicRow& row = logic.rows.emplace_back(*incumbent->second.row);
  const LogicSolution& named = incumbent->second.source->logic.solutions[row.solution];
  const auto isSame = [&](const LogicSolution& other) {
    return other.method == named.method && identityOf(other) == identityOf(named);
  };
  row.solution = std::ranges::find_if(logic.solutions, isSame) - logic.solutions.begin();
  if (row.solution < logic.solutions.size()) return;
  logic.solutions.push_back(named);
  // A library would compare these timings with those of another method, so they are dropped.
  if (named.method != timingMethodOf(size.subject.inputs, config.settings.timing)) {
    logic.solutions.back().timings.clear();
  }
}

}  // namespace

std::vector<Winner> winnersOf(const ProblemResult& result) {
  std::vector<Winner> winners;
  for (const SizeResult& size : result.sizes) {
    if (!size.raceResult.winner) continue;
    const size_t id = *size.raceResult.winner;
    winners.push_back(
        {result.plan->candidates[id], size.subject, size.raceResult.times.at(id).median()});
  }
  return winners;
}

CompiledKernels compileWinners(std::span<const Winner> winners, WorkerClient& worker) {
  std::set<std::string> sources;
  for (const Winner& winner : winners) {
    for (const Pass& pass : winner.recipe.passes) sources.insert(pass.kernel);
  }
  CompiledKernels kernels = worker.cache().compile(sources);
  for (const auto& [source, kernel] : kernels) {
    if (kernel.failure) throw Error("a winner no longer compiles: {}", *kernel.failure);
  }
  return kernels;
}

void addUntuned(const ProblemResult& result, const std::set<Shape>& won, FinishedRun& run) {
  // A problem's cases differ only in their shapes, their betas and the choices of their groups.
  std::map<std::tuple<uint64_t, Activation, int, bool>, size_t> positions;
  for (const SizeResult& size : result.sizes) {
    if (won.contains(size.subject.shape)) continue;
    if (size.finished) {
      run.untuned.push_back({size.subject, size.skipped});
      continue;
    }
    const Inputs& inputs = size.subject.inputs;
    const auto [position, isNew] = positions.try_emplace(
        {std::bit_cast<uint64_t>(inputs.beta), inputs.activation, inputs.biasType, inputs.alongN},
        run.unreached.size());
    if (isNew) run.unreached.push_back({{size.subject.type, {}, inputs}});
    run.unreached[position->second].shapes.push_back(size.subject.shape);
  }
}

Logic logicOf(const ProblemResult& result, const Config& config, const DeviceInfo& device) {
  const LogicRequest request = config.logic.value_or(LogicRequest{});
  const std::string& architecture = device.target.architecture;
  Logic logic{.dialect = config.dialect,
              .scheduleName = otherDeviceOf(request, device)
                                  ? architecture
                                  : request.scheduleName.value_or(architecture),
              .architecture = architecture,
              .deviceName = device.name,
              .problem = *result.plan->problem};
  logic.libraryType = request.libraryType;
  logic.units = device.units;
  respellForTensile(logic);
  // Groups may differ in their activation, and so in their method.
  std::map<std::pair<size_t, std::string>, size_t> positions;
  std::map<size_t, int> versions;
  Logic carried = logic;
  for (const SizeResult& size : result.sizes) {
    const auto& winner = size.raceResult.winner;
    if (!winner) {
      if (!result.kept.contains(size.subject.shape)) carryForward(result, size, config, carried);
      continue;
    }
    const std::string method = timingMethodOf(size.subject.inputs, config.settings.timing);
    const auto [entry, isNew] =
        positions.emplace(std::pair(*winner, method), logic.solutions.size());
    const Solution& candidate = result.plan->candidates[*winner];
    if (isNew) {
      LogicSolution& named = logic.solutions.emplace_back(LogicSolution{candidate});
      if (++versions[*winner] > 1) named.name += fmt::format("_v{}", versions[*winner]);
      named.method = method;
      if (result.implementations.contains(*winner)) {
        named.fingerprint = fingerprintOf(result.implementations.at(*winner));
      }
      if (result.timings.contains(*winner)) named.timings = result.timings.at(*winner);
    }
    const Measurement& time = size.raceResult.times.at(*winner);
    const Shape& shape = size.subject.shape;
    logic.rows.push_back(
        {shape, entry->second, gflopsOf(size.subject.type, shape, time.median()), time.spread()});
  }
  if (!carried.rows.empty()) mergeInto(logic, carried);
  return logic;
}

std::optional<std::string> footerNotice(const Config& config, const DeviceInfo& device) {
  const auto other = config.logic ? otherDeviceOf(*config.logic, device) : std::nullopt;
  if (!other) return std::nullopt;
  return fmt::format("LibraryLogic names {}, but this device is {}; the logic is written for {}",
                     *other, device.name, device.target.architecture);
}

}  // namespace gemmtune
