#include "select/launch_plan.h"

#include <cstddef>
#include <string>

#include "base/rounding.h"
#include "support/catch.h"
#include "support/dice.h"

namespace gemmtune::test {
namespace {

Shape shapeWith(int64_t m, int64_t n, int64_t batch, int64_t k) {
  return denseShape({}, m, n, batch, k);
}

Recipe splitRecipe() {
  return {.schedule = GpuSchedule{.splits = 4, .reduction = SplitKReduction::SecondKernel},
          .accumulatorBytes = 4,
          .passes = {{.tile = {64, 32, 16}},
                     {.kind = PassKind::Reduce, .grid = GridRule::TileLoop, .tile = {8, 8, 1}}}};
}

int64_t groupsOf(const Recipe& recipe, size_t pass, const Call& call, int units) {
  return launchOf(recipe, recipe.passes[pass], argumentsFor(recipe, call, units), units)
      .grid.blocks;
}

std::string objection(const Recipe& recipe, const Shape& shape) {
  return std::string(whyNotServed(recipe, shape).value_or("none"));
}

TEST_CASE("the arguments stay where stored kernels read them") {
  CHECK(offsetof(KernelArguments, reduction) == 200);
  CHECK(offsetof(KernelArguments, repackedA) == 352);
  CHECK(offsetof(KernelArguments, tmaStoresD) == 416);
  CHECK(offsetof(KernelArguments, workspacePerTask) == 417);
  CHECK(offsetof(KernelArguments, cpu) == 424);
  CHECK(offsetof(KernelArguments, epilogue) == 480);
  CHECK(offsetof(KernelArguments, earlyTilesA) == 600);
  CHECK(offsetof(KernelArguments, hopper) == 608);
}

TEST_CASE("a schedule's rows carry its fields to the kernel's arguments") {
  Recipe recipe = splitRecipe();
  recipe.gpu().staggerStride = 4;
  recipe.gpu().staggerMapping = 3;
  const TileOrder order = argumentsFor(recipe, {.shape = shapeWith(64, 64, 1, 64)}, 8).order;
  CHECK(order.staggerStride == 4);
  CHECK(order.staggerMapping == 3);
}

TEST_CASE("each precondition that a shape breaks is named") {
  Recipe recipe = splitRecipe();
  recipe.preconditions = {.multipleOfM = 2,
                          .multipleOfN = 3,
                          .multipleOfK = 5,
                          .unitElementStrides = true,
                          .maxLdA = 100,
                          .maxLdB = 200};
  CHECK(objection(recipe, shapeWith(100, 3, 1, 200)) == "none");
  CHECK_THAT(objection(recipe, shapeWith(3, 3, 1, 5)), containing("M is not"));
  CHECK_THAT(objection(recipe, shapeWith(2, 2, 1, 5)), containing("N is not"));
  CHECK_THAT(objection(recipe, shapeWith(2, 3, 1, 6)), containing("K is not"));
  CHECK_THAT(objection(recipe, shapeWith(102, 3, 1, 5)), containing("leading dimension"));
  CHECK_THAT(objection(recipe, shapeWith(2, 3, 1, 205)), containing("leading dimension"));
  for (Strides Shape::* operand : {&Shape::a, &Shape::b}) {
    Shape spread = shapeWith(2, 3, 1, 5);
    (spread.*operand).element = 2;
    CHECK_THAT(objection(recipe, spread), containing("not adjacent"));
  }
}

TEST_CASE("a shape with more tiles than a launch can count is left to a kernel that loops") {
  const Shape huge = shapeWith(1 << 22, 1 << 22, 1, 16);
  Recipe recipe = splitRecipe();
  CHECK_THAT(objection(recipe, huge), containing("more tiles"));
  recipe.passes.front().grid = GridRule::TileLoop;
  CHECK(objection(recipe, huge) == "none");
  CHECK(groupsOf(recipe, 0, {huge}, 100) < INT32_MAX);
}

TEST_CASE("workspace holds a copy of D for each split that has work") {
  const Recipe recipe = splitRecipe();
  const auto copiesFor = [&](const Shape& shape) {
    return static_cast<double>(workspaceBytes(recipe, {shape}, 1)) / (100 * 50 * 3 * 4);
  };
  CHECK(copiesFor(shapeWith(100, 50, 3, 1000)) == 4);
  CHECK(copiesFor(shapeWith(100, 50, 3, 17)) == 2);
  CHECK(copiesFor(shapeWith(100, 50, 3, 16)) == 0);
  CHECK(copiesFor(shapeWith(100, 0, 3, 1000)) == 0);

  const Shape ragged = shapeWith(99, 50, 3, 1000);
  const KernelArguments arguments = argumentsFor(recipe, {ragged}, 1);
  CHECK(arguments.partialLd >= 99);
  CHECK(workspaceBytes(recipe, {ragged}, 1) >=
        arguments.partials * arguments.partialLd * 50 * 3 * 4);
}

TEST_CASE("passes with nothing to do are not launched") {
  const Recipe recipe = splitRecipe();
  const auto groups = [&](size_t pass, const Call& call) {
    return groupsOf(recipe, pass, call, 1);
  };
  const Shape shape = shapeWith(65, 32, 3, 1000);
  CHECK(groups(0, {shape}) == 2 * 3 * 4);
  CHECK(groups(1, {shape}) > 0);
  CHECK(groups(0, {.shape = shape, .alpha = 0}) == 2 * 3);
  CHECK(groups(1, {.shape = shape, .alpha = 0}) == 0);
  CHECK(groups(0, {shapeWith(65, 32, 0, 1000)}) == 0);
}

TEST_CASE("spread groups reserve shared memory so that a unit fits its share and no more") {
  constexpr int kUnits = 132;
  constexpr int kUnitBytes = 228 * 1024;
  const auto reserved = [](int unitBytes, int64_t tiles) {
    const Recipe recipe{.schedule = GpuSchedule{.sharedBytesToSpread = unitBytes},
                        .passes = {{.tile = {64, 32, 16}}}};
    const Call call{shapeWith(64 * tiles, 32, 1, 64)};
    return launchOf(recipe, recipe.passes[0], argumentsFor(recipe, call, kUnits), kUnits)
        .grid.minSharedBytes;
  };
  for (const int64_t tiles : {1, 132, 133, 264, 265, 500, 1000, 16 * 132}) {
    // The driver adds its own part, and allots in steps of 128 bytes.
    const int64_t allotted = roundUp(reserved(kUnitBytes, tiles) + kReservedSharedBytes, 128);
    CHECK(kUnitBytes / allotted == ceilDiv(tiles, kUnits));
  }
  CHECK(reserved(kUnitBytes, 16 * 132 + 1) == 0);
  CHECK(reserved(0, 132) == 0);
}

TEST_CASE("an early prefetch takes whole K tiles, and none of an operand yet to be repacked") {
  const auto tilesK = [](int bytes, int64_t m) {
    const MatrixAccess access{.repacking = Repacking::IfMisaligned, .elementBytes = 2};
    Recipe recipe{.schedule = GpuSchedule{.earlyPrefetchBytes = bytes, .a = access, .b = access},
                  .passes = {{.tile = {64, 16, 128}}}};
    recipe.gpu().b.isKMajor = true;
    const KernelArguments plan = argumentsFor(recipe, {shapeWith(m, 16, 1, 4096)}, 132);
    return std::pair{plan.earlyTilesA, plan.earlyTilesB};
  };
  CHECK(tilesK(0, 64) == std::pair{0, 0});
  CHECK(tilesK(1 << 10, 64) == std::pair{1, 1});
  CHECK(tilesK(32 << 10, 64) == std::pair{2, 8});
  CHECK(tilesK(32 << 10, 63) == std::pair{0, 8});
}

TEST_CASE("an edge tile moves inside D only where storing its values twice does no harm") {
  const MatrixAccess access{.elementBytes = 2, .isKMajor = true};
  Recipe recipe{.schedule = GpuSchedule{.a = access, .b = access},
                .passes = {{.tile = {64, 16, 64}}}};
  const auto lastTile = [&](int64_t m, int64_t n, double beta = 0) {
    const float c = 0;
    const KernelArguments plan =
        argumentsFor(recipe, {.shape = shapeWith(m, n, 1, 4096), .c = &c, .beta = beta}, 132);
    return std::pair{plan.hopper.lastTileRow, plan.hopper.lastTileColumn};
  };
  constexpr std::pair kStays{INT32_MAX, INT32_MAX};
  CHECK(lastTile(104, 21) == std::pair{40, 5});
  CHECK(lastTile(100, 15) == kStays);
  // D may be C, which another block has already overwritten.
  CHECK(lastTile(104, 21, 1) == kStays);
  recipe.gpu().staggerCount = 4;
  CHECK(lastTile(104, 21) == kStays);
  recipe.gpu() = {.splits = 2, .reduction = SplitKReduction::AtomicToD, .a = access, .b = access};
  CHECK(lastTile(104, 21) == kStays);
}

TEST_CASE("CPU tasks cover D in whole register tiles, and what they pack fits their workspace") {
  Dice dice(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const auto upTo = [&](int64_t most) { return dice.between(1, dice.oneOf({most, most / 30})); };
    const int tileM = dice.oneOf<int>({4, 16, 24, 48});
    const int tileN = dice.oneOf<int>({1, 4, 6, 14});
    const Recipe recipe{.schedule = CpuSchedule{.cacheBlock = {upTo(500), upTo(4000), upTo(500)},
                                                .threadSplit = dice.oneOf<int>({-1, 0, 1, 2, 5}),
                                                .packedA = true,
                                                .packedB = true,
                                                .sums = dice.oneIn(2),
                                                .packedBytes = {4, 2}},
                        .accumulatorBytes = 4,
                        .passes = {{.grid = GridRule::CpuTasks, .tile = {tileM, tileN, 4}}}};
    const Shape shape = shapeWith(upTo(5000), upTo(5000), upTo(40), upTo(5000) - 1);
    const int threads = dice.oneOf<int>({1, 2, 3, 16, 96});
    CAPTURE(trial, describe(shape), threads);

    const KernelArguments plan = argumentsFor(recipe, {shape}, threads);
    REQUIRE(
        (plan.cpu.taskM > 0 && plan.cpu.taskN > 0 && plan.cpu.blockM > 0 && plan.cpu.blockK > 0));
    REQUIRE((plan.cpu.taskM % tileM == 0 && plan.cpu.blockM % tileM == 0 &&
             plan.cpu.taskN % tileN == 0));
    REQUIRE(groupsOf(recipe, 0, {shape}, threads) ==
            ceilDiv(shape.m, plan.cpu.taskM) * ceilDiv(shape.n, plan.cpu.taskN) * shape.batch);
    REQUIRE(plan.cpu.packedBOffset >= plan.cpu.blockM * (plan.cpu.blockK + 1) * 4);
    REQUIRE(plan.cpu.sumsOffset >= plan.cpu.packedBOffset + plan.cpu.taskN * plan.cpu.blockK * 2);
    const bool sumsWait = recipe.cpu().sums && shape.k > plan.cpu.blockK;
    const int64_t sumBytes = plan.cpu.threadWorkspaceBytes - plan.cpu.sumsOffset;
    REQUIRE(sumBytes >= (sumsWait ? plan.cpu.taskM * plan.cpu.taskN * 4 : 0));
    REQUIRE(sumBytes <= (sumsWait ? 10 << 20 : 0));
    const int64_t inUse = plan.workspacePerTask ? groupsOf(recipe, 0, {shape}, threads) : threads;
    REQUIRE(inUse <= threads);
    REQUIRE(workspaceBytes(recipe, {shape}, threads) == inUse * plan.cpu.threadWorkspaceBytes);
  }
}

TEST_CASE("a large product has a task for every CPU thread, and a tiny one has one task") {
  const Recipe recipe{.schedule = CpuSchedule{.cacheBlock = {192, 3072, 256}},
                      .passes = {{.grid = GridRule::CpuTasks, .tile = {16, 6, 4}}}};
  const int threads = GENERATE(2, 3, 16);
  const auto tasksFor = [&](const Shape& shape) { return groupsOf(recipe, 0, {shape}, threads); };
  CHECK(tasksFor(shapeWith(3072, 3072, 1, 3072)) >= threads);
  CHECK(tasksFor(shapeWith(30720, 1, 1, 3072)) >= threads);
  CHECK(tasksFor(shapeWith(32, 12, 1, 4)) == 1);
}

TEST_CASE("CPU threads share K only where it is long and each task has a workspace") {
  const Recipe recipe{.schedule = CpuSchedule{.cacheBlock = {48, 3072, 256},
                                              .threadSplitK = 8,
                                              .packedB = true,
                                              .sums = true,
                                              .packedBytes = {4, 4}},
                      .accumulatorBytes = 4,
                      .passes = {{.grid = GridRule::CpuTasks, .tile = {16, 4, 8}}}};
  const auto splitsFor = [&](const Shape& shape, int threads) {
    const KernelArguments plan = argumentsFor(recipe, {shape}, threads);
    CHECK(plan.cpu.threadWorkspaceBytes - plan.cpu.sumsOffset >=
          plan.cpu.taskM * plan.cpu.taskN * 4);
    if (plan.splits > 1) {
      CHECK(groupsOf(recipe, 0, {shape}, threads) == plan.counterCount * plan.splits);
      CHECK(plan.workspacePerTask);
      CHECK(workspaceBytes(recipe, {shape}, threads) >=
            plan.counterCount * (plan.splits * plan.cpu.threadWorkspaceBytes + 4));
    }
    return plan.splits;
  };
  CHECK(splitsFor(shapeWith(512, 8, 1, 500000), 1) == 1);
  CHECK(splitsFor(shapeWith(512, 8, 1, 500000), 12) == 6);
  CHECK(splitsFor(shapeWith(512, 8, 1, 500000), 64) == 8);
  CHECK(splitsFor(shapeWith(512, 8, 2, 500000), 4) == 2);
  CHECK(splitsFor(shapeWith(512, 8, 3, 500000), 2) == 1);
  CHECK(splitsFor(shapeWith(4096, 16, 1, 100), 2) == 1);
  CHECK(splitsFor(shapeWith(8192, 8192, 1, 8192), 2) == 1);
}

TEST_CASE("a HIP launch has fewer than 2^32 threads") {
  const Recipe recipe{.passes = {{.tile = {16, 16, 16}, .threads = 256}}};
  const auto serves = [&](const char* architecture, int64_t batch) {
    return !whyNotServed(recipe, {16, 16, batch, 16}, {Target::named(architecture)});
  };
  CHECK(serves("gfx942", (1 << 24) - 1));
  CHECK_FALSE(serves("gfx942", 1 << 24));
  CHECK(serves("sm_90", 1 << 24));
}

}  // namespace
}  // namespace gemmtune::test
