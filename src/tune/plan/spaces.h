// Which search space a type, a kind of size and a level get: from the files of solutions/ for make,
// and from the copies in the program for a config.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/config/config.h"
#include "gemm/device_info.h"

namespace gemmtune {

inline constexpr const char* kDefaultLevel = "5";

// Asks for the spaces of one problem file of a make target. Paths are relative to the workspace.
struct SpaceRequest {
  std::filesystem::path typeFile;  // types/<type>_<layout>.yml
  std::filesystem::path problemFile;
  std::string backend;
  std::string level;  // if empty, the problem file's
  // The options SOLUTION, SOLUTION_LARGE and SOLUTION_SKINNY that were given: paths or names.
  std::map<std::string, std::string> options;
};

// Returns the files of the spaces to search, each once. Throws InputError if one is missing.
std::vector<std::string> spaceFilesFor(const SpaceRequest& request,
                                       std::vector<std::string>& notices);

// The shipped fragments, by path below solutions/.
const std::map<std::string_view, std::string_view>& embeddedSpaces();

// With a `level` (quick, 3, 5 or 7), every group's space is replaced by the shipped large and
// skinny ones. Without one, the config's BuiltinSolutions does that for the groups that name no
// parameter. Then the families' proposals become spaces too.
void resolveSpaces(Config& config, const DeviceInfo& device,
                   const std::optional<std::string>& level);

}  // namespace gemmtune
