#include "tune/search/cropping.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/rounding.h"
#include "measure/comparison.h"
#include "select/cost_model.h"
#include "select/cpu_tasks.h"

namespace gemmtune {
namespace {

constexpr double kFirstPilotFlops = 1 << 30;
// In fp64, a consumer GPU's SM is about this many times slower than an H100's.
constexpr double kSlowestGpu = 100;
constexpr double kPilotMicroseconds = 5000;
constexpr double kCroppedSeconds = 0.03;
constexpr int64_t kBatchesKept = 16;
// A cropped cache block behaves like the full one if it has this share of its bytes. Other data
// shares the cache, so the limit is not sharp.
constexpr double kLeastShareOfBlock = 0.8;
// A cache block below the first size fits any core's L2, and one above the second fits none.
constexpr std::pair<double, double> kSecondCacheBytes{128 << 10, 4 << 20};

using Side = int64_t Shape::*;

// Returns the dimension to lengthen, if the crop shrinks one of the recipe's cache blocks too much.
Side sideTooShort(const Recipe& recipe, const Shape& crop, const Shape& full,
                  const DeviceInfo& device) {
  if (!recipe.hasCpuTasks()) return nullptr;
  const CpuTasks part = planCpuTasks(recipe, crop, device.units);
  const CpuTasks whole = planCpuTasks(recipe, full, device.units);
  const double shareOfK = 1.0 * part.blockK / whole.blockK;
  const auto judge = [&](Index CpuTasks::* length, Side side, int bytes,
                         std::pair<double, double> cache) -> Side {
    const double atFull = 1.0 * (whole.*length) * whole.blockK * bytes;
    const double share = 1.0 * (part.*length) / (whole.*length);
    const double inCrop = atFull * share * shareOfK;
    if (atFull <= cache.first || inCrop > cache.second || inCrop >= kLeastShareOfBlock * atFull) {
      return nullptr;
    }
    return share < shareOfK ? side : &Shape::k;
  };
  const CpuSchedule& schedule = recipe.cpu();
  if (const Side side =
          judge(&CpuTasks::blockM, &Shape::m, schedule.packedBytes[0], kSecondCacheBytes)) {
    return side;
  }
  // B is read again for each block of a packed A, and for each panel of a streamed one.
  const auto lastCache = static_cast<double>(device.lastLevelCacheBytes);
  return judge(
      &CpuTasks::taskN, &Shape::n, schedule.packedBytes[1],
      schedule.packedA ? std::pair{lastCache, lastCache / device.units} : kSecondCacheBytes);
}

}  // namespace

Case cropTo(Case subject, double flops, int64_t granule) {
  Shape& shape = subject.shape;
  if (flopsOf(subject) <= flops) return subject;
  while (flopsOf(subject) > flops) {
    int64_t* const longest =
        std::ranges::max({&shape.n, &shape.m, &shape.k}, {}, [](int64_t* side) { return *side; });
    if (shape.batch > 1 && (shape.batch > kBatchesKept || *longest < 2 * granule)) {
      shape.batch /= 2;
      // With half the groups, the grouped dimension is halved too, so that groups keep their
      // lengths.
      const Grouping grouping = subject.type.grouping;
      if (grouping == Grouping::RaggedM) shape.m = ceilDiv(shape.m, 2);
      if (grouping == Grouping::RaggedN) shape.n = ceilDiv(shape.n, 2);
      if (grouping == Grouping::RaggedK) shape.k = ceilDiv(shape.k, 2);
    } else if (*longest >= 2 * granule) {
      *longest = *longest / 2 / granule * granule;
    } else {
      break;
    }
  }
  // Clearing unused batch strides lets sizes with the same crop share their measurements.
  if (shape.batch == 1) shape.a.batch = shape.b.batch = shape.c.batch = shape.d.batch = 0;
  return subject;
}

bool mayBeSlow(const ProblemType& type, const Shape& shape, const DeviceInfo& device) {
  if (device.target.backend == Backend::Cpu) return flopsOf(shape) > kFirstPilotFlops;
  const double flopsPerMicrosecond =
      gpuFlopsPerUnit(type.a.multiplied) * device.units / kSlowestGpu;
  return flopsOf(shape) > flopsPerMicrosecond * kSlowLaunchMicroseconds;
}

std::optional<double> measureFlopRate(Measurer& measurer, const CandidateIds& candidates,
                                      const Case& largest, int64_t granule) {
  if (flopsOf(largest) <= kFirstPilotFlops) return std::nullopt;
  for (double flops = kFirstPilotFlops;; flops *= 4) {
    const Case crop = cropTo(largest, flops, granule);
    double best = INFINITY;
    for (const Measurement& time : measurer.time(candidates, crop, Effort::Heat)) {
      if (time.ok()) best = std::min(best, time.median());
    }
    if (std::isinf(best)) return std::nullopt;
    if (best >= kPilotMicroseconds || flops >= flopsOf(largest.shape)) {
      return flopsOf(crop) / best * 1e6;
    }
  }
}

std::optional<Case> cropIfSlow(const Case& subject, double speed, int64_t granule) {
  if (flopsOf(subject) / speed * 1e6 <= kSlowLaunchMicroseconds) return std::nullopt;
  // The work is rounded to a power of two, so that a slightly different speed gives the same crop.
  const Case crop =
      cropTo(subject, std::exp2(std::round(std::log2(speed * kCroppedSeconds))), granule);
  return flopsOf(crop.shape) == flopsOf(subject.shape) ? std::nullopt : std::optional(crop);
}

std::optional<Case> keepBlocks(Case crop, const Shape& full, std::span<const Recipe* const> recipes,
                               const DeviceInfo& device, int64_t granule) {
  const auto anyTooShort = [&](const Shape& shape) -> Side {
    for (const Recipe* recipe : recipes) {
      if (const Side side = sideTooShort(*recipe, shape, full, device)) return side;
    }
    return nullptr;
  };
  Shape& shape = crop.shape;
  const double flops = flopsOf(shape);
  const auto stepOf = [&](Side side) { return roundUp(shape.*side / 8 + 1, granule); };
  while (const Side wanted = anyTooShort(shape)) {
    // If that dimension is already whole, the threads divide the crop differently from the full
    // size, so another one grows.
    const std::array sides{wanted, &Shape::k, &Shape::m, &Shape::n};
    const auto side = std::ranges::find_if(sides, [&](Side one) { return shape.*one < full.*one; });
    if (side == sides.end()) return std::nullopt;
    shape.** side = std::min(shape.**side + stepOf(*side), full.**side);
  }
  // The other dimensions shrink to restore the crop's cost, but stay long enough to repay packing.
  for (const Side side : {&Shape::n, &Shape::m, &Shape::k}) {
    for (Shape smaller = shape; flopsOf(shape) > flops;) {
      smaller.*side = (smaller.*side - roundUp(smaller.*side / 8 + 1, granule)) / granule * granule;
      if (smaller.*side < 2 * granule) break;
      if (anyTooShort(smaller) == nullptr) shape = smaller;
    }
  }
  return flopsOf(shape) == flopsOf(full) ? std::nullopt : std::optional(crop);
}

}  // namespace gemmtune
