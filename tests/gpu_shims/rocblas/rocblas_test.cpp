// The ROCm shim runs real kernels on the stand-in's GPU. Their results must be those of its rocBLAS
// and hipBLASLt, and with small integers exactly.
#include <cstdlib>
#include <functional>

#include "base/files.h"
#include "base/shared_library.h"
#include "compile/kernel_cache.h"
#include "hip_stand_in/blas.h"
#include "measure/replay_peer.h"
#include "runtime/library_file.h"
#include "runtime/shim/settings.h"
#include "support/catch.h"
#include "support/problem_types.h"
#include "support/program.h"
#include "support/samples.h"
#include "support/sandbox.h"

// The test is linked only to the shim, so it finds the other functions with dlsym.
#define ROCM(name) GEMMTUNE_IMPORT(rocmLibraries(), name)

namespace gemmtune::test {
namespace {

using namespace rocm;

constexpr int kRocblasFloat = 151;

std::filesystem::path rocmFile() {
  return enginePath().parent_path() / "stand-in/rocm7/lib/libamdhip64.so.7";
}

const SharedLibrary& rocmLibraries() {
  static const SharedLibrary library(rocmFile());
  return library;
}

ProblemType fusedType() {
  ProblemType type = inLayout({}, 1);
  type.epilogue = {.bias = VectorSide::M, .biasTypes = {DataType::F32}, .activation = true};
  return type;
}

void useLibraryFor(const Target& target) {
  const KernelCache cache(findToolchain(target, enginePath()), defaultCacheFolder());
  PackedLibrary library{target.architecture};
  for (const ProblemType& type :
       {ProblemType{}, ProblemType{.grouping = Grouping::PointerBatch}, fusedType()}) {
    const Recipe recipe = sampleOf(generalFamily(), {}, type, target).recipe;
    PackedSolution general{{.recipe = recipe}};
    general.general = general.verified = true;
    for (const Pass& pass : recipe.passes) {
      general.binaries.push_back(readFile(cache.require(pass.kernel).binary));
    }
    library.problems.push_back({type, "", {general}});
  }
  setenv("GEMMTUNE_LIBRARY", newFile("stand-in.gtlib", libraryBytes(library)).c_str(), 1);
  setenv("GEMMTUNE_SERVE", "all", 1);
}

Device& standInGpu() {
  // Never destroyed: the shim keeps its own device open to the end.
  static Device* const device = [] {
    setenv("ROCM_PATH", rocmFile().parent_path().parent_path().c_str(), 1);
    Device* const opened = openDevice({Backend::Hip}).release();
    useLibraryFor(opened->info().target);
    return opened;
  }();
  return *device;
}

// The stand-in's memory is the host's. Matrices of 5 x 6 x 7 fit with lds up to 11, three times.
struct RocmProgram {
  RocmProgram() {
    ROCM(rocblas_create_handle)(&handle);
    ROCM(rocblas_set_stream)(handle, gpu.stream());
    for (size_t index = 0; index < a.size(); ++index) {
      a[index] = static_cast<float>(index % 7) - 3;
      b[index] = static_cast<float>(index % 5) - 2;
      c[index] = static_cast<float>(index % 3);
    }
  }

  struct Outcome {
    bool served;
    std::vector<float> d;
  };

  Outcome outcomeOf(const std::function<int()>& call) {
    const int before = ROCM(standInMultiplications)();
    std::ranges::copy(c, d.begin());
    REQUIRE(call() == 0);
    std::vector<float> result(d.size());
    gpu.read(result.data(), d.data(), std::ssize(d) * int64_t{sizeof(float)});
    CHECK(result != c);
    return {ROCM(standInMultiplications)() == before, result};
  }

