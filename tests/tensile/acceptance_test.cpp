// Tensile's own parsers judge the logic that is written for AMD GPUs.
#include <fmt/core.h>

#include "base/files.h"
#include "formats/config/read_config.h"
#include "formats/logic/tensile_solution.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/parameter_values.h"
#include "support/peers.h"
#include "support/program.h"
#include "tensile/jury.h"
#include "tune/plan/plan.h"
#include "tune/plan/proposals.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kNoTensile =
    "Tensile needs the Python packages pyyaml, joblib, msgpack, rich";

bool tensileCanRun() {
  const std::string finds =
      "import importlib.util as u; assert all(map(u.find_spec, 'yaml joblib msgpack "
      "rich'.split()))";
  return !runCommand({python(), "-c", finds}, kHung).failure;
}

// With a row for each solution.
Logic logicWith(const std::vector<Solution>& solutions, const Config& config,
                const std::string& architecture) {
  const Problem& problem = config.problems.at(0);
  const std::vector<Shape>& sizes = problem.groups.at(0).sizes;
  Logic logic{config.dialect, "mine", architecture, "Some GPU", problem};
  logic.units = absentDevice(Target::named(architecture)).units;
  respellForTensile(logic);
  for (const Solution& solution : solutions) {
    const size_t index = logic.solutions.size();
    logic.solutions.push_back(
        {{solution.family, solution.parameters, {}, fmt::format("solution{}", index)}});
    logic.rows.push_back({sizes[index % sizes.size()], index, 1000});
  }
  return logic;
}

// Every candidate, and the general kernel.
std::vector<Solution> solutionsOf(Config config, const std::string& architecture) {
  const Target target = Target::named(architecture);
  addProposals(config, absentDevice(target));
  std::vector<Solution> solutions;
  const Plan plan = makePlan(config, target);
  for (const Solution& one : plan.problems.at(0).candidates) solutions.push_back(one);
  return solutions;
}

// The shipped spaces differ only in how many of the same proposals they keep.
Config shippedConfig(const std::string& type, std::optional<Dialect> dialect = {}) {
  const fs::path sizes = newFile("sizes.yml", R"(
          - Exact: [8192, 8192, 1, 8192]
          - Exact: [1760, 700, 1, 1760]
          - Exact: [160, 96, 3, 4096]
          - Exact: [1024, 4, 1, 16384]
          - Exact: [35, 1500, 1, 2048]
)");
  const std::string space = isExhaustive() ? "explore_7" : "quick";
  return compose({"boiler/header.yml", "types/" + type + ".yml",
                  "solutions/hip/sgemm_large_" + space + ".yml", sizes},
                 {.dialect = dialect})
      .config;
}

std::vector<Solution> drawnSolutions(Dice& dice, const ProblemType& type,
                                     const std::string& architecture, size_t count) {
  const Target target = Target::named(architecture);
  std::vector<Solution> solutions;
  while (solutions.size() < count) {
    const Family& drawn = dice.oneIn(4) ? tiledFamily() : mfmaFamily();
    const Parameters parameters =
        withDrawn(withDrawn({}, Binding::Compile, drawn, dice), Binding::Launch, drawn, dice);
    const Family& family = familyFor(parameters, type, target);
    if (std::holds_alternative<Recipe>(family.build(parameters, type, target))) {
      solutions.push_back({std::string(family.name), parameters});
    }
  }
  return solutions;
}

