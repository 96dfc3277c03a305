#include "gpu_shims/cublas/fixture.h"

#include <fmt/format.h>

#include <cstdlib>

#include "runtime/api/problem_key.h"
#include "runtime/library_file.h"
#include "support/problem_types.h"
#include "support/program.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

std::vector<ProblemType> typesOfLibrary() {
  using enum DataType;
  ProblemType tf32 = typeOf(F32, F32, F32);
  tf32.a.multiplied = tf32.b.multiplied = TF32;
  std::vector<ProblemType> types;
  for (const ProblemType& type :
       {typeOf(F32, F32, F32), tf32, typeOf(F64, F64, F64), typeOf(F16, F16, F16),
        typeOf(F16, F16, F32), typeOf(F16, F32, F32), typeOf(BF16, BF16, F32), typeOf(I8, I32, I32),
        typeOf(ComplexF32, ComplexF32, ComplexF32), typeOf(ComplexF64, ComplexF64, ComplexF64)}) {
    for (size_t layout = 0; layout < 4; ++layout) types.push_back(inLayout(type, layout));
    types.emplace_back(type).grouping = Grouping::PointerBatch;
  }
  types.push_back(inLayout(typeOf(ComplexF32, ComplexF32, ComplexF32), 1));
  types.back().a.conjugated = true;
  const auto addTN = [&](DataType inputs, DataType output, ScaleKind scale,
                         const Epilogue& epilogue) {
    ProblemType& type = types.emplace_back(inLayout(typeOf(inputs, output, F32), 1));
    type.setScales(scale);
    type.epilogue = epilogue;
  };
  addTN(F32, F32, ScaleKind::Scalar, {.activation = true});
  addTN(BF16, BF16, ScaleKind::None,
        {.bias = VectorSide::M, .biasTypes = {BF16, F32}, .activation = true});
  addTN(F8, BF16, ScaleKind::Scalar, {.scaleCD = true});
  addTN(F8, BF16, ScaleKind::Vector, {});
  addTN(F8, F8, ScaleKind::Scalar, {.scaleCD = true});
  addTN(F8, F32, ScaleKind::None, {.bias = VectorSide::M, .biasTypes = {BF16, F32}});
  addTN(F8, BF16, ScaleKind::None, {});
  types.back().a.blocks = BlockScaling::of(128, 128);
  types.back().b.blocks = BlockScaling::of(1, 128);
  std::ranges::copy(typesOfTorchOperators(), std::back_inserter(types));
  return types;
}

// The shim reads its settings at the first call.
void setUpProcess() {
  PackedLibrary library{"sm_80"};
  for (const ProblemType& type : typesOfLibrary()) {
    library.problems.push_back({type, "", {solutionFor(type, generalFamily(), {})}});
  }
  ProblemType rowWise = typesOfTorchOperators().at(4);
  rowWise.epilogue = {};
  for (PackedProblem& split : library.problems) {
    if (&split != &library.problems.at(2) && split.type != rowWise) continue;
    const Parameters parameters{{"GlobalSplitU", 4}, {"GlobalSplitUAlgorithm", "MultipleBuffer"}};
    split.solutions.push_back(solutionFor(split.type, tiledFamily(), parameters));
    split.entries.push_back(
        {denseShape(split.type, kSplitSide, kSplitSide, 1, kSplitDepth), 1, 10});
  }
  setenv("GEMMTUNE_LIBRARY", newFile("stand-in.gtlib", libraryBytes(library)).c_str(), 1);
  setenv("GEMMTUNE_SERVE", "all", 1);
  setenv("STAND_IN_GPU", "80", 1);
  setenv("STAND_IN_DRIVER", "13000", 1);
  stand_in::machine().gpus = 2;
}

}  // namespace

PackedSolution solutionFor(const ProblemType& type, const Family& family,
                           const Parameters& parameters) {
  const Recipe recipe = sampleOf(family, parameters, type, Target::named("sm_80")).recipe;
  return {{.recipe = recipe},
          std::vector(recipe.passes.size(), describe(type)),
          &family == &generalFamily(),
          true};
}

