#pragma once

#include <string>
#include <vector>

#include "base/shared_library.h"

namespace gemmtune {

// Where a user's own ROCm may be: ROCM_PATH, then /opt/rocm.
std::vector<std::string> rocmFolders();

// The first of these files in one of those folders, else among the system's libraries. Throws Error
// if there is none, or if the one that is there does not load.
SharedLibrary loadRocmLibrary(const std::vector<std::string>& files);

}  // namespace gemmtune
