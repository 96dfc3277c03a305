// What becomes of an output folder's results when `gemmtune tune` runs there again.
#include <fmt/core.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "formats/logic/logic.h"
#include "runtime/library_file.h"
#include "store/results.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFirstCsv = "2_BenchmarkData/Cijk_Ailk_Bljk_SB_00.csv";

const TinyConfig kFourSizes{.fork = "", .sizes = "Range: [[8, 8, 32], [8], [1], [8]]"};

std::string withLibrary(const TinyConfig& tiny) { return tiny.text() + "LibraryClient:\n"; }

// An OUT and the runs into it.
struct Reruns {
  const Outcome& tune(const std::string& config, int status, Command options = {},
                      const Command& environment = {}) {
    options.insert(options.begin(), {"tune", newFile("c.yaml", config), out, "--device", "cpu"});
    last = runEngine(options, environment);
    INFO(last.err);
    REQUIRE(last.status == status);
    return last;
  }

  FinishedRun run() const {
    return Results(out / "results.db", Access::Read).finishedRun().value();
  }

  // The sizes in the logic, among the winners and in the library.
  std::vector<size_t> counts() const {
    size_t rows = 0;
    for (const fs::path& file : logicFilesIn(out)) rows += readLogic(file).rows.size();
    return {rows, run().winners.size(),
            LibraryFile(out / "library.gtlib").problem(0).entries.size()};
  }

  // All but the store, of which it has the winners' times.
  std::map<fs::path, std::string> contents() const {
    std::map<fs::path, std::string> files;
    for (const fs::path& file : fs::recursive_directory_iterator(out)) {
      if (is_regular_file(file) && !file.filename().string().starts_with("results.db")) {
        files[file] = readFile(file);
      }
    }
    for (const Winner& winner : run().winners)
      files["winners"] += fmt::format("{} ", winner.microseconds);
    return files;
  }

  fs::path out = newFolder();
  Outcome last;
};

std::vector<size_t> allOf(size_t count) { return {count, count, count}; }

TEST_CASE("a run with no winner fails, and leaves the folder as it was") {
  Reruns reruns;
  reruns.tune(withLibrary(kFourSizes), 0);
  const auto before = reruns.contents();

  TinyConfig changed = kFourSizes;
  changed.sizes = "Exact: [9, 9, 1, 9], Exact: [8, 8, 1, 8]";
  changed.fork = "RegisterTile: [[32, 32]]";
  CHECK_THAT(reruns.tune(withLibrary(changed), 1).err, containing("Bljk_SB is rejected"));
  changed.fork = "AssertSummationElementMultiple: [16]";
  CHECK_THAT(reruns.tune(withLibrary(changed), 1, {"--budget", "1h"}).err,
             containing("2 size(s) were skipped"));
  CHECK_THAT(reruns.tune(withLibrary(kFourSizes), 1, {"--fresh", "--budget", "0.001s"}).err,
             containing("4 size(s) keep the winners of an earlier run"));
  CHECK(reruns.contents() == before);

  // It compiles all but the candidate.
  changed.fork = "RegisterTile: [[1, 3]], UnrollK: [2]";
  const auto compiler = newScript(
      R"(for word; do case $word in *.cpp) grep -q 'kColumns = 3;' "$word" &&
           { echo 'error: no such tile' >&2; exit 1; } ;; esac; done; exec c++ "$@" -O0)");
  CHECK_THAT(reruns.tune(withLibrary(changed), 1, {}, {"GEMMTUNE_CXX=" + compiler.string()}).err,
             containing("no such tile") && containing("failed or did not compile"));
  CHECK(reruns.contents() == before);
}

TEST_CASE("an earlier winner that stops compiling fails the run, and is not replaced") {
  Reruns reruns;
  TinyConfig tiny{.fork = "RegisterTile: [[1, 3]], UnrollK: [2]", .sizes = "Exact: [8, 8, 1, 8]"};
  reruns.tune(tiny.text(), 0);
  const auto before = reruns.contents();
  tiny.fork = "RegisterTile: [[1, 3], [1, 2]], UnrollK: [2]";
  // Another version, for which nothing is cached.
  const auto compiler = newScript(
      R"([ "$1" = --version ] && { echo c++ without one tile; exit; }
         for word; do case $word in *.cpp) grep -q 'kColumns = 3;' "$word" &&
           { echo 'internal compiler error' >&2; exit 1; } ;; esac; done; exec c++ "$@" -O0)");
  const Command environment{"GEMMTUNE_CXX=" + compiler.string()};
  CHECK_THAT(reruns.tune(tiny.text(), 1, {}, environment).err, containing("won on this device"));
  CHECK(reruns.contents() == before);
  CHECK_THAT(Reruns().tune(tiny.text(), 1, {"--from", reruns.out}, environment).err,
             containing("won on this device"));
}

