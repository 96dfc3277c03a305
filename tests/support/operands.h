#pragma once

#include <optional>

#include "gemm/call.h"
#include "gemm/case.h"
#include "support/matrix.h"

namespace gemmtune::test {

// All that a case reads and writes, filled and on the device. Values have full mantissas, or are
// small and give exact results if A's fill is Integers. C is poison when beta is 0.
struct Operands {
  Operands(const Platform& platform, const Case& subject, Fit fit);

  const Matrix& c() const { return ownC ? *ownC : d; }

  // With no workspace. A and B are null when alpha is 0.
  Call callFor(const Case& subject) const;

  Matrix a, b, d;
  std::optional<Matrix> ownC;
  std::optional<Matrix> scaleA, scaleB, scaleC, scaleD, alphaVector, bias, e, amax;
};

bool runsAlongN(VectorSide side, const Inputs& inputs);

}  // namespace gemmtune::test
