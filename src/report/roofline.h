// The most that a device could do at a size.
#pragma once

#include <algorithm>

#include "store/results.h"

namespace gemmtune {

// Operations are counted as in gflopsOf.
struct Roofline {
  double gflops = 0;
  double gigabytesPerSecond = 0;
  std::string source;
  bool measured = false;

  double gflopsAt(double intensity) const {
    return std::min(gflops, intensity * gigabytesPerSecond);
  }
  // Returns the fraction of the roofline that the case reaches in that time.
  double reachedBy(const Case& subject, double microseconds) const;
  // A measured peak is only what the device is known to reach, so a faster GEMM raises it.
  void raiseTo(const Case& subject, double microseconds);
};

// Uses published or measured peaks, and returns nothing where neither is known.
std::optional<Roofline> rooflineOf(const DeviceInfo& device,
                                   const std::optional<MeasuredPeaks>& measured,
                                   const ProblemType& type);

// Returns operations per byte, if A, B, D and, unless beta is 0, C each cross the memory bus once.
double intensityOf(const Case& subject);

}  // namespace gemmtune
