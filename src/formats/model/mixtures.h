// A model's experts, and which of its layers have them.
#pragma once

#include <string>
#include <vector>

#include "formats/model/model_types.h"

namespace gemmtune::model {

// The model has its layers already. Adds the keys that are left out to `defaults`. Throws
// InputError.
void readMixture(const ModelType& type, const ModelKeys& keys, Model& model,
                 std::vector<std::string>& defaults);

}  // namespace gemmtune::model
