#include "support/platform.h"

#include "base/error.h"
#include "base/files.h"
#include "device/host.h"
#include "simulator/simulator.h"
#include "support/sandbox.h"

namespace gemmtune::test {

Platform::Platform(Target target, std::unique_ptr<Device> device, Toolchain toolchain)
    : target_(std::move(target)),
      device_(std::move(device)),
      cache_(std::move(toolchain), defaultCacheFolder()) {}

Platform Platform::cpu(std::string_view vectorUnit) {
  const Target target = Target::named(vectorUnit);
  const Target host = describeHost().target;
  const bool runsHere =
      vectorUnit == "plain" || (vectorUnit == "avx2" && host.architecture == "avx512");
  return {target, openDevice({}), findToolchain(runsHere ? target : host, enginePath())};
}

Platform Platform::simulator(std::string_view architecture) {
  return {Target::named(architecture), openDevice({}), simulatorToolchain()};
}

Platform Platform::cuda() {
  std::unique_ptr<Device> device = openDevice({Backend::Cuda});
  const Target target = device->info().target;
  return {target, std::move(device), findToolchain(target, enginePath())};
}

std::vector<LoadedRecipe> Platform::load(const std::vector<Recipe>& recipes) const {
  std::set<std::string> sources;
  for (const Recipe& recipe : recipes) {
    for (const Pass& pass : recipe.passes) sources.insert(pass.kernel);
  }
  const CompiledKernels kernels = cache_.compile(sources);
  std::vector<LoadedRecipe> loaded;
  for (const Recipe& recipe : recipes) {
    std::vector<std::string> binaries;
    for (const Pass& pass : recipe.passes) {
      const CompiledKernel& kernel = kernels.at(pass.kernel);
      if (kernel.failure) throw Error("{}, in\n{}", *kernel.failure, pass.kernel);
      binaries.push_back(readFile(kernel.binary));
    }
    loaded.emplace_back(*device_, recipe, binaries);
  }
  return loaded;
}

}  // namespace gemmtune::test
