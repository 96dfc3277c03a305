// What the keys of a valid config mean.
#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "base/files.h"
#include "formats/configs.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

using Texts = std::vector<std::string>;
using Cases = std::vector<std::array<std::string, 2>>;

std::string sizesOf(const Parts& parts) {
  Texts sizes;
  for (const Shape& s : groupOf(parts).sizes) {
    sizes.push_back(fmt::format("{},{},{},{}", s.m, s.n, s.batch, s.k));
  }
  return fmt::format("{}", fmt::join(sizes, " "));
}

Problem problemOf(const std::string& type, const std::string& globals = {}) {
  return read(Parts{.globals = globals, .type = type + ", Batched: 1, TransposeB: 0"}).problems[0];
}

}  // namespace

TEST_CASE("Exact and Range expand as in Tensile") {
  const Cases cases{
      {"Exact: [1, 2, 3, 4], Exact: [1, 2, 3, 4]", "1,2,3,4 1,2,3,4"},
      {"Exact: [0, 2, 1, 0], Range: [[5]]", "5,5,5,5 0,2,1,0"},
      {"Range: [[4, 13], [2], [1], 1]", "4,2,1,2 8,2,1,2 12,2,1,2"},
      {"Range: [[1, 2], [3, 4, 7], [9]]", "1,3,9,1 2,3,9,2 1,7,9,1 2,7,9,2"},
      {"Range: [[1], 0, 0, [16, 16, 16, 200]]", "1,1,1,16 1,1,1,32 1,1,1,64 1,1,1,112 1,1,1,176"},
      {"Range: [[64, 0, 8], 0, [1], 0]", "64,64,1,64"},
      {"MinStride: [1, 1, 1, 1], Exact: {sizes: [1, 2, 3, 4], count: 7}", "1,2,3,4"},
  };
  for (const auto& [sizes, expected] : cases) CHECK(sizesOf({.sizes = sizes}) == expected);
  CHECK(sizesOf({.type = "DataType: s", .sizes = "Exact: [1, 2, 3]"}) == "1,2,1,3");
  CHECK(sizesOf({.globals = "SortProblems: True", .sizes = "Range: [[5]], Exact: [1, 2, 3, 4]"}) ==
        "1,2,3,4 5,5,5,5");
  CHECK(planOf(read("BenchmarkProblems: [[DataType: s]]")) ==
        "classic beta 2 logic none\n"
        "Cij_Aik_Bjk_SB 1 64x64x64 128x128x128 256x256x256 448x448x448 \n");
}

TEST_CASE("leading dimensions are raised, with one notice for a group") {
  const Config config =
      read(Parts{.sizes = "Exact: [8, 4, 2, 6, 9, 10, 7, 5], Exact: [8, 4, 2, 6, 1, 8, 8, 6], "
                          "Exact: [8, 4, 2, 6, 0, -1, 0, 0]"});
  const std::vector<Shape>& sizes = config.problems[0].groups[0].sizes;
  CHECK(sizes[0] == Shape{8, 4, 2, 6, {1, 8, 48}, {1, 6, 24}, {1, 10, 40}, {1, 9, 36}});
  CHECK(sizes[2] == denseShape(config.problems[0].type, 8, 4, 2, 6));
  CHECK(config.notices == Texts{"c.yaml:6: lda 7 is too small for 8x4x6 (batch 2) and is raised to "
                                "8; 2 of the group's 3 sizes have a leading dimension raised"});
}

TEST_CASE("strides come from an Exact map and from SetConstStride") {
  const Shape shape =
      groupOf({.type = "DataType: s, Batched: 1, TransposeA: 1, SetConstStrideB: [[2, 0], [3, 50]]",
               .sizes = "Exact: {sizes: [8, 4, 2, 6], stridesA: [2], stridesC: [-1, 3, 100]}"})
          .sizes[0];
  CHECK(shape == Shape{8, 4, 2, 6, {2, 12, 96}, {1, 50, 0}, {1, 3, 100}, {1, 8, 32}});
  CHECK(groupOf({.sizes = "Exact: [4e9, 4e9, 1, 4e9]"}).sizes[0].d.batch == INT64_MAX);
}

