// What a night does on the device itself, once a target's tuner has ended: timing again the sizes
// that seem slower than on earlier nights, and timing the winners beside the vendor's library.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "measure/worker_client.h"
#include "nightly/device_use.h"
#include "nightly/history.h"
#include "nightly/records.h"
#include "store/results.h"

namespace gemmtune {

// One shard of one target, with tonight's winners.
struct TunedShard {
  DeviceId device;
  DeviceInfo info;
  WorkerOptions workers;
  std::filesystem::path output;
  TimingDemands timing;
  std::map<std::string, Winner> winners;  // by the key of their TimedSize
  Seconds end{};                          // of the target's share, by secondsSoFar()

  Seconds timeLeft() const;
  // Waits for that use of a GPU to end. If it does not, says so in the outcome.
  bool isBusy(OtherUse use, Seconds patience, Outcome& outcome) const;
  // Throws Error if the size's winner does not compile.
  Implementation implementationAt(const TimedSize& size, WorkerClient& worker) const;
};

// This reads a steady clock.
Seconds secondsSoFar();

// Marks the outcome's sizes that are slower, or says that the GPU was busy. Throws Interrupted, or
// Error if a winner fails.
void judgeOnGpu(const TunedShard& tuned, const History& history, Outcome& outcome);

// Marks a size as slower only on evidence that the machine's load cannot produce, and as
// unconfirmed if it merely seems so. Gives each size its reference kernels. `earlier` may be empty.
void judgeOnCpu(const TunedShard& tuned, const EarlierResults& earlier, Outcome& outcome);

// Returns the libraries that load here. Why the others do not goes into the outcome. No library at
// all means the device's usual peer.
std::vector<std::string> usablePeers(WorkerClient& worker,
                                     const std::vector<std::string>& libraries, Outcome& outcome);

// Gives the sizes their ratios, as far as the target's share reaches, and stores the times for the
// report. `seed` orders them. Only a winner's failure is the outcome's. Throws Interrupted.
void compareWinners(const TunedShard& tuned, const std::vector<std::string>& peers, uint64_t seed,
                    Outcome& outcome);

// Returns the geometric mean over the sizes that have a ratio, or 0.
double meanRatioOf(const std::vector<TimedSize>& sizes);

}  // namespace gemmtune
