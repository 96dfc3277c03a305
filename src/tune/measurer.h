#pragma once

#include <cstddef>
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
};

// All that a search sees of a device.
class Measurer {
 public:
  virtual ~Measurer() = default;
  virtual std::vector<Measurement> time(const CandidateIds& candidates, const Case& subject,
                                        Effort effort) = 0;
  virtual Measurement check(size_t candidate, const Case& subject, CheckInputs inputs) = 0;
  virtual Measurement checkEdges(size_t candidate, const ProblemType& type) = 0;
};

}  // namespace gemmtune
