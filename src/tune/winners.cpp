#include "tune/winners.h"
#include "gemm/speed.h"

#include <fmt/core.h>

namespace gemmtune {
namespace {

// Tensile's two words for "any".
bool namesAnotherDevice(const LogicRequest& request, const DeviceInfo& device) {
  const std::string named = request.architectureName.value_or("fallback");
  return named != "fallback" && named != "gfx000" && named != device.target.architecture;
}

}  // namespace

std::vector<Winner> winnersOf(const ProblemResult& result) {
  std::vector<Winner> winners;
  for (const SizeResult& size : result.sizes) {
    if (!size.standings.winner) continue;
    const Candidate& candidate = result.plan->candidates[*size.standings.winner];
    winners.push_back({candidate.name, candidate.recipe, size.subject,
                       size.standings.times.at(*size.standings.winner).median()});
  }
  return winners;
}

Logic logicOf(const ProblemResult& result, const Config& config, const DeviceInfo& device) {
  const LogicRequest request = config.logic.value_or(LogicRequest{});
  const std::string& architecture = device.target.architecture;
  Logic logic{.dialect = config.dialect,
              .scheduleName = namesAnotherDevice(request, device)
                                  ? architecture
                                  : request.scheduleName.value_or(architecture),
              .architecture = architecture,
              .deviceName = device.name,
              .problem = *result.plan->problem};
  logic.libraryType = request.libraryType;
  std::map<size_t, size_t> positions;
  for (const SizeResult& size : result.sizes) {
    const auto& winner = size.standings.winner;
    if (!winner) continue;
    const auto [entry, isNew] = positions.emplace(*winner, logic.solutions.size());
    const Candidate& candidate = result.plan->candidates[*winner];
    if (isNew) logic.solutions.push_back({candidate.name, candidate.solution});
    const Shape& shape = size.subject.shape;
    logic.rows.push_back(
        {shape, entry->second,
         gflopsOf(size.subject.type, shape, size.standings.times.at(*winner).median())});
  }
  return logic;
}

std::optional<std::string> footerNotice(const Config& config, const DeviceInfo& device) {
  if (!config.logic || !namesAnotherDevice(*config.logic, device)) return std::nullopt;
  return fmt::format("LibraryLogic names {}, but this device is {}; the logic is written for {}",
                     *config.logic->architectureName, device.name, device.target.architecture);
}

}  // namespace gemmtune
