// The end of a tune: its results go into OUT, joined with what earlier runs left there.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tune/sweep/sweep.h"

namespace gemmtune {

struct Published {
  std::vector<std::optional<std::filesystem::path>> logic;  // by problem
  std::optional<std::filesystem::path> library, report;
  std::vector<std::string> notices;
  std::vector<std::string> shortfalls;  // why the run counts as failed
};

// Writes nothing over earlier results if the run has no winner, or would leave fewer results than
// OUT has for the config's sizes. The caller holds the device's lock.
Published publishInFolder(std::vector<ProblemResult>& problems, const std::filesystem::path& out,
                          const Config& config, WorkerClient& worker, Results& results,
                          Observer& observer);

// The bytes of the library that a LibraryClient section asks for. Why a solution failed its checks
// is added to `failures`. The caller holds the device's lock.
std::string packTunedLogic(const std::vector<LogicFile>& sources, WorkerClient& worker,
                           Observer& observer, std::vector<std::string>& failures);

// Throws InputError if publishInFolder() is bound to refuse this shard, whatever it finds.
void requireRoomForShard(const Plan& plan, const std::filesystem::path& out, const Config& config,
                         const DeviceInfo& device, Results& results);

}  // namespace gemmtune
