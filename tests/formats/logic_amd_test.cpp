// Logic for AMD GPUs, which holds Tensile's parameters beside ours. tests/tensile asks Tensile.
#include "formats/configs.h"
#include "formats/logic/merge.h"
#include "formats/logic/tensile_solution.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

constexpr const char* kHalves =
    "DataType: h, HighPrecisionAccumulate: 1, TransposeA: 1, TransposeB: 0, Batched: 1";

Logic amdLogic(const std::string& architecture, const std::string& type, const Parameters& mfma,
               const std::string& sizes = "Exact: [512, 256, 1, 8192]") {
  const Config config = read(Parts{.type = type, .sizes = sizes});
  Logic logic{config.dialect,     "mine",
              architecture,       "Some GPU",
              config.problems[0], {{{"mfma", mfma, {}, "first"}}}};
  logic.units = 104;
  for (const Shape& shape : logic.problem.groups[0].sizes) logic.rows.push_back({shape, 0, 1000});
  respellForTensile(logic);
  return logic;
}

std::string tensileValues(const Logic& logic, std::initializer_list<const char*> names) {
  const yaml::FlowMap keys = tensileKeysOf(logic).at(0);
  std::string text;
  for (const char* name : names) {
    text += (text.empty() ? "" : " ") + (keys.find(name) != nullptr ? *keys.find(name) : "-");
  }
  return text;
}

std::string withText(std::string text, std::string_view old, std::string_view now) {
  return text.replace(text.find(old), old.size(), now);
}

Parameters tileOf(const IntList& instruction, int64_t depth, Parameters others = {}) {
  others.insert({{"MatrixInstruction", instruction}, {"DepthU", depth}, {"TransposeLDS", 1}});
  return others;
}

TEST_CASE("Tensile is given our instruction, tile and depth where it can build them") {
  const auto geometry = [](const Logic& logic) {
    return tensileValues(logic, {"KernelLanguage", "MatrixInstruction", "MIWaveTile", "MIWaveGroup",
                                 "DepthU", "1LDSBuffer"});
  };
  CHECK(geometry(amdLogic("gfx942", kHalves, tileOf({32, 32, 8, 1, 1, 2, 3, 2, 1}, 32))) ==
        "Assembly [32, 32, 8, 1] [2, 3] [2, 1] 32 0");
  // Its second buffer starts at a power of two.
  CHECK(geometry(amdLogic("gfx942", kHalves, tileOf({16, 16, 16, 1, 1, 5, 4, 2, 2}, 64))) ==
        "Assembly [16, 16, 16, 1] [5, 4] [2, 2] 64 1");
  // It cannot share 16 x 16 halves among 256 threads.
  CHECK(geometry(amdLogic("gfx942", kHalves, tileOf({16, 16, 16, 1, 1, 1, 1, 1, 4}, 16))) ==
        "Assembly [16, 16, 16, 1] [1, 1] [1, 4] 32 0");
  CHECK(geometry(amdLogic("gfx90a", "DataType: I8, DestDataType: I, Batched: 1",
                          tileOf({16, 16, 32, 1, 1, 2, 2, 2, 2}, 64))) ==
        "Assembly [16, 16, 16, 1] [2, 2] [2, 2] 64 0");
  CHECK(geometry(amdLogic("gfx950", kHalves, tileOf({16, 16, 32, 1, 1, 2, 2, 2, 2}, 32))) ==
        "Source - - - 32 0");
}

TEST_CASE("a split that fills the device is, to Tensile, the least count among its rows") {
  const Parameters filling = tileOf({16, 16, 16, 1, 1, 4, 4, 2, 2}, 32, {{"GlobalSplitU", -2}});
  const auto splitAt = [&](const char* sizes) {
    return tensileValues(amdLogic("gfx90a", kHalves, filling, sizes),
                         {"GlobalSplitU", "GlobalSplitUAlgorithm"});
  };
  CHECK(splitAt("Exact: [512, 256, 1, 8192]") == "26 MultipleBuffer");
  CHECK(splitAt("Exact: [512, 256, 1, 8192], Exact: [128, 128, 1, 640]") == "5 MultipleBuffer");
  CHECK(splitAt("Exact: [4096, 4096, 1, 8192]") == "- -");
}

TEST_CASE("AMD logic gives back our own parameters, and keeps an edit of Tensile's") {
  const Logic logic = amdLogic("gfx942", kHalves, tileOf({16, 16, 16, 1, 1, 1, 1, 1, 4}, 16));
  const std::string text = logicText(logic);
  CHECK_THAT(text, containing("GemmtuneFormat: 2"));
  const Logic again = readLogicText("l.yaml", text);
  CHECK(identityOf(again.solutions.at(0)) == identityOf(logic.solutions[0]));
  CHECK(logicText(again) == text);

  const std::string edited = withText(text, "\n    DepthU: 32", "\n    DepthU: 64");
  const Logic changed = readLogicText("l.yaml", edited);
  CHECK(changed.solutions.at(0).hasParametersOf(logic.solutions[0]));
  CHECK(logicText(changed) == edited);

  CHECK_THROWS_WITH(readLogicText("l.yaml", withText(text, "{DepthU: 16", "{Novel: 16")),
                    containing("this gemmtune has no parameter Novel"));
}

