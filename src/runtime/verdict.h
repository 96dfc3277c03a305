// What `optimize` found when it timed a call beside the vendor's.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gemm/recipe.h"
#include "gemm/shape.h"

namespace gemmtune {

struct Verdict {
  Shape shape;
  int64_t problem = 0;  // the positions in the library of the solution that was timed
  int64_t solution = 0;
  double vendorMicroseconds = 0;
  double microseconds = 0;
  int64_t wins = 0;  // 1 if it was faster beyond the noise
};

// The key is all that a verdict depends on apart from the shape, as runtime/shim/call_kind.h spells
// it.
using Verdicts = std::map<std::string, std::vector<Verdict>>;

// A vendor's results are the same from run to run, so only a deterministic solution may take its
// place.
bool repeatsItsBits(const Recipe& recipe);

using Side = int64_t Shape::*;
inline constexpr std::array<Side, 4> kSides{&Shape::n, &Shape::m, &Shape::k, &Shape::batch};

// Returns the shape with another length of one side. Strides that left no gap still leave none, and
// others stay, so that there is no such shape if a leading dimension would be too short.
std::optional<Shape> resized(const ProblemType& type, const Shape& shape, Side side,
                             int64_t length);

// Returns the verdicts that speak for a shape: its own, or else the nearest below and above it
// along one side, if they are close rungs. Where sides disagree, those with a loss count.
std::vector<const Verdict*> verdictsOn(const ProblemType& type, const Shape& shape,
                                       std::span<const Verdict> verdicts, bool onGpu);

}  // namespace gemmtune
