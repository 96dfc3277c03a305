#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/shim/shim.h"

namespace gemmtune {

// Starts the word that names the program's libstdc++.
inline constexpr std::string_view kCxxRuntimeWord = "GEMMTUNE_CXX_RUNTIME=";

// Returns NAME=VALUE words with which another process finds the vendor's library as it is in this
// one: the variables that steer it, and in LD_PRELOAD the libraries that it uses without naming
// them.
std::vector<std::string> surroundingsOf(const Vendor& vendor);

}  // namespace gemmtune
