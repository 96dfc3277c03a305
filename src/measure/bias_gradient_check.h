#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/arena.h"
#include "measure/operands.h"

namespace gemmtune {

// Judges the bias's gradient against sums in fp64.
class BiasGradientCheck {
 public:
  BiasGradientCheck(Device& device, const Probes& probes) : device_(device), probes_(probes) {}

  // Zeros on the device, to which the reference must add D. Null unless D is what is summed.
  LineSums* startSumsOfD(const Operands& operands);

  // What is wrong with it, if the type has one.
  std::optional<std::string> findFault(const Operands& operands);

 private:
  std::vector<LineSums> expectedSums(const Operands& operands);
  std::vector<double> sumsOfColumns(const MatrixView& matrix);

  Device& device_;
  const Probes& probes_;
  Arena sumsOfD_{device_}, scratch_{device_};
};

}  // namespace gemmtune