TEST_CASE("Tensile holds valid a sample of the shipped AMD spaces and of users' own") {
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  if (!tensileCanRun()) SKIP_BECAUSE(kNoTensile);
  Jury jury;
  Dice dice(4);
  for (const auto& [architecture, type] : {std::pair{"gfx906", "hhgemm_nn"},
                                           {"gfx908", "bgemm_nt"},
                                           {"gfx90a", "dgemm_nt"},
                                           {"gfx90a", "i8gemm_nn"},
                                           {"gfx942", "hgemm_tn"},
                                           {"gfx942", "f8ngemm_tn"},
                                           {"gfx950", "hgemm_nn"},
                                           {"gfx950", "f8gemm_tn"},
                                           {"gfx950", "f8ngemm_tn"},
                                           {"gfx1030", "sgemm_tt"},
                                           {"gfx1100", "igemm_tn"}}) {
    const Config config = shippedConfig(type);
    std::vector<Solution> solutions =
        drawnSolutions(dice, config.problems[0].type, architecture, 4);
    const std::vector<Solution> shipped = solutionsOf(config, architecture);
    for (int draw = 0; draw < 8; ++draw) solutions.push_back(dice.oneOf(shipped));
    solutions.push_back(shipped.back());
    jury.add(logicWith(solutions, config, architecture));
  }
  // Tensile would take these for plain products, if it could read their types at all.
  for (const char* type : {"bgemm-experts_tn", "mxfp4gemm-f8_tn"}) {
    const Config config = shippedConfig(type);
    jury.add(logicWith({{"general"}}, config, "gfx942"));
  }
  // gfx90a lacks the first of these instructions, and Tensile wants SourceSwap for the second.
  for (const auto& [type, instruction] :
       {std::pair{"DataType: I8, DestDataType: I, TransposeA: 1, TransposeB: 0", "16, 16, 32"},
        {"DataType: d", "16, 16, 4"}}) {
    const Config config = readConfigText(
        "config.yaml", fmt::format("BenchmarkProblems: [[{{{}}}, {{ForkParameters: [{{"
                                   "MatrixInstruction: [[{}, 1, 1, 2, 2, 2, 2]]}}]}}]]",
                                   type, instruction));
    jury.add(logicWith(solutionsOf(config, "gfx90a"), config, "gfx90a"));
  }
  jury.checkVerdicts();
}

void checkShippedSpaces(const char* architecture) {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out Tensile's verdict on every space");
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  if (!tensileCanRun()) SKIP_BECAUSE(kNoTensile);
  Jury jury;
  for (const fs::directory_entry& file : fs::directory_iterator("types")) {
    const std::string type = file.path().stem();
    const Config config = shippedConfig(type);
    if (config.problems.at(0).type.a.prepacked) {
      fmt::print("left out, since it is only for CPUs: {}\n", type);
      continue;
    }
    INFO(architecture << ' ' << type);
    jury.add(logicWith(solutionsOf(config, architecture), config, architecture),
             type.substr(0, type.rfind('_')));
  }
  jury.checkVerdicts();
}

TEST_CASE("Tensile holds valid every shipped space for gfx906") { checkShippedSpaces("gfx906"); }
TEST_CASE("Tensile holds valid every shipped space for gfx908") { checkShippedSpaces("gfx908"); }
TEST_CASE("Tensile holds valid every shipped space for gfx90a") { checkShippedSpaces("gfx90a"); }
TEST_CASE("Tensile holds valid every shipped space for gfx942") { checkShippedSpaces("gfx942"); }
TEST_CASE("Tensile holds valid every shipped space for gfx950") { checkShippedSpaces("gfx950"); }
TEST_CASE("Tensile holds valid every shipped space for gfx1030") { checkShippedSpaces("gfx1030"); }
TEST_CASE("Tensile holds valid every shipped space for gfx1100") { checkShippedSpaces("gfx1100"); }
TEST_CASE("Tensile holds valid every shipped space for gfx1201") { checkShippedSpaces("gfx1201"); }

// So the jury's changes of name make up for the parser's age, and for no fault in our logic.
TEST_CASE("Tensile refuses AMD's own logic, given a target or a type that it lacks") {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out Tensile's verdict on every space");
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  if (!tensileCanRun()) SKIP_BECAUSE(kNoTensile);
  const fs::path own =
      corpus() / "logic/lite/Equality/aquavanjaram_Cijk_Alik_Bljk_F8HS_BH_UserArgs.yaml";
  const auto changed = [&](const char* old, const char* now) {
    return newFile("changed.yaml", withEvery(readFile(own), old, now));
  };
  const fs::path ocp = changed("DataType: 11", "DataType: 15");
  const fs::path newer = changed("gfx942", "gfx950");
  const fs::path older = changed("gfx942", "gfx906");
  const auto saying = [](const fs::path& file, const char* verdict) {
    return containing(file.string() + ": " + verdict);
  };
  const auto common = [&](const CommandResult& result) {
    CHECK(result.failure);
    CHECK_THAT(result.output, saying(own, "4 of 4 valid") && saying(ocp, "fails with IndexError") &&
                                  saying(newer, "fails with KeyError((9, 5, 0))"));
    return result.output;
  };
  CHECK_THAT(common(runJudge(Judge::Lite, {own, ocp, newer, older})),
             saying(older, "fails with KeyError((9, 0, 6))"));
  // Once it is set up for gfx906, it finds the real fault.
  CHECK_THAT(common(runJudge(Judge::LiteWithMoreTargets, {own, ocp, newer, older})),
             containing("isa (9, 0, 6) doesn't support matrix instruction"));
}

