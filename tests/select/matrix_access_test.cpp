#include "select/matrix_access.h"

#include "support/catch.h"

namespace gemmtune::test {
namespace {

constexpr MatrixAccess kHalves{Repacking::IfMisaligned, 2, false, {64, 32}};

alignas(16) constexpr std::array<char, 32> kMemory{};

// 3 batches of 100 rows by a depth of 50.
PlacedMatrix placed(KernelStrides strides = {1, 104, 5200}, int shiftBytes = 0) {
  return {kMemory.data() + shiftBytes, strides, 100, 50, 3};
}

TEST_CASE("a matrix is aligned if every line of every batch starts on 16 bytes") {
  CHECK(isAligned(kHalves, placed()));
  CHECK(isAligned(kHalves, placed({1, 104, 0}, 16)));
  CHECK_FALSE(isAligned(kHalves, placed({1, 104, 5200}, 8)));
  CHECK_FALSE(isAligned(kHalves, placed({1, 100, 5200})));
  CHECK_FALSE(isAligned(kHalves, placed({1, 104, 5204})));
  CHECK_FALSE(isAligned(kHalves, placed({2, 208, 10400})));

  PlacedMatrix single = placed({1, 104, 5201});
  single.batches = 1;
  CHECK(isAligned(kHalves, single));
}

TEST_CASE("strides that a tensor map cannot hold count as misaligned") {
  CHECK_FALSE(isAligned(kHalves, placed({1, 96, 5200})));
  CHECK_FALSE(isAligned(kHalves, placed({1, 104, -5200})));
  CHECK_FALSE(isAligned(kHalves, placed({1, 104, int64_t{1} << 39})));
  CHECK(isAligned(kHalves, placed({1, 104, (int64_t{1} << 39) - 8})));
}

TEST_CASE("a repacked matrix has lines of whole cache lines, and a shared batch is copied once") {
  CHECK(repackingOf(kHalves, placed()).bytes == 0);
  CHECK(repackingOf({Repacking::Never, 2}, placed({1, 101, 5050})).bytes == 0);

  const Repacked odd = repackingOf(kHalves, placed({1, 101, 5050}));
  CHECK(odd.strides.ld == 128);
  CHECK(odd.strides.batch == 128 * 50);
  CHECK(odd.bytes == 3 * 128 * 50 * 2);

  const Repacked shared = repackingOf(kHalves, placed({1, 101, 0}));
  CHECK(shared.strides.batch == 0);
  CHECK(shared.bytes == 128 * 50 * 2);
}

TEST_CASE("a batch stride of 0 means one copy, unless the batches are given by pointers") {
  const MatrixAccess access{Repacking::Always, 4, true};
  const Repacked turned = repackingOf(access, placed({1, 104, 0}));
  CHECK(turned.strides.ld == 64);
  CHECK(turned.bytes == 64 * 100 * 4);

  const GpuSchedule schedule{
      .a = access, .b = access, .family = HopperSchedule{.a = {.byPointers = true}}};
  const auto [a, b] = repackingOf(schedule, placed({1, 104, 0}), placed({1, 104, 0}));
  CHECK(a.bytes == 3 * 64 * 100 * 4);
  CHECK(b.bytes == turned.bytes);
}

TEST_CASE("a tensor map has the matrix's lines, and no batch stride of 0") {
  const TensorMap map = mapOf(kHalves, placed(), 64);
  CHECK(map.address == kMemory.data());
  CHECK(map.extents == std::array<int64_t, 3>{100, 50, 3});
  CHECK(map.strideBytes == std::array<int64_t, 2>{208, 10400});
  CHECK(map.box == kHalves.box);

  MatrixAccess alongK = kHalves;
  alongK.isKMajor = true;
  const TensorMap shared = mapOf(alongK, placed({1, 56, 0}), 64);
  CHECK(shared.extents == std::array<int64_t, 3>{50, 100, 1});
  CHECK(shared.strideBytes[1] > 0);

  PlacedMatrix empty = placed();
  empty.depth = 0;
  CHECK(mapOf(kHalves, empty, 64).address == nullptr);
  CHECK(mapOf({Repacking::IfMisaligned, 2}, placed(), 64).address == nullptr);
}

TEST_CASE("a tensor map fetches ahead only where that is the next K tile") {
  MatrixAccess alongK = kHalves;
  alongK.isKMajor = true;
  CHECK(mapOf(alongK, placed({1, 56, 0}), 64).promotesTo256Bytes);
  CHECK_FALSE(mapOf(alongK, placed({1, 56, 0}), 128).promotesTo256Bytes);
  CHECK_FALSE(mapOf(kHalves, placed(), 64).promotesTo256Bytes);
}

}  // namespace
}  // namespace gemmtune::test
