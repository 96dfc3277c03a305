// From a program's calls to verdicts in libraries, a round of sizes at a time.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "optimize/devices.h"
#include "optimize/outcome.h"
#include "optimize/tuning.h"

namespace gemmtune {

struct OptimizeRequest {
  LibraryPlace library;
  double budgetSeconds = 0;
  Permissions permissions;
  WorkerOptions worker;
};

class Optimizer {
 public:
  Optimizer(OptimizeRequest request, std::vector<ProgramCall> calls, Observer& observer);

  // Each round ends with its verdicts in the library. Throws Interrupted, and Error if the machine
  // or a library fails. The functions below are valid even then.
  void run();

  // Returns an outcome for each recorded call, in order.
  std::vector<CallOutcome> outcomes() const;
  // Returns the library files that hold verdicts.
  std::vector<std::filesystem::path> libraries() const;
  // Counts the sizes that have no verdict yet.
  size_t sizesLeft() const;
  // Counts the sizes that were timed while other programs competed for the CPU.
  size_t sizesCrowded() const { return sizesCrowded_; }

 private:
  using CallName = std::pair<std::string, Shape>;

  std::optional<std::string> whyLeftAlone(const ProgramCall& call);
  void withdrawTf32x3();
  bool lacksVerdict(const ProgramCall& call) const;
  bool isQueued(const ProgramCall& call) const;
  void addCallsInOpenGaps();
  void fillQueue();
  std::vector<ProgramCall> nextRound(size_t most) const;
  Moment tuningDeadline(const std::vector<ProgramCall>& round, double leastSeconds) const;
  void tuneRound(const std::vector<ProgramCall>& round, double leastSeconds, Results& results);
  std::string sizesDoneText() const;
  void judgeRound(const std::vector<ProgramCall>& round, Tuned tuned, DeviceWork& device,
                  Observer& progress);
  void dequeue(const ProgramCall& call, const std::string& failure);

  OptimizeRequest request_;
  std::vector<ProgramCall> calls_;
  Observer& observer_;
  Moment deadline_;
  DevicesByName devices_;
  std::vector<ProgramCall> queue_;  // what is yet to be done
  size_t sizesInAll_ = 0;
  size_t sizesCrowded_ = 0;
  std::map<CallName, std::string> failures_;
  std::set<CallName> autotuned_;  // calls that the program autotunes itself
  std::vector<std::pair<ProblemType, std::optional<std::string>>> refusalsOfTypes_;
  std::optional<WorkerClient> worker_;
  std::pair<std::string, int> workerIsFor_;  // a device's name and its units
};

}  // namespace gemmtune
