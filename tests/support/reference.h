// What a case must give, by fp64 arithmetic on the host.
#pragma once

#include <vector>

#include "support/operands.h"

namespace gemmtune::test {

// The values that a right result can have. They are one where the arithmetic is exact.
struct Range {
  double least = 0, most = 0;
};

// Each is in the order of Matrix::forEach, and empty for an output that the type lacks.
struct Expected {
  std::vector<Range> d, e, amax, biasGradient;
};

// `shortSums`: products of 8-bit floats may be summed with only about 14 bits.
Expected expectedOf(const Case& subject, const Operands& operands, bool shortSums);

}  // namespace gemmtune::test
