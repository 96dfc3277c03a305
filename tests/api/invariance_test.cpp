// BatchInvariant, as a program meets it.
#include <fmt/core.h>

#include <set>

#include "api/libraries.h"
#include "base/files.h"
#include "support/catch.h"
#include "support/problem_types.h"
#include "support/program.h"
#include "support/sandbox.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

ProblemType invariantTn(ProblemType type, bool withBias = false) {
  type.a.transposed = true;
  type.batchInvariant = true;
  if (withBias)
    type.epilogue = {.bias = VectorSide::M, .biasTypes = {type.output}, .activation = true};
  return type;
}

// Each solution is the entry for one N: the first for 1, the second for 2, and so on.
LibraryHandle libraryOfRivals(const Platform& platform, const Family& family,
                              const ProblemType& type, int64_t m, int64_t k,
                              const std::vector<Parameters>& rivals) {
  std::vector<Sample> samples;
  for (const Parameters& parameters : rivals) {
    samples.push_back(sampleOf(family, parameters, type, platform.target()));
    samples.back().cases = {{type, denseShape(type, m, std::ssize(samples), 1, k)}};
  }
  return openLibrary(fileOf(libraryOf(platform, samples)));
}

// One weight, and tokens whose columns are given to the library a few at a time.
class Tokens {
 public:
  Tokens(const Platform& platform, const LibraryHandle& library, const Case& subject)
      : device_(platform.device()),
        library_(library),
        subject_(subject),
        operands_(platform, subject, Fit::Margins),
        all_(columns(0, subject.shape.n, true)) {}

  void expectSameBits(int64_t first, int64_t count, bool withWorkspace = true) {
    const std::string some = columns(first, count, withWorkspace);
    INFO(textOf(subject_.type) << "; " << textOf(subject_) << "; " << count << " columns from "
                               << first << " by " << latest_);
    CHECK(all_.compare(some.size() / count * first, some.size(), some) == 0);
  }

  // Every N up to a few hundred would only repeat these.
  void expectSameBitsAtAnyN() {
    const int64_t n = subject_.shape.n;
    for (int64_t count = 1; count <= n; count += 1 + count / 12) {
      expectSameBits(0, count);
      expectSameBits(n - count, count);
    }
    expectSameBits(0, n);
  }

  const std::set<std::string>& solutions() const { return solutions_; }

 private:
  std::string columns(int64_t first, int64_t count, bool withWorkspace) {
    const ProblemType& type = subject_.type;
    const int64_t columnBytes = subject_.shape.m * bytesOf(type.output);
    const auto from = [&](const void* data, int64_t bytes) {
      return data == nullptr ? data : static_cast<const char*>(data) + first * bytes;
    };
    gemmtune_call call = publicCall(type, operands_.callFor(subject_));
    call.batch_invariance = GEMMTUNE_INVARIANCE_REQUIRED;
    call.n = count;
    call.b.data = from(call.b.data, call.b.ld * bytesOf(type.b.stored));
    call.c.data = from(call.c.data, columnBytes);
    gemmtune_choice choice{sizeof choice};
    REQUIRE(gemmtune_choose(library_.get(), &call, withWorkspace ? SIZE_MAX : 0, &choice) ==
            GEMMTUNE_OK);
    CHECK(choice.batch_invariant == 1);
    solutions_.insert(latest_ = choice.solution);
    const Memory workspace = device_.allocate(static_cast<int64_t>(choice.workspace_bytes) + 1);
    std::string bytes(count * columnBytes, '\0');
    device_.setBytes(operands_.d.address(), 0xFF, std::ssize(bytes));
    REQUIRE(gemmtune_gemm(library_.get(), &call, workspace.get(), choice.workspace_bytes,
                          device_.stream()) == GEMMTUNE_OK);
    device_.read(bytes.data(), operands_.d.address(), std::ssize(bytes));
    return bytes;
  }

  Device& device_;
  LibraryHandle library_;
  Case subject_;
  Operands operands_;
  std::set<std::string> solutions_;
  std::string latest_;
  std::string all_;
};

std::vector<Case> casesOfWeight(const ProblemType& type, int64_t m, int64_t n, int64_t k) {
  const Activation activation = type.epilogue.activation ? Activation::Gelu : Activation::None;
  const Shape shape = denseShape(type, m, n, 1, k);
  const double imaginary = isComplex(type.compute) ? 0.3 : 0;
  return {{type, shape},
          {type,
           shape,
           {.alpha = 1.1, .beta = -0.7, .alphaImaginary = imaginary, .activation = activation}}};
}