TEST_CASE("Common, Fork and Groups make the axes") {
  const Group group = groupOf(
      {.fork =
           "Groups: [[{DepthU: 4, WorkGroup: [8, 8, 1]}, {VectorStore: 1}]], DepthU: [2], "
           "DepthU: [8, 16.0], OptNoLoadLoop: [1, 2, 3], StaggerU: [], MatrixInstruction: [[-1]]",
       .rest = "    BenchmarkCommonParameters:\n"
               "    - {PrefetchGlobalRead: [True, off], DepthU: [1, 2, 3], StaggerU: [2, 4]}\n"});
  CHECK(textOf(group.axes) ==
        "(PrefetchGlobalRead=1;)(PrefetchGlobalRead=0;) (DepthU=8;)(DepthU=16;) "
        "(MatrixInstruction=[];) (DepthU=4;WorkGroup=[8, 8, 1];)() ");
  CHECK(group.permutations == 2 * 2 * 3 * 2);
  CHECK(group.parameterNames == Texts{"DepthU", "MatrixInstruction", "OptNoLoadLoop",
                                      "PrefetchGlobalRead", "VectorStore", "WorkGroup"});
}

TEST_CASE("the dialect is inferred, and brings its defaults") {
  const auto dialectOf = [](const Parts& parts) { return nameOf(read(parts).dialect); };
  CHECK(dialectOf({}) == "classic");
  CHECK(dialectOf({.globals = "NewClient: 2"}) == "classic");
  CHECK(dialectOf({.fork = "Groups: [[VectorWidthA: 1]]"}) == "lite");
  CHECK(dialectOf({.fork = "VectorWidthA: [1], EdgeType: [Branch], LoopTail: [1]"}) == "classic");
  CHECK(dialectOf({.globals = "GemmtuneFormat: 1", .fork = "VectorWidthA: [1]"}) == "classic");
  CHECK(dialectOf({.globals = "GemmtuneFormat: 1",
                   .type = "DataType: s, Batched: 1, UseBias: 1"}) == "lite");
  CHECK(dialectOf({.globals = "MinimumRequiredVersion: 5.0.0"}) == "lite5");
  CHECK(dialectOf({.fork = "AdaptiveGemmGSUA: [1]"}) == "lite5");
  CHECK(dialectOf({.type = "DataType: F8N, DestDataType: s, Batched: 1"}) == "lite5");

  CHECK(read(Parts{}).settings.maxWorkspaceBytes == 32 << 20);
  CHECK(groupOf({}).defaults.empty());
  const Config lite = read(Parts{}, {.dialect = Dialect::Lite});
  CHECK(lite.settings.maxWorkspaceBytes == 128 << 20);
  CHECK(lite.problems[0].operation == "Cijk_Ailk_Bljk_SB_UserArgs");
  CHECK(textOf({{lite.problems[0].groups[0].defaults}}) ==
        "(DepthU=16;GlobalSplitUAlgorithm=MultipleBuffer;TransposeLDS=-1;) ");
}

TEST_CASE("types are read in every spelling") {
  using enum DataType;
  for (const char* spelling : {"h", "H", "Half", "4", "tensileDataTypeHalf"}) {
    CHECK(problemOf(fmt::format("DataType: {}", spelling)).type.compute == F16);
  }
  CHECK(problemOf("DataType: h, HighPrecisionAccumulate: 1").type ==
        ProblemType{{F16, F16}, {F16, F16}, F16, F32});
  CHECK(problemOf("DataType: s, F32XdlMathOp: x").type ==
        ProblemType{{F32, TF32}, {F32, TF32}, F32, F32});
  CHECK(problemOf("DataType: s, TripleTF32: True").type ==
        ProblemType{{F32, TF32x3}, {F32, TF32x3}, F32, F32});
  for (const char* others : {"DataType: h", "DataType: s, F32XdlMathOp: x"}) {
    CHECK_THROWS_WITH(problemOf(fmt::format("{}, TripleTF32: True", others)),
                      containing("TripleTF32 needs fp32"));
  }
  CHECK(problemOf("DataType: F8B8, DestDataType: s").type ==
        ProblemType{{F8Fnuz, F8Fnuz}, {BF8Fnuz, BF8Fnuz}, F32, F32});
  CHECK(problemOf("DataType: F8B8, DestDataType: s", "MinimumRequiredVersion: 5.0.0").type ==
        ProblemType{{F8, F8}, {BF8, BF8}, F32, F32});
  CHECK(problemOf("DataType: h, DataTypeA: 11, DestDataType: s").type ==
        ProblemType{{F8Fnuz, F16}, {F16, F16}, F32, F32});
  CHECK(problemOf("DataType: F8, MacDataTypeB: B8, DestDataType: s").type ==
        ProblemType{{F8, F8}, {BF8, BF8}, F32, F32});
  CHECK(problemOf("DataType: 11, DestDataType: s").type.a.stored == BF8Fnuz);
  CHECK(problemOf("DataType: z, ComplexConjugateA: 1, TransposeA: 1, StridedBatched: 0, UseBeta: 0")
            .operation == "Cijk_AlikC_Bljk_Z_GB");
}

