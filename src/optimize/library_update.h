// Adding what `optimize` has found to a library that may hold other programs' verdicts.
#pragma once

#include <filesystem>
#include <functional>

#include "runtime/library_file.h"

namespace gemmtune {

// Empty if the file is absent or empty. Throws InputError if it holds anything but a library.
PackedLibrary libraryOrEmpty(const std::filesystem::path& file);

// Changes the file as it is at that moment, while others wait. Gives what it then holds.
PackedLibrary updateLibrary(const std::filesystem::path& file,
                            const std::function<void(PackedLibrary&)>& change);

// Takes over each verdict of `more`, with its solution and its entry. It replaces one on the same
// call, unless that is a greater win of another solution.
void addVerdicts(PackedLibrary& library, const PackedLibrary& more);

}  // namespace gemmtune
