#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/kernel_cache.h"
#include "runtime/loaded_recipe.h"
#include "support/samples.h"

namespace gemmtune::test {

inline constexpr const char* kNoCuda = "there is no NVIDIA GPU";

// Why the family's kernels cannot run on this machine's NVIDIA GPU, if they cannot.
std::optional<std::string> whyNotOnCuda(const Family& family);
// Likewise, those that are generated for an architecture.
std::optional<std::string> whyNotOnCuda(std::string_view architecture);

bool hostRuns(std::string_view vectorUnit);

// Somewhere that kernels generated for a target can run.
class Platform {
 public:
  // A vector unit that the host lacks is compiled for the host's, which still tests its geometry.
  static Platform cpu(std::string_view vectorUnit);
  // This CPU, claiming AMX whether it has it or not. Its kernels run within an AmxScope.
  static Platform withAmx();
  static Platform simulator(std::string_view architecture);
  static Platform on(std::unique_ptr<Device> device);
  static Platform cuda();
  // Kernels are generated for an older architecture, and compiled for the GPU that is here.
  static Platform cudaAs(std::string_view architecture);

  // The same device, opened again for the calling thread and with a stream of its own.
  Platform another() const;

  const Target& target() const { return target_; }
  Device& device() const { return *device_; }
  bool usesHostMemory() const { return device_->info().target.backend == Backend::Cpu; }
  bool isSimulated() const { return usesHostMemory() && target_.backend != Backend::Cpu; }

  CompiledKernels compile(const std::vector<Sample>& samples) const;
  // Throws Error if one of its kernels did not compile.
  LoadedRecipe load(const Sample& sample, const CompiledKernels& kernels) const;

 private:
  Platform(Target target, std::unique_ptr<Device> device, KernelCache cache);

  Target target_;
  std::unique_ptr<Device> device_;
  KernelCache cache_;
};

}  // namespace gemmtune::test