TEST_CASE("an epilogue and its cases are read") {
  using enum DataType;
  const Config config = read(Parts{
      .type =
          "DataType: h, HighPrecisionAccumulate: 1, Batched: 1, UseBias: 3, UseScaleAB: Vector, "
          "BiasDataTypeList: [b, s], UseScaleCD: 1, UseScaleAlphaVec: 1, Activation: False, "
          "ActivationType: all, UseE: 1, OutputAmaxD: 1",
      .rest = "    - BiasTypeArgs: [b]\n"
              "    - ActivationArgs: [[Enum: Relu], [Enum: none]]\n"
              "    - FactorDimArgs: [1]\n"});
  const Problem& problem = config.problems[0];
  CHECK((problem.type.a.scale == ScaleKind::Vector && problem.type.b.scale == ScaleKind::Vector));
  CHECK(problem.type.epilogue ==
        Epilogue{true, VectorSide::M, VectorSide::Either, {F32, BF16}, true, true, F16, true});
  CHECK(problem.operation ==
        "Cijk_Ailk_Bjlk_HHS_BH_BiasSB_FDMN_AuxH_AmaxD_AS_SABV_SCD_SAV_UserArgs");
  const EpilogueCases& cases = problem.groups[0].epilogueCases;
  CHECK(cases.biasTypes == std::vector{BF16});
  CHECK(cases.activations == Texts{"relu", "none"});
  CHECK(cases.vectorSides == std::vector{VectorSide::N});
}

TEST_CASE("what changes the mathematics and is not built is named") {
  const Cases cases{
      {"OperationType: TensorContraction, IndexAssignmentsA: [1, 2], IndexAssignmentsB: [0, 2]",
       "a tensor contraction that is no batched GEMM (C's first index must be one that only A "
       "has)"},
      {"OperationType: ConvolutionForward", "convolution (OperationType: ConvolutionForward)"},
      {"Sparse: 2", "sparsity (Sparse)"},
      {"SparseA: True", "sparsity (Sparse)"},
      {"Batched: True, GroupedGemm: True, Grouping: RaggedN", "GroupedGemm beside Grouping"},
      {"Fp16AltImpl: True", "fp16 multiplied as bf16 (Fp16AltImpl)"},
      {"MirrorDimsB: [3]", "mirrored dimensions (MirrorDimsB)"},
      {"ZeroPadA: [[0, 3, 1, 1]]", "zero padding (ZeroPadA)"},
      {"MXBlockA: 32", "block scaling of fp32 (MXBlockA)"},
      {"SwizzleTensorA: True", "swizzled operands (SwizzleTensorA)"},
      {"DataTypeB: F4", "fp4 in more than the weight A, as in MXFP4 x MXFP4 (DataTypeB: F4)"},
      {"DataTypeB: F6", "4- and 6-bit floats (DataTypeB: F6)"},
      {"MacDataTypeA: h", "mixed multiplication types (MacDataTypeA, MacDataTypeB)"},
  };
  for (const auto& [keys, feature] : cases) {
    CHECK(problemOf("DataType: s, " + keys).groups[0].unsupported == Texts{feature});
  }
  CHECK(problemOf("DataType: s, Sparse: 0, MirrorDimsA: [], MXBlockB: 0")
            .groups[0]
            .unsupported.empty());
  CHECK(groupOf({.fork = "Fp16AltImpl: [False, True]"}).unsupported ==
        Texts{"the solution parameter Fp16AltImpl"});
}

