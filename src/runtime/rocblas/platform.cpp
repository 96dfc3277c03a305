#include "runtime/gpu_shim/platform.h"

#include <array>
#include <exception>

#include "base/shared_library.h"

namespace gemmtune {
namespace {

using GetDevice = int(int* index);

// Looks in the HIP runtime that the program has loaded, which is the one that our kernels go
// through.
GetDevice* findGetDevice() noexcept {
  try {
    const auto runtime = loadedLibrary("libamdhip64");
    return runtime ? SharedLibrary(*runtime).function<GetDevice>("hipGetDevice") : nullptr;
  } catch (const std::exception&) {
    return nullptr;
  }
}

}  // namespace

bool isVendorsName(std::string_view name) noexcept {
  return name.starts_with("rocblas_") || name.starts_with("hipblasLt");
}

std::span<const char* const> exportedVersions() noexcept {
  static constexpr std::array<const char*, 1> kVersions{nullptr};
  return kVersions;
}

PassOnReason findCurrentGpu(DeviceId& gpu) noexcept {
  static GetDevice* const getDevice = findGetDevice();
  gpu.backend = Backend::Hip;
  return getDevice != nullptr && getDevice(&gpu.index) == 0 ? nullptr : "it has no HIP device";
}

// The routes of this shim offer no workspace but the program's.
PassOnReason borrowWorkspace(DeviceId /*gpu*/, size_t /*bytes*/, void* /*stream*/,
                             void*& /*workspace*/) noexcept {
  return "it needs a workspace, and was given none";
}

void returnWorkspace(void* /*workspace*/, void* /*stream*/) noexcept {}

}  // namespace gemmtune
