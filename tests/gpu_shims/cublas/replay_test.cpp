// A replay must make the call that the program made.
#include "gpu_shims/cublas/fixture.h"
#include "measure/replay_peer.h"
#include "runtime/shim/settings.h"
#include "support/problem_types.h"

namespace gemmtune::test {
namespace {

class Replayer {
 public:
  // With no context, the shim passes everything on.
  Replayer(CublasProgram& program, const char* function, const char* file)
      : program_(program), vendor_{function, cublasStandIns() / file} {
    stand_in::currentGpu() = -1;
  }

  stand_in::LibraryCall replay(const Case& subject, Call call) {
    const auto peer = openReplayPeer(route, *device_);
    const auto gemms = peer->algorithmsFor(subject);
    REQUIRE(gemms.size() == 1);
    CHECK(gemms[0]->workspaceBytes(call) == route.workspaceBytes);
    call.shape = subject.shape;
    call.workspace = addressOnGpu(5);
    call.stream = streamNumbered(9);
    REQUIRE(program_.fateOf([&] { return gemms[0]->run(call), 0; }) == kPassedOn);
    return program_.machine.calls.back();
  }

 private:
  CublasProgram& program_;
  Vendor vendor_;
  std::unique_ptr<Device> device_ = openDevice({Backend::Cuda});

 public:
  Route route{.vendor = &vendor_, .device = {Backend::Cuda}, .workspaceBytes = 4096};
};

const Shape kReplayedShape{5, 6, 1, 7, {1, 8, 80}, {1, 9, 90}, {1, 10, 100}, {1, 11, 110}};

TEST_CASE("a GEMM is replayed by its function, on a handle with its settings") {
  CublasProgram program;
  Replayer replayer(program, "cublasGemmStridedBatchedEx_64", "libcublas.so.13");
  VendorSettings& settings = replayer.route.settings;
  settings[gpu_setting::kComputeType] = CUBLAS_COMPUTE_16F;
  settings[gpu_setting::kMathMode] = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  settings[gpu_setting::kAlgorithm] = CUBLAS_GEMM_DEFAULT;
  settings[gpu_setting::kAtomicsMode] = CUBLAS_ATOMICS_ALLOWED;
  Case subject{inLayout(typeOf(DataType::F16, DataType::F16, DataType::F16), 1), kReplayedShape};
  subject.shape.batch = 3;
  std::array<float, 2> scalars{};
  program.machine.inCall = [&](const stand_in::LibraryCall& call) {
    scalars = {*reinterpret_cast<const __half*>(call.words[6]),
               *reinterpret_cast<const __half*>(call.words[15])};
  };
  const auto got = replayer.replay(
      subject, {.a = addressOnGpu(1), .b = addressOnGpu(2), .d = addressOnGpu(4), .alpha = -2.5});
  const auto word = [&](size_t index) { return reinterpret_cast<void*>(got.words.at(index)); };
  CHECK(got.function == "cublasGemmStridedBatchedEx_64");
  CHECK(program.vendorGot(cublasGemmStridedBatchedEx_64, word(0), CUBLAS_OP_T, CUBLAS_OP_N, 5, 6, 7,
                          word(6), addressOnGpu(1), CUDA_R_16F, 8, 80, addressOnGpu(2), CUDA_R_16F,
                          9, 90, word(15), addressOnGpu(4), CUDA_R_16F, 11, 110, 3,
                          CUBLAS_COMPUTE_16F, CUBLAS_GEMM_DEFAULT));
  CHECK(scalars == std::array{-2.5F, 0.0F});
  using namespace stand_in;
  CHECK(got.state.at(0) == std::map<int, uint64_t>{{Stream, uint64_t{9} << 32},
                                                   {PointerMode, 0},
                                                   {MathMode, 16},
                                                   {AtomicsMode, 1},
                                                   {SmCountTarget, 0},
                                                   {WorkspaceBytes, 4096}});
}

TEST_CASE("a typed GEMM is replayed without types") {
  CublasProgram program;
  Replayer replayer(program, "cublasSgemm_v2", "libcublas.so.13");
  const auto got = replayer.replay(
      {{}, kReplayedShape}, {.a = addressOnGpu(1), .b = addressOnGpu(2), .d = addressOnGpu(4)});
  const auto word = [&](size_t index) { return reinterpret_cast<void*>(got.words.at(index)); };
  CHECK(program.vendorGot(cublasSgemm, word(0), CUBLAS_OP_N, CUBLAS_OP_N, 5, 6, 7, word(6),
                          addressOnGpu(1), 8, addressOnGpu(2), 9, word(11), addressOnGpu(4), 11));
}

TEST_CASE("a matmul is replayed with the program's descriptors and algorithm", "[lt]") {
  CublasProgram program;
  Replayer replayer(program, "cublasLtMatmul", "libcublasLt.so.13");
  const cublasLtMatmulAlgo_t algorithm{{42}};
  LtMatmul matmul(CUDA_R_8F_E4M3, CUDA_R_16BF);
  matmul.algorithm = &algorithm;
  matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU_BIAS);
  matmul.set(CUBLASLT_MATMUL_DESC_FAST_ACCUM, int8_t{1});
  matmul.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, addressOnGpu(6));
  matmul.set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, addressOnGpu(7));
  matmul.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, addressOnGpu(8));
  for (const auto mode : {CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_DESC_B_SCALE_MODE}) {
    matmul.set(mode, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
  }
  Case subject{inLayout(typeOf(DataType::F8, DataType::BF16, DataType::F32), 1),
               kReplayedShape,
               {.beta = 1, .activation = Activation::Gelu}};
  subject.shape.batch = 3;
  subject.type.setScales(ScaleKind::Vector);
  subject.type.epilogue = {
      .bias = VectorSide::M, .biasTypes = {DataType::BF16}, .activation = true};
  int64_t stride = 70;
  for (cublasLtMatrixLayout_t layout : {matmul.a, matmul.b, matmul.c, matmul.d}) {
    LtMatmul::set(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 3);
    LtMatmul::set(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stride += 10);
  }
  REQUIRE(program.fateOf(std::cref(matmul)) == kPassedOn);
  const auto original = program.machine.calls.back().state;

  VendorAlgorithm recorded{42};
  replayer.route.algorithm = &recorded;
  replayer.route.settings[gpu_setting::kComputeType] = CUBLAS_COMPUTE_32F;
  replayer.route.settings[gpu_setting::kFastAccumulation] = 1;
  Call call;
  call.epilogue[Buffer::ScaleA] = addressOnGpu(6);
  call.epilogue[Buffer::ScaleB] = addressOnGpu(7);
  call.epilogue[Buffer::Bias] = addressOnGpu(8);
  CHECK(replayer.replay(subject, call).state == original);

  // The stand-in's heuristic gives the workspace's size as the algorithm, and refuses number 1.
  recorded = {1};
  CHECK(replayer.replay(subject, call).state.back().at(0) == 4096);
  replayer.route.algorithm = nullptr;
  CHECK(replayer.replay(subject, call).state.back().at(0) == 4096);
}

