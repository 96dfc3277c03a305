// Reading, merging and comparing logic, and making configs of it.
#include <algorithm>
#include <random>
#include <set>
#include <thread>

#include "base/files.h"
#include "formats/configs.h"
#include "formats/logic/diff.h"
#include "formats/logic/merge.h"
#include "formats/logic/to_config.h"
#include "formats/yaml/parse.h"
#include "kernels/parameter_reader.h"
#include "support/catch.h"
#include "support/corpus.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;

struct Win {
  int64_t m, depth;
  double gflops;
};

// Its solutions differ in DepthU, and all have one name.
Logic ourLogic(const std::vector<Win>& wins, const Parts& parts = {}) {
  const Config config = read(parts);
  Logic logic{config.dialect, "mine", "sm_90", "Some GPU", config.problems[0]};
  logic.units = 132;
  for (const auto& [m, depth, gflops] : wins) {
    logic.rows.push_back(
        {denseShape(logic.problem.type, m, 8, 1, 8), logic.solutions.size(), gflops});
    logic.solutions.push_back({{"tiled", {{"DepthU", depth}}, {}, "name"}});
  }
  return logic;
}

Logic reread(const Logic& logic) { return readLogicText("l.yaml", logicText(logic)); }

std::string winsOf(const Logic& logic) {
  std::string text;
  for (const LogicRow& row : logic.rows) {
    text += fmt::format("{}:{}@{:g} ", row.shape.m,
                        toText(logic.solutions[row.solution].parameters.at("DepthU")), row.gflops);
  }
  return text;
}

std::string tensileText(const std::string& rows = "[[4096, 4096, 1, 4096], [0, 5000.0]]",
                        const std::string& rest = "- null\n") {
  return fmt::format(R"(- {{MinimumRequiredVersion: 4.33.0, Novel: [1, '1', 'a, b', null]}}
- arcturus
- {{Architecture: gfx908, CUCount: 120}}
- [Device 738c, Device 7390]
- {{DataType: 0, Batched: true, TransposeB: false, NovelType: 'no'}}
- - {{SolutionIndex: 7, KernelLanguage: Assembly, DepthU: 16, NovelKey: {{0: 1}}}}
  - {{SolutionIndex: 9, KernelLanguage: Assembly, DepthU: 32, StaggerU: 99999}}
- [2, 3, 0, 1]
- [{}]
{})",
                     rows, rest);
}

Logic tensileLogic(const std::string& rows) { return readLogicText("t.yaml", tensileText(rows)); }

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

// Where `written` lacks a key or a value of `original`. Numbers may be spelt otherwise.
std::string firstLoss(const yaml::Node& original, const yaml::Node& written) {
  const auto isNumber = [](const yaml::Node& node) {
    return !node.quoted && node.text.find_first_not_of("0123456789.") == std::string::npos;
  };
  if (original.kind != written.kind || original.items.size() != written.items.size() ||
      (original.text != written.text && !(isNumber(original) && isNumber(written) &&
                                          std::stod(original.text) == std::stod(written.text)))) {
    return original.at.where();
  }
  for (size_t i = 0; i < original.items.size(); ++i) {
    if (auto loss = firstLoss(original.items[i], written.items[i]); !loss.empty()) return loss;
  }
  for (const yaml::Entry& entry : original.entries) {
    const yaml::Node* value = written.find(entry.name());
    if (value == nullptr) return entry.key.at.where();
    if (entry.name() == "SolutionIndex") continue;  // it becomes the position
    if (auto loss = firstLoss(entry.value, *value); !loss.empty()) return loss;
  }
  return "";
}

std::string lossOnSelfMerge(const std::string& text) {
  Logic logic = readLogicText("original", text);
  mergeInto(logic, Logic(logic));
  yaml::Source original;
  yaml::Source written;
  original.append("original", text);
  written.append("written", logicText(logic));
  return firstLoss(yaml::parse(original), yaml::parse(written));
}

