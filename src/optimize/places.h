// Where `optimize` and `run` find the shims, and keep their files.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "base/process.h"
#include "gemm/device_info.h"

namespace gemmtune {

using Shims = std::map<Backend, std::filesystem::path>;

// Those that were built or installed with this program. Throws Error if there is none.
Shims findShims();

// A library, or a folder with one for each kind of device.
struct LibraryPlace {
  std::filesystem::path path;  // absolute
  bool isFolder = false;
  bool isDefault = false;  // the user did not name it, and all programs share it
};

// The named one, else GEMMTUNE_LIBRARY's, else the folder among the user's data.
LibraryPlace libraryPlaceOf(const std::optional<std::filesystem::path>& named);

// What tells a command's program from others, whatever its arguments: its script, or else the
// executables that it gives the paths of. Where that would say too little, it is the whole command.
std::string identityOf(const Command& program);

// Beside the default folder. Wins that change arithmetic go here, where no other program finds
// them.
LibraryPlace tf32x3PlaceOf(const LibraryPlace& shared, const std::string& identity);

// In the cache: the measurements of every tuning, and the last recording of the current folder.
std::filesystem::path optimizeStoreFile();
std::filesystem::path lastRecordingFile();

}  // namespace gemmtune
