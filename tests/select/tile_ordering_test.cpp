#include "select/tile_schedule.h"

#include "support/catch.h"
#include "support/dice.h"

namespace gemmtune::test {
namespace {

TEST_CASE("a divisor's multiplier gives the quotient of anything below 2^31") {
  Dice dice(1);
  for (int bits = 0; bits <= 31; ++bits) {
    const int64_t power = int64_t{1} << bits;
    for (const int64_t value : {power - 1, power, power + 1, dice.between(power, 2 * power)}) {
      if (value < 1 || value > INT32_MAX) continue;
      const Divisor divisor = divisorOf(value);
      // Errors are largest just under the last multiple.
      const int64_t last = INT32_MAX / value * value;
      for (const int64_t x : {int64_t{0}, value - 1, value, last - 1, last, int64_t{INT32_MAX}}) {
        INFO(x << " / " << value);
        REQUIRE(x * divisor.multiplier >> divisor.shift == x / value);
      }
    }
  }
}

TEST_CASE("the last raster group is as wide as what is left") {
  Recipe recipe{
      .schedule = GpuSchedule{.rasterGroupSize = 4, .family = HopperSchedule{.cluster = {2, 1}}},
      .passes = {{.tile = {64, 32, 16}}}};
  const Shape shape = denseShape({}, 300, 320, 5, 100);
  const TileOrder alongM = tileOrderOf(recipe, shape, 2);
  CHECK(alongM.items == 3 * 10 * 5 * 2);
  CHECK(alongM.tilesK == 7);
  CHECK(alongM.tilesPerGroup.value == 3 * 4);
  CHECK(alongM.lastGroup == 2);
  CHECK(alongM.lastGroupSize.value == 2);

  recipe.gpu().rasterGroupSize = -8;
  const TileOrder alongN = tileOrderOf(recipe, shape, 2);
  CHECK_FALSE(alongN.groupsRunAlongM);
  CHECK(alongN.tilesPerGroup.value == 3 * 10);
  CHECK(alongN.lastGroup == 0);
  CHECK(alongN.lastGroupSize.value == 3);
}

}  // namespace
}  // namespace gemmtune::test
