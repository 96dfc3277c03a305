// How far a right result may be from the reference. docs/measuring.md derives the terms.
#pragma once

#include "gemm/case.h"
#include "gemm/device_info.h"

namespace gemmtune {

struct Tolerance {
  double ofSum = 0;      // before alpha and the scales that follow it
  double ofAddends = 0;  // for adding C and the bias
};

// These take a case from withCheckInputs().
Tolerance toleranceOf(const Case& subject, Backend backend);
// The tolerance is per unit of the 2-norm of the checksum's weights.
double checksumToleranceOf(const Case& subject, Backend backend);

}  // namespace gemmtune
