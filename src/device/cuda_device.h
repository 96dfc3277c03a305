#pragma once

#include <memory>

#include "device/device.h"

namespace gemmtune {

std::unique_ptr<Device> openCuda(int index);

}  // namespace gemmtune
