// Tensile's own parsers judge the logic that is written for AMD GPUs.
#include <fmt/core.h>

#include <map>
#include <set>

#include "formats/config/read_config.h"
#include "formats/logic/merge.h"
#include "formats/logic/tensile_solution.h"
#include "gemm/features.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/parameter_values.h"
#include "support/peers.h"
#include "support/program.h"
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

// Collects logic, since each parser takes seconds to start.
class Jury {
 public:
  void add(Logic logic) {
    keepNewKernels(logic);
    const std::string text = logicText(logic);
    const Logic again = readLogicText("logic.yaml", text);
    REQUIRE(again.solutions.size() == logic.solutions.size());
    for (size_t i = 0; i < logic.solutions.size(); ++i) {
      REQUIRE(again.solutions[i].hasParametersOf(logic.solutions[i]));
      REQUIRE(again.solutions[i].kept.empty());
    }
    CHECK(isSameTable(again, logic));
    const bool withheld = isWithheldFromTensile(logic);
    CHECK(again.problem.type == logic.problem.type);
    CHECK(logicText(again) == text);
    if (withheld) {
      const std::string shown = text.substr(text.find("\n- "));
      CHECK_THAT(shown,
                 containing("DataType: 0") && !containing("solution0") && containing("\n- []\n"));
    }
    if (!isKnownToTensile(logic)) return;

    const std::string name = fmt::format("{}_{}.yaml", logic.architecture, logic.problem.operation);
    files_[logic.dialect == Dialect::Classic ? "tensile" : "tensilelite"].emplace(
        newFile(name, text), withheld ? 1 : logic.solutions.size());
    withheld_ += withheld ? 1 : 0;
  }

  void checkVerdicts() const {
    REQUIRE_FALSE(files_.empty());
    for (const auto& [parser, files] : files_) {
      Command command{python(), referenceFolder() / "tools" / "tensile_accepts.py", parser};
      for (const auto& [file, count] : files) command.push_back(file);
      const CommandResult result = runCommand(command, 2 * kHung);
      INFO(result.output);
      size_t solutions = 0;
      REQUIRE_FALSE(result.failure);
      for (const auto& [file, count] : files) {
        REQUIRE_THAT(result.output,
                     containing(fmt::format("{0}: {1} of {1} valid", file.string(), count)));
        solutions += count;
      }
      fmt::print("{}: {} solutions in {} files are valid\n", parser, solutions, files.size());
    }
    fmt::print("{} of those files show Tensile only a placeholder\n", withheld_);
  }

 private:
  // The TensileLite at hand is set up for two targets, and is older than the OCP types.
  static bool isKnownToTensile(const Logic& logic) {
    const ProblemType& type = logic.problem.type;
    const std::set operands{type.a.stored, type.b.stored};
    if ((operands.contains(DataType::F8) || operands.contains(DataType::BF8)) &&
        !isWithheldFromTensile(logic))
      return false;
    return logic.dialect == Dialect::Classic || logic.architecture == "gfx90a" ||
           logic.architecture == "gfx942";
  }

  // Tensile's verdict does not depend on the order of tiles, or on how many splits there are.
  static void keepNewKernels(Logic& logic) {
    std::vector<yaml::FlowMap> keys = tensileKeysOf(logic);
    std::set<std::string> seen;
    std::erase_if(logic.rows, [&](const LogicRow& row) {
      for (const char* key : {"WorkGroupMapping", "GlobalSplitU"}) keys[row.solution].erase(key);
      return !seen.insert(keys[row.solution].text()).second;
    });
    pruneSolutions(logic);
  }

  std::map<std::string, std::map<fs::path, size_t>> files_;
  int withheld_ = 0;
};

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
    const Config config = shippedConfig(file.path().stem());
    if (config.problems.at(0).type.a.prepacked) continue;  // It is for CPUs.
    INFO(architecture << ' ' << file.path());
    jury.add(logicWith(solutionsOf(config, architecture), config, architecture));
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
      "DataType: F8, ComputeDataType: s, UseScaleCD: 1, OutputAmaxD: 1, " + epilogue};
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
  for (const std::string architecture : {"gfx906", "gfx90a", "gfx942", "gfx950", "gfx1100"}) {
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
