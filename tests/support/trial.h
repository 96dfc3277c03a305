// One product, judged against fp64 arithmetic on the host. It shares no code with the engine's own
// checks.
#pragma once

#include <string>

#include "gemm/case.h"
#include "support/platform.h"

namespace gemmtune::test {

enum class Fit {
  Margins,  // NaN lies before and after each operand and the workspace
  Exact,    // each ends with its allocation; in host memory, at an unmapped page
};

// Empty if D is right and nothing else was written. Inputs are full-mantissa, or small integers
// that must give the exact result if A's fill says so. C is NaN when beta is 0, A and B are null
// when alpha is 0, and the workspace is dirty and of the size asked for. Gaps of more than a page
// within an operand are left unmapped in host memory.
std::string faultIn(const Platform& platform, const Gemm& gemm, const Case& subject, Fit fit);

// All of a case, on one line.
std::string textOf(const Case& subject);

}  // namespace gemmtune::test
