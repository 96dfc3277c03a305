#include "tune/plan/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "gemm/activation.h"
#include "kernels/family.h"
#include "kernels/scalar_types.h"
#include "tune/plan/spaces.h"

namespace gemmtune {
namespace {

ProblemPlan& planFor(const Problem& problem, Plan& plan) {
  int withSameName = 0;
  for (ProblemPlan& known : plan.problems) {
    if (known.problem->operation != problem.operation) continue;
    if (known.problem->type == problem.type) return known;
    ++withSameName;
  }
  return plan.problems.emplace_back(ProblemPlan{
      &problem, withSameName == 0 ? problem.operation
                                  : fmt::format("{}_v{}", problem.operation, withSameName + 1)});
}

void addGroup(const Problem& problem, const Group& group, const Config& config,
              const Target& target, Plan& plan) {
  ProblemPlan& planned = planFor(problem, plan);
  std::map<Recipe, size_t> earlier;
  for (const Solution& candidate : planned.candidates) {
    earlier.emplace(candidate.recipe, earlier.size());
  }
  GroupPlan& added = planned.groups.emplace_back(GroupPlan{&group});
  const Expansion expansion = expand(group, problem.type, target, [&](Solution candidate) {
    const auto known = earlier.find(candidate.recipe);
    added.candidates.push_back(known != earlier.end() ? known->second : planned.candidates.size());
    if (known == earlier.end()) planned.candidates.push_back(std::move(candidate));
  });

  for (const auto& [reason, count] : expansion.rejections) planned.rejections[reason] += count;

  for (const auto& [line, count] : expansion.overridden) plan.overridden[line] += count;

  const std::string reasons = describeCounts(expansion.rejections);
  added.leftToGeneral = isLeftToGeneral(group, problem.type, target);
  if (added.leftToGeneral) {
    plan.notices.push_back(fmt::format("{}: only the general kernel is left, which is slow ({})",
                                       group.where, reasons));
  } else if (expansion.candidates == 0) {
    plan.notices.push_back(
        fmt::format("{}: every permutation is rejected ({})", group.where, reasons));
  } else if (config.settings.printRejections && !reasons.empty()) {
    plan.notices.push_back(fmt::format("{}: permutations rejected ({})", group.where, reasons));
  }
}

// Returns the families whose tiles the problem's groups name, or none if a group names no tile.
std::vector<const Family*> chosenFamiliesOf(const Problem& problem, const Target& target) {
  const std::vector<std::string> tiles{"ThreadTile", "MatrixInstruction", "WarpGroupTile",
                                       "DirectTile"};
  std::vector<const Family*> chosen;
  for (const Group& group : problem.groups) {
    if (std::ranges::find_first_of(tiles, group.parameterNames) == tiles.end()) return {};
    const std::vector<const Family*> families = familiesOf(group, problem.type, target);
    chosen.insert(chosen.end(), families.begin(), families.end());
  }
  return chosen;
}

}  // namespace

Plan makePlan(const Config& config, const Target& target) {
  Plan plan;
  for (const Problem& problem : config.problems) {
    for (const Group& group : problem.groups) {
      if (const auto features = unsupportedFeatures(problem, group); !features.empty()) {
        plan.refusals.push_back(fmt::format("{}: {} is not supported: {}", group.where,
                                            problem.operation, fmt::join(features, ", ")));
      } else {
        addGroup(problem, group, config, target, plan);
      }
    }
  }
  for (const auto& [line, count] : plan.overridden) {
    plan.notices.push_back(fmt::format("overridden in {} of the permutations: {}", count, line));
  }
  for (ProblemPlan& planned : plan.problems) {
    planned.candidates.push_back(generalCandidate(planned.problem->type, target));
    nameCandidates(planned.candidates, planned.problem->operation);
  }
  return plan;
}

std::vector<std::string> unsupportedFeatures(const Problem& problem, const Group& group) {
  // A type that the reader refused may hold placeholders, so further reasons would mislead.
  if (!group.unsupported.empty()) return group.unsupported;
  if (const auto feature = whyUnsupported(problem.type)) return {*feature};
  return {};
}

std::vector<std::string> keysWithoutEffect(const Config& config, const Target& target) {
  std::set<std::string> keys(config.keysWithoutEffect.begin(), config.keysWithoutEffect.end());
  std::set<std::string_view> read;
  for (const Problem& problem : config.problems) {
    for (const Group& group : problem.groups) {
      keys.insert(group.parameterNames.begin(), group.parameterNames.end());
      for (const Family* family : familiesOf(group, problem.type, target)) {
        read.insert(family->parameters.begin(), family->parameters.end());
      }
    }
  }
  std::erase_if(keys, [&](const std::string& key) { return read.contains(key); });
  return {keys.begin(), keys.end()};
}

Case caseOf(const ProblemType& type, const Group& group, const Shape& shape,
            const Settings& settings) {
  Case subject{type, shape, settings.inputs};
  Inputs& inputs = subject.inputs;
  if (const auto own = group.betas.find(shape); own != group.betas.end()) inputs.beta = own->second;
  if (!type.useBeta) inputs.beta = 0;
  const auto& [biasTypes, activations, sides] = group.epilogueCases;
  if (!activations.empty()) inputs.activation = activationNamed(activations.front());
  inputs.alongN = !sides.empty() && sides.front() == VectorSide::N;
  // A group may list bias types that its kernels do not take.
  const DataTypeList& taken = type.epilogue.biasTypes;
  if (const auto first = std::ranges::find_first_of(biasTypes, taken); first != biasTypes.end()) {
    inputs.biasType = static_cast<int>(std::ranges::find(taken, *first) - taken.begin());
  }
  return subject;
}

std::string describeCounts(const std::map<std::string, uint64_t>& reasons) {
  std::string text;
  for (const auto& [reason, count] : reasons) {
    text += fmt::format("{}{}: {}", text.empty() ? "" : "; ", count, reason);
  }
  return text;
}

Plan planTuning(Config& config, const DeviceInfo& device,
                const std::optional<std::string>& builtinLevel, Shard shard) {
  Settings& settings = config.settings;
  settings.timing.betweenKernels =
      device.target.backend != Backend::Cpu && !settings.timeBackToBack;
  resolveSpaces(config, device, builtinLevel);
  auto otherShards = keepShard(config, shard);
  Plan plan = makePlan(config, device.target);
  for (ProblemPlan& problem : plan.problems) {
    for (GroupPlan& group : problem.groups) group.otherShards = std::move(otherShards[group.group]);
  }
  return plan;
}

void noteWhatIsIgnored(const Config& config, const Target& target, Observer& observer) {
  if (const auto keys = keysWithoutEffect(config, target); !keys.empty()) {
    observer.notice(fmt::format("no effect on this device: {}", fmt::join(keys, ", ")));
  }
  if (std::ranges::count(config.skippedArchitectures, target.architecture) > 0) {
    observer.notice(
        fmt::format("TestParameters marks this config as not meant for {}", target.architecture));
  }
  std::set<std::string> said;
  for (const Problem& problem : config.problems) {
    const auto reason = whyScalar(problem.type, target, chosenFamiliesOf(problem, target));
    if (reason && said.insert(*reason).second) observer.notice(*reason);
  }
}

}  // namespace gemmtune