  Device& gpu = standInGpu();
  Handle handle = nullptr;
  std::vector<float> a = std::vector<float>(400), b = a, c = a, d = a;
  float alpha = 2, beta = 3;
};

// `call` is served, and gives what it gives once the shim must pass it on.
void checkAgainstRocblas(RocmProgram& program, const std::function<int()>& call) {
  const auto ours = program.outcomeOf(call);
  ROCM(rocblas_set_pointer_mode)(program.handle, 1);
  const auto theirs = program.outcomeOf(call);
  ROCM(rocblas_set_pointer_mode)(program.handle, 0);
  CHECK(ours.served);
  CHECK(!theirs.served);
  CHECK(ours.d == theirs.d);
}

int gemmEx(RocmProgram& with, int algorithm, uint32_t flags, Operation turnA = Plain) {
  return rocblas_gemm_ex(with.handle, turnA, Plain, 5, 6, 7, &with.alpha, with.a.data(),
                         kRocblasFloat, 8, with.b.data(), kRocblasFloat, 9, &with.beta,
                         with.c.data(), kRocblasFloat, 10, with.d.data(), kRocblasFloat, 11,
                         kRocblasFloat, algorithm, 0, flags);
}

int stridedGemmEx(RocmProgram& with) {
  return rocblas_gemm_strided_batched_ex(
      with.handle, Plain, Plain, 5, 6, 7, &with.alpha, with.a.data(), kRocblasFloat, 8, 80,
      with.b.data(), kRocblasFloat, 9, 0, &with.beta, with.c.data(), kRocblasFloat, 10, 100,
      with.d.data(), kRocblasFloat, 11, 110, 3, kRocblasFloat, 0, 0, 0);
}

// TN with a bias and a ReLU, in three batches.
struct FusedMatmul {
  explicit FusedMatmul(RocmProgram& program) : with(program) {
    hipblasLtMatmulDescCreate(&operation, Compute32F, 0);
    set(TransA, Transpose);
    set(kEpilogueAttribute, kBiasEpilogue | kReluEpilogue);
    set(kBiasAttribute, with.b.data());
    const std::array<std::array<int, 3>, 4> sides{{{7, 5, 8}, {7, 6, 9}, {5, 6, 10}, {5, 6, 11}}};
    for (size_t index = 0; index < layouts.size(); ++index) {
      const auto [rows, columns, ld] = sides.at(index);
      const int32_t batches = 3;
      const int64_t stride = 10 * ld;
      hipblasLtMatrixLayoutCreate(&layouts.at(index), 0, rows, columns, ld);
      hipblasLtMatrixLayoutSetAttribute(layouts.at(index), BatchCount, &batches, sizeof batches);
      hipblasLtMatrixLayoutSetAttribute(layouts.at(index), BatchOffset, &stride, sizeof stride);
    }
  }

  template <typename Value>
  void set(int attribute, Value value) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an attribute may be a pointer.
    const size_t bytes = sizeof value;
    hipblasLtMatmulDescSetAttribute(operation, static_cast<LtOperationAttribute>(attribute),
                                    static_cast<const void*>(&value), bytes);
  }

  int operator()() const {
    static std::array<char, 64> workspace;
    const LtAlgorithm algorithm{};
    return hipblasLtMatmul(with.handle, operation, &with.alpha, with.a.data(), layouts[0],
                           with.b.data(), layouts[1], &with.beta, with.c.data(), layouts[2],
                           with.d.data(), layouts[3], &algorithm, workspace.data(),
                           workspace.size(), with.gpu.stream());
  }

