#include "formats/logic/logic.h"

#include "formats/configs.h"
#include "formats/yaml/parse.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

Logic logicOf(const Parts& parts, const std::string& architecture = "sm_90") {
  const Config config = read(parts);
  const Problem& problem = config.problems[0];
  const Solution solution{"portable", {{"DepthU", 8}, {"ThreadTile", IntList{4, 2}}}, {}, "first"};
  Logic logic{config.dialect, "mine", architecture, "Some GPU", problem, {{solution}}};
  for (const Shape& shape : problem.groups[0].sizes) logic.rows.push_back({shape, 0, 1234.5});
  return logic;
}

// Compared as trees, since the layout is the emitter's own.
struct Parsed {
  explicit Parsed(const std::string& text) {
    source.append("logic.yaml", text);
    root = yaml::parse(source);
  }
  const yaml::Node& operator[](size_t element) const { return root.items.at(element); }

  yaml::Source source;
  yaml::Node root;
};

}  // namespace

TEST_CASE("logic is Tensile's list, with the device's own architecture beside fallback") {
  const std::string text =
      logicText(logicOf({.sizes = "Exact: [8, 4, 2, 6], Exact: [8, 4, 2, 6, 9, 10, 11, 12]"}));
  CAPTURE(text);
  CHECK(Parsed(text).root == Parsed(R"(
- {MinimumRequiredVersion: 4.33.0, GemmtuneFormat: 1, GemmtuneDialect: classic,
   GemmtuneArchitecture: sm_90}
- mine
- fallback
- [Some GPU]
- &type {OperationType: GEMM, DataType: 0, DestDataType: 0, ComputeDataType: 0,
   HighPrecisionAccumulate: false, F32XdlMathOp: 0, TransposeA: false, TransposeB: false,
   ComplexConjugateA: false, ComplexConjugateB: false, UseBeta: true, Batched: true,
   StridedBatched: true, UseInitialStridesAB: false, UseInitialStridesCD: false,
   SetConstStrideA: [], SetConstStrideB: [], TotalIndices: 4, NumIndicesC: 3, IndicesFree: [0, 1],
   IndicesBatch: [2], IndicesSummation: [3], IndexAssignmentsA: [0, 3, 2],
   IndexAssignmentsB: [3, 1, 2]}
- - {SolutionIndex: 0, SolutionNameMin: first, GemmtuneFamily: portable, KernelLanguage: Source,
     DepthU: 8, ThreadTile: [4, 2], ProblemType: *type}
- [2, 3, 0, 1]
- - [[8, 4, 2, 6, 8, 8, 8, 6], [0, 1234.500]]
  - [[8, 4, 2, 6, 9, 10, 11, 12], [0, 1234.500]]
- null
- null
- DeviceEfficiency
)")
                                 .root);
}

TEST_CASE("lite logic for an AMD target has twelve elements") {
  const Parsed logic(logicText(
      logicOf({.type = "DataType: s, UseBias: 0", .sizes = "Exact: [8, 4, 6]"}, "gfx942:xnack-")));
  CHECK(logic[2].text == "gfx942");
  CHECK(logic[5].items.at(0).find("KernelLanguage")->text == "Assembly");
  CHECK(logic[5].items.at(0).find("CustomKernelName")->isScalar());
  CHECK(logic[6].describe() == "[2, 0, 1]");
  CHECK(logic[7].describe() == "[[[8, 4, 6, 8, 8, 8, 4], [0, 1234.500]]]");
  CHECK(logic[11].text == "GridBased");
}

TEST_CASE("the ProblemType of a logic file reads back as the same problem") {
  const char* withEpilogue =
      "DataType: h, DataTypeB: F8, HighPrecisionAccumulate: 1, UseBias: 2, UseScaleAB: Scalar, "
      "UseScaleCD: 1, UseScaleAlphaVec: 3, Activation: 1, ActivationType: hipblaslt_all, "
      "ActivationComputeDataType: h, UseE: 1, DataTypeE: s, OutputAmaxD: 1";
  for (const char* type :
       {"DataType: z, ComplexConjugateB: 1, TransposeA: 1, UseBeta: 0, StridedBatched: 0",
        "DataType: s, F32XdlMathOp: x, UseInitialStridesAB: 1, SetConstStrideB: [[2, 0]]",
        "DataType: B8F8, DestDataType: h, HighPrecisionAccumulate: 1",
        "DataType: F8B8N, DestDataType: s, DataTypeA: h, SupportUserArgs: 0", withEpilogue}) {
    const Logic logic = logicOf({.type = fmt::format("{}, Batched: 1", type)});
    const std::string text = logicText(logic);
    const std::string written = firstLineOf(text.substr(text.find("ProblemType: ") + 13));
    const Config again = read("BenchmarkProblems: [[" + written + "]]", {.dialect = logic.dialect});
    CAPTURE(written);
    CHECK(again.problems[0].type == logic.problem.type);
    CHECK(again.problems[0].operation == logic.problem.operation);
    CHECK(again.notices.empty());
  }
}

TEST_CASE("a user's text stays text in logic") {
  Logic logic = logicOf({});
  for (const char* text :
       {"a: b # c", "[x", "null", "- y", "two\nlines", "\"it's\"", "größe", ""}) {
    logic.scheduleName = logic.deviceName = text;
    const Parsed parsed(logicText(logic));
    CHECK((parsed[1].isScalar() && parsed[1].text == text));
    CHECK(parsed[3].items.at(0).text == text);
  }
  for (const char* text : {"No", "1.5", "2024-01-01"}) {
    logic.scheduleName = text;
    CHECK_THAT(logicText(logic), containing(fmt::format("- \"{}\"\n", text)));
  }
}

TEST_CASE("logic without rows still has its lists, and a row without a solution is refused") {
  Logic logic = logicOf({});
  logic.solutions.clear();
  CHECK_THROWS_WITH(logicText(logic), "the logic for 8x8x8 lacks a solution or a speed");
  logic.rows.clear();
  const Parsed parsed(logicText(logic));
  CHECK((parsed[5].isList() && parsed[7].isList()));
}

TEST_CASE("benchmark data lists the sizes, the epilogue's cases and the solutions") {
  const Logic logic =
      logicOf({.type = "DataType: s, Batched: 1, UseBias: 1, Activation: 1, ActivationType: all"});
  const Parsed data(
      benchmarkDataText(logic.dialect, logic.problem, logic.problem.groups[0], logic.solutions));
  CHECK(data[1].describe() == "{ProblemSizes: [{Exact: [8, 8, 1, 8, 8, 8, 8, 8]}]}");
  CHECK(data[2].describe() == "{BiasTypeArgs: [0]}");
  CHECK(data[3].describe() == "{ActivationArgs: [[{Enum: none}]]}");
  CHECK(data[4].find("SolutionNameMin")->text == "first");
}

}  // namespace gemmtune::test
