// Which parameters mattered, judged from the candidates that were screened.
#pragma once

#include "report/figures.h"

namespace gemmtune {

struct ValueEffect {
  std::string value;
  // This averages, over the sizes where the value had a rival, its best candidate's speed over the
  // best value's.
  GeometricMean speed;
  size_t wins = 0;
};

struct ParameterEffect {
  std::string name;
  double loss = 0;                  // of speed, on average, with a value that is not a size's best
  std::vector<ValueEffect> values;  // the fastest first
};

// Returns the parameters that took several values at some size, the greatest loss first.
std::vector<ParameterEffect> parameterEffects(const ProblemView& problem);

// Returns a candidate's family, its tile, and every parameter's value or default, as text.
std::map<std::string, std::string> traitsOf(const Solution& candidate);

}  // namespace gemmtune
