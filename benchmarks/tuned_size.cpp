// benchmark_tuned_size OUT LIBRARY: each size of a tune, called through the C API and timed by the
// tuner's own method, beside the time in the logic. The kernel launched directly, in alternation,
// tells what the API costs apart from how the device has drifted since the tune.
#include <fmt/core.h>

#include <algorithm>

#include "api/api_gemm.h"
#include "base/files.h"
#include "compile/kernel_cache.h"
#include "gemm/measurement.h"
#include "measure/bench.h"
#include "measure/comparison.h"
#include "runtime/library_file.h"
#include "store/results.h"

namespace gemmtune {
namespace {

LoadedRecipe loadedDirectly(const PackedLibrary& library, const Case& subject, Device& device) {
  for (const PackedProblem& problem : library.problems) {
    const auto entry = std::ranges::find(problem.entries, subject.shape, &TunedSize::shape);
    if (problem.type != subject.type || entry == problem.entries.end()) continue;
    const PackedSolution& solution = problem.solutions[entry->solution];
    return {device, solution.recipe, solution.binaries};
  }
  throw Error("the library has no entry for {}", describe(subject.shape));
}

void measureTunedSizes(const std::filesystem::path& out, const std::filesystem::path& file) {
  const FinishedRun run = Results(out / "results.db", Access::Read).finishedRun().value();
  const auto device = openDevice(run.device);
  const auto engine = std::filesystem::read_symlink("/proc/self/exe").replace_filename("gemmtune");
  const KernelCache cache(findToolchain(device->info().target, engine), defaultCacheFolder());
  const PackedLibrary packed = LibraryFile(file).whole();
  const auto library = test::openLibrary(file);
  Bench bench(*device, readFile(cache.require(probeSource(run.device.backend)).binary));

  fmt::print("{:<30}{:>10}{:>10}{:>10}{:>11}{:>12}\n", "size", "logic us", "API us", "direct us",
             "API/logic", "API/direct");
  Measurement toLogic, toDirect;
  for (const Winner& winner : run.winners) {
    const Case& subject = winner.subject;
    const test::ApiGemm api(library, subject.type);
    const LoadedRecipe direct = loadedDirectly(packed, subject, *device);
    Measurement ofApi, ofDirect;
    for (int sample = 0; sample < 3 * kFinalSamples; ++sample) {
      ofApi.samples.push_back(bench.sample(api, subject, run.timing, SampleKind::Careful));
      ofDirect.samples.push_back(bench.sample(direct, subject, run.timing, SampleKind::Careful));
    }
    bench.forget();
    toLogic.samples.push_back(ofApi.median() / winner.microseconds);
    toDirect.samples.push_back(ofApi.median() / ofDirect.median());
    fmt::print("{:<30}{:>10.2f}{:>10.2f}{:>10.2f}{:>11.3f}{:>12.3f}\n", describe(subject.shape),
               winner.microseconds, ofApi.median(), ofDirect.median(), toLogic.samples.back(),
               toDirect.samples.back());
    std::fflush(stdout);
  }
  if (run.winners.empty()) throw Error("the tune has no winners");
  fmt::print("{:<60}{:>11.3f}{:>12.3f}\n", "median", toLogic.median(), toDirect.median());
  fmt::print("{:<60}{:>11.3f}{:>12.3f}\n", "worst", std::ranges::max(toLogic.samples),
             std::ranges::max(toDirect.samples));
}

}  // namespace
}  // namespace gemmtune

int main(int count, char** words) try {
  if (count != 3) throw gemmtune::Error("usage: benchmark_tuned_size OUT LIBRARY");
  gemmtune::measureTunedSizes(words[1], words[2]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
