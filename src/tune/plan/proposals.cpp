#include "tune/plan/proposals.h"

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>
#include <utility>

#include "base/cores.h"
#include "base/rounding.h"
#include "gemm/architecture.h"
#include "kernels/common/training_passes.h"
#include "kernels/proposals.h"
#include "select/cpu_tasks.h"
#include "tune/plan/eligibility.h"
#include "tune/search/allowance.h"
#include "tune/search/search_cost.h"

namespace gemmtune {
namespace {

// With more sizes than this, only a sample of them propose candidates. Every size still shortlists
// from all the proposals.
constexpr size_t kMostProposingSizes = 400;
constexpr double kCloseKind = 1.3;
constexpr double kCloseKindOnCpu = 2;
constexpr size_t kShareOfOtherKind = 4;

// A CPU's shortlists are shorter, since it has few kinds of candidate and each launch takes long.
size_t shortlistAt(const std::string& level, Backend backend) {
  if (backend == Backend::Cpu)
    return level == "quick" ? 2 : level == "3" ? 8 : level == "5" ? 16 : 64;
  return level == "quick" ? 6 : level == "3" ? 32 : level == "5" ? 96 : 384;
}

// The cost model ranks candidates well within a kind, and only roughly between kinds. A kind is a
// family, and on a CPU also the packing, the instruction set and the use of threads. Very shallow
// blocks of K are a kind too, since the model does not know how memory favours them.
auto kindOf(const Solution& candidate) {
  constexpr int64_t kShallowBlock = 32;
  const CpuSchedule cpu = candidate.recipe.hasCpuTasks() ? candidate.recipe.cpu() : CpuSchedule{};
  return std::tuple{std::string_view(candidate.family),
                    cpu.packedA,
                    cpu.packedB,
                    cpu.threadSplitK > 1,
                    cpu.cacheBlock[2] < kShallowBlock,
                    cpu.threadLimit,
                    cpu.sharedA,
                    cpu.sharedB,
                    std::string_view(candidate.recipe.preconditions.extension)};
}

// Builds each set of parameters once, however many sizes propose it.
class Proposer {
 public:
  Proposer(const ProblemType& type, const DeviceInfo& device, const Settings& settings)
      : type_(type), device_(device), settings_(settings) {}

  void propose(const Shape& shape, size_t count) {
    std::set<size_t> ids;
    for (const auto& [family, proposals] : {std::pair{&blockedFamily(), &proposeBlocked},
                                            {&dotFamily(), proposeDot},
                                            {&amxFamily(), proposeAmx},
                                            {&hopperFamily(), proposeHopper},
                                            {&mmaFamily(), proposeMma},
                                            {&directFamily(), proposeDirect},
                                            {&mfmaFamily(), proposeMfma},
                                            {&tiledFamily(), proposeTiled}}) {
      if (family->lacks(type_)) continue;
      for (Parameters& parameters : proposals(productTypeOf(type_), shape, device_)) {
        // After an ordinary kernel, programmatic dependent launch only delays the start, so it is
        // then used only between a GEMM's own passes.
        if (device_.target.backend == Backend::Cuda) {
          parameters["OverlapLaunch"] = settings_.timeBackToBack ? 1 : 2;
        }
        const auto id = idOf(parameters);
        if (id && serves(built_[*id].recipe, shape)) ids.insert(*id);
      }
    }
    const std::vector all(ids.begin(), ids.end());
    for (const size_t id : shortlistOf(built_, all, count, type_, shape, device_)) kept_.insert(id);
    if (device_.target.backend != Backend::Cpu || all.empty()) return;
    const auto timeOf = [&](size_t id) {
      return searchCostOf(type_, built_[id].recipe, shape, device_).microseconds();
    };
    const Solution promising = built_[std::ranges::min(all, {}, timeOf)];
    proposeFewerThreads(promising.parameters);
    proposeSharedPacking(promising, shape);
  }

  Axis axis() const {
    Axis choices;
    for (const size_t id : kept_) choices.push_back(built_[id].parameters);
    return choices;
  }

 private:
  // Hyper-threads share a core's arithmetic and caches, and every thread takes time to wake. So the
  // size's most promising candidate is also proposed with half and a quarter of the threads.
  void proposeFewerThreads(Parameters parameters) {
    for (const int threads : {device_.units / 2, device_.units / 4}) {
      if (threads < 2) return;
      parameters["ThreadLimit"] = threads;
      if (const auto id = idOf(parameters)) kept_.insert(*id);
    }
  }

