// Roughly how long tuning takes, from counts alone.
#pragma once

#include "tune/plan/candidates.h"

namespace gemmtune {

struct Estimate {
  double exhaustiveSeconds = 0;
  double guidedSeconds = 0;
};

// The estimate assumes an empty kernel cache, and this machine's cores.
Estimate estimateTuning(const ProblemType& type, const Group& group, const Expansion& expansion,
                        const Target& target);

}  // namespace gemmtune
