// Racing on a smaller size where a launch at the full size is slow.
#pragma once

#include <optional>
#include <span>

#include "gemm/device_info.h"
#include "gemm/recipe.h"
#include "tune/search/measurer.h"

namespace gemmtune {

// Halves the longest side until the case has at most `flops`, or no side can be halved. Cropped
// sides are multiples of `granule`. The leading dimensions stay, as caches feel them.
Case cropTo(Case subject, double flops, int64_t granule);

// Whether a launch could be slow on any device of this kind.
bool mayBeSlow(const ProblemType& type, const Shape& shape, const DeviceInfo& device);

// Flops per second that the best of `candidates` reaches on growing crops of `largest`. Nothing if
// that case is smaller than the first crop, or if all candidates fail.
std::optional<double> measureFlopRate(Measurer& measurer, const CandidateIds& candidates,
                                      const Case& largest, int64_t granule);

// What to race on instead of `subject`, if a launch at this speed would be slow.
std::optional<Case> cropIfSlow(const Case& subject, double speed, int64_t granule);

// A CPU kernel cuts a size into equal blocks, so in a crop they may fit a cache that they overflow
// at the full size. This reshapes the crop until no recipe's do. Nothing if that takes the whole.
std::optional<Case> keepBlocks(Case crop, const Shape& full, std::span<const Recipe* const> recipes,
                               const DeviceInfo& device, int64_t granule);

}  // namespace gemmtune
