// Merging and comparing logic.
#include <algorithm>
#include <random>
#include <thread>

#include "base/files.h"
#include "formats/logic/diff.h"
#include "formats/logic/merge.h"
#include "formats/logic_samples.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a merge takes a slower entry only when forced, and keeps names apart") {
  Logic base = ourLogic({{1, 8, 100}, {2, 16, 100}, {3, 4, 100}});
  const Logic other = ourLogic({{1, 32, 99}, {2, 8, 101}, {3, 64, 100}, {4, 32, 1}});
  base.solutions[1].name = "name_v2";
  base.solutions[2].name = "third";
  Logic forced = base;
  const MergeCounts counts = mergeInto(base, other);
  CHECK(winsOf(reread(base)) == "1:8@100 2:8@101 3:4@100 4:32@1 ");
  CHECK((counts.added == 1 && counts.replaced == 1 && counts.kept == 2 && counts.uncompared == 0));
  std::string names;
  for (const LogicSolution& named : base.solutions) names += named.name + ' ';
  CHECK(names == "name name_v2 third name_v3 name_v4 ");
  mergeInto(forced, other, true);
  CHECK(winsOf(forced) == "1:32@99 2:8@101 3:64@100 4:32@1 ");
}

TEST_CASE("merging gives each size its best speed, whatever the order") {
  std::mt19937 random(7);
  const auto draw = [&](unsigned count) { return static_cast<int64_t>(random() % count); };
  std::vector<Logic> parts;
  std::map<int64_t, int64_t> best;
  for (int part = 0; part < 6; ++part) {
    std::vector<Win> wins;
    for (int64_t m = 1 + draw(3); m < 20; m += 1 + draw(3)) {
      const int64_t depth = 1 + draw(9);
      wins.push_back({m, depth, 10.0 * static_cast<double>(depth)});
      best[m] = std::max(best[m], depth);
    }
    parts.push_back(ourLogic(wins));
  }
  for (int round = 0; round < 4; ++round) {
    std::ranges::shuffle(parts, random);
    Logic all = ourLogic({});
    for (const Logic& part : parts) mergeInto(all, part);
    CHECK(all.rows.size() == best.size());
    for (const LogicRow& row : all.rows) {
      CHECK(all.solutions[row.solution].parameters.at("DepthU") == Value(best[row.shape.m]));
    }
  }
}

TEST_CASE("a merge keeps leading dimensions apart, and a speed with its own binaries") {
  Logic base = ourLogic({{8, 16, 100}});
  Logic other = ourLogic({{8, 16, 200}});
  other.rows[0].shape.a = {1, 9, 72};
  other.solutions[0].fingerprint = "newer";
  mergeInto(base, other);
  CHECK(winsOf(reread(base)) == "8:16@100 8:16@200 ");
  CHECK(base.solutions.at(base.rows[1].solution).fingerprint == "newer");
}

TEST_CASE("zeros and percentages are not compared with GFLOP/s") {
  const auto uncompared = [](const char* size, double earlier, double later) {
    Logic base = tensileLogic(fmt::format("[{}, [0, {}]]", size, earlier));
    const size_t count =
        mergeInto(base, tensileLogic(fmt::format("[{}, [1, {}]]", size, later))).uncompared;
    CHECK(base.rows[0].solution == 1 - count);
    return count == 1;
  };
  CHECK(uncompared("[4096, 4096, 1, 4096]", 0, 5000));
  CHECK(uncompared("[4096, 4096, 1, 4096]", 87.5, 5000));
  CHECK(uncompared("[64, 64, 1, 64]", 0.5, 60));
  CHECK_FALSE(uncompared("[64, 64, 1, 64]", 50, 60));
  CHECK_FALSE(uncompared("[4096, 4096, 1, 4096]", 4000, 5000));
}