  // The most promising candidate is also proposed with shared packing, of each operand that several
  // threads would otherwise pack alike.
  void proposeSharedPacking(const Solution& promising, const Shape& shape) {
    constexpr int64_t kLeastSharers = 2;
    if (flopsOf(shape) == 0 ||
        !familyFor(promising.parameters, type_, device_.target).reads("SharedPacking"))
      return;
    const CpuTasks tasks = planCpuTasks(promising.recipe, shape, device_.units);
    const int both = (ceilDiv(shape.n, tasks.taskN) >= kLeastSharers ? 1 : 0) +
                     (ceilDiv(shape.m, tasks.taskM) >= kLeastSharers ? 2 : 0);
    Parameters parameters = promising.parameters;
    for (const int sharing : {both & 1, both & 2, both}) {
      if (sharing == 0) continue;
      parameters["SharedPacking"] = sharing;
      if (const auto id = idOf(parameters); id && serves(built_[*id].recipe, shape))
        kept_.insert(*id);
    }
  }

  std::optional<size_t> idOf(const Parameters& parameters) {
    const auto [entry, isNew] = ids_.try_emplace(parameters);
    if (!isNew) return entry->second;
    const Group one{.axes = {{parameters}}};
    expand(one, type_, device_.target, [&](Solution candidate) {
      // The kernels' source is most of a candidate's memory, and the cost model does not read it.
      for (Pass& pass : candidate.recipe.passes) std::string().swap(pass.kernel);
      entry->second = built_.size();
      built_.push_back(std::move(candidate));
    });
    return entry->second;
  }

  bool serves(const Recipe& recipe, const Shape& shape) const {
    return !whyNotEligible(recipe, {type_, shape}, settings_, device_);
  }

  const ProblemType& type_;
  const DeviceInfo& device_;
  const Settings& settings_;
  std::map<Parameters, std::optional<size_t>> ids_;
  std::vector<Solution> built_;
  std::set<size_t> kept_;
};

bool hasOwnSpace(const Group& group) {
  return !group.parameterNames.empty() || std::ranges::any_of(group.axes, [](const Axis& axis) {
    return std::ranges::any_of(axis, std::not_fn(&Parameters::empty));
  });
}

Group proposalsFor(Group group, const ProblemType& type, const DeviceInfo& device,
                   const Settings& settings) {
  group.shortlist =
      shortlistAt(*std::exchange(group.proposalLevel, std::nullopt), device.target.backend);
  Proposer proposer(type, device, settings);
  for (const size_t place : evenlySpaced(group.sizes.size(), kMostProposingSizes)) {
    // The cost model would overflow at such a size, which the sweep skips anyway.
    if (whyNotCountable(group.sizes[place])) continue;
    proposer.propose(group.sizes[place], group.shortlist);
  }
  group.axes = {proposer.axis()};
  // With nothing proposed, the parameters' defaults are the one candidate.
  if (group.axes.front().empty()) group.axes.front().emplace_back();
  group.permutations = group.axes.front().size();
  group.defaults.clear();
  group.parameterNames.clear();
  return group;
}

}  // namespace

DeviceInfo absentDevice(const Target& target) {
  constexpr int kUnitsOfAnH100 = 132;
  if (target.backend == Backend::Cpu) return {.target = target, .units = usableThreads()};
  if (target.backend == Backend::Cuda) return {.target = target, .units = kUnitsOfAnH100};
  return {.target = target, .units = amdArchitecture(target.architecture).value().computeUnits};
}

void addProposals(Config& config, const DeviceInfo& device) {
  for (Problem& problem : config.problems) {
    for (size_t index = 0, given = problem.groups.size(); index < given; ++index) {
      Group& group = problem.groups[index];
      if (!group.proposalLevel || !group.unsupported.empty() || whyUnsupported(problem.type)) {
        continue;
      }
      Group proposed = proposalsFor(group, problem.type, device, config.settings);
      if (hasOwnSpace(group)) {
        group.proposalLevel.reset();
        problem.groups.push_back(std::move(proposed));
      } else {
        group = std::move(proposed);
      }
    }
  }
}

std::vector<size_t> shortlistOf(std::span<const Solution> candidates, std::span<const size_t> ids,
                                size_t count, const ProblemType& type, const Shape& shape,
                                const DeviceInfo& device) {
  std::vector<std::pair<double, size_t>> ranking;
  ranking.reserve(ids.size());
  for (const size_t id : ids) {
    ranking.emplace_back(searchCostOf(type, candidates[id].recipe, shape, device).microseconds(),
                         id);
  }
  std::ranges::sort(ranking);
  const double close = device.target.backend == Backend::Cpu ? kCloseKindOnCpu : kCloseKind;
  std::map<decltype(kindOf({})), size_t> taken;
  std::vector<size_t> shortlist;
  for (const auto& [microseconds, id] : ranking) {
    const auto kind = kindOf(candidates[id]);
    const bool leads = kind == kindOf(candidates[ranking.front().second]);
    if (!leads && microseconds > close * ranking.front().first) continue;
    const size_t most = leads ? count : std::max<size_t>(count / kShareOfOtherKind, 1);
    if (taken[kind]++ < most) shortlist.push_back(id);
  }
  std::ranges::sort(shortlist);
  return shortlist;
}

}  // namespace gemmtune
