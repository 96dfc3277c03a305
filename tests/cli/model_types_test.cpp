// A language model's type, from a config to a verified library.
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "runtime/library_file.h"
#include "support/catch.h"
#include "support/feature_types.h"
#include "support/program.h"

namespace gemmtune::test {
namespace {

TEST_CASE("a language model's type is tuned and packed, in format 2") {
  const std::filesystem::path config = newFile("experts.yaml", R"(
BenchmarkProblems:
- - {DataType: b, ComputeDataType: s, Batched: True, TransposeA: True, TransposeB: False, UseBias: 1,
     DataTypeA: F4, MXBlockA: 32, Grouping: RaggedN, Gated: Interleaved}
  - ProposeSolutions: quick
    BenchmarkFinalParameters: [ProblemSizes: [Exact: [32, 24, 4, 160]]]
LibraryLogic:
)");
  const std::filesystem::path out = config.parent_path() / "out", library = out / "experts.gtlib";
  const Outcome tuned = runEngine({"tune", config, out, "--device", "cpu"});
  INFO(tuned.err);
  REQUIRE(tuned.status == 0);
  CHECK_THAT(tuned.err, !containing("only the general kernel is left"));
  const Outcome packed = runEngine({"library", out, "-o", library, "--json"});
  REQUIRE(packed.status == 0);
  const auto problem = nlohmann::ordered_json::parse(packed.out).at("problems").at(0);
  CHECK((problem.at("entries") == 1 && problem.at("solutions").at(0).at("verified") == true));
  CHECK(LibraryFile(library).types() == std::vector{featureTypes().at(0)});
  CHECK(readFile(library).at(8) == 2);
}

TEST_CASE("check says when only the general kernel serves a type, and when a GPU cannot") {
  const auto checked = [](const std::string& keys, const char* architecture) {
    const TinyConfig tiny{.globals = "MinimumRequiredVersion: 5.0.0",
                          .type = "TransposeA: True, " + keys};
    return runEngine({"check", tiny.file(), "--arch", architecture});
  };
  CHECK_THAT(checked("Grouping: RaggedK", "avx2").out,
             containing("only the general kernel is left"));
  const Outcome onGpu = checked("PrepackedA: True", "sm_90");
  CHECK(onGpu.status != 0);
  CHECK_THAT(onGpu.err, containing("PrepackedA is only for CPUs"));
}

}  // namespace
}  // namespace gemmtune::test
