// A model's quantization_config, as each quantizer writes it.
#pragma once

#include <optional>

#include "formats/model/model.h"
#include "formats/model/model_keys.h"

namespace gemmtune::model {

// Sets the model's data type and quantization. `named` is the config's dtype. Throws InputError.
void readQuantization(const ModelKeys& keys, std::optional<DataType> named, Model& model);

}  // namespace gemmtune::model
