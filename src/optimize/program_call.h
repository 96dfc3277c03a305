// A recorded call in the tuner's terms.
#pragma once

#include <optional>
#include <string>

#include "gemm/case.h"
#include "runtime/shim/recording.h"

namespace gemmtune {

struct ProgramCall {
  RecordedCall recorded;  // its count is 0 for a rung that the program never called
  Case subject;           // a case with the same speed as the call
  std::string key;        // the key of its verdicts
  // This is per call. On a CPU it was measured in the program, and on a GPU it is a guess that only
  // ranks the calls.
  double microseconds = 0;
  double weight = 0;  // the microseconds of the program that its verdict decides

  bool onGpu() const { return recorded.sample.device.backend != Backend::Cpu; }
  std::string deviceName() const { return recorded.sample.deviceName.data(); }
};

// Returns nothing for a call that the shim could not describe.
std::optional<ProgramCall> programCallOf(const RecordedCall& recorded);

// Returns the call that the program would make at another shape.
ProgramCall reshaped(const ProgramCall& call, const Shape& shape);

// Returns a text such as "fp16 TN bias".
std::string describeTypeOf(const Case& subject);

}  // namespace gemmtune
