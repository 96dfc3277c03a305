// Choosing a compiler for a target.
#pragma once

#include <filesystem>
#include <string>

#include "base/process.h"
#include "gemm/device_info.h"

namespace gemmtune {

// A compiler, set up for one target. It always runs as a process of its own, so that its crash is
// only that kernel's failure.
struct Toolchain {
  std::string prelude;  // source that goes before every kernel
  Command program;
  Command flags;  // followed by SOURCE -o BINARY
  std::string version;
  std::string build;  // tells apart compilers that give the same version, as NVRTC's patches do
  std::string
      noContraction;  // the flag for a source that asks for none; NVRTC's is set with its others
};

// `engine` is the gemmtune program, which runs NVRTC and hiprtc. Throws Error, with what to
// install, if no compiler here knows the target.
Toolchain findToolchain(const Target& target, const std::filesystem::path& engine);

// This overload is for kernels that are to run on this device, and so must also suit its driver.
Toolchain findToolchain(const DeviceInfo& device, const std::filesystem::path& engine);

enum class RunsOn { ThisMachine, AnyMachine };

// Returns the first NVRTC that knows the target and whose kernels this machine's driver loads.
// Kernels for any machine may do without the latter. Throws Error with why each is unfit, and what
// to install.
Toolchain cudaToolchain(const Target& target, const std::filesystem::path& engine, RunsOn runsOn);

}  // namespace gemmtune
