// The fields of a call for groups, block scales, packed weights and gates. Dense calls, which must
// stay quick, are only tested for them.
#pragma once

#include "runtime/api/translation.h"

namespace gemmtune {

inline bool usesModelFeatures(const gemmtune_call& given) {
  const auto hasBlocks = [](const gemmtune_block_scales& scales) {
    return scales.data != nullptr || scales.block_k != 0;
  };
  return given.batch_mode > GEMMTUNE_POINTERS || given.groups != nullptr || given.gate != 0 ||
         (given.scale_a_stride | given.scale_b_stride | given.alpha_vector_stride |
          given.bias_stride) != 0 ||
         hasBlocks(given.block_scales_a) || hasBlocks(given.block_scales_b);
}

// The first completes a translation that took the call for a dense one. Both throw Refusal.
void readModelFeatures(const gemmtune_call& given, Translation& translation);
void checkPointersOfFeatures(const Translation& translation);

}  // namespace gemmtune