std::vector<ProblemType> typesOfTorchOperators() {
  using enum DataType;
  const ProblemType plain = typeOf(BF16, BF16, F32);
  const ProblemType narrow = inLayout(typeOf(F8, BF16, F32), 1);
  std::vector types{inLayout(plain, 1), plain, inLayout(plain, 2), narrow, narrow,
                    inLayout(plain, 1)};
  types[0].grouping = types[1].grouping = types[3].grouping = Grouping::RaggedN;
  types[2].grouping = Grouping::RaggedK;
  types[3].setScales(ScaleKind::Vector);
  types[4].setScales(ScaleKind::Vector);
  types[4].epilogue = {.bias = VectorSide::M, .biasTypes = {BF16}};
  types[5].a.stored = I4;
  types[5].a.blocks = BlockScaling::of(1, 64, BF16, ZeroPoint::Offset);
  return types;
}

std::filesystem::path cublasStandIns() { return enginePath().parent_path() / "stand-in/cublas"; }

CublasProgram::CublasProgram() {
  static std::once_flag once;
  std::call_once(once, setUpProcess);
  cublasCreate(&handle);
}

CublasProgram::~CublasProgram() {
  cublasDestroy(handle);
  stand_in::currentGpu() = 0;
  machine.resets = 0;
  machine.capturing = nullptr;
  machine.isOutOfMemory = machine.refusesLaunches = false;
  machine.status = 0;
  machine.inCall = nullptr;
  machine.inLaunch = nullptr;
}

std::string CublasProgram::fateOf(const std::function<int()>& call) {
  machine.launches.clear();
  machine.calls.clear();
  machine.allocations.clear();
  CHECK(call() == machine.status);
  if (machine.launches.empty()) return machine.calls.size() == 1 ? kPassedOn : "not run once";
  return machine.calls.empty() ? machine.launches.back().module : "run twice";
}

std::string CublasProgram::numbers() const {
  const KernelArguments& all = launched();
  const auto of = [&](const KernelStrides& strides) {
    return all.batch > 1 ? fmt::format("{}/{}", strides.ld, strides.batch)
                         : std::to_string(strides.ld);
  };
  const auto complex = [](double real, double imaginary) {
    return imaginary != 0 ? fmt::format("{}{:+}i", real, imaginary) : fmt::format("{}", real);
  };
  return fmt::format("{}x{}x{}x{} {} {} {} {} {} {}", all.m, all.n, all.batch, all.k,
                     of(all.stridesA), of(all.stridesB), of(all.stridesC), of(all.stridesD),
                     complex(all.alpha, all.alphaImaginary), complex(all.beta, all.betaImaginary));
}

LtMatmul::LtMatmul(cudaDataType inputs, cudaDataType output, cublasOperation_t opA,
                   cublasComputeType_t compute) {
  cublasLtMatmulDescCreate(&operation, compute, CUDA_R_32F);
  set(CUBLASLT_MATMUL_DESC_TRANSA, opA);
  const bool plain = opA == CUBLAS_OP_N;
  cublasLtMatrixLayoutCreate(&a, inputs, plain ? 5 : 7, plain ? 7 : 5, 8);
  cublasLtMatrixLayoutCreate(&b, inputs, 7, 6, 9);
  cublasLtMatrixLayoutCreate(&c, output == CUDA_R_8F_E4M3 ? CUDA_R_16BF : output, 5, 6, 10);
  cublasLtMatrixLayoutCreate(&d, output, 5, 6, 11);
}

LtMatmul::~LtMatmul() {
  cublasLtMatmulDescDestroy(operation);
  for (cublasLtMatrixLayout_t layout : {a, b, c, d}) cublasLtMatrixLayoutDestroy(layout);
}

int LtMatmul::operator()() const {
  return cublasLtMatmul(addressOnGpu<cublasLtHandle_t>(8), operation, &alpha, addressOnGpu(1), a,
                        addressOnGpu(2), b, &beta, addressOnGpu(3), c, addressOnGpu(4), d,
                        algorithm, workspace, workspaceBytes, stream);
}

}  // namespace gemmtune::test
