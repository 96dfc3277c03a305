// The readers of a model's parts, which model_config.cpp puts together. All throw InputError.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/model/model_types.h"

namespace gemmtune::model {

// Sets the model's data type and quantization. `named` is the config's dtype.
void readQuantization(const ModelKeys& keys, std::optional<DataType> named, Model& model);

// These two add the keys that are left out to `defaults`. The layers come first.
void readLayers(const ModelType& type, const ModelKeys& keys, Model& model,
                std::vector<std::string>& defaults);
void readMixture(const ModelType& type, const ModelKeys& keys, Model& model,
                 std::vector<std::string>& defaults);

}  // namespace gemmtune::model
