#include "runtime/expected_times.h"

#include <cmath>

#include "select/cost_model.h"

namespace gemmtune {

SamplePair interpolatedTimes(std::span<const Verdict* const> verdicts, const Shape& shape) {
  const Verdict& below = *verdicts.front();
  const Verdict& above = *verdicts.back();
  const double gap = flopsOf(above.shape) - flopsOf(below.shape);
  const double part = gap > 0 ? (flopsOf(shape) - flopsOf(below.shape)) / gap : 0;
  return {std::lerp(below.vendorMicroseconds, above.vendorMicroseconds, part),
          std::lerp(below.microseconds, above.microseconds, part)};
}

SamplePair timesOfGpuKernel(std::span<const Verdict* const> verdicts, const Verdict& rung,
                            const ProblemType& type, const Recipe& recipe, const Shape& shape,
                            const DeviceInfo& device) {
  const auto costAt = [&](const Shape& one) {
    return costOf(type, recipe, one, device).microseconds();
  };
  return {interpolatedTimes(verdicts, shape).vendor,
          rung.microseconds * costAt(shape) / costAt(rung.shape)};
}

}  // namespace gemmtune
