#pragma once

#include <gemmtune/pack.h>

#include <cstddef>
#include <span>

namespace gemmtune {

// Implements gemmtune_pack_weight(). Throws Refusal.
gemmtune_packed_weight packWeight(const gemmtune_weight& given, std::span<std::byte> data,
                                  std::span<std::byte> scales);

}  // namespace gemmtune
