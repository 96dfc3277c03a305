#include "formats/logic/diff.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "formats/logic/merge.h"
#include "gemm/statistics.h"

namespace gemmtune {
namespace {

std::vector<std::string> identitiesIn(const Logic& logic) {
  std::vector<std::string> identities(logic.solutions.size());
  std::ranges::transform(logic.solutions, identities.begin(), identityOf);
  return identities;
}

size_t countAbsent(const std::vector<std::string>& these, const std::vector<std::string>& from) {
  const std::set present(from.begin(), from.end());
  return std::ranges::count_if(these, [&](const auto& one) { return !present.contains(one); });
}

bool isWithin(double fraction, double before, double after) {
  return std::isfinite(before) && std::abs(after - before) <= fraction * std::abs(before);
}

}  // namespace

std::vector<LogicPair> pairUp(const std::vector<Logic>& before, const std::vector<Logic>& after) {
  using Similarity = std::tuple<bool, bool, ptrdiff_t>;
  std::multimap<Similarity, LogicPair, std::greater<>> possible;
  for (const Logic& one : before) {
    for (const Logic& other : after) {
      if (one.problem.type != other.problem.type || one.unsupported != other.unsupported) continue;
      const auto shared =
          std::ranges::count(matchRows(one, other), true, &std::optional<size_t>::has_value);
      possible.emplace(Similarity{isSameDevice(one, other), isSameTable(one, other), shared},
                       LogicPair{&one, &other});
    }
  }
  std::vector<LogicPair> pairs;
  pairs.reserve(before.size());
  for (const Logic& one : before) pairs.push_back({&one});
  std::set<const Logic*> taken;
  for (const auto& [similarity, pair] : possible) {
    const Logic*& partner = pairs[pair.before - before.data()].after;
    if (partner == nullptr && taken.insert(pair.after).second) partner = pair.after;
  }
  for (const Logic& other : after) {
    if (!taken.contains(&other)) pairs.push_back({nullptr, &other});
  }
  return pairs;
}

LogicDiff diffOf(const LogicPair& pair, double threshold) {
  static const Logic nothing;
  const Logic& before = pair.before != nullptr ? *pair.before : nothing;
  const Logic& after = pair.after != nullptr ? *pair.after : nothing;
  const std::vector<std::string> oldSolutions = identitiesIn(before);
  const std::vector<std::string> newSolutions = identitiesIn(after);
  LogicDiff diff{.solutionsAdded = countAbsent(newSolutions, oldSolutions),
                 .solutionsRemoved = countAbsent(oldSolutions, newSolutions)};

  const auto matches = matchRows(before, after);
  std::vector<bool> remains(before.rows.size());
  GeometricMean mean;
  for (size_t i = 0; i < matches.size(); ++i) {
    const LogicRow& row = after.rows[i];
    const std::optional<size_t> match = matches[i];
    if (!match) {
      diff.changes.push_back({"added", nullptr, &row});
      continue;
    }
    remains[*match] = true;
    const LogicRow& earlier = before.rows[*match];
    std::optional<double> speedup;
    if (!whyNotComparable(before, earlier, after, row)) {
      speedup = row.gflops / earlier.gflops;
      mean.add(*speedup);
    }
    if (oldSolutions[earlier.solution] != newSolutions[row.solution]) {
      diff.changes.push_back({"solution", &earlier, &row, speedup});
    } else if (before.solutions[earlier.solution].method != after.solutions[row.solution].method) {
      diff.changes.push_back({"method", &earlier, &row});
    } else if (!isSameSpeed(row, earlier) && !isWithin(threshold, earlier.gflops, row.gflops)) {
      diff.changes.push_back({"speed", &earlier, &row, speedup});
    } else {
      ++diff.unchanged;
    }
  }
  for (size_t i = 0; i < remains.size(); ++i) {
    if (!remains[i]) diff.changes.push_back({"removed", &before.rows[i]});
  }
  if (mean.count() > 0) diff.speedup = mean.value();
  return diff;
}

}  // namespace gemmtune
