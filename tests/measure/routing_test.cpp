#include "measure/routing.h"

#include <algorithm>

#include "support/catch.h"

namespace gemmtune::test {
namespace {

Case expertsAt(int64_t rows, Grouping grouping = Grouping::RaggedN) {
  const ProblemType type{.grouping = grouping};
  return {type, denseShape(type, 1536, rows, 128, 2048)};
}

std::vector<int64_t> lengthsIn(const Case& subject, int64_t routing) {
  std::vector<int64_t> lengths;
  for (const IndexRange range : rangesOf(drawGroups(subject, routing), withCapacity(subject)))
    lengths.push_back(range.count);
  return lengths;
}

TEST_CASE("timing takes even and skewed routings in turn, and both are ragged") {
  const Case subject = expertsAt(32768);
  const std::vector<int64_t> even = lengthsIn(subject, 0), skewed = lengthsIn(subject, 1);
  CHECK(drawGroups(subject, 0).back() == 32768);
  CHECK(drawGroups(subject, 1).back() == 32768);
  CHECK((std::ranges::min(even) > 150 && std::ranges::min(even) < 256 &&
         std::ranges::max(even) < 400));
  CHECK((std::ranges::max(skewed) > 3000 && std::ranges::max(skewed) < 4500));
  CHECK(std::ranges::count(lengthsIn(expertsAt(8), 0), 0) >= 120);
  // A masked size's N is the mean count, and some groups have more.
  const std::vector<int64_t> masked = lengthsIn(expertsAt(32, Grouping::Masked), 0);
  CHECK((std::ranges::min(masked) < 32 && std::ranges::max(masked) > 32));
}

TEST_CASE("few tokens get enough routings to keep their experts out of the cache") {
  constexpr int64_t kRotationBytes = 400 << 20;
  CHECK(routingCountOf(expertsAt(4096), kRotationBytes) == 2);
  CHECK(routingCountOf(expertsAt(8), kRotationBytes) == 8);
  CHECK(drawGroups(expertsAt(8), 0) != drawGroups(expertsAt(8), 2));
  CHECK(routingCountOf({}, kRotationBytes) == 1);
}

TEST_CASE("ragged groups count their rows once, and only the weights that they use") {
  const auto [type, shape, inputs] = expertsAt(8);
  CHECK(flopsOf(type, shape) == 2.0 * 1536 * 8 * 2048);
  CHECK(bytesTouched(Operand::A, type, shape) == 8.0 * 1536 * 2048 * 4);
  CHECK(bytesTouched(Operand::D, type, shape) == 8.0 * 1536 * 4);
  CHECK(flopsOf(expertsAt(8, Grouping::Masked)) == 128 * flopsOf(type, shape));
}

}  // namespace
}  // namespace gemmtune::test
