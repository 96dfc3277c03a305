// The engine's checks pass right kernels and fail flawed ones, in every kind of type.
#include <fmt/core.h>

#include "base/error.h"
#include "measure/worker_client.h"
#include "support/catch.h"
#include "support/platform.h"
#include "support/sandbox.h"
#include "tune/plan/candidates.h"

namespace gemmtune::test {
namespace {

using enum DataType;

ProblemType typed(DataType input, DataType output, DataType compute, Epilogue epilogue = {}) {
  ProblemType type{{input, input}, {input, input}, output, compute};
  type.epilogue = epilogue;
  return type;
}

ProblemType withInputs(ProblemType type, InputOperand a, InputOperand b) {
  type.a = a;
  type.b = b;
  return type;
}

ProblemType scaledBy(ScaleKind kind, ProblemType type) {
  type.setScales(kind);
  return type;
}

ProblemType batchedByPointers(ProblemType type) {
  type.grouping = Grouping::PointerBatch;
  return type;
}

Epilogue everyFeature(const DataTypeList& biasTypes, DataType typeE) {
  return {.scaleCD = true,
          .alphaVector = VectorSide::Either,
          .bias = VectorSide::Either,
          .biasTypes = biasTypes,
          .activation = true,
          .outputE = true,
          .typeE = typeE,
          .amax = true};
}

std::vector<ProblemType> spreadOfTypes() {
  using enum ScaleKind;
  const ProblemType scaled = typed(F8, F8, F32, everyFeature({F32, F16, BF16}, F16));
  return {
      typed(F64, F64, F64),
      scaledBy(Vector, typed(F64, F64, F64, everyFeature({F64}, F64))),
      withInputs({}, {F32, TF32}, {F32, TF32}),
      batchedByPointers(scaledBy(Vector, typed(F32, F32, F32, everyFeature({F32}, BF16)))),
      withInputs(typed(ComplexF32, ComplexF32, ComplexF32), {ComplexF32, ComplexF32, true, true},
                 {ComplexF32, ComplexF32}),
      withInputs(typed(ComplexF64, ComplexF64, ComplexF64), {ComplexF64, ComplexF64},
                 {ComplexF64, ComplexF64, false, true}),
      typed(F16, F16, F16, {.alphaVector = VectorSide::N, .activation = true}),
      withInputs(typed(BF16, BF16, F32), {BF16, BF16}, {BF16, BF16, true}),
      batchedByPointers(typed(F16, F32, F32)),
      typed(I8, I32, I32),
      typed(I8x4, I32, I32),
      scaledBy(Scalar, typed(I8, I8, I32, everyFeature({I32, F32}, I8))),
      scaledBy(Vector, typed(I8, F16, F32, {.activation = true})),
      scaledBy(Scalar, withInputs(scaled, {F16, F8}, {F8, F8})),
      typed(BF8, BF8, F32),
      withInputs(typed(F8Fnuz, BF8Fnuz, F32), {F8Fnuz, F8Fnuz}, {BF16, F8Fnuz}),
      typed(BF8Fnuz, F8Fnuz, F32, {.activation = true}),
  };
}

Case caseOf(const ProblemType& type, int64_t m, int64_t n, int64_t batch, int64_t k) {
  return {type, denseShape(type, m, n, batch, k), {.alpha = 2, .beta = 2}};
}

// The general kernel, which first runs these statements. They may change its arguments, `call`.
Recipe generalRecipe(const WorkerClient& worker, const ProblemType& type,
                     const std::string& flaw = "") {
  Recipe recipe = generalCandidate(type, worker.info().target).recipe;
  if (flaw.empty()) return recipe;
  std::string& text = recipe.passes.back().kernel;
  const std::string entry = "Kernel::run";
  text.replace(text.rfind(entry), entry.size(), "flawed");
  text.insert(text.rfind("GEMMTUNE_KERNEL"),
              "GEMMTUNE_INLINE void flawed(KernelArguments call, ThreadId id) {" + flaw +
                  " Kernel::run(call, id); }\n");
  return recipe;
}

std::vector<Implementation> compiled(WorkerClient& worker, const std::vector<Recipe>& recipes) {
  std::set<std::string> sources;
  for (const Recipe& recipe : recipes) {
    for (const Pass& pass : recipe.passes) sources.insert(pass.kernel);
  }
  const CompiledKernels kernels = worker.cache().compile(sources);
  for (const auto& [source, kernel] : kernels) {
    if (kernel.failure) throw Error("{}\n{}", *kernel.failure, source);
  }
  std::vector<Implementation> implementations;
  implementations.reserve(recipes.size());
  for (const Recipe& recipe : recipes) implementations.push_back(implementationOf(recipe, kernels));
  return implementations;
}

void passRightKernels(DeviceId device) {
  WorkerClient worker(device, {.engine = enginePath()});
  const std::vector<ProblemType> types = spreadOfTypes();
  std::vector<Recipe> recipes;
  recipes.reserve(types.size());
  for (const ProblemType& type : types) recipes.push_back(generalRecipe(worker, type));
  const std::vector<Implementation> implementations = compiled(worker, recipes);
  // Past the reference's blocks along each side, and large enough for checksums.
  const int64_t side = device.backend == Backend::Cpu ? 1601 : 4201;
  for (size_t index = 0; index < types.size(); ++index) {
    const ProblemType& type = types[index];
    INFO("type " << index << ": " << nameOf(type.a.stored) << " to " << nameOf(type.output));
    CHECK_NO_FAULT(worker.checkEdges(implementations[index], type).reason);
    for (const Case& subject : {caseOf(type, side, 7, 2, 801), caseOf(type, 5, side, 3, 9),
                                caseOf(type, 3, 2, 1, 70001)}) {
      for (const CheckInputs inputs : {CheckInputs::Integers, CheckInputs::Random}) {
        CHECK_NO_FAULT(worker.check(implementations[index], subject, inputs).reason);
      }
    }
  }
}

void failFlawsInNarrowTypes(DeviceId device) {
  WorkerClient worker(device, {.engine = enginePath()});
  const std::vector<std::string> flaws{"call.k -= call.k % 8;", "--call.m;",
                                       "call.k -= call.k / 17;"};
  for (const ProblemType& type : {typed(F16, F16, F32), typed(I8, I8, I32), typed(F8, F8, F32)}) {
    std::vector<Recipe> recipes;
    recipes.reserve(flaws.size());
    for (const std::string& flaw : flaws) recipes.push_back(generalRecipe(worker, type, flaw));
    const std::vector<Implementation> implementations = compiled(worker, recipes);
    for (size_t index = 0; index < flaws.size(); ++index) {
      CAPTURE(nameOf(type.output), flaws[index]);
      const Measurement verdict = worker.check(
          implementations[index], caseOf(type, 65, 40, 1, 8193), CheckInputs::Integers);
      CHECK(verdict.status == Status::Wrong);
      CHECK_THAT(verdict.reason, containing("D["));
    }
  }
}

void failFlawedEpilogues(DeviceId device) {
  WorkerClient worker(device, {.engine = enginePath()});
  const ProblemType type = batchedByPointers(
      scaledBy(ScaleKind::Scalar, typed(F16, F16, F32, everyFeature({F32, F16}, F16))));
  ProblemType unbiased = type;
  unbiased.epilogue.bias = VectorSide::None;
  Recipe unzeroed = generalRecipe(worker, type);
  unzeroed.passes.erase(unzeroed.passes.begin());
  const auto planted = [&](const std::string& flaw) { return generalRecipe(worker, type, flaw); };
  const std::vector<std::pair<Recipe, std::string>> flaws{
      {generalRecipe(worker, unbiased), "E["},
      {unzeroed, "amax is"},
      {planted(
           "if (call.c != call.d) { call.alpha *= 2; Kernel::run(call, id); call.alpha /= 2; }"),
       "amax is"},
      {planted("call.epilogue.alongN = false;"), "vectors along N"},
      {planted("call.epilogue.biasType = 0;"), "a bias of fp16"},
      {planted("if (call.epilogue.activation == Activation::Gelu) "
               "call.epilogue.activation = Activation::Silu;"),
       "gelu, D["},
      {planted("static_cast<Half* const*>(call.epilogue.e)[call.batch - 1][-1] = {};"),
       "outside the elements of E"},
  };
  std::vector<Recipe> recipes;
  recipes.reserve(flaws.size());
  for (const auto& flaw : flaws) recipes.push_back(flaw.first);
  const std::vector<Implementation> implementations = compiled(worker, recipes);
  for (size_t index = 0; index < flaws.size(); ++index) {
    CAPTURE(index);
    const Measurement verdict = worker.checkEdges(implementations[index], type);
    CHECK(verdict.status == Status::Wrong);
    CHECK_THAT(verdict.reason, containing(flaws[index].second));
  }
}

// The peer's first choice passes the rounding check, for each type that it should have.
void checkPeer(DeviceId device, const std::vector<ProblemType>& types) {
  WorkerClient worker(device, {.engine = enginePath()});
  try {
    CHECK(worker.algorithmsOf("", caseOf(typed(F32, F32, F32, {.amax = true}), 8, 8, 1, 8))
              .algorithms.empty());
  } catch (const Error& error) {
    SKIP_BECAUSE(error.what());
  }
  for (ProblemType type : types) {
    CAPTURE(nameOf(type.a.multiplied), nameOf(type.output));
    type.a.transposed = true;
    type.a.conjugated = isComplex(type.a.stored);
    const Case subject = caseOf(type, 256, 128, 2, 1024);
    const PeerAlgorithms peer = worker.algorithmsOf("", subject);
    CHECK_FALSE(peer.algorithms.empty());
    if (peer.algorithms.empty()) continue;
    CHECK_NO_FAULT(worker.check(peer.algorithms.front(), subject, CheckInputs::Random).reason);
  }
}

const std::vector<ProblemType> kBlasTypes{typed(F32, F32, F32), typed(F64, F64, F64),
                                          typed(ComplexF32, ComplexF32, ComplexF32),
                                          typed(ComplexF64, ComplexF64, ComplexF64)};

TEST_CASE("the general kernel passes the checks in a spread of types on the CPU") {
  passRightKernels({});
}

TEST_CASE("the general kernel passes the checks in a spread of types on CUDA", "[gpu]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  passRightKernels({Backend::Cuda});
}

TEST_CASE("narrow outputs hide no flaw on the CPU") { failFlawsInNarrowTypes({}); }

TEST_CASE("random inputs hold no fp16 denormal, which some devices take as zero") {
  WorkerClient worker({}, {.engine = enginePath()});
  const ProblemType type = typed(F16, F32, F32);
  const Recipe intolerant = generalRecipe(worker, type, R"(
      for (Index i = 0; i < call.m * call.k; ++i) {
        const int size = static_cast<const unsigned short*>(call.a)[i] & 0x7FFF;
        if (size > 0 && size < 0x400) call.alpha = 0;
      })");
  const Implementation implementation = compiled(worker, {intolerant}).front();
  CHECK_NO_FAULT(
      worker.check(implementation, caseOf(type, 64, 1, 1, 4096), CheckInputs::Random).reason);
}

TEST_CASE("narrow outputs hide no flaw on CUDA", "[gpu]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  failFlawsInNarrowTypes({Backend::Cuda});
}

TEST_CASE("the edge cases find a flawed epilogue on the CPU") { failFlawedEpilogues({}); }

TEST_CASE("the edge cases find a flawed epilogue on CUDA", "[gpu]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  failFlawedEpilogues({Backend::Cuda});
}

TEST_CASE("CBLAS is a peer in its four types") { checkPeer({}, kBlasTypes); }

TEST_CASE("cuBLASLt is a peer in the types that it has", "[gpu]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  std::vector<ProblemType> types = kBlasTypes;
  types.insert(types.end(), {{{F32, TF32}, {F32, TF32}},
                             {{F32, TF32x3}, {F32, TF32x3}},
                             typed(F16, F16, F32),
                             typed(F16, F16, F16),
                             typed(BF16, F32, F32),
                             typed(I8, I32, I32)});
  constexpr int kFirstWithFp8 = 89;
  if (WorkerClient({Backend::Cuda}, {.engine = enginePath()}).info().target.computeCapability >=
      kFirstWithFp8) {
    types.push_back(typed(F8, F32, F32));
  }
  checkPeer({Backend::Cuda}, types);
}

TEST_CASE("cuBLASLt is a peer of block-scaled fp8", "[gpu]") {
  if (const auto reason = whyNotOnCuda(hopperFamily())) SKIP_BECAUSE(*reason);
  WorkerClient worker({Backend::Cuda}, {.engine = enginePath()});
  ProblemType type = typed(F8, BF16, F32);
  type.a.transposed = true;
  type.a.blocks = BlockScaling::of(128, 128);
  type.b.blocks = BlockScaling::of(1, 128);
  // Its five blocks along K are padded to eight.
  const Case subject{type, denseShape(type, 384, 36, 1, 640)};
  const PeerAlgorithms peer = worker.algorithmsOf("", subject);
  REQUIRE_FALSE(peer.algorithms.empty());
  CHECK_NO_FAULT(worker.check(peer.algorithms.front(), subject, CheckInputs::Random).reason);
}

}  // namespace
}  // namespace gemmtune::test
