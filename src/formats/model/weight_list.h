// Collects a model's weights, with each shape of each type once.
#pragma once

#include <vector>

#include "formats/model/weights.h"

namespace gemmtune::model {

class WeightList {
 public:
  explicit WeightList(bool isMixture) : isMixture_(isMixture) {}

  // One call of one module. Throws InputError past a limit.
  void add(Weight weight);

  // Also chooses which of a mixture's weights have sparse ladders.
  std::vector<Weight> finish() &&;

 private:
  bool isMixture_;
  std::vector<Weight> weights_;
};

}  // namespace gemmtune::model
