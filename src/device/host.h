// Facts about the machine that this process runs on.
#pragma once

#include <cstdint>

#include "gemm/device_info.h"

namespace gemmtune {

DeviceInfo describeHost();

// Returns what can be allocated now without swapping, within this process's control group.
int64_t availableHostBytes();

}  // namespace gemmtune
