// Products through the C API: every type and epilogue, and the calls that libraries get wrong.
#include <cmath>
#include <thread>

#include "api/libraries.h"
#include "base/rounding.h"
#include "base/shared_library.h"
#include "kernels/hard_samples.h"
#include "kernels/streams.h"
#include "support/cases.h"
#include "support/catch.h"
#include "support/problem_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

// With less workspace than it asks for.
class Stinted : public Gemm {
 public:
  Stinted(const Gemm& gemm, int64_t lacking) : gemm_(gemm), lacking_(lacking) {}
  int64_t workspaceBytes(const Call& call) const override {
    return std::max<int64_t>(gemm_.workspaceBytes(call) - lacking_, 0);
  }
  void run(const Call& call) const override { gemm_.run(call); }

 private:
  const Gemm& gemm_;
  int64_t lacking_;
};

// A library of one solution and the general kernel, and the calls to try it with.
class LibraryOrdeal {
 public:
  LibraryOrdeal(const Platform& platform, Sample sample)
      : platform_(platform), sample_(std::move(sample)), gemm_(opened(), sample_.type) {}

  void smallCalls() const {
    for (const double alpha : {0, 2}) {
      for (const double beta : {0, -1}) expectRight(tuned({.alpha = alpha, .beta = beta}));
    }
    for (const double beta : {0, 2}) expectRight(dense(37, 11, 2, 0, {.beta = beta}));
    for (const Case& empty : {dense(0, 11, 2, 9), dense(37, 0, 2, 9), dense(37, 11, 0, 9)}) {
      expectRight(empty);
    }
    for (const Case& thin : {dense(1, 13, 1, k_), dense(37, 1, 1, k_), dense(37, 13, 1, 1)}) {
      expectRight(thin, Fit::Exact);
    }
    expectRight(dense(7, 7, 1, 7));
    for (size_t operand = 0; operand < kOperands.size(); ++operand) {
      std::array<Case, 3> cases{tuned(), tuned(), tuned()};
      cases[0].inputs.offsets[operand] = 1;
      (cases[1].shape.*kOperands[operand]).ld += 1;
      (cases[1].shape.*kOperands[operand]).batch *= 2;
      (cases[2].shape.*kOperands[operand]).batch += 1;
      for (const Case& subject : cases) expectRight(subject);
    }
    for (int trial = 0; trial < 10; ++trial) expectRight(tuned({.beta = 1, .inPlace = true}));
  }

  void shortWorkspace() const {
    const Call call{tuned().shape};
    const gemmtune_choice best = gemm_.choose(call);
    CHECK(best.solution == std::string("s0"));
    CHECK(best.tuned == 1);
    CHECK(gemm_.choose(call, best.workspace_bytes).solution == std::string("s0"));
    if (best.workspace_bytes == 0) return;
    for (const size_t bytes : {best.workspace_bytes - 1, size_t{0}}) {
      CHECK(gemm_.choose(call, bytes).workspace_bytes <= bytes);
      const Stinted stinted(gemm_, static_cast<int64_t>(best.workspace_bytes - bytes));
      CHECK_NO_FAULT(faultIn(platform_, stinted, tuned(), Fit::Exact));
    }
  }

  // The library must find a kernel even where its fast one would refuse.
  void largeCalls() const {
    expectRight(dense(255, 257, 1, 129));
    for (const int64_t stride : {(1 << 28) + 3, (1 << 30) + 3}) {
      for (Strides Shape::* const operand : kOperands) {
        Case columns = dense(33, 5, 1, 8);
        (columns.shape.*operand).ld = stride;
        expectRightIfItFits(columns);
        Case batches = dense(33, 5, 5, 8);
        (batches.shape.*operand).batch = stride;
        expectRightIfItFits(batches);
      }
    }
    expectRight(dense(2, 1, 70000, 5));
    const int64_t tileM = sample_.recipe.multiply().tile[0];
    expectRight(dense(tileM * 65536 + 1, 1, 1, 1, {.beta = 0, .inPlace = true}));
  }

  void streamsAtOnce(int calls) const { expectSerialResults(platform_, sample_, gemm_, calls); }

 private:
  static constexpr std::array kOperands{&Shape::a, &Shape::b, &Shape::c, &Shape::d};

  // The second entry is the size that streamsAtOnce() uses.
  LibraryHandle opened() {
    const auto [tileM, tileN, tileK] = sample_.recipe.multiply().tile;
    sample_.cases = {tuned(), dense(tileM + 5, tileN + 3, 1, 5 * std::max(tileK, 8) + 3)};
    return openLibrary(fileOf(libraryOf(platform_, {sample_})));
  }

  Case dense(int64_t m, int64_t n, int64_t batch, int64_t k,
             const Inputs& inputs = {.alpha = 2, .beta = -1}) const {
    return denseCase(sample_.type, m, n, batch, k, inputs);
  }

  Case tuned(const Inputs& inputs = {.alpha = 2, .beta = -1}) const {
    return dense(48, 16, 2, k_, inputs);
  }

