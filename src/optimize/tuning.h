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

// The changes of arithmetic that the user has asked for.
struct Permissions {
  bool tf32x3 = false;
  bool batchInvariant = false;
};

// Returns the problem types whose kernels may serve the call.
std::vector<ProblemType> typesFor(const ProgramCall& call, Permissions permissions,
                                  const Target& target);

struct Tuned {
  PackedLibrary library;
  // Each call has its winner, in a verdict with no times yet, or else the reason why it has none.
  // It has neither if the deadline came first.
  std::vector<std::optional<Verdict>> winners;
  std::vector<std::string> failures;
};

// The calls must have the same workspace limit, and are tuned in their order. Solutions that are
// verified in `known` are not checked again. Throws Interrupted, and `results` then has all that
// was measured.
Tuned tuneCalls(std::span<const ProgramCall> calls, Permissions permissions, Moment deadline,
                WorkerClient& worker, Results& results, const PackedLibrary& known,
                Observer& observer);

}  // namespace gemmtune