void expectRivalsAgree(const Platform& platform, const Family& family, const ProblemType& type,
                       std::array<int64_t, 3> size, const std::vector<Parameters>& rivals) {
  const auto [m, n, k] = size;
  const LibraryHandle library = libraryOfRivals(platform, family, type, m, k, rivals);
  for (const Case& subject : casesOfWeight(type, m, n, k)) {
    CHECK_NO_FAULT(faultIn(platform, ApiGemm(library, type), subject, Fit::Margins));
    Tokens tokens(platform, library, subject);
    tokens.expectSameBitsAtAnyN();
    CHECK(tokens.solutions().size() == rivals.size());
    if (!platform.usesHostMemory()) continue;
    tokens.expectSameBits(3, 5, false);
    CHECK(tokens.solutions().contains("general"));
  }
}

const std::vector<Parameters> kCpuRivals{
    {{"RegisterTile", IntList{1, 2}}, {"CacheBlock", IntList{16, 8, 100}}, {"PackB", 0}},
    {{"RegisterTile", IntList{2, 1}}, {"PackA", 0}, {"ThreadSplitK", 4}, {"UnrollK", 1}}};

TEST_CASE("a batch-invariant column has the same bits at any N, and with no workspace") {
  using enum DataType;
  for (const ProblemType& type : {ProblemType{}, typeOf(ComplexF32, ComplexF32, ComplexF32)}) {
    expectRivalsAgree(hostPlatform(), blockedFamily(), invariantTn(type), {33, 14, 700},
                      kCpuRivals);
  }
}

TEST_CASE("a call says whether it needs batch invariance, and a choice whether it has it") {
  const Platform& platform = hostPlatform();
  const ProblemType invariant = invariantTn({});
  const ProblemType plain{.a = {.transposed = true}};
  PackedLibrary only =
      libraryOf(platform, {sampleOf(blockedFamily(), kCpuRivals[0], invariant, platform.target())});
  // Nothing is run, so the plain type can borrow the kernels.
  PackedLibrary other = only;
  other.problems[0].type = plain;
  PackedLibrary both = other;
  both.problems.push_back(only.problems[0]);

  gemmtune_call call = publicCall(plain, {denseShape(plain, 33, 5, 1, 70)});
  const auto outcome = [&](const PackedLibrary& library, gemmtune_invariance asked,
                           size_t bytes = SIZE_MAX) -> std::string {
    call.batch_invariance = asked;
    gemmtune_choice choice{sizeof choice};
    const gemmtune_status status =
        gemmtune_choose(openLibrary(fileOf(library)).get(), &call, bytes, &choice);
    if (status != GEMMTUNE_OK) return fmt::format("status {}", status);
    return choice.batch_invariant == 1 ? "invariant" : "plain";
  };
  CHECK(outcome(only, GEMMTUNE_INVARIANCE_OPTIONAL) == "invariant");
  CHECK(outcome(both, GEMMTUNE_INVARIANCE_OPTIONAL) == "plain");
  CHECK(outcome(both, GEMMTUNE_INVARIANCE_PREFERRED) == "invariant");
  CHECK(outcome(both, GEMMTUNE_INVARIANCE_REQUIRED) == "invariant");
  CHECK(outcome(other, GEMMTUNE_INVARIANCE_PREFERRED) == "plain");
  CHECK(outcome(other, GEMMTUNE_INVARIANCE_REQUIRED) == "status 5");
  CHECK_THAT(gemmtune_last_error(), containing("with batch invariance"));
  CHECK(outcome(only, 3) == "status 1");

  call.tuned_only = 1;
  CHECK(outcome(other, GEMMTUNE_INVARIANCE_OPTIONAL) == "status 5");
  CHECK(outcome(only, GEMMTUNE_INVARIANCE_OPTIONAL) == "invariant");

  // As with matrix units, whose bits the general kernel cannot give.
  CHECK(outcome(only, GEMMTUNE_INVARIANCE_OPTIONAL, 0) == "invariant");
  only.problems[0].solutions[0].recipe.summation = Summation::Wgmma;
  CHECK(outcome(only, GEMMTUNE_INVARIANCE_OPTIONAL, 0) == "status 9");
  CHECK_THAT(gemmtune_last_error(), containing("needs the workspace"));
  call.a.element_stride = 2;
  CHECK(outcome(only, GEMMTUNE_INVARIANCE_OPTIONAL) == "status 9");
}

