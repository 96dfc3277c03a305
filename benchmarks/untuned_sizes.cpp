// benchmark_untuned_sizes LIBRARY|OUT DEVICE [--dump FILE] [--seed N]: how much slower the chosen
// solution is than the best of the library, at 100 sizes that were neither tuned nor probed.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "base/files.h"
#include "base/process.h"
#include "compile/kernel_cache.h"
#include "gemm/measurement.h"
#include "measure/bench.h"
#include "runtime/library_file.h"
#include "select/launch_plan.h"
#include "select/probe_shapes.h"

namespace gemmtune {
namespace {

constexpr size_t kSizes = 100;
constexpr size_t kRivals = 3;
constexpr int kRounds = 3;

struct Range {
  double least, most;
};

struct Kind {
  const char* name;
  Range m, n, k, batch{1, 1};
};

// Taken in turn.
constexpr Kind kBroad{"broad", {256, 8192}, {256, 8192}, {128, 8192}};
constexpr Kind kNarrowN{"narrow N", {512, 12000}, {4, 128}, {512, 8192}};
constexpr Kind kNarrowM{"narrow M", {16, 128}, {512, 8192}, {256, 4096}};
constexpr Kind kDeep{"deep", {64, 1024}, {32, 1024}, {4096, 65536}};
constexpr Kind kBatched{"batched", {64, 512}, {64, 512}, {64, 512}, {4, 64}};
constexpr std::array kKinds{kBroad, kNarrowN, kBroad,   kDeep,  kNarrowM,
                            kBroad, kNarrowN, kBatched, kBroad, kDeep};

// Sides are even in their logarithm. A sixth of the sizes are ragged, and a third multiples of 64.
std::vector<Shape> untunedShapes(const PackedProblem& problem, const DeviceInfo& device,
                                 uint64_t seed) {
  std::set<std::array<int64_t, 4>> taken;
  const auto take = [&](const auto& one) {
    return taken.insert({one.m, one.n, one.batch, one.k}).second;
  };
  double mostFlops = 0;
  for (const Shape& probe : probeShapes(problem.type, device)) {
    take(probe);
    mostFlops = std::max(mostFlops, 4 * flopsOf(probe));
  }
  for (const TunedSize& entry : problem.entries) take(entry.shape);
  for (const PackedSolution& one : problem.solutions) std::ranges::for_each(one.timings, take);

  std::mt19937_64 bits(seed);
  const auto draw = [&](Range range, int64_t multiple) {
    if (range.least < 32) multiple = std::min<int64_t>(multiple, 8);
    const double fraction = std::ldexp(static_cast<double>(bits()), -64);
    const double side = range.least * std::pow(range.most / range.least, fraction);
    return std::max<int64_t>(std::llround(side / static_cast<double>(multiple)), 1) * multiple;
  };
  std::vector<Shape> shapes;
  while (shapes.size() < kSizes) {
    const Kind& kind = kKinds[shapes.size() % kKinds.size()];
    const int64_t multiple = std::array{8, 8, 8, 64, 64, 1}[bits() % 6];
    const std::array sides{draw(kind.m, multiple), draw(kind.n, multiple), draw(kind.k, multiple)};
    const int64_t batch = problem.type.grouping == Grouping::None ? 1 : draw(kind.batch, 1);
    const Shape shape = denseShape(problem.type, sides[0], sides[1], batch, sides[2]);
    if (flopsOf(shape) <= mostFlops && take(shape)) shapes.push_back(shape);
  }
  return shapes;
}

// The fastest of many single samples is partly luck, so the leaders are timed again.
double lossOf(size_t chosen, const std::vector<double>& once,
              const std::function<double(size_t)>& sample) {
  std::vector<size_t> rivals(once.size());
  std::iota(rivals.begin(), rivals.end(), 0);
  std::ranges::stable_sort(rivals, {}, [&](size_t solution) { return once[solution]; });
  rivals.resize(std::min(rivals.size(), kRivals));
  std::erase_if(rivals, [&](size_t rival) { return rival == chosen || std::isinf(once[rival]); });
  rivals.push_back(chosen);
  std::vector<Measurement> again(rivals.size());
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < rivals.size(); ++i) again[i].samples.push_back(sample(rivals[i]));
  }
  return again.back().median() / std::ranges::min(again, {}, &Measurement::median).median() - 1;
}