  void expectRight(const Case& subject, Fit fit = Fit::Margins) const {
    INFO(textOf(subject));
    CHECK_NO_FAULT(faultIn(platform_, gemm_, subject, fit));
  }

  void expectRightIfItFits(const Case& subject) const {
    try {
      expectRight(subject);
    } catch (const OutOfMemory& error) {
      WARN("left out " << textOf(subject) << ": " << error.what());
    }
  }

  const Platform& platform_;
  Sample sample_;
  int64_t k_ = roundUp(4 * std::max(sample_.recipe.multiply().tile[2], 8) + 5, 16);
  ApiGemm gemm_;
};

void tryHardCalls(const Platform& platform, const std::vector<Sample>& samples, int calls) {
  platform.compile(samples);
  for (const Sample& sample : samples) {
    INFO(textOf(sample));
    const LibraryOrdeal ordeal(platform, sample);
    ordeal.smallCalls();
    ordeal.shortWorkspace();
    ordeal.streamsAtOnce(calls);
  }
}

std::vector<Sample> splitSamples(const Target& target) {
  std::vector<Sample> samples;
  for (const char* algorithm : {"SingleBuffer", "MultipleBuffer", "MultipleBufferSingleKernel"}) {
    samples.push_back(sampleOf(tiledFamily(),
                               {{"WorkGroup", IntList{8, 4, 1}},
                                {"ThreadTile", IntList{4, 2}},
                                {"DepthU", 4},
                                {"GlobalSplitU", 3},
                                {"GlobalSplitUAlgorithm", algorithm}},
                               {}, target));
  }
  return samples;
}

TEST_CASE("every type and epilogue is right in both orders") {
  const Platform& platform = hostPlatform();
  Dice dice(7);
  std::vector<Sample> samples;
  for (const ProblemType& arithmetic : everyArithmetic()) {
    const ProblemType type = withDrawnFeatures(inLayout(arithmetic, samples.size()), dice);
    samples.push_back(sampleOf(generalFamily(), {}, type, platform.target()));
  }
  samples.push_back(hardSamples(generalFamily(), platform.target())[1]);
  const LibraryHandle library = openLibrary(fileOf(libraryOf(platform, samples)));
  for (const Sample& sample : samples) {
    for (const gemmtune_order order : {0, 1, 0, 1, 0, 1}) {
      Case subject = randomCase(dice, sample.type, sample.recipe);
      // The API refuses fractions for integer arithmetic.
      if (isInteger(sample.type.compute)) {
        Inputs& inputs = subject.inputs;
        for (double* scalar :
             {&inputs.alpha, &inputs.beta, &inputs.activationP, &inputs.activationQ}) {
          *scalar = std::round(*scalar);
        }
      }
      INFO(textOf(sample.type) << ", order " << order << ", " << textOf(subject));
      CHECK_NO_FAULT(
          faultIn(platform, ApiGemm(library, sample.type, order), subject, Fit::Margins));
    }
  }
}

// Its type has scalar scales and an activation, and its calls have neither.
Sample sampleWithSpareFeatures(const Platform& platform, const ProblemType& plain) {
  ProblemType type = plain;
  type.setScales(ScaleKind::Scalar);
  type.epilogue = {.scaleCD = true, .activation = true};
  return sampleOf(generalFamily(), {}, type, platform.target());
}

TEST_CASE("a call may leave out scalar scales and the activation") {
  using enum DataType;
  const Platform& platform = hostPlatform();
  for (const ProblemType& plain :
       {typeOf(F8, F16, F32), typeOf(F64, F64, F64), typeOf(F16, F16, F16), typeOf(I8, I32, I32)}) {
    const auto file = fileOf(libraryOf(platform, {sampleWithSpareFeatures(platform, plain)}));
    CHECK_NO_FAULT(faultIn(platform, ApiGemm(openLibrary(file), plain),
                           denseCase(plain, 9, 5, 2, 7), Fit::Margins));
  }
}

TEST_CASE("hard calls are right through a CPU library") {
  const Platform& platform = hostPlatform();
  const Sample sample = sampleOf(blockedFamily(), {}, {}, platform.target());
  tryHardCalls(platform, {sample}, 1001);
  LibraryOrdeal(platform, sample).largeCalls();
}

TEST_CASE("hard calls are right through a library of simulated split-K kernels") {
  const Platform platform = Platform::simulator("sm_90");
  tryHardCalls(platform, splitSamples(platform.target()), 25);
}

TEST_CASE("hard calls are right through a CUDA library, on four streams too", "[gpu]") {
  if (const auto reason = whyNotOnCuda(tiledFamily())) SKIP_BECAUSE(*reason);
  const Platform platform = Platform::cuda();
  std::vector<Sample> samples = splitSamples(platform.target());
  if (!whyNotOnCuda(hopperFamily())) {
    const auto hopper = hardSamples(hopperFamily(), platform.target());
    samples.insert(samples.end(), {hopper.front(), hopper.back()});
  }
  tryHardCalls(platform, samples, 1001);
  LibraryOrdeal(platform, samples.front()).largeCalls();
}

