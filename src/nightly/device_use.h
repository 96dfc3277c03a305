// Who else is on a GPU.
#pragma once

#include <optional>
#include <string>

#include "base/process.h"
#include "gemm/device_info.h"

namespace gemmtune {

// Drivers average over as much as a second, so our own last launches linger.
inline constexpr Seconds kSettlingTime(3);

enum class OtherUse {
  Working,
  Present,  // also a process that has the GPU open and is idle just now
};

// Ask only while none of our own workers is on the GPU: in a container, the process ids that a
// driver gives cannot be matched with ours. Waits for that use to end. If it outlasts `patience`,
// gives words for it. Any other device, and a GPU whose driver does not tell, gives nothing. Throws
// Interrupted.
std::optional<std::string> lastingUseOf(const DeviceInfo& device, OtherUse use, Seconds patience);

}  // namespace gemmtune
