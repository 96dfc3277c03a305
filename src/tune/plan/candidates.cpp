#include "tune/plan/candidates.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "kernels/common/training_passes.h"
#include "kernels/family.h"
#include "kernels/invariance.h"
#include "kernels/parameters.h"

namespace gemmtune {
namespace {

// One distinct choice of an axis, and how many of the config's choices it stands for.
struct AxisValue {
  Parameters parameters;
  uint64_t count;
};
using ReducedAxis = std::vector<AxisValue>;

using Families = std::vector<const Family*>;

Parameters readBy(const Families& families, Parameters parameters) {
  std::erase_if(parameters, [&](const auto& entry) {
    return std::ranges::none_of(families,
                                [&](const Family* family) { return family->reads(entry.first); });
  });
  return parameters;
}

// Choices that differ only in parameters that the families ignore are merged.
ReducedAxis reduce(const Axis& axis, const Families& families) {
  ReducedAxis reduced;
  std::map<Parameters, size_t> positions;
  for (const Parameters& choice : axis) {
    const auto [entry, isNew] = positions.emplace(readBy(families, choice), reduced.size());
    if (isNew) reduced.push_back({entry->first, 0});
    ++reduced[entry->second].count;
  }
  return reduced;
}

// Counts like an odometer, with the last axis fastest. Returns false once it has gone round.
bool advance(std::vector<size_t>& position, const std::vector<ReducedAxis>& axes) {
  for (size_t axis = axes.size(); axis-- > 0;) {
    if (++position[axis] < axes[axis].size()) return true;
    position[axis] = 0;
  }
  return false;
}

std::string shortValue(const Value& value) {
  if (const auto* items = std::get_if<IntList>(&value)) {
    return fmt::format("{}", fmt::join(*items, "_"));
  }
  if (const auto* number = std::get_if<int64_t>(&value)) {
    return fmt::format("{}{}", *number < 0 ? "n" : "", std::abs(*number));
  }
  std::string capitals = std::get<std::string>(value);
  std::erase_if(capitals, [](char letter) { return letter < 'A' || letter > 'Z'; });
  return capitals;
}

// A library could not check a weight's header in a GPU's memory.
void refusePrepackingOnGpus(const ProblemType& type, const Target& target) {
  if (type.a.prepacked && target.backend != Backend::Cpu) {
    throw InputError("PrepackedA is only for CPUs, and not for {}", target.architecture);
  }
}

}  // namespace

std::vector<const Family*> familiesOf(const Group& group, const ProblemType& type,
                                      const Target& target) {
  // Only these decide the family, so their few combinations stand for the whole space.
  constexpr std::array kDeciding{"WarpGroupTile", "MatrixInstruction", "WorkGroup",
                                 "ThreadTile",    "WavefrontSize",     "DotTile",
                                 "AmxInterleave", "DirectTile"};
  std::set<Parameters> combinations{group.defaults};
  for (const Axis& axis : group.axes) {
    std::set<Parameters> longer;
    for (const Parameters& earlier : combinations) {
      for (const Parameters& choice : axis) {
        Parameters combination = earlier;
        for (const char* name : kDeciding) {
          if (choice.contains(name)) combination[name] = choice.at(name);
        }
        longer.insert(std::move(combination));
      }
    }
    combinations = std::move(longer);
  }
  Families families;
  for (const Parameters& combination : combinations) {
    const Family* family = &familyFor(combination, type, target);
    if (std::ranges::count(families, family) == 0) families.push_back(family);
  }
  return families;
}

bool isLeftToGeneral(const Group& group, const ProblemType& type, const Target& target) {
  return hasFeatures(type) &&
         std::ranges::all_of(familiesOf(group, type, target),
                             [&](const Family* family) { return family->lacks(type).has_value(); });
}

Expansion expand(const Group& group, const ProblemType& type, const Target& target,
                 const std::function<void(Solution)>& take) {
  refusePrepackingOnGpus(type, target);
  const Families families = familiesOf(group, type, target);
  const Parameters defaults = readBy(families, group.defaults);
  std::vector<ReducedAxis> axes;
  uint64_t outsideAxes = group.permutations;
  for (const Axis& axis : group.axes) {
    axes.push_back(reduce(axis, families));
    outsideAxes /= axis.size();
  }

  Expansion expansion;
  std::set<Recipe> recipes;  // with hashes for sources, which keeps a huge space small
  std::set<std::string> kernels;
  std::vector<size_t> position(axes.size());
  do {
    Parameters parameters = defaults;
    uint64_t permutations = outsideAxes;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const AxisValue& choice = axes[axis][position[axis]];
      for (const auto& [name, value] : choice.parameters) parameters[name] = value;
      permutations *= choice.count;
    }
    const Family& family = familyFor(parameters, type, target);
    auto built = family.build(parameters, type, target);
    if (const auto* rejection = std::get_if<Rejection>(&built)) {
      expansion.rejections[rejection->reason] += permutations;
      continue;
    }
    if (family.overridden != nullptr) {
      for (const std::string& line :
           family.overridden(parameters, std::get<Recipe>(built), productTypeOf(type), target)) {
        expansion.overridden[line] += permutations;
      }
    }
    Recipe identity = std::get<Recipe>(built);
    for (Pass& pass : identity.passes) hashOf(pass.kernel).swap(pass.kernel);
    kernels.insert(identity.multiply().kernel);
    if (recipes.insert(std::move(identity)).second) {
      take({std::string(family.name),
            readBy({&family}, withFixedOrder(std::move(parameters), type)),
            std::get<Recipe>(std::move(built))});
    }
  } while (advance(position, axes));
  expansion.candidates = recipes.size();
  expansion.kernels = kernels.size();
  return expansion;
}

Solution generalCandidate(const ProblemType& type, const Target& target) {
  refusePrepackingOnGpus(type, target);
  const Family& family = generalFamily();
  return {std::string(family.name), {}, std::get<Recipe>(family.build({}, type, target))};
}

void nameCandidates(std::vector<Solution>& candidates, const std::string& operation) {
  const auto isGeneral = [](const Solution& candidate) {
    return candidate.family == generalFamily().name;
  };
  const auto searched =
      static_cast<size_t>(std::ranges::count_if(candidates, std::not_fn(isGeneral)));
  std::map<std::pair<std::string, Value>, size_t> uses;
  for (const Solution& candidate : candidates) {
    for (const auto& entry : candidate.parameters) ++uses[entry];
  }
  for (Solution& candidate : candidates) {
    candidate.name = isGeneral(candidate)
                         ? operation + "_General"
                         : fmt::format("{}_MT{}_SN", operation,
                                       fmt::join(candidate.recipe.multiply().tile, "x"));
    for (const auto& entry : candidate.parameters) {
      if (uses[entry] == searched) continue;
      candidate.name +=
          fmt::format("_{}{}", findParameter(entry.first)->shortName, shortValue(entry.second));
    }
  }
}

}  // namespace gemmtune
