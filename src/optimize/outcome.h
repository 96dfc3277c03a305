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
  std::string remark;  // why not, or what is special about it
  // Of one call, where it has verdicts. Between rungs they are interpolated.
  std::optional<double> vendorMicroseconds, microseconds;
  bool betweenRungs = false;
};

// With no remark and not served if the library says nothing of it.
CallOutcome outcomeOf(const ProgramCall& call, const PackedLibrary& library,
                      const DeviceInfo& device);

// Its own, or those of the rungs around it.
std::vector<const Verdict*> verdictsOn(const ProgramCall& call, const PackedLibrary& library);

bool usesTf32x3(const Verdict& verdict, const PackedLibrary& library);

// Whether the library serves every N of its weight.
bool isKeptInvariant(const ProgramCall& call, const PackedLibrary& library);

}  // namespace gemmtune
