// A whole plan on one device: compile everything, then race every size.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "measure/lab.h"
#include "store/results.h"
#include "tune/observer.h"
#include "tune/plan.h"
#include "tune/search.h"

namespace gemmtune {

struct SizeResult {
  Case subject;
  Standings standings;
  std::string skipped;  // why, if it was
};

struct ProblemResult {
  const ProblemPlan* plan = nullptr;
  std::vector<SizeResult> sizes;  // each once, in the config's order
  Failures failures;
};

// With `fresh`, what the store holds for this device is discarded first. Throws Interrupted, and
// Error at the first wrong candidate if the settings ask for that.
std::vector<ProblemResult> sweep(const Plan& plan, const Settings& settings, bool fresh, Lab& lab,
                                 Results& results, Observer& observer);

// Whether a candidate gave a wrong result, crashed or hung. Not compiling does not count.
bool failedACheck(const Failure& failure);

}  // namespace gemmtune
