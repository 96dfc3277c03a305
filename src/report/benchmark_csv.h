// A group's speeds in the layout of Tensile's 2_BenchmarkData/*.csv.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/config/config.h"

namespace gemmtune {

// Maps a solution's position to its microseconds at one size. 0 is a result that was checked and
// not timed.
using SolutionTimes = std::map<size_t, double>;

struct SizeTimes {
  SolutionTimes times;
  std::optional<size_t> winner;
};

struct BenchmarkTable {
  std::vector<std::string> solutionNames;
  std::map<Shape, SizeTimes> sizes;
};

// A solution with no time at a size gets -1. Only losers' speeds have an exponent, and a row's
// greatest speed is its winner's.
std::string benchmarkCsv(const Config& config, const Problem& problem, const Group& group,
                         const BenchmarkTable& table);

}  // namespace gemmtune
