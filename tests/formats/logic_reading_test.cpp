// Reading logic without a loss, and making configs of it.
#include <algorithm>
#include <set>

#include "base/files.h"
#include "formats/logic/merge.h"
#include "formats/logic/to_config.h"
#include "formats/logic_samples.h"
#include "formats/yaml/parse.h"
#include "kernels/parameter_reader.h"
#include "support/catch.h"
#include "support/corpus.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;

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

TEST_CASE("a config of Tensile's logic names the values that it leaves out") {
  const Logic logic =
      readLogicText("a.yaml", liteMap("StaggerU: 4096", "[[[1, 8, 1, 8], [0, 1]]]"));
  CHECK_THAT(configOf({logic}, {}).notices.at(0), containing("left at the default: StaggerU 4096"));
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
