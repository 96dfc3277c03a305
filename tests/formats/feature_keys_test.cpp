// The keys of groups, block scales, 4-bit weights and gates.
#include "formats/config/tensile_type.h"
#include "formats/logic/tensile_keys.h"
#include "formats/logs.h"
#include "gemm/encoding.h"
#include "kernels/family.h"

namespace gemmtune::test {
namespace {

Parts linearLayer(const std::string& keys, const std::string& sizes = "Exact: [8, 8, 1, 8]") {
  return {.type =
              "Batched: True, TransposeA: True, TransposeB: False, ComputeDataType: s, "
              "HighPrecisionAccumulate: True, " +
              keys,
          .sizes = sizes};
}

TEST_CASE("a model's type comes back whole from logic, a store and a table of calls") {
  using Row = std::pair<std::string, std::string>;
  const auto [keys, name] = GENERATE(
      Row{"DataType: b, Grouping: raggedn, Gated: halves", "BBS_BH_Gated1_RaggedN"},
      Row{"DataType: F8, DestDataType: b, MXBlockA: [128, 128], MXBlockB: 128, DataTypeMXSA: s, "
          "DataTypeMXSB: s, Grouping: Masked",
          "F8BS_BH_Masked_BSA128x128S_BSB1x128S"},
      Row{"DataType: h, DataTypeA: I4, UseScaleAB: Block, ScaleBlockSizeA: 128, ScaleZeroPointA: "
          "True",
          "I4H_HHS_BH_BSA1x128H_ZP"},
      Row{"DataType: b, DataTypeA: I4, ScaleBlockSizeA: -1, ScaleZeroPointA: Offset, UseScaleAB: "
          "Scalar",
          "I4B_BBS_BH_SAB_BSA1xKB_ZO"},
      Row{"DataType: b, DataTypeA: F4, MXBlockA: 32, Grouping: RaggedK",
          "F4B_BBS_BH_RaggedK_BSA1x32E8"},
      Row{"DataType: F8, DestDataType: b, MXBlockA: 32, MXBlockB: 32",
          "F8BS_BH_BSA1x32E8_BSB1x32E8"},
      Row{"DataType: F4, DataTypeB: F8, DestDataType: b, MXBlockA: 32, MXBlockB: 32",
          "F4F8_F8BS_BH_BSA1x32E8_BSB1x32E8"},
      Row{"DataType: b, DataTypeA: 21, MXBlockA: 16, DataTypeMXSA: F8", "F4B_BBS_BH_BSA1x16F8"});
  INFO(keys);
  const Config config = read(linearLayer(keys));
  const Problem& problem = config.problems.at(0);
  const ProblemType& type = problem.type;
  CHECK(problem.operation == "Cijk_Alik_Bljk_" + name + "_UserArgs");
  CHECK((problem.groups[0].unsupported.empty() && config.keysWithoutEffect.empty() &&
         !whyUnsupported(type)));
  CHECK(needsSecondFormat(type));
  CHECK(decode<Case>(encode(Case{type})).type == type);
  const std::string written = problemTypeKeys(problem, config.dialect).text();
  CHECK(read({.type = written.substr(1, written.size() - 2)}).problems.at(0).type == type);

  const auto sizes =
      importedLogsOf(
          fmt::format(
              "m,n,k,batch,trans_a,a_type,b_type,d_type,epilogue\n16,8,200,4,T,{},{},{},{}\n",
              nameOf(type.a.stored), nameOf(type.b.stored), nameOf(type.output),
              featureWords(type, Activation::None)))
          .ranked({});
  REQUIRE(sizes.size() == 1);
  const Problem imported = read(logs::configText(sizes, "5")).problems.at(0);
  CHECK(imported.type == type);
  CHECK(imported.groups.at(0).sizes == std::vector{denseShape(type, 16, 8, 4, 200)});
}

TEST_CASE("sizes get the layouts of their features") {
  const Shape shape =
      groupOf(linearLayer(
                  "DataType: b, DataTypeA: F4, MXBlockA: 32, Grouping: RaggedN, Gated: Interleaved",
                  "Exact: [5762, 100, 32, 2880]"))
          .sizes.at(0);
  CHECK(shape.a == Strides{1, 2944, int64_t{2944} * 5768});
  CHECK(shape.b == Strides{1, 2880, 0});
  CHECK(shape.d == Strides{1, 2881, 0});
}

TEST_CASE("sizes that were meant for any type are raised to suit a gate and a packed weight") {
  const Config config = read(linearLayer("DataType: b, DataTypeA: F4, MXBlockA: 32, Gated: Halves",
                                         "Exact: [7, 8, 1, 8, 8, 8, 200, 8]"));
  const Shape shape = config.problems.at(0).groups.at(0).sizes.at(0);
  CHECK((shape.m == 8 && shape.a.ld == 256));
  CHECK(config.notices.size() == 2);
}

TEST_CASE("bad keys and sizes of a model's type get an error that names the cause") {
  const auto error = [](const std::string& keys, const std::string& sizes = "Exact: [8, 8, 1, 8]") {
    return errorOf(linearLayer("DataType: b, " + keys, sizes).text());
  };
  const std::string int4 = "DataTypeA: I4, ScaleBlockSizeA: ";
  CHECK_THAT(error("Grouping: True"), containing("RaggedM, RaggedN, RaggedK, Masked"));
  CHECK_THAT(error("Grouping: Masked, StridedBatched: False"),
             containing("Grouping needs Batched: True"));
  CHECK_THAT(error("Gated: True"), containing("'Halves', 'Interleaved'"));
  CHECK_THAT(error(int4 + "96"), containing("ScaleBlockSizeA") && containing("a power of two"));
  CHECK_THAT(error(int4 + "64, ScaleZeroPointA: maybe"), containing("False, True or Offset"));
  CHECK_THAT(error("DataTypeA: F8, MXBlockA: [100, 128]"),
             containing("[rows, depth] in powers of two"));
  CHECK_THAT(error(int4 + "64", "Exact: {sizes: [8, 8, 1, 8], stridesA: [1, 200]}"),
             containing("a multiple of 128"));
  CHECK_THAT(error("Grouping: RaggedK", "Exact: [8, 8, 1, 3000000000]"), containing("32-bit"));
}

TEST_CASE("features that do not go together are refused by name") {
  const auto reason = [](const std::string& keys) {
    const Problem problem = read(linearLayer(keys)).problems.at(0);
    const std::vector<std::string>& unsupported = problem.groups[0].unsupported;
    return unsupported.empty() ? whyUnsupported(problem.type).value_or("none") : unsupported[0];
  };
  const std::string int4 = "DataTypeA: I4, ScaleBlockSizeA: ";
  CHECK_THAT(reason("DataType: b, " + int4 + "16"), containing("per 1 x 32, 64"));
  CHECK_THAT(reason("DataType: s, " + int4 + "32"), containing("fp16 or bf16"));
  CHECK_THAT(reason("DataType: b, TransposeA: False, " + int4 + "32"), containing("K-major"));
  CHECK_THAT(reason("DataType: b, DataTypeA: F4"), containing("fp4 without block scales"));
  CHECK_THAT(reason("DataType: b, DataTypeA: F4, MXBlockA: 16"), containing("e8m0 per 1 x 32"));
  CHECK_THAT(reason("DataType: F8, DestDataType: b, MXBlockA: 32"),
             containing("both operands need e8m0"));
  CHECK_THAT(reason("DataType: F8, DestDataType: b, MXBlockA: 128"), containing("e8m0 per 1 x 32"));
  CHECK_THAT(reason("DataType: F4, DestDataType: s, MXBlockA: 32"), containing("(DataType: F4)"));
  CHECK_THAT(reason("DataType: b, Gated: Halves, Activation: True, ActivationType: all"),
             containing("an activation beside a gate"));
  CHECK_THAT(reason("DataType: b, Gated: Halves, Grouping: RaggedM"), containing("groups along M"));
  CHECK_THAT(reason("DataType: b, Grouping: RaggedN, BatchInvariant: True"),
             containing("batch invariance"));
}

}  // namespace
}  // namespace gemmtune::test
