#include "gemm/encoding.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "gemm/case.h"
#include "gemm/json_fields.h"
#include "gemm/recipe.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

// One struct, before and after it gained a field.
struct Released {
  int tile = 1;
};
struct Grown {
  int tile = 1;
  int stages = 2;
};
GEMMTUNE_ENCODE(Released, GEMMTUNE_ORIGINAL(tile))
GEMMTUNE_ENCODE(Grown, GEMMTUNE_ORIGINAL(tile) GEMMTUNE_ADDED(stages))

TEST_CASE("a struct that gains a field reads the old text, and writes it where it can") {
  const Encoded old = Released{64};
  CHECK(old.get<Grown>().tile == 64);
  CHECK(old.get<Grown>().stages == 2);
  CHECK(Encoded(Grown{64}).dump() == old.dump());

  const Encoded grown = Grown{64, 3};
  CHECK(grown.get<Grown>().stages == 3);
  CHECK_THROWS_WITH(grown.get<Released>(), "the field 'stages' is from a later gemmtune");
}

TEST_CASE("an unknown name is refused, and never read as another") {
  std::string text = encode(Case{});
  text.replace(text.find("strided"), 7, "grouped");
  CHECK_THROWS_AS(decode<Case>(text), NewerFile);
}

TEST_CASE("a recipe comes back with its family's own schedule") {
  const HopperSchedule hopper{.cluster = {2, 1},
                              .countersPerTile = 4,
                              .stages = 5,
                              .pingPong = true,
                              .a = {.shrinkStep = 1, .isPacked = true},
                              .b = {.interleave = 8, .byPointers = true},
                              .d = {.elementBytes = 2, .box = {64, 32}}};
  for (const GpuSchedule& schedule :
       {GpuSchedule{}, GpuSchedule{.family = DirectSchedule{}}, GpuSchedule{.family = hopper}}) {
    const Recipe recipe{.schedule = schedule, .passes = {{.kind = PassKind::Zero}, {}}};
    CHECK(decode<Recipe>(encode(recipe)) == recipe);
  }
}

TEST_CASE("doubles are encoded as text, beside code that uses JSON's own numbers") {
  CHECK(nlohmann::ordered_json(0.5).dump() == "0.5");
  CHECK(nlohmann::ordered_json::parse("0.5").get<double>() == 0.5);

  const std::string text = encode(Case{.inputs = {.alpha = 0.1, .beta = INFINITY}});
  CHECK_THAT(text, containing(R"("alpha":"0.1")") && containing(R"("beta":"inf")"));
  CHECK(decode<Case>(text).inputs.alpha == 0.1);
  CHECK(std::isinf(decode<Case>(text).inputs.beta));
}

}  // namespace
}  // namespace gemmtune::test