TEST_CASE("a fresh run that is interrupted leaves the earlier winners") {
  Reruns reruns;
  reruns.tune(withLibrary(kFourSizes), 0);
  const auto before = reruns.contents();
  const TinyConfig endless{.fork = "", .sizes = "Range: [[1, 1, 5000], [8], [1], [8]]"};
  const Command command{"tune", endless.file(), reruns.out, "--device", "cpu", "--fresh"};
  CHECK(signalEngine(command, "size 1 of", SIGINT).ending == "Interrupt");
  CHECK(reruns.contents() == before);
}

TEST_CASE("shards into one folder add up, unless they are of different devices") {
  Reruns reruns;
  reruns.tune(withLibrary(kFourSizes), 0, {"--shard", "1/2"});
  CHECK(reruns.counts() == allOf(2));
  const fs::path file = logicFilesIn(reruns.out).at(0);
  const std::string ours = readFile(file);
  Logic others = readLogic(file);
  ++others.units;
  replaceFile(file, logicText(others));
  CHECK_THAT(reruns.tune(withLibrary(kFourSizes), 2, {"--shard", "2/2"}).err,
             containing("does not replace 2 of them"));
  replaceFile(file, ours);
  reruns.tune(withLibrary(kFourSizes), 0, {"--shard", "2/2"});
  CHECK(reruns.counts() == allOf(4));
  const std::string csv = readFile(reruns.out / kFirstCsv);
  CHECK(std::ranges::count(csv, '\n') == 5);
  CHECK_THAT(csv, !containing("-1"));
  reruns.tune(withLibrary(kFourSizes), 0, {"--shard", "1/4", "--fresh"});
  CHECK(reruns.counts() == allOf(4));
}

TEST_CASE("after a changed config only its results are packed, and the others are kept apart") {
  Reruns reruns;
  reruns.tune(withLibrary(kFourSizes), 0);
  const fs::path packed = newFolder() / "packed.gtlib";
  const auto entriesIn = [&](const fs::path& folder) {
    REQUIRE(runEngine({"library", folder, "-o", packed}).status == 0);
    return LibraryFile(packed).problem(0).entries.size();
  };
  const std::string library = readFile(reruns.out / "library.gtlib");
  // Nothing changes, so the library is still up to date.
  reruns.tune(kFourSizes.text(), 0);
  CHECK_FALSE(exists(reruns.out / "superseded"));

  std::string renamed = TinyConfig{.fork = "", .sizes = "Exact: [9, 9, 1, 9]"}.text();
  renamed.insert(renamed.find('\n'), " {ScheduleName: mine}");
  CHECK_THAT(reruns.tune(renamed, 0).err, containing("moved there: library.gtlib, 3_Library") &&
                                              containing("4 earlier row(s) are left out"));
  CHECK_FALSE(exists(reruns.out / "library.gtlib"));
  CHECK(entriesIn(reruns.out) == 1);
  CHECK(readFile(reruns.out / "superseded/1/library.gtlib") == library);
  CHECK(entriesIn(reruns.out / "superseded/1") == 4);
  CHECK(readFile(packed) == library);
}

TEST_CASE("a file in the way that gemmtune did not write is refused, and an edited one is kept") {
  Reruns tuned;
  tuned.tune(withLibrary(kFourSizes), 0);
  const fs::path logic = logicFilesIn(tuned.out).at(0);
  for (const fs::path& name :
       std::vector<fs::path>{logic.lexically_relative(tuned.out), kFirstCsv,
                             fs::path(kFirstCsv).replace_extension(".yaml"), "library.gtlib"}) {
    Reruns reruns;
    replaceFile(reruns.out / name, "my notes");
    CHECK_THAT(reruns.tune(withLibrary(kFourSizes), 2).err,
               containing("did not write") && containing(name));
    CHECK(readFile(reruns.out / name) == "my notes");
  }

  const std::string edited = readFile(logic) + "# my notes\n";
  replaceFile(logic, edited);
  tuned.tune(withLibrary(kFourSizes), 0);
  CHECK(readFile(tuned.out / "superseded/1/3_LibraryLogic" / logic.filename()) == edited);
}

}  // namespace
}  // namespace gemmtune::test
