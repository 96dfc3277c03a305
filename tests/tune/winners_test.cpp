#include "tune/output/winners.h"

#include "support/catch.h"
#include "tune/result.h"

namespace gemmtune::test {
namespace {

const DeviceInfo kDevice{.target = Target::named("sm_90"), .name = "NVIDIA H100"};

// The schedule's name, and the notice if there is one.
std::string outcomeOf(const LogicRequest& request) {
  const Config config{.logic = request};
  const Problem problem;
  const ProblemPlan plan{&problem};
  return logicOf({&plan}, config, kDevice).scheduleName +
         footerNotice(config, kDevice).value_or("");
}

TEST_CASE("a footer that names another device, by any key, gets a notice and relabels nothing") {
  const auto replaced = [](const std::string& name) {
    return containing("sm_90LibraryLogic names " + name + ", but this device is NVIDIA H100");
  };
  CHECK_THAT(outcomeOf({"mine", "gfx908"}), replaced("gfx908"));
  CHECK_THAT(outcomeOf({"arcturus", {}, {"Device 7380"}}), replaced("arcturus"));
  CHECK_THAT(outcomeOf({"Arcturus", "fallback"}), replaced("Arcturus"));
  CHECK_THAT(outcomeOf({"gfx942"}), replaced("gfx942"));
  CHECK_THAT(outcomeOf({"mine", {}, {"Device 7380"}}), replaced("Device 7380"));
}

TEST_CASE("a footer that names this device, or none, keeps its schedule name") {
  CHECK(outcomeOf({}) == "sm_90");
  CHECK(outcomeOf({"mine"}) == "mine");
  CHECK(outcomeOf({"mine", "sm_90", {"Device 2330"}}) == "mine");
  CHECK(outcomeOf({"mine", {}, {"Device 7380", "NVIDIA H100"}}) == "mine");
  CHECK(outcomeOf({"hopper", {}, {"Device 2330"}}) == "hopper");
  CHECK(outcomeOf({"hip", "fallback", {"Device 0000"}}) == "hip");
}

TEST_CASE("a tuning warns of winners whose samples are far apart") {
  TuneResult result{.problems = {{.rows = {{.time = {10, 0.01}}, {.time = {10, 0.19}}}}}};
  CHECK_FALSE(result.noiseNotice());
  result.problems.push_back({.rows = {{.time = {10, 0.9}}, {.time = {10, 0.3}}}});
  CHECK_THAT(result.noiseNotice().value_or(""),
             containing("2 winner(s)") && containing("up to 90%"));
}

}  // namespace
}  // namespace gemmtune::test
