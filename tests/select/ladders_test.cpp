#include "select/ladders.h"

#include <algorithm>

#include "select/chooser.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

const DeviceInfo kLadderDevice{.target = Target::named("sm_90"), .units = 132};

Shape weightAt(int64_t tokens) { return denseShape({}, 8192, tokens, 1, 4096); }

Solution solutionOfWidth(int columns) {
  return {
      .recipe = {.accumulatorBytes = 4,
                 .passes = {{.tile = {64, columns, 16}, .threads = 128, .sharedBytes = 200000}}}};
}

TEST_CASE("a ladder is three or more close sizes that differ only in N") {
  std::vector<Shape> shapes;
  for (const int64_t n : {96, 1, 8, 64, 16, 128, 4096, 16, 0}) shapes.push_back(weightAt(n));
  shapes.push_back(weightAt(80));
  shapes.back().a.ld += 8;
  const std::vector<Ladder> ladders = laddersOf(shapes);
  REQUIRE(ladders.size() == 2);
  CHECK(ladders[0].rungs.size() == 3);
  CHECK(ladders[1].rungs.size() == 3);
  CHECK(ladders[1].rungs[1].index == 0);
  CHECK(ladders[1].shapeAt({}, 70) == weightAt(70));

  CHECK(ladders[0].drawBetween(100, 1) ==
        std::vector<int64_t>{2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15});
  const std::vector<int64_t> drawn = ladders[1].drawBetween(9, 1);
  CHECK(drawn.size() == 9);
  CHECK(drawn == ladders[1].drawBetween(9, 1));
  CHECK(drawn != ladders[1].drawBetween(9, 2));
}

// Each rung's winner is one tile wide, so that 128 tiles fill one round.
struct WidthLadder {
  std::vector<Solution> solutions{solutionOfWidth(64), solutionOfWidth(96), solutionOfWidth(128),
                                  solutionOfWidth(192), solutionOfWidth(32)};
  std::vector<TunedSize> entries{{weightAt(64), 0, 100},
                                 {weightAt(96), 1, 130},
                                 {weightAt(128), 2, 160},
                                 {weightAt(192), 3, 220}};

  Choice choose(const Shape& shape) const {
    return Chooser({}, solutions, entries, kLadderDevice).choose({shape}).value();
  }
};

TEST_CASE("between rungs, the winner above serves where the one below needs another round") {
  WidthLadder ladder;
  // Times at other weights do not count.
  ladder.solutions[4].timings = {{8192, 100, 1, 2048, 1}, {4096, 100, 1, 4096, 1}};
  for (int64_t n = 65; n < 192; ++n) {
    const TunedSize& above = *std::ranges::find_if(
        ladder.entries, [&](const TunedSize& entry) { return entry.shape.n >= n; });
    const Choice choice = ladder.choose(weightAt(n));
    INFO(n);
    CHECK(choice.solution == above.solution);
    CHECK(choice.betweenRungs == (n != above.shape.n));
    CHECK(choice.microseconds <= above.microseconds);
  }
  Shape padded = weightAt(100);
  padded.a.ld += 8;
  for (const Shape& off : {weightAt(63), weightAt(193), padded}) {
    CHECK(!ladder.choose(off).betweenRungs);
  }
}

TEST_CASE("between rungs, times at both ends of the gap decide, and tiles place the step") {
  WidthLadder ladder;
  // The winner at 128 is wide enough for 144 tokens, and takes two rounds from there.
  ladder.solutions[2] = solutionOfWidth(144);
  ladder.solutions[2].timings = {{8192, 129, 1, 4096, 161}, {8192, 192, 1, 4096, 320}};
  ladder.solutions[3].timings = {{8192, 129, 1, 4096, 210}};
  CHECK(ladder.choose(weightAt(129)).microseconds == 161);
  CHECK(ladder.choose(weightAt(144)).solution == 2);
  CHECK(ladder.choose(weightAt(145)).solution == 3);

  ladder.solutions[2].recipe.preconditions.multipleOfN = 8;
  CHECK(ladder.choose(weightAt(136)).solution == 2);
  CHECK(ladder.choose(weightAt(137)).solution == 3);
}

TEST_CASE("between rungs, a winner from elsewhere competes if it was timed in the gap") {
  WidthLadder ladder;
  ladder.solutions[4] = solutionOfWidth(160);
  ladder.solutions[4].timings = {{8192, 129, 1, 4096, 190}, {8192, 192, 1, 4096, 380}};
  CHECK(ladder.choose(weightAt(128)).solution == 2);
  CHECK(ladder.choose(weightAt(160)).solution == 4);
  CHECK(ladder.choose(weightAt(161)).solution == 3);
}

TEST_CASE("a ladder with no times, as in Tensile's logic, is left to the prediction") {
  WidthLadder ladder;
  for (TunedSize& entry : ladder.entries) entry.microseconds = 0;
  CHECK(!ladder.choose(weightAt(100)).betweenRungs);
}

}  // namespace
}  // namespace gemmtune::test
