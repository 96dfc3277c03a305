#pragma once

#include <string>
#include <vector>

#include "gemm/device_info.h"

namespace gemmtune {

// Those that are set here and could hold a CPU's peer below its speed. A peer does not see them.
std::vector<std::string> variablesHiddenFromPeers(const Target& cpu);

}  // namespace gemmtune
