// What Intel's manual says of the tile instructions. On a CPU with AMX these run on the CPU itself,
// and elsewhere on the model.
#include "simulator/amx_model.h"

#include <array>
#include <bit>
#include <cfenv>
#include <cstdint>

#include "support/catch.h"

#if defined(__x86_64__)

namespace gemmtune::test {
namespace {

using TileWords = std::array<std::array<uint32_t, 16>, 16>;

// Tile 0 is 2 x 3 sums, and the others are its factors, with two words of K.
void configureSmallTiles(uint8_t rowsOfSecond = 2) {
  std::array<uint8_t, 64> layout{1};
  layout[16] = 12, layout[48] = 2;
  layout[18] = 8, layout[49] = 2;
  layout[20] = 12, layout[50] = rowsOfSecond;
  asm volatile("ldtilecfg %0" ::"m"(layout));
}

TileWords tileProduct(bool bf16, TileWords sums, const TileWords& first, const TileWords& second) {
  asm volatile(
      "tileloadd (%0,%3,1), %%tmm0; tileloadd (%1,%3,1), %%tmm1;"
      "tileloaddt1 (%2,%3,1), %%tmm2" ::"r"(&sums),
      "r"(&first), "r"(&second), "r"(int64_t{64})
      : "memory");
  if (bf16) asm volatile("tdpbf16ps %tmm2, %tmm1, %tmm0");
  if (!bf16) asm volatile("tdpbssd %tmm2, %tmm1, %tmm0");
  asm volatile("tilestored %%tmm0, -8(%0,%1,4); tilerelease" ::"r"(&sums[0][2]), "r"(int64_t{16})
               : "memory");
  return sums;
}

uint32_t bf16Pair(float even, float odd) {
  return std::bit_cast<uint32_t>(even) >> 16 | std::bit_cast<uint32_t>(odd);
}

float bf16Sum(float sum, std::array<float, 4> a, std::array<float, 4> b) {
  configureSmallTiles();
  return std::bit_cast<float>(tileProduct(
      true, {{{std::bit_cast<uint32_t>(sum)}}}, {{{bf16Pair(a[0], a[1]), bf16Pair(a[2], a[3])}}},
      {{{bf16Pair(b[0], b[1])}, {bf16Pair(b[2], b[3])}}})[0][0]);
}

TEST_CASE("tile instructions do what Intel describes", "[amx]") {
  if (const auto reason = AmxScope::whyUnavailable()) SKIP_BECAUSE(*reason);
  const AmxScope amx;

  SECTION("rows of the first tile meet columns of the second, as signed bytes that wrap") {
    configureSmallTiles();
    const TileWords sums =
        tileProduct(false, {{{0x7FFFFFFF, 0, 0, 77}, {}, {88}}}, {{{1, 0x0200}, {0xFF000000, 0}}},
                    {{{1, 0x03000002, 0x80000000}, {0, 0x0500, 0}}});
    CHECK(sums == TileWords{{{0x80000000, 12, 0, 77}, {0, 0xFFFFFFFD, 128}, {88}}});
  }
  SECTION("bf16 products are summed before they meet the accumulator, the even ones apart") {
    CHECK(bf16Sum(1, {2, 3, 5, 7}, {1, 10, 100, 0.5}) == 536.5);
    CHECK(bf16Sum(0x1p24, {1, 0, 1, 0}, {1, 1, 1, 1}) == 0x1p24 + 2);
    CHECK(bf16Sum(0, {0x1p30, 1, -0x1p30, 0}, {1, 1, 1, 1}) == 1);
  }
  SECTION("denormals are zero, and rounding is to nearest whatever the thread's mode") {
    CHECK(bf16Sum(0, {0x1p-127, 0, 0, 0}, {0x1p100, 0, 0, 0}) == 0);
    CHECK(bf16Sum(0, {0x1p-100, 0, 0, 0}, {0x1p-30, 0, 0, 0}) == 0);
    std::fesetround(FE_UPWARD);
    const float sum = bf16Sum(0x1p24, {1, 0, 0, 0}, {1, 0, 0, 0});
    std::fesetround(FE_TONEAREST);
    CHECK(sum == 0x1p24);
  }
  CHECK_NO_FAULT(AmxScope::takeFault());
  // The CPU's own faults would end the test.
  if (!amx.isModelled()) return;
  tileProduct(true, {}, {}, {});
  CHECK(AmxScope::takeFault() == "a tile is used that is not configured");
  configureSmallTiles(3);
  tileProduct(true, {}, {}, {});
  CHECK(AmxScope::takeFault() == "the shapes of a product's tiles do not match");
  configureSmallTiles(17);
  CHECK(AmxScope::takeFault() == "ldtilecfg: a tile's shape is not valid");
}

}  // namespace
}  // namespace gemmtune::test

#endif
