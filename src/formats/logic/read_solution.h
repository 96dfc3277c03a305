#pragma once

#include <string_view>

#include "formats/logic/logic.h"
#include "formats/yaml/node.h"

namespace gemmtune {

// Reads an item of a file's solutions. `logic` has the dialect, the problem and the solutions
// before it.
LogicSolution readSolution(const yaml::Node& node, const Logic& logic);

// Throws InputError unless the node holds a finite number.
double readReal(const yaml::Node& node, std::string_view name);

}  // namespace gemmtune
