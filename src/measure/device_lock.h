#pragma once

#include <functional>

#include "base/descriptor.h"
#include "gemm/device_info.h"

namespace gemmtune {

// Keeps this user's other runs off the device until the descriptor is closed. If one is on it,
// calls `waiting` once and waits. Throws Interrupted.
Descriptor lockDevice(const DeviceInfo& device, const std::function<void()>& waiting);

}  // namespace gemmtune
