#include "tune/entries.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/interrupt.h"
#include "measure/operands.h"
#include "select/launch_plan.h"
#include "tune/cropping.h"

namespace gemmtune {
namespace {

// Cropped sides are multiples of this, which most tiles divide.
constexpr int64_t kCropGranule = 384;
constexpr size_t kPilots = 3;
constexpr double kLargestProduct = 0x1p56;

// Memory does not bound the sizes of an empty product, or of operands with strides of 0. This
// keeps every count of elements or tiles within 64 bits.
std::optional<std::string> whyNotCountable(const Shape& shape) {
  double product = 1;
  for (const int64_t side : {shape.m, shape.n, shape.batch, shape.k}) {
    product *= static_cast<double>(std::max<int64_t>(side, 1));
  }
  if (product <= kLargestProduct) return std::nullopt;
  return "its sizes, other than 0, multiply to more than 2^56";
}

int64_t granuleOf(const Race& race, const ProblemPlan& plan) {
  int64_t granule = kCropGranule;
  for (const size_t id : race.entrants) {
    const Preconditions& needs = plan.candidates[id].recipe.preconditions;
    for (const int64_t multiple : {needs.multipleOfM, needs.multipleOfN, needs.multipleOfK}) {
      granule = std::min<int64_t>(std::lcm(granule, multiple), INT32_MAX);
    }
  }
  return granule;
}

void admit(Race& race, const std::vector<const GroupPlan*>& groups, const ProblemPlan& plan,
           const Settings& settings, const DeviceInfo& device, Observer& observer) {
  std::vector<bool> offered(plan.candidates.size());
  for (const GroupPlan* group : groups) {
    for (const size_t id : group->candidates) offered[id] = true;
  }
  std::map<std::string, uint64_t> reasons;
  for (size_t id = 0; id < offered.size(); ++id) {
    if (!offered[id]) continue;
    if (const auto why =
            whyNotEntered(plan.candidates[id].recipe, race.subject, settings, device)) {
      ++reasons[std::string(*why)];
    } else {
      race.entrants.push_back(id);
    }
  }
  if (race.entrants.empty() && !reasons.empty()) {
    observer.notice(fmt::format("no candidate serves {}, so the general kernel is used ({})",
                                describe(race.subject.shape), describeCounts(reasons)));
  }
  const auto incumbent = plan.incumbents.find(race.subject.shape);
  if (incumbent != plan.incumbents.end() &&
      std::ranges::binary_search(race.entrants, incumbent->second.candidate)) {
    race.incumbent = incumbent->second.candidate;
  }
}

}  // namespace

std::optional<std::string_view> whyNotEntered(const Recipe& recipe, const Case& subject,
                                              const Settings& settings, const DeviceInfo& device) {
  if (const auto reason = whyNotServed(recipe, subject.shape, device)) return reason;
  // What a CPU packs is bounded by its cache blocks, and does not count.
  if (recipe.multiply().grid == GridRule::CpuTasks) return std::nullopt;
  const auto shifted = [&](size_t operand, DataType type) {
    return reinterpret_cast<const void*>(subject.inputs.offsets[operand] * bytesOf(type));
  };
  const Call call{subject.shape, shifted(0, subject.type.a), shifted(1, subject.type.b)};
  if (workspaceBytes(recipe, call, device.units) > settings.maxWorkspaceBytes) {
    return "it needs more workspace than MaxWorkspaceSize";
  }
  return std::nullopt;
}

std::vector<Entry> entriesOf(const ProblemPlan& plan, const Settings& settings,
                             const DeviceInfo& device, Observer& observer) {
  std::vector<Entry> entries;
  std::map<Shape, std::vector<const GroupPlan*>> groups;
  for (const GroupPlan& group : plan.groups) {
    for (const Shape& shape : group.group->sizes) {
      if (!groups.contains(shape)) {
        entries.push_back({{.subject = caseOf(plan.problem->type, *group.group, shape, settings),
                            .checkAll = settings.checkEveryCandidate,
                            .sharedCores = device.target.backend == Backend::Cpu}});
      }
      groups[shape].push_back(&group);
    }
  }
  for (auto& [race, skipped, calls] : entries) {
    throwIfInterrupted();
    const Shape& shape = race.subject.shape;
    for (const GroupPlan* group : groups.at(shape)) {
      const auto counted = group->group->calls.find(shape);
      if (counted != group->group->calls.end()) calls = std::max(calls, counted->second);
    }
    skipped = whyNotMeasurable(race.subject, device).value_or(whyNotCountable(shape).value_or(""));
    if (skipped.empty()) admit(race, groups.at(shape), plan, settings, device, observer);
  }
  return entries;
}

std::optional<double> chooseCrops(std::vector<Entry>& entries, const ProblemPlan& plan,
                                  Measurer& measurer, const Failures& failures) {
  if (entries.empty()) return std::nullopt;
  const Race& largest =
      std::ranges::max_element(entries, {}, [](const Entry& entry) {
        return entry.race.entrants.empty() ? 0 : flopsOf(entry.race.subject.shape);
      })->race;
  CandidateIds pilots;
  for (size_t pilot = 0; pilot < std::min(kPilots, largest.entrants.size()); ++pilot) {
    const size_t id =
        largest.entrants[pilot * std::max<size_t>(largest.entrants.size() / kPilots, 1)];
    if (!failures.contains(id)) pilots.push_back(id);
  }
  const auto pace = measurePace(measurer, pilots, largest.subject, granuleOf(largest, plan));
  if (!pace) return pace;
  for (Entry& entry : entries) {
    entry.race.cropped = cropIfSlow(entry.race.subject, *pace, granuleOf(entry.race, plan));
  }
  return pace;
}

}  // namespace gemmtune
