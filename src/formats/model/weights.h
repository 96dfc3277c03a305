// The matrices that one device multiplies a model's tokens by.
#pragma once

#include <string>
#include <vector>

#include "formats/model/model.h"
#include "gemm/problem_type.h"

namespace gemmtune::model {

enum class Framework { Transformers, Vllm };

struct Deployment {
  Framework framework = Framework::Transformers;
  int64_t ranks = 1;
  bool fusesGate = false;  // as a caller of gemmtune's API can, and no framework does
};

struct Weight {
  std::vector<std::string> names;  // of the modules that have this shape
  int64_t outputs = 0;             // M
  int64_t inputs = 0;              // K
  ProblemType type;                // without the bias
  bool bias = false;
  int64_t experts = 0;  // the batch; 0 for a dense weight
  int64_t expertsPerToken = 0;
  int64_t calls = 1;  // in one forward pass
  bool sparseLadder = false;

  // N counts the tokens of all the groups, but those of one product in a batch.
  int64_t columnsPerToken() const { return type.isGrouped() ? expertsPerToken : 1; }
};

// Returns each shape of each type once, in the order of a forward pass. Throws InputError if the
// framework cannot divide the model among that many ranks, or a weight's quantization is not
// supported.
std::vector<Weight> weightsOf(const Model& model, const Deployment& deployment);

}  // namespace gemmtune::model
