// A model's weights in few words, from the keys of its config.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "formats/model/model_config.h"
#include "formats/model/weights.h"

namespace gemmtune::test {

inline std::vector<model::Weight> modelWeights(const std::string& keys,
                                               const model::Deployment& deployment = {}) {
  return weightsOf(model::readModel("{" + keys + "}"), deployment);
}

// Such as "4096x1024+*64" or "1536x2048[8/128]*48". + is a bias, c is a weight whose outputs are
// contiguous, and the brackets hold the experts of each token and of the model.
inline std::string weightsIn(const std::string& keys, int64_t ranks = 1,
                             model::Framework framework = model::Framework::Transformers) {
  std::vector<std::string> words;
  for (const model::Weight& weight : modelWeights(keys, {framework, ranks})) {
    words.push_back(fmt::format(
        "{}x{}{}{}{}*{}", weight.outputs, weight.inputs, weight.bias ? "+" : "",
        weight.type.a.transposed ? "" : "c",
        weight.experts == 0 ? "" : fmt::format("[{}/{}]", weight.expertsPerToken, weight.experts),
        weight.calls));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace gemmtune::test