  RocmProgram& with;
  Handle operation = nullptr;
  std::array<Handle, 4> layouts{};
};

TEST_CASE("rocBLAS's plain, Ex and batched GEMMs are served with its results") {
  RocmProgram program;
  // One that a program finds with dlsym is served too.
  for (auto* const sgemm : {rocblas_sgemm, ROCM(rocblas_sgemm)}) {
    checkAgainstRocblas(program, [&] {
      return sgemm(program.handle, Plain, Plain, 5, 6, 7, &program.alpha, program.a.data(), 8,
                   program.b.data(), 9, &program.beta, program.d.data(), 10);
    });
  }
  const std::array<const float*, 2> ofA{&program.a[100], program.a.data()};
  const std::array<const float*, 2> ofB{&program.b[1], &program.b[203]};
  const std::array<float*, 2> ofD{&program.d[200], program.d.data()};
  checkAgainstRocblas(program, [&] {
    return rocblas_sgemm_batched(program.handle, Plain, Plain, 5, 6, 7, &program.alpha, ofA.data(),
                                 8, ofB.data(), 9, &program.beta, ofD.data(), 10, 2);
  });
  checkAgainstRocblas(program, [&] { return gemmEx(program, 0, 0); });
  checkAgainstRocblas(program, [&] { return stridedGemmEx(program); });
}

TEST_CASE("rocBLAS keeps the calls that ask for what we lack") {
  RocmProgram program;
  const auto isServed = [&](int algorithm, uint32_t flags, Operation turnA = Plain) {
    return program.outcomeOf([&] { return gemmEx(program, algorithm, flags, turnA); }).served;
  };
  CHECK(isServed(0, 2));
  CHECK(!isServed(1, 0));
  CHECK(!isServed(0, 4));
  CHECK(!isServed(0, 0, Transpose));
  // The library has no xf32 type.
  ROCM(rocblas_set_math_mode)(program.handle, 1);
  CHECK(!isServed(0, 0));
  ROCM(rocblas_set_math_mode)(program.handle, 0);
  ROCM(rocblas_start_device_memory_size_query)(program.handle);
  CHECK(!isServed(0, 0));
}

TEST_CASE("hipBLASLt's matmul is served with its results, until it has an unknown attribute") {
  RocmProgram program;
  const std::vector<std::function<void(const FusedMatmul&)>> spoilers{
      [](const FusedMatmul& matmul) { matmul.set(100, 0); },
      [](const FusedMatmul& matmul) { matmul.set(13, 1); },
      [](const FusedMatmul& matmul) { matmul.set(5, matmul.with.a.data()); },
      [](const FusedMatmul& matmul) {
        const int32_t byRows = 1;
        hipblasLtMatrixLayoutSetAttribute(matmul.layouts[1], LtMatrixAttribute{3}, &byRows, 4);
      },
      // The stand-in frees nothing, so this is like a descriptor that was made unseen.
      [](const FusedMatmul& matmul) { hipblasLtMatrixLayoutDestroy(matmul.layouts[2]); },
      [](const FusedMatmul& matmul) { hipblasLtMatmulDescDestroy(matmul.operation); }};
  for (const auto& spoil : spoilers) {
    const FusedMatmul matmul(program);
    const auto ours = program.outcomeOf(std::cref(matmul));
    spoil(matmul);
    const auto theirs = program.outcomeOf(std::cref(matmul));
    CHECK(ours.served);
    CHECK(!theirs.served);
    CHECK(ours.d == theirs.d);
  }
}

TEST_CASE("a served call is captured in a graph") {
  RocmProgram program;
  const auto eager = program.outcomeOf([&] { return gemmEx(program, 0, 0); });
  const Replay replay = program.gpu.record([&] { gemmEx(program, 0, 0); });
  CHECK(program.outcomeOf([&] { return replay(), 0; }).d == eager.d);
}

TEST_CASE("a replay on ROCm computes what the program's call did") {
  RocmProgram program;
  const auto replayed = [&](const char* function, int computeType, const Case& subject) {
    const Vendor vendor{function, rocmFile()};
    Route route{.vendor = &vendor, .device = {Backend::Hip}, .workspaceBytes = 64};
    route.settings[gpu_setting::kComputeType] = computeType;
    const auto gemms = openReplayPeer(route, program.gpu)->algorithmsFor(subject);
    REQUIRE(gemms.size() == 1);
    Call call{.shape = subject.shape,
              .a = program.a.data(),
              .b = program.b.data(),
              .c = program.c.data(),
              .d = program.d.data(),
              .alpha = 2,
              .beta = 3,
              .workspace = &program,
              .stream = program.gpu.stream()};
    call.epilogue[Buffer::Bias] = program.b.data();
    return program.outcomeOf([&] { return gemms[0]->run(call), 0; }).d;
  };
  Shape shape{5, 6, 3, 7, {1, 8, 80}, {1, 9, 0}, {1, 10, 100}, {1, 11, 110}};
  CHECK(replayed("rocblas_gemm_strided_batched_ex", kRocblasFloat, {{}, shape, {.beta = 3}}) ==
        program.outcomeOf([&] { return stridedGemmEx(program); }).d);
  shape.b.batch = 90;
  const Case fused{fusedType(), shape, {.beta = 3, .activation = Activation::Relu}};
  CHECK(replayed("hipblasLtMatmul", Compute32F, fused) ==
        program.outcomeOf(FusedMatmul(program)).d);
}

}  // namespace
}  // namespace gemmtune::test
