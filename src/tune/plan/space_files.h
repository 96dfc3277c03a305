// Which file of solutions/ holds the search space for a type, a kind of size and a level.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gemm/problem_type.h"

namespace gemmtune {

inline constexpr const char* kDefaultLevel = "5";

// The names in solutions/, such as hgemm, whose spaces suit the type, the best first.
std::vector<std::string> typesWithSpacesFor(const ProblemType& type);

// The folders of solutions/ that are searched, on the disk or in the program.
struct SpaceFolders {
  std::vector<std::string> paths;  // each ends in a slash or is empty; the back end's is first
  std::function<bool(const std::string&)> holds;
  std::vector<std::string> notices;  // of the user's files that another one hides

  // The first name that has a file, in the first folder that has it.
  std::optional<std::string> find(const std::vector<std::string>& names);
  // That of the first type that has one. `kind` is large or skinny.
  std::optional<std::string> findAtLevel(const std::vector<std::string>& types,
                                         const std::string& kind, const std::string& level);
};

// One problem file of a target of make's. Paths are relative to the workspace.
struct SpaceRequest {
  std::filesystem::path typeFile;  // types/<type>_<layout>.yml
  std::filesystem::path problemFile;
  std::string backend;
  std::string level;  // if empty, the problem file's
  // The options SOLUTION, SOLUTION_LARGE and SOLUTION_SKINNY that were given: paths or names.
  std::map<std::string, std::string> options;
};

// The files of the spaces that it searches, each once. Throws InputError if one is missing.
std::vector<std::string> spaceFilesFor(const SpaceRequest& request,
                                       std::vector<std::string>& notices);

}  // namespace gemmtune
