// The winners' recipes and binaries, kept beside their logic so that a library can hold the very
// kernels that were measured. Each winner is one file, named after its fingerprint.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/logic/logic.h"
#include "measure/protocol.h"
#include "runtime/library_file.h"

namespace gemmtune {

inline constexpr const char* kLogicFolder = "3_LibraryLogic";
inline constexpr const char* kKeptKernelsFolder = "4_Kernels";

// Reads the binary of each pass.
std::vector<std::string> binariesOf(const Implementation& implementation);

// A fingerprint is a hash of the recipe and the binaries.
std::string fingerprintOf(const Implementation& implementation);

// Writes the recipe and binaries to OUT/4_Kernels/, and returns their fingerprint.
std::string keepKernels(const Implementation& implementation, const std::filesystem::path& out);

// Returns a solution with only its recipe and binaries, or nothing if the file is absent or
// damaged. Throws NewerFile.
std::optional<PackedSolution> findKeptKernels(const std::string& fingerprint,
                                              const std::filesystem::path& out);

// The fingerprints that OUT keeps, by encoded recipe.
using KeptFingerprints = std::map<std::string, std::set<std::string>>;
KeptFingerprints keptFingerprints(const std::filesystem::path& out);

// Copies the logic's kernels from one OUT to another. Returns how many of them `to` still lacks.
size_t copyKeptKernels(const Logic& logic, const std::filesystem::path& from,
                       const std::filesystem::path& to);

// Returns the OUT of a logic file: the folder above 3_LibraryLogic/, or else the file's own.
std::filesystem::path outFolderOf(const std::filesystem::path& logicFile);

}  // namespace gemmtune
