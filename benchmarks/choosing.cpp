// benchmark_choosing LIBRARY [SOLUTIONS]: the cost of opening a large library and of choosing in
// it. The library's first problem with no epilogue is grown to 10,000 entries and 100 solutions.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <random>
#include <set>

#include "api/api_gemm.h"
#include "base/files.h"
#include "base/process.h"
#include "runtime/library_file.h"

namespace gemmtune {
namespace {

constexpr size_t kEntries = 10'000;
constexpr int kRuns = 9;

using Clock = std::chrono::steady_clock;

double microsecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

// Distinct, with sides from 8 to 8192, evenly in their logarithm.
std::vector<Shape> randomShapes(const ProblemType& type, size_t count) {
  std::mt19937_64 bits(1);  // NOLINT(bugprone-random-generator-seed)
  const auto side = [&] {
    return 8 * std::llround(std::exp2(std::uniform_real_distribution<>(0, 10)(bits)));
  };
  std::set<Shape> distinct;
  while (distinct.size() < count) {
    const std::array sides{side(), side(), side()};
    distinct.insert(denseShape(type, sides[0], sides[1], 1, sides[2]));
  }
  std::vector shapes(distinct.begin(), distinct.end());
  std::ranges::shuffle(shapes, bits);
  return shapes;
}

// The copies of a solution get binaries of their own, so that the file has its true size.
void grow(PackedProblem& problem, size_t solutions, const std::vector<Shape>& shapes) {
  std::vector<PackedSolution> fast = problem.solutions;
  std::erase_if(fast, [](const PackedSolution& one) { return one.general || !one.verified; });
  if (fast.empty()) throw Error("the problem has no verified solution but the general one");
  while (problem.solutions.size() < solutions) {
    PackedSolution& copy =
        problem.solutions.emplace_back(fast[problem.solutions.size() % fast.size()]);
    for (std::string& binary : copy.binaries) binary.append(problem.solutions.size(), '\0');
    copy.recipe.passes.front().kernel += std::to_string(problem.solutions.size());
  }
  problem.entries.clear();
  for (size_t next = 0; problem.entries.size() < kEntries; next = (next + 1) % solutions) {
    if (problem.solutions[next].general) continue;
    const Shape& shape = shapes[problem.entries.size()];
    problem.entries.push_back({shape, next, 3 + flopsOf(shape) * 1e-7});
  }
}

// Run in a process of its own. The driver is started, and the operands made, before the clock.
double firstProductMicroseconds(const std::string& file, const ProblemType& type, Backend backend) {
  constexpr int64_t kBytes = 16 << 20;
  const auto device = openDevice({backend});
  const std::array memory{device->allocate(kBytes), device->allocate(kBytes),
                          device->allocate(kBytes)};
  device->setBytes(memory[0].get(), 0, 1 << 20);
  Call call{.shape = denseShape(type, 64, 64, 1, 64),
            .a = memory[0].get(),
            .b = memory[0].get(),
            .d = memory[1].get(),
            .workspace = memory[2].get(),
            .workspaceBytes = kBytes,
            .stream = device->stream()};
  char byte = 0;
  device->read(&byte, call.a, 1);

  const auto start = Clock::now();
  const test::ApiGemm gemm(test::openLibrary(file), type);
  gemm.run(call);
  device->read(&byte, call.d, 1);
  return microsecondsSince(start);
}

double microsecondsPerChoice(gemmtune_library* library, const ProblemType& type,
                             const std::vector<Shape>& shapes) {
  // A program fills in one struct, call after call.
  gemmtune_call call = test::publicCall(type, {});
  gemmtune_choice choice{sizeof choice};
  // In CPU time, which other work on the machine does not add to.
  const std::clock_t start = std::clock();
  for (const Shape& shape : shapes) {
    call.m = call.d.ld = shape.m;
    call.n = shape.n;
    call.k = shape.k;
    call.a.ld = shape.a.ld;
    call.b.ld = shape.b.ld;
    if (gemmtune_choose(library, &call, SIZE_MAX, &choice) != GEMMTUNE_OK) {
      throw Error("{}", gemmtune_last_error());
    }
  }
  return 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC /
         static_cast<double>(shapes.size());
}

void printTimes(std::string_view what, std::vector<double> microseconds) {
  std::ranges::sort(microseconds);
  fmt::print("{:<46}{:>10.3f} us  ({:.3f} to {:.3f} in {} runs)\n", what,
             microseconds[microseconds.size() / 2], microseconds.front(), microseconds.back(),
             microseconds.size());
}

void measureChoosing(const std::vector<std::string>& arguments) {
  PackedLibrary library = LibraryFile(arguments.at(0)).whole();
  const auto problem = std::ranges::find_if(library.problems, [](const PackedProblem& one) {
    return !one.type.hasEpilogue() && one.type.grouping != Grouping::PointerBatch;
  });
  if (problem == library.problems.end()) throw Error("the library has no plain, strided problem");
  const ProblemType type = problem->type;
  if (arguments.size() == 3) {
    const Backend backend = Target::named(library.architecture).backend;
    return fmt::print("{}\n", firstProductMicroseconds(arguments[2], type, backend));
  }

  const size_t solutions = std::max<size_t>(arguments.size() > 1 ? std::stoul(arguments[1]) : 100,
                                            problem->solutions.size());
  const std::vector<Shape> shapes = randomShapes(type, 2 * kEntries);
  const std::vector tuned(shapes.begin(), shapes.begin() + kEntries);
  const std::vector untuned(shapes.begin() + kEntries, shapes.end());
  grow(*problem, solutions, tuned);
  const TemporaryFolder folder;
  const auto file = folder.path() / "large.gtlib";
  replaceFile(file, libraryBytes(library));
  fmt::print("{} for {}: {} entries, {} solutions, {:.1f} MB\n", problem->operation,
             library.architecture, kEntries, solutions, static_cast<double>(file_size(file)) / 1e6);

  std::vector<double> first, newTuned, newUntuned, seenOnce, seen;
  const auto self = std::filesystem::read_symlink("/proc/self/exe");
  for (int run = 0; run < kRuns; ++run) {
    const CommandResult child = runCommand({self, arguments[0], "--first", file}, Seconds(60));
    if (child.failure) throw Error("{}: {}", *child.failure, child.output);
    first.push_back(std::stod(child.output));
    const auto open = test::openLibrary(file);
    microsecondsPerChoice(open.get(), type, {denseShape(type, 3, 3, 1, 3)});
    newTuned.push_back(microsecondsPerChoice(open.get(), type, tuned));
    seenOnce.push_back(microsecondsPerChoice(open.get(), type, tuned));
    for (int pass = 0; pass < 3; ++pass) microsecondsPerChoice(open.get(), type, tuned);
    seen.push_back(microsecondsPerChoice(open.get(), type, tuned));
    newUntuned.push_back(microsecondsPerChoice(open.get(), type, untuned));
  }
  printTimes("opening, and a first 64x64x64 product", first);
  printTimes("choosing for a size seen before", seen);
  printTimes("the same, on the first pass after it was new", seenOnce);
  printTimes("choosing for a new size that has an entry", newTuned);
  printTimes("choosing for a new size that has none", newUntuned);
}

}  // namespace
}  // namespace gemmtune

int main(int count, char** words) try {
  if (count < 2) throw gemmtune::Error("usage: benchmark_choosing LIBRARY [SOLUTIONS]");
  gemmtune::measureChoosing({words + 1, words + count});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
