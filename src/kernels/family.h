#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "gemm/device_info.h"
#include "gemm/problem_type.h"
#include "gemm/recipe.h"
#include "gemm/solution.h"

namespace gemmtune {

// Why a candidate cannot be built, in words. Equal causes give equal words, so they can be counted.
struct Rejection {
  std::string reason;
};

struct Family {
  std::string_view name;
  // Any other parameter has no effect on it.
  std::span<const std::string_view> parameters;
  // Parameters that are not given take their defaults.
  std::variant<Recipe, Rejection> (*build)(const Parameters&, const ProblemType&, const Target&);
};

const Family& generalFamily();
const Family& blockedFamily();
const Family& tiledFamily();

// The family that a config's candidates belong to on this target.
const Family& searchedFamily(const Target& target);

// What no family can compute yet, by name.
std::optional<std::string> whyUnsupported(const ProblemType& type);

}  // namespace gemmtune
