#include "tune/plan/sharding.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace gemmtune {

Shard Shard::parse(std::string_view text) {
  const size_t slash = text.find('/');
  const Shard shard{parseNumber<int>(text.substr(0, slash)).value_or(0),
                    parseNumber<int>(text.substr(slash + 1)).value_or(0)};
  if (slash == text.npos || shard.index < 1 || shard.index > shard.count) {
    throw InputError("'{}' is not a shard such as 2/3, from 1/N to N/N", text);
  }
  return shard;
}

std::map<const Group*, std::vector<Shape>> keepShard(Config& config, Shard shard) {
  if (shard.count == 1) return {};
  std::set<std::pair<double, Shape>> sizes;  // the largest first
  for (const Problem& problem : config.problems) {
    for (const Group& group : problem.groups) {
      for (const Shape& shape : group.sizes) sizes.emplace(-flopsOf(shape), shape);
    }
  }
  // Sizes are dealt to shards 1 to N, then N to 1, and so on, which evens out the work.
  std::set<Shape> own;
  int64_t assigned = 0;
  for (const auto& [work, shape] : sizes) {
    const int64_t step = assigned++ % (int64_t{2} * shard.count);
    if (std::min(step, int64_t{2} * shard.count - 1 - step) == shard.index - 1) own.insert(shape);
  }
  const auto isOthers = [&](const Shape& shape) { return !own.contains(shape); };
  std::map<const Group*, std::vector<Shape>> others;
  for (Problem& problem : config.problems) {
    for (Group& group : problem.groups) {
      std::ranges::copy_if(group.sizes, std::back_inserter(others[&group]), isOthers);
      std::erase_if(group.sizes, isOthers);
    }
  }
  return others;
}

}  // namespace gemmtune
