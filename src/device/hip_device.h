#pragma once

#include <memory>

#include "device/device.h"

namespace gemmtune {

// Its DeviceInfo::driver is like "HIP 6.3".
std::unique_ptr<Device> openHip(int index);

}  // namespace gemmtune