TEST_CASE("AMD logic of the first release opens whole, and gains Tensile's keys when written") {
  const Logic old = readLogicText("l.yaml", R"(
- {MinimumRequiredVersion: 4.33.0, GemmtuneFormat: 1, GemmtuneDialect: lite,
   GemmtuneArchitecture: gfx90a}
- mine
- gfx90a
- [Some GPU]
- {DataType: 0, Batched: true, UseBias: 0}
- - {GemmtuneFamily: mfma, KernelLanguage: Assembly, CustomKernelName: "", DepthU: 24,
     MatrixInstruction: [32, 32, 2, 1], ThreadTile: [1, 32], WorkGroup: [64, 4, 1],
     MIBlock: [32, 32, 2, 1, 1, 1], MIWaveTile: [1, 1], MIWaveGroup: [2, 2], Novel: 3}
- [2, 3, 0, 1]
- [[[8, 8, 1, 8], [0, 2.5]]]
- null
)");
  const Solution solution{"mfma",
                          {{"DepthU", 24},
                           {"MatrixInstruction", IntList{32, 32, 2, 1}},
                           {"ThreadTile", IntList{1, 32}},
                           {"WorkGroup", IntList{64, 4, 1}}}};
  CHECK(old.solutions.at(0).hasParametersOf(solution));
  CHECK(old.solutions[0].kept.text() == "{Novel: 3}");
  const std::string text = logicText(old);
  CHECK_THAT(text, containing("GemmtuneFormat: 2") && containing("MIInputPerThread: 1"));
  CHECK(identityOf(readLogicText("l.yaml", text).solutions.at(0)) == identityOf(old.solutions[0]));
}

TEST_CASE("AMD logic spells a problem type as Tensile takes it") {
  const char* narrowing = "DataType: I8, DestDataType: I8, ComputeDataType: I, Batched: 1";
  const Logic logic = amdLogic("gfx942", narrowing, {});
  CHECK(logic.dialect == Dialect::Lite);
  const Logic again = readLogicText("l.yaml", logicText(logic));
  CHECK(again.problem.operation == "Cijk_Ailk_Bjlk_I8BH_UserArgs");
  CHECK(isSameTable(again, logic));
  CHECK(amdLogic("sm_90", narrowing, {}).problem.operation == "Cijk_Ailk_Bjlk_I8I8I_B");
}

TEST_CASE("FNUZ logic is classic where the target has no instruction for it, if that can be") {
  const std::string fnuz = "DataType: F8N, ComputeDataType: s, Batched: 1, DestDataType: ";
  CHECK(amdLogic("gfx942", fnuz + "s", {}).dialect == Dialect::Lite5);
  for (const char* architecture : {"gfx906", "gfx90a:xnack-", "gfx950", "gfx1201"}) {
    const Logic logic = amdLogic(architecture, fnuz + "s", {});
    CHECK(logic.dialect == Dialect::Classic);
    CHECK(isSameTable(readLogicText("l.yaml", logicText(logic)), logic));
  }
  for (const char* onlyLite :
       {"b", "s, UseBias: 1", "s, GroupedGemm: 1", "s, DataTypeA: h",
        "s, MXBlockA: 128, MXBlockB: 128, DataTypeMXSA: S, DataTypeMXSB: S"}) {
    CHECK(amdLogic("gfx950", fnuz + onlyLite, {}).dialect == Dialect::Lite5);
  }
}

// The values are those of hipBLASLt's logic for this type, in its folders gfx950 and gfx1201.
TEST_CASE("OCP fp8 logic has the instruction's keys as TensileLite 5 writes them") {
  const char* ocp =
      "DataType: F8, MacDataTypeA: F8, DestDataType: b, ComputeDataType: s, TransposeA: 1, "
      "TransposeB: 0, Batched: 1";
  const auto values = [](const Logic& logic) {
    CHECK_THAT(logicText(logic), containing("DataType: 15") && containing("DataTypeB: 15"));
    return tensileValues(logic, {"EnableMatrixInstruction", "MIBlock", "MIInputPerThread",
                                 "LocalReadVectorWidth", "WavefrontSize", "WorkGroup"});
  };
  CHECK(values(amdLogic("gfx950", ocp, tileOf({16, 16, 128, 1, 1, 4, 4, 2, 2}, 128))) ==
        "true [16, 16, 128, 1, 1, 1] 32 16 64 [32, 8, 1]");
  CHECK(values(amdLogic("gfx1201", ocp, tileOf({16, 16, 16, 1, 1, 8, 2, 1, 4}, 32))) ==
        "true [16, 16, 16, 1, 1, 1] 8 8 32 [16, 8, 1]");
}

}  // namespace
}  // namespace gemmtune::test
