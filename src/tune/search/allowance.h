// How much of a space a guided search may try, and which sizes it searches together. A screen is
// one rough timing of a candidate at a size. A pass gives every size its allowance of screens once.
#pragma once

#include <vector>

#include "gemm/shape.h"

namespace gemmtune {

// Above this many candidates at one size, `--search auto` is guided.
inline constexpr size_t kLargestExhaustiveSpace = 500;

// The limit is lower for a shortlist of proposals, since few other sizes share its kernels.
inline constexpr size_t kLargestExhaustiveShortlist = 16;

// Returns the screens of one pass, at a size of average weight. With the finalists, that is at most
// 5% of a space of 1,000 candidates or more.
size_t screensPerSize(size_t candidates);
size_t finalistsPerSize(size_t candidates);
size_t kernelsPerPass(size_t kernels);

// The cost model has already chosen a shortlist, so a pass tries much more of it.
size_t screensPerShortlist(size_t shortlist, size_t sizes);
size_t kernelsPerPassOfShortlists(size_t shortlist, size_t sizes);

// A size's share of the screens is proportional to this weight.
double weightOf(double calls, double microseconds);

// A block is the indices of a few similar sizes, which are searched together.
using SizeBlock = std::vector<size_t>;
std::vector<SizeBlock> blocksOf(const std::vector<Shape>& shapes);

// Returns up to `most` evenly spaced indices below `count`.
std::vector<size_t> evenlySpaced(size_t count, size_t most);

// Sums the differences of log2 of M, N, K and batch.
double distanceBetween(const Shape& one, const Shape& other);

}  // namespace gemmtune