TEST_CASE("our logic reads back with its fingerprints, timings, spreads, units and strides") {
  const Parts parts{.sizes =
                        "Exact: [8, 4, 2, 6], Exact: [8, 4, 2, 6, 9, 10, 11, 12], "
                        "Exact: {sizes: [8, 4, 2, 6], stridesA: [2, 3, 0]}"};
  Logic logic = ourLogic({{8, 16, 0}}, parts);
  logic.rows.clear();
  for (const Shape& shape : logic.problem.groups[0].sizes)
    logic.rows.push_back({shape, 0, 0.00125});
  logic.rows[1].spread = 0.025;
  logic.solutions[0].fingerprint = "0123";
  logic.solutions[0].timings = {{1, 2, 3, 4, 5.5}, {64, 64, 1, 64, 0.03125}};

  const Logic again = reread(logic);
  CHECK(logicText(again) == logicText(logic));
  CHECK(describeDevice(again) == "Some GPU (sm_90, 132 units)");
  CHECK(again.solutions.at(0).hasParametersOf(logic.solutions[0]));
  CHECK(again.solutions[0].fingerprint == "0123");
  CHECK(again.solutions[0].timings == logic.solutions[0].timings);
  for (size_t i = 0; i < logic.rows.size(); ++i) {
    CHECK(again.rows.at(i).shape == logic.rows[i].shape);
    CHECK(again.rows[i].spread == logic.rows[i].spread);
    CHECK(again.rows[i].gflops == 0.00125);
  }
  CHECK(read(configOf({again}).text).problems.at(0).groups.at(0).sizes ==
        logic.problem.groups[0].sizes);
}

TEST_CASE("unknown keys, unused solutions and repeated rows outlast a merge") {
  const std::string text = tensileText(
      "[[8, 8, 1, 8], [0, 1.23456789]], [[8, 8, 1, 8], [0, 7]], [[8, 8, 1, 8, 0, 0, 0, 0], [0, 0]]",
      "- [[-1, 1]]\n- null\n- DeviceEfficiency\n- null\n- Equality\n- {Novel: 2}\n");
  CHECK_NO_FAULT(lossOnSelfMerge(text));
  const Logic logic = readLogicText("t.yaml", text);
  CHECK(describeDevice(logic) == "Device 738c (gfx908, 120 units)");
  CHECK_THAT(logicText(logic), containing(R"([1, "1", "a, b", null])") && containing(R"("no")"));

  CHECK_NO_FAULT(lossOnSelfMerge(R"({MinimumRequiredVersion: 4.33.0, ScheduleName: s, Novel: 1,
    ArchitectureName: gfx90a, CUCount: 104, DeviceNames: [d], ProblemType: {DataType: 1},
    Solutions: [{DepthU: 8, ProblemType: derive}], LibraryType: Matching,
    Library: {indexOrder: [2, 0, 1], distance: Ratio, table: [[[1, 2, 3], [0, 4.5]]]}})"));
  CHECK_NO_FAULT(lossOnSelfMerge(
      replaced(logicText(ourLogic({{8, 16, 1}})), "DepthU: 16", "DepthU: 16\n    Novel: [3]")));
}

TEST_CASE("a solution means the same tile and buffers to TensileLite and to us") {
  Logic logic = ourLogic({{8, 16, 1}}, {.type = "DataType: s, Batched: 1, UseBias: 0"});
  logic.architecture = "gfx942";
  logic.solutions[0].family = "mfma";
  logic.solutions[0].parameters = {{"MatrixInstruction", IntList{32, 32, 1, 2}},
                                   {"ThreadTile", IntList{2, 32}},
                                   {"WorkGroup", IntList{64, 4, 1}},
                                   {"DepthU", 64}};
  const std::string theirs = replaced(logicText(logic), "GemmtuneFamily: mfma", "Other: 1");
  const Parameters parameters = readLogicText("t.yaml", theirs).solutions.at(0).parameters;
  CHECK(toText(parameters.at("MatrixInstruction")) == "[32, 32, 1, 2, 2, 2, 1, 1, 4]");
  CHECK(toText(parameters.at("PrefetchGlobalRead")) == "1");
  CHECK(toText(parameters.at("1LDSBuffer")) == "1");
}

