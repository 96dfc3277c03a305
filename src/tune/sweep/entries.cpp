#include "tune/sweep/entries.h"

#include <algorithm>
#include <numeric>

#include "base/interrupt.h"
#include "measure/operands.h"
#include "select/launch_plan.h"
#include "tune/plan/proposals.h"
#include "tune/search/allowance.h"
#include "tune/search/cropping.h"

namespace gemmtune {
namespace {

// Cropped sides are multiples of this, which most tiles divide.
constexpr int64_t kCropGranule = 384;
constexpr size_t kPilots = 3;
constexpr size_t kMostSizesLookedAt = 64;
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

std::optional<Case> cropOf(const Race& race, double pace, const ProblemPlan& plan,
                           const DeviceInfo& device) {
  // Most sizes are quick, and need no look at their entrants.
  if (!cropIfSlow(race.subject, pace, kCropGranule)) return std::nullopt;
  const int64_t granule = granuleOf(race, plan);
  const std::optional<Case> crop = cropIfSlow(race.subject, pace, granule);
  if (!crop) return std::nullopt;
  std::vector<const Recipe*> recipes;
  recipes.reserve(race.entrants.size());
  for (const size_t id : race.entrants) recipes.push_back(&plan.candidates[id].recipe);
  return keepBlocks(*crop, race.subject.shape, recipes, device, granule);
}

// Proposals enter only where they are on the size's shortlist, or have been tuned there before.
void keepShortlists(Race& race, const std::vector<const GroupPlan*>& groups,
                    const ProblemPlan& plan, const DeviceInfo& device) {
  const Shape& shape = race.subject.shape;
  std::vector<bool> kept(plan.candidates.size());
  for (const GroupPlan* group : groups) {
    CandidateIds ids = group->candidates;
    if (const size_t count = group->group->shortlist; count != 0) {
      std::erase_if(ids, [&](size_t id) { return !std::ranges::binary_search(race.entrants, id); });
      ids = shortlistOf(plan.candidates, ids, count, race.subject.type, shape, device);
    }
    for (const size_t id : ids) kept[id] = true;
  }
  if (const auto first = plan.firstCandidates.find(shape); first != plan.firstCandidates.end()) {
    for (const size_t id : first->second) kept[id] = true;
  }
  if (const auto own = plan.incumbents.find(shape); own != plan.incumbents.end()) {
    kept[own->second.candidate] = true;
  }
  if (const auto won = plan.earlierWinners.find(shape);
      won != plan.earlierWinners.end() && won->second) {
    kept[*won->second] = true;
  }
  std::erase_if(race.entrants, [&](size_t id) { return !kept[id]; });
}

}  // namespace

std::optional<std::string_view> whyNotEntered(const Recipe& recipe, const Case& subject,
                                              const Settings& settings, const DeviceInfo& device) {
  if (const auto reason = whyNotServed(recipe, subject.shape, device)) return reason;
  // What a CPU packs is bounded by its cache blocks, and does not count.
  if (recipe.hasCpuTasks()) return std::nullopt;
  const auto shifted = [&](size_t operand, DataType type) {
    return reinterpret_cast<const void*>(subject.inputs.offsets[operand] * bytesOf(type));
  };
  const Call call{subject.shape, shifted(0, subject.type.a.stored),
                  shifted(1, subject.type.b.stored)};
  const bool isTf32x3 = subject.type.a.multiplied == DataType::TF32x3;
  if (workspaceBytes(recipe, call, device.units) >
      std::max(settings.maxWorkspaceBytes, isTf32x3 ? settings.maxWorkspaceBytesOfTf32x3 : 0)) {
    return "it needs more workspace than MaxWorkspaceSize";
  }
  return std::nullopt;
}

Entries::Entries(const ProblemPlan& plan, const Settings& settings, const DeviceInfo& device)
    : plan_(plan), settings_(settings), device_(device) {
  std::map<Shape, size_t> positions;
  for (const GroupPlan& group : plan.groups) {
    for (const Shape& shape : group.group->sizes) {
      const auto [position, isNew] = positions.emplace(shape, entries_.size());
      if (isNew) entries_.push_back({&shape});
      Entry& entry = entries_[position->second];
      if (!isNew && entry.groups.back() == &group) continue;
      entry.groups.push_back(&group);
      entry.offered = std::min(entry.offered + group.candidates.size(), plan.general());
      const auto counted = group.group->calls.find(shape);
      if (counted != group.group->calls.end()) entry.calls = std::max(entry.calls, counted->second);
    }
  }
}

Case Entries::subjectAt(size_t index) const {
  return caseOf(plan_.problem->type, *entries_[index].groups.front()->group, shapeAt(index),
                settings_);
}

std::optional<std::string> Entries::whyNotMeasured(size_t index) const {
  if (auto reason = whyNotMeasurable(subjectAt(index), device_)) return reason;
  return whyNotCountable(shapeAt(index));
}

Admission Entries::admit(size_t index) const {
  throwIfInterrupted();
  Admission admission{{.subject = subjectAt(index),
                       .checkAll = settings_.checkEveryCandidate,
                       .sharedCores = device_.target.backend == Backend::Cpu}};
  if (whyNotMeasured(index)) return admission;
  Race& race = admission.race;
  std::vector<bool> offered(plan_.candidates.size());
  for (const GroupPlan* group : entries_[index].groups) {
    for (const size_t id : group->candidates) offered[id] = true;
  }
  std::map<std::string_view, uint64_t> refusals;
  for (size_t id = 0; id < offered.size(); ++id) {
    if (!offered[id]) continue;
    if (const auto why =
            whyNotEntered(plan_.candidates[id].recipe, race.subject, settings_, device_)) {
      ++refusals[*why];
    } else {
      race.entrants.push_back(id);
    }
  }
  keepShortlists(race, entries_[index].groups, plan_, device_);
  for (const auto& [reason, count] : refusals) admission.refusals.emplace(reason, count);

  const auto incumbent = plan_.incumbents.find(race.subject.shape);
  if (incumbent != plan_.incumbents.end() &&
      std::ranges::binary_search(race.entrants, incumbent->second.candidate)) {
    race.incumbent = incumbent->second.candidate;
  }
  if (flopRate_) race.cropped = cropOf(race, *flopRate_, plan_, device_);
  return admission;
}

bool Entries::onlyGeneralServes(size_t index) const {
  bool isServed = false;
  expand(Group{}, plan_.problem->type, device_.target, [&](const Solution& plainest) {
    isServed = !whyNotServed(plainest.recipe, shapeAt(index), device_);
  });
  return !isServed;
}

bool Entries::isLeftToGeneral(size_t index) const {
  return std::ranges::all_of(entries_[index].groups, &GroupPlan::leftToGeneral);
}

size_t Entries::longestShortlist() const {
  size_t longest = 0;
  for (const GroupPlan& group : plan_.groups) longest = std::max(longest, group.group->shortlist);
  return longest;
}

bool Entries::isAnyWiderThan(size_t entrants) const {
  std::vector<size_t> wide;
  for (size_t index = 0; index < size(); ++index) {
    if (offeredAt(index) > entrants) wide.push_back(index);
  }
  return std::ranges::any_of(evenlySpaced(wide.size(), kMostSizesLookedAt), [&](size_t place) {
    return admit(wide[place]).race.entrants.size() > entrants;
  });
}

std::optional<double> Entries::startCropping(Measurer& measurer, const Failures& failures) {
  std::vector<std::pair<double, size_t>> largestFirst;
  for (size_t index = 0; index < size(); ++index) {
    if (offeredAt(index) == 0 || whyNotMeasured(index)) continue;
    largestFirst.emplace_back(-flopsOf(shapeAt(index)), index);
  }
  std::ranges::sort(largestFirst);
  for (const auto& [flops, index] : largestFirst) {
    if (!mayBeSlow(plan_.problem->type, shapeAt(index), device_)) break;
    const Race race = admit(index).race;
    if (race.entrants.empty()) continue;
    CandidateIds pilots;
    for (size_t pilot = 0; pilot < std::min(kPilots, race.entrants.size()); ++pilot) {
      const size_t id = race.entrants[pilot * std::max<size_t>(race.entrants.size() / kPilots, 1)];
      if (!failures.contains(id)) pilots.push_back(id);
    }
    flopRate_ = measureFlopRate(measurer, pilots, race.subject, granuleOf(race, plan_));
    break;
  }
  return flopRate_;
}

double Entries::racedFlopsAt(size_t index) const {
  const Shape& shape = shapeAt(index);
  const auto crop =
      flopRate_ ? cropIfSlow({plan_.problem->type, shape}, *flopRate_, kCropGranule) : std::nullopt;
  return flopsOf(plan_.problem->type, crop ? crop->shape : shape);
}

}  // namespace gemmtune
