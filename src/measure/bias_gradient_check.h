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

  // Returns zeroed sums on the device, to which the reference must add D. Returns null unless the
  // gradient sums D.
  LineSums* startSumsOfD(const Operands& operands);

  // Returns what is wrong with the bias's gradient, if the type has one.
  std::optional<std::string> findFault(const Operands& operands);

 private:
  std::vector<LineSums> expectedSums(const Operands& operands);
  std::vector<double> sumsOfColumns(const MatrixView& matrix);

  Device& device_;
  const Probes& probes_;
  Arena sumsOfD_{device_}, scratch_{device_};
};

}  // namespace gemmtune
