// What a library says of a program's call.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "optimize/program_call.h"
#include "runtime/library_file.h"

namespace gemmtune {

inline constexpr const char* kKeptInvariant = "batch-invariant";  // as a remark

// What becomes of a call under `run`.
struct CallOutcome {
  const ProgramCall* call = nullptr;
  bool served = false;
  std::string remark;  // why it is not served, or what is special about it
  // These are per call, and only if there are verdicts. Between rungs they are interpolated.
  std::optional<double> vendorMicroseconds, microseconds;
  bool betweenRungs = false;
};

// If the library says nothing of the call, the outcome is not served and has no remark.
CallOutcome outcomeOf(const ProgramCall& call, const PackedLibrary& library,
                      const DeviceInfo& device);

// Returns the call's own verdict, or else those of the two rungs around it.
std::vector<const Verdict*> verdictsOn(const ProgramCall& call, const PackedLibrary& library);

bool usesTf32x3(const Verdict& verdict, const PackedLibrary& library);

// Says whether the library serves the call's weight at every N, with batch-invariant kernels.
bool isKeptInvariant(const ProgramCall& call, const PackedLibrary& library);

}  // namespace gemmtune
