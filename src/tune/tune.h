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
  DeviceChoice device;  // each device of a list tunes one shard
  std::optional<std::string> builtinLevel;
  std::string search = "auto";  // or exhaustive, or guided
  uint64_t seed = 0;
  std::optional<double> budgetSeconds;
  Shard shard;
  std::vector<std::filesystem::path> earlierLogic, earlierRuns;
  bool fresh = false;
  double patienceSeconds = 30;
};

// These let a caller replace parts of a tuning on one device. Each is optional.
struct TuneHooks {
  // This replaces the config file. The user did not write it, so its keys get no notices, and an
  // unsupported group is only a failure in the result.
  std::optional<Config> config;
  // This replaces the chosen device. The caller must hold the device's lock.
  WorkerClient* worker = nullptr;
  // This replaces the output folder.
  Destination* destination = nullptr;
  // Only candidates for which this is true are tried.
  std::function<bool(const Solution&)> admits;
  SizeOrder sizeOrder;
};

// Plans, sweeps and publishes, and resumes from results.db if that has measurements. Throws
// Interrupted, or Error if the run cannot finish. A finished run may still list failures.
TuneResult tune(const TuneOptions& options, Observer& observer, const TuneHooks& hooks = {});

}  // namespace gemmtune
