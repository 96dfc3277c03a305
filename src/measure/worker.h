#pragma once

#include <functional>
#include <istream>
#include <string>

#include "gemm/device_info.h"

namespace gemmtune {

// This is a worker process's main loop. It opens the device, and answers requests until they end or
// a fault leaves the device in doubt.
void serveDevice(DeviceId id, std::istream& requests,
                 const std::function<void(const std::string& line)>& answer);

}  // namespace gemmtune