TEST_CASE("folders merge by problem type, and devices never mix") {
  const TemporaryFolder folder;
  const fs::path base = folder.path() / "base";
  const fs::path tuned = folder.path() / "tuned";
  const fs::path out = folder.path() / "out";
  Logic elsewhere = ourLogic({{1, 64, 900}});
  elsewhere.units = 114;
  replaceFile(base / "a.yaml", logicText(ourLogic({{1, 8, 100}})));
  replaceFile(tuned / "config.yaml", Parts().text());
  replaceFile(tuned / "3_LibraryLogic/a.yaml", logicText(elsewhere));
  replaceFile(tuned / "3_LibraryLogic/b.yaml", logicText(ourLogic({{1, 16, 200}})));
  replaceFile(tuned / "3_LibraryLogic/c.yaml",
              logicText(ourLogic({{1, 32, 300}}, {.type = "DataType: d, Batched: True"})));

  const MergeReport report = mergeLogic({base, tuned}, out, {.prune = true});
  std::string written;
  for (const fs::path& file : logicFilesIn(out)) {
    written += fmt::format("{} {}", file.filename().string(), winsOf(readLogic(file)));
  }
  CHECK(written == "a.yaml 1:16@200 a_v2.yaml 1:64@900 c.yaml 1:32@300 ");
  CHECK(report.files.at(0).solutions == 1);
  REQUIRE(report.notices.size() == 2);
  CHECK_THAT(report.notices[0], containing("different devices") && containing("114 units"));
  CHECK_THAT(report.notices[1], containing("records how it was timed"));

  CHECK_THROWS_WITH(mergeLogic({base, tuned}, out / "one.yaml", {.force = true}),
                    containing("cannot be one file: they are for different devices"));
  CHECK_FALSE(exists(out / "one.yaml"));
  replaceFile(tuned / "3_LibraryLogic/d.yaml", "[");
  CHECK_THROWS_WITH(mergeLogic({base, tuned}, base), containing("d.yaml:1"));
  CHECK(winsOf(readLogic(base / "a.yaml")) == "1:8@100 ");
}

TEST_CASE("a merge loses nothing of an output that is not among its inputs") {
  const TemporaryFolder folder;
  const fs::path slow = folder.path() / "slow" / "a.yaml";
  const fs::path best = folder.path() / "best" / "a.yaml";
  replaceFile(slow, logicText(ourLogic({{1, 8, 100}})));
  replaceFile(best, Parts().text());
  CHECK_THROWS_WITH(mergeLogic({slow, slow}, best, {.force = true}), containing("is not logic"));
  for (const std::string& text :
       {logicText(ourLogic({{1, 16, 200}})), logicText(ourLogic({{2, 8, 50}}))}) {
    replaceFile(best, text);
    for (const fs::path& output : {best, best.parent_path()}) {
      CHECK_THROWS_WITH(mergeLogic({slow, slow}, output), containing("as an input too"));
      CHECK(readFile(best) == text);
    }
  }
  mergeLogic({slow, slow}, best, {.force = true});
  CHECK(winsOf(readLogic(best)) == "1:8@100 ");
  CHECK_NOTHROW(mergeLogic({slow, slow}, best));

  replaceFile(best, logicText(ourLogic({{1, 16, 200}})));
  mergeLogic({slow, best}, best);
  CHECK(winsOf(readLogic(best)) == "1:16@200 ");
}

TEST_CASE("a diff tells new solutions from new speeds") {
  const std::vector before{ourLogic({{1, 8, 100}, {2, 8, 100}, {3, 8, 100}, {4, 8, 100}})};
  const std::vector after{ourLogic({}, {.type = "DataType: d, Batched: True"}),
                          ourLogic({{5, 8, 1}, {3, 8, 101}, {2, 8, 50}, {1, 16, 200}})};
  const std::vector<LogicPair> pairs = pairUp(before, after);
  REQUIRE(pairs.size() == 2);
  CHECK((pairs[0].after == &after[1] && pairs[1].before == nullptr));
  const LogicDiff diff = diffOf(pairs[0], 0.02);
  std::string changes;
  for (const RowChange& change : diff.changes) {
    changes += fmt::format("{} {} ", change.what, change.speedup.value_or(0));
  }
  CHECK(changes == "added 0 speed 0.5 solution 2 removed 0 ");
  CHECK((diff.unchanged == 1 && diff.solutionsAdded == 1 && diff.solutionsRemoved == 0));
  CHECK(fmt::format("{:.5f}", diff.speedup.value_or(0)) == "1.00332");
}

