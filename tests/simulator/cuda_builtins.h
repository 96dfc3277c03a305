// The functions that CUDA's compiler gives every kernel.
#pragma once

#include "calls.h"

#define __builtin_assume(condition) \
  ((condition) ? void() : gemmtune_simulate_fault("an assumption is false: " #condition))

inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const unsigned long long bytes = static_cast<unsigned long long>(high) << 32 | low;
  unsigned result = 0;
  for (int byte = 0; byte < 4; ++byte)
    result |= (bytes >> 8 * (selectors >> 4 * byte & 7) & 0xFF) << 8 * byte;
  return result;
}

inline unsigned __cvta_generic_to_shared(const void* shared) {
  return gemmtune_simulate_shared_address(shared);
}

inline void __syncwarp(unsigned mask = ~0U) {
  gemmtune_simulate_lanes(mask, nullptr, [](void* const* /*lanes*/) {});
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
  unsigned own = vote;
  gemmtune_simulate_lanes(mask, &own, [](void* const* lanes) {
    unsigned votes = 0;
    for (int lane = 0; lane < 32; ++lane) {
      if (lanes[lane] != nullptr) votes |= *static_cast<unsigned*>(lanes[lane]) << lane;
    }
    for (int lane = 0; lane < 32; ++lane) {
      if (lanes[lane] != nullptr) *static_cast<unsigned*>(lanes[lane]) = votes;
    }
  });
  return own;
}

template <typename T>
T __shfl_sync(unsigned mask, T value, int fromLane) {
  struct Own {
    T given, taken;
    int from;
  } own{value, value, fromLane & 31};
  gemmtune_simulate_lanes(mask, &own, [](void* const* lanes) {
    for (int lane = 0; lane < 32; ++lane) {
      Own* const taker = static_cast<Own*>(lanes[lane]);
      if (taker == nullptr) continue;
      const Own* const giver = static_cast<Own*>(lanes[taker->from]);
      if (giver == nullptr) gemmtune_simulate_fault("a shuffle from a lane that takes no part");
      taker->taken = giver->given;
    }
  });
  return own.taken;
}

template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance) {
  const unsigned lane = gemmtune_simulate_lane();
  return __shfl_sync(mask, value, lane >= distance ? lane - distance : lane);
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int laneMask) {
  return __shfl_sync(mask, value, gemmtune_simulate_lane() ^ laneMask);
}
