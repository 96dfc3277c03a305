// What to expect of a call that lies between two rungs, and so was never timed itself.
#pragma once

#include "gemm/device_info.h"
#include "gemm/statistics.h"
#include "runtime/verdict.h"

namespace gemmtune {

// `verdicts` are those that speak for the shape.
SamplePair interpolatedTimes(std::span<const Verdict* const> verdicts, const Shape& shape);

// Estimates the times on a GPU with the kernel of one of those rungs. That kernel takes almost as
// long as at its own rung until it saves a whole wave of tiles, whereas the vendor changes its tile
// to suit each size.
SamplePair timesOfGpuKernel(std::span<const Verdict* const> verdicts, const Verdict& rung,
                            const ProblemType& type, const Recipe& recipe, const Shape& shape,
                            const DeviceInfo& device);

inline constexpr const char* kFitsTilesPoorly = "it fills too little of its rung's tiles";

inline bool winsOnGpu(SamplePair times) { return times.vendor > (1 + kLeastGpuWin) * times.ours; }

}  // namespace gemmtune
