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
};

// `engine` is the gemmtune program, which runs NVRTC and hiprtc. Throws Error if the compiler is
// missing.
Toolchain findToolchain(const Target& target, const std::filesystem::path& engine);

}  // namespace gemmtune
