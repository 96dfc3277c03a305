#pragma once

#include <filesystem>
#include <optional>

#include "gemm/device_info.h"

namespace gemmtune {

// Returns the device's file in a folder that has a library for each kind of device, such as
// sm_90-nvidia-h200.gtlib.
std::filesystem::path libraryIn(const std::filesystem::path& folder, const DeviceInfo& device);

// Returns nothing unless the file has such a name.
std::optional<Backend> backendOfLibraryIn(const std::filesystem::path& file);

}  // namespace gemmtune
