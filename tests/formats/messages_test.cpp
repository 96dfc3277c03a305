// The wording of errors and notices about a config's keys and values.
#include <utility>

#include "formats/configs.h"
#include "support/catch.h"

namespace gemmtune::test {

using Refusals = std::vector<std::pair<Parts, std::string>>;

TEST_CASE("an error says what is wrong and what would be valid") {
  const Refusals cases{
      {{.globals = "GemmtuneFormat: 2"},
       "1: this config is in format 2, and this gemmtune reads formats up to 1; it needs a newer "
       "release"},
      {{.globals = "MinimumRequiredVersion: 6.0.0"},
       "1: this config needs Tensile 6.0.0; gemmtune reads configs for 4.x and 5.x"},
      {{.globals = "MinimumRequiredVersion: new"},
       "1: MinimumRequiredVersion must be a version such as 4.33.0, not 'new'"},
      {{.globals = "DataInitTypeA: 22"},
       "1: DataInitTypeA must be a data code from 0 to 21 or 23 to 27, such as 0 (zero), 1 (one) "
       "or 21 (random), not '22'"},
      {{.globals = "DataInitTypeBeta: 12"},
       "1: DataInitTypeBeta must be a data code for one value, such as 0 (zero), 1 (one), 2 (two) "
       "or 17 (-1), not '12'"},
      {{.globals = "CEqualD: 1", .sizes = "Exact: [8, 8, 1, 8, 9, 8, 8, 8]"},
       "6: CEqualD makes C and D one buffer, so their strides must be equal; here ldc is 8 and ldd "
       "is 9"},
      {{.type = "Batched: 1"}, "3: a ProblemType needs a DataType, such as `DataType: s`"},
      {{.type = "DataType: fp32"},
       "3: DataType must be one of S, D, C, Z, H, 4xi8, I, B, I8, X, F8, B8, F8B8, B8F8, not "
       "'fp32'"},
      {{.type = "DataType: b"},
       "3: with DataType B, DestDataType/ComputeDataType must be B/S or S/S or H/S, not B/B"},
      {{.type = "DataType: s, TransposeA: N"}, "3: TransposeA must be True or False, not 'N'"},
      {{.type = "DataType: s, StridedBatched: 0"}, "3: StridedBatched: False needs Batched: True"},
      {{.type = "DataType: s, SetConstStrideA: [[1, 0]]"},
       "3: an item of SetConstStrideA must be [index, stride], with each index of 0, 2 at most "
       "once, not [1, 0]"},
      {{.fork = "DepthV: [8]"},
       "4: unknown key 'DepthV' in the solution parameters (the nearest is DepthU); "
       "--allow-unknown ignores it"},
      {{.fork = "DepthU: 8"}, "4: DepthU must be a list of values in brackets, not '8'"},
      {{.fork = "DepthU: "}, "4: DepthU must be a list of values in brackets, not empty"},
      {{.fork = "StaggerUMapping: [5]"},
       "4: a value of StaggerUMapping must be an integer from 0 to 4, not '5'"},
      {{.fork = "ThreadTile: [4, 4]"},
       "4: a value of ThreadTile must be a list of 2 integers from 1 to 1024, not '4'"},
      {{.fork = "Groups: [[]]"}, "4: an item of Groups must be a list of one or more maps, not []"},
      {{.sizes = "Exact: [8, 8, 8]"},
       "6: with Batched: True, an Exact size must be [M, N, batch, K] or [M, N, batch, K, ldd, "
       "ldc, lda, ldb], not [8, 8, 8]"},
      {{.sizes = "Exact: [8, -1, 1, 8]"},
       "6: a size must be an integer from 0 to 1099511627776, not '-1'"},
      {{.sizes = "Exact: [1,024, 1, 8]"},
       "6: '024' has a leading zero, which YAML reads as octal; write plain decimal digits, "
       "without thousands separators"},
      {{.sizes = "Exact: {sizes: [8, 8, 1, 8], strideA: [1]}"},
       "6: unknown key 'strideA' in an Exact map (the nearest is stridesA)"},
      {{.sizes = "exact: [8, 8, 1, 8]"},
       "6: unknown key 'exact' in ProblemSizes (the nearest is Exact)"},
      {{.sizes = "Range: [[8, 0, 64]]"},
       "6: the range [8, 0, 64] never ends; its step must be above 0"},
      {{.sizes = "Range: [[0, 64]]"}, "6: the range [0, 64] never ends; its step must be above 0"},
      {{.sizes = "Range: [[8], 64]"},
       "6: an entry of a Range must be a list such as [64], or the position of an earlier entry to "
       "copy, from 0, not '64'"},
      {{.rest = "    - Exact: [8, 8, 1, 8]"},
       "7: Exact belongs in ProblemSizes, but its indentation puts it in BenchmarkFinalParameters"},
      {{.rest = "    JoinParameters:\n      ForkParameters:"},
       "8: the indentation puts ForkParameters inside JoinParameters, where nothing reads it"},
      {{.rest = "LibraryLogic: {ScheduleName: ../up}"},
       "7: ScheduleName must be fit to start a file name: 1 to 100 characters, without /, not "
       "'../up'"},
  };
  for (const auto& [parts, message] : cases) {
    CHECK(firstLineOf(errorOf(parts.text())) == "c.yaml:" + message);
  }
  CHECK(firstLineOf(errorOf("BenchmarkProblem: []")) ==
        "c.yaml:1: the config has no BenchmarkProblems: unknown key 'BenchmarkProblem' in the top "
        "level (the nearest is BenchmarkProblems)");
  CHECK(firstLineOf(errorOf(Parts{.type = "DataType: s, UseBias: 1"}.text(),
                            {.dialect = Dialect::Classic})) ==
        "c.yaml:3: the classic dialect cannot express bias, scales or activations; read this "
        "config with --dialect lite");
}

TEST_CASE("what is dropped, replaced or misleading gets one notice") {
  const Refusals cases{
      {{.globals = "DataTypeInitAlpha: 1"},
       "1: ignored: unknown key 'DataTypeInitAlpha' in GlobalParameters (the nearest is "
       "DataInitTypeAlpha)"},
      {{.globals = "DepthU: 8"},
       "1: ignored: DepthU belongs in the solution parameters, not in GlobalParameters"},
      {{.globals = "Device: 0, Device: 1"},
       "1: Device is repeated, and replaces its earlier value"},
      {{.globals = "PinClocks: True"}, "1: PinClocks is ignored: gemmtune never changes clocks"},
      {{.globals = "DataInitTypeA: 3, DataInitTypeB: 0"},
       "1: zeros, constants and small integers as inputs can time faster than real data; without "
       "DataInitTypeA, B and AB the inputs are random"},
      {{.type = "DataType: s, Batched: 1, Activation: True"},
       "3: there is no activation without `ActivationType: all`"},
      {{.fork = "LdsBlockSizePerPad: [128]"},
       "4: LdsBlockSizePerPad is read as LdsBlockSizePerPadA and B"},
      {{.fork = "ProblemSizes: [Exact: [1], Exact: [2]]"},
       "4: ignored: ProblemSizes belongs in BenchmarkFinalParameters, not in the solution "
       "parameters"},
      {{.sizes = ""}, "4: this group has no sizes"},
      {{.rest = "    - ProblemSizes: []"}, "7: ignored: only a group's first ProblemSizes counts"},
      {{.rest = "    JoinParameters: [MacroTile]\n  - JoinParameters: [DepthU]"},
       "7: JoinParameters is retired, and is dropped (and 1 more like it)"},
      {{.rest = "    CustomKernels: ['*']"},
       "7: CustomKernels are Tensile's own assembly, and are left out"},
  };
  for (const auto& [parts, notice] : cases) {
    CHECK(read(parts).notices == std::vector{"c.yaml:" + notice});
  }
  CHECK(read(Parts{.globals = "DataInitTypeA: 0, SyncsPerBenchmark: 0"}).notices.empty());
}

TEST_CASE("an unknown solution parameter can be allowed, and still counts") {
  const Config config = read(Parts{.fork = "DepthV: [8, 16]"}, {.allowUnknown = true});
  CHECK(config.problems[0].groups[0].permutations == 2);
  CHECK(config.notices ==
        std::vector<std::string>{"c.yaml:4: ignored: unknown key 'DepthV' in the solution "
                                 "parameters (the nearest is DepthU)"});
}

TEST_CASE("no key of a problem type is passed over") {
  const auto typed = [](const std::string& keys) {
    return Parts{.type = "DataType: s, Batched: 1, " + keys};
  };
  for (const char* key : {"transposeB", "TransposB", "transpose_b", "TRANSPOSEB"}) {
    CHECK_THAT(errorOf(typed(key + std::string(": False")).text(), {.allowUnknown = true}),
               containing(key) && containing("the nearest is Transpose"));
  }
  for (const std::string keys :
       {"UseGateResidual: True", "FusedGemmA2A: True", "UseScaleAB: Block", "ScaleBlockSizeA: 32",
        "DataTypeA: I4", "DataTypeB: 21", "B2BGemm: True", "UseSoftmax: True", "RowMajor: False"}) {
    CAPTURE(keys);
    const std::vector<std::string> refused = groupOf(typed(keys)).unsupported;
    REQUIRE(refused.size() == 1);
    CHECK_THAT(refused[0], containing(keys.substr(0, keys.find(':'))));
  }
  const Config plain = read(typed("UseGateResidual: False, isMixMode: False, DataTypeMXSA: E8"));
  CHECK((plain.notices.empty() && plain.problems[0].groups[0].unsupported.empty()));
  CHECK_THAT(errorOf(Parts{.rest = "  - TransposeA: True"}.text()),
             containing("TransposeA belongs in a ProblemType, not in a group"));
}

TEST_CASE("a key that may change the mathematics or the sizes is an error wherever it strays") {
  const Refusals cases{
      {{.rest = "    transposeA: True"},
       "the nearest is TransposeA, which belongs in a ProblemType"},
      {{.rest = "    TransA: True"}, "the nearest is TransposeA"},
      {{.rest = "    ProblemType: {TransposeA: True}"}, "the first item of its list"},
      {{.rest = "  - benchmarkFinalParameters: [ProblemSizes: []]"},
       "the nearest is BenchmarkFinalParameters"},
      {{.rest = "  - ProblemSizes: [Exact: [4, 4, 1, 4]]"}, "belongs in BenchmarkFinalParameters"},
      {{.rest = "  - ForkParameters: [ProblemSizes: [Exact: [4, 4, 1, 4]]]"},
       "not in ForkParameters"},
      {{.rest = "    - ProblemSizes: [Exact: [4, 4, 1, 4]]"}, "a group has one ProblemSizes"},
      {{.rest = "    - exact: [4, 4, 1, 4]"}, "the nearest is Exact"},
      {{.rest = "    - activationArgs: [[Enum: relu]]"}, "the nearest is ActivationArgs"},
      {{.rest = "    - TransposeA: True"}, "belongs in a ProblemType"},
      {{.globals = "data_type: h"}, "the nearest is DataType"},
      {{.fork = "TransposeA: [True]"}, "belongs in a ProblemType"},
      {{.rest = "TransposeA: True"}, "belongs in a ProblemType"},
      {{.rest = "problem_sizes: [Exact: [4, 4, 1, 4]]"}, "the nearest is ProblemSizes"},
      {{.rest = "benchmarkProblems: [[{DataType: d}]]"}, "the nearest is BenchmarkProblems"},
      {{.rest = "libraryLogic:"}, "the nearest is LibraryLogic"},
  };
  for (const auto& [parts, error] : cases) {
    CAPTURE(parts.text());
    CHECK_THAT(errorOf(parts.text(), {.allowUnknown = true}), containing(error));
  }
  CHECK(read(Parts{.rest = "    Owner: me"}).notices.size() == 1);
  CHECK_THAT(groupOf({.type = "DataType: s, Batched: 1, TransA: True"}).unsupported.at(0),
             containing("the nearest is TransposeA"));
  const Config anchored =
      read("problem_sizes: &one\n  Exact: [4, 4, 1, 4]\ndata_type: &type d\n" +
           Parts{.type = "DataType: *type, Batched: 1", .sizes = "*one"}.text());
  CHECK(anchored.problems.at(0).groups.at(0).sizes.at(0).m == 4);
}

TEST_CASE("TensileLite 5's newer parameters are known") {
  const Group group = groupOf({.fork = "StreamKWorkStealing: [0, 1], CompactLoopStore: [False], "
                                       "TileProcessingStrategy: [None, StreamK]"});
  CHECK(group.permutations == 4);
  CHECK(textOf(group.axes) == "(StreamK=0;)(StreamK=3;) ");
}

}  // namespace gemmtune::test
