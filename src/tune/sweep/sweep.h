// A whole plan on one device: search every size, then check and time its winner.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/interrupt.h"
#include "measure/worker_client.h"
#include "store/results.h"
#include "tune/observer.h"
#include "tune/plan/plan.h"
#include "tune/search/race.h"

namespace gemmtune {

enum class SearchMode { Auto, Exhaustive, Guided };

// Sizes are tuned in ascending order of this value, so a deadline cuts off the greatest.
using SizeOrder = std::function<double(const ProblemType&, const Shape&)>;

struct SweepOptions {
  bool fresh = false;  // what the store holds for this device is discarded first
  SearchMode search = SearchMode::Auto;
  uint64_t seed = 0;
  // The search ends shortly before the deadline, and whatever is still running at it is stopped.
  std::optional<Moment> deadline;
  std::vector<std::filesystem::path> earlierStores;  // their screens guide the search
  bool needsGeneralKernels = false;  // a library needs them compiled by the deadline
  bool isShard = false;              // other runs have the config's other sizes
  bool probes = false;               // whether winners get `timings`
  SizeOrder sizeOrder;
};

struct SizeResult {
  Case subject;
  RaceResult raceResult;
  std::string skipped;    // the reason, or empty
  bool finished = false;  // false if the deadline came first
  size_t ordinal = 0;     // its turn in the run, from 1
  bool standsIn = false;  // the general kernel won only because the space was too narrow
};

// What an earlier run into the same folder found at a size.
struct KeptRow {
  std::shared_ptr<const Solution> solution;  // with only its name, if the run left no logic
  double microseconds = 0;
};

struct ProblemResult {
  const ProblemPlan* plan = nullptr;
  std::vector<SizeResult> sizes;  // each once, in the config's order
  Failures failures;
  bool guided = false;
  size_t trials = 0;  // candidates times sizes
  size_t screened = 0;
  // These are keyed by the winner's id.
  std::map<size_t, Implementation> implementations;
  std::map<size_t, std::vector<Timing>> timings;
  std::set<std::string> wrongFingerprints;  // of the binaries that gave wrong results
  std::map<Shape, KeptRow> kept;            // filled in after the sweep
};

bool hasWinner(const ProblemResult& result);

// Throws Interrupted, and Error at the first wrong candidate if the settings ask for that.
std::vector<ProblemResult> sweep(const Plan& plan, const Settings& settings,
                                 const SweepOptions& options, WorkerClient& worker,
                                 Results& results, Observer& observer);

// Says whether a candidate gave a wrong result, crashed or hung. Not compiling does not count.
bool failedACheck(const Failure& failure);

}  // namespace gemmtune
