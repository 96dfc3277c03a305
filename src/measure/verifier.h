#pragma once

#include <optional>
#include <string>

#include "measure/arena.h"
#include "measure/bias_gradient_check.h"
#include "measure/operands.h"
#include "measure/reference.h"

namespace gemmtune {

// A rounding tolerance hides a dropped term when K is large, and exact sums hide lost precision.
// So a result is checked with both kinds of input.
enum class CheckInputs { Integers, Random };

// Returns the case with inputs whose result can be judged: real scalars stay 0 or 1 if they were.
Case withCheckInputs(Case subject, CheckInputs kind);

// Judges the whole of D, E, amax and the bias's gradient against fp64 arithmetic on the same
// device.
class Verifier {
 public:
  Verifier(Device& device, const Probes& probes) : device_(device), probes_(probes) {}

  // Returns what is wrong with the outputs, if anything. The operands hold a case from
  // withCheckInputs().
  std::optional<std::string> findFault(const Operands& operands, const Case& subject);

 private:
  std::optional<std::string> compareElements(const Operands& operands, const Case& subject);
  std::optional<std::string> compareChecksums(const Operands& operands, const Case& subject);

  Device& device_;
  const Probes& probes_;
  Arena scratch_{device_};
  Reference reference_{device_, probes_};
  BiasGradientCheck biasGradient_{device_, probes_};
};

}  // namespace gemmtune
