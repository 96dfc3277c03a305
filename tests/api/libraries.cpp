#include "api/libraries.h"

#include "base/files.h"
#include "device/host.h"
#include "support/program.h"

namespace gemmtune::test {

PackedLibrary libraryOf(const Platform& platform, std::vector<Sample> samples) {
  PackedLibrary library{platform.device().info().target.architecture};
  const auto problemOf = [&](const ProblemType& type) {
    return std::ranges::find(library.problems, type, &PackedProblem::type);
  };
  for (const Sample& sample : samples) {
    if (problemOf(sample.type) == library.problems.end()) library.problems.push_back({sample.type});
  }
  const size_t given = samples.size();
  for (const PackedProblem& problem : library.problems) {
    samples.push_back(sampleOf(generalFamily(), {}, problem.type, platform.target()));
  }
  const CompiledKernels kernels = platform.compile(samples);
  for (size_t index = 0; index < samples.size(); ++index) {
    const Sample& sample = samples[index];
    PackedProblem& problem = *problemOf(sample.type);
    for (const Case& subject : sample.cases) {
      problem.entries.push_back({subject.shape, problem.solutions.size(), 10});
    }
    PackedSolution& solution = problem.solutions.emplace_back(PackedSolution{
        {.recipe = sample.recipe, .name = index < given ? fmt::format("s{}", index) : "general"},
        {},
        index >= given,
        true});
    for (const Pass& pass : sample.recipe.passes) {
      solution.binaries.push_back(readFile(kernels.at(pass.kernel).binary));
    }
  }
  return library;
}

std::filesystem::path fileOf(const PackedLibrary& library) {
  return newFile("test.gtlib", libraryBytes(library));
}

const Platform& hostPlatform() {
  static const Platform platform = Platform::cpu(describeHost().target.architecture);
  return platform;
}

}  // namespace gemmtune::test