TEST_CASE("bad logic is refused with its line and cause") {
  const std::string ours = logicText(ourLogic({{8, 16, 1}}));
  const std::pair<std::string, const char*> cases[] = {
      {"", "this is not library logic"},
      {Parts().text(), "l.yaml:1: this is a config"},
      {tensileText("", ""), "at least 9 elements, and this has 8"},
      {tensileText("[[8, 8, 1, 8], [2, 1.0]]"), "l.yaml:9: this row names solution 2"},
      {tensileText("[[8, 8, 8], [0, 1.0]]"), "a row must be [[M, N, batch, K]"},
      {tensileText("[[8, 8, 1, 8], [0, nan]]"), "a row's speed must be a number"},
      {tensileText("[[-8, 8, 1, 8], [0, 1]]"), "a size must be an integer"},
      {replaced(ours, "GemmtuneFormat: 1", "GemmtuneFormat: 3"), "needs a newer release"},
      {replaced(ours, "DepthU: 16", "DepthU: 9999"), "a value of DepthU must be"}};
  for (const auto& [text, message] : cases) {
    CHECK_THROWS_WITH(readLogicText("l.yaml", text), containing(message));
  }
}

TEST_CASE("logic may be larger than a config") {
  Logic logic = ourLogic({{8, 16, 1}});
  logic.solutions[0].fingerprint.assign(yaml::kMaxBytes, 'f');
  logic.rows.resize(yaml::kMaxNodes / 12, logic.rows[0]);
  CHECK(reread(logic).rows.size() == logic.rows.size());
}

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

TEST_CASE("a config of logic keeps each solution's meaning, and refuses what it cannot say") {
  const Logic lite =
      ourLogic({{1, 8, 1}, {2, 32, 1}}, {.type = "DataType: s, Batched: 1, UseBias: 1"});
  const Config config = read(configOf({lite}, {.solution = 1}).text);
  CHECK(config.notices.empty());
  CHECK(config.problems.at(0).type == lite.problem.type);
  const Group& group = config.problems[0].groups.at(0);
  CHECK(textOf(group.axes) == "(DepthU=32;GlobalSplitUAlgorithm=SingleBuffer;TransposeLDS=0;) ");
  CHECK(group.sizes == std::vector{lite.rows[1].shape});

  CHECK_THROWS_WITH(configOf({lite}, {.solution = 2}), containing("there is no solution 2"));
  CHECK_THROWS_WITH(configOf({ourLogic({})}), containing("no sizes"));
  const std::string sparse = replaced(tensileText(), "DataType: 0", "DataType: 0, Sparse: 1");
  CHECK_THROWS_WITH(configOf({readLogicText("t.yaml", sparse)}), containing("sparsity"));
}

TEST_CASE("Tensile's public logic merges with itself without a loss, and keeps its tiles") {
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  for (const fs::path& file : logicFilesIn(corpus() / "logic")) {
    CAPTURE(file);
    CHECK_NO_FAULT(lossOnSelfMerge(readFile(file)));
    const Logic logic = readLogic(file);
    CHECK(nameOf(logic.dialect) == file.parent_path().parent_path().filename().string());
    for (const LogicSolution& named : logic.solutions) {
      const auto [rows, columns] = ParameterReader(named.parameters).macroTile();
      CHECK(std::to_string(rows) == *named.kept.find("MacroTile0"));
      CHECK(std::to_string(columns) == *named.kept.find("MacroTile1"));
    }
    if (logic.rows.empty()) continue;
    const Problem problem = read(configOf({logic}).text).problems.at(0);
    CHECK(problem.operation == logic.problem.operation);
    std::set<Shape> shapes;
    for (const LogicRow& row : logic.rows) shapes.insert(row.shape);
    CHECK(std::set(problem.groups.at(0).sizes.begin(), problem.groups[0].sizes.end()) == shapes);
  }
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

std::string liteMap(const std::string& defaults, const std::string& rows,
                    const std::string& kind = "Equality") {
  return fmt::format(R"(MinimumRequiredVersion: 5.0.0
ScheduleName: s
ArchitectureName: gfx950
CUCount: null
DeviceNames: [d]
ProblemType: {{DataType: 4, ComputeDataType: 0, Batched: true, UseGateResidual: false, NovelType: 0}}
DefaultSolution: {{{}}}
Solutions: [{{SolutionIndex: 0}}, {{SolutionIndex: 1, DepthU: 8, TileProcessingStrategy: StreamK}}]
IndexOrder: [2, 3, 0, 1]
ExactLogic: {}
RangeLogic: null
PerfMetric: DeviceEfficiency
LibraryType: {}
)",
                     defaults, rows, kind);
}

