// How much of a space a guided search may try, and which sizes it searches together.
#pragma once

#include <vector>

#include "gemm/shape.h"

namespace gemmtune {

// Above this many candidates at one size, `--search auto` is guided.
inline constexpr size_t kLargestExhaustiveSpace = 500;

// The same for a shortlist of proposals, whose kernels few other sizes share.
inline constexpr size_t kLargestExhaustiveShortlist = 16;

// In one pass, at a size of average weight. With its finalists it comes to at most 5% of a space
// of 1,000 candidates or more.
size_t screensPerSize(size_t candidates);
size_t finalistsPerSize(size_t candidates);
size_t kernelsPerPass(size_t kernels);

// The cost model has already chosen a shortlist, so a pass tries much more of it.
size_t screensPerShortlist(size_t shortlist, size_t sizes);
size_t kernelsPerPassOfShortlists(size_t shortlist, size_t sizes);

// In proportion to the screens that a size gets.
double weightOf(double calls, double microseconds);

// Positions of similar shapes, a few to a block.
using SizeBlock = std::vector<size_t>;
std::vector<SizeBlock> blocksOf(const std::vector<Shape>& shapes);

// Up to `most` of the positions below `count`.
std::vector<size_t> evenlySpaced(size_t count, size_t most);

// In octaves, over the four sides.
double distanceBetween(const Shape& one, const Shape& other);

}  // namespace gemmtune
