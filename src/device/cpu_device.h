#pragma once

#include <memory>

#include "device/device.h"

namespace gemmtune {

// Uses every core that the process may run on.
std::unique_ptr<Device> openCpu();

}  // namespace gemmtune
