#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "gemm/case.h"
#include "gemm/measurement.h"
#include "measure/verifier.h"

namespace gemmtune {

// A candidate's id is its index in the problem's plan.
using CandidateIds = std::vector<size_t>;

enum class Effort {
  Screen,   // one rough sample of each
  Heat,     // a few samples, in alternation
  Final,    // enough of them to report
  Confirm,  // two samples of a slow launch, which its check has warmed up
  Drift,    // as Screen, but taken anew every time
  Probe,    // as Screen, at a size that is not tuned
};

// The time of one screen, and where it came from.
struct ScreeningTime {
  enum class Origin { Measured, Scaled, EarlierRun };

  Measurement time;
  Origin origin = Origin::Measured;
};
using ScreeningTimes = std::map<size_t, ScreeningTime>;

// This is all that a search sees of a device, so that tests can replay recorded times.
class Measurer {
 public:
  virtual ~Measurer() = default;
  virtual std::vector<Measurement> time(const CandidateIds& candidates, const Case& subject,
                                        Effort effort) = 0;
  virtual Measurement check(size_t candidate, const Case& subject, CheckInputs inputs) = 0;
  virtual Measurement checkEdges(size_t candidate, const ProblemType& type) = 0;

  // Announces the candidates that will be measured next, so that they can be compiled together.
  virtual void prepare(const CandidateIds& /*candidates*/) {}
  // Cancels prepare() for candidates that will not be measured after all.
  virtual void withdraw(const CandidateIds& /*candidates*/) {}
  // Returns the screening times that are already known, without measuring.
  virtual ScreeningTimes screened(const Case& /*subject*/) { return {}; }
  // Records a time that was corrected for drift in the device's speed. screened() returns it from
  // now on.
  virtual void noteScaled(size_t /*candidate*/, const Case& /*subject*/,
                          const Measurement& /*time*/) {}
};

}  // namespace gemmtune
