// Planted kernels cannot win, and cannot stop a sweep.
#include "support/catch.h"
#include "support/planting.h"
#include "support/platform.h"

namespace gemmtune::test {
namespace {

constexpr const char* kRightAndSlow = "repeats = 20;";
constexpr const char* kDropsRemainder = "depth -= depth % 8;";

struct Flaw {
  std::string statements;
  Status status;
  std::string reason;
};

// Many show only at sizes, strides or scalars other than those that are tuned.
const std::vector<Flaw> kFlaws{
    {kDropsRemainder, Status::Wrong, "D["},
    {"if (call.m % 16 != 0 && call.m > 16 && row == call.m - 1) continue;", Status::Wrong, "nan"},
    {"if (call.splits > 1) depth -= depth / call.splits;", Status::Wrong, "D["},
    {"if (call.beta == 0) oldC = *d;", Status::Wrong, "beta 0"},
    {"if (call.alpha == 0) error = 0 * *a;", Status::Wrong, "alpha 0"},
    {"if (call.batch > 1) b -= batch * call.stridesB.batch;", Status::Wrong, "of batch"},
    {"if (index == 0) d[-1] = 0;", Status::Wrong, "outside the elements of D"},
    {"if (index == 0 && call.stridesD.ld > call.m) d[call.m] = 0;", Status::Wrong,
     "outside the elements of D"},
    {"static_cast<float*>(call.workspace)[call.partials * call.batch * call.n * call.partialLd] = "
     "0;",
     Status::Wrong, "past its workspace"},
    {"if (call.partials > 0) error = 0 * *static_cast<float*>(call.workspace);", Status::Wrong,
     "nan"},
    {"bitsOfA = 0xFFFFE000;", Status::Wrong, "D["},
    {"*reinterpret_cast<volatile float*>(call.m) = 0;", Status::Crashed, ""},
    {"no_such_function();", Status::NotCompiled, "no_such_function"},
};

void requireFailure(const ProblemResult& result, size_t id, const Flaw& flaw) {
  INFO(flaw.statements);
  REQUIRE(result.failures.contains(id));
  const Measurement& recorded = result.failures.at(id).measurement;
  INFO(nameOf(recorded.status) << ": " << recorded.reason);
  CHECK(recorded.status == flaw.status);
  CHECK_THAT(recorded.reason, containing(flaw.reason));
}

void requireWinner(const ProblemResult& result, size_t id) {
  REQUIRE_FALSE(result.sizes.empty());
  for (const SizeResult& size : result.sizes) CHECK(size.raceResult.winner == id);
}

void requireNoWinner(const SizeResult& size) {
  CHECK_FALSE(size.raceResult.winner);
  CHECK(size.skipped == "every candidate failed");
}

void sweepAmongFlaws(DeviceId device) {
  const TinyConfig tiny{.sizes = "Exact: [16, 16, 1, 24]"};
  std::vector<std::string> flaws;
  flaws.reserve(kFlaws.size() + 1);
  for (const Flaw& flaw : kFlaws) flaws.push_back(flaw.statements);
  Planting planting(device);

  // With no right rival each comes to lead, whatever the times are.
  const ProblemResult alone = planting.sweep(flaws, tiny);
  for (size_t id = 0; id < kFlaws.size(); ++id) {
    requireFailure(alone, id, kFlaws[id]);
    CHECK_THAT(planting.notices, containing(kFlaws[id].statements));
  }
  requireNoWinner(alone.sizes.at(0));

  flaws.emplace_back(kRightAndSlow);
  requireWinner(planting.sweep(flaws, tiny), kFlaws.size());
  requireWinner(planting.sweep(flaws, tiny), kFlaws.size());
  CHECK(planting.measuredSizes.empty());
}

void sweepAmongFlawsOfLargeSizes(DeviceId device) {
  const std::vector<Flaw> flaws{
      {"if (row == 200 && column == 199) error = 1;", Status::Wrong, "checksum of column 199"},
      {"if (call.m == 272) bitsOfA = 0xFFFFE000;", Status::Wrong, "checksum"}};
  const TinyConfig tiny{.sizes = "Exact: [8, 8, 1, 8], Exact: [272, 256, 1, 256]"};
  Planting planting(device);
  const ProblemResult result = planting.sweep({flaws[0].statements, flaws[1].statements}, tiny);
  for (size_t id = 0; id < flaws.size(); ++id) requireFailure(result, id, flaws[id]);
  // One of them had won the small size.
  for (const SizeResult& size : result.sizes) requireNoWinner(size);
  CHECK(result.wrongFingerprints.size() == 2);
}

TEST_CASE("no flawed kernel wins on the CPU") { sweepAmongFlaws({}); }

TEST_CASE("no flawed kernel wins on CUDA", "[gpu]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  sweepAmongFlaws({Backend::Cuda});
}

TEST_CASE("a kernel that is wrong only when large wins nothing on the CPU") {
  sweepAmongFlawsOfLargeSizes({});
}

TEST_CASE("a kernel that is wrong only when large wins nothing on CUDA", "[gpu]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  sweepAmongFlawsOfLargeSizes({Backend::Cuda});
}

TEST_CASE("under a deadline, sizes take the places in line that they are given") {
  Planting planting({});
  planting.options.deadline = momentIn(kHung.count());
  const int sign = GENERATE(1, -1);
  planting.options.sizeOrder = [&](const ProblemType& /*type*/, const Shape& shape) {
    return static_cast<double>(sign * shape.m);
  };
  const ProblemResult result =
      planting.sweep({""}, {.sizes = "Exact: [8, 8, 1, 8], Exact: [16, 8, 1, 8]"});
  CHECK(result.sizes.at(0).ordinal == (sign > 0 ? 1 : 2));
}

TEST_CASE("a kernel that hangs is recorded, and the sweep goes on") {
  const Flaw hang{"for (;;) error = *a;", Status::TimedOut, "no result in"};
  const ProblemResult result =
      Planting({}, Seconds(3)).sweep({hang.statements, ""}, {.sizes = "Exact: [8, 8, 1, 8]"});
  requireFailure(result, 0, hang);
  requireWinner(result, 1);
}

TEST_CASE("a config can have every candidate checked, and the first wrong one end the run") {
  const std::vector<std::string> flaws{"", std::string(kRightAndSlow) + kDropsRemainder};
  Planting planting({});
  CHECK(planting.sweep(flaws, {.globals = "NumElementsToValidate: 1"}).failures.contains(1));
  CHECK_THROWS_WITH(planting.sweep(flaws, {.globals = "NumElementsToValidate: 1, ExitOnFails: 2"}),
                    containing(kDropsRemainder));
}

TEST_CASE("no flawed kernel wins a guided search, first or resumed") {
  std::vector<std::string> flaws{"no_such_function();", kDropsRemainder,
                                 "if (call.m == 272) error = 1;"};
  const TinyConfig tiny{.sizes = "Exact: [8, 8, 1, 8], Exact: [272, 16, 1, 16]"};
  Planting planting({});
  planting.options.search = SearchMode::Guided;

  // With no right rival each comes to lead, whatever the times are.
  const ProblemResult first = planting.sweep(flaws, tiny);
  CHECK(first.failures.size() == 3);
  for (const SizeResult& size : first.sizes) CHECK_FALSE(size.raceResult.winner);

  flaws.emplace_back(kRightAndSlow);
  const ProblemResult resumed = planting.sweep(flaws, tiny);
  CHECK(resumed.failures.size() == 3);
  requireWinner(resumed, 3);
}

TEST_CASE("a guided search knows of a fault at a size that it does not reach") {
  const std::vector<std::string> flaws{"if (call.m == 272) error = 1;", kRightAndSlow};
  Planting planting({});
  planting.options.search = SearchMode::Guided;
  planting.sweep({flaws[0]}, {.sizes = "Exact: [272, 16, 1, 16]"});
  const ProblemResult result = planting.sweep(flaws, {.sizes = "Exact: [8, 8, 1, 8]"});
  CHECK(result.failures.at(0).shape.value().m == 272);
  requireWinner(result, 1);
}

TEST_CASE("only a kernel that changed is measured again") {
  Planting planting({});
  planting.sweep({""}, {});
  CHECK(planting.measuredSizes.size() == 2);
  planting.sweep({""}, {.sizes = TinyConfig().sizes + ", Exact: [3, 4, 1, 5]"});
  REQUIRE(planting.measuredSizes.size() == 1);
  CHECK_THAT(planting.measuredSizes.front(), containing("3x4x5"));
  planting.sweep({"repeats = 2;"}, {});
  CHECK(planting.measuredSizes.size() == 2);
}

TEST_CASE("a candidate stays out of sizes where it needs too much workspace") {
  Planting planting({});
  const ProblemResult result =
      planting.sweep({""}, {.globals = "MaxWorkspaceSize: 1000",
                            .sizes = "Exact: [4, 4, 1, 32], Exact: [32, 32, 1, 32]"});
  CHECK(result.sizes.at(0).raceResult.winner == 0);
  CHECK(result.sizes.at(1).raceResult.winner == result.plan->general());
  CHECK_THAT(planting.notices, containing("MaxWorkspaceSize"));
}

}  // namespace
}  // namespace gemmtune::test
