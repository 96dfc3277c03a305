// The vocabulary as JSON text, for the store, for workers and for hashing. Enumerations go by name.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "gemm/problem_type.h"

namespace gemmtune {

// What was read needs a later gemmtune.
class NewerFile : public InputError {
 public:
  using InputError::InputError;
};

// This exists for Case, DeviceInfo, Recipe, Solution and TimingDemands. Equal values give equal
// text.
template <typename Type>
std::string encode(const Type& value);

// Throws NewerFile at a field or a name that it does not know.
template <typename Type>
Type decode(std::string_view text);

// Returns whether the type uses a field that format 1 lacks. Any such field changes the
// mathematics, and the first release would pass over it, so logic that holds the type is of format
// 2.
bool needsSecondFormat(const ProblemType& type);

}  // namespace gemmtune
