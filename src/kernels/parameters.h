// The solution parameters that kernel families read. Parsing, naming, checking and the reference
// page all derive from this table.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/solution.h"

namespace gemmtune {

// When a value takes effect. Launch-time values never cause another compilation.
enum class Binding { Compile, Launch };

struct Parameter {
  std::string_view name;
  std::string_view shortName;  // in solution names
  Binding binding;
  Value defaultValue;  // its kind is the parameter's type
  // What is valid: the bounds of an integer or of a list's items, a list's lengths, or the words.
  int64_t least = 0;
  int64_t most = 0;
  std::vector<size_t> lengths;
  std::vector<std::string_view> words;
  std::string_view help;
};

std::span<const Parameter> parameterTable();

// Returns null if no family reads a parameter of this name.
const Parameter* findParameter(std::string_view name);

// Returns text such as "a list of 2 integers from 1 to 256".
std::string describeValidValues(const Parameter& parameter);

bool isValid(const Parameter& parameter, const Value& value);

// Writes the value as a config would.
std::string toText(const Value& value);

}  // namespace gemmtune
