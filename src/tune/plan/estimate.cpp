#include "tune/plan/estimate.h"

#include <algorithm>
#include <set>

#include "base/cores.h"
#include "tune/search/allowance.h"

namespace gemmtune {
namespace {

// The rates for a GPU are those of an H100, with candidates of middling speed.
struct Rates {
  double compileSeconds;
  double flops;  // in fp32
  double secondsPerScreen;
  double secondsPerFinal;
  double narrowSpeedUp;  // of 16-bit and 8-bit types
};
constexpr Rates kGpuRates{1.4, 3e13, 0.008, 0.3, 10};
constexpr Rates kCpuRatesPerCore{1.5, 5e10, 0.03, 0.8, 1};
constexpr double kLaunchesOfFinalists = 30;
constexpr double kCroppedLaunchSeconds = 0.03;
constexpr double kSlowLaunchSeconds = 0.2;

}  // namespace

Estimate estimateTuning(const ProblemType& type, const Group& group, const Expansion& expansion,
                        const Target& target) {
  const auto cores = static_cast<double>(usableThreads());
  const bool cpu = target.backend == Backend::Cpu;
  const Rates& rates = cpu ? kCpuRatesPerCore : kGpuRates;
  const double pace = rates.flops * (cpu ? cores : 1) *
                      (bytesOf(type.a.multiplied) < 4 ? rates.narrowSpeedUp : 1) /
                      (isComplex(type.a.multiplied) ? 4 : 1);
  const std::set shapes(group.sizes.begin(), group.sizes.end());
  const auto secondsFor = [&](size_t screens, size_t kernels) {
    double seconds = rates.compileSeconds * (2 + kernels / cores);
    for (const Shape& shape : shapes) {
      const double launch = flopsOf(type, shape) / pace;
      const double raced = launch > kSlowLaunchSeconds ? kCroppedLaunchSeconds : launch;
      seconds += screens * (rates.secondsPerScreen + raced) + rates.secondsPerFinal +
                 kLaunchesOfFinalists * raced + 3 * launch;
    }
    return seconds;
  };
  const size_t candidates =
      std::min<size_t>(expansion.candidates, group.shortlist != 0 ? group.shortlist : SIZE_MAX);
  const size_t kernels = expansion.kernels;
  const size_t screens = std::max(screensPerSize(candidates),
                                  screensPerShortlist(group.shortlist, group.sizes.size()));
  const size_t compiled =
      std::max(kernelsPerPass(kernels), kernelsPerPassOfShortlists(group.shortlist, shapes.size()));
  return {secondsFor(candidates, kernels),
          secondsFor(std::min(screens, candidates), std::min(compiled, kernels))};
}

}  // namespace gemmtune
