// The ranges of a grouped GEMM's groups. Their ends are on the device and may hold anything, so
// every kernel makes them safe in this one way: an end is the running maximum of the given ends,
// clamped to the extent, and a masked group's count is clamped to N.
#pragma once

#include "kernels/common/basics.cuh"

#ifndef GEMMTUNE_GROUPING
#define GEMMTUNE_GROUPING StridedBatch
#endif

namespace gemmtune {

// It is StridedBatch for every type that is not grouped.
constexpr Grouping kGrouping = Grouping::GEMMTUNE_GROUPING;
constexpr bool kIsGrouped = kGrouping != Grouping::StridedBatch;

// A group's range along the side that the groups divide or mask.
struct GroupRange {
  Index first, end;
};

GEMMTUNE_INLINE Index groupedExtent(const KernelArguments& arguments) {
  if (kGrouping == Grouping::RaggedM) return arguments.m;
  return kGrouping == Grouping::RaggedK ? arguments.k : arguments.n;
}

// Returns one given end or count, before the running maximum. A parallel scan may start from these.
GEMMTUNE_INLINE Index clampedEnd(const KernelArguments& arguments, Index group) {
  return minOf<Index>(maxOf(arguments.groups.ends[group], 0), groupedExtent(arguments));
}

// `previousEnd` is that of the range before, or 0 for the first group.
GEMMTUNE_INLINE GroupRange rangeOfGroup(const KernelArguments& arguments, Index group,
                                        Index previousEnd) {
  const Index first = kGrouping == Grouping::Masked ? 0 : previousEnd;
  return {first, maxOf(first, clampedEnd(arguments, group))};
}

// Returns a group's own vector or scalar of the epilogue.
template <typename T>
GEMMTUNE_INLINE const T* ofGroup(const void* operand, Index stride, Index group) {
  return static_cast<const T*>(operand) + (kIsGrouped ? group * stride : 0);
}

}  // namespace gemmtune
