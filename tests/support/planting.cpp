#include "support/planting.h"

#include <fmt/core.h>

#include "formats/config/read_config.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

// It needs only a prelude, so no change to a family reaches it.
constexpr const char* kBeforeFlaw = R"(
namespace gemmtune {

GEMMTUNE_INLINE float masked(float value, unsigned mask) {
  union { float number; unsigned bits; } both{value};
  both.bits &= mask;
  return both.number;
}

GEMMTUNE_INLINE void run(const KernelArguments& call, ThreadId id) {
  for (Index index = id.block * kThreads + id.thread; index < call.m * call.n * call.batch;
       index += id.blocks * kThreads) {
    const Index row = index % call.m;
    const Index column = index / call.m % call.n;
    const Index batch = index / call.m / call.n;
    const auto* a = static_cast<const volatile float*>(call.a) + batch * call.stridesA.batch + row;
    const auto* b = static_cast<const float*>(call.b) + batch * call.stridesB.batch +
                    column * call.stridesB.ld;
    const auto* c = static_cast<const float*>(call.c) + batch * call.stridesC.batch +
                    row * call.stridesC.element + column * call.stridesC.ld;
    auto* d = static_cast<float*>(call.d) + batch * call.stridesD.batch +
              row * call.stridesD.element + column * call.stridesD.ld;
    float oldC = call.beta != 0 ? *c : 0;
    float error = 0;
    Index depth = call.k;
    unsigned bitsOfA = ~0U;
    int repeats = 1;
)";

constexpr const char* kAfterFlaw = R"(
    float sum = 0;
    while (repeats-- > 0) {
      sum = 0;
      for (Index k = 0; k < depth; ++k) sum += masked(a[k * call.stridesA.ld], bitsOfA) * b[k];
    }
    *d = static_cast<float>(call.alpha) * sum + static_cast<float>(call.beta) * oldC + error;
  }
}

GEMMTUNE_KERNEL(gemmtune_kernel, KernelArguments, kThreads, 1, run)

}  // namespace gemmtune
)";

Solution plantedCandidate(const std::string& flaw, const Target& target) {
  const int threads = target.backend == Backend::Cpu ? 1 : 256;
  const Pass pass{.kernel = fmt::format("constexpr int kThreads = {};{}{}{}", threads, kBeforeFlaw,
                                        flaw, kAfterFlaw),
                  .grid = GridRule::TileLoop,
                  .tile = {16, 16, 8},
                  .threads = threads};
  // It asks for workspace and splits only so that flaws can misuse them.
  return {
      .family = "planted",
      .recipe = {.schedule = GpuSchedule{.splits = 3, .reduction = SplitKReduction::SecondKernel},
                 .accumulatorBytes = 4,
                 .passes = {pass}},
      .name = "{" + flaw + "}"};
}

}  // namespace

Planting::Planting(DeviceId device, Seconds patience)
    : worker_(device, {.engine = enginePath(), .patience = patience}),
      results_(newFolder() / "results.db") {}

ProblemResult Planting::sweep(const std::vector<std::string>& flaws, const TinyConfig& tiny) {
  const Target& target = worker_.info().target;
  config_ = readConfigText("tiny.yaml", tiny.text());
  const Problem& problem = config_.problems.front();
  ProblemPlan planned{&problem, problem.operation, {}, {{&problem.groups.front()}}};
  for (const std::string& flaw : flaws) {
    planned.groups.front().candidates.push_back(planned.candidates.size());
    planned.candidates.push_back(plantedCandidate(flaw, target));
  }
  planned.candidates.push_back(generalCandidate(problem.type, target));
  plan_ = {{planned}};
  measuredSizes.clear();
  return gemmtune::sweep(plan_, config_.settings, options, worker_, results_, *this).front();
}

void Planting::finished(const std::string& what) {
  if (what.starts_with("size")) measuredSizes.push_back(what);
}

}  // namespace gemmtune::test
