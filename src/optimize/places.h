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

// Finds the shims that were built or installed with this program. Throws Error if there is none.
Shims findShims();

// A library, or a folder with one for each kind of device.
struct LibraryPlace {
  std::filesystem::path path;  // absolute
  bool isFolder = false;
  bool isDefault = false;  // the user did not name it, and all programs share it
};

// Returns the named library, or else GEMMTUNE_LIBRARY's, or else the folder in the user's data
// directory.
LibraryPlace libraryPlaceOf(const std::optional<std::filesystem::path>& named);

// Identifies a program whatever its arguments are: by its script, or else by the executables whose
// paths the command gives. If there are neither, the whole command and the current folder identify
// it.
std::string identityOf(const Command& program);

// Returns a program's own folder, beside the default one. Wins that change arithmetic go there, so
// that no other program gets them.
LibraryPlace tf32x3PlaceOf(const LibraryPlace& shared, const std::string& identity);

// These files in the cache hold the measurements of every `optimize`, and the last recording that
// was made in the current folder.
std::filesystem::path optimizeStoreFile();
std::filesystem::path lastRecordingFile();

}  // namespace gemmtune
