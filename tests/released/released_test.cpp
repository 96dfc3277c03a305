// What release 0.1 stored still opens whole, and resumes. tests/api runs its libraries.
#include "support/released.h"

#include <fmt/core.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "compile/headers.h"
#include "formats/config/read_config.h"
#include "gemm/encoding.h"
#include "store/run_record.h"
#include "support/catch.h"
#include "support/program.h"
#include "tune/kept/kept_kernels.h"
#include "tune/output/winners.h"
#include "tune/pack/pack.h"
#include "tune/sweep/candidate_kernels.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a released store opens whole, and its text and keys are today's") {
  const auto [folder, sizes, compared] =
      GENERATE(std::tuple{"cpu", 4U, 3}, std::tuple{"cuda", 5U, 4});
  const fs::path file = released(folder) / "results.db";
  const RunRecord run = readRunRecord(file, Detail::Everything).value();
  REQUIRE(run.sizes.size() == sizes);
  for (const SizeRecord& size : run.sizes) CHECK(size.time.samples.size() == 7);
  CHECK(std::ranges::count_if(run.sizes, [](auto& size) { return size.comparison.has_value(); }) ==
        compared);

  Results results(newFolder() / "results.db");
  Database stored(file, Access::Read);
  for (const auto& row : stored.run("SELECT key, description FROM cases")) {
    CHECK(results.addCase(decode<Case>(row[1])) == row[0]);
  }
  for (const auto& row : stored.run("SELECT key, device, method FROM settings")) {
    CHECK(encode(decode<DeviceInfo>(row[1])) == row[1]);
    CHECK(results.addSetting(decode<DeviceInfo>(row[1]), row[2]) == row[0]);
  }
  for (const auto& row : stored.run("SELECT solution, recipe FROM recipes")) {
    CHECK(encode(decode<Solution>(row[0])) == row[0]);
    CHECK(encode(decode<Recipe>(row[1])) == row[1]);
  }
}

// A time that is read and written again may round otherwise in its last digit.
std::string withoutFractions(std::string_view text) {
  std::string whole;
  for (const char letter : text) {
    if (!whole.ends_with('.') || letter < '0' || letter > '9') whole += letter;
  }
  return whole;
}

TEST_CASE("released configs and logic open whole, and the logic is written again as it was") {
  const auto [folder, architecture, sizes] =
      GENERATE(std::tuple{"cpu", "avx2", 4U}, std::tuple{"cuda", "sm_90", 5U});
  const fs::path out = released(folder);
  const Config config = readConfig(out / "config.yaml", {});
  CHECK(config.notices.empty());
  const Plan plan = makePlan(config, Target::named(architecture));
  CHECK(plan.problems.size() == 2);

  size_t rows = 0;
  for (const fs::path& file : logicFilesIn(out)) {
    const Logic logic = readLogic(file);
    CHECK((withoutFractions(logicText(logic)) == withoutFractions(readFile(file))));
    CHECK(std::ranges::count(config.problems, logic.problem.type, &Problem::type) == 1);
    for (const LogicSolution& solution : logic.solutions) {
      CHECK(findKeptKernels(solution.fingerprint, out));
    }
    for (const LogicRow& row : logic.rows) rows += microsecondsOf(logic, row) > 0 ? 1 : 0;
  }
  CHECK(rows == sizes);
}

TEST_CASE("released AMD logic opens whole, and loses nothing when written in the second format") {
  const Logic old = readLogic(released("hip") / "gfx90a_Cijk_Ailk_Bljk_SB.yaml");
  const std::string text = logicText(old);
  CHECK_THAT(text, containing("GemmtuneFormat: 2") && containing("GemmtuneParameters"));
  const Parameters tuned{{"DepthU", int64_t{8}},
                         {"GlobalSplitU", int64_t{2}},
                         {"ThreadTile", IntList{2, 4}},
                         {"WorkGroup", IntList{8, 8, 1}}};
  for (const Logic& logic : {old, readLogicText("rewritten.yaml", text)}) {
    REQUIRE(logic.solutions.size() == 1);
    CHECK(logic.solutions[0].family == "tiled");
    CHECK((logic.solutions[0].parameters == tuned));
    CHECK(logic.solutions[0].fingerprint == "de4f8ba0421346163e3583156dbae07a");
    REQUIRE(logic.rows.size() == 2);
    CHECK(logic.rows[0].shape == denseShape(logic.problem.type, 16, 32, 1, 32));
    CHECK(logic.rows[1].shape == denseShape(logic.problem.type, 20, 8, 2, 24));
    CHECK(logic.rows[1].gflops == 0.00192);
  }
}

