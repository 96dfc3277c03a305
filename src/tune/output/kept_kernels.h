// The recipes and binaries that won a tune, kept beside its logic so that a library can hold the
// very kernels that were measured. Each is one file, named after its fingerprint.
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

inline constexpr const char* kKeptKernelsFolder = "4_Kernels";

// The bytes of each pass's binary.
std::vector<std::string> binariesOf(const Implementation& implementation);

// Of the recipe and the binaries' bytes.
std::string fingerprintOf(const Implementation& implementation);

// Keeps them in OUT/4_Kernels/, and gives their fingerprint.
std::string keepKernels(const Implementation& implementation, const std::filesystem::path& out);

// With only its recipe and binaries. Nothing if they are absent or damaged. Throws NewerFile.
std::optional<PackedSolution> findKeptKernels(const std::string& fingerprint,
                                              const std::filesystem::path& out);

// The fingerprints that OUT keeps, by encoded recipe.
using KeptFingerprints = std::map<std::string, std::set<std::string>>;
KeptFingerprints keptFingerprints(const std::filesystem::path& out);

// Copies those that the logic names and that one OUT has, to another. Gives how many of the
// logic's fingerprints `to` then still lacks.
size_t copyKeptKernels(const Logic& logic, const std::filesystem::path& from,
                       const std::filesystem::path& to);

// The OUT that a logic file belongs to: the folder above 3_LibraryLogic/, else the file's own.
std::filesystem::path outFolderOf(const std::filesystem::path& logicFile);

}  // namespace gemmtune
