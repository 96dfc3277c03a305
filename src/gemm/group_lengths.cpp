#include "gemm/group_lengths.h"

#include <algorithm>
#include <cmath>

#include "base/rounding.h"

namespace gemmtune {
namespace {

// A group's length is about Poisson. Its second tile and those after it are counted as if the
// length were normal.
double expectedTilesOfGroup(double mean, double width) {
  const double spread = std::sqrt(mean);
  if (spread > width) return mean / width + 0.5;
  const double certain = std::max(std::floor((mean - 4 * spread) / width), 0.0);
  double tiles = 1 - std::exp(-mean) + certain;
  for (int full = 1; (certain + full) * width < mean + 4 * spread; ++full)
    tiles += std::erfc(((certain + full) * width + 0.5 - mean) / (spread * std::sqrt(2))) / 2;
  return tiles;
}

}  // namespace

double expectedTilesAlongN(const ProblemType& type, const Shape& shape, int64_t width) {
  const auto groups = static_cast<double>(std::max<int64_t>(shape.batch, 1));
  const int64_t n = std::max<int64_t>(shape.n, 1);
  const bool masked = type.grouping == Grouping::Masked;
  if ((!masked && type.grouping != Grouping::RaggedN) || groups == 1)
    return groups * static_cast<double>(ceilDiv(n, width));
  const double items = static_cast<double>(n) * (masked ? groups : 1);
  const auto tile = static_cast<double>(width);
  // The odds are integrated over ranks, in runs that double.
  const auto oddsUpTo = [](double rank) { return std::pow(rank + 0.5, 1 - kZipfExponent); };
  const double allOdds = oddsUpTo(groups) - oddsUpTo(0);
  double skewed = 0;
  for (int64_t before = 0; before < shape.batch; before = 2 * before + 1) {
    const auto first = static_cast<double>(before);
    const double last = std::min(2 * first + 1, groups);
    const double mean = items * (oddsUpTo(last) - oddsUpTo(first)) / allOdds / (last - first);
    skewed += (last - first) * expectedTilesOfGroup(mean, tile);
  }
  return std::max((skewed + groups * expectedTilesOfGroup(items / groups, tile)) / 2, 1.0);
}

}  // namespace gemmtune
