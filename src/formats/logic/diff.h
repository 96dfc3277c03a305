// What changed from one set of logic to another.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/logic/logic.h"

namespace gemmtune {

// Either may be null, where only one side has that problem type.
struct LogicPair {
  const Logic* before = nullptr;
  const Logic* after = nullptr;
};

// Pairs logic by problem type. Among several, the same device and then the same sizes decide.
std::vector<LogicPair> pairUp(const std::vector<Logic>& before, const std::vector<Logic>& after);

struct RowChange {
  std::string_view what;  // "added", "removed", "solution", "method" or "speed"
  const LogicRow* before = nullptr;
  const LogicRow* after = nullptr;
  std::optional<double> speedup;  // if the speeds can be compared
};

struct LogicDiff {
  std::vector<RowChange> changes;
  size_t unchanged = 0;
  size_t solutionsAdded = 0;
  size_t solutionsRemoved = 0;
  std::optional<double> speedup;  // the geometric mean over all sizes that have one
};

// A row that keeps its solution is unchanged if its speed moves by at most `threshold`, a fraction.
LogicDiff diffOf(const LogicPair& pair, double threshold = 0);

}  // namespace gemmtune
