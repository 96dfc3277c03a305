// Adding what `optimize` has found to a library that may hold other programs' verdicts.
#pragma once

#include <filesystem>
#include <functional>

#include "runtime/library_file.h"

namespace gemmtune {

// Returns an empty library if the file is absent or empty. Throws InputError if it holds anything
// else.
PackedLibrary libraryOrEmpty(const std::filesystem::path& file);

// Reads, changes and writes the file under a lock, since several commands may share it. Returns its
// new content.
PackedLibrary updateLibrary(const std::filesystem::path& file,
                            const std::function<void(PackedLibrary&)>& change);

// Adds each verdict of `more`, with its solution and its entry. It replaces an older verdict on the
// same call, unless that is a greater win by another solution.
void addVerdicts(PackedLibrary& library, const PackedLibrary& more);

}  // namespace gemmtune
