#include "select/ladders.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <tuple>

namespace gemmtune {
namespace {

constexpr size_t kLeastRungs = 3;
constexpr int64_t kNarrowGap = 8;

}  // namespace

bool areCloseRungs(int64_t below, int64_t above) {
  return above - below <= std::max(kNarrowGap, below / 2);
}

LadderKey ladderKeyOf(const Shape& shape) {
  return {shape.m,         shape.k,    shape.batch,     shape.a.element, shape.a.ld,
          shape.b.element, shape.b.ld, shape.d.element, shape.d.ld};
}

size_t Ladder::rungAbove(int64_t n) const {
  return std::ranges::lower_bound(rungs, n, {}, &Rung::n) - rungs.begin();
}

std::span<const Rung> Ladder::rungsNear(size_t above) const {
  const size_t first = above - std::min<size_t>(above, 2);
  return std::span(rungs).subspan(first, std::min(above + 2, rungs.size()) - first);
}

Shape Ladder::shapeAt(const ProblemType& type, int64_t n) const {
  Shape shape = top;
  shape.n = n;
  for (Strides* strides : {&shape.b, &shape.c, &shape.d}) {
    if (strides == &shape.b && type.b.transposed) continue;
    if (strides->batch % top.n == 0 && strides->batch / top.n == strides->ld) {
      strides->batch = strides->ld * n;
    }
  }
  return shape;
}

std::vector<int64_t> Ladder::drawBetween(size_t count, uint64_t seed) const {
  const int64_t least = rungs.front().n;
  count = std::min<size_t>(count, top.n - least + 1 - rungs.size());
  const double width = std::log(static_cast<double>(top.n) / static_cast<double>(least));
  // The standard fixes this engine's numbers, but not those of its distributions.
  std::mt19937_64 engine(seed);
  std::set<int64_t> drawn;
  while (drawn.size() < count) {
    const double fraction = std::ldexp(static_cast<double>(engine() >> 11), -53);
    const int64_t n = std::clamp<int64_t>(
        std::llround(static_cast<double>(least) * std::exp(width * fraction)), least, top.n);
    if (rungs[rungAbove(n)].n != n) drawn.insert(n);
  }
  return {drawn.begin(), drawn.end()};
}

std::vector<Ladder> laddersOf(std::span<const Shape> shapes) {
  std::vector<std::tuple<LadderKey, int64_t, size_t>> sorted;
  for (size_t index = 0; index < shapes.size(); ++index) {
    const Shape& shape = shapes[index];
    if (std::min({shape.m, shape.n, shape.batch, shape.k}) <= 0) continue;
    sorted.emplace_back(ladderKeyOf(shape), shape.n, index);
  }
  std::ranges::sort(sorted);
  std::vector<Ladder> ladders;
  Ladder run;
  const auto endRun = [&] {
    if (run.rungs.size() >= kLeastRungs) ladders.push_back(run);
    run.rungs.clear();
  };
  for (const auto& [key, n, index] : sorted) {
    if (key != ladderKeyOf(run.top) || !areCloseRungs(run.top.n, n)) endRun();
    if (!run.rungs.empty() && n == run.top.n) continue;
    run.rungs.push_back({n, index});
    run.top = shapes[index];
  }
  endRun();
  return ladders;
}

}  // namespace gemmtune