Logic timedWith(const std::string& method, const std::vector<Win>& wins) {
  Logic logic = ourLogic(wins);
  for (LogicSolution& named : logic.solutions) named.method = method;
  return reread(logic);
}

TEST_CASE("speeds of different methods are never compared, and every size keeps a row") {
  for (const char* method : {"method 1, beta 2", "method 2, beta 0", ""}) {
    Logic base = timedWith(method, {{1, 8, 100}, {2, 8, 100}});
    const Logic other = timedWith("method 1, beta 0", {{1, 8, 250}, {3, 16, 250}});
    const LogicDiff diff = diffOf({&base, &other});
    CHECK((!diff.speedup && diff.changes.at(0).what == "method"));
    CHECK(mergeInto(base, other).uncompared == 1);
    base = reread(base);
    CHECK(winsOf(base) == "1:8@100 2:8@100 3:16@250 ");
    // Each row remembers its own method.
    mergeInto(base, timedWith("method 1, beta 0", {{2, 32, 300}, {3, 32, 300}}));
    CHECK(winsOf(base) == "1:8@100 2:8@100 3:32@300 ");
  }
  const TemporaryFolder folder;
  const fs::path first = folder.path() / "first.yaml";
  const fs::path second = folder.path() / "second.yaml";
  replaceFile(first, logicText(timedWith("method 1, beta 0", {{1, 8, 250}})));
  replaceFile(second, logicText(timedWith("method 1, beta 2", {{1, 16, 100}})));
  CHECK_THROWS_WITH(mergeLogic({first, second}, second), containing("cannot be one file"));
  const fs::path best = folder.path() / "best";
  mergeLogic({first, second}, best);
  replaceFile(second, logicText(timedWith("method 1, beta 2", {{1, 32, 110}, {2, 32, 110}})));
  mergeLogic({best, second}, best);
  CHECK(logicFilesIn(best).size() == 2);
  CHECK(winsOf(readLogic(best / "first.yaml")) == "1:8@250 ");
  CHECK(winsOf(readLogic(best / "second.yaml")) == "1:32@110 2:32@110 ");
  replaceFile(folder.path() / "third.yaml",
              logicText(timedWith("method 1, beta 2", {{1, 64, 120}, {3, 64, 120}})));
  mergeLogic({best, folder.path() / "third.yaml"}, best);
  CHECK(winsOf(readLogic(best / "first.yaml")) == "1:8@250 3:64@120 ");
  CHECK(winsOf(readLogic(best / "second.yaml")) == "1:64@120 2:32@110 ");

  replaceFile(second, logicText(timedWith("", {{1, 16, 100}})));
  CHECK_THROWS_WITH(mergeLogic({first, second}, second), containing("would be lost"));
  CHECK(winsOf(readLogic(second)) == "1:16@100 ");
}

TEST_CASE("merges into one place at once lose no row, whatever names they give it") {
  const TemporaryFolder folder;
  const fs::path best = folder.path() / "best";
  const fs::path file = best / "below/a.yaml";
  const fs::path link = folder.path() / "link.yaml";
  replaceFile(file, logicText(ourLogic({{99, 8, 1}})));
  create_symlink(file, link);
  std::vector<std::thread> threads;
  for (const fs::path& output : {best, file, link, best}) {
    threads.emplace_back([&, output, first = std::ssize(threads) * 4] {
      const fs::path part = folder.path() / fmt::format("{}.yaml", first);
      for (int64_t m = first + 1; m <= first + 4; ++m) {
        replaceFile(part, logicText(ourLogic({{m, 8, 1}})));
        mergeLogic(m % 2 == 0 ? std::vector{output, part} : std::vector{part, output}, output);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(readLogic(file).rows.size() == 17);
  CHECK(logicFilesIn(best) == std::vector{file});
}

}  // namespace
}  // namespace gemmtune::test
