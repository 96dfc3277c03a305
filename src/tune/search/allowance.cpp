#include "tune/search/allowance.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace gemmtune {
namespace {

constexpr size_t kLargestBlock = 16;
constexpr size_t kFewestScreens = 24;
constexpr size_t kMostScreens = 100;
constexpr std::array kExtentsOfShape{&Shape::m, &Shape::n, &Shape::k, &Shape::batch};

double octavesBetween(int64_t one, int64_t other) {
  return std::abs(std::log2(static_cast<double>(one + 1) / static_cast<double>(other + 1)));
}

void halve(SizeBlock block, const std::vector<Shape>& shapes, std::vector<SizeBlock>& blocks) {
  if (block.size() <= kLargestBlock) {
    if (!block.empty()) blocks.push_back(std::move(block));
    return;
  }
  const auto widest = std::ranges::max(kExtentsOfShape, {}, [&](auto side) {
    const auto [least, most] =
        std::ranges::minmax(block, {}, [&](size_t place) { return shapes[place].*side; });
    return octavesBetween(shapes[least].*side, shapes[most].*side);
  });
  std::ranges::stable_sort(block, {}, [&](size_t place) { return shapes[place].*widest; });
  const auto middle = block.begin() + std::ssize(block) / 2;
  halve({block.begin(), middle}, shapes, blocks);
  halve({middle, block.end()}, shapes, blocks);
}

}  // namespace

size_t finalistsPerSize(size_t candidates) { return candidates >= 2400 ? 6 : 3; }

size_t screensPerSize(size_t candidates) {
  // Timing the finalists and checking the device's drift count against the allowance too.
  const size_t reserved = finalistsPerSize(candidates) + 2;
  return std::clamp(candidates / 20, kFewestScreens + reserved, kMostScreens + reserved) - reserved;
}

size_t kernelsPerPass(size_t kernels) { return std::clamp<size_t>(kernels / 5, 24, 400); }

size_t screensPerShortlist(size_t shortlist, size_t sizes) {
  // With many sizes, each learns more from its neighbours, and so needs fewer screens.
  return shortlist / (sizes > 100 ? 3 : 2);
}

size_t kernelsPerPassOfShortlists(size_t shortlist, size_t sizes) {
  // Similar sizes share kernels, so the kernels grow more slowly than the number of sizes.
  return static_cast<size_t>(static_cast<double>(shortlist) *
                             std::min(0.55 * std::sqrt(static_cast<double>(sizes)), 10.0));
}

double weightOf(double calls, double microseconds) {
  return std::pow(calls, 0.3) * std::pow(microseconds, 0.1);
}

std::vector<SizeBlock> blocksOf(const std::vector<Shape>& shapes) {
  SizeBlock all(shapes.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<SizeBlock> blocks;
  halve(std::move(all), shapes, blocks);
  return blocks;
}

std::vector<size_t> evenlySpaced(size_t count, size_t most) {
  std::vector<size_t> positions(std::min(count, most));
  for (size_t place = 0; place < positions.size(); ++place) {
    positions[place] = (2 * place + 1) * count / (2 * positions.size());
  }
  return positions;
}

double distanceBetween(const Shape& one, const Shape& other) {
  double distance = 0;
  for (const auto side : kExtentsOfShape) distance += octavesBetween(one.*side, other.*side);
  return distance;
}

}  // namespace gemmtune
