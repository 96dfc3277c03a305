// Racing on a smaller size where a launch at the full size is slow.
#pragma once

#include <optional>
#include <span>

#include "gemm/device_info.h"
#include "gemm/recipe.h"
#include "tune/search/measurer.h"

namespace gemmtune {

// Halves the longest dimension until the case has at most `flops`, or none can be halved. Cropped
// dimensions are multiples of `granule`. The leading dimensions stay, since they decide cache
// conflicts.
Case cropTo(Case subject, double flops, int64_t granule);

// Says whether a launch could be slow on any device of this kind.
bool mayBeSlow(const ProblemType& type, const Shape& shape, const DeviceInfo& device);

// Measures the flops per second of the best of `candidates`, on growing crops of `largest`. Returns
// nothing if that case is smaller than the first crop, or if all candidates fail.
std::optional<double> measureFlopRate(Measurer& measurer, const CandidateIds& candidates,
                                      const Case& largest, int64_t granule);

// Returns the crop to race on, if a launch of `subject` at this speed would be slow.
std::optional<Case> cropIfSlow(const Case& subject, double speed, int64_t granule);

// A CPU kernel cuts a size into equal cache blocks, so a crop's blocks may fit a cache that the
// full size's overflow. This reshapes the crop until that is so for no recipe. Returns nothing if
// only the full size will do.
std::optional<Case> keepBlocks(Case crop, const Shape& full, std::span<const Recipe* const> recipes,
                               const DeviceInfo& device, int64_t granule);

}  // namespace gemmtune
