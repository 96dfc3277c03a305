#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace gemmtune {

using IntList = std::vector<int64_t>;

// A parameter's value. Booleans are the integers 0 and 1.
using Value = std::variant<int64_t, IntList, std::string>;

using Parameters = std::map<std::string, Value, std::less<>>;

// A kernel family's name, and the value of each parameter that the family reads.
struct Solution {
  std::string family;
  Parameters parameters;

  bool operator==(const Solution&) const = default;
};

}  // namespace gemmtune