TEST_CASE("TensileLite's map form gives each solution its own file's defaults") {
  const std::string text =
      liteMap("DepthU: 64, StaggerU: 4", "[[[1, 8, 1, 8], [0, .inf]], [[2, 8, 1, 8], [1, .nan]]]");
  CHECK_NO_FAULT(lossOnSelfMerge(text));
  Logic logic = readLogicText("a.yaml", text);
  CHECK((logic.libraryType == "Equality" && logic.unsupported.empty()));
  CHECK(logic.unknownTypeKeys == std::vector<std::string>{"NovelType"});
  CHECK(logic.solutions.at(1).parameters.at("StreamK") == Value(3));
  CHECK_FALSE(speedIsGflops(logic, logic.rows.at(0)));
  mergeInto(logic, readLogicText("b.yaml", liteMap("DepthU: 32", "[[[3, 8, 1, 8], [0, 1]]]")));
  logic = reread(logic);
  CHECK(winsOf(logic) == "1:64@inf 2:8@nan 3:32@1 ");
  CHECK(logic.solutions[logic.rows[0].solution].parameters.at("StaggerU") == Value(4));
  CHECK_FALSE(logic.solutions[logic.rows[2].solution].parameters.contains("StaggerU"));

  CHECK_NO_FAULT(lossOnSelfMerge(liteMap("", "null", "FreeSize")));
  const std::string ranges = liteMap("", "[[[1, 16, 1, -1, 1, 1, 64, 128], [1, 0.0]]]", "Range");
  CHECK_NO_FAULT(lossOnSelfMerge(ranges));
  CHECK(readLogicText("r.yaml", ranges).rows.empty());
  for (const char* key : {"NovelType: 1", "transposeB: false", "UseGateResidual: true"}) {
    CHECK(readLogicText("a.yaml", replaced(text, "NovelType: 0", key)).unsupported.size() == 1);
  }
}

TEST_CASE("TensileLite's list form has its defaults in element 12") {
  const std::string text =
      tensileText("[[1, 8, 1, 8], [0, 1]]",
                  "- null\n- null\n- DeviceEfficiency\n- Equality\n- {GlobalSplitU: 4}\n");
  CHECK_NO_FAULT(lossOnSelfMerge(text));
  CHECK(readLogicText("a.yaml", text).solutions.at(0).parameters.at("GlobalSplitU") == Value(4));
}

TEST_CASE("speeds per MHz are not taken for GFLOP/s") {
  const auto isGflops = [](const char* size, double speed) {
    const Logic logic =
        readLogicText("a.yaml", liteMap("", fmt::format("[[{}, [0, {}]]]", size, speed)));
    return speedIsGflops(logic, logic.rows.at(0));
  };
  CHECK_FALSE(isGflops("[8192, 8192, 1, 8192]", 1100));
  CHECK_FALSE(isGflops("[2048, 2048, 1, 1024]", 230));
  CHECK(isGflops("[8192, 8192, 1, 8192]", 30000));
  CHECK(isGflops("[16384, 1, 1, 16384]", 900));
  CHECK(isGflops("[128, 128, 1, 128]", 550));
}

}  // namespace
}  // namespace gemmtune::test
