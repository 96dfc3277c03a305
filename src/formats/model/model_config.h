// The config.json of a Transformers model, with the defaults that a saved one may leave out.
#pragma once

#include <optional>
#include <string_view>

#include "formats/model/model.h"

namespace gemmtune::model {

inline constexpr size_t kMaxConfigBytes = 16 << 20;

// Model Optimizer describes a quantization in this file where config.json does not.
inline constexpr std::string_view kModelOptFile = "hf_quant_config.json";

// Takes PyTorch's names and gemmtune's own.
std::optional<DataType> weightTypeNamed(std::string_view name);

// `dataType` replaces the config's, and its quantization too. `modelOptJson` is the text of
// kModelOptFile, if there is one. Throws InputError, which names the key or the model type.
Model readModel(std::string_view json, std::optional<DataType> dataType = std::nullopt,
                std::optional<std::string_view> modelOptJson = std::nullopt);

}  // namespace gemmtune::model
