// The vocabulary as JSON text, for the store, for workers and for hashing. Enumerations go by name.
#pragma once

#include <string>
#include <string_view>

namespace gemmtune {

// For Case, DeviceInfo, Recipe, Solution and TimingDemands. Equal values give equal text.
template <typename Type>
std::string encode(const Type& value);

template <typename Type>
Type decode(std::string_view text);

}  // namespace gemmtune