TEST_CASE("released FNUZ logic keeps its dialect and name, though a new tuning would be classic") {
  const fs::path folder = released("hip-fnuz");
  const Logic old = readLogic(folder / "gfx90a_Cijk_Alik_Bljk_F8NSS_BH_UserArgs.yaml");
  const Problem asked = readConfig(folder / "config.yaml", {}).problems.at(0);
  for (const Logic& logic : {old, readLogicText("rewritten.yaml", logicText(old))}) {
    CHECK(logic.dialect == Dialect::Lite5);
    CHECK(logic.problem.operation == "Cijk_Alik_Bljk_F8NSS_BH_UserArgs");
    CHECK(logic.problem.type == asked.type);
    REQUIRE(logic.solutions.size() == 1);
    CHECK(logic.solutions[0].family == "tiled");
    CHECK((logic.solutions[0].parameters == old.solutions[0].parameters));
    REQUIRE(logic.rows.size() == 1);
    CHECK(logic.rows[0].shape == denseShape(asked.type, 16, 32, 1, 32));
  }
}

// Plays the device that the folder was tuned on, and a compiler that gives the kept kernels. It
// notes each request to measure beside itself, and then fails it.
fs::path standInFor(const fs::path& out, const DeviceInfo& device, std::string_view damage) {
  const fs::path folder = newFolder();
  const std::string prelude = findToolchain(device.target, enginePath()).prelude;
  int count = 0;
  for (const auto& [recipe, fingerprints] : keptFingerprints(out)) {
    const PackedSolution kept = findKeptKernels(*fingerprints.begin(), out).value();
    auto binary = kept.binaries.begin();
    for (const Pass& pass : kept.recipe.passes) {
      const std::string stem = folder / std::to_string(++count);
      replaceFile(stem + ".cpp", withHeaders(prelude + pass.kernel));
      replaceFile(stem + ".cpp.bin", *binary++ + std::string(damage));
    }
  }
  return newScript(fmt::format(R"(
    [ "$1" = --version ] && exec echo another compiler
    [ "$1" = worker ] && printf '%s\n' '{}' && read -r _ && touch "$0.asked" && exit 1
    shift $(($# - 3))
    for known in '{}'/*.cpp; do cmp -s "$1" "$known" && exec cp "$known.bin" "$3"; done
    echo unused > "$3")",
                               toLine(Reply{.text = encode(device)}), folder.string()));
}

struct Unobserved : Observer {
  void working(const std::string& /*what*/, std::optional<double> /*secondsLeft*/) override {}
  void finished(const std::string& /*what*/) override {}
  void notice(const std::string& /*text*/) override {}
};

TEST_CASE("a released tuning resumes without measuring, if its kernels are the same bytes") {
  const bool sameBytes = GENERATE(true, false);
  const fs::path out = released("cpu");
  Results results(out / "results.db");
  const FinishedRun before = results.finishedRun().value();
  const fs::path standIn = standInFor(out, before.info, sameBytes ? "" : "other");

  setenv("GEMMTUNE_CXX", standIn.c_str(), 1);
  WorkerClient worker({}, {.engine = standIn, .cache = newFolder()});
  worker.cache();
  unsetenv("GEMMTUNE_CXX");
  const Config config = readConfig(out / "config.yaml", {});
  const Plan plan = makePlan(config, before.info.target);
  Unobserved observer;
  std::vector<Winner> winners;
  for (const ProblemResult& result :
       sweep(plan, config.settings, {.probes = true}, worker, results, observer)) {
    std::ranges::move(winnersOf(result), std::back_inserter(winners));
  }

  CHECK(exists(fs::path(standIn) += ".asked") == !sameBytes);
  REQUIRE(winners.size() == (sameBytes ? before.winners.size() : 0));
  for (size_t size = 0; size < winners.size(); ++size) {
    CHECK(winners[size].recipe == before.winners[size].recipe);
    CHECK(std::abs(winners[size].microseconds / before.winners[size].microseconds - 1) < 1e-12);
  }
}

TEST_CASE("released kept kernels are packed as verified, and their source can be compiled again") {
  // A fourth CUDA kernel has a cluster, and so is compiled again without its fault.
  const auto [folder, architecture, kept] =
      GENERATE(std::tuple{"cpu", "avx2", 3U}, std::tuple{"cuda", "sm_90", 3U});
  const fs::path out = released(folder);
  std::vector<LogicFile> sources;
  for (const fs::path& file : logicFilesIn(out)) sources.push_back({file, readLogic(file)});
  // Only the general kernels need a compiler.
  const KernelCache cache({.program = {newScript(R"(echo unused > "$3")")}}, newFolder());
  Unobserved observer;
  const auto verified = [&, target = Target::named(architecture)] {
    const auto compiler = [&]() -> const KernelCache& { return cache; };
    size_t count = 0;
    for (const PackedProblem& problem : pack(sources, target, compiler, observer).problems) {
      count += std::ranges::count(problem.solutions, true, &PackedSolution::verified);
    }
    return count;
  };
  CHECK(verified() == kept);

  // The kept kernels are not those of another type, or of a solution that was edited since.
  const std::vector<LogicFile> unedited = sources;
  for (LogicFile& source : sources) source.logic.problem.type.b.transposed ^= true;
  CHECK(verified() == 0);
  sources = unedited;
  for (LogicFile& source : sources) {
    for (LogicSolution& solution : source.logic.solutions) {
      solution.parameters["AssertSummationElementMultiple"] = 2;
    }
  }
  CHECK(verified() == 0);

  for (const auto& [text, fingerprints] : keptFingerprints(out)) {
    for (const Pass& pass : decode<Recipe>(text).passes) CHECK_NOTHROW(withHeaders(pass.kernel));
  }
}

TEST_CASE("a released loser keeps its times if the winners are the same bytes, but no verdict") {
  const bool sameBytes = GENERATE(true, false);
  const fs::path out = released("cpu");
  Results results(out / "results.db");
  const DeviceInfo device = results.finishedRun().value().info;
  const fs::path standIn = standInFor(out, device, sameBytes ? "" : "other");
  setenv("GEMMTUNE_CXX", standIn.c_str(), 1);
  WorkerClient worker({}, {.engine = standIn, .cache = newFolder()});
  worker.cache();
  unsetenv("GEMMTUNE_CXX");
  const Config config = readConfig(out / "config.yaml", {});
  const Plan plan = makePlan(config, device.target);
  const ProblemPlan& problem = plan.problems.front();

  // A loser is a candidate whose kernels were not kept.
  const Recipe& loser = problem.candidates.front().recipe;
  const std::string fingerprint = *keptFingerprints(out).at(encode(loser)).begin();
  REQUIRE(remove(out / kKeptKernelsFolder / (fingerprint + ".kernels")));
  const std::string key = results.unboundKeysOf(loser).at(0);
  const auto rowsAt = [&](std::string_view stage) {
    return std::ranges::count(results.all(stage), key,
                              [](const auto& row) { return row.first.recipe; });
  };
  REQUIRE(rowsAt("exact check") > 0);

  Unobserved observer;
  CompiledSources sources(worker, observer);
  CandidateKernels kernels(problem.candidates, problem.problem->type, sources, results, "");
  CHECK(kernels.find(key).has_value() == sameBytes);
  CHECK((kernels.implementation(0).key == key) == sameBytes);
  CHECK(rowsAt("screen") > 0);
  CHECK((rowsAt("exact check") == 0) == sameBytes);
}

TEST_CASE("a released night that was stopped resumes, and its finished target is not repeated") {
  const fs::path nights = released("nights");
  const fs::path stopped = nights / "2026-12-31.2";
  const fs::path logic = "first/3_LibraryLogic/avx2_Cijk_Ailk_Bljk_SB.yaml";
  const std::string before = readFile(stopped / logic);
  const fs::path configs = newFolder();
  for (const char* name : {"first.yaml", "second.yaml"}) copy(stopped / name, configs);

  const Outcome outcome = runEngine({"nightly", configs / "first.yaml", configs / "second.yaml",
                                     "-o", nights, "--device", "cpu", "--json"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.err, containing("tuning second") && !containing("tuning first"));
  CHECK(read_symlink(nights / "latest") == stopped.filename());
  CHECK(readFile(stopped / logic) == before);
  const auto targets = nlohmann::ordered_json::parse(outcome.out).at("targets");
  CHECK(targets.at(0).at("rows").size() == 2);
  CHECK(targets.at(0).at("rows").at(0).at("earlier_us") > 0);
  CHECK(targets.at(1).at("rows").size() == 1);
  CHECK_THAT(readFile(stopped / "report.html"), containing(">2026-12-31<"));
}

}  // namespace
}  // namespace gemmtune::test
