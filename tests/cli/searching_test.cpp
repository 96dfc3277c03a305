// `gemmtune tune` with a budget, earlier runs, and being killed, as a user runs it.
#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "base/files.h"
#include "base/text.h"
#include "formats/logic/logic.h"
#include "store/results.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/platform.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

using TuneJson = nlohmann::ordered_json;
using StoredRows = std::set<Database::Row>;

// 600 candidates of one kernel.
const TinyConfig kWideSpace{
    .fork =
        [] {
          std::string blocks;
          for (int index = 0; index < 200; ++index) {
            blocks += fmt::format("[{}, {}, {}], ", 16 << index % 5, 12 << index / 5 % 5,
                                  8 + 8 * (index / 25));
          }
          return "ThreadSplit: [0, 1, -1], CacheBlock: [" + blocks + "]";
        }(),
    .sizes = "Exact: [96, 96, 1, 64], Exact: [64, 40, 1, 128], Exact: [130, 70, 2, 30]"};

Command searching(const std::string& config, const std::string& out, const Command& options) {
  Command arguments{"tune", config, out, "--device", "cpu", "--json"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  return arguments;
}

TuneJson problemTunedBy(const Command& arguments) {
  const Outcome outcome = runEngine(arguments);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return TuneJson::parse(outcome.out).at("problems").at(0);
}

// So that a later run measures from its start.
void compileWideSpace() {
  TinyConfig few = kWideSpace;
  few.fork = "CacheBlock: [[16, 12, 8]]";
  few.sizes = "Exact: [8, 8, 1, 8]";
  problemTunedBy(searching(few.file(), newFolder(), {}));
}

StoredRows rowsIn(const std::filesystem::path& out, const std::string& sql) {
  const auto rows = Database(out / "results.db").run(sql);
  return {rows.begin(), rows.end()};
}

Logic onlyLogicIn(const std::filesystem::path& out) { return readLogic(logicFilesIn(out).at(0)); }

TEST_CASE("durations and shards are read as people type them, or refused") {
  CHECK(parseDuration("30s") == 30);
  CHECK(parseDuration("1.5 h") == 5400);
  CHECK(parseDuration("1h30m") == 5400);
  CHECK(parseDuration("10min") == 600);
  for (const char* text : {"", "30", "s", "-1s", "0s", "3x", "nans", "infs", "1e30h"}) {
    CHECK_THROWS_WITH(parseDuration(text), containing("duration"));
  }
  for (const char* text : {"0/3", "4/3", "1", "1/", "/2", "1/2x"}) {
    const Outcome outcome = runEngine(searching("absent.yaml", "absent", {"--shard", text}));
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, containing("is not a shard"));
  }
}

TEST_CASE("a wide space is guided, and the next run starts from its logic and tries the untried") {
  const std::string config = kWideSpace.file();
  CHECK_THAT(runEngine({"check", config, "--device", "cpu"}).out, containing("(guided;"));
  const auto first = newFolder();
  const TuneJson report = problemTunedBy(searching(config, first, {}));
  CHECK(report.at("search") == "guided");
  CHECK(report.at("screened").get<int>() <= report.at("trials").get<int>() / 20);
  const std::string logic = logicText(onlyLogicIn(first));
  problemTunedBy(searching(config, first, {}));
  CHECK(logicText(onlyLogicIn(first)) == logic);

  const auto second = newFolder();
  const TuneJson next =
      problemTunedBy(searching(config, second, {"--from", first, "--after", first}));
  for (size_t size = 0; size < 3; ++size) {
    const TuneJson& incumbent = next.at("rows").at(size).at("incumbent");
    CHECK(incumbent.at("solution") == report["rows"][size].at("solution"));
    CHECK(incumbent.at("us").get<double>() > 0);
    CHECK(incumbent.at("earlier_us").get<double>() > 0);
  }
  const std::string sql = "SELECT recipe, subject FROM measurements WHERE stage = 'screen'";
  const StoredRows tried = rowsIn(first, sql);
  const StoredRows triedNext = rowsIn(second, sql);
  CHECK(triedNext.size() > 50);
  for (const Database::Row& row : triedNext) CHECK_FALSE(tried.contains(row));
}

TEST_CASE("an incumbent's earlier time is given only if it was taken in the same way") {
  const std::string config = TinyConfig{.fork = "", .sizes = "Exact: [8, 8, 1, 8]"}.file();
  const auto first = newFolder();
  problemTunedBy(searching(config, first, {}));
  for (const std::string beta : {"2", "0"}) {
    const Command options{"--from", first, "--global-parameters", "DataInitTypeBeta=" + beta};
    const TuneJson row = problemTunedBy(searching(config, newFolder(), options)).at("rows").at(0);
    CHECK(row.at("incumbent").contains("earlier_us") == (beta == "2"));
  }
}

TEST_CASE("a budget that ends at once says so, and keeps the earlier logic's rows") {
  const std::string config = TinyConfig().file();
  const auto first = newFolder();
  CHECK(problemTunedBy(searching(config, first, {})).at("search") == "exhaustive");
  const auto second = newFolder();
  const Outcome outcome =
      runEngine(searching(config, second, {"--budget", "0.001s", "--from", first}));
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, containing("2 of 2 size(s) unfinished"));
  CHECK(TuneJson::parse(outcome.out)["problems"][0]["rows"][0].at("unfinished") == true);
  REQUIRE(onlyLogicIn(second).rows.size() == 2);
  CHECK(onlyLogicIn(second).rows[1].gflops == onlyLogicIn(first).rows[1].gflops);
}