TEST_CASE("Tensile holds valid gradients, stochastic rounding and grouped GEMMs", "[training]") {
  if (!isExhaustive())
    SKIP_BECAUSE("EXHAUSTIVE=0 leaves out Tensile's verdict on random solutions");
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  if (!tensileCanRun()) SKIP_BECAUSE(kNoTensile);
  const std::string half = "DataType: h, ComputeDataType: s, ";
  const std::string rounded = "DataType: F8, ComputeDataType: s, StochasticRounding: 1";
  Jury jury;
  Dice dice(6);
  for (const std::string& type :
       {half + "Gradient: 1, UseBias: 1, BiasSrc: A", half + "Gradient: 1, UseBias: 1, BiasSrc: B",
        half + "Gradient: 1, UseBias: 1, Activation: 1, ActivationType: all",
        half + "GroupedGemm: 1, UseBias: 1", rounded,
        rounded + ", DataTypeA: h, DataTypeB: h, DestDataType: h"}) {
    const Config config = readConfigText(
        "config.yaml",
        fmt::format("BenchmarkProblems: [[{{{}, Batched: 1, TransposeA: {}, TransposeB: {}}}, "
                    "{{BenchmarkFinalParameters: [ProblemSizes: [Exact: [99, 64, 2, 4000]]]}}]]",
                    type, dice.between(0, 1), dice.between(0, 1)));
    jury.add(
        logicWith(drawnSolutions(dice, config.problems[0].type, "gfx942", 40), config, "gfx942"));
  }
  jury.checkVerdicts();
}

TEST_CASE("Tensile holds valid random solutions, in both dialects and with epilogues") {
  if (!isExhaustive())
    SKIP_BECAUSE("EXHAUSTIVE=0 leaves out Tensile's verdict on random solutions");
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  if (!tensileCanRun()) SKIP_BECAUSE(kNoTensile);
  const std::string epilogue =
      "UseBias: 1, UseScaleAlphaVec: 1, UseScaleAB: Scalar, Activation: 1, ActivationType: all";
  std::vector<std::string> types{
      "DataType: h",
      "DataType: s, UseInitialStridesAB: 1",
      "DataType: h, DestDataType: s, UseInitialStridesAB: 1, UseInitialStridesCD: 1",
      "DataType: I8, DestDataType: I8, ComputeDataType: s",
      "DataType: F8, DestDataType: b, ComputeDataType: s",
      "DataType: h, DataTypeA: F8, ComputeDataType: s, " + epilogue,
      "DataType: F8, DataTypeB: h, DestDataType: h, ComputeDataType: s, " + epilogue,
      "DataType: b, ComputeDataType: s, UseE: 1, " + epilogue,
      "DataType: F8, ComputeDataType: s, UseScaleCD: 1, OutputAmaxD: 1, " + epilogue,
      "DataType: F8B8, MacDataTypeA: F8, DestDataType: s",
      "DataType: F8, MacDataTypeA: F8, ComputeDataType: s, BiasDataTypeList: [s], " + epilogue};
  for (const std::string type :
       {"DataType: s", "DataType: s, F32XdlMathOp: x", "DataType: s, StridedBatched: 0",
        "DataType: d", "DataType: c", "DataType: z", "DataType: h, ComputeDataType: s",
        "DataType: b, DestDataType: s", "DataType: I8, DestDataType: I",
        "DataType: 4xi8, DestDataType: I",
        "DataType: B8F8, DestDataType: B8, ComputeDataType: s"}) {
    types.insert(types.end(), {type, type + ", UseBias: 0"});
  }
  Jury jury;
  Dice dice(5);
  for (const std::string architecture :
       {"gfx906", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"}) {
    for (const std::string& type : types) {
      const Config config = readConfigText(
          "config.yaml",
          fmt::format("BenchmarkProblems: [[{{{}, Batched: 1, TransposeA: {}, TransposeB: {}}}, "
                      "{{BenchmarkFinalParameters: [ProblemSizes: [Exact: [99, 64, 2, 4000]]]}}]]",
                      type, dice.between(0, 1), dice.between(0, 1)));
      jury.add(logicWith(drawnSolutions(dice, config.problems[0].type, architecture, 40), config,
                         architecture));
    }
  }
  jury.checkVerdicts();
}

}  // namespace
}  // namespace gemmtune::test
