// Tuning some of a program's calls, and packing the winners.
#pragma once

#include <span>

#include "base/interrupt.h"
#include "measure/worker_client.h"
#include "optimize/program_call.h"
#include "runtime/library_file.h"
#include "store/results.h"
#include "tune/observer.h"

namespace gemmtune {

// What the user lets us change.
struct Permissions {
  bool tf32x3 = false;
  bool batchInvariant = false;
};

// The types whose kernels may serve the call.
std::vector<ProblemType> typesFor(const ProgramCall& call, Permissions permissions,
                                  const Target& target);

struct Tuned {
  PackedLibrary library;
  // For each call: its winner, in a verdict that has no times yet; or why it has none; or
  // neither, if the deadline came first.
  std::vector<std::optional<Verdict>> winners;
  std::vector<std::string> failures;
};

// The calls have one workspace, and are tuned in their order. Throws Interrupted; `results` then
// has all that was measured. What is verified in `known` is not checked again.
Tuned tuneCalls(std::span<const ProgramCall> calls, Permissions permissions, Moment deadline,
                WorkerClient& worker, Results& results, const PackedLibrary& known,
                Observer& observer);

}  // namespace gemmtune
