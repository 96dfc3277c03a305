// Streams, workspaces, graphs, threads and GPUs.
#include <dlfcn.h>

#include <algorithm>
#include <thread>

#include "gpu_shims/cublas/fixture.h"
#include "runtime/shim/call_router.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

constexpr const char* kSplitType = "NT fp32 x fp32 to fp32 in fp32";
constexpr size_t kAmpleBytes = 1 << 20;

int splitGemm(cublasHandle_t handle, uintptr_t output = 3) {
  const float one = 1;
  return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, kSplitSide, kSplitSide, kSplitDepth, &one,
                     addressOnGpu<float*>(1), kSplitSide, addressOnGpu<float*>(2), kSplitSide, &one,
                     addressOnGpu<float*>(output), kSplitSide);
}

// The one that the call's kernels got.
void* workspaceIn(CublasProgram& program) {
  REQUIRE(program.fateOf([&] { return splitGemm(program.handle); }) == kSplitType);
  return program.launched().splits > 1 ? program.launched().workspace : nullptr;
}

bool borrows(CublasProgram& program) {
  void* const workspace = workspaceIn(program);
  const auto& allocations = program.machine.allocations;
  return allocations.size() == 1 && allocations[0].memory == workspace;
}

TEST_CASE("with the default workspace, a call borrows one in the order of its stream") {
  CublasProgram program;
  cublasSetStream(program.handle, streamNumbered(7));
  REQUIRE(borrows(program));
  const stand_in::Allocation& borrowed = program.machine.allocations[0];
  CHECK(borrowed.stream == streamNumbered(7));
  CHECK(borrowed.bytes >= 4 * sizeof(float) * kSplitSide * kSplitSide);
  CHECK(borrowed.launchesBefore == 0);
  CHECK(borrowed.launchesBeforeRelease == program.machine.launches.size());
  for (const auto& launch : program.machine.launches) CHECK(launch.stream == streamNumbered(7));

  program.machine.isOutOfMemory = true;
  CHECK(program.fateOf([&] { return splitGemm(program.handle); }) == kPassedOn);
}

TEST_CASE("a handle's workspace is used for as long as cuBLAS would use it") {
  CublasProgram program;
  void* const given = addressOnGpu(5);
  const auto give = [&] { cublasSetWorkspace(program.handle, given, kAmpleBytes); };
  give();
  CHECK(workspaceIn(program) == given);
  CHECK(program.machine.allocations.empty());

  cublasSetStream(program.handle, nullptr);
  CHECK(borrows(program));

  give();
  cublasHandle_t old = program.handle;
  cublasDestroy(old);
  cublasCreate(&program.handle);
  REQUIRE(program.handle == old);
  CHECK(borrows(program));

  give();
  void* const library = dlopen("libcublas.so.13", RTLD_LAZY | RTLD_NOLOAD);
  auto* const unseen = reinterpret_cast<decltype(cublasSetStream)*>(
      dlvsym(library, "cublasSetStream_v2", "libcublas.so.13"));
  unseen(program.handle, streamNumbered(7));
  CHECK(borrows(program));

  CHECK(cublasSetWorkspace(program.handle, static_cast<char*>(given) + 1, kAmpleBytes) != 0);
  CHECK(borrows(program));
}

TEST_CASE("a small workspace is neither exceeded nor added to") {
  CublasProgram program;
  for (const size_t bytes : {0, 1024}) {
    cublasSetWorkspace(program.handle, bytes != 0 ? addressOnGpu(5) : nullptr, bytes);
    CHECK(workspaceIn(program) == nullptr);
    CHECK(program.machine.allocations.empty());
  }
}

TEST_CASE("only a win of tf32x3 may need more workspace than the program gave") {
  const CublasProgram program;
  const bool isTf32x3 = GENERATE(false, true);
  const Vendor vendor{"cublasLtMatmul", "libcublasLt.so.13"};
  const Route route{.vendor = &vendor, .device = {Backend::Cuda}, .workspaceBytes = 1024};
  gemmtune_call call = gemmtune_default_call();
  call.m = call.n = kSplitSide;
  call.k = kSplitDepth;
  call.a = call.c = call.d = {.type = GEMMTUNE_F32, .ld = kSplitSide};
  call.b = {.type = GEMMTUNE_F32, .ld = kSplitDepth};
  const Translation translation = translate(call);
  const CallKind kind = kindOf(translation, route);
  const DeviceInfo device = openDevice(route.device)->info();

  ProblemType type = typeFor(translation.problemKey);
  if (isTf32x3) type.a.multiplied = type.b.multiplied = DataType::TF32x3;
  Parameters parameters{{"GlobalSplitU", 4}, {"GlobalSplitUAlgorithm", "MultipleBuffer"}};
  if (isTf32x3) parameters["MatrixInstruction"] = IntList{16, 16, 16, 1, 1, 1, 1, 2, 2};
  const Shape& shape = translation.call.shape;
  PackedLibrary library{"sm_80"};
  library.problems.push_back(
      {type,
       "",
       {solutionFor(type, isTf32x3 ? mmaFamily() : tiledFamily(), parameters)},
       {{shape, 0, 10}}});
  library.verdicts[verdictKeyOf(kind, device.name, device.units)] = {{shape, 0, 0, 2, 1, 1}};
  CallRouter router(std::make_unique<OpenLibrary>(newFile("won.gtlib", libraryBytes(library)),
                                                  OpenOptions{route.device}),
                    device, Serve::Wins);

  const Routing routing = router.route(translation, kind);
  if (isTf32x3) {
    CHECK(routing.workspaceBytes > route.workspaceBytes);
  } else {
    CHECK_THAT(routing.reason, containing("cannot run it"));
  }
}

