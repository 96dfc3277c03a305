#include "support/platform.h"

#include "base/error.h"
#include "base/files.h"
#include "device/host.h"
#include "gemm/extensions.h"
#include "runtime/library_file.h"
#include "simulator/simulator.h"
#include "support/forwarding_device.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

// A device that claims a target's extensions, and another number of compute units unless that is 0.
class Resized : public ForwardingDevice {
 public:
  Resized(Device& real, const Target& target, int units)
      : ForwardingDevice(real), info_(real.info()) {
    info_.target.extensions = target.extensions;
    if (units != 0) info_.units = units;
  }

  const DeviceInfo& info() const override { return info_; }

 private:
  DeviceInfo info_;
};

KernelCache cacheOf(Toolchain toolchain) { return {std::move(toolchain), defaultCacheFolder()}; }

}  // namespace

std::optional<std::string> whyNotOnCuda(const Family& family) {
  if (!hardwareIsPresent(Backend::Cuda)) return kNoCuda;
  const int capability = openDevice({Backend::Cuda})->info().target.computeCapability;
  if (family.name == "mma" && capability < 80) return "the GPU is older than sm_80";
  if (family.name == "hopper" && capability != 90) return "the GPU is not sm_90";
  return std::nullopt;
}

std::optional<std::string> whyNotOnCuda(std::string_view architecture) {
  if (!hardwareIsPresent(Backend::Cuda)) return kNoCuda;
  const Target here = openDevice({Backend::Cuda})->info().target;
  const Target asked = Target::named(architecture);
  if (here.computeCapability >= asked.computeCapability) return std::nullopt;
  return "the GPU is older than " + asked.architecture;
}

bool hostRuns(std::string_view vectorUnit) {
  return vectorUnit == "plain" || runsKernelsOf(describeHost().target, vectorUnit);
}

Platform::Platform(Target target, std::unique_ptr<Device> device, KernelCache cache)
    : target_(std::move(target)), device_(std::move(device)), cache_(std::move(cache)) {}

Platform Platform::cpu(std::string_view vectorUnit) {
  Target target = Target::named(vectorUnit);
  const Target host = describeHost().target;
  const bool runsHere = hostRuns(vectorUnit);
  if (runsHere) target.extensions = host.extensions;
  return {target, openDevice({}), cacheOf(findToolchain(runsHere ? target : host, enginePath()))};
}

Platform Platform::withAmx() {
  Platform platform = on(openDevice({}));
  platform.target_.extensions = {std::string(kAmxBf16), std::string(kAmxInt8)};
  return platform;
}

Platform Platform::simulator(std::string_view architecture) {
  const Target target = Target::named(architecture);
  return {target, openSimulator(), cacheOf(simulatorToolchain(target))};
}

Platform Platform::on(std::unique_ptr<Device> device) {
  const Target target = device->info().target;
  return {target, std::move(device), cacheOf(findToolchain(target, enginePath()))};
}

Platform Platform::cuda() { return on(openDevice({Backend::Cuda})); }

Platform Platform::cudaAs(std::string_view architecture) {
  Platform platform = cuda();
  platform.target_ = Target::named(architecture);
  return platform;
}

Platform Platform::another() const {
  return {target_, isSimulated() ? openSimulator() : openDevice({device_->info().target.backend}),
          cache_};
}

CompiledKernels Platform::compile(const std::vector<Sample>& samples) const {
  std::set<std::string> sources;
  for (const Sample& sample : samples) {
    for (const Pass& pass : sample.recipe.passes) sources.insert(pass.kernel);
  }
  return cache_.compile(sources);
}

LoadedRecipe Platform::load(const Sample& sample, const CompiledKernels& kernels) const {
  std::vector<std::string> binaries;
  for (const Pass& pass : sample.recipe.passes) {
    const CompiledKernel& kernel = kernels.at(pass.kernel);
    if (kernel.failure) throw Error("pass {}: {}", binaries.size(), *kernel.failure);
    binaries.push_back(readFile(kernel.binary));
  }
  Resized resized(*device_, target_, sample.units);
  return {resized, sample.recipe, binaries};
}

}  // namespace gemmtune::test
