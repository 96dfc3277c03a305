// A ladder is a run of close sizes that differ only in N, such as one weight's for a range of
// tokens.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "gemm/shape.h"

namespace gemmtune {

// What the rungs of a ladder have in common. C is left out, since most calls do not read it.
using LadderKey = std::array<int64_t, 9>;
LadderKey ladderKeyOf(const Shape& shape);

// Across a wider gap, a winner of some other size may well beat those of both ends.
bool areCloseRungs(int64_t below, int64_t above);

struct Rung {
  int64_t n = 0;
  size_t index = 0;  // among the shapes
};

struct Ladder {
  Shape top;
  std::vector<Rung> rungs;  // ascending

  // Returns the first rung that is not below a count on the ladder.
  size_t rungAbove(int64_t n) const;
  // Returns the rungs whose winners may serve the gap below that rung: its two ends, and one beyond
  // each.
  std::span<const Rung> rungsNear(size_t above) const;
  // Returns the ladder's shape at this N. If batches are contiguous at the top rung, they are here
  // too.
  Shape shapeAt(const ProblemType& type, int64_t n) const;
  // Draws `count` values of N that are not rungs, or all if there are fewer. They are log-uniform,
  // and ascend.
  std::vector<int64_t> drawBetween(size_t count, uint64_t seed) const;
};

// The ladders are sorted by key, and their rungs by N. A shape is on at most one ladder.
std::vector<Ladder> laddersOf(std::span<const Shape> shapes);

}  // namespace gemmtune
