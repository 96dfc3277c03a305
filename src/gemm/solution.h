#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "gemm/recipe.h"
#include "gemm/timing.h"

namespace gemmtune {

using IntList = std::vector<int64_t>;

// A parameter's value. Booleans are the integers 0 and 1.
using Value = std::variant<int64_t, IntList, std::string>;

using Parameters = std::map<std::string, Value, std::less<>>;

// A way to compute a problem, from the search to the library. Logic has no recipes, and a library
// file no families or parameters, so what is read from either has those empty.
struct Solution {
  std::string family;
  Parameters parameters;  // those that the family reads
  Recipe recipe;          // what the family builds from them, for one problem type and target
  std::string name;
  std::vector<Timing> timings;  // at sizes that tell how it scales, if it was timed at them

  bool hasParametersOf(const Solution& other) const {
    return family == other.family && parameters == other.parameters;
  }
};

}  // namespace gemmtune