TEST_CASE("between two wins, a call is passed on if the upper rung's kernel would be no faster") {
  const CublasProgram program;
  const Vendor vendor{"cublasSgemm_v2", "libcublas.so.13"};
  const Route route{.vendor = &vendor, .device = {Backend::Cuda}};
  const auto callAt = [](int64_t n) {
    gemmtune_call call = gemmtune_default_call();
    call.m = call.k = 4096;
    call.n = n;
    call.a = call.b = call.c = call.d = {.type = GEMMTUNE_F32, .ld = 4096};
    return translate(call);
  };
  const CallKind kind = kindOf(callAt(1), route);
  const DeviceInfo device = openDevice(route.device)->info();
  const ProblemType type = typeFor(kind.problemKey);
  // One tile spans the N of both rungs.
  const Parameters parameters{{"ThreadTile", IntList{8, 8}}, {"WorkGroup", IntList{16, 16, 1}}};
  const Shape below = callAt(96).call.shape;
  const Shape above = callAt(128).call.shape;
  PackedLibrary library{"sm_80"};
  library.problems.push_back(
      {type, "", {solutionFor(type, tiledFamily(), parameters)}, {{above, 0, 120}}});
  library.verdicts[verdictKeyOf(kind, device.name, device.units)] = {{below, 0, 0, 96, 90, 1},
                                                                     {above, 0, 0, 128, 120, 1}};
  CallRouter router(std::make_unique<OpenLibrary>(newFile("rungs.gtlib", libraryBytes(library)),
                                                  OpenOptions{route.device}),
                    device, Serve::Wins);

  CHECK_THAT(router.route(callAt(100), kind).reason, containing("fills too little"));
  CHECK(router.route(callAt(126), kind).kernelTable != nullptr);
}

TEST_CASE("nothing is allocated on a stream that is being captured") {
  CublasProgram program;
  // So that the library is opened, and its kernels are loaded, during the capture.
  stand_in::currentGpu() = 1;
  program.machine.capturing = streamNumbered(7);
  cublasSetStream(program.handle, streamNumbered(7));
  CHECK(program.fateOf([&] { return splitGemm(program.handle); }) == kPassedOn);
  CHECK(program.machine.allocations.empty());
  cublasSetWorkspace(program.handle, addressOnGpu(5), kAmpleBytes);
  CHECK(workspaceIn(program) == addressOnGpu(5));
  cublasSetStream(program.handle, streamNumbered(8));
  CHECK(borrows(program));
}

TEST_CASE("each GPU runs its own kernels, until its context is replaced") {
  CublasProgram program;
  for (const int gpu : {0, 1, 0}) {
    stand_in::currentGpu() = gpu;
    CHECK(borrows(program));
    CHECK(program.machine.launches.back().gpu == gpu);
  }
  ++program.machine.resets;
  CHECK(program.fateOf([&] { return splitGemm(program.handle); }) == kPassedOn);
}

TEST_CASE("a kernel that cannot be launched leaves the call to cuBLAS") {
  CublasProgram program;
  program.machine.refusesLaunches = true;
  CHECK(program.fateOf([&] { return splitGemm(program.handle); }) == kPassedOn);
}

TEST_CASE("threads that share a handle take turns in its workspace") {
  CublasProgram program;
  cublasSetWorkspace(program.handle, addressOnGpu(5), kAmpleBytes);
  workspaceIn(program);
  const size_t passes = program.machine.launches.size();
  REQUIRE(passes > 1);
  program.machine.launches.clear();
  program.machine.inLaunch = [] { std::this_thread::sleep_for(std::chrono::microseconds(100)); };
  constexpr size_t kThreads = 4;
  constexpr size_t kCalls = 10;
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (size_t thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      for (size_t call = 0; call < kCalls; ++call) splitGemm(program.handle, 10 + thread);
    });
  }
  threads.clear();
  const auto& launches = program.machine.launches;
  REQUIRE(launches.size() == kThreads * kCalls * passes);
  for (size_t index = 0; index < launches.size(); ++index) {
    REQUIRE(launches[index].arguments.d == launches[index - index % passes].arguments.d);
  }
}

TEST_CASE("what cuBLAS asks of cuBLASLt is not looked at again") {
  CublasProgram program;
  const LtMatmul inner(CUDA_R_32F, CUDA_R_32F);
  REQUIRE(program.fateOf(std::cref(inner)) != kPassedOn);
  program.machine.launches.clear();
  program.machine.inCall = [&](const stand_in::LibraryCall& call) {
    if (call.function != "cublasLtMatmul") inner();
  };
  cublasSetSmCountTarget(program.handle, 8);
  splitGemm(program.handle);
  CHECK(program.machine.calls.size() == 2);
  CHECK(program.machine.launches.empty());
}

}  // namespace
}  // namespace gemmtune::test
