#include "runtime/loaded_recipe.h"

#include "base/error.h"
#include "select/launch_plan.h"

namespace gemmtune {

LoadedRecipe::LoadedRecipe(Device& device, Recipe recipe, const std::vector<std::string>& binaries)
    : recipe_(std::move(recipe)), units_(device.info().units) {
  for (const Pass& pass : recipe_.passes) {
    kernels_.push_back(
        device.load(binaries.at(kernels_.size()), kKernelEntry, {pass.lanes, pass.sharedBytes}));
  }
}

int64_t LoadedRecipe::workspaceBytes(const Shape& shape) const {
  return gemmtune::workspaceBytes(recipe_, shape, units_);
}

void LoadedRecipe::run(const Call& call) const {
  if (const auto reason = whyNotServed(recipe_, call.shape)) {
    throw Error("the solution cannot serve {}: {}", describe(call.shape), *reason);
  }
  if (const int64_t needed = workspaceBytes(call.shape); call.workspaceBytes < needed) {
    throw Error("the solution needs {} bytes of workspace, and has {}", needed,
                call.workspaceBytes);
  }
  const KernelArguments arguments = argumentsFor(recipe_, call, units_);
  for (size_t pass = 0; pass < kernels_.size(); ++pass) {
    const int64_t groups = groupsOf(recipe_.passes[pass], arguments, units_);
    if (groups > 0) kernels_[pass]->launch(groups, &arguments, call.stream);
  }
}

}  // namespace gemmtune
