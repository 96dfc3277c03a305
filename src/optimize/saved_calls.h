// Recorded calls as a file, which only the release that wrote it reads.
#pragma once

#include <filesystem>
#include <string>

#include "runtime/shim/recording.h"

namespace gemmtune {

struct SavedCalls {
  std::string program;  // from identityOf()
  Recorded recorded;
};

void saveCalls(const std::filesystem::path& file, const SavedCalls& saved);
// Throws InputError.
SavedCalls loadCalls(const std::filesystem::path& file);

}  // namespace gemmtune
