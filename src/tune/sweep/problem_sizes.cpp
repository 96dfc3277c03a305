#include "tune/sweep/problem_sizes.h"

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
constexpr size_t kRateSamples = 3;
constexpr size_t kMostSizesLookedAt = 64;

int64_t granuleOf(const Race& race, const ProblemPlan& plan) {
  int64_t granule = kCropGranule;
  for (const size_t id : race.candidates) {
    const Preconditions& needs = plan.candidates[id].recipe.preconditions;
    for (const int64_t multiple : {needs.multipleOfM, needs.multipleOfN, needs.multipleOfK}) {
      granule = std::min<int64_t>(std::lcm(granule, multiple), INT32_MAX);
    }
  }
  return granule;
}

std::optional<Case> cropOf(const Race& race, double flopRate, const ProblemPlan& plan,
                           const DeviceInfo& device) {
  // Most sizes need no crop, and this finds that out without going through their candidates.
  if (!cropIfSlow(race.subject, flopRate, kCropGranule)) return std::nullopt;
  const int64_t granule = granuleOf(race, plan);
  const std::optional<Case> crop = cropIfSlow(race.subject, flopRate, granule);
  if (!crop) return std::nullopt;
  std::vector<const Recipe*> recipes;
  recipes.reserve(race.candidates.size());
  for (const size_t id : race.candidates) recipes.push_back(&plan.candidates[id].recipe);
  return keepBlocks(*crop, race.subject.shape, recipes, device, granule);
}

// A proposed candidate races at a size only if it is on that size's shortlist, or has won there
// before.
void keepShortlists(Race& race, const std::vector<const GroupPlan*>& groups,
                    const ProblemPlan& plan, const DeviceInfo& device) {
  const Shape& shape = race.subject.shape;
  std::vector<bool> kept(plan.candidates.size());
  for (const GroupPlan* group : groups) {
    CandidateIds ids = group->candidates;
    if (const size_t count = group->group->shortlist; count != 0) {
      std::erase_if(ids,
                    [&](size_t id) { return !std::ranges::binary_search(race.candidates, id); });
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
  std::erase_if(race.candidates, [&](size_t id) { return !kept[id]; });
}

}  // namespace

ProblemSizes::ProblemSizes(const ProblemPlan& plan, const Settings& settings,
                           const DeviceInfo& device)
    : plan_(plan), settings_(settings), device_(device) {
  std::map<Shape, size_t> positions;
  for (const GroupPlan& group : plan.groups) {
    for (const Shape& shape : group.group->sizes) {
      const auto [position, isNew] = positions.emplace(shape, sizes_.size());
      if (isNew) sizes_.push_back({&shape});
      Size& one = sizes_[position->second];
      if (!isNew && one.groups.back() == &group) continue;
      one.groups.push_back(&group);
      one.mostCandidates = std::min(one.mostCandidates + group.candidates.size(), plan.general());
      const auto counted = group.group->calls.find(shape);
      if (counted != group.group->calls.end()) one.calls = std::max(one.calls, counted->second);
    }
  }
}

Case ProblemSizes::subjectAt(size_t index) const {
  return caseOf(plan_.problem->type, *sizes_[index].groups.front()->group, shapeAt(index),
                settings_);
}

std::optional<std::string> ProblemSizes::whyNotMeasured(size_t index) const {
  if (auto reason = whyNotMeasurable(subjectAt(index), device_)) return reason;
  return whyNotCountable(shapeAt(index));
}

Eligibility ProblemSizes::eligibleAt(size_t index) const {
  throwIfInterrupted();
  Eligibility eligibility{{.subject = subjectAt(index),
                           .checkAll = settings_.checkEveryCandidate,
                           .sharedCores = device_.target.backend == Backend::Cpu}};
  if (whyNotMeasured(index)) return eligibility;
  Race& race = eligibility.race;
  std::vector<bool> isInGroups(plan_.candidates.size());
  for (const GroupPlan* group : sizes_[index].groups) {
    for (const size_t id : group->candidates) isInGroups[id] = true;
  }
  std::map<std::string_view, uint64_t> refusals;
  for (size_t id = 0; id < isInGroups.size(); ++id) {
    if (!isInGroups[id]) continue;
    if (const auto why =
            whyNotEligible(plan_.candidates[id].recipe, race.subject, settings_, device_)) {
      ++refusals[*why];
    } else {
      race.candidates.push_back(id);
    }
  }
  keepShortlists(race, sizes_[index].groups, plan_, device_);
  for (const auto& [reason, count] : refusals) eligibility.refusals.emplace(reason, count);

  const auto incumbent = plan_.incumbents.find(race.subject.shape);
  if (incumbent != plan_.incumbents.end() &&
      std::ranges::binary_search(race.candidates, incumbent->second.candidate)) {
    race.incumbent = incumbent->second.candidate;
  }
  if (flopRate_) race.cropped = cropOf(race, *flopRate_, plan_, device_);
  return eligibility;
}

bool ProblemSizes::onlyGeneralServes(size_t index) const {
  bool isServed = false;
  expand(Group{}, plan_.problem->type, device_.target, [&](const Solution& plainest) {
    isServed = !whyNotServed(plainest.recipe, shapeAt(index), device_);
  });
  return !isServed;
}

bool ProblemSizes::isLeftToGeneral(size_t index) const {
  return std::ranges::all_of(sizes_[index].groups, &GroupPlan::leftToGeneral);
}

size_t ProblemSizes::longestShortlist() const {
  size_t longest = 0;
  for (const GroupPlan& group : plan_.groups) longest = std::max(longest, group.group->shortlist);
  return longest;
}

bool ProblemSizes::isAnyWiderThan(size_t candidates) const {
  std::vector<size_t> wide;
  for (size_t index = 0; index < size(); ++index) {
    if (mostCandidatesAt(index) > candidates) wide.push_back(index);
  }
  return std::ranges::any_of(evenlySpaced(wide.size(), kMostSizesLookedAt), [&](size_t place) {
    return eligibleAt(wide[place]).race.candidates.size() > candidates;
  });
}

std::optional<double> ProblemSizes::startCropping(Measurer& measurer, const Failures& failures) {
  std::vector<std::pair<double, size_t>> largestFirst;
  for (size_t index = 0; index < size(); ++index) {
    if (mostCandidatesAt(index) == 0 || whyNotMeasured(index)) continue;
    largestFirst.emplace_back(-flopsOf(shapeAt(index)), index);
  }
  std::ranges::sort(largestFirst);
  for (const auto& [flops, index] : largestFirst) {
    if (!mayBeSlow(plan_.problem->type, shapeAt(index), device_)) break;
    const Race race = eligibleAt(index).race;
    if (race.candidates.empty()) continue;
    CandidateIds sampled;
    for (size_t sample = 0; sample < std::min(kRateSamples, race.candidates.size()); ++sample) {
      const size_t id =
          race.candidates[sample * std::max<size_t>(race.candidates.size() / kRateSamples, 1)];
      if (!failures.contains(id)) sampled.push_back(id);
    }
    flopRate_ = measureFlopRate(measurer, sampled, race.subject, granuleOf(race, plan_));
    break;
  }
  return flopRate_;
}

double ProblemSizes::racedFlopsAt(size_t index) const {
  const Shape& shape = shapeAt(index);
  const auto crop =
      flopRate_ ? cropIfSlow({plan_.problem->type, shape}, *flopRate_, kCropGranule) : std::nullopt;
  return flopsOf(plan_.problem->type, crop ? crop->shape : shape);
}

}  // namespace gemmtune
