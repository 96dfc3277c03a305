// The matrices that one device multiplies a model's tokens by.
#pragma once

#include <string>
#include <vector>

#include "formats/model/model_config.h"

namespace gemmtune::model {

enum class Framework { Transformers, Vllm };

struct Weight {
  std::vector<std::string> names;  // of the modules that have this shape
  int64_t outputs = 0;             // M
  int64_t inputs = 0;              // K
  bool bias = false;
  bool conv1d = false;  // stored with the outputs contiguous, unlike a Linear's
  int64_t calls = 1;    // in one forward pass
};

// Each shape once, in the order of a forward pass. Throws InputError if the framework cannot divide
// the model among that many ranks.
std::vector<Weight> weightsOf(const Model& model, Framework framework, int64_t ranks);

}  // namespace gemmtune::model
