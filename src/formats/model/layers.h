// The widths of a model's attention and dense feed-forward networks, layer by layer.
#pragma once

#include <string>
#include <vector>

#include "formats/model/model_types.h"

namespace gemmtune::model {

// Adds the keys that are left out to `defaults`. Throws InputError.
void readLayers(const ModelType& type, const ModelKeys& keys, Model& model,
                std::vector<std::string>& defaults);

}  // namespace gemmtune::model
