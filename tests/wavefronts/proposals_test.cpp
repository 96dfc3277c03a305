// The candidates that are proposed for AMD's GPUs.
#include <algorithm>
#include <array>
#include <set>

#include "kernels/amd/instructions.h"
#include "select/tile_schedule.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "wavefronts/proposed_samples.h"

namespace gemmtune::test {
namespace {

using Sides = std::array<int, 2>;

std::set<Sides> tilesAmong(const std::vector<Sample>& samples) {
  std::set<Sides> tiles;
  for (const Sample& sample : samples) {
    tiles.insert({sample.recipe.multiply().tile[0], sample.recipe.multiply().tile[1]});
  }
  return tiles;
}

TEST_CASE("every AMD target and type gets dozens of candidates that fit") {
  size_t turn = 0;
  for (const char* architecture :
       {"gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"}) {
    const Target target = Target::named(architecture);
    for (const ProblemType& arithmetic : everyArithmetic()) {
      if (++turn % 17 != 0 && !isExhaustive()) continue;
      ProblemType type = inLayout(arithmetic, turn);
      type.batchInvariant = turn % 3 == 0;
      for (const Shape& shape : largeAndSkinnySizes(type)) {
        const std::vector<Sample> shortlist = shortlistAt(shape, type, target);
        REQUIRE_FALSE(shortlist.empty());
        INFO(architecture << ", N = " << shape.n << ": " << textOf(shortlist.front()));
        // A batch-invariant type has no splits of K to choose among.
        CHECK(shortlist.size() >= (type.batchInvariant ? 12 : 24));
        const std::string family = deepestAmdInstruction(type, target) ? "mfma" : "tiled";
        CHECK(std::ranges::all_of(shortlist, [&](const Sample& sample) {
          const Recipe& recipe = sample.recipe;
          return sample.solution.family == family &&
                 recipe.multiply().sharedBytes * recipe.gpu().minBlocksPerSm <=
                     target.maxSharedBytes;
        }));
      }
    }
  }
}

TEST_CASE("AMD's shortlists hold the tiles that usually win there") {
  using enum DataType;
  using Tiles = std::vector<Sides>;
  const auto [architecture, data, m, n, wanted] =
      GENERATE(table<std::string, DataType, int, int, Tiles>({
          {"gfx942", BF16, 8192, 8192, {{256, 224}, {256, 192}, {128, 128}, {128, 64}}},
          {"gfx942", BF16, 2048, 16, {{128, 16}, {64, 16}, {32, 16}}},
          {"gfx1100", F16, 4096, 4096, {{128, 128}, {128, 64}, {64, 64}}},
          {"gfx906", F32, 4096, 4096, {{128, 128}, {128, 64}, {64, 64}}},
          {"gfx906", F32, 1024, 32, {{64, 32}, {64, 16}, {32, 32}}},
      }));
  const ProblemType type = inLayout(typeOf(data, data, F32), kTN);
  const std::set<Sides> tiles =
      tilesAmong(shortlistAt(denseShape(type, m, n, 1, 8192), type, Target::named(architecture)));
  for (const Sides& tile : wanted) {
    CAPTURE(architecture, m, n, tile);
    CHECK(tiles.contains(tile));
  }
}

TEST_CASE("AMD's shortlists split a deep K to fill the architecture's usual device") {
  const auto [architecture, units] =
      GENERATE(table<std::string, int>({{"gfx906", 60}, {"gfx942", 304}, {"gfx1100", 96}}));
  CAPTURE(architecture);
  const Target target = Target::named(architecture);
  CHECK(absentDevice(target).units == units);
  const ProblemType type = typeOf(DataType::F16, DataType::F16, DataType::F32);
  const Shape shape = denseShape(type, 512, 16, 1, 100'000);
  const std::vector<Sample> shortlist = shortlistAt(shape, type, target);
  CHECK(std::ranges::any_of(shortlist, [&, all = units](const Sample& sample) {
    const TileSchedule schedule = scheduleTiles(sample.recipe, shape, all);
    return schedule.splits > 1 && schedule.blocks > 0.9 * all && schedule.blocks <= all;
  }));
  CHECK(std::ranges::any_of(
      shortlist, [](const Sample& sample) { return sample.recipe.gpu().localSplit > 1; }));
}

}  // namespace
}  // namespace gemmtune::test
