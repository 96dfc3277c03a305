// `gemmtune compare` with oneDNN, which the environment of conda's PyTorch holds.
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

TEST_CASE("compare gives the ratio to oneDNN, with alpha, beta and a bias") {
  const char* const python = std::getenv("GEMMTUNE_TEST_PYTHON");
  const auto folder =
      std::filesystem::path(python != nullptr ? python : "").parent_path() / "../lib";
  if (python == nullptr || !exists(folder / "libdnnl.so.3")) {
    SKIP_BECAUSE("GEMMTUNE_TEST_PYTHON names no environment that has oneDNN");
  }
  const std::string prepacked = isExhaustive() ? GENERATE("True", "False") : "True";
  const TinyConfig tiny{
      .globals = "DataInitTypeAlpha: 2, DataInitTypeBeta: 1",
      .type = "TransposeA: True, TransposeB: False, UseBias: 1, PrepackedA: " + prepacked,
      .fork = ""};
  const std::filesystem::path out = newFolder();
  const Outcome tuned = runEngine({"tune", tiny.file(), out, "--device", "cpu"});
  INFO(tuned.err);
  REQUIRE(tuned.status == 0);
  const Outcome outcome =
      runEngine({"compare", out, "--no-peaks", "--json", "--peer", folder / "libdnnl.so.3"},
                {"LD_PRELOAD=" + (folder / "libstdc++.so.6").string()});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  // With a prepacked A, it runs both with its own packed weights and without.
  CHECK_THAT(outcome.err, !containing("left out"));
  const auto report = nlohmann::ordered_json::parse(outcome.out);
  CHECK(report.at("rows").size() == 2);
  CHECK_THAT(report.at("peer").get<std::string>(), containing("oneDNN 3."));

  const Outcome without = runEngine({"compare", out, "--no-peaks", "--peer", "libm.so.6"});
  CHECK(without.status == 1);
  CHECK_THAT(without.err, containing("name oneDNN with --peer"));
}

}  // namespace
}  // namespace gemmtune::test