TEST_CASE("GlobalParameters become settings") {
  const Settings plain = read(Parts{}).settings;
  CHECK((plain.inputs.a.fill == Fill::Random && plain.inputs.c.fill == Fill::Random));
  CHECK((plain.inputs.alpha == 2 && plain.inputs.beta == 2 && plain.timed));

  const Settings s =
      read(Parts{.globals = "DataInitTypeAB: 3, DataInitTypeA: -1, DataInitTypeB: 24, "
                            "DataInitTypeC: 4, DataInitTypeAlpha: 17, DataInitTypeBeta: 0, "
                            "DataInitSeed: 5, CEqualD: 1, BufferOffsetC: 3, Device: 1, "
                            "NumBenchmarks: 2, SyncsPerBenchmark: 3, EnqueuesPerSync: 4, "
                            "NumWarmups: 5, MinFlopsPerSync: 1e9, RotatingBufferSize: 2, "
                            "FlushCount: 6, MaxWorkspaceSize: 7, ExitOnFails: 2, "
                            "CSVExportWinner: 1, CSVMergeSameProblemID: true"})
          .settings;
  CHECK((s.inputs.a.fill == Fill::Integers && s.inputs.a.value == 100));
  CHECK((s.inputs.b.fill == Fill::Cosine && std::isnan(s.inputs.c.value)));
  CHECK((s.inputs.alpha == -1 && s.inputs.beta == 0 && s.inputs.seed == 5 && s.inputs.inPlace));
  CHECK(s.inputs.offsets == std::array<int64_t, 4>{0, 0, 3, 0});
  CHECK((s.timing.samples == 6 && s.timing.launchesPerSample == 4 && s.timing.warmups == 5));
  CHECK((s.timing.flopsPerSample == 1e9 && s.timing.rotationBytes == 2 << 20));
  CHECK((s.timing.rotationCopies == 6 && s.maxWorkspaceBytes == 7 && s.exitOnFails == 2));
  CHECK((s.csvExportWinner && s.csvMergeRepeats && s.device == 1));

  CHECK_FALSE(plain.checkEveryCandidate);
  CHECK(read(Parts{.globals = "NumElementsToValidate: -1"}).settings.checkEveryCandidate);
  CHECK_FALSE(read(Parts{.globals = "SyncsPerBenchmark: 0"}).settings.timed);
  CHECK(read(Parts{.globals = "DataInitTypeA: 18", .type = "DataType: h, Batched: 1"})
            .settings.inputs.a.value == 65504);
}

TEST_CASE("the command line overrides GlobalParameters") {
  const Config config = read(Parts{.globals = "Device: 1, NumWarmups: 2"},
                             {.globalParameters = {"Device=3", "CSVExportWinner=True"}});
  CHECK((config.settings.device == 3 && config.settings.timing.warmups == 2));
  CHECK(config.settings.csvExportWinner);
  CHECK(config.notices.empty());
  CHECK(errorOf(Parts{}.text(), {.globalParameters = {"Device"}}) ==
        "--global-parameters takes Key=Value, not 'Device'");
  CHECK(firstLineOf(errorOf(Parts{}.text(), {.globalParameters = {"Device=x"}})) ==
        "--global-parameters:1: Device must be an integer from 0 to 1023, not 'x'");
}

TEST_CASE("marks, LibraryLogic and keys without effect are read") {
  CHECK_FALSE(read(Parts{}).logic);
  CHECK_FALSE(read(Parts{.rest = "LibraryLogic:\n"}).logic.value().scheduleName);
  const Config config = read(Parts{
      .globals = "KernelTime: 1, KernelTime: True",
      .rest =
          "TestParameters: {marks: [skip-gfx900, xfail]}\nLibraryClient:\nLibraryLogic:\n"
          "  {ScheduleName: a, ArchitectureName: gfx942, DeviceNames: b, LibraryType: Equality}"});
  CHECK(config.skippedArchitectures == Texts{"gfx900"});
  CHECK(config.keysWithoutEffect == Texts{"KernelTime", "marks: xfail"});
  CHECK(config.libraryClient);
  CHECK_FALSE(read(Parts{}).libraryClient);
  CHECK(config.notices.empty());
  const LogicRequest& logic = config.logic.value();
  CHECK((logic.scheduleName == "a" && logic.architectureName == "gfx942"));
  CHECK((logic.deviceNames == Texts{"b"} && logic.libraryType == "Equality"));
}

TEST_CASE("the alternate format takes its sizes from a second file") {
  const TemporaryFolder folder;
  const ReadOptions options{.alternateSizes = folder.path() / "sizes.yaml"};
  const std::string text = "ProblemType: {DataType: d}\nForkParameters: [DepthU: [4, 8]]\n";
  replaceFile(*options.alternateSizes, "- Exact: [1, 2, 3]\n");
  CHECK(planOf(read(text, options)) ==
        "classic beta 2 logic none\nCij_Aik_Bjk_DB 2 (DepthU=4;)(DepthU=8;) 1x2x3 \n");
  CHECK_THAT(errorOf(text), containing("needs a second file with the list of sizes"));
  CHECK_THAT(errorOf(Parts{}.text(), options), containing("is for the alternate format"));
  replaceFile(*options.alternateSizes, "- Exact: [1, 2, 3]\n- Exact: [1]\n");
  CHECK_THAT(errorOf(text, options), containing("sizes.yaml:2: "));
}

}  // namespace gemmtune::test
