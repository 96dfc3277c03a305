// What each group's files in 2_BenchmarkData/ hold.
#pragma once

#include <vector>

#include "report/benchmark_csv.h"
#include "tune/sweep/sweep.h"

namespace gemmtune {

struct GroupTable {
  Group group;  // only its epilogue cases, and the sizes that get a row
  BenchmarkTable table;
  std::vector<LogicSolution> solutions;  // one per column
};

// Returns a table for each group of the problem's plan.
std::vector<GroupTable> tablesOf(const ProblemResult& result);

}  // namespace gemmtune
