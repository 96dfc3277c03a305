// Keeping one user's runs off each other's GPU or cores. The locks are files in TMPDIR.
#pragma once

#include <functional>
#include <optional>

#include "base/descriptor.h"
#include "base/process.h"
#include "gemm/device_info.h"

namespace gemmtune {

// Keeps this user's other runs off the device until the descriptor is closed. If one is on it,
// calls `waiting` once and waits. A CPU is the cores that this thread may use, on this host.
// Throws Interrupted.
Descriptor lockDevice(const DeviceInfo& device, const std::function<void()>& waiting);

// This is like lockDevice(), but returns nothing if the device is still taken after `patience`.
std::optional<Descriptor> lockDeviceWithin(const DeviceInfo& device, Seconds patience);

// Binds the calling thread, and so its children, to `count` of its cores. It prefers those that no
// other caller has, and has them until the descriptor is closed. This locks no device.
Descriptor bindToOwnCores(size_t count);

}  // namespace gemmtune
