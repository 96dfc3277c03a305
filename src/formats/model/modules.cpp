#include "formats/model/modules.h"

#include <fmt/format.h>

namespace gemmtune::model {
namespace {

FeedForwardModules gatedNetworkIn(const std::string& parent, std::string_view prefix = "") {
  const auto named = [&](std::string_view name, const std::vector<std::string_view>& parts = {}) {
    return moduleIn(parent, fmt::format("{}{}", prefix, name), parts);
  };
  return {named("gate_proj"), named("up_proj"), named("gate_up_proj", {"gate_proj", "up_proj"}),
          named("down_proj")};
}

// Checkpoints hold each expert apart, and the first stands for all.
FeedForwardModules expertsIn(const std::string& layer, const std::string& block,
                             MixtureDesign design) {
  FeedForwardModules experts{
      .gateUp = moduleIn(block, "experts.gate_up_proj", {"0.gate_proj", "0.up_proj"}),
      .down = moduleIn(block, "experts.down_proj", {"0.down_proj"})};
  if (design == MixtureDesign::Mixtral) {
    const std::string first = layer + ".block_sparse_moe.experts.0.";
    experts.gateUp.paths.insert(experts.gateUp.paths.end(), {first + "w1", first + "w3"});
    experts.down.paths.push_back(first + "w2");
  }
  return experts;
}

LayerModules gpt2ModulesOf(size_t layer) {
  const std::string path = fmt::format("transformer.h.{}", layer);
  return {.path = path,
          .query = moduleIn(path + ".crossattention", "q_attn"),
          .fusedAttention = moduleIn(path + ".attn", "c_attn"),
          .attentionOutput = moduleIn(path, "attn.c_proj"),
          .dense = {.up = moduleIn(path + ".mlp", "c_fc"), .down = moduleIn(path, "mlp.c_proj")}};
}

LayerModules bertModulesOf(size_t layer) {
  const std::string path = fmt::format("bert.encoder.layer.{}", layer);
  const std::string attention = path + ".attention.self";
  const auto holder = [&](const char* name) {
    return Module{name, {fmt::format("{}.{}.dense", path, name)}};
  };
  return {path,
          moduleIn(attention, "query"),
          moduleIn(attention, "key"),
          moduleIn(attention, "value"),
          moduleIn(attention, "qkv_proj", {"query", "key", "value"}),
          holder("attention.output"),
          {.up = holder("intermediate"), .down = holder("output")}};
}

}  // namespace

Module moduleIn(std::string_view parent, std::string_view name,
                const std::vector<std::string_view>& parts) {
  Module module{std::string(name), {fmt::format("{}.{}", parent, name)}};
  const std::string own = module.paths[0].substr(0, module.paths[0].rfind('.'));
  for (const std::string_view part : parts) module.paths.push_back(fmt::format("{}.{}", own, part));
  return module;
}

LayerModules modulesOf(const Model& model, size_t layer) {
  if (model.design == Design::Gpt2) return gpt2ModulesOf(layer);
  if (model.design == Design::Bert) return bertModulesOf(layer);
  const MixtureDesign mixture = model.mixture.design;
  const std::string path = fmt::format("model.layers.{}", layer);
  const std::string attention = path + ".self_attn";
  const std::string block = path + (mixture == MixtureDesign::Llama4 ? ".feed_forward" : ".mlp");
  LayerModules modules{path,
                       moduleIn(attention, "q_proj"),
                       moduleIn(attention, "k_proj"),
                       moduleIn(attention, "v_proj"),
                       moduleIn(attention, "qkv_proj", {"q_proj", "k_proj", "v_proj"}),
                       moduleIn(attention, "o_proj"),
                       gatedNetworkIn(block),
                       gatedNetworkIn(block, mixture == MixtureDesign::DeepSeek ? "shared_experts."
                                                                                : "shared_expert."),
                       expertsIn(path, mixture == MixtureDesign::Gemma4 ? path : block, mixture)};
  if (model.design == Design::Phi) {
    modules.attentionOutput = moduleIn(attention, "dense");
    modules.dense = {.up = moduleIn(block, "fc1"), .down = moduleIn(block, "fc2")};
  }
  return modules;
}

Module outputHeadOf(Design design) {
  return design == Design::Bert ? moduleIn("cls.predictions", "decoder")
                                : Module{"lm_head", {"lm_head"}};
}

}  // namespace gemmtune::model
