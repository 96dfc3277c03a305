// What a model's linear modules are called, in its table and in its checkpoint.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "formats/model/model.h"

namespace gemmtune::model {

struct Module {
  std::string name;
  std::vector<std::string> paths;  // by which a quantization may name it, or a part of it
};

struct FeedForwardModules {
  Module gate, up, gateUp, down;
};

// `parts` are names in the same parent as the last part of `name`.
Module moduleIn(std::string_view parent, std::string_view name,
                const std::vector<std::string_view>& parts = {});

struct LayerModules {
  std::string path;
  Module query, key, value, fusedAttention, attentionOutput;
  FeedForwardModules dense, shared, experts;
};

LayerModules modulesOf(const Model& model, size_t layer);
Module outputHeadOf(Design design);

}  // namespace gemmtune::model
