#include "runtime/loaded_recipe.h"

#include <utility>

#include "base/error.h"
#include "select/launch_plan.h"

namespace gemmtune {

LoadedRecipe::LoadedRecipe(Device& device, Recipe recipe, const std::vector<std::string>& binaries)
    : recipe_(std::move(recipe)), units_(device.info().units) {
  const std::string& extension = recipe_.preconditions.extension;
  if (!extension.empty() && !device.enable(extension)) {
    throw Error("the solution needs {} instructions, which {} lacks or may not use", extension,
                device.info().name);
  }
  for (const Pass& pass : recipe_.passes) {
    kernels_.push_back(
        device.load(binaries.at(kernels_.size()), kKernelEntry, {pass.threads, pass.sharedBytes}));
  }
}

int64_t LoadedRecipe::workspaceBytes(const Call& call) const {
  return gemmtune::workspaceBytes(recipe_, call, units_);
}

void LoadedRecipe::run(const Call& call) const {
  if (const auto reason = whyNotServed(recipe_, call.shape)) {
    throw Error("the solution cannot serve {}: {}", describe(call.shape), *reason);
  }
  if (const int64_t needed = workspaceBytes(call); call.workspaceBytes < needed) {
    throw Error("the solution needs {} bytes of workspace, and has {}", needed,
                call.workspaceBytes);
  }
  const KernelArguments arguments = argumentsFor(recipe_, call, units_);
  bool waits = !recipe_.hasCpuTasks() && recipe_.gpu().firstPassWaits;
  for (size_t pass = 0; pass < kernels_.size(); ++pass) {
    Launch launch = launchOf(recipe_, recipe_.passes[pass], arguments, units_);
    if (launch.grid.blocks == 0) continue;
    if (std::exchange(waits, false)) launch.grid.usePdl = false;
    kernels_[pass]->launch(launch.grid, &launch.arguments, call.stream);
  }
}

}  // namespace gemmtune
