// The folder of nights, with one dated folder each and the link `latest`, and the steps of a night.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "nightly/records.h"
#include "tune/observer.h"

namespace gemmtune {

struct Night {
  std::filesystem::path folder;
  NightPlan plan;

  // Throws InputError if the folder is no night.
  static Night open(const std::filesystem::path& folder);

  std::string name() const { return folder.filename(); }
  int shards() const { return static_cast<int>(plan.devices.size()); }
  std::filesystem::path configOf(const std::string& target) const;
  // Shards count from 1. A lone shard tunes straight into the target's folder.
  std::filesystem::path outputOf(const std::string& target, int shard) const;
  std::filesystem::path outcomeFile(const std::string& target, int shard) const;
  // Returns the targets that have no outcome from this shard yet.
  std::vector<NightTarget> targetsLeft(int shard) const;
};

inline constexpr const char* kPlanFile = "night.json";
inline constexpr const char* kNightReportFile = "report.html";
inline constexpr const char* kSlurmFolder = "slurm";
inline constexpr const char* kHistoryFile = "history.json";
// This file is written last, so a night that has it is finished.
inline constexpr const char* kSummaryFile = "summary.json";

// Returns whether a target of that name has files of its own in a night's folder.
bool canNameTarget(const std::string& name);

enum class WhenLocked { Refuse, Wait };
Descriptor lockNights(const std::filesystem::path& root, WhenLocked whenLocked);

// The oldest night comes first.
std::vector<std::filesystem::path> allNights(const std::filesystem::path& root);
std::vector<std::filesystem::path> finishedNights(const std::filesystem::path& root);
// Returns the newest night, unless it is finished.
std::optional<std::filesystem::path> unfinishedNight(const std::filesystem::path& root);

// Resumes the unfinished night if it has the same configs and number of shards, or else starts one.
// The plan's targets are filled in from the configs.
Night beginNight(const std::filesystem::path& root,
                 const std::vector<std::filesystem::path>& configs, NightPlan plan, bool mayResume,
                 Observer& observer);

// A file or a folder in the link's place is renamed.
void pointLatestAt(const Night& night, Observer& observer);

// Tunes this shard of each target that has no outcome yet, in a process of its own, and stores the
// outcome. A target's failure is an outcome. Throws Interrupted.
void runShard(const Night& night, int shard, Observer& observer);

// Returns a line for each shard that has not come to its end.
std::vector<std::string> lostShards(const Night& night);

// Call this once no shard is lost. It merges the shards, carries earlier logic forward where
// tonight gave none, and makes this night the latest. It can be repeated if it is interrupted.
Summary finishNight(const Night& night, Observer& observer);

// Removes the nights that are older than the plan's number of finished ones. A target's last
// results on each device stay, as do its last good ones, its last logic, and whatever no night
// wrote.
void pruneNights(const Night& night, Observer& observer);

}  // namespace gemmtune
