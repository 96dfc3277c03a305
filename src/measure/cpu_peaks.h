// The most that this host's cores and memory do, for a roofline.
#pragma once

#include <optional>

#include "gemm/device_info.h"

namespace gemmtune {

// Times fp32 multiply-adds on registers, on all the device's threads. Returns nothing unless its
// vector unit is avx2 or avx512. Takes a second or two.
std::optional<double> measurePeakGflops(const DeviceInfo& cpu);

// Returns GB/s, from reading four times the last-level cache on all the device's threads.
double measureReadBandwidth(const DeviceInfo& cpu);

}  // namespace gemmtune