TEST_CASE("Hopper's tiles, clusters and exchanged operands give one column the same bits",
          "[gpu][invariant]") {
  if (const auto reason = whyNotOnCuda(hopperFamily())) SKIP_BECAUSE(*reason);
  using enum DataType;
  const std::vector<Parameters> rivals{
      {{"WarpGroupTile", IntList{64, 8}}, {"DepthU", 256}, {"GlobalSplitU", 4}},
      {{"WarpGroupTile", IntList{40, 64}}, {"DepthU", 128}},
      {{"WarpGroupTile", IntList{64, 48}}, {"Cluster", IntList{1, 2}}, {"StreamK", 1}},
      {{"WarpGroupTile", IntList{64, 128}},
       {"WarpGroups", IntList{2, 1}},
       {"Cluster", IntList{2, 1}},
       {"DeferStores", 1}}};
  const Platform platform = Platform::cuda();
  // An fp32 output shows differences that rounding to bf16 would mostly hide.
  for (const ProblemType& type :
       {invariantTn(typeOf(BF16, BF16, F32)), invariantTn(typeOf(BF16, BF16, F32), true),
        invariantTn(typeOf(BF16, F32, F32)), invariantTn(typeOf(F8, F32, F32))}) {
    std::vector<Parameters> taking = rivals;
    if (type.a.stored != F8)
      taking.push_back({{"WarpGroupTile", IntList{128, 88}}, {"PingPong", 1}});
    expectRivalsAgree(platform, hopperFamily(), type, {200, 300, 1104}, taking);
    // Misaligned operands are repacked, and D is stored in another way.
    expectRivalsAgree(platform, hopperFamily(), type, {77, 70, 333}, taking);
  }
}

TEST_CASE("fp32 tiles give one column the same bits on a GPU", "[gpu][invariant]") {
  if (const auto reason = whyNotOnCuda(tiledFamily())) SKIP_BECAUSE(*reason);
  const std::vector<Parameters> rivals{
      {{"ThreadTile", IntList{4, 8}},
       {"WorkGroup", IntList{16, 2, 4}},
       {"DepthU", 32},
       {"BulkLoads", 1}},
      {{"ThreadTile", IntList{4, 4}}, {"WorkGroup", IntList{16, 8, 1}}, {"GlobalSplitU", -1}},
      {{"ThreadTile", IntList{8, 8}}, {"WorkGroup", IntList{16, 8, 1}}, {"DepthU", 8}}};
  const Platform platform = Platform::cuda();
  for (const bool withBias : {false, true}) {
    expectRivalsAgree(platform, tiledFamily(), invariantTn({}, withBias), {200, 300, 1100}, rivals);
  }
}

TEST_CASE("the shipped spaces tune batch-invariant types on a GPU, with no failure",
          "[gpu][invariant]") {
  if (const auto reason = whyNotOnCuda(hopperFamily())) SKIP_BECAUSE(*reason);
  using enum DataType;
  const std::string bf16 =
      "DataType: b, DestDataType: b, ComputeDataType: s, HighPrecisionAccumulate: True";
  const auto [keys, type] = GENERATE_COPY(table<std::string, ProblemType>(
      {{bf16, invariantTn(typeOf(BF16, BF16, F32))},
       {bf16 + ", UseBias: 1, BiasDataTypeList: [b], Activation: True, ActivationType: all",
        invariantTn(typeOf(BF16, BF16, F32), true)},
       {"DataType: s", invariantTn({})},
       {"DataType: F8, DestDataType: b, ComputeDataType: s, HighPrecisionAccumulate: True",
        invariantTn(typeOf(F8, BF16, F32))}}));
  const auto config = newFile("invariant.yaml", fmt::format(R"(LibraryLogic:
BenchmarkProblems:
- - {{OperationType: GEMM, {}, TransposeA: True, TransposeB: False, Batched: True, BatchInvariant: True}}
  - BenchmarkFinalParameters:
    - ProblemSizes: [Exact: [4096, 1, 1, 1024], Exact: [4096, 40, 1, 1024], Exact: [4096, 400, 1, 1024]]
)",
                                                            keys));
  const auto out = newFolder();
  for (const Command& command : {Command{"tune", config, out, "--device", "cuda:0", "--dialect",
                                         "lite5", "--solutions", "builtin"},
                                 Command{"library", out, "-o", out / "all.gtlib", "--verify"}}) {
    const Outcome outcome = runEngine(command);
    INFO(keys << '\n' << outcome.err);
    REQUIRE(outcome.status == 0);
    CHECK_THAT(outcome.err, !containing("not batch-invariant"));
  }
  const Platform platform = Platform::cuda();
  for (const Case& subject : casesOfWeight(type, 4096, 400, 1024)) {
    Tokens tokens(platform, openLibrary(out / "all.gtlib"), subject);
    tokens.expectSameBitsAtAnyN();
    CHECK(tokens.solutions().size() > 1);
  }
}

}  // namespace
}  // namespace gemmtune::test
