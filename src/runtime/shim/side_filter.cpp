#include "runtime/shim/side_filter.h"

#include <map>
#include <set>
#include <tuple>

#include "select/ladders.h"

namespace gemmtune {

void SideFilter::admitAll() {
  bits_.set();
  leastVolume_ = 0;
}

void SideFilter::admit(int64_t m, int64_t n, int64_t k) {
  bits_.set(bitOf(m, k, bucketOf(n)));
  leastVolume_ = std::min(leastVolume_, volumeOf(m, n, k));
}

void SideFilter::admitWithAnyN(int64_t m, int64_t k) {
  bits_.set(bitOf(m, k, kAnyBucket));
  leastVolume_ = 0;
}

void SideFilter::admitWins(std::span<const Verdict> verdicts) {
  // The key is whether K is the side that varies, and the other two sides.
  std::map<std::tuple<bool, int64_t, int64_t>, std::set<int64_t>> ladders;
  for (const Verdict& verdict : verdicts) {
    if (verdict.wins == 0) continue;
    const Shape& shape = verdict.shape;
    admit(shape.m, shape.n, shape.k);
    ladders[{false, shape.m, shape.k}].insert(shape.n);
    ladders[{false, shape.n, shape.k}].insert(shape.m);
    ladders[{true, shape.m, shape.n}].insert(shape.k);
  }
  for (const auto& [fixed, rungs] : ladders) {
    const auto [alongK, first, second] = fixed;
    for (auto below = rungs.begin(), above = std::next(below); above != rungs.end();
         below = above++) {
      if (!areCloseRungs(*below, *above)) continue;
      for (uint64_t bucket = bucketOf(*below); bucket <= bucketOf(*above); ++bucket) {
        bits_.set(alongK ? bitAlongK(first, second, bucket) : bitOf(first, second, bucket));
      }
    }
  }
}

}  // namespace gemmtune
