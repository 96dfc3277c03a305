#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "gemm/case.h"
#include "gemm/measurement.h"
#include "measure/verifier.h"

namespace gemmtune {

// Candidates go by their position in a problem's plan.
using CandidateIds = std::vector<size_t>;

enum class Effort {
  Screen,   // one rough sample of each
  Heat,     // a few samples, in alternation
  Final,    // enough of them to report
  Confirm,  // two samples of a slow launch, which its check has warmed up
  Drift,    // as Screen, but taken anew every time
  Probe,    // as Screen, at a size that is not tuned
};

// A screening time.
struct ScreeningTime {
  enum class Origin { Measured, Scaled, EarlierRun };

  Measurement time;
  Origin origin = Origin::Measured;
};
using ScreeningTimes = std::map<size_t, ScreeningTime>;

// All that a search sees of a device.
class Measurer {
 public:
  virtual ~Measurer() = default;
  virtual std::vector<Measurement> time(const CandidateIds& candidates, const Case& subject,
                                        Effort effort) = 0;
  virtual Measurement check(size_t candidate, const Case& subject, CheckInputs inputs) = 0;
  virtual Measurement checkEdges(size_t candidate, const ProblemType& type) = 0;

  // These will be measured next, so they are best compiled together.
  virtual void prepare(const CandidateIds& /*candidates*/) {}
  // These were prepared, but will not be measured after all.
  virtual void withdraw(const CandidateIds& /*candidates*/) {}
  // What is known without measuring.
  virtual ScreeningTimes screened(const Case& /*subject*/) { return {}; }
  // From now on screened() gives this, which allows for a drift in the device's speed.
  virtual void noteScaled(size_t /*candidate*/, const Case& /*subject*/,
                          const Measurement& /*time*/) {}
};

}  // namespace gemmtune
