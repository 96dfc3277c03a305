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
    const std::string word = &op == kActivationOp ? "relu" : wordFor(op, setting);
    INFO(word);
    const auto sizes = harvestOf("m,n,k,type,epilogue\n8,8,8,fp32," + word + '\n').ranked({});
    REQUIRE(sizes.size() == 1);
    const ProblemType& type = sizes[0].kind.type;
    CHECK(type.settingOf(op) == setting);
    CHECK(featureWords(type, activationNamed(sizes[0].kind.activation)) == word);

    const Problem problem = read(logs::configText(sizes, "5")).problems.at(0);
    CHECK(problem.type == type);
    Problem without = problem;
    without.type.set(op, 0);
    CHECK(operationName(without, {}, Dialect::Lite) != problem.operation);

    const std::string keys = problemTypeKeys(problem, Dialect::Lite).text();
    CHECK(read({.type = keys.substr(1, keys.size() - 2)}).problems.at(0).type == type);
    CHECK(decode<Case>(encode(Case{type})).type == type);
    CHECK(needsSecondFormat(type) == !op.isInFormat1);
  }
}

TEST_CASE("the manual has each epilogue op's key and word") {
  const std::string types = readFile("docs/types.md");
  const std::string tables = readFile("docs/import.md");
  for (const EpilogueOp& op : kEpilogueOps) {
    INFO(op.word);
    CHECK(types.find(fmt::format("`{}`", op.key)) != std::string::npos);
    CHECK((&op == kActivationOp || tables.find(fmt::format("`{}`", op.word)) != std::string::npos));
  }
}

}  // namespace
}  // namespace gemmtune::test
