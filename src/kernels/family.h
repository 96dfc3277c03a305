#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "gemm/device_info.h"
#include "gemm/features.h"
#include "gemm/problem_type.h"
#include "gemm/recipe.h"
#include "gemm/solution.h"

namespace gemmtune {

// Why a candidate cannot be built, in words. Equal causes give equal words, so they can be counted.
struct Rejection {
  std::string reason;
};

// What must hold, and the reason to give if it does not.
using Rule = std::pair<bool, const char*>;
std::optional<Rejection> firstBroken(std::initializer_list<Rule> rules);

struct Family {
  std::string_view name;
  // No other parameter has an effect on the family's kernels.
  std::vector<std::string_view> parameters;
  std::variant<Recipe, Rejection> (*buildAsGiven)(const Parameters&, const ProblemType&,
                                                  const Target&);
  // Returns a line for each parameter whose given value the recipe does not use.
  std::vector<std::string> (*overridden)(const Parameters&, const Recipe&, const ProblemType&,
                                         const Target&) = nullptr;
  // The family has kernels for these features. build() rejects a type with any other.
  std::vector<Feature> features;
  bool groupsOnlyColumns = false;  // Of the groupings it has RaggedN and Masked.

  // Parameters that are not given take their defaults. It applies the rules of
  // kernels/invariance.h, and adds the passes of kernels/common/training_passes.h.
  std::variant<Recipe, Rejection> build(const Parameters& given, const ProblemType& type,
                                        const Target& target) const;
  // Returns the first of the type's features that it has no kernels for.
  std::optional<Feature> lacks(const ProblemType& type) const;
  bool reads(std::string_view parameter) const;
};

const Family& generalFamily();
const Family& blockedFamily();
const Family& dotFamily();
const Family& amxFamily();
const Family& tiledFamily();
const Family& mmaFamily();
const Family& directFamily();
const Family& hopperFamily();
const Family& mfmaFamily();

// Returns the family that a config's candidate belongs to on this target.
const Family& familyFor(const Parameters& parameters, const ProblemType& type,
                        const Target& target);

// Returns what no family can compute, by name.
std::optional<std::string> whyUnsupported(const ProblemType& type);

}  // namespace gemmtune
