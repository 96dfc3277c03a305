// Tuning on several devices at once: a thread for each, which runs tune() in a child process.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "base/process.h"
#include "tune/tune.h"

namespace gemmtune {

// Calls `work` for shards 1 to `count` side by side, with an observer that they may share.
void forEachShard(int count, Observer& observer, const std::function<void(int, Observer&)>& work);

// Runs tune() in a child, so that an error, a crash or a hang is only a failure in the result.
// `print` gets each line of the child's progress. Throws Interrupted.
TuneResult tuneInChildProcess(const TuneOptions& options, Seconds limit,
                              const std::function<void(const std::string&)>& print);

// Tunes a shard on each device of a list, and merges them into the output folder even if some fail.
TuneResult tuneOnDevices(const TuneOptions& options, Observer& observer);

// This is the child's side, which runs as `gemmtune tuner FOLDER`.
void serveTuning(const std::filesystem::path& folder, Observer& observer);

}  // namespace gemmtune