TEST_CASE("a budget cuts a long search short, and leaves logic for what was finished") {
  compileWideSpace();
  TinyConfig wide = kWideSpace;
  wide.sizes = "Range: [[64, 8, 512], [64, 8, 512], [1], [256]]";
  const auto out = newFolder();
  const TuneJson report = problemTunedBy(searching(
      wide.file(), out, {"--budget", isExhaustive() ? "20s" : "7s", "--search", "exhaustive"}));
  const auto finished = std::ranges::count_if(
      report.at("rows"), [](const TuneJson& row) { return row.contains("us"); });
  CHECK(finished > 0);
  CHECK(finished < std::ssize(report.at("rows")));
  CHECK(std::ssize(onlyLogicIn(out).rows) == finished);
}

TEST_CASE("sizes that a budget does not reach cost next to nothing") {
  TinyConfig wide = kWideSpace;
  wide.sizes = "Range: [[1, 1, 100], [1, 1, 100], [1], [8]]";
  const auto out = newFolder();
  const Outcome outcome =
      runEngine(searching(wide.file(), out, {"--budget", "0.001s", "--search", "exhaustive"}));
  CHECK_THAT(outcome.err, containing("10000 of 10000 size(s) unfinished"));
  CHECK(TuneJson::parse(outcome.out)["problems"][0].at("trials") == 600 * 10'000);
  // A cell for each candidate would make 24 MB of CSV, and a description of each size 9 MB here.
  CHECK(file_size(out / "2_BenchmarkData/Cijk_Ailk_Bljk_SB_00.csv") < 1'000'000);
  CHECK(file_size(out / "results.db") < 1'000'000);
  const auto untuned = Results(out / "results.db", Access::Read).finishedRun().value().untuned;
  REQUIRE(untuned.size() == 10'000);
  CHECK(untuned.back().subject.shape == denseShape({}, 100, 100, 1, 8));
}

TEST_CASE("a search that is killed at random moments loses and repeats no measurement") {
  compileWideSpace();
  TinyConfig wide = kWideSpace;
  wide.sizes = isExhaustive() ? "Range: [[64, 32, 192], [64, 32, 192], [1], [256]]"
                              : "Range: [[64, 64, 192], [64, 64, 192], [1], [256]]";
  const auto out = newFolder();
  const Command arguments = searching(wide.file(), out, {});
  // Samples differ from run to run, so a measurement that is repeated changes its row.
  const std::string sql = "SELECT * FROM measurements";
  std::mt19937 random(1);
  StoredRows stored;
  size_t killsAfterProgress = 0;
  // On a busy machine, several kills in a row may come before anything is measured.
  const int kills = isExhaustive() ? 20 : 3;
  for (int kill = 0; kill < kills || (killsAfterProgress == 0 && kill < 40); ++kill) {
    {
      // Destroying it sends SIGKILL to its process group.
      ChildProcess child(engineCommand(arguments), ChildProcess::Errors::Capture);
      std::string line;
      child.readLine(line, kHung);
      usleep(
          std::uniform_int_distribution(0, 600'000 + 100'000 * std::max(0, kill - kills))(random));
    }
    if (rowsIn(out, "SELECT name FROM sqlite_master").empty()) continue;
    const StoredRows now = rowsIn(out, sql);
    REQUIRE(std::ranges::includes(now, stored));
    killsAfterProgress += now.size() > stored.size() ? 1 : 0;
    stored = now;
  }
  CHECK(killsAfterProgress > 0);
  problemTunedBy(arguments);
  CHECK(std::ranges::includes(rowsIn(out, sql), stored));
  CHECK(onlyLogicIn(out).rows.size() == (isExhaustive() ? 25 : 9));
}

TEST_CASE("a run whose disk fills says so, and resumes with what it had") {
  const auto out = newFolder();
  const Command arguments = searching(kWideSpace.file(), out, {});
  compileWideSpace();
  // The disk grows by a page at a time until it has held a measurement.
  StoredRows stored;
  for (int blocks = 260; stored.empty(); blocks += 8) {
    Command limited = engineCommand(arguments);
    // The limit is set after env, which would restore the signal's default.
    const std::string script = fmt::format(R"(trap '' XFSZ; ulimit -f {}; exec "$@")", blocks);
    limited.insert(std::ranges::find(limited, enginePath().string()), {"sh", "-c", script, "sh"});
    const CommandResult full = runCommand(limited, kHung);
    REQUIRE(full.failure == "exit status 1");
    CHECK_THAT(full.output, containing("results.db"));
    stored = rowsIn(out, "SELECT * FROM measurements");
  }
  problemTunedBy(arguments);
  CHECK(std::ranges::includes(rowsIn(out, "SELECT * FROM measurements"), stored));
  CHECK(onlyLogicIn(out).rows.size() == 3);
}

}  // namespace
}  // namespace gemmtune::test
