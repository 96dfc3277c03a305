// A whole tuning, from a config to its winners. Every command that tunes goes through tune().
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/config/read_config.h"
#include "tune/devices.h"
#include "tune/plan/sharding.h"
#include "tune/result.h"

namespace gemmtune {

class Destination;

// A new field must also be listed in tuner_process.cpp.
struct TuneOptions {
  std::filesystem::path config;
  std::filesystem::path output;
  ReadOptions reading;
  DeviceChoice device;  // of a list, each takes a shard
  std::optional<std::string> builtinLevel;
  std::string search = "auto";  // or exhaustive, or guided
  uint64_t seed = 0;
  std::optional<double> budgetSeconds;
  Shard shard;
  std::vector<std::filesystem::path> earlierLogic, earlierRuns;
  bool fresh = false;
  double patienceSeconds = 30;
};

// What a caller may supply itself, if it tunes on one device. Each is optional.
struct TuneHooks {
  // In place of the file. Its keys are not the user's, so they get no notices, and a group that is
  // not supported is only a failure in the result.
  std::optional<Config> config;
  // In place of the chosen device. The caller holds its lock.
  WorkerClient* worker = nullptr;
  // In place of the output folder.
  Destination* destination = nullptr;
  // Which of the spaces' candidates may be tried.
  std::function<bool(const Solution&)> admits;
  SizeOrder sizeOrder;
};

// Plans, sweeps and publishes, or resumes from what the store has. Throws Interrupted, or Error if
// the run cannot come to its end. One that does may still have failures.
TuneResult tune(const TuneOptions& options, Observer& observer, const TuneHooks& hooks = {});

}  // namespace gemmtune