// The driver as a program uses it, beside the library.
template <typename... Arguments>
int cuda(const char* function, Arguments... arguments) {
  static const SharedLibrary driver("libcuda.so.1");
  return driver.function<int(Arguments...)>(function)(arguments...);
}

void* currentContext() {
  void* context = nullptr;
  cuda("cuCtxGetCurrent", &context);
  return context;
}

TEST_CASE("a CUDA library's first call can be captured in a graph", "[gpu]") {
  if (const auto reason = whyNotOnCuda(tiledFamily())) SKIP_BECAUSE(*reason);
  const Platform platform = Platform::cuda();
  std::vector<Sample> samples = splitSamples(platform.target());
  samples.push_back(sampleWithSpareFeatures(platform, {}));
  if (!whyNotOnCuda(hopperFamily())) {
    samples.push_back(hardSamples(hopperFamily(), platform.target()).back());
  }
  for (Sample& sample : samples) {
    INFO(textOf(sample));
    ProblemType type = sample.type;
    type.setScales(ScaleKind::None);
    type.epilogue = {};
    sample.cases = {denseCase(type, 100, 60, 2, 520)};
    const auto file = fileOf(libraryOf(platform, {sample}));
    const ApiGemm asked(openLibrary(file), type);
    const ApiGemm unused(openLibrary(file), type);
    Trial trial(platform, asked, sample.cases[0], Fit::Margins);
    const auto before = trial.bytesOfD();

    constexpr int kGlobalMode = 0;  // the strictest
    void* const stream = platform.device().stream();
    void* graph = nullptr;
    void* executable = nullptr;
    REQUIRE(cuda("cuStreamBeginCapture_v2", stream, kGlobalMode) == 0);
    CHECK_NOTHROW(unused.run(trial.call()));
    REQUIRE(cuda("cuStreamEndCapture", stream, &graph) == 0);
    CHECK(trial.bytesOfD() == before);
    REQUIRE(cuda("cuGraphInstantiateWithFlags", &executable, graph, 0ULL) == 0);
    for (int replay = 0; replay < 3; ++replay)
      CHECK(cuda("cuGraphLaunch", executable, stream) == 0);
    CHECK_NO_FAULT(trial.fault());
    cuda("cuGraphExecDestroy", executable);
    cuda("cuGraphDestroy", graph);
  }
}

TEST_CASE("threads with no CUDA context open, call and close, and are left with none", "[gpu]") {
  if (const auto reason = whyNotOnCuda(tiledFamily())) SKIP_BECAUSE(*reason);
  const Platform platform = Platform::cuda();
  Sample sample = splitSamples(platform.target())[1];
  sample.cases = {denseCase({}, 100, 60, 2, 520)};
  const auto file = fileOf(libraryOf(platform, {sample}));
  const auto inNewThread = [](const std::function<void()>& work) {
    std::jthread([&] {
      CHECK_NOTHROW(work());
      CHECK(currentContext() == nullptr);
    });
  };
  std::optional<ApiGemm> gemm;
  inNewThread([&] { gemm.emplace(openLibrary(file), sample.type); });
  REQUIRE(gemm);
  Trial trial(platform, *gemm, sample.cases[0], Fit::Margins);
  inNewThread([&] { trial.run(); });
  CHECK_NO_FAULT(trial.fault());
  inNewThread([&] { gemm.reset(); });
}

TEST_CASE("a CUDA library works in a context that the program made", "[gpu]") {
  if (const auto reason = whyNotOnCuda(tiledFamily())) SKIP_BECAUSE(*reason);
  const Platform platform = Platform::cuda();
  const auto file = fileOf(libraryOf(platform, {splitSamples(platform.target())[0]}));
  void* context = nullptr;
  REQUIRE(cuda("cuCtxCreate_v2", &context, 0U, 0) == 0);
  constexpr size_t kElements = 256;
  void* stream = nullptr;
  float* memory = nullptr;
  std::vector<float> result(kElements, 1);
  CHECK(cuda("cuStreamCreate", &stream, 0U) == 0);
  CHECK(cuda("cuMemAlloc_v2", &memory, 2 * kElements * sizeof(float)) == 0);
  CHECK(cuda("cuMemcpyHtoD_v2", memory, result.data(), kElements * sizeof(float)) == 0);
  {
    const ApiGemm gemm(openLibrary(file), {});
    CHECK_NOTHROW(gemm.run({.shape = denseShape({}, 16, 16, 1, 16),
                            .a = memory,
                            .b = memory,
                            .d = memory + kElements,
                            .stream = stream}));
    CHECK(cuda("cuMemcpyDtoH_v2", result.data(), memory + kElements, kElements * sizeof(float)) ==
          0);
  }
  CHECK(result == std::vector<float>(kElements, 16));
  CHECK(currentContext() == context);
  cuda("cuCtxDestroy_v2", context);
}

}  // namespace
}  // namespace gemmtune::test
