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

// Calls pack() with the worker's device and compiler.
PackedLibrary packFor(WorkerClient& worker, const std::vector<LogicFile>& sources,
                      Observer& observer, Evidence evidence = Evidence::Logic);

enum class VerifyScope { Unverified, Everything };

// Checks the solutions as a tuning checks its winners: on the edge cases, and the whole output at
// each of their sizes. Sets `verified`, and returns the reason for each failure.
std::vector<std::string> verifyLibrary(PackedLibrary& library, VerifyScope scope,
                                       WorkerClient& worker, Observer& observer);

}  // namespace gemmtune