// Gives the text of the dump.
std::string measureProblem(const PackedProblem& problem, Device& device, Bench& bench,
                           uint64_t seed) {
  std::vector<Solution> choosable;
  std::vector<LoadedRecipe> loaded;
  std::string dump = fmt::format("problem {}\n", problem.operation);
  for (const PackedSolution& solution : problem.solutions) {
    if (!solution.verified) throw Error("{} is unverified", solution.name);
    choosable.push_back(solution);
    loaded.emplace_back(device, solution.recipe, solution.binaries);
    dump += fmt::format("solution {}\n", solution.name);
  }
  const Chooser chooser(problem.type, choosable, problem.entries, device.info());
  fmt::print("{:<10}{:<26}{:>12}{:>11}{:>10}{:>8}\n", "kind", "size", "predicted us", "chosen us",
             "best us", "loss %");
  std::vector<double> losses;
  for (const Shape& shape : untunedShapes(problem, device.info(), seed)) {
    const Case subject{problem.type, shape};
    const Choice choice = chooser.choose({shape}).value();
    std::vector<double> once(choosable.size(), INFINITY);
    for (size_t i = 0; i < choosable.size(); ++i) {
      // The general kernel would take longer than all the others together.
      if (problem.solutions[i].general && i != choice.solution) continue;
      if (whyNotServed(choosable[i].recipe, shape, device.info())) continue;
      once[i] = bench.sample(loaded[i], subject, {}, SampleKind::Rough);
    }
    const char* kind = kKinds[losses.size() % kKinds.size()].name;
    losses.push_back(100 * lossOf(choice.solution, once, [&](size_t solution) {
                       return bench.sample(loaded[solution], subject, {}, SampleKind::Careful);
                     }));
    bench.forget();
    fmt::print("{:<10}{:<26}{:>12.1f}{:>11.1f}{:>10.1f}{:>8.1f}\n", kind, describe(shape),
               choice.microseconds, once[choice.solution], std::ranges::min(once), losses.back());
    std::fflush(stdout);
    dump += fmt::format("size {} {} {} {} chosen {} times {:.4g}\n", shape.m, shape.n, shape.batch,
                        shape.k, choice.solution, fmt::join(once, " "));
  }
  std::ranges::sort(losses);
  fmt::print(
      "{}: {} solutions besides the general one, {} sizes: median loss {:.1f}%, 90th percentile "
      "{:.1f}%, worst {:.1f}%\n",
      problem.operation, std::ranges::count(problem.solutions, false, &PackedSolution::general),
      kSizes, (losses[kSizes / 2 - 1] + losses[kSizes / 2]) / 2, losses[kSizes * 9 / 10 - 1],
      losses.back());
  return dump;
}

void measureUntunedSizes(const std::vector<std::string>& arguments) {
  constexpr auto kUsage =
      "usage: benchmark_untuned_sizes LIBRARY|OUT DEVICE [--dump FILE] [--seed N]";
  if (arguments.size() < 2 || arguments.size() % 2 != 0) throw Error("{}", kUsage);
  std::string dumpFile;
  uint64_t seed = 1;
  for (size_t i = 2; i < arguments.size(); i += 2) {
    const std::string& value = arguments[i + 1];
    const char* const end = value.data() + value.size();
    if (arguments[i] == "--dump") {
      dumpFile = value;
    } else if (arguments[i] != "--seed" ||
               std::from_chars(value.data(), end, seed) != std::from_chars_result{end, {}}) {
      throw Error("{}", kUsage);
    }
  }
  const DeviceId id = DeviceId::parse(arguments[1]);
  const auto engine = std::filesystem::read_symlink("/proc/self/exe").replace_filename("gemmtune");
  const TemporaryFolder folder;
  std::filesystem::path file = arguments[0];
  if (is_directory(file)) {
    file = folder.path() / "packed.gtlib";
    const CommandResult packing = runCommand(
        {engine, "library", arguments[0], "-o", file, "--device", id.text()}, Seconds(600));
    if (packing.failure) throw Error("{}: {}", *packing.failure, packing.output);
  }
  const PackedLibrary library = LibraryFile(file).whole();
  const auto device = openDevice(id);
  const Target& target = device->info().target;
  if (!runsKernelsOf(target, library.architecture)) {
    throw Error("{} cannot run kernels for {}", id.text(), library.architecture);
  }
  const KernelCache cache(findToolchain(target, engine), defaultCacheFolder());
  Bench bench(*device, readFile(cache.require(probeSource(id.backend)).binary));
  std::string dump;
  for (const PackedProblem& problem : library.problems) {
    dump += measureProblem(problem, *device, bench, seed);
    if (!dumpFile.empty()) replaceFile(dumpFile, dump);
  }
}

}  // namespace
}  // namespace gemmtune

int main(int count, char** words) try {
  gemmtune::measureUntunedSizes({words + 1, words + count});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
