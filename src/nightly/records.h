// What the steps of a night leave for each other, as JSON files. Steps may run on other machines.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gemmtune {

struct NightTarget {
  std::string name;
  std::string configHash;
  std::string unreadable;  // why there is no config

  bool operator==(const NightTarget&) const = default;
};

struct NightPlan {
  std::vector<NightTarget> targets;
  std::vector<std::string> devices;  // one for each shard
  double budgetSeconds = 0;          // of each shard; 0 is no limit
  std::string search = "auto";
  std::vector<std::string> firstLogic;  // for targets that no earlier night tuned
  int keep = 0;                         // 0 keeps every night
  bool compare = true;
  std::vector<std::string> peers;  // none is the device's usual one
};

// A winner that was timed tonight.
struct TimedSize {
  std::string key;                // of the whole case
  std::array<int64_t, 4> size{};  // M, N, batch, K
  std::string solution;
  double us = 0;
  double spread = 0;
  double earlierUs = 0;          // 0 if no earlier night timed it
  bool slower = false;           // beyond the noise, each time that it was timed
  bool unconfirmed = false;      // it seemed slower, but a CPU's load can explain that
  std::string referenceKernels;  // what the next night races its winner against, on a CPU
  double peerUs = 0;             // 0 if it was not compared
  double ratio = 0;              // the peer's time over ours, in alternation
};

// The outcome of one target, in one shard or in all.
struct Outcome {
  std::string device;  // its model; empty if it did not open
  std::vector<std::string> failures;
  std::vector<std::string> busy;             // why tonight's times could not be trusted
  std::vector<std::string> wrongIncumbents;  // their fingerprints
  std::vector<TimedSize> sizes;
  int replaced = 0;                      // incumbents
  int unfinished = 0;                    // sizes
  std::string method;                    // of timing, as the store has it
  std::vector<std::string> unconfirmed;  // why sizes that seemed slower are no regression
  std::vector<std::string> peers;        // their names
  std::vector<std::string> notCompared;  // why some sizes have no ratio
  bool differentArithmetic = false;      // from the peer's
};

// Times are judged against the best of several nights, so that neither a slow creep nor one
// disturbed night hides a loss.
inline constexpr size_t kNightsRemembered = 7;

struct RecentTimes {
  std::vector<double> us;  // the oldest first
  double spread = 0;       // of the newest
  std::string kernels;     // the fingerprint of the size's reference kernels, on a CPU
};

// What a target's later nights are judged against.
struct History {
  std::string device;
  std::map<std::string, RecentTimes> sizes;
  std::string method;
};

struct TargetSummary {
  std::string name;
  Outcome outcome;
  std::string carriedFrom;  // the night whose logic stands in for what failed or was busy
  double ratio = 0;         // the geometric mean over the sizes that have one
  std::vector<std::string> otherDevices;  // where the shards on other models of device are
};

struct Summary {
  std::string night;
  std::vector<TargetSummary> targets;
};

// This exists for NightPlan, Outcome, History and Summary.
template <typename Record>
std::string recordText(const Record& record);

// Returns nothing if there is no such file. Fields that this version does not know are passed over.
// Throws InputError if it is damaged or newer.
template <typename Record>
std::optional<Record> readRecord(const std::filesystem::path& file);

}  // namespace gemmtune
