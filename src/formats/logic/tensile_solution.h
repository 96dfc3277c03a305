// Our solutions for AMD GPUs, as Tensile should build them. Its rules are not ours, so it is given
// the nearest kernel that it can build, and ours stands beside that.
#pragma once

#include <vector>

#include "formats/logic/logic.h"

namespace gemmtune {

// Tensile's parser takes no architecture but AMD's and "fallback".
inline bool isForAmd(const Logic& logic) { return logic.architecture.starts_with("gfx"); }

// Tensile ignores the keys that it does not know, and so would take such a type for a plain GEMM.
// Its file shows Tensile none of its solutions.
bool isWithheldFromTensile(const Logic& logic);

// Returns Tensile's keys for each solution. There are none for a solution of its own, or on other
// devices.
std::vector<yaml::FlowMap> tensileKeysOf(const Logic& logic);

// This is only for new logic. Where Tensile would refuse the config's spelling of a problem type on
// an AMD GPU, the logic gets a spelling of the same type that it takes.
void respellForTensile(Logic& logic);

}  // namespace gemmtune