TEST_CASE("block scales are served in cuBLASLt's layouts, and replayed", "[lt]") {
  CublasProgram program;
  const cublasLtMatmulAlgo_t algorithm{{42}};
  LtMatmul matmul(CUDA_R_8F_E4M3, CUDA_R_16BF);
  matmul.algorithm = &algorithm;
  const auto resize = [](cublasLtMatrixLayout_t layout, int64_t rows, int64_t columns) {
    LtMatmul::set(layout, CUBLASLT_MATRIX_LAYOUT_ROWS, rows);
    LtMatmul::set(layout, CUBLASLT_MATRIX_LAYOUT_COLS, columns);
    LtMatmul::set(layout, CUBLASLT_MATRIX_LAYOUT_LD, rows);
  };
  const auto fateWith = [&](int64_t tokens) {
    resize(matmul.a, 640, 272);
    resize(matmul.b, 640, tokens);
    for (cublasLtMatrixLayout_t layout : {matmul.c, matmul.d}) resize(layout, 272, tokens);
    return program.fateOf(std::cref(matmul));
  };
  matmul.set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F);
  matmul.set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F);
  matmul.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, addressOnGpu(6));
  CHECK(fateWith(12) == kPassedOn);
  matmul.set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, addressOnGpu(7));
  CHECK(fateWith(10) == kPassedOn);
  REQUIRE_THAT(fateWith(12), containing("per 128 x 128 of A, fp32 scales per 1 x 128 of B"));
  const BlockScales ofA = program.launched().blockScalesA;
  const BlockScales ofB = program.launched().blockScalesB;
  CHECK(std::array{ofA.rowStride, ofA.depthStride, ofB.rowStride, ofB.depthStride} ==
        std::array<decltype(ofA.rowStride), 4>{8, 1, 1, 12});

  Replayer replayer(program, "cublasLtMatmul", "libcublasLt.so.13");
  matmul.set(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_N);
  matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_DEFAULT);
  REQUIRE(fateWith(12) == kPassedOn);
  const auto original = program.machine.calls.back().state;
  const VendorAlgorithm recorded{42};
  replayer.route.algorithm = &recorded;
  replayer.route.settings[gpu_setting::kComputeType] = CUBLAS_COMPUTE_32F;
  Case subject{inLayout(typeOf(DataType::F8, DataType::BF16, DataType::F32), 1)};
  subject.type.a.blocks = BlockScaling::of(128, 128);
  subject.type.b.blocks = BlockScaling::of(1, 128);
  subject.shape = denseShape(subject.type, 272, 12, 1, 640);
  CHECK(replayer.replay(subject, {.blockScalesA = ofA, .blockScalesB = ofB}).state == original);
}

TEST_CASE("the peer asks cuBLASLt for our arithmetic, by the numbers in its header", "[lt]") {
  using enum DataType;
  const auto [stored, multiplied, output, compute, number] =
      GENERATE(table<DataType, DataType, DataType, DataType, cublasComputeType_t>(
          {{F16, F16, F16, F16, CUBLAS_COMPUTE_32F},
           {F32, TF32, F32, F32, CUBLAS_COMPUTE_32F_FAST_TF32},
           {F64, F64, F64, F64, CUBLAS_COMPUTE_64F},
           {I8, I8, I32, I32, CUBLAS_COMPUTE_32I}}));
  CublasProgram program;
  stand_in::currentGpu() = -1;
  ProblemType type = typeOf(stored, output, compute);
  type.a.multiplied = type.b.multiplied = multiplied;
  const auto gemms =
      openCublasLt(cublasStandIns() / "libcublasLt.so.13")->algorithmsFor({type, kReplayedShape});
  REQUIRE(gemms.size() == 1);
  REQUIRE(program.fateOf([&] { return gemms[0]->run({.d = addressOnGpu(4)}), 0; }) == kPassedOn);
  const auto& state = program.machine.calls.back().state;
  CHECK(state.at(0).at(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE) == static_cast<uint64_t>(number));
  CHECK(state.at(4).at(CUBLASLT_MATRIX_LAYOUT_LD) == 11);
  // The stand-in's heuristic gives the workspace's size as the algorithm.
  CHECK(state.back().at(0) == 256 << 20);
}

}  // namespace
}  // namespace gemmtune::test
