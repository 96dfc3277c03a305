// Every row of the table of epilogue ops, through each way of writing a problem.
#include "base/files.h"
#include "formats/config/tensile_type.h"
#include "formats/logic/tensile_keys.h"
#include "formats/logs.h"
#include "gemm/activation.h"
#include "gemm/encoding.h"

namespace gemmtune::test {
namespace {

TEST_CASE("each epilogue op comes back whole from a table of calls, a config, logic and a store") {
  const EpilogueOp& op = kEpilogueOps.at(GENERATE(range(size_t{0}, kEpilogueOps.size())));
  for (int setting = 1; setting <= (op.form == EpilogueOp::Form::Flag ? 1 : 2); ++setting) {
    const bool rounds = &op == epilogueOp("stochastic_rounding");
    // These two need others beside them.
    const std::string others = &op == epilogueOp("gradient")      ? "bias+"
                               : &op == epilogueOp("bias_source") ? "bias+gradient+"
                                                                  : "";
    const std::string word = others + (&op == kActivationOp ? "relu" : wordFor(op, setting));
    INFO(word);
    const auto sizes = importedLogsOf(fmt::format("m,n,k,type,d_type,epilogue\n8,8,8,{0},{0},{1}\n",
                                                  rounds ? "fp8" : "fp32", word))
                           .ranked({});
    REQUIRE(sizes.size() == 1);
    const ProblemType& type = sizes[0].kind.type;
    CHECK(type.settingOf(op) == setting);
    CHECK(featureWords(type, activationNamed(sizes[0].kind.activation)) == word);

    const Problem problem = read(logs::configText(sizes, "5")).problems.at(0);
    CHECK(problem.type == type);
    Problem without = problem;
    without.type.set(op, 0);
    CHECK((operationName(without, {}, Dialect::Lite5) != problem.operation) == !rounds);

    const std::string keys = problemTypeKeys(problem, Dialect::Lite5).text();
    CHECK(read({.type = keys.substr(1, keys.size() - 2)}, {.dialect = Dialect::Lite5})
              .problems.at(0)
              .type == type);
    CHECK(decode<Case>(encode(Case{type})).type == type);
    CHECK(needsSecondFormat(type) == !op.isInFormat1);
  }
}

TEST_CASE(
    "gradients, stochastic rounding and GroupedGemm are read and written as Tensile has them") {
  const auto [keys, operation, notice] = GENERATE(table<std::string, std::string, std::string>({
      {"DataType: s, Gradient: 1, UseBias: 1, BiasSrc: B", "SB_Bias_BiasSrcB_UserArgs", ""},
      {"DataType: s, Gradient: 1, Activation: 1, ActivationType: all", "SB_GradS_AS_UserArgs", ""},
      {"DataType: s, GroupedGemm: 1", "SB_GG_UserArgs", "launched by itself"},
      {"DataType: F8, ComputeDataType: s, StochasticRounding: 1", "F8F8S_B_SR", ""},
      {"DataType: s, Gradient: 1", "SB_UserArgs", "Gradient has no effect without"},
      {"DataType: s, UseBias: 1, BiasSrc: A", "SB_Bias_UserArgs", "BiasSrc has no effect without"},
      {"DataType: s, StochasticRounding: 1", "SB", "StochasticRounding has no effect where"},
  }));
  const Config config = read({.type = keys + ", Batched: 1"});
  const Problem& problem = config.problems.at(0);
  CHECK(problem.operation == "Cijk_Ailk_Bjlk_" + operation);
  CHECK(problem.groups.at(0).unsupported.empty());
  CHECK(config.notices.size() == (notice.empty() ? 0 : 1));
  if (!notice.empty()) CHECK_THAT(config.notices.at(0), containing(notice));
  const std::string written = problemTypeKeys(problem, config.dialect).text();
  const Problem again = read({.type = written.substr(1, written.size() - 2)}).problems.at(0);
  CHECK(again.type == problem.type);
  CHECK(again.operation == problem.operation);
}

TEST_CASE("hipBLASLt's gradient of an activation is its derivative") {
  const auto sizes =
      importedLogsOf(
          "hipblaslt-bench -m 8 -n 8 -k 8 --compute_type f32_r --a_type f16_r --b_type f16_r "
          "--c_type f16_r --d_type f16_r "
          "--gradient --use_e --activation_type gelu --bias_vector --bias_source b\n")
          .ranked({});
  REQUIRE(sizes.size() == 1);
  CHECK(featureWords(sizes[0].kind.type, activationNamed(sizes[0].kind.activation)) ==
        "bias+e+dgelu+gradient+bias_source_b");
}

TEST_CASE("the manual has each epilogue op's key and word") {
  const std::string types = readFile("docs/types.md");
  const std::string tables = readFile("docs/import.md");
  for (const EpilogueOp& op : kEpilogueOps) {
    INFO(op.word);
    CHECK(types.find(fmt::format("`{}`", op.key)) != std::string::npos);
    CHECK((&op == kActivationOp ||
           tables.find(fmt::format("`{}`", wordFor(op, 1))) != std::string::npos));
  }
}

}  // namespace
}  // namespace gemmtune::test
