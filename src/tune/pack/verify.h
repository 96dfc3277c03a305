#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "measure/worker_client.h"
#include "runtime/library_file.h"
#include "tune/pack/pack.h"

namespace gemmtune {

// A worker takes binaries as files, so these are written into the folder.
Implementation unpacked(const PackedSolution& solution, const std::filesystem::path& folder);

// For the worker's own device, and with its compiler.
PackedLibrary packFor(WorkerClient& worker, const std::vector<LogicFile>& sources,
                      Observer& observer, Evidence evidence = Evidence::Logic);

enum class VerifyScope { Unverified, Everything };

// Gives the solutions the checks that a tune gives its winners: the edge cases, and the whole
// output at each of their sizes. Marks them as they turn out, and says why each failed one did.
std::vector<std::string> verifyLibrary(PackedLibrary& library, VerifyScope scope,
                                       WorkerClient& worker, Observer& observer);

}  // namespace gemmtune
